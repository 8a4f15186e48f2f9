/* A 3-D loop with too few planes for its workers is shown to its scheduler flattened: a range of
 * a x b x c as ab x 1 x c, so that a slice is one row. Consecutive rows make at most three boxes.
 * Boxes here are iteration numbers. */
#ifndef YOKE_PLAN_PARTITION_FLATTEN_H
#define YOKE_PLAN_PARTITION_FLATTEN_H

#include "plan/loop.h"

YK_BEGIN_DECLS

/* Whether rows serve these workers better than the slices along `axis` do. */
bool yk_flattening_pays(const yk_box *numbers, int axis, int workers, int cores);

/* The least flattened box around `box`. */
yk_box yk_flatten(const yk_loop *loop, const yk_box *box);

/* Replaces the round's flattened chunks by boxes of the loop, in the same order. */
yk_status yk_unflatten(const yk_loop *loop, const yk_loop_info *info, yk_round *round);

YK_END_DECLS

#endif
