/* Takes a loop through its scheduler, one round at a time. */
#ifndef YOKE_PLAN_PARTITION_PASS_H
#define YOKE_PLAN_PARTITION_PASS_H

#include "plan/partition/history.h"

YK_BEGIN_DECLS

typedef struct yk_pass {
    yk_loop *loop;
    yk_history *history;
    int rounds;     /* those that were left empty do not count */
    bool under_way; /* some of its chunks have been planned */
    bool finished;
    bool is_steady;     /* it was one round, which the scheduler lets later passes repeat */
    bool await_timings; /* of the round just planned, before the loop's next one */
    bool await_any;     /* the scheduler has nothing to give out until some timing comes */
} yk_pass;

/* The loop must have passed yk_loop_check. */
yk_status yk_pass_begin(const yk_planner *planner, yk_loop *loop, yk_history *history,
                        yk_pass *pass);

/* Plans the next round into an empty batch, and after the last round the reductions too. */
yk_status yk_pass_plan(yk_pass *pass, yk_batch *batch);

YK_END_DECLS

#endif
