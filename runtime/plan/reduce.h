/* Plans a loop's reductions: private partial results, and the command that combines them. */
#ifndef YOKE_PLAN_REDUCE_H
#define YOKE_PLAN_REDUCE_H

#include "plan/loop.h"

YK_BEGIN_DECLS

/* Allocates a chunk's partial results, which the loop owns. `has_one_memory` says that all of the
 * loop will run in the same memory. */
yk_status yk_partials_add(const yk_machine *machine, yk_loop *loop, yk_assignment *assigned,
                          bool has_one_memory);
/* Gives them to the command that runs the chunk. */
yk_status yk_partials_hand_over(yk_loop *loop, const yk_assignment *assigned, yk_command *command);

/* Whether a chunk's device can store the reductions' results itself, so that they stay there. */
bool yk_can_finish_on_device(const yk_loop *loop, const yk_assignment *assigned);

/* Gives the reductions' targets to the command that stores their results. */
yk_status yk_require_targets(yk_command *command);

/* After the last round: plans the reductions' results, if the loop has any. */
yk_status yk_plan_combine(yk_batch *batch, yk_loop *loop);

YK_END_DECLS

#endif
