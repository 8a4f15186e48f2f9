#include "window/waiters.h"

#include "nested/scope.h"

#include <sched.h>

void yk_waiter_set(yk_runtime *runtime, yk_waiter *waiter)
{
    runtime->waiter = runtime->ranks || runtime->scope ? NULL : waiter;
}

bool yk_waiter_was_passed(const yk_runtime *runtime)
{
    return runtime->waiter && runtime->waiter->was_passed;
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
    uint64_t work;
    int64_t called; /* these three are the recorder's */
    uint64_t submissions;
    const yk_loop *submitting;
} suspension;

static suspension suspend(yk_runtime *runtime)
{
    suspension own = {.waiter = runtime->waiter,
                      .submitter = runtime->submitter,
                      .work = yk_work_so_far(runtime)};
    yk_recorder *recorder = runtime->recorder;
    runtime->waiter = NULL;
    if (recorder) {
        own.called = recorder->called;
        own.submissions = recorder->submissions;
        own.submitting = recorder->submitting;
        recorder->submitting = NULL;
    }
    return own;
}

static void resume(yk_runtime *runtime, const suspension *own)
{
    yk_recorder *recorder = runtime->recorder;
    yk_waiters_take_turn(runtime);
    runtime->waiter = own->waiter;
    runtime->submitter = own->submitter;
    yk_thread_resume(runtime, own->work);
    if (!recorder)
        return;
    recorder->called = own->called;
    recorder->submissions += own->submitting && recorder->submissions != own->submissions;
    recorder->submitting = own->submitting;
}

/* ---- Blocking ---- */

static bool has_any_finished(const void *context)
{
    const yk_awaited_commands *commands = context;
    for (size_t index = 0; index < commands->count; index++)
        if (yk_command_has_finished(commands->items[index]))
            return true;
    return commands->count == 0;
}

/* Returns with the lock. A thread that then has to wait for its turn covers no worker meanwhile. */
static void wait_unlocked(yk_runtime *runtime, const yk_awaited *awaited, bool is_alone)
{
    yk_caller_leave leave = yk_caller_go(runtime->executor, true);
    yk_lock_give(runtime->lock);
    yk_caller_wait(runtime->executor, leave, awaited);
    yk_lock_take(runtime->lock);
    if (!is_alone && runtime->is_reserved) {
        yk_caller_come_back(runtime->executor, leave);
        leave = yk_caller_go(runtime->executor, false);
    }
    while (!is_alone && runtime->is_reserved)
        yk_lock_await_change(runtime->lock);
    yk_caller_come_back(runtime->executor, leave);
}

static void block_alone(yk_runtime *runtime, const yk_awaited *awaited)
{
    runtime->is_reserved = true;
    wait_unlocked(runtime, awaited, true);
    runtime->is_reserved = false;
    yk_lock_announce_change(runtime->lock);
}

static void lock_commands(yk_waiter *waiter)
{
    while (atomic_exchange_explicit(&waiter->is_busy, true, memory_order_acquire))
        sched_yield();
}

static bool is_over(const void *context)
{
    yk_waiter *waiter = (yk_waiter *)context;
    lock_commands(waiter);
    const bool over = has_any_finished(&waiter->commands);
    atomic_store_explicit(&waiter->is_busy, false, memory_order_release);
    return over;
}

void yk_waiters_forget_finished(yk_runtime *runtime)
{
    for (yk_waiter *each = runtime->waiters; each; each = each->next) {
        lock_commands(each);
        if (has_any_finished(&each->commands))
            each->commands.count = 0;
        atomic_store_explicit(&each->is_busy, false, memory_order_release);
    }
}

/* The program's loops take histories that no blocked pass has. Host tasks count upwards. */
static void choose_histories(yk_runtime *runtime)
{
    int submitter = 0;
    for (const yk_waiter *each = runtime->waiters; each;) {
        const bool is_taken = each->loop && each->history_submitter == submitter;
        submitter -= is_taken;
        each = is_taken ? runtime->waiters : each->next;
    }
    runtime->histories.submitter = submitter;
}

static void block_among_others(yk_runtime *runtime, const yk_awaited *awaited)
{
    const suspension own = suspend(runtime);
    yk_waiter *waiter = own.waiter;
    waiter->next = runtime->waiters;
    runtime->waiters = waiter;
    choose_histories(runtime);
    wait_unlocked(runtime, awaited, false);
    yk_waiter **place = &runtime->waiters;
    while (*place != waiter)
        place = &(*place)->next;
    *place = waiter->next;
    choose_histories(runtime);
    yk_lock_announce_change(runtime->lock);
    resume(runtime, &own);
}

void yk_block_on(yk_runtime *runtime, yk_awaited_commands commands, bool may_overrun,
                 bool is_held_back)
{
    if (has_any_finished(&commands))
        return;
    yk_waiter *waiter = runtime->waiter;
    const yk_command *only = commands.count == 1 ? commands.items[0] : NULL;
    const yk_awaited awaited = {has_any_finished, &commands, only, may_overrun};
    if (yk_caller_wait_briefly(runtime->executor, &awaited))
        return;
    if (runtime->scope) {
        yk_scope_block(runtime, has_any_finished, &commands);
    } else if (waiter && (is_held_back || !waiter->is_submission)) {
        waiter->commands = commands;
        block_among_others(runtime, &(yk_awaited){is_over, waiter, only, may_overrun});
    } else {
        block_alone(runtime, &awaited);
    }
}

/* ---- Keeping off another thread's arrays ---- */

typedef bool (*waiter_test)(const yk_waiter *waiter, const void *context);

static bool is_any(const yk_runtime *runtime, waiter_test test, const void *context)
{
    for (const yk_waiter *each = runtime->waiters; each; each = each->next)
        if (test(each, context))
            return true;
    return false;
}

static bool has_array(const yk_waiter *waiter, const void *array)
{
    for (int index = 0; index < waiter->arg_count; index++)
        if (waiter->args[index].array == array)
            return true;
    return !array;
}

static bool has_pass_on(const yk_waiter *waiter, const void *array)
{
    return waiter->loop && has_array(waiter, array);
}

static bool changes_array(const yk_operand *operand)
{
    return yk_param_writes(operand->param) || yk_param_reduces(operand->param);
}

static bool has_pass_against(const yk_waiter *waiter, const void *context)
{
    const yk_loop *own = context, *other = waiter->loop;
    for (int one = 0; other && one < own->operand_count; one++)
        for (int two = 0; own->operands[one].array && two < other->operand_count; two++)
            if (own->operands[one].array == other->operands[two].array &&
                (changes_array(&own->operands[one]) || changes_array(&other->operands[two])))
                return true;
    return false;
}

/* Returns whether it had to block. */
static bool outlast(yk_runtime *runtime, waiter_test test, const void *context)
{
    if (runtime->scope || !is_any(runtime, test, context))
        return false;
    const suspension own = suspend(runtime);
    const yk_caller_leave leave = yk_caller_go(runtime->executor, false);
    while (runtime->is_reserved || is_any(runtime, test, context))
        yk_lock_await_change(runtime->lock);
    yk_caller_come_back(runtime->executor, leave);
    resume(runtime, &own);
    return true;
}

void yk_waiters_outlast(yk_runtime *runtime, const yk_array *array)
{
    outlast(runtime, has_array, array);
}

void yk_waiters_outlast_passes(yk_runtime *runtime, const yk_array *array)
{
    outlast(runtime, has_pass_on, array);
}

bool yk_waiters_have_pass(const yk_runtime *runtime)
{
    return is_any(runtime, has_pass_on, NULL);
}

yk_status yk_waiter_begin_pass(yk_runtime *runtime, const yk_loop *loop)
{
    yk_waiter *waiter = runtime->waiter;
    if (!waiter)
        return YK_OK;
    if (waiter->was_passed || outlast(runtime, has_pass_against, loop))
        return YK_START_AGAIN;
    waiter->loop = loop;
    waiter->history_submitter = runtime->histories.submitter;
    return YK_OK;
}
