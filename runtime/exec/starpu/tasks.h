/* Yoke's StarPU tasks. A core's queues are served by one task for as long as they have work, so
 * StarPU's cost is spread over many commands. Under one of StarPU's own policies, each of the
 * user's tasks is also a StarPU task, which that policy places. */
#ifndef YOKE_EXEC_STARPU_TASKS_H
#define YOKE_EXEC_STARPU_TASKS_H

#include "exec/state.h"

/* Once StarPU runs. `policy` names one of StarPU's own, or is NULL. */
void yk_starpu_tasks_begin(yk_executor *executor, const char *policy);

/* The workers must have been dismissed. This waits until no task uses the executor. */
void yk_starpu_tasks_end(void);

/* Has yk_workers_serve called on that worker, which must be one of StarPU's. */
void yk_starpu_start_worker(yk_executor *executor, int worker);

/* Gives a ready task to StarPU's policy. */
void yk_starpu_submit_task(yk_executor *executor, yk_command *command);

#endif
