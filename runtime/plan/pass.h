/* Takes a loop through its scheduler, one round at a time. */
#ifndef YOKE_PLAN_PASS_H
#define YOKE_PLAN_PASS_H

#include "plan/history.h"

YK_BEGIN_DECLS

typedef struct yk_pass {
    yk_loop *loop;
    yk_history *history;
    yk_box remaining; /* iteration numbers */
    int rounds;
    bool finished;
    bool await_timings; /* of the round just planned, before the loop's next one */
} yk_pass;

/* The loop must have passed yk_loop_check. */
yk_pass yk_pass_begin(yk_loop *loop, yk_history *history);

/* Plans the next round into an empty batch, and after the last round the reductions too. */
yk_status yk_pass_plan(yk_pass *pass, yk_batch *batch);

YK_END_DECLS

#endif
