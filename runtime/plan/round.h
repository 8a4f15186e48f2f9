/* Turns a round's chunks into commands. */
#ifndef YOKE_PLAN_ROUND_H
#define YOKE_PLAN_ROUND_H

#include "plan/loop.h"

YK_BEGIN_DECLS

/* The chunks that are `alone` come last. `previous` has the last pass's. A failure breaks the
 * planner, unless it comes before anything has changed. */
yk_status yk_plan_round(yk_batch *batch, yk_loop *loop, const yk_assignments *round, int64_t pass,
                        const yk_assignments *previous);

/* One run, which is not ordered among the others. */
yk_status yk_plan_unordered_run(yk_batch *batch, yk_loop *loop, yk_assignment *chunk, int64_t pass,
                                yk_command **command);

/* In place of rounds, for an empty range: the task is still a link in its chain of labels. */
yk_status yk_plan_empty(yk_batch *batch, const yk_loop *loop);

YK_END_DECLS

#endif
