/* Entering the runtime, waiting and stopping. */
#include "api/distributed_submit.h"
#include "api/exit.h"
#include "api/safeguards.h"
#include "api/sequences.h"
#include "api/text_kernels.h"
#include "api/tracing.h"
#include "api/unheard.h"

#include "analysis/analysis.h"
#include "backend/launch.h"
#include "base/clock.h"
#include "base/exceptions.h"
#include "base/status.h"
#include "check/provenance.h"
#include "exec/mpi/communicator.h"
#include "exec/queues/caller.h"
#include "exec/simulated/hooks.h"
#include "nested/scope.h"
#include "plan/dependencies/order.h"
#include "platform/addresses.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *yk_version(void)
{
    return YK_VERSION;
}

#ifndef YK_SIMULATED
const char *yk_simulated_machine_name(void)
{
    return NULL;
}
#endif

bool yk_is_simulated(void)
{
    return yk_simulated_machine_name() != NULL;
}

static atomic_bool claimed;
static yk_runtime *_Atomic running;
/* Of the running runtime: all has been done that needs other ranks or leaves a file. */
static bool concluded;
static yk_status conclusion;
static yk_kept_message conclusion_message;

static _Thread_local struct {
    const char *refusal;     /* why the thread cannot enter now, or NULL */
    uintptr_t deepest_frame; /* of its calls; see yk_exit_note_frame */
    uint64_t epoch;          /* of `reported`, at its last call */
    uint64_t work_before;    /* when its present call began */
    uint64_t work_after; /* its last submission, if that was under way and not waited for; or 0 */
    bool has_unheard;
    int tasks_inside; /* the host tasks on a worker's stack that are in a call */
} thread = {.deepest_frame = UINTPTR_MAX};

/* The latest failure that a wait has returned. Each one, and each new runtime, begins an epoch. */
static struct {
    uint64_t epoch, runtimes_epoch;
    uint64_t done, done_before; /* the work that had ended well: now, and before that failure */
    yk_status status;
    yk_kept_message message;
} reported;

/* ---- Other threads' failures ---- */

void yk_unheard_add(yk_status status, const char *message)
{
    thread.epoch = ++reported.epoch;
    thread.has_unheard = false;
    reported.done_before = reported.done;
    reported.status = status;
    snprintf(reported.message.text, sizeof reported.message.text, "%s", message);
}

yk_status yk_unheard_take(void)
{
    if (!thread.has_unheard)
        return YK_OK;
    thread.has_unheard = false;
    return YK_FAIL(reported.status, "%s (another thread has been told too)", reported.message.text);
}

static void catch_up(void)
{
    const bool is_same_runtime = thread.epoch >= reported.runtimes_epoch;
    const uint64_t done = reported.epoch == thread.epoch + 1 ? reported.done_before : 0;
    thread.has_unheard = is_same_runtime && (thread.has_unheard || thread.work_after > done);
    thread.work_after = 0;
    thread.epoch = reported.epoch;
}

/* The work that this thread was waiting for may have been cancelled, whoever submitted it. */
void yk_thread_resume(const yk_runtime *runtime, uint64_t work)
{
    thread.work_before += yk_work_so_far(runtime) - work;
    if (thread.epoch == reported.epoch)
        return;
    catch_up();
    thread.has_unheard = true;
}

/* ---- Entering ---- */

/* A child has none of the workers, so its calls would wait for ever. */
static void disown_in_child(void)
{
    running = NULL;
}

yk_status yk_runtime_claim(yk_runtime **place)
{
    static bool watches_forks;
    if (!running || *place != running)
        *place = NULL;
    if (atomic_exchange(&claimed, true))
        return YK_FAIL(YK_ERROR_STATE, "Yoke is running in this process already");
    watches_forks = watches_forks || pthread_atfork(NULL, NULL, disown_in_child) == 0;
    return YK_OK;
}

static void fail_next_wait(void *executor, yk_status status)
{
    yk_executor_fail(executor, status);
}

void yk_runtime_publish(yk_runtime *runtime)
{
    yk_defer_failures_to(runtime ? fail_next_wait : NULL, runtime ? runtime->executor : NULL);
    concluded = false;
    reported.done = 0;
    reported.runtimes_epoch = ++reported.epoch;
    running = runtime;
    claimed = runtime != NULL;
}

yk_runtime *yk_runtime_running(void)
{
    return running;
}

bool yk_runtime_is_open_to_thread(void)
{
    return !yk_launch_in_progress() && !thread.refusal && !yk_host_task_current();
}

void yk_runtime_close_to_thread(void)
{
    thread.refusal = "the process is exiting, and the runtime has ended";
}

static yk_status refuse_as_ended(void)
{
    return YK_FAIL(YK_ERROR_STATE,
                   "the runtime has been shut down, or belongs to the parent of this process");
}

yk_status yk_runtime_require_running(void)
{
    return running ? YK_OK : refuse_as_ended();
}

static const char *const refusal_in_call =
    "an access function or a scheduler cannot call the runtime";

static yk_status enter_from_task(yk_host_task *task, yk_runtime *runtime, yk_runtime **entered)
{
    YK_TRY(yk_host_task_admit(task, runtime));
    YK_TRY(yk_scope_enter(task));
    thread.tasks_inside++;
    thread.refusal = refusal_in_call;
    *entered = runtime;
    return YK_OK;
}

yk_status yk_runtime_enter(yk_runtime *runtime, yk_runtime **entered)
{
    if (!runtime)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the runtime is NULL");
    if (runtime != running)
        return refuse_as_ended();
    yk_host_task *task = yk_host_task_current();
    if (task)
        return enter_from_task(task, runtime, entered);
    /* Even a submission may wait, and the work that it waits for may be this. */
    if (yk_launch_in_progress() && !thread.refusal)
        return YK_FAIL(YK_ERROR_STATE,
                       "a kernel cannot wait, submit or otherwise call the runtime; "
                       "a host task can, except in the simulator");
    if (thread.refusal)
        return YK_FAIL(YK_ERROR_STATE, "%s", thread.refusal);
    const uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (frame < thread.deepest_frame)
        thread.deepest_frame = yk_exit_note_frame(frame);
    thread.refusal = refusal_in_call;
    yk_lock_take(runtime->lock);
    if (runtime->is_reserved || runtime->waiters)
        yk_waiters_take_turn(runtime);
    runtime->submitter = &thread;
    *entered = runtime;
    if (thread.epoch != reported.epoch)
        catch_up();
    thread.work_before = yk_work_so_far(runtime);
    if (runtime->recorder)
        yk_recorder_enter(runtime->recorder);
    return YK_OK;
}

void yk_runtime_leave(yk_runtime **entered)
{
    if (!*entered)
        return;
    if ((*entered)->scope) {
        yk_scope_leave(*entered);
        thread.refusal = --thread.tasks_inside > 0 ? refusal_in_call : NULL;
        return;
    }
    (*entered)->waiter = NULL;
    if ((*entered)->recorder)
        yk_recorder_leave((*entered)->recorder);
    if (yk_work_so_far(*entered) != thread.work_before)
        thread.work_after =
            (*entered)->in_flight.count > 0 || !yk_window_is_empty(&(*entered)->window)
                ? yk_work_so_far(*entered)
                : 0;
    yk_lock_give((*entered)->lock);
    thread.refusal = NULL;
}

void yk_runtime_flush_if_free(void *context, double seconds)
{
    yk_runtime *runtime = context;
    if (!yk_lock_try(runtime->lock))
        return;
    if (!runtime->is_reserved && yk_window_is_due(&runtime->window, seconds)) {
        if (runtime->recorder)
            yk_recorder_enter(runtime->recorder);
        yk_window_flush(runtime);
        if (runtime->recorder)
            yk_recorder_leave(runtime->recorder);
    }
    yk_lock_give(runtime->lock);
}

yk_status yk_runtime_check(const yk_runtime *runtime)
{
    if (runtime->ranks && concluded)
        return YK_FAIL(YK_ERROR_STATE, "MPI has been finalised; only yk_shutdown may follow");
    if (runtime->ranks)
        YK_TRY(yk_comm_failure());
    if (!runtime->planner.broken)
        return YK_OK;
    YK_TRY(yk_executor_failure(runtime->executor));
    return YK_FAIL(YK_ERROR_STATE, "an earlier copy or plan failed halfway; shut the runtime down");
}

yk_status yk_refuse_in_host_task(const yk_runtime *runtime)
{
    return runtime->scope ? YK_FAIL(YK_ERROR_STATE, "only the program can make this call, and not "
                                                    "a host task")
                          : YK_OK;
}

yk_status yk_array_check_owner(const yk_array *array)
{
    if (yk_runtime_has_array(array->runtime, array))
        return YK_OK;
    return YK_FAIL(YK_ERROR_STATE, "only the program or the host task that made the array can make "
                                   "this call on it");
}

/* ---- Submitting ---- */

yk_status yk_submit_among_others(yk_runtime *runtime, const yk_submission_args *arguments)
{
    yk_status status = YK_START_AGAIN;
    while (status == YK_START_AGAIN) {
        yk_waiter waiter = {
            .args = arguments->args, .arg_count = arguments->count, .is_submission = true};
        yk_waiter_set(runtime, &waiter);
        status = yk_submit(runtime, arguments);
        runtime->waiter = NULL;
        if (status == YK_START_AGAIN)
            YK_TRY(yk_runtime_check(runtime));
    }
    return yk_note_refusal(status);
}

/* ---- Waiting ---- */

/* The owner may write a wrapped array once it has it back, so the devices' copies stop counting. */
static yk_status plan_return(yk_runtime *runtime, yk_array *array, bool ahead, yk_in_flight **work)
{
    const yk_mode mode = array->is_discarded ? YK_OUT : YK_INOUT;
    YK_TRY(yk_array_note_write(array, &array->host.box));
    if (!ahead && !yk_array_is_on_devices(array))
        return YK_OK;
    if (!*work)
        YK_TRY(yk_in_flight_begin(runtime, work));
    return yk_plan_host_use(&(*work)->batch, array, &array->host.box, mode);
}

/* If devices may be at work, the downloads are planned ahead, and run beside the last kernels.
 * Otherwise the work ends first, and only arrays that have been to a device need a command. If
 * another thread has entered meanwhile or is submitting, it may have work on any of them, so they
 * stay borrowed. */
static yk_status return_arrays(yk_runtime *runtime, bool persistent_too)
{
    yk_window_flush(runtime);
    const bool ahead = yk_devices_may_be_busy(runtime);
    if (!ahead)
        yk_in_flight_finish(runtime);
    yk_in_flight *work = NULL;
    yk_status status = yk_runtime_check(runtime);
    for (size_t index = 0; persistent_too && index < runtime->arrays.count; index++)
        yk_array_borrow(runtime->arrays.items[index]);
    const bool keeps = runtime->borrowed.count > 0 &&
                       (yk_waiter_was_passed(runtime) || yk_waiters_have_pass(runtime));
    for (size_t left = runtime->borrowed.count; status == YK_OK && left > 0; left--) {
        yk_array *array = runtime->borrowed.items[left - 1];
        array->borrowed = keeps;
        runtime->borrowed.count -= !keeps;
        if (array->wrapped && (persistent_too || !array->persistent))
            status = yk_planner_guard(&runtime->planner, plan_return(runtime, array, ahead, &work));
    }
    if (work)
        work->submitter = NULL;
    return work ? yk_in_flight_submit(runtime, status) : status;
}

/* Whatever goes wrong, none of that work is running when this returns. */
static yk_status finish(yk_runtime *runtime, yk_returning returning)
{
    if (runtime->ranks)
        return yk_ranks_wait(runtime, returning);
    if (returning == YK_RETURN_NOTHING) {
        YK_TRY(yk_in_flight_drain(runtime));
        return yk_runtime_check(runtime);
    }
    yk_caller_arrive(runtime->executor);
    const yk_status status = return_arrays(runtime, returning == YK_RETURN_ALL);
    const yk_status failure = yk_in_flight_drain(runtime);
    yk_caller_depart(runtime->executor);
    return failure != YK_OK ? failure : status;
}

yk_status yk_runtime_finish(yk_runtime *runtime, bool returns_wrapped_arrays)
{
    return finish(runtime,
                  returns_wrapped_arrays ? YK_RETURN_UNLESS_PERSISTENT : YK_RETURN_NOTHING);
}

static yk_status finish_for_caller(yk_runtime *runtime, yk_returning returning)
{
    const yk_status status = finish(runtime, returning);
    thread.work_after = 0;
    if (status == YK_OK && runtime->in_flight.count == 0 && yk_window_is_empty(&runtime->window))
        reported.done = yk_work_so_far(runtime);
    return status != YK_OK ? status : yk_unheard_take();
}

static yk_status wait_returning(yk_runtime *runtime, yk_returning returning)
{
    yk_host_task *task = yk_host_task_current();
    if (task) {
        YK_TRY(yk_host_task_admit(task, runtime));
        return yk_host_task_wait(task, returning != YK_RETURN_NOTHING);
    }
    yk_waiter waiter = {0};
    YK_ENTER_EVEN_IF_BROKEN(runtime);
    YK_TRY(yk_refuse_if_recording(runtime));
    yk_waiter_set(runtime, &waiter);
    return finish_for_caller(runtime, returning);
}

yk_status yk_wait(yk_runtime *runtime)
{
    return wait_returning(runtime, YK_RETURN_UNLESS_PERSISTENT);
}

yk_status yk_wait_without_copying(yk_runtime *runtime)
{
    return wait_returning(runtime, YK_RETURN_NOTHING);
}

/* ---- Stopping ---- */

/* Other memory may have been freed and given out again, which cannot be seen. */
static yk_status fetch_lasting_arrays(const yk_runtime *runtime)
{
    YK_EACH(yk_array *const, array, runtime->arrays)
        if ((*array)->wrapped && yk_array_is_on_devices(*array) &&
            yk_is_static_or_shared((*array)->addresses.begin))
            YK_TRY(yk_array_settle(*array, &(*array)->host.box, YK_IN));
    return YK_OK;
}

yk_status yk_runtime_finish_at_exit(yk_runtime *runtime)
{
    YK_ENTER_EVEN_IF_BROKEN(runtime);
    if (concluded)
        return YK_OK;
    /* A failure that any thread has been told of is the program's to deal with. */
    thread.work_after = 0;
    thread.has_unheard = false;
    YK_TRY(finish(runtime, YK_RETURN_NOTHING));
    return runtime->ranks ? YK_OK : fetch_lasting_arrays(runtime);
}

/* Only the first call does anything. Later ones return its status. */
static yk_status conclude(yk_runtime *runtime, yk_returning returning)
{
    yk_waiters_outlast(runtime, NULL);
    if (!concluded) {
        const yk_status run = finish_for_caller(runtime, returning);
        conclusion = yk_tracing_finish(runtime, run);
        yk_message_keep(&conclusion_message);
        concluded = true;
    }
    yk_message_set(conclusion_message.text);
    return conclusion;
}

yk_status yk_runtime_conclude(yk_runtime *runtime)
{
    YK_ENTER_EVEN_IF_BROKEN(runtime);
    YK_TRY(yk_refuse_in_host_task(runtime));
    return conclude(runtime, YK_RETURN_ALL);
}

yk_status yk_runtime_conclude_at_exit(yk_runtime *runtime)
{
    yk_runtime *entered = NULL;
    YK_TRY(yk_runtime_enter(runtime, &entered));
    yk_runtime_close_to_thread();
    return conclude(runtime, YK_RETURN_NOTHING);
}

static void destroy(yk_runtime *runtime)
{
    yk_sequences_clear(runtime);
    YK_EACH(yk_array *, array, runtime->arrays) {
        yk_provenance_warn(*array);
        yk_array_remove(runtime, *array);
    }
    yk_temporaries_free(runtime, NULL);
    YK_EACH(yk_kernel_info *, kernel, runtime->kernels)
        yk_executor_release_programs(runtime->executor, *kernel);
    yk_executor_stop(runtime->executor);
    yk_window_free(&runtime->window);
    yk_tracing_close(runtime);
    yk_histories_clear(&runtime->histories);
    yk_store_close(runtime->store);
    YK_EACH(yk_kernel_info *, kernel, runtime->kernels) {
        yk_analysis_destroy((*kernel)->analysis);
        free(*kernel);
    }
    YK_EACH(yk_host_kernel *, kernel, runtime->host_kernels)
        free(*kernel);
    free(runtime->host_kernels.items);
    yk_safeguards_clear(runtime);
    yk_generic_kernels_free(&runtime->algorithms);
    yk_array_free(runtime->planner.labels);
    yk_array_memory_stop(&runtime->array_memory);
    yk_ranks_destroy(runtime->ranks);
    yk_lock_destroy(runtime->lock);
    free(runtime->arrays.items);
    free(runtime->borrowed.items);
    free(runtime->kernels.items);
    free(runtime->in_flight.items);
    free(runtime);
    yk_text_kernels_keep(false);
}

/* The drivers' own exit handlers may have run, so the devices are left as they are. */
static void leave_behind(yk_runtime *runtime)
{
    static yk_runtime *volatile left; /* for leak checkers */
    left = runtime;
    yk_histories_clear(&left->histories);
    yk_store_close(left->store);
}

static void fail_shutdown(void *unused, yk_status status)
{
    (void)unused;
    if (conclusion != YK_OK)
        return;
    conclusion = status;
    yk_message_keep(&conclusion_message);
}

yk_status yk_shutdown(yk_runtime *runtime)
{
    if (!runtime)
        return YK_OK;
    yk_kept_message earlier;
    yk_message_keep(&earlier);
    yk_status status = yk_runtime_conclude(runtime);
    if (runtime != running || !yk_runtime_is_open_to_thread())
        return status;
    yk_comm_close();
    yk_defer_failures_to(fail_shutdown, NULL);
    running = NULL;
    if (yk_exit_has_begun() && runtime->machine.device_count > runtime->machine.core_count)
        leave_behind(runtime);
    else
        destroy(runtime);
    yk_message_set(conclusion == YK_OK ? earlier.text : conclusion_message.text);
    status = yk_exit_note_shutdown(conclusion);
    yk_runtime_publish(NULL);
    return status;
}

/* ---- Questions ---- */

int yk_rank(const yk_runtime *runtime)
{
    return runtime ? runtime->rank : 0;
}

int yk_rank_count(const yk_runtime *runtime)
{
    return runtime ? runtime->rank_count : 1;
}

int yk_device_count(const yk_runtime *runtime)
{
    return runtime ? runtime->machine.device_count : 0;
}

const yk_device_info *yk_device_describe(const yk_runtime *runtime, int device)
{
    return device >= 0 && device < yk_device_count(runtime) ? &runtime->machine.devices[device].info
                                                            : NULL;
}

const char *yk_runtime_scheduler(const yk_runtime *runtime)
{
    return runtime ? runtime->defaults.scheduler : NULL;
}

double yk_seconds(const yk_runtime *runtime)
{
    return runtime ? yk_clock_seconds() : 0;
}

const yk_usage *yk_device_usage(const yk_runtime *runtime, int device)
{
    return device >= 0 && device < yk_device_count(runtime) ? &runtime->usage[device] : NULL;
}

const yk_kernel_usage *yk_kernel_usage_at(const yk_runtime *runtime, int index)
{
    return runtime && index >= 0 && (size_t)index < runtime->kernels.count
               ? &runtime->kernels.items[index]->usage
               : NULL;
}

yk_status yk_usage_reset(yk_runtime *runtime)
{
    YK_ENTER(runtime);
    YK_TRY(yk_refuse_in_host_task(runtime));
    yk_window_flush(runtime);
    yk_in_flight_collect(runtime);
    memset(runtime->usage, 0, sizeof runtime->usage);
    runtime->messages = (yk_messages){0};
    YK_EACH(yk_kernel_info *, kernel, runtime->kernels)
        (*kernel)->usage = (yk_kernel_usage){.name = (*kernel)->usage.name};
    yk_simulated_start_timing();
    return YK_OK;
}
