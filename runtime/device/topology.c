#include "device/topology.h"

#include "base/status.h"

#include <hwloc.h>
#include <stdio.h>
#include <stdlib.h>

struct yk_topology {
    hwloc_topology_t hwloc;
    hwloc_bitmap_t first_binding;
    int core_depth;
};

static bool load(yk_topology *topology)
{
    topology->first_binding = hwloc_bitmap_alloc();
    if (!topology->first_binding || hwloc_topology_init(&topology->hwloc) != 0)
        return false;
    hwloc_topology_set_io_types_filter(topology->hwloc, HWLOC_TYPE_FILTER_KEEP_NONE);
    if (hwloc_topology_load(topology->hwloc) != 0)
        return false;
    /* The process's mask, not the thread's: OpenMP may have pinned this thread to one core. */
    if (hwloc_get_cpubind(topology->hwloc, topology->first_binding, HWLOC_CPUBIND_PROCESS) == 0)
        hwloc_topology_restrict(topology->hwloc, topology->first_binding, 0);
    if (hwloc_get_cpubind(topology->hwloc, topology->first_binding, HWLOC_CPUBIND_THREAD) != 0)
        hwloc_bitmap_fill(topology->first_binding);
    topology->core_depth = hwloc_get_type_or_below_depth(topology->hwloc, HWLOC_OBJ_CORE);
    return true;
}

yk_status yk_topology_load(yk_topology **topology)
{
    yk_topology *made = calloc(1, sizeof *made);
    if (!made)
        return YK_OUT_OF_MEMORY();
    if (!load(made)) {
        yk_topology_destroy(made);
        return YK_FAIL(YK_ERROR_DEVICE, "hwloc cannot read this machine's topology");
    }
    *topology = made;
    return YK_OK;
}

void yk_topology_destroy(yk_topology *topology)
{
    if (!topology)
        return;
    if (topology->hwloc)
        hwloc_topology_destroy(topology->hwloc);
    hwloc_bitmap_free(topology->first_binding);
    free(topology);
}

int yk_topology_core_count(const yk_topology *topology)
{
    return (int)hwloc_get_nbobjs_by_depth(topology->hwloc, topology->core_depth);
}

static int vector_lanes(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512dq"))
        return 16;
    if (__builtin_cpu_supports("avx2"))
        return 8;
#endif
    return 4;
}

yk_device yk_topology_describe_core(const yk_topology *topology)
{
    hwloc_obj_t package = hwloc_get_obj_by_type(topology->hwloc, HWLOC_OBJ_PACKAGE, 0);
    const char *model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
    yk_device core = {.info = {.kind = YK_CPU,
                               .lanes = vector_lanes(),
                               .memory_bytes = hwloc_get_root_obj(topology->hwloc)->total_memory}};
    snprintf(core.model, sizeof core.model, "%s", model ? model : "CPU core");
    return core;
}

void yk_topology_bind(const yk_topology *topology, yk_span cores)
{
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    if (!set)
        return;
    for (int64_t core = cores.begin; core < cores.end; core++)
        hwloc_bitmap_or(
            set, set,
            hwloc_get_obj_by_depth(topology->hwloc, topology->core_depth, (unsigned)core)->cpuset);
    hwloc_set_cpubind(topology->hwloc, set, HWLOC_CPUBIND_THREAD);
    hwloc_bitmap_free(set);
}

void yk_topology_unbind(const yk_topology *topology)
{
    hwloc_set_cpubind(topology->hwloc, topology->first_binding, HWLOC_CPUBIND_THREAD);
}
