/* How a call blocks. Unless that is brief, it lets the runtime's lock go, since a host task that it
 * waits for may need that. The program's other threads may then enter only if the call has a
 * waiter, which says that it can cope with whatever they do. */
#ifndef YOKE_WINDOW_WAITERS_H
#define YOKE_WINDOW_WAITERS_H

#include "exec/queues/caller.h"

#include <stdatomic.h>

/* For a submission that another thread has passed. It has changed nothing, and starts again. */
#define YK_START_AGAIN ((yk_status)127)

/* A wait is over when any of these has finished. */
typedef struct yk_awaited_commands {
    const yk_command *const *items;
    size_t count;
} yk_awaited_commands;

typedef struct yk_waiter {
    const yk_arg *args; /* whose arrays no thread may destroy meanwhile */
    int arg_count;
    bool is_submission; /* so it copes only while it is held back */
    bool was_passed;    /* another thread has entered */
    /* The rest is waiters.c's. */
    const yk_loop *loop; /* once its pass has begun */
    int history_submitter;
    struct yk_waiter *next;
    atomic_bool is_busy;          /* guards the next member */
    yk_awaited_commands commands; /* none, once one has finished and may be gone */
} yk_waiter;

/* From now on the present call has that waiter, or none for NULL. It never has one on several
 * ranks, which must all see the threads' calls in one order, nor in a host task. */
void yk_waiter_set(yk_runtime *runtime, yk_waiter *waiter);

/* Whether another thread has entered while the present call was blocked. */
bool yk_waiter_was_passed(const yk_runtime *runtime);

/* Before a loop's first round is planned. If the call then blocks between rounds, other threads
 * keep off the loop's arrays and its history. Gives YK_START_AGAIN if it is too late for that. */
yk_status yk_waiter_begin_pass(yk_runtime *runtime, const yk_loop *loop);

/* Whether some thread is blocked between the rounds of a loop. */
bool yk_waiters_have_pass(const yk_runtime *runtime);

/* See yk_awaited for `may_overrun`. */
void yk_block_on(yk_runtime *runtime, yk_awaited_commands commands, bool may_overrun,
                 bool is_held_back);

/* Before finished commands are freed. */
void yk_waiters_forget_finished(yk_runtime *runtime);

/* With the lock, for one of the program's threads: blocks while another has to be alone. */
void yk_waiters_take_turn(yk_runtime *runtime);

/* Blocks until no other thread is inside a call with that array; or inside any, for NULL. */
void yk_waiters_outlast(yk_runtime *runtime, const yk_array *array);
/* The same, but only for those that are between the rounds of a loop. */
void yk_waiters_outlast_passes(yk_runtime *runtime, const yk_array *array);

#endif
