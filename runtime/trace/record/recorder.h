/* Writes down what one rank does, for the trace and the summary. Every call is made under the
 * runtime's lock, and commands are recorded as they retire, so workers pay nothing.
 *
 * No call fails. The first failure ends the recording, and is returned when the trace is written.
 */
#ifndef YOKE_TRACE_RECORD_RECORDER_H
#define YOKE_TRACE_RECORD_RECORDER_H

#include "plan/loop.h"
#include "trace/record/event.h"
#include "trace/record/names.h"

YK_BEGIN_DECLS

typedef struct yk_open_phase {
    yk_caption name;
    uint64_t number;
    int64_t start;
} yk_open_phase;

/* What is known of a batch only while it is submitted. */
typedef struct yk_batch_note yk_batch_note;

typedef struct yk_recorder {
    const yk_machine *machine;
    int rank, rank_count;
    bool records_accesses; /* the task graph is wanted */
    yk_spill_file journal;

    bool paused;
    int64_t began, paused_at; /* nanoseconds */
    bool saw_failed_kernel;
    yk_status failure;
    char message[256];

    int64_t called;           /* when the current call began */
    yk_batch_note *open_note; /* that call's latest, until it knows when the call returned */
    uint64_t submissions, phases_begun, copies;
    const yk_loop *submitting; /* the user's own, not a rank's share of it; or NULL */
    YK_VECTOR(yk_open_phase) phases;
    YK_VECTOR(uint64_t) ids; /* scratch */
} yk_recorder;

/* Set the first five members, and leave the rest zero. */
void yk_recorder_start(yk_recorder *recorder);
void yk_recorder_clear(yk_recorder *recorder);
void yk_recorder_pause(yk_recorder *recorder, bool paused);

/* The clock, in the recorder's unit. */
int64_t yk_recorder_now(void);

/* The batches between a loop and the next NULL belong to it. */
void yk_recorder_set_submission(yk_recorder *recorder, const yk_loop *loop);

/* Around each public call, so that a report can tell Yoke's time from the program's. */
void yk_recorder_enter(yk_recorder *recorder);
void yk_recorder_leave(yk_recorder *recorder);

/* Gives NULL if the batch is not to be recorded. */
yk_batch_note *yk_recorder_note_batch(yk_recorder *recorder, const yk_batch *batch);
/* What is known of a submission only when it joins the window. */
typedef struct yk_trace_stamp {
    uint64_t submission, phase, pass;
    const yk_loop *whole; /* of which the runs are a rank's share; or NULL */
} yk_trace_stamp;

yk_trace_stamp yk_recorder_stamp(yk_recorder *recorder, int64_t pass);

/* As yk_recorder_note_batch, for a launch of a cached plan or else for a rank's chain, with a stamp
 * for each submission. */
yk_batch_note *yk_recorder_note_window(yk_recorder *recorder, const yk_batch *batch, bool is_launch,
                                       const yk_trace_stamp *stamps, size_t count);

/* Once it has finished. This frees the note. */
void yk_recorder_add_batch(yk_recorder *recorder, const yk_batch *batch, yk_batch_note *note);

/* A slice of a nested host task, which is no command. The times are the clock's seconds. */
void yk_recorder_add_host_task(yk_recorder *recorder, int worker, const char *name, double start,
                               double end);

/* These two have just ended. */
void yk_recorder_add_wait(yk_recorder *recorder, int64_t start, yk_wait_reason reason);
void yk_recorder_add_build(yk_recorder *recorder, int64_t start, const char *kernel, int device);

void yk_recorder_begin_phase(yk_recorder *recorder, const char *name);
/* Does nothing if none is open. */
void yk_recorder_end_phase(yk_recorder *recorder);

YK_END_DECLS

#endif
