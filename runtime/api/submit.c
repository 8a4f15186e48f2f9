/* Submitting a loop or a task. A new one is checked and built, then planned round by round. A
 * repeat skips the checks, and joins the window if it can. */
#include "analysis/analysis.h"
#include "api/declared_cost.h"
#include "api/distributed_submit.h"
#include "api/inspect.h"
#include "api/safeguards.h"
#include "api/sequences.h"
#include "base/clock.h"
#include "base/status.h"
#include "exec/mpi/communicator.h"
#include "nested/scope.h"
#include "plan/partition/one_memory.h"
#include "plan/partition/pass.h"
#include "plan/partition/registry.h"
#include "plan/tiling/notes.h"
#include "plan/validate/validate.h"

#include <stdlib.h>
#include <string.h>

/* How far submission may run ahead. More would hold more memory, and make the timings that a
 * scheduler sees older, for no gain. */
enum {
    PASSES_PER_LOOP = 4,
    PASSES_IN_ALL = 32,
    /* Paths are worked out for all tasks in flight, so only once a good part of them is new. */
    TASKS_PER_PATH_UPDATE = 8
};

static yk_status blame_kernel(const yk_kernel_info *kernel, yk_status status)
{
    return status == YK_OK
               ? YK_OK
               : YK_FAIL(status, "kernel '%s': %s", kernel->source.name, yk_error_message());
}

static yk_status find_kernel(yk_runtime *runtime, const yk_kernel *kernel, yk_kernel_info **info)
{
    if (!kernel)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the kernel is NULL");
    YK_EACH(yk_kernel_info *, known, runtime->kernels)
        if (yk_kernel_is(*known, kernel)) {
            *info = *known;
            return YK_OK;
        }
    *info = malloc(sizeof **info);
    yk_status status = *info ? yk_kernel_describe(kernel, *info) : YK_OUT_OF_MEMORY();
    if (status == YK_OK) {
        (*info)->allows_fma = runtime->allows_fma;
        status = yk_executor_check_kernel(*info);
    }
    if (status == YK_OK)
        status = YK_RESERVE(runtime->kernels, runtime->kernels.count + 1);
    if (status == YK_OK)
        status = blame_kernel(*info, yk_analysis_create(*info));
    if (status != YK_OK) {
        free(*info);
        return status;
    }
    runtime->kernels.items[runtime->kernels.count++] = *info;
    yk_kernel_note(*info, YK_TILED, false, "it was not repeated with a steady split");
    yk_kernel_note(*info, YK_FUSED, false,
                   "it was not repeated next to another loop, with no wait between");
    yk_executor_add_kernel(runtime->executor, *info);
    return YK_OK;
}

/* The bit of the device's memory, or 0 if the kernel needs no build there. */
static uint32_t lacking(const yk_machine *machine, yk_kernel_info *kernel, unsigned variant,
                        int device)
{
    const int memory = yk_memory_of(machine, device);
    return memory == YK_HOST || *yk_kernel_program(kernel, memory, variant) ||
                   !yk_kernel_runs_on(kernel, &machine->devices[device])
               ? 0
               : yk_memory_bit(memory);
}

static yk_status build(yk_runtime *runtime, yk_kernel_info *kernel, unsigned variant,
                       uint32_t memories)
{
    if (memories == 0)
        return YK_OK;
    yk_window_flush(runtime);
    yk_in_flight_collect(runtime);
    YK_EACH(yk_in_flight, work, runtime->in_flight)
        work->disturbed = true;
    int64_t start = yk_recorder_now();
    const yk_status status =
        yk_executor_build(runtime->executor, kernel, variant, memories, runtime->usage);
    /* In a trace, the first device has the time of all. */
    for (; runtime->recorder && memories; memories &= memories - 1, start = yk_recorder_now())
        yk_recorder_add_build(runtime->recorder, start, kernel->source.name,
                              yk_device_of(&runtime->machine, __builtin_ctz(memories)));
    return status;
}

yk_status yk_kernel_prepare(yk_runtime *runtime, const yk_kernel *kernel)
{
    YK_ENTER(runtime);
    yk_kernel_info *info = NULL;
    YK_TRY(find_kernel(runtime, kernel, &info));
    uint32_t memories = 0;
    for (int device = 0; device < runtime->machine.device_count; device++)
        memories |= lacking(&runtime->machine, info, 0, device);
    return blame_kernel(info, build(runtime, info, 0, memories));
}

/* The planner reads CSR row starts itself, so they must be ready on the host. */
static yk_status settle_operands(const yk_runtime *runtime, const yk_loop *loop)
{
    for (const yk_operand *operand = loop->operands; operand < loop->operands + loop->operand_count;
         operand++) {
        yk_array *starts = operand->row_starts;
        if ((operand->array && operand->array->runtime != runtime) ||
            (starts && starts->runtime != runtime))
            return yk_operand_blame(operand,
                                    YK_FAIL(YK_ERROR_ARGUMENT, "the array is not this runtime's"));
        if (starts && !starts->known_sorted && !yk_is_recording(runtime)) {
            const yk_box whole = yk_box_of_shape(&starts->info.shape);
            YK_TRY(runtime->ranks ? yk_ranks_settle_row_starts(starts)
                                  : yk_array_settle(starts, &whole, YK_IN));
        }
    }
    return YK_OK;
}

/* Waits for the rounds whose timings the scheduler wants, and for room in the queue. */
static void hold_back(yk_runtime *runtime, const yk_history *history)
{
    size_t count = runtime->in_flight.count;
    bool timings = false;
    for (int own = 0, all = 0; count > 0; count--) {
        const yk_in_flight *work = &runtime->in_flight.items[count - 1];
        const bool same_loop = work->history == history;
        own += same_loop && work->loop;
        all += work->loop && !work->loop->options.is_task;
        timings = same_loop && work->awaited;
        if (timings || own == PASSES_PER_LOOP || all == PASSES_IN_ALL)
            break;
    }
    yk_in_flight_retire(runtime, count, timings ? YK_WAIT_FOR_TIMINGS : YK_WAIT_FOR_ROOM);
}

static void hold_task_back(yk_runtime *runtime)
{
    yk_in_flight_update_paths(runtime, TASKS_PER_PATH_UPDATE + runtime->in_flight.count / 2);
    runtime->tasks_without_paths++;
    yk_in_flight_limit(runtime);
}

static void await_room(yk_runtime *runtime, const yk_loop *loop, const yk_history *history)
{
    if (loop->options.is_task)
        hold_task_back(runtime);
    else if (!loop->options.is_step)
        hold_back(runtime, history);
}

/* On success, the last batch owns the loop. */
static yk_status submit_rounds(yk_runtime *runtime, yk_loop *loop, yk_history *history,
                               yk_signature *signature)
{
    yk_pass pass;
    yk_window_flush(runtime);
    YK_TRY(yk_choose_one_memory(&runtime->histories, &runtime->planner, loop, &history));
    if (signature)
        signature->submission.history = history;
    await_room(runtime, loop, history);
    YK_TRY(yk_waiter_begin_pass(runtime, loop));
    if (runtime->recorder && !runtime->ranks)
        yk_recorder_set_submission(runtime->recorder, loop);
    YK_TRY(yk_pass_begin(&runtime->planner, loop, history, &pass));
    double slice_flop[YK_COST_PARTS];
    yk_describe_cost(loop, history, slice_flop);
    yk_in_flight *work = NULL;
    do {
        if (pass.await_any)
            yk_in_flight_await_timings(runtime, history);
        if (work)
            await_room(runtime, loop, history);
        /* Another thread may have cleared the signatures. */
        signature = yk_waiter_was_passed(runtime) ? NULL : signature;
        if (!loop->options.is_task) {
            history->info.now = yk_clock_seconds();
            history->info.repeats = signature != NULL;
        }
        yk_status status = yk_in_flight_begin(runtime, &work);
        if (status == YK_OK) {
            status = yk_pass_plan(&pass, &work->batch);
            if (status == YK_OK && loop->options.is_call && work->batch.commands.count > 0)
                status = yk_window_note_call(runtime, work->batch.commands.items[0]);
            if (status == YK_OK && pass.finished)
                yk_window_note_pass(runtime, signature, &pass, &work->batch);
            status = yk_in_flight_submit(runtime, status);
        }
        history->info.slice_flop = NULL;
        if (status != YK_OK && (pass.under_way || runtime->planner.broken)) {
            /* What was submitted still points to the loop, and retires after other threads' work.
             */
            runtime->waiter = NULL;
            yk_in_flight_finish(runtime);
            return YK_FAIL(status, "%s (part of the loop may have run)", yk_error_message());
        }
        YK_TRY(status);
        if (pass.await_any) {
            runtime->in_flight.count--; /* it has no commands */
            continue;
        }
        work->history = history;
        work->awaited = pass.await_timings;
    } while (!pass.finished);
    work->loop = loop;
    return YK_OK;
}

/* One of StarPU's own policies is chosen when StarPU starts, and then places all tasks. */
static yk_status check_scheduler(const yk_runtime *runtime, const yk_loop *loop,
                                 const yk_scheduler *scheduler)
{
    const char *own = runtime->defaults.scheduler;
    if (strcmp(scheduler->name, own) == 0)
        return YK_OK;
    if (yk_scheduler_starpu_name(scheduler->name))
        return YK_FAIL(YK_ERROR_ARGUMENT,
                       "'%s' can be chosen only for the whole runtime, at yk_init",
                       scheduler->name);
    if (yk_scheduler_starpu_name(own) && (loop->options.is_task || !scheduler->split))
        return YK_FAIL(YK_ERROR_ARGUMENT,
                       "'%s' cannot place it, since '%s' places all of this runtime's tasks",
                       scheduler->name, own);
    return YK_OK;
}

/* An earlier part of the recording, which has not run, may be what writes its row starts. */
static bool is_checked_at_replay(const yk_runtime *runtime, const yk_loop *loop)
{
    for (int index = 0; loop->has_function && index < loop->operand_count; index++)
        if (loop->operands[index].row_starts)
            return yk_is_recording(runtime);
    return false;
}

static void borrow_arrays(const yk_loop *loop)
{
    for (const yk_operand *each = loop->operands; each < loop->operands + loop->operand_count;
         each++) {
        if (each->array)
            yk_array_borrow(each->array);
        if (loop->has_function && each->row_starts)
            yk_array_borrow(each->row_starts);
    }
}

/* On success the runtime owns the loop. `key` is NULL if it is not to be recognised later. */
static yk_status check_and_submit(yk_runtime *runtime, yk_loop *loop,
                                  const yk_submission_args *arguments, yk_key *key)
{
    yk_history *history = NULL;
    YK_TRY(settle_operands(runtime, loop));
    if (!is_checked_at_replay(runtime, loop))
        YK_TRY(yk_loop_check(loop));
    if (!yk_is_recording(runtime))
        YK_TRY(yk_loop_check_not_discarded(loop));
    if (!yk_is_recording(runtime) && !runtime->ranks)
        YK_TRY(yk_inspect_operands(loop));
    YK_TRY(yk_history_find(&runtime->histories, &runtime->machine, loop, &history));
    YK_TRY(check_scheduler(runtime, loop, history->key.scheduler));
    if (yk_kernel_runs_in_call(loop->kernel) && !yk_is_recording(runtime))
        yk_in_flight_finish(runtime);
    YK_TRY(yk_safeguard(runtime, loop));
    /* Every build comes before any chunk, so that one which fails leaves the data as it was. */
    uint32_t memories = 0;
    for (int worker = 0; worker < history->info.worker_count && !yk_box_is_empty(&loop->range.box);
         worker++)
        memories |=
            lacking(&runtime->machine, loop->kernel, loop->variant, history->devices[worker]);
    YK_TRY(build(runtime, loop->kernel, loop->variant, memories));
    if (runtime->scope)
        YK_TRY(yk_scope_adopt(runtime, loop));
    else
        borrow_arrays(loop);
    if (yk_is_recording(runtime)) {
        YK_TRY(yk_record(runtime, arguments, loop));
    } else if (runtime->ranks) {
        if (runtime->recorder)
            yk_recorder_set_submission(runtime->recorder, loop);
        YK_TRY(yk_ranks_submit(runtime, loop, key));
    } else {
        yk_signatures *signatures = &runtime->window.signatures;
        return submit_rounds(runtime, loop, history,
                             key ? yk_signatures_add(signatures, key, loop, history) : NULL);
    }
    yk_loop_destroy(loop);
    return YK_OK;
}

static yk_signature *signature_of_share(yk_signatures *all, const yk_loop *whole,
                                        const yk_loop *share, yk_history *history, yk_key *key)
{
    if (!key || share->options.is_task || !yk_key_localise(all, key, share))
        return NULL;
    yk_signature *signature = yk_signatures_find(all, key, &share->kernel->source);
    if (signature)
        return signature;
    signature = yk_signatures_add(all, key, share, history);
    for (int index = 0; signature && index < whole->operand_count; index++)
        if (whole->operands[index].array)
            whole->operands[index].array->signatures++;
    return signature;
}

static yk_status submit_share(yk_runtime *runtime, const yk_loop *whole, yk_loop *share,
                              yk_key *key, bool *taken)
{
    yk_history *history = NULL;
    yk_value values[YK_MAX_PARAMS];
    YK_TRY(yk_history_find(&runtime->histories, &runtime->machine, share, &history));
    yk_signature *signature =
        signature_of_share(&runtime->window.signatures, whole, share, history, key);
    if (signature && yk_signature_read_values(signature, key, values))
        YK_TRY(yk_window_offer_share(runtime, signature, values, key->value_count, whole, share,
                                     taken));
    return *taken ? YK_OK : submit_rounds(runtime, share, history, signature);
}

yk_status yk_submit_share(yk_runtime *runtime, const yk_loop *whole, yk_loop *share, yk_key *key)
{
    bool taken = false;
    const yk_status status = submit_share(runtime, whole, share, key, &taken);
    if (status != YK_OK && !taken)
        yk_loop_destroy(share);
    return status;
}

/* Frees the loop after a failure. */
static yk_status conclude(yk_runtime *runtime, yk_loop *loop, yk_status status)
{
    if (runtime->recorder)
        yk_recorder_set_submission(runtime->recorder, NULL);
    if (status != YK_OK && status != YK_START_AGAIN) {
        yk_fail(status, "%s: %s", yk_loop_title(loop).text, yk_error_message());
        yk_forget_inspected_values(loop);
    }
    if (status != YK_OK)
        yk_loop_destroy(loop);
    return status;
}

static yk_status build_and_submit(yk_runtime *runtime, yk_loop *loop)
{
    yk_history *history = NULL;
    YK_TRY(yk_history_find(&runtime->histories, &runtime->machine, loop, &history));
    YK_TRY(build(runtime, loop->kernel, loop->variant,
                 lacking(&runtime->machine, loop->kernel, loop->variant, history->devices[0])));
    return submit_rounds(runtime, loop, history, NULL);
}

yk_status yk_submit_unchecked(yk_runtime *runtime, yk_loop *loop, const yk_loop *traced)
{
    const yk_loop *under_way = runtime->recorder ? runtime->recorder->submitting : NULL;
    if (under_way)
        runtime->recorder->submitting = loop;
    else if (traced)
        yk_recorder_set_submission(runtime->recorder, traced);
    const yk_status status = conclude(runtime, loop, build_and_submit(runtime, loop));
    if (under_way)
        runtime->recorder->submitting = under_way;
    return status;
}

yk_status yk_submission_create_loop(yk_runtime *runtime, const yk_submission_args *arguments,
                                    yk_loop **loop)
{
    yk_kernel_info *info = NULL;
    YK_TRY(find_kernel(runtime, arguments->kernel, &info));
    yk_options defaults = runtime->defaults;
    defaults.is_task = arguments->kind != YK_SUBMIT_LOOP;
    defaults.is_call = arguments->kind == YK_SUBMIT_CALL;
    if (runtime->scope)
        yk_scope_mark_child(runtime, &defaults);
    /* Flushing that is on from the start, as -ffast-math has it, need not reach accelerators. */
    defaults.fp_mode = yk_fp_mode_get();
    defaults.needs_cores =
        defaults.fp_mode != 0 && defaults.fp_mode != (runtime->defaults.fp_mode & YK_FP_FLUSHING);
    return blame_kernel(info, yk_loop_create(info, arguments->range, arguments->count,
                                             arguments->args, &defaults, loop));
}

static yk_status submit_new(yk_runtime *runtime, const yk_submission_args *arguments, yk_key *key)
{
    yk_loop *loop = NULL;
    yk_window_tidy(runtime);
    YK_TRY(yk_submission_create_loop(runtime, arguments, &loop));
    const bool runs_in_call = yk_kernel_runs_in_call(loop->kernel) && !yk_is_recording(runtime);
    YK_TRY(conclude(runtime, loop, check_and_submit(runtime, loop, arguments, key)));
    if (runs_in_call)
        yk_in_flight_finish(runtime);
    return YK_OK;
}

/* ---- Repeats ---- */

/* All that a repeat's checks could find anew. */
static bool has_forbidden_array(const yk_signature *signature)
{
    for (int index = 0; index < signature->array_count; index++)
        if (signature->arrays[index]->acquired.count > 0 ||
            (signature->arrays[index]->is_discarded && index >= signature->written_count))
            return true;
    return false;
}

static yk_status submit_repeat(yk_runtime *runtime, yk_signature *signature, const yk_value *values,
                               int value_count)
{
    bool taken = false;
    for (int index = 0; index < signature->array_count; index++)
        yk_array_borrow(signature->arrays[index]);
    YK_TRY(yk_window_offer(runtime, signature, values, value_count, &taken));
    if (taken) {
        for (int index = 0; index < signature->written_count; index++) {
            yk_array_note_change(signature->arrays[index]);
            signature->arrays[index]->is_discarded = false;
        }
        return YK_OK;
    }
    yk_loop *loop = NULL;
    YK_TRY(yk_signature_make_loop(signature, values, &loop));
    return conclude(runtime, loop,
                    submit_rounds(runtime, loop, signature->submission.history, signature));
}

/* With several ranks, a submission's messages depend on more than its signature, so only its
 * share is recognised. */
yk_status yk_submit(yk_runtime *runtime, const yk_submission_args *arguments)
{
    yk_key key;
    yk_value values[YK_MAX_PARAMS];
    if (runtime->checking || runtime->scope || yk_is_recording(runtime) ||
        (runtime->waiters && yk_waiters_have_pass(runtime)) || !arguments->kernel ||
        !yk_key_make(arguments, &key))
        return submit_new(runtime, arguments, NULL);
    yk_signature *signature =
        runtime->ranks ? NULL
                       : yk_signatures_find(&runtime->window.signatures, &key, arguments->kernel);
    if (!signature)
        return submit_new(runtime, arguments, &key);
    if (has_forbidden_array(signature) || !yk_signature_read_values(signature, &key, values))
        return submit_new(runtime, arguments, NULL);
    bool holds = true;
    if (signature->integer_values)
        YK_TRY(yk_safeguard_repeat(runtime, signature, values, &holds));
    if (!holds)
        return submit_new(runtime, arguments, NULL);
    if (!yk_kernel_runs_in_call(signature->kernel))
        return submit_repeat(runtime, signature, values, key.value_count);
    yk_in_flight_finish(runtime);
    const yk_status status = submit_repeat(runtime, signature, values, key.value_count);
    yk_in_flight_finish(runtime);
    return status;
}

yk_status yk_for(yk_runtime *runtime, const yk_kernel *kernel, yk_box range, int arg_count,
                 const yk_arg *args)
{
    YK_ENTER(runtime);
    return yk_submit_among_others(
        runtime, &(yk_submission_args){YK_SUBMIT_LOOP, kernel, &range, args ? arg_count : 0, args});
}

yk_status yk_task(yk_runtime *runtime, const yk_kernel *kernel, yk_box range, int arg_count,
                  const yk_arg *args)
{
    YK_ENTER(runtime);
    return yk_submit_among_others(
        runtime, &(yk_submission_args){YK_SUBMIT_TASK, kernel, &range, args ? arg_count : 0, args});
}
