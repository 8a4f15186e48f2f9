/* The plain product with which the factorisations are checked. It shares no code with a kernel. */
#ifndef YOKE_APPS_GRAPHS_REFERENCE_H
#define YOKE_APPS_GRAPHS_REFERENCE_H

#include <stdint.h>

/* sum += a b, for square matrices stored by rows. */
void reference_add_product(int64_t order, const double *a, const double *b, double *sum);

#endif
