/* The time of nested host tasks, for the usage and for traces. A task's waits cut it into slices,
 * so that no time on a core counts twice. */
#ifndef YOKE_NESTED_TIMING_H
#define YOKE_NESTED_TIMING_H

#include "nested/grants.h"

typedef struct yk_slice yk_slice;

/* The worker writes the first three, through atomic built-ins. */
typedef struct yk_worker_timing {
    uint64_t tasks, nanoseconds;
    yk_slice *slices; /* for a trace, newest first */
    uint64_t tasks_collected, nanoseconds_collected;
    uint64_t padding[11]; /* so that no two workers share a cache line */
} yk_worker_timing;

/* All zeros to start with. */
typedef struct yk_child_timings {
    bool is_used; /* through atomic built-ins */
    yk_worker_timing workers[YK_MAX_WORKERS];
} yk_child_timings;

/* These four are for the thread that runs a host task. A slice begins where the last has ended,
 * unless the thread has done something else between. */
void yk_timing_begin_slice(void);
void yk_timing_begin_slice_at(double seconds);
double yk_timing_slice_start(void);
void yk_timing_end_slice(const yk_host_task *task, bool is_last);

/* Under the runtime's lock, when a root retires: adds what the workers have timed to the usage, as
 * that of the root's kernel, and to the trace. */
void yk_timing_collect(yk_runtime *runtime, yk_kernel_info *kernel);

#endif
