/* Turns a round's chunks into commands. */
#ifndef YOKE_PLAN_ROUND_H
#define YOKE_PLAN_ROUND_H

#include "plan/loop.h"

YK_BEGIN_DECLS

/* Where a round stands among its loop's passes. */
typedef struct yk_setting {
    int64_t pass;
    int axis;
    /* The last pass. A copy recurs as far as it refills what that had in the same memory; any other
     * is a first upload, or comes of a shifted split. */
    const yk_assignments *previous;
} yk_setting;

/* The chunks that are `alone` come last. A failure breaks the planner, unless it comes before
 * anything has changed. */
yk_status yk_plan_round(yk_batch *batch, yk_loop *loop, const yk_assignments *round,
                        const yk_setting *setting);

/* In place of rounds, for an empty range: the task is still a link in its chain of labels. */
yk_status yk_plan_empty(yk_batch *batch, const yk_loop *loop);

YK_END_DECLS

#endif
