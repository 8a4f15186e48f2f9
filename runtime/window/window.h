/* The window: repeated submissions wait here, and are launched together from a cached plan.
 *
 * The window is flushed when it is full, before any other work is planned, and by an idle worker
 * once the caller has left it alone. Where a full window is cut depends on the submissions alone,
 * so a program that repeats itself gets the same windows again. */
#ifndef YOKE_WINDOW_WINDOW_H
#define YOKE_WINDOW_WINDOW_H

#include "plan/partition/pass.h"
#include "plan/tiling/tile_tuner.h"
#include "trace/record/recorder.h"
#include "window/open_chain.h"
#include "window/plan_cache.h"

YK_BEGIN_DECLS

/* All zeros is empty. */
typedef struct yk_submission_window {
    YK_VECTOR(yk_window_entry) entries;
    YK_VECTOR(yk_value) values;
    YK_VECTOR(yk_trace_stamp) traced; /* one for each entry, if there is a trace */
    int64_t weight;                   /* of the entries, in tasks */
    bool has_long_loop;
    uint64_t added;     /* entries ever */
    int streak;         /* submissions in a row that could have waited here */
    uint64_t calls_end; /* every host function has a command with a lower number */
    uint64_t stamps;    /* given out so far */
    uint64_t epoch;     /* a steady split holds until the epoch is over */
    double epoch_start;
    yk_signatures signatures;
    yk_plan_cache plans;
    yk_open_chain *open_chain; /* on several ranks, in place of entries; or NULL */
    yk_tile_tuner tuner;
} yk_submission_window;

/* Adds a repeat with its numbers, if it may wait there. Otherwise it is to be planned by itself. */
yk_status yk_window_offer(yk_runtime *runtime, yk_signature *signature, const yk_value *values,
                          int value_count, bool *taken);

/* The same for a rank's share of `whole`. The runtime owns the share once it is taken. */
yk_status yk_window_offer_share(yk_runtime *runtime, yk_signature *signature,
                                const yk_value *values, int value_count, const yk_loop *whole,
                                yk_loop *share, bool *taken);

/* Takes note that the array's values are dead after the submissions so far. */
void yk_window_discard(yk_submission_window *window, const yk_array *array);

static inline bool yk_window_is_empty(const yk_submission_window *window)
{
    return window->entries.count == 0 && !window->open_chain;
}

/* Takes note of a submission that has been planned by itself. `signature` may be NULL, and `batch`
 * has the last round, which has not been submitted yet. */
void yk_window_note_pass(yk_runtime *runtime, yk_signature *signature, const yk_pass *pass,
                         const yk_batch *batch);

/* Takes note of a host function's command, which has been planned and not submitted yet. */
yk_status yk_window_note_call(yk_runtime *runtime, yk_command *call);

/* It does not block. The submissions have been accepted, so a failure goes to the next wait. */
void yk_window_flush(yk_runtime *runtime);

/* Whether to flush a window that the caller has left alone for so long. */
bool yk_window_is_due(const yk_submission_window *window, double seconds);

/* Forgets all signatures and plans, if they have become too many. */
void yk_window_tidy(yk_runtime *runtime);

/* With nothing in flight. */
void yk_window_free(yk_submission_window *window);

YK_END_DECLS

#endif
