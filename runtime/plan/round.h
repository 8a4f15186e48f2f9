/* Turns a round's chunks into steps. */
#ifndef YOKE_PLAN_ROUND_H
#define YOKE_PLAN_ROUND_H

#include "plan/loop.h"

YK_BEGIN_DECLS

/* `previous` is the same loop's last pass. A copy recurs as far as it refills what that pass had in
 * the same memory; any other is a first upload, or comes of a shifted split.
 * A failure breaks the planner, unless it comes before anything has changed. */
yk_status yk_plan_round(yk_batch *batch, yk_loop *loop, const yk_assignments *round,
                        const yk_assignments *previous);

/* In place of rounds, for an empty range: the task is still a link in its chain of labels. */
yk_status yk_plan_empty(yk_batch *batch, const yk_loop *loop);

/* After the last round: plans the reductions' results, if the loop has any. */
yk_status yk_plan_combine(yk_batch *batch, const yk_loop *loop);

YK_END_DECLS

#endif
