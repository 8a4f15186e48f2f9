/* A task policy with its state. A policy that throws a C++ exception may have lost tasks, so it is
 * not asked again: the exception is a deferred failure, and its tasks, later ones too, go out in
 * the order in which they became ready. */
#ifndef YOKE_MODEL_RUNNING_POLICY_H
#define YOKE_MODEL_RUNNING_POLICY_H

#include <yoke/scheduler.h>

/* Every task that a policy is given lies in one of these. */
typedef struct yk_held_task {
    yk_ready_task ready;
    struct yk_held_task *older, *newer;
} yk_held_task;

typedef struct yk_running_policy {
    const yk_task_policy *policy;
    void *state;
    int64_t held;                  /* ready tasks that it has not given out */
    yk_catcher_ catcher;           /* NULL if it cannot throw */
    yk_held_task *oldest, *newest; /* those tasks, if it can */
    bool has_thrown;
} yk_running_policy;

yk_running_policy yk_running_policy_make(const yk_task_policy *policy, void *state);

void yk_running_policy_ready(yk_running_policy *own, const yk_pool *pool, yk_ready_task *task);
yk_ready_task *yk_running_policy_next(yk_running_policy *own, const yk_pool *pool, int worker);
/* The policy must have `done`. */
void yk_running_policy_done(yk_running_policy *own, const yk_pool *pool, yk_ready_task *task,
                            int worker, double seconds);

#endif
