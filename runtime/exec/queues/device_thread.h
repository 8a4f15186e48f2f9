/* The thread of an accelerator's worker, where that worker is not one of StarPU's. */
#ifndef YOKE_EXEC_QUEUES_DEVICE_THREAD_H
#define YOKE_EXEC_QUEUES_DEVICE_THREAD_H

#include "exec/state.h"

typedef struct yk_device_thread yk_device_thread;

/* The thread is bound to the worker's cores, and starts asleep. */
yk_status yk_device_thread_start(yk_executor *executor, const yk_survey *survey, int worker,
                                 yk_device_thread **thread);

/* Has the thread call yk_workers_serve once more. */
void yk_device_thread_wake(yk_device_thread *thread);

/* Once the workers are dismissed. Waking the thread does no harm until it is destroyed. Both accept
 * NULL. */
void yk_device_thread_join(yk_device_thread *thread);
void yk_device_thread_destroy(yk_device_thread *thread);

#endif
