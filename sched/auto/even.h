/* Splits that keep a short loop's data in the caches of the cores that had it in other loops. */
#ifndef YOKE_SCHED_AUTO_EVEN_H
#define YOKE_SCHED_AUTO_EVEN_H

#include "model.h"

/* Fills in `even` with equal slabs for the cores that work in `split`. Returns whether to use it,
 * which is never if an accelerator works too. `was_even` is the last answer. */
bool yk_even_out(const yk_model *model, const yk_slab *split, bool was_even, yk_slab *even);

/* The edges between slabs are to be multiples of this many slices. Where a slice is one iteration,
 * an edge inside a cache line would misalign all of the next core's vectors. */
int64_t yk_edge_alignment(const yk_loop_info *loop, const yk_slab *split);

#endif
