/* The workers' queues of commands for the host, and the threads that serve them.
 *
 * Each worker has a queue of the commands that are bound to it, and a deque of short tasks that any
 * core may take. Whichever thread holds a worker's turn runs that worker's commands. That is mostly
 * the worker's own thread. But an idle thread takes the turn of a worker that is not running, and
 * a waiting caller may take the turn of the worker on its own core; see caller.c. */
#ifndef YOKE_EXEC_QUEUES_WORKERS_H
#define YOKE_EXEC_QUEUES_WORKERS_H

#include "exec/state.h"

yk_status yk_workers_create(yk_executor *executor, const yk_survey *survey);

/* Once the accelerators have their queues: gives a thread to each worker that StarPU has not. */
yk_status yk_workers_start_threads(yk_executor *executor, const yk_survey *survey);

/* Makes every yk_workers_serve return for good, and waits for those threads to end. */
void yk_workers_dismiss(yk_executor *executor);

/* After that. Accepts an executor that has none. */
void yk_workers_destroy(yk_executor *executor);

/* On a worker's thread: serves its queues until it has long had nothing to do. */
void yk_workers_serve(yk_executor *executor, int worker);

/* The same, until the worker has ended the task that one of StarPU's policies gave it. */
void yk_workers_serve_task(yk_executor *executor, int worker);

/* For a command that has its worker. */
void yk_workers_push(yk_executor *executor, yk_command *command);

/* For a short task. `waker` may be -1. */
void yk_workers_push_unbound(yk_executor *executor, yk_command *command, int waker);

/* Has an accelerator's worker look at its device's queues. */
void yk_workers_poke(yk_executor *executor, int worker);

/* Whether the worker has no command, apart from one that is just ending if it is the `waker`. */
bool yk_workers_is_free(const yk_executor *executor, int worker, int waker);

/* The worker on this thread's core, or -1. */
int yk_workers_local(const yk_executor *executor);

/* Under the runtime's lock: starts commands, of which so many may be long, and so many of those do
 * not suit the caller. */
void yk_workers_submit(yk_executor *executor, yk_command *const *commands, size_t count,
                       int long_commands, int unsuited_commands);

void yk_workers_end_long(yk_executor *executor, const yk_command *command);
void yk_workers_count_messages(yk_executor *executor, int change);

/* The command has finished, and may be gone. */
void yk_workers_notify_caller(yk_executor *executor, const yk_command *command);

#endif
