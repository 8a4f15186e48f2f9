/* Times the transfers of roaming pieces, and how much of them kernels hide, by the device's own
 * clock. */
#ifndef YOKE_DEVICE_OPENCL_METER_H
#define YOKE_DEVICE_OPENCL_METER_H

#include "base/vector.h"

#include <CL/cl.h>
#include <starpu.h>
#include <yoke.h>

/* Consecutive commands on one queue. If they are timed, it keeps the events of the first and the
 * last. */
typedef struct yk_commands {
    cl_command_queue queue;
    bool timed;
    cl_event first, last; /* `last` is NULL for a single command */
} yk_commands;

/* Where the next command is to put its event. */
cl_event *yk_commands_event(yk_commands *commands);

static inline cl_event yk_commands_final(const yk_commands *commands)
{
    return commands->last ? commands->last : commands->first;
}

typedef YK_VECTOR(yk_commands) yk_command_list;

typedef struct yk_meter {
    starpu_pthread_mutex_t lock;
    yk_command_list kernels,
        transfers; /* not yet counted; each list is in the order of its queue */
    yk_usage totals;
} yk_meter;

void yk_meter_start(yk_meter *meter);
void yk_meter_stop(yk_meter *meter);

/* These take over the events. */
void yk_meter_add_kernel(yk_meter *meter, const yk_commands *commands);
void yk_meter_add_transfer(yk_meter *meter, const yk_commands *commands, bool upload,
                           uint64_t bytes);

/* Adds to `usage` what has finished since the last call. */
void yk_meter_collect(yk_meter *meter, yk_usage *usage);

#endif
