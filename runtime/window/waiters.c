#include "window/waiters.h"

#include "nested/scope.h"

#include <sched.h>

void yk_waiter_set(yk_runtime *runtime, yk_waiter *waiter)
{
    runtime->waiter = runtime->ranks || runtime->scope ? NULL : waiter;
}

void yk_waiters_take_turn(yk_runtime *runtime)
{
    while (runtime->is_reserved)
        yk_lock_await_change(runtime->lock);
    for (yk_waiter *each = runtime->waiters; each; each = each->next)
        each->was_passed = true;
}

/* ---- What another thread's call may change of this one's ---- */

typedef struct suspension {
    yk_waiter *waiter;
    const void *submitter;
    int64_t called;
    uint64_t work;
} suspension;

static suspension suspend(yk_runtime *runtime)
{
    const suspension own = {runtime->waiter, runtime->submitter,
                            runtime->recorder ? runtime->recorder->called : 0,
                            yk_work_so_far(runtime)};
    runtime->waiter = NULL;
    return own;
}

static void resume(yk_runtime *runtime, const suspension *own)
{
    yk_waiters_take_turn(runtime);
    runtime->waiter = own->waiter;
    runtime->submitter = own->submitter;
    if (runtime->recorder)
        runtime->recorder->called = own->called;
    yk_thread_resume(runtime, own->work);
}

/* ---- Blocking ---- */

static void block_alone(yk_runtime *runtime, const yk_awaited *awaited)
{
    if (runtime->scope) {
        yk_scope_block(runtime, awaited->test, awaited->context);
        return;
    }
    runtime->is_reserved = true;
    yk_caller_arrive(runtime->executor);
    yk_lock_give(runtime->lock);
    yk_caller_wait(runtime->executor, awaited);
    yk_lock_take(runtime->lock);
    yk_caller_depart(runtime->executor);
    runtime->is_reserved = false;
    yk_lock_announce_change(runtime->lock);
}

static void lock_command(yk_waiter *waiter)
{
    while (atomic_exchange_explicit(&waiter->is_busy, true, memory_order_acquire))
        sched_yield();
}

static bool is_over(const void *context)
{
    yk_waiter *waiter = (yk_waiter *)context;
    lock_command(waiter);
    const bool over = !waiter->command || yk_command_has_finished(waiter->command);
    atomic_store_explicit(&waiter->is_busy, false, memory_order_release);
    return over;
}

void yk_waiters_forget_finished(yk_runtime *runtime)
{
    for (yk_waiter *each = runtime->waiters; each; each = each->next) {
        lock_command(each);
        if (each->command && yk_command_has_finished(each->command))
            each->command = NULL;
        atomic_store_explicit(&each->is_busy, false, memory_order_release);
    }
}

static void block_among_others(yk_runtime *runtime, const yk_command *command, bool may_overrun)
{
    const suspension own = suspend(runtime);
    yk_waiter *waiter = own.waiter;
    waiter->command = command;
    waiter->next = runtime->waiters;
    runtime->waiters = waiter;
    yk_caller_arrive(runtime->executor);
    yk_lock_give(runtime->lock);
    yk_caller_wait(runtime->executor, &(yk_awaited){is_over, waiter, command, may_overrun});
    yk_lock_take(runtime->lock);
    yk_caller_depart(runtime->executor);
    while (runtime->is_reserved)
        yk_lock_await_change(runtime->lock);
    yk_waiter **place = &runtime->waiters;
    while (*place != waiter)
        place = &(*place)->next;
    *place = waiter->next;
    yk_lock_announce_change(runtime->lock);
    resume(runtime, &own);
}

static bool has_finished(const void *command)
{
    return yk_command_has_finished(command);
}

void yk_block_on_command(yk_runtime *runtime, const yk_command *command, bool may_overrun,
                         bool is_held_back)
{
    if (yk_command_has_finished(command))
        return;
    if (runtime->waiter && (is_held_back || !runtime->waiter->is_submission))
        block_among_others(runtime, command, may_overrun);
    else
        block_alone(runtime, &(yk_awaited){has_finished, command, command, may_overrun});
}

void yk_block_until(yk_runtime *runtime, bool (*test)(const void *context), const void *context)
{
    if (!test(context))
        block_alone(runtime, &(yk_awaited){.test = test, .context = context});
}

/* ---- Destroying ---- */

static bool is_in_a_call(const yk_runtime *runtime, const yk_array *array)
{
    for (const yk_waiter *each = runtime->waiters; each; each = each->next)
        for (int index = 0; index < each->arg_count; index++)
            if (each->args[index].array == array)
                return true;
    return !array && runtime->waiters;
}

void yk_waiters_outlast(yk_runtime *runtime, const yk_array *array)
{
    if (runtime->scope || !is_in_a_call(runtime, array))
        return;
    const suspension own = suspend(runtime);
    while (runtime->is_reserved || is_in_a_call(runtime, array))
        yk_lock_await_change(runtime->lock);
    resume(runtime, &own);
}
