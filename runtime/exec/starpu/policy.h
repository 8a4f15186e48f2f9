/* Yoke's StarPU scheduling policy. A task with a `workerid` goes to that worker's queue, at the
 * front if it has a priority. Late work goes to its scheduler's yk_task_policy. A worker with
 * nothing to do soon sleeps, where StarPU's own would spin and take time from the caller and from
 * an OpenCL device on the same core. */
#ifndef YOKE_EXEC_STARPU_POLICY_H
#define YOKE_EXEC_STARPU_POLICY_H

#include "exec/state.h"

#include <starpu.h>

extern struct starpu_sched_policy yk_policy;

/* Once StarPU runs, under this policy or one of its own. */
void yk_policy_begin(yk_engine *started);
/* Before the devices' contexts go. */
void yk_policy_stop_polling(void);
/* Wakes the workers for good so that StarPU can stop them. */
void yk_policy_end(void);

/* An accelerator's worker makes StarPU's transfers, but nothing tells it of them. So it polls while
 * this count is above zero. */
void yk_policy_expect_transfers(int change);

/* The calling worker has done something, and should look for more at once. */
void yk_policy_note_activity(void);

#endif
