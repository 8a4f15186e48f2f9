/* What the files that call hwloc share. In the simulator, a topology is NULL. */
#ifndef YOKE_PLATFORM_TOPOLOGY_STATE_H
#define YOKE_PLATFORM_TOPOLOGY_STATE_H

#include "platform/topology.h"

#include <hwloc.h>

struct yk_topology {
    hwloc_topology_t hwloc;
    /* Kept outside hwloc, which would refuse to restore this binding once the topology is
     * divided. */
    yk_cpu_mask first_binding;
    int core_depth;
};

static inline hwloc_obj_t yk_topology_core(const yk_topology *topology, int64_t core)
{
    return hwloc_get_obj_by_depth(topology->hwloc, topology->core_depth, (unsigned)core);
}

/* The caller frees it. Returns NULL if out of memory. */
static inline hwloc_bitmap_t yk_topology_cpuset(const yk_topology *topology, yk_span cores)
{
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    for (int64_t core = cores.begin; set && core < cores.end; core++)
        hwloc_bitmap_or(set, set, yk_topology_core(topology, core)->cpuset);
    return set;
}

#endif
