/* Recording submissions, and making them again. Like any repeats, they then run from cached plans.
 */
#include "api/sequences.h"

#include "base/status.h"
#include "plan/validate/validate.h"

#include <stdlib.h>
#include <string.h>

typedef struct recorded {
    yk_submission_kind kind;
    const yk_kernel *kernel; /* the runtime's copy */
    yk_box range;
    size_t first_arg;
    int arg_count;
    yk_library_call call; /* or NULL; its arguments are in `call_arrays` */
} recorded;

struct yk_sequence {
    yk_runtime *runtime;
    YK_VECTOR(recorded) submissions;
    YK_VECTOR(yk_arg) args;
    YK_VECTOR(yk_array *) call_arrays;
    YK_VECTOR(const yk_array *) arrays;
    YK_VECTOR(char *) texts; /* which its options and values point to */
    const char *outdated;    /* NULL, or what was done to one of its arrays */
};

/* Those begun in the process, and that count when this thread last began one. */
static uint64_t recordings;
static _Thread_local uint64_t own_number;

/* ---- Recording ---- */

bool yk_is_recording(const yk_runtime *runtime)
{
    return runtime->recording && own_number == recordings;
}

yk_status yk_refuse_if_recording(const yk_runtime *runtime)
{
    return yk_is_recording(runtime)
               ? YK_FAIL(YK_ERROR_STATE,
                         "only loops, tasks and calls can be recorded; call yk_record_end first")
               : YK_OK;
}

yk_status yk_record_begin(yk_runtime *runtime)
{
    YK_ENTER(runtime);
    YK_TRY(yk_refuse_in_host_task(runtime));
    if (runtime->recording)
        return YK_FAIL(YK_ERROR_STATE, "a sequence is being recorded already");
    YK_TRY(YK_RESERVE(runtime->sequences, runtime->sequences.count + 1));
    yk_sequence *made = calloc(1, sizeof *made);
    if (!made)
        return YK_OUT_OF_MEMORY();
    made->runtime = runtime;
    runtime->sequences.items[runtime->sequences.count++] = runtime->recording = made;
    own_number = ++recordings;
    return YK_OK;
}

static bool uses(const yk_sequence *sequence, const yk_array *array)
{
    YK_EACH(const yk_array *const, known, sequence->arrays)
        if (*known == array)
            return true;
    return false;
}

static yk_status note_array(yk_sequence *sequence, const yk_array *array)
{
    return !array || uses(sequence, array) ? YK_OK : YK_PUSH(sequence->arrays, array);
}

static yk_status keep_arg(yk_sequence *sequence, yk_arg arg)
{
    const bool has_text = arg.kind == YK_OPTION_DEVICES || arg.kind == YK_OPTION_SCHEDULER ||
                          arg.kind == YK_OPTION_NAME;
    if (has_text && arg.as.text) {
        YK_TRY(YK_RESERVE(sequence->texts, sequence->texts.count + 1));
        char *copy = strdup(arg.as.text);
        if (!copy)
            return YK_OUT_OF_MEMORY();
        arg.as.text = sequence->texts.items[sequence->texts.count++] = copy;
    }
    if (arg.kind == YK_ARG_VALUE) {
        const size_t size = (size_t)yk_type_size(arg.as.value.type);
        YK_TRY(YK_RESERVE(sequence->texts, sequence->texts.count + 1));
        char *copy = malloc(size);
        if (!copy)
            return YK_OUT_OF_MEMORY();
        sequence->texts.items[sequence->texts.count++] = copy;
        arg.as.value.address = memcpy(copy, arg.as.value.address, size);
    }
    return YK_PUSH(sequence->args, arg);
}

yk_status yk_record(yk_runtime *runtime, const yk_submission_args *arguments, const yk_loop *loop)
{
    yk_sequence *sequence = runtime->recording;
    const recorded made = {arguments->kind,      &loop->kernel->source, *arguments->range,
                           sequence->args.count, arguments->count,      NULL};
    for (int index = 0; index < arguments->count; index++)
        YK_TRY(keep_arg(sequence, arguments->args[index]));
    for (int index = 0; index < loop->operand_count; index++) {
        YK_TRY(note_array(sequence, loop->operands[index].array));
        YK_TRY(note_array(sequence, loop->operands[index].row_starts));
    }
    return YK_PUSH(sequence->submissions, made);
}

yk_status yk_record_library_call(yk_runtime *runtime, yk_library_call call, yk_array *const *arrays,
                                 int count)
{
    yk_sequence *sequence = runtime->recording;
    const recorded made = {
        .first_arg = sequence->call_arrays.count, .arg_count = count, .call = call};
    for (int index = 0; index < count; index++) {
        YK_TRY(YK_PUSH(sequence->call_arrays, arrays[index]));
        YK_TRY(note_array(sequence, arrays[index]));
    }
    return YK_PUSH(sequence->submissions, made);
}

void yk_sequences_outdate(const yk_array *array, const char *what)
{
    YK_EACH(yk_sequence *, sequence, array->runtime->sequences)
        if (!(*sequence)->outdated && uses(*sequence, array))
            (*sequence)->outdated = what;
}

/* ---- Ending ---- */

static void destroy(yk_sequence *sequence)
{
    yk_runtime *runtime = sequence->runtime;
    for (size_t index = runtime->sequences.count; index-- > 0;)
        if (runtime->sequences.items[index] == sequence)
            YK_REMOVE(runtime->sequences, index);
    YK_EACH(char *, text, sequence->texts)
        free(*text);
    free(sequence->submissions.items);
    free(sequence->args.items);
    free(sequence->call_arrays.items);
    free(sequence->arrays.items);
    free(sequence->texts.items);
    free(sequence);
}

yk_status yk_record_end(yk_runtime *runtime, yk_sequence **sequence)
{
    if (sequence)
        *sequence = NULL;
    YK_ENTER_EVEN_IF_BROKEN(runtime);
    if (!yk_is_recording(runtime))
        return YK_FAIL(YK_ERROR_STATE, "this thread is not recording");
    yk_sequence *made = runtime->recording;
    runtime->recording = NULL;
    if (!sequence) {
        destroy(made);
        return YK_FAIL(YK_ERROR_ARGUMENT, "the place for the sequence is NULL");
    }
    const yk_status status = yk_runtime_check(runtime);
    if (status == YK_OK)
        *sequence = made;
    else
        destroy(made);
    return status;
}

yk_status yk_sequence_destroy(yk_sequence *sequence)
{
    if (!sequence)
        return YK_OK;
    YK_TRY(yk_runtime_require_running());
    YK_ENTER_EVEN_IF_BROKEN(sequence->runtime);
    YK_TRY(yk_refuse_in_host_task(sequence->runtime));
    destroy(sequence);
    return YK_OK;
}

void yk_sequences_clear(yk_runtime *runtime)
{
    for (size_t index = runtime->sequences.count; index-- > 0;)
        destroy(runtime->sequences.items[index]);
    free(runtime->sequences.items);
}

/* ---- Replaying ---- */

static yk_submission_args arguments_of(const yk_sequence *sequence, const recorded *submission)
{
    return (yk_submission_args){submission->kind, submission->kernel, &submission->range,
                                submission->arg_count,
                                sequence->args.items + submission->first_arg};
}

static yk_status check_loop_released(const yk_sequence *sequence, const recorded *submission)
{
    const yk_submission_args arguments = arguments_of(sequence, submission);
    yk_loop *loop = NULL;
    YK_TRY(yk_submission_create_loop(sequence->runtime, &arguments, &loop));
    const yk_status status = yk_loop_check_released(loop);
    if (status != YK_OK)
        yk_fail(status, "%s: %s", yk_loop_title(loop).text, yk_error_message());
    yk_loop_destroy(loop);
    return status;
}

static yk_status check_call_released(const yk_sequence *sequence, const recorded *call)
{
    for (int index = 0; index < call->arg_count; index++) {
        const yk_array *array = sequence->call_arrays.items[call->first_arg + (size_t)index];
        if (array && array->acquired.count > 0)
            return YK_FAIL(YK_ERROR_STATE, "%s is acquired; release it first",
                           yk_box_format(&array->acquired.items[0]).text);
    }
    return YK_OK;
}

/* Before any of it is submitted, so that a refusal changes nothing. */
static yk_status check_released(const yk_sequence *sequence)
{
    bool any_acquired = false;
    YK_EACH(const yk_array *const, array, sequence->arrays)
        any_acquired |= (*array)->acquired.count > 0;
    for (size_t index = 0; any_acquired && index < sequence->submissions.count; index++) {
        const recorded *each = &sequence->submissions.items[index];
        YK_TRY(each->call ? check_call_released(sequence, each)
                          : check_loop_released(sequence, each));
    }
    return YK_OK;
}

static yk_status submit_again(const yk_sequence *sequence, const recorded *submission)
{
    if (submission->call)
        return submission->call(sequence->call_arrays.items + submission->first_arg,
                                submission->arg_count);
    const yk_submission_args arguments = arguments_of(sequence, submission);
    return yk_submit(sequence->runtime, &arguments);
}

static yk_status replay(const yk_sequence *sequence)
{
    YK_TRY(yk_refuse_in_host_task(sequence->runtime));
    YK_TRY(yk_refuse_if_recording(sequence->runtime));
    if (sequence->outdated)
        return YK_FAIL(YK_ERROR_STATE,
                       "one of the sequence's arrays has been %s since; record anew",
                       sequence->outdated);
    YK_TRY(check_released(sequence));
    for (size_t index = 0; index < sequence->submissions.count; index++) {
        const yk_status status = submit_again(sequence, &sequence->submissions.items[index]);
        if (status != YK_OK)
            return YK_FAIL(status, "%s (the %zu before it in the sequence were submitted)",
                           yk_error_message(), index);
    }
    return YK_OK;
}

yk_status yk_replay(yk_sequence *sequence)
{
    if (!sequence)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the sequence is NULL");
    YK_TRY(yk_runtime_require_running());
    YK_ENTER(sequence->runtime);
    yk_waiters_outlast_passes(sequence->runtime, NULL);
    return yk_note_refusal(replay(sequence));
}
