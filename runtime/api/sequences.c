/* Recording submissions, and replaying them: from a script where that is possible and pays, and
 * otherwise by submitting them again. */
#include "api/sequences.h"

#include "base/status.h"
#include "engine/replay.h"
#include "plan/validate/validate.h"

#include <stdlib.h>
#include <string.h>

/* More would only make the timings older. */
enum {
    REPLAYS_IN_FLIGHT = 4
};

struct yk_sequence {
    yk_runtime *runtime;
    YK_VECTOR(yk_recorded) recorded;
    YK_VECTOR(const yk_array *) arrays;
    YK_VECTOR(char *) device_lists; /* which its loops point to */
    const char *outdated;           /* NULL, or what was done to one of its arrays */
    yk_script *script;              /* or NULL */
    yk_replayer *replayer;
    uint64_t
        ends[REPLAYS_IN_FLIGHT]; /* the number after each replay's last command, newest first */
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

static yk_status keep_device_list(yk_sequence *sequence, const char **list)
{
    YK_EACH(char *, known, sequence->device_lists)
        if (strcmp(*known, *list) == 0) {
            *list = *known;
            return YK_OK;
        }
    YK_TRY(YK_RESERVE(sequence->device_lists, sequence->device_lists.count + 1));
    char *copy = strdup(*list);
    if (!copy)
        return YK_OUT_OF_MEMORY();
    *list = sequence->device_lists.items[sequence->device_lists.count++] = copy;
    return YK_OK;
}

yk_status yk_record(yk_runtime *runtime, yk_loop *loop, yk_history *history)
{
    yk_sequence *sequence = runtime->recording;
    loop->options.scheduler = history->key.scheduler->name;
    if (loop->options.devices)
        YK_TRY(keep_device_list(sequence, &loop->options.devices));
    for (int index = 0; index < loop->operand_count; index++) {
        YK_TRY(note_array(sequence, loop->operands[index].array));
        YK_TRY(note_array(sequence, loop->operands[index].row_starts));
    }
    return YK_PUSH(sequence->recorded, ((yk_recorded){loop, history}));
}

void yk_sequences_outdate(const yk_array *array, const char *what)
{
    YK_EACH(yk_sequence *, sequence, array->runtime->sequences)
        if (!(*sequence)->outdated && uses(*sequence, array))
            (*sequence)->outdated = what;
}

/* ---- Scripts ---- */

/* All but the newest `kept`. */
static void finish_replays(const yk_sequence *sequence, int kept)
{
    yk_runtime *runtime = sequence->runtime;
    while (runtime->planner.retired < sequence->ends[kept] && runtime->flights.count > 0)
        yk_flights_retire(runtime, 1);
}

static void drop_script(yk_sequence *sequence)
{
    finish_replays(sequence, 0);
    yk_replayer_destroy(sequence->replayer);
    yk_script_destroy(sequence->script);
    sequence->replayer = NULL;
    sequence->script = NULL;
}

/* A script's run does not report its commands to a trace, and is not checked. */
static bool suits_a_script(const yk_sequence *sequence)
{
    const yk_runtime *runtime = sequence->runtime;
    YK_EACH(const yk_recorded, each, sequence->recorded)
        if (!yk_script_can_hold(each))
            return false;
    return yk_engine_has_crew(runtime->engine) && !runtime->recorder && !runtime->checking &&
           !sequence->outdated;
}

static yk_status write_script(yk_sequence *sequence)
{
    yk_runtime *runtime = sequence->runtime;
    yk_flights_retire(runtime, runtime->flights.count);
    YK_TRY(yk_script_create(&runtime->planner, sequence->recorded.items, sequence->recorded.count,
                            &sequence->script));
    if (sequence->script->batch.commands.count > 0)
        YK_TRY(yk_replayer_create(sequence->script, &sequence->replayer));
    if (!sequence->replayer || !yk_replayer_pays(sequence->replayer))
        drop_script(sequence);
    return YK_OK;
}

/* A script that cannot be revised is only a loss of speed. */
static void revise_script(yk_sequence *sequence)
{
    finish_replays(sequence, 0);
    if (yk_replayer_revise(sequence->replayer) != YK_OK || !yk_replayer_pays(sequence->replayer))
        drop_script(sequence);
}

/* ---- Ending ---- */

static void destroy(yk_sequence *sequence)
{
    yk_runtime *runtime = sequence->runtime;
    for (size_t index = runtime->sequences.count; index-- > 0;)
        if (runtime->sequences.items[index] == sequence)
            YK_REMOVE(runtime->sequences, index);
    drop_script(sequence);
    YK_EACH(yk_recorded, each, sequence->recorded)
        yk_loop_destroy(each->loop);
    YK_EACH(char *, list, sequence->device_lists)
        free(*list);
    free(sequence->recorded.items);
    free(sequence->arrays.items);
    free(sequence->device_lists.items);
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
    yk_status status = yk_runtime_check(runtime);
    if (status == YK_OK && suits_a_script(made))
        status = write_script(made);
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
    YK_ENTER_EVEN_IF_BROKEN(sequence->runtime);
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

/* Before any of it is submitted, so that a refusal changes nothing. */
static yk_status check_released(const yk_sequence *sequence)
{
    bool any_acquired = false;
    YK_EACH(const yk_array *const, array, sequence->arrays)
        any_acquired |= (*array)->acquired.count > 0;
    for (size_t index = 0; any_acquired && index < sequence->recorded.count; index++) {
        const yk_loop *loop = sequence->recorded.items[index].loop;
        const yk_status status = yk_loop_check_released(loop);
        if (status != YK_OK)
            return YK_FAIL(status, "%s: %s", yk_loop_title(loop).text, yk_error_message());
    }
    return YK_OK;
}

static yk_status submit_again(const yk_sequence *sequence)
{
    YK_EACH(const yk_recorded, each, sequence->recorded) {
        yk_loop *loop = NULL;
        yk_status status = yk_loop_copy(each->loop, &loop);
        if (status == YK_OK)
            status = yk_submit_loop(sequence->runtime, loop);
        if (status != YK_OK)
            return YK_FAIL(status, "%s (the %zu before it in the sequence were submitted)",
                           yk_error_message(), (size_t)(each - sequence->recorded.items));
    }
    return YK_OK;
}

static yk_status submit_script(yk_sequence *sequence)
{
    yk_runtime *runtime = sequence->runtime;
    yk_flight *flight = NULL;
    finish_replays(sequence, REPLAYS_IN_FLIGHT - 1);
    yk_flights_make_room(runtime);
    YK_TRY(yk_flight_begin(runtime, &flight));
    const yk_status planned =
        yk_planner_guard(&runtime->planner, yk_replayer_plan(sequence->replayer, &flight->batch));
    memmove(sequence->ends + 1, sequence->ends, sizeof sequence->ends - sizeof *sequence->ends);
    sequence->ends[0] = runtime->planner.planned;
    return yk_flight_submit(runtime, planned);
}

yk_status yk_replay(yk_sequence *sequence)
{
    if (!sequence)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the sequence is NULL");
    YK_ENTER(sequence->runtime);
    YK_TRY(yk_refuse_if_recording(sequence->runtime));
    if (sequence->outdated)
        return YK_FAIL(YK_ERROR_STATE,
                       "one of the sequence's arrays has been %s since; record anew",
                       sequence->outdated);
    YK_TRY(check_released(sequence));
    if (sequence->replayer && yk_replayer_has_learned(sequence->replayer))
        revise_script(sequence);
    return sequence->replayer ? submit_script(sequence) : submit_again(sequence);
}
