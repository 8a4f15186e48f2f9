/* Chooses the memory for a pass of a loop whose chunks cannot run in several: they may write
 * anywhere in the same box, or share a counter. Each memory has a history of its own, in which the
 * loop's scheduler splits the pass among that memory's workers. */
#ifndef YOKE_PLAN_PARTITION_ONE_MEMORY_H
#define YOKE_PLAN_PARTITION_ONE_MEMORY_H

#include "plan/partition/history.h"

YK_BEGIN_DECLS

/* Replaces the history of such a loop by the chosen memory's, and leaves any other alone. */
yk_status yk_choose_one_memory(yk_histories *histories, const yk_planner *planner,
                               const yk_loop *loop, yk_history **history);

/* From a finished round of a history that was chosen so. */
void yk_one_memory_observe(yk_history *history, const yk_batch *batch);

YK_END_DECLS

#endif
