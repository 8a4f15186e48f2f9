#include "trace/record/recorder.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "base/status.h"
#include "trace/record/access_records.h"

#include <stdlib.h>
#include <string.h>

struct yk_batch_note {
    int64_t called, submitted, returned;
    bool is_window, is_launch;
    const char *kernel; /* unless it is a window */
    yk_access_records accesses;
    uint32_t *access_counts; /* one for each command */
    yk_trace_stamp stamps[]; /* one; or for a window, one for each submission */
};

static int64_t nanoseconds(double seconds)
{
    return (int64_t)(1e9 * seconds + 0.5);
}

int64_t yk_recorder_now(void)
{
    return nanoseconds(yk_clock_seconds());
}

/* Returns whether all is well. */
static bool check(yk_recorder *recorder, yk_status status)
{
    if (status != YK_OK && recorder->failure == YK_OK) {
        recorder->failure = status;
        snprintf(recorder->message, sizeof recorder->message, "%s", yk_error_message());
    }
    return recorder->failure == YK_OK;
}

static bool is_recording(const yk_recorder *recorder)
{
    return !recorder->paused && recorder->failure == YK_OK;
}

static void add(yk_recorder *recorder, const yk_event *event)
{
    if (recorder->failure == YK_OK)
        check(recorder, yk_event_append(event, &recorder->journal));
}

void yk_recorder_start(yk_recorder *recorder)
{
    recorder->began = yk_recorder_now();
}

void yk_recorder_clear(yk_recorder *recorder)
{
    yk_spill_file_clear(&recorder->journal);
    free(recorder->phases.items);
    free(recorder->ids.items);
}

void yk_recorder_pause(yk_recorder *recorder, bool paused)
{
    if (paused == recorder->paused)
        return;
    recorder->paused = paused;
    if (paused)
        recorder->paused_at = yk_recorder_now();
    else if (yk_spill_file_size(&recorder->journal) == 0)
        recorder->began = yk_recorder_now();
}

/* ---- Commands ---- */

void yk_recorder_enter(yk_recorder *recorder)
{
    recorder->called = yk_recorder_now();
}

static void close_note(yk_recorder *recorder)
{
    if (recorder->open_note)
        recorder->open_note->returned = yk_recorder_now();
    recorder->open_note = NULL;
}

void yk_recorder_leave(yk_recorder *recorder)
{
    close_note(recorder);
}

void yk_recorder_set_submission(yk_recorder *recorder, const yk_loop *loop)
{
    recorder->submitting = loop;
    recorder->submissions += loop != NULL;
}

static uint64_t innermost_phase(const yk_recorder *recorder)
{
    const size_t count = recorder->phases.count;
    return count > 0 ? recorder->phases.items[count - 1].number : 0;
}

yk_trace_stamp yk_recorder_stamp(yk_recorder *recorder, int64_t pass)
{
    recorder->submissions += !recorder->submitting;
    return (yk_trace_stamp){recorder->submissions, innermost_phase(recorder), (uint64_t)pass, NULL};
}

/* `original` is the user's own loop, if the runs are of a rank's share of it. */
static yk_status note_accesses(const yk_batch *batch, const yk_loop *original, yk_batch_note *note)
{
    for (size_t index = 0; index < batch->commands.count; index++) {
        const yk_command *command = batch->commands.items[index];
        const size_t before = note->accesses.count;
        if (command->kind == YK_COMMAND_RUN) {
            const yk_loop *whole = note->stamps[command->submission].whole;
            whole = whole ? whole : original;
            YK_TRY(yk_access_records_add(&note->accesses, &command->run,
                                         whole ? whole : command->run.loop));
        }
        note->access_counts[index] = (uint32_t)(note->accesses.count - before);
    }
    return YK_OK;
}

static yk_batch_note *make_note(yk_recorder *recorder, const yk_batch *batch,
                                const yk_loop *original, const yk_trace_stamp *stamps, size_t count)
{
    if (!is_recording(recorder) || batch->commands.count == 0)
        return NULL;
    yk_batch_note *note =
        calloc(1, sizeof *note + count * sizeof *stamps + batch->commands.count * sizeof(uint32_t));
    if (!note) {
        check(recorder, YK_OUT_OF_MEMORY());
        return NULL;
    }
    memcpy(note->stamps, stamps, count * sizeof *stamps);
    note->access_counts = (uint32_t *)(note->stamps + count);
    if (recorder->records_accesses)
        check(recorder, note_accesses(batch, original, note));
    close_note(recorder);
    recorder->open_note = note;
    note->called = recorder->called;
    note->submitted = yk_recorder_now();
    return note;
}

yk_batch_note *yk_recorder_note_batch(yk_recorder *recorder, const yk_batch *batch)
{
    const yk_loop *loop = recorder->submitting;
    const yk_trace_stamp stamp = {loop ? recorder->submissions : 0, innermost_phase(recorder), 0,
                                  NULL};
    yk_batch_note *note = make_note(recorder, batch, loop, &stamp, 1);
    if (note && loop)
        note->kernel = loop->kernel->source.name;
    return note;
}

yk_batch_note *yk_recorder_note_window(yk_recorder *recorder, const yk_batch *batch, bool is_launch,
                                       const yk_trace_stamp *stamps, size_t count)
{
    yk_batch_note *note = make_note(recorder, batch, recorder->submitting, stamps, count);
    if (note) {
        note->is_window = true;
        note->is_launch = is_launch;
    }
    return note;
}

/* Commands get the even numbers. Copies within a device, and nested host tasks, get the odd ones.
 */
static uint64_t id_of(const yk_recorder *recorder, uint64_t number, bool is_copy)
{
    return (2 * number + is_copy) * (uint64_t)recorder->rank_count + (uint64_t)recorder->rank + 1;
}

static void describe_run(const yk_recorder *recorder, const yk_command *command, yk_event *event)
{
    const yk_run *run = &command->run;
    event->on_core = run->memory != yk_memory_of(recorder->machine, command->worker);
    event->is_task = run->loop->options.is_task;
    event->name = run->loop->options.name[0] ? run->loop->options.name : NULL;
    event->range = run->range;
    event->iterations = (uint64_t)yk_box_volume(&run->chunk.box);
    event->from = run->memory;
    event->to = YK_HOST;
}

static void describe_command(const yk_recorder *recorder, const yk_command *command,
                             yk_event *event)
{
    static const yk_category categories[] = {
        [YK_COMMAND_RUN] = YK_SLICE_KERNEL,      [YK_COMMAND_COMBINE] = YK_SLICE_COMBINE,
        [YK_COMMAND_COPY] = YK_SLICE_COPY,       [YK_COMMAND_SEND] = YK_SLICE_SEND,
        [YK_COMMAND_RECEIVE] = YK_SLICE_RECEIVE, [YK_COMMAND_MOVE] = YK_SLICE_MOVE,
        [YK_COMMAND_JOIN] = YK_SLICE_SYNC,       [YK_COMMAND_FREE] = YK_SLICE_SYNC};
    event->category = categories[command->kind];
    event->device = event->category == YK_SLICE_SYNC ? YK_ANY_WORKER : command->worker;
    event->end = nanoseconds(command->outcome.end);
    event->start =
        event->category == YK_SLICE_SYNC ? event->end : nanoseconds(command->outcome.start);
    event->bytes = command->outcome.bytes_moved;
    if (command->kind == YK_COMMAND_RUN) {
        describe_run(recorder, command, event);
    } else if (command->kind == YK_COMMAND_COPY) {
        event->from = command->copy.from.memory;
        event->to = command->copy.to.memory;
    } else if (yk_event_is_message(event)) {
        event->from = command->kind == YK_COMMAND_SEND ? recorder->rank : command->message.peer;
        event->to = command->kind == YK_COMMAND_SEND ? command->message.peer : recorder->rank;
        event->match = command->message.number;
    }
}

/* `owner` describes the command that the copy was for. */
static void add_copy(yk_recorder *recorder, const yk_command *copy, const yk_event *owner)
{
    yk_event event = *owner;
    event.after_count = event.access_count = 0;
    describe_command(recorder, copy, &event);
    if (event.from == event.to) {
        event.id = id_of(recorder, recorder->copies++, true);
    } else {
        event.category = YK_SLICE_TRANSFER;
        event.hidden = yk_min(nanoseconds(copy->copy.hidden_seconds), event.end - event.start);
        event.needed_by = owner->id;
        event.id = 0;
    }
    add(recorder, &event);
}

/* `base` is added to the numbers that its links have. */
static void add_command(yk_recorder *recorder, const yk_command *command, uint64_t base,
                        yk_event *event)
{
    YK_EACH(yk_command *const, copy, command->copies)
        if ((*copy)->outcome.done)
            add_copy(recorder, *copy, event);
    recorder->saw_failed_kernel |= command->kind == YK_COMMAND_RUN && !command->outcome.done;
    if (!command->outcome.done || !check(recorder, YK_RESERVE(recorder->ids, command->after.count)))
        return;
    for (size_t index = 0; index < command->after.count; index++)
        recorder->ids.items[index] =
            id_of(recorder, base + command->after.items[index].number, false);
    event->after = recorder->ids.items;
    event->after_count = (uint32_t)command->after.count;
    describe_command(recorder, command, event);
    add(recorder, event);
}

void yk_recorder_add_batch(yk_recorder *recorder, const yk_batch *batch, yk_batch_note *note)
{
    if (note == recorder->open_note)
        close_note(recorder);
    const uint64_t first = batch->commands.items[0]->number;
    size_t accesses = 0;
    for (size_t index = 0; index < batch->commands.count; index++) {
        const yk_command *command = batch->commands.items[index];
        const uint32_t count = note->access_counts[index];
        const yk_trace_stamp *stamp = &note->stamps[yk_max(0, command->submission)];
        yk_event event = {.id = id_of(recorder, first + index, false),
                          .called = note->called,
                          .submitted = note->submitted,
                          .returned = note->returned,
                          .submission = command->submission < 0 ? 0 : stamp->submission,
                          .phase = stamp->phase,
                          .kernel = note->kernel,
                          .accesses = count > 0 ? note->accesses.items + accesses : NULL,
                          .access_count = count};
        if (note->is_window && command->submission >= 0)
            event.kernel = command->run.loop->kernel->source.name;
        if (command->kind == YK_COMMAND_RUN)
            event.pass = note->is_window ? stamp->pass : (uint64_t)command->run.pass;
        accesses += count;
        add_command(recorder, command, note->is_launch && index > 0 ? first : 0, &event);
    }
    free(note->accesses.items);
    free(note);
}

/* ---- All else ---- */

void yk_recorder_add_host_task(yk_recorder *recorder, int worker, const char *name, double start,
                               double end)
{
    const int64_t began = nanoseconds(start);
    if (began < recorder->began || (recorder->paused && began >= recorder->paused_at))
        return;
    add(recorder, &(yk_event){.category = YK_SLICE_KERNEL,
                              .device = worker,
                              .on_core = worker >= recorder->machine->core_count,
                              .is_task = true,
                              .start = began,
                              .end = nanoseconds(end),
                              .called = began,
                              .submitted = began,
                              .returned = began,
                              .id = id_of(recorder, recorder->copies++, true),
                              .phase = innermost_phase(recorder),
                              .iterations = 1,
                              .range = {.box = YK_BOX({0, 1}), .step = {1}},
                              .kernel = "yk_call",
                              .name = *name ? name : NULL});
}

void yk_recorder_add_wait(yk_recorder *recorder, int64_t start, yk_wait_reason reason)
{
    if (is_recording(recorder))
        add(recorder, &(yk_event){.category = YK_SLICE_WAIT,
                                  .start = start,
                                  .end = yk_recorder_now(),
                                  .reason = reason});
}

void yk_recorder_add_build(yk_recorder *recorder, int64_t start, const char *kernel, int device)
{
    if (is_recording(recorder))
        add(recorder, &(yk_event){.category = YK_SLICE_BUILD,
                                  .start = start,
                                  .end = yk_recorder_now(),
                                  .kernel = kernel,
                                  .device = device});
}

void yk_recorder_begin_phase(yk_recorder *recorder, const char *name)
{
    const yk_open_phase phase = {yk_caption_of(name), ++recorder->phases_begun, yk_recorder_now()};
    check(recorder, YK_PUSH(recorder->phases, phase));
}

void yk_recorder_end_phase(yk_recorder *recorder)
{
    if (recorder->phases.count == 0)
        return;
    const yk_open_phase *phase = &recorder->phases.items[--recorder->phases.count];
    const int64_t end = recorder->paused ? recorder->paused_at : yk_recorder_now();
    if (phase->start <= end)
        add(recorder, &(yk_event){.category = YK_SLICE_PHASE,
                                  .start = phase->start,
                                  .end = end,
                                  .phase = phase->number,
                                  .name = phase->name.text});
}
