/* Yoke's StarPU scheduling policy. Each task goes to the queue of the worker in its `workerid`, at
 * the front if it has a priority. A worker with nothing to do soon sleeps, where StarPU's own would
 * spin and take time from the caller and from an OpenCL device on the same core. */
#ifndef YOKE_ENGINE_POLICY_H
#define YOKE_ENGINE_POLICY_H

#include <starpu.h>

extern struct starpu_sched_policy yk_policy;

/* Wakes the workers for good, so that StarPU can stop them. */
void yk_policy_stop_sleeping(void);

#endif
