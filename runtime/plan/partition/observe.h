/* Turns a finished round's commands into timings for its scheduler. */
#ifndef YOKE_PLAN_PARTITION_OBSERVE_H
#define YOKE_PLAN_PARTITION_OBSERVE_H

#include "plan/partition/history.h"

YK_BEGIN_DECLS

/* Call it once for every round. `returned_seconds` is the time that each memory has spent, since
 * the last call, on copies that the caller asked for by waiting or acquiring. As far as that
 * repeats from round to round, it is part of the loop's cost. A `disturbed` round's timings are
 * dropped. */
void yk_history_observe(yk_history *history, const yk_batch *batch, const double *returned_seconds,
                        bool disturbed);

YK_END_DECLS

#endif
