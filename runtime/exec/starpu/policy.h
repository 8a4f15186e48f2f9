/* Yoke's StarPU scheduling policy: each task goes to the worker that it names. A worker with no
 * task sleeps, where StarPU's own would spin and take time from the caller and from an OpenCL
 * device on the same core. */
#ifndef YOKE_EXEC_STARPU_POLICY_H
#define YOKE_EXEC_STARPU_POLICY_H

#include <starpu.h>

extern struct starpu_sched_policy yk_policy;

/* Wakes the workers for good, so that StarPU can stop them. */
void yk_policy_end(void);

#endif
