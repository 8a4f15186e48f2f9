/* Tells a scheduler what a kernel declares, by which a loop's first pass beside a GPU is planned.
 */
#ifndef YOKE_API_DECLARED_COST_H
#define YOKE_API_DECLARED_COST_H

#include "plan/partition/history.h"

/* The history may then point to `slice_flop`. */
void yk_describe_cost(const yk_loop *loop, yk_history *history, double slice_flop[YK_COST_PARTS]);

#endif
