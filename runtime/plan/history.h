/* What is kept from one pass of a loop to the next: its workers and its scheduler's state. */
#ifndef YOKE_PLAN_HISTORY_H
#define YOKE_PLAN_HISTORY_H

#include "plan/loop.h"

YK_BEGIN_DECLS

/* Submissions with equal keys are passes of one loop. */
typedef struct yk_history_key {
    const yk_kernel_info *kernel;
    const yk_scheduler *scheduler;
    int split_axis; /* -1 for tasks */
    int size_class; /* ranges within a factor of about four share one, so histories stay few */
    uint64_t device_bits[YK_MAX_WORKERS / 64];
} yk_history_key;

typedef struct yk_history {
    yk_history_key key;
    yk_loop_info info;
    int *devices; /* the machine's index of each of the loop's workers */
    const yk_device_info **workers;
    void *state;

    yk_placing anywhere, on_cores; /* for its late chunks */
    int turn;                      /* the worker that got the last chunk that could not be late */

    int64_t passes;
    yk_range range;                   /* the latest pass's */
    yk_assignments previous, current; /* the chunks of the pass before, and of this one so far */
    double returned_seconds[YK_MAX_MEMORIES]; /* see yk_history_observe */
} yk_history;

typedef YK_VECTOR(yk_history *) yk_histories;

/* Finds or adds a loop's history. */
yk_status yk_history_find(yk_histories *histories, const yk_machine *machine, const yk_loop *loop,
                          yk_history **history);
void yk_histories_clear(yk_histories *histories);

/* Gives the scheduler the timings of a finished round. `returned_seconds` is the time that each
 * memory has spent, since the last call, on copies that the caller asked for by waiting or
 * acquiring. As far as that repeats from round to round, it is part of the loop's cost. */
void yk_history_observe(yk_history *history, const yk_batch *batch, const double *returned_seconds);

YK_END_DECLS

#endif
