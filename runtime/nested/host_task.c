#include "nested/host_task.h"

#include "api/exit.h"
#include "backend/cpu/cpu.h"
#include "base/status.h"
#include "model/callbacks.h"
#include "nested/scope.h"
#include "nested/timing.h"

#include <string.h>

enum {
    /* A new child is compared with all that have not ended, so those are kept few. */
    LEAST_CHILD_LIMIT = 256,
    CHILDREN_PER_WORKER = 8
};

static _Thread_local yk_host_task *current;
atomic_int yk_running_roots;

yk_host_task *yk_host_task_of_thread(void)
{
    return current;
}

void yk_host_task_set_current(yk_host_task *task)
{
    current = task;
}

static yk_host_task *parent_of(const yk_host_task *task)
{
    return (yk_host_task *)task->node.parent;
}

static int most_children(const yk_runtime *runtime)
{
    return (int)yk_max(LEAST_CHILD_LIMIT, CHILDREN_PER_WORKER * runtime->machine.device_count);
}

yk_status yk_host_task_admit(yk_host_task *task, const yk_runtime *runtime)
{
    if (runtime != task->runtime)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the runtime is NULL, or not the host task's");
    if (task->is_staged)
        return YK_FAIL(YK_ERROR_STATE,
                       "a host task that reads past a periodic end cannot call the runtime");
    if (!task->has_called && !parent_of(task)) {
        yk_children_count_roots(runtime->executor, 1);
        __atomic_store_n(&task->runtime->child_timings.is_used, true, __ATOMIC_RELAXED);
    }
    task->has_called = true;
    return YK_OK;
}

/* ---- Waiting ---- */

void yk_host_task_help(yk_host_task *task, bool (*test)(const void *context), const void *context)
{
    if (test(context))
        return;
    const yk_parents_wait wait = {task->runtime->executor, task->worker, &task->node, test,
                                  context};
    yk_host_task *caller = current;
    /* A task that is cleaning up after an error has yet to return its message. */
    const size_t message_bytes = strlen(yk_message_peek()) + 1;
    char message[message_bytes];
    memcpy(message, yk_message_peek(), message_bytes);
    current = NULL;
    yk_timing_end_slice(task, false);
    do {
        yk_child *child = yk_children_pop(&wait);
        const bool has_waited = !child;
        if (has_waited)
            child = yk_children_await(&wait);
        if (child)
            yk_host_task_run_child(child, task->worker, has_waited);
        else
            yk_timing_begin_slice();
    } while (!test(context));
    current = caller;
    yk_message_set(message);
}

static bool has_no_children(const void *task)
{
    return ((const yk_host_task *)task)->pending == 1;
}

static bool has_room_for_children(const void *context)
{
    const yk_host_task *task = context;
    return task->pending <= most_children(task->runtime) / 2;
}

void yk_host_task_wait_for_host_tasks(yk_host_task *task)
{
    yk_host_task_help(task, has_no_children, task);
    yk_siblings_forget(&task->children);
}

yk_status yk_host_task_wait(yk_host_task *task, bool brings_data)
{
    yk_host_task_wait_for_host_tasks(task);
    if (task->scope)
        YK_TRY(yk_scope_finish(task, brings_data));
    YK_TRY(yk_executor_cancellation(task->runtime->executor));
    return brings_data ? yk_scope_fetch_grants(task, false) : YK_OK;
}

/* ---- Starting and ending ---- */

void yk_host_task_unblock(yk_child *child)
{
    yk_host_task *task = (yk_host_task *)child;
    if (task->links.blockers == 1 || --task->links.blockers == 0)
        yk_children_push(task->runtime->executor, parent_of(task)->worker, child);
}

void yk_host_task_start(yk_host_task *child)
{
    yk_host_task *parent = parent_of(child);
    const bool is_full = parent->pending++ >= most_children(parent->runtime);
    parent->has_children = true;
    yk_host_task_unblock(&child->node);
    if (is_full)
        yk_host_task_help(parent, has_room_for_children, parent);
}

/* A task whose function has returned ends with its last child, on that child's thread. */
static void end_if_last(yk_host_task *task, int worker)
{
    yk_executor *executor = task->runtime->executor;
    const int half_full = most_children(task->runtime) / 2;
    int waiter = worker, left = task->pending == 1 ? 0 : --task->pending;
    while (left == 0) {
        yk_host_task *parent = parent_of(task);
        waiter = parent->worker;
        yk_sibling_end(task, worker);
        left = --parent->pending;
        task = parent;
    }
    if (waiter != worker && (left == 1 || left == half_full))
        yk_children_notify(executor, waiter);
}

/* What only the task's own thread can see to, once the function has returned. */
static void wind_up(yk_host_task *task)
{
    if (task->scope && !has_no_children(task))
        yk_scope_forget_addresses(task);
    if (task->scope || !parent_of(task))
        yk_host_task_wait_for_host_tasks(task);
    if (task->scope)
        yk_scope_destroy(task);
    yk_siblings_free(&task->children);
}

static yk_status call_function(yk_host_task *task)
{
    YK_TRY(yk_scope_fetch_grants(task, true));
    const yk_fp_mode own = yk_fp_mode_get();
    if (task->fp_mode != own)
        yk_fp_mode_set(task->fp_mode);
    YK_EXPECT_NO_REASON();
    const yk_status status = yk_callback_host(task->function, task->views, task->context);
    if (yk_fp_mode_get() != own)
        yk_fp_mode_set(own);
    return status;
}

void yk_host_task_run_child(yk_child *child, int worker, bool is_first)
{
    yk_host_task *task = (yk_host_task *)child;
    yk_runtime *runtime = task->runtime;
    const bool runs = !yk_executor_cancels_kernels(runtime->executor);
    if (is_first)
        yk_timing_begin_slice();
    task->worker = worker;
    current = task;
    const yk_status status = runs ? call_function(task) : YK_OK;
    if (status != YK_OK)
        yk_executor_fail(runtime->executor,
                         YK_FAIL(status, "a child host task%s%s%s failed on %s: %s",
                                 *task->name ? " (" : "", task->name, *task->name ? ")" : "",
                                 runtime->machine.devices[worker].name, yk_error_message()));
    wind_up(task);
    current = NULL;
    if (runs)
        yk_timing_end_slice(task, true);
    end_if_last(task, worker);
}

/* The command's own time is that of its last slice. */
static yk_status end_root(yk_host_task *root, yk_command *command, yk_status status)
{
    yk_executor *executor = root->runtime->executor;
    if (status != YK_OK)
        yk_executor_fail_command(executor, status, command);
    wind_up(root);
    yk_children_count_roots(executor, -1);
    command->outcome.start = yk_timing_slice_start();
    return yk_executor_cancellation(executor);
}

yk_status yk_host_task_run_root(yk_command *command)
{
    /* Simulated threads share their thread-local variables. */
    if (yk_is_simulated())
        return yk_cpu_run(&command->run);
    const yk_loop *loop = command->run.loop;
    yk_grant grants[loop->operand_count];
    yk_host_task root = {.node.root = &root.node,
                         .runtime = yk_runtime_running(),
                         .grants.items = grants,
                         .worker = command->worker,
                         .pending = 1};
    yk_executor *executor = root.runtime->executor;
    memcpy(root.name, loop->options.name, sizeof root.name);
    root.is_staged = !yk_grants_of_command(command, &root.grants);
    yk_timing_begin_slice_at(command->outcome.start);
    yk_children_enter_call(executor, root.worker);
    yk_running_roots++;
    current = &root;
    yk_status status = yk_cpu_run(&command->run);
    if (root.has_called)
        status = end_root(&root, command, status);
    current = NULL;
    yk_running_roots--;
    yk_children_leave_call(executor, root.worker);
    return status;
}
