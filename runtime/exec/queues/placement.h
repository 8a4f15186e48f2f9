/* Calls the schedulers' task policies, one call at a time, from any thread. The thread that makes a
 * task ready also asks for the free workers, so only a worker that gets a task is woken. */
#ifndef YOKE_EXEC_QUEUES_PLACEMENT_H
#define YOKE_EXEC_QUEUES_PLACEMENT_H

#include "exec/queues/commands.h"

yk_status yk_placement_start(yk_executor *executor, const yk_config *config);

/* Accepts an executor that has not started it. */
void yk_placement_stop(yk_executor *executor);

/* Before a task is submitted: describes it, starts its policy if need be, and counts it as pending.
 */
yk_status yk_placement_admit(yk_executor *executor, yk_command *command);

/* Before any of the task's followers can start. Call yk_placement_update next. */
void yk_placement_done(yk_executor *executor, const yk_command *command);

/* Tells the policies of tasks that are ready, if any. Then it hands out tasks, first to the waker,
 * which may be -1. */
void yk_placement_update(yk_executor *executor, yk_fifo ready, int waker);

/* The worker has run out of commands. */
void yk_placement_offer_worker(yk_executor *executor, int worker);

/* These three are for StarPU's own policies, which choose the worker themselves. */
void yk_placement_assign(yk_executor *executor, yk_command *command, int worker);
bool yk_placement_has_task(const yk_executor *executor, int worker);
/* The task's time on that worker, or 0 if it is not known; and the time that its inputs need. */
double yk_placement_seconds(yk_executor *executor, const yk_command *command, int worker,
                            double *transfer_seconds);

#endif
