/* PoCL starts its threads at the process's first OpenCL call, and so do all other vendors' drivers,
 * inside the same call. A thread inherits its creator's binding and name. So the drivers start on
 * all the cores and under a name of Yoke's, by which their threads can be found afterwards. */
#ifndef YOKE_PLATFORM_DRIVER_THREADS_H
#define YOKE_PLATFORM_DRIVER_THREADS_H

#include "platform/topology.h"

typedef struct yk_thread_name {
    char text[16];
} yk_thread_name;

/* These two bracket the calls that start OpenCL's drivers. */
yk_thread_name yk_driver_threads_begin(void);
void yk_driver_threads_end(const yk_thread_name *previous);

/* Binds the threads that have been started in between. A failure is ignored. */
void yk_driver_threads_bind(const yk_topology *topology, yk_span cores);

#endif
