/* Decides which cores each worker runs on. */
#ifndef YOKE_PLATFORM_WORKER_CORES_H
#define YOKE_PLATFORM_WORKER_CORES_H

#include "platform/numa.h"

YK_BEGIN_DECLS

/* The cores that a process may use. */
typedef struct yk_core_supply {
    yk_numa_layout layout;
    yk_span held; /* the last ones, where OpenCL devices that are really the CPU run */
    bool is_own;  /* a batch system has given them to this process alone */
} yk_core_supply;

/* Fills in `cores` for each of the machine's devices, and each device's `numa_node`. The cores'
 * workers come in the order of the NUMA nodes. */
void yk_assign_worker_cores(const yk_core_supply *supply, yk_machine *machine, yk_span *cores);

YK_END_DECLS

#endif
