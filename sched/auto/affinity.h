/* Keeps a loop's iterations on the cores whose caches have their data. */
#ifndef YOKE_SCHED_AUTO_AFFINITY_H
#define YOKE_SCHED_AUTO_AFFINITY_H

#include "model.h"

/* All zeros but for `split`, which has a slab for each worker, is a start. */
typedef struct yk_affinity {
    yk_slab *split;
    bool is_even;
    int losing_passes; /* in a row */
    double period;     /* of the latest pass */
} yk_affinity;

/* The split to run, given the model's best. That is `best` itself unless only cores work in it. */
const yk_slab *yk_affinity_choose(yk_affinity *kept, const yk_model *model, const yk_slab *best);

/* The edges between slabs are to be multiples of this many slices. Where a slice is one iteration,
 * an edge inside a cache line would misalign all of the next core's vectors. */
int64_t yk_edge_alignment(const yk_loop_info *loop, const yk_slab *split);

#endif
