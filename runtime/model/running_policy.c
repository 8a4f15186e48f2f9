#include "model/running_policy.h"

#include "base/exceptions.h"
#include "base/status.h"

typedef struct policy_call {
    yk_running_policy *own;
    const yk_pool *pool;
    yk_ready_task *task;
    int worker;
    double seconds;
} policy_call;

yk_running_policy yk_running_policy_make(const yk_task_policy *policy, void *state)
{
    return (yk_running_policy){
        .policy = policy, .state = state, .catcher = yk_catcher_for((uintptr_t)policy->next)};
}

static void attempt(void (*function)(void *), policy_call *call, const char *name)
{
    yk_running_policy *own = call->own;
    if (own->has_thrown || yk_catch(own->catcher, function, call, YK_ERROR_SCHEDULER) == YK_OK)
        return;
    own->has_thrown = true;
    yk_defer_failure(YK_FAIL(YK_ERROR_SCHEDULER,
                             "a scheduler's `%s`: %s; its tasks now run first come, first served",
                             name, yk_error_message()));
}

static void hold(yk_running_policy *own, yk_held_task *task)
{
    task->older = own->newest;
    task->newer = NULL;
    *(own->newest ? &own->newest->newer : &own->oldest) = task;
    own->newest = task;
}

static void let_go(yk_running_policy *own, const yk_held_task *task)
{
    *(task->older ? &task->older->newer : &own->oldest) = task->newer;
    *(task->newer ? &task->newer->older : &own->newest) = task->older;
}

static yk_ready_task *oldest_for(const yk_running_policy *own, int worker)
{
    yk_held_task *task = own->oldest;
    while (task && !yk_task_allows(&task->ready, worker))
        task = task->newer;
    return task ? &task->ready : NULL;
}

static void call_ready(void *context)
{
    const policy_call *call = context;
    call->own->policy->ready(call->own->state, call->pool, call->task);
}

void yk_running_policy_ready(yk_running_policy *own, const yk_pool *pool, yk_ready_task *task)
{
    if (!own->catcher) {
        own->policy->ready(own->state, pool, task);
        return;
    }
    hold(own, (yk_held_task *)task);
    attempt(call_ready, &(policy_call){own, pool, .task = task}, "ready");
}

static void call_next(void *context)
{
    policy_call *call = context;
    call->task = call->own->policy->next(call->own->state, call->pool, call->worker);
}

yk_ready_task *yk_running_policy_next(yk_running_policy *own, const yk_pool *pool, int worker)
{
    if (!own->catcher)
        return own->policy->next(own->state, pool, worker);
    policy_call call = {own, pool, .worker = worker};
    attempt(call_next, &call, "next");
    yk_ready_task *task = own->has_thrown ? oldest_for(own, worker) : call.task;
    if (task)
        let_go(own, (yk_held_task *)task);
    return task;
}

static void call_done(void *context)
{
    const policy_call *call = context;
    call->own->policy->done(call->own->state, call->pool, call->task, call->worker, call->seconds);
}

void yk_running_policy_done(yk_running_policy *own, const yk_pool *pool, yk_ready_task *task,
                            int worker, double seconds)
{
    if (own->catcher)
        attempt(call_done, &(policy_call){own, pool, task, worker, seconds}, "done");
    else
        own->policy->done(own->state, pool, task, worker, seconds);
}
