/* Tells a scheduler what a pass's data means for its split: what fits, what moves with a slice, and
 * which other loops it comes from. */
#ifndef YOKE_PLAN_PARTITION_TRAFFIC_H
#define YOKE_PLAN_PARTITION_TRAFFIC_H

#include "plan/partition/history.h"

YK_BEGIN_DECLS

/* Fills in that part of the history's `info`, and the operands' causes. The range is not empty. */
void yk_traffic_describe(const yk_planner *planner, yk_loop *loop, yk_history *history);

/* After a round: tells the arrays that the pass writes where most of it runs. */
void yk_traffic_note_chunks(const yk_machine *machine, const yk_loop *loop,
                            const yk_history *history);

YK_END_DECLS

#endif
