/* Kernels that are made from text at run time. */
#ifndef YOKE_API_TEXT_KERNELS_H
#define YOKE_API_TEXT_KERNELS_H

#include <stdbool.h>

/* A runtime points into each kernel that it has met. So while one exists, destroyed kernels are
 * kept; they are unloaded when `keep` becomes false. */
void yk_text_kernels_keep(bool keep);

#endif
