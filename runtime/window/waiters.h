/* How a call blocks. It always lets the runtime's lock go, since a host task that it waits for may
 * need that. The program's other threads may then enter only if the call has a waiter, which says
 * that it can cope with whatever they do. */
#ifndef YOKE_WINDOW_WAITERS_H
#define YOKE_WINDOW_WAITERS_H

#include "exec/queues/caller.h"

#include <stdatomic.h>

/* For a submission that another thread has passed. It has changed nothing, and starts again. */
#define YK_START_AGAIN ((yk_status)127)

typedef struct yk_waiter {
    const yk_arg *args; /* whose arrays no thread may destroy meanwhile */
    int arg_count;
    bool is_submission; /* so it copes only while it is held back */
    bool was_passed;    /* another thread has entered */
    /* The rest is waiters.c's. */
    struct yk_waiter *next;
    atomic_bool is_busy;       /* guards the next member */
    const yk_command *command; /* NULL once that has finished and may be gone */
} yk_waiter;

/* From now on the present call has that waiter, or none for NULL. It never has one on several
 * ranks, which must all see the threads' calls in one order, nor in a host task. */
void yk_waiter_set(yk_runtime *runtime, yk_waiter *waiter);

/* Blocks until a command has finished. See yk_awaited for `may_overrun`. */
void yk_block_on_command(yk_runtime *runtime, const yk_command *command, bool may_overrun,
                         bool is_held_back);

/* The same for a test of the commands in flight, with no other thread let in. The test must not
 * read the runtime. */
void yk_block_until(yk_runtime *runtime, bool (*test)(const void *context), const void *context);

/* Before finished commands are freed. */
void yk_waiters_forget_finished(yk_runtime *runtime);

/* With the lock, for one of the program's threads: blocks while another has to be alone. */
void yk_waiters_take_turn(yk_runtime *runtime);

/* Blocks until no other thread is inside a call with that array; or inside any, for NULL. */
void yk_waiters_outlast(yk_runtime *runtime, const yk_array *array);

#endif
