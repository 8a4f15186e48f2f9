/* Splits that leave some of the memories out. */
#ifndef YOKE_SCHED_AUTO_SELECTION_H
#define YOKE_SCHED_AUTO_SELECTION_H

#include "balance.h"

typedef enum yk_selection {
    YK_ALL_WORKERS,
    YK_GPUS_ONLY,
    YK_ONE_GPU,
    YK_CORES_ONLY,
    YK_SELECTIONS
} yk_selection;

/* As yk_balance. The one GPU is that with the largest share of `present`. Returns false, and leaves
 * `split` alone, if the loop has no such split; without a GPU it has only that of all workers. */
bool yk_balance_among(const yk_problem *problem, const yk_loop_info *loop, yk_selection among,
                      const yk_slab *present, yk_slab *split);

/* Whether each slab fits its memory, and is on a core only where that is allowed. */
bool yk_split_is_possible(const yk_problem *problem, const yk_slab *split);

#endif
