#include "trace/record/recorder.h"

#include "base/clock.h"
#include "base/status.h"
#include "trace/record/access_records.h"

#include <stdlib.h>

struct yk_batch_note {
    int64_t called, submitted, returned;
    uint64_t submission, phase;
    const char *kernel;
    yk_access_records touches;
    uint32_t touch_counts[]; /* one for each command */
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

static yk_status note_touches(const yk_recorder *recorder, const yk_batch *batch,
                              yk_batch_note *note)
{
    for (size_t index = 0; index < batch->commands.count; index++) {
        const yk_command *command = batch->commands.items[index];
        const size_t before = note->touches.count;
        if (command->kind != YK_COMMAND_RUN)
            continue;
        if (recorder->notes_touches)
            YK_TRY(yk_access_records_add(&note->touches, &command->run, recorder->submitting));
        YK_TRY(yk_access_records_add_pieces(&note->touches, &command->run));
        note->touch_counts[index] = (uint32_t)(note->touches.count - before);
    }
    return YK_OK;
}

yk_batch_note *yk_recorder_note_batch(yk_recorder *recorder, const yk_batch *batch)
{
    if (!is_recording(recorder) || batch->commands.count == 0)
        return NULL;
    yk_batch_note *note = calloc(1, sizeof *note + batch->commands.count * sizeof(uint32_t));
    if (!note) {
        check(recorder, YK_OUT_OF_MEMORY());
        return NULL;
    }
    if (recorder->phases.count > 0)
        note->phase = recorder->phases.items[recorder->phases.count - 1].number;
    if (recorder->submitting) {
        note->submission = recorder->submissions;
        note->kernel = recorder->submitting->kernel->source.name;
        check(recorder, note_touches(recorder, batch, note));
    }
    close_note(recorder);
    recorder->open_note = note;
    note->called = recorder->called;
    note->submitted = yk_recorder_now();
    return note;
}

static uint64_t id_of(const yk_recorder *recorder, uint64_t number)
{
    return number * (uint64_t)recorder->rank_count + (uint64_t)recorder->rank + 1;
}

static void describe_run(const yk_recorder *recorder, const yk_command *command, yk_event *event)
{
    const yk_run *run = &command->run;
    event->on_core = run->memory != yk_memory_of(recorder->machine, command->worker);
    event->is_task = run->loop->options.is_task;
    event->name = run->loop->options.name[0] ? run->loop->options.name : NULL;
    event->range = run->range;
    event->iterations = (uint64_t)yk_box_volume(&run->chunk.box);
    event->pass = (uint64_t)run->pass;
    event->from = run->memory;
    event->to = YK_HOST;
}

static int memory_of(const yk_place *place)
{
    return place->piece ? place->piece->memory : YK_HOST;
}

static void describe_command(const yk_recorder *recorder, const yk_command *command,
                             yk_event *event)
{
    static const yk_category categories[] = {
        [YK_COMMAND_ALLOCATE] = YK_SLICE_ALLOCATE, [YK_COMMAND_COPY] = YK_SLICE_COPY,
        [YK_COMMAND_FLUSH] = YK_SLICE_SYNC,        [YK_COMMAND_RUN] = YK_SLICE_KERNEL,
        [YK_COMMAND_COMBINE] = YK_SLICE_COMBINE,   [YK_COMMAND_SEND] = YK_SLICE_SEND,
        [YK_COMMAND_RECEIVE] = YK_SLICE_RECEIVE,   [YK_COMMAND_MOVE] = YK_SLICE_MOVE,
        [YK_COMMAND_JOIN] = YK_SLICE_SYNC,         [YK_COMMAND_FREE] = YK_SLICE_SYNC};
    event->category = categories[command->kind];
    event->id = id_of(recorder, command->number);
    event->device = command->worker;
    event->end = nanoseconds(command->outcome.end);
    event->start =
        event->category == YK_SLICE_SYNC ? event->end : nanoseconds(command->outcome.start);
    event->bytes = command->outcome.bytes_moved;
    if (command->kind == YK_COMMAND_RUN) {
        describe_run(recorder, command, event);
    } else if (command->kind == YK_COMMAND_COPY) {
        event->from = memory_of(&command->copy.from);
        event->to = memory_of(&command->copy.to);
    } else if (yk_event_is_message(event)) {
        event->from = command->kind == YK_COMMAND_SEND ? recorder->rank : command->message.peer;
        event->to = command->kind == YK_COMMAND_SEND ? command->message.peer : recorder->rank;
        event->match = command->message.number;
    }
}

static void add_command(yk_recorder *recorder, const yk_command *command, yk_event *event)
{
    if (!check(recorder, YK_RESERVE(recorder->ids, command->after.count)))
        return;
    for (size_t index = 0; index < command->after.count; index++)
        recorder->ids.items[index] = id_of(recorder, command->after.items[index].number);
    event->after = recorder->ids.items;
    event->after_count = (uint32_t)command->after.count;
    describe_command(recorder, command, event);
    add(recorder, event);
}

void yk_recorder_add_batch(yk_recorder *recorder, const yk_batch *batch, yk_batch_note *note)
{
    if (note == recorder->open_note)
        close_note(recorder);
    size_t touches = 0;
    for (size_t index = 0; index < batch->commands.count; index++) {
        const yk_command *command = batch->commands.items[index];
        const uint32_t count = note->touch_counts[index];
        yk_event event = {.called = note->called,
                          .submitted = note->submitted,
                          .returned = note->returned,
                          .submission = note->submission,
                          .phase = note->phase,
                          .kernel = note->kernel,
                          .touches = count > 0 ? note->touches.items + touches : NULL,
                          .touch_count = count};
        touches += count;
        if (command->outcome.done)
            add_command(recorder, command, &event);
        else
            recorder->saw_failed_kernel |= command->kind == YK_COMMAND_RUN;
    }
    free(note->touches.items);
    free(note);
}

/* ---- All else ---- */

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

void yk_recorder_add_passage(yk_recorder *recorder, const yk_passage *passage)
{
    if (is_recording(recorder))
        add(recorder, &(yk_event){.category = YK_SLICE_TRANSFER,
                                  .device = passage->device,
                                  .from = passage->from,
                                  .to = passage->to,
                                  .start = passage->start,
                                  .end = passage->end,
                                  .submitted = passage->announced,
                                  .hidden = passage->hidden,
                                  .piece = passage->piece,
                                  .bytes = passage->bytes});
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
