/* Plans a loop's reductions: private partial results, and the commands that combine them. */
#ifndef YOKE_PLAN_REDUCE_H
#define YOKE_PLAN_REDUCE_H

#include "plan/loop.h"

YK_BEGIN_DECLS

/* Sets the `update` of each chunk. `has_one_memory` says that all of the loop will run in the same
 * memory. */
void yk_choose_updates(const yk_machine *machine, const yk_loop *loop, const yk_assignments *round,
                       bool has_one_memory);

/* Allocates a chunk's partial results, which the loop owns. */
yk_status yk_partials_add(yk_loop *loop, yk_assignment *assigned);
/* Gives them to the command that runs the chunk. */
yk_status yk_partials_hand_over(yk_loop *loop, const yk_assignment *assigned, yk_command *command);

/* Whether a chunk's device can store the reductions' results itself, so that they stay there. */
bool yk_can_finish_on_device(const yk_loop *loop, const yk_assignment *assigned);

/* Gives the reductions' targets to a command that stores their results: the slab of that number, of
 * `parts` along each target's first axis. */
yk_status yk_require_targets(yk_command *command, int part, int parts);

/* After the last round: plans the reductions' results, if the loop has any. */
yk_status yk_plan_combine(yk_batch *batch, yk_loop *loop);
/* The same as one command, which the caller holds back since more partial results are to come. */
yk_status yk_plan_combine_early(yk_batch *batch, const yk_loop *loop);

YK_END_DECLS

#endif
