#include "platform/topology.h"

#include "base/numbers.h"
#include "base/status.h"
#include "platform/topology_state.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Under OMP_PROC_BIND, OpenMP binds the first thread to one place before `main`, and no thread's
 * mask shows the other places until OpenMP starts more threads. Yoke does not link OpenMP, so it
 * looks up the program's OpenMP library. */
static void add_openmp_places(hwloc_bitmap_t allowed)
{
    int (*binding)(void) = NULL, (*count_places)(void) = NULL, (*count_cpus)(int) = NULL;
    void (*list_cpus)(int, int *) = NULL;
    *(void **)&binding = dlsym(RTLD_DEFAULT, "omp_get_proc_bind");
    *(void **)&count_places = dlsym(RTLD_DEFAULT, "omp_get_num_places");
    *(void **)&count_cpus = dlsym(RTLD_DEFAULT, "omp_get_place_num_procs");
    *(void **)&list_cpus = dlsym(RTLD_DEFAULT, "omp_get_place_proc_ids");
    if (!binding || !count_places || !count_cpus || !list_cpus || !binding())
        return;
    for (int place = 0; place < count_places(); place++) {
        int cpus[YK_MAX_CPUS];
        const int count = count_cpus(place);
        if (count > YK_MAX_CPUS)
            continue;
        list_cpus(place, cpus);
        for (int index = 0; index < count; index++)
            hwloc_bitmap_set(allowed, (unsigned)cpus[index]);
    }
}

static bool read_machine(hwloc_topology_t *hwloc)
{
    if (hwloc_topology_init(hwloc) != 0)
        return false;
    hwloc_topology_set_io_types_filter(*hwloc, HWLOC_TYPE_FILTER_KEEP_NONE);
    return hwloc_topology_load(*hwloc) == 0;
}

static bool load(yk_topology *topology)
{
    if (!read_machine(&topology->hwloc))
        return false;
    /* The process's mask, not the thread's: OpenMP may have pinned this thread to one core. */
    hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
    if (allowed && hwloc_get_cpubind(topology->hwloc, allowed, HWLOC_CPUBIND_PROCESS) == 0) {
        add_openmp_places(allowed);
        hwloc_topology_restrict(topology->hwloc, allowed, 0);
    }
    hwloc_bitmap_free(allowed);
    if (sched_getaffinity(0, sizeof topology->first_binding, topology->first_binding.sets) != 0)
        memset(&topology->first_binding, 0xff, sizeof topology->first_binding);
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

    free(topology);
}

int yk_topology_core_count(const yk_topology *topology)
{
    return (int)hwloc_get_nbobjs_by_depth(topology->hwloc, topology->core_depth);
}

int yk_topology_cpu_count(const yk_topology *topology)
{
    return hwloc_get_nbobjs_by_type(topology->hwloc, HWLOC_OBJ_PU);
}

int yk_topology_cores_of(pid_t process)
{
    hwloc_topology_t hwloc = NULL;
    hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
    int cores = 0;
    if (allowed && read_machine(&hwloc)) {
        if (process > 0 && hwloc_get_proc_cpubind(hwloc, process, allowed, 0) == 0)
            hwloc_topology_restrict(hwloc, allowed, 0);
        cores = (int)hwloc_get_nbobjs_by_depth(
            hwloc, hwloc_get_type_or_below_depth(hwloc, HWLOC_OBJ_CORE));
    }
    if (hwloc)
        hwloc_topology_destroy(hwloc);
    hwloc_bitmap_free(allowed);
    return cores;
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

void yk_topology_divide(yk_topology *topology, yk_sharer sharer)
{
    hwloc_bitmap_t set =
        yk_topology_cpuset(topology, yk_sharer_part(sharer, yk_topology_core_count(topology)));
    if (set && sharer.count > 1 && hwloc_topology_restrict(topology->hwloc, set, 0) == 0)
        topology->core_depth = hwloc_get_type_or_below_depth(topology->hwloc, HWLOC_OBJ_CORE);
    hwloc_bitmap_free(set);
}

int yk_topology_cpu_limit(const yk_topology *topology)
{
    return (int)yk_min(hwloc_bitmap_last(hwloc_topology_get_topology_cpuset(topology->hwloc)) + 1,
                       YK_MAX_CPUS);
}

bool yk_topology_core_has_cpu(const yk_topology *topology, int64_t core, int cpu)
{
    hwloc_obj_t object = yk_topology_core(topology, core);
    return object && hwloc_bitmap_isset(object->cpuset, (unsigned)cpu);
}

int64_t yk_topology_cache_bytes(const yk_topology *topology, unsigned level)
{
    /* A virtual machine, or a process with few cores, is shown caches that others use too. */
    const int64_t most = (int64_t)8 << 20;
    int64_t bytes = 0;
    for (hwloc_obj_t object = yk_topology_core(topology, 0); object; object = object->parent)
        if (hwloc_obj_type_is_dcache(object->type) && object->attr->cache.depth <= level)
            bytes = (int64_t)object->attr->cache.size /
                    yk_max(1, hwloc_get_nbobjs_inside_cpuset_by_depth(
                                  topology->hwloc, object->cpuset, topology->core_depth));
    return yk_min(bytes, most);
}

void yk_topology_bind(const yk_topology *topology, yk_span cores)
{
    hwloc_bitmap_t set = yk_topology_cpuset(topology, cores);
    if (set)
        hwloc_set_cpubind(topology->hwloc, set, HWLOC_CPUBIND_THREAD);
    hwloc_bitmap_free(set);
}

void yk_topology_unbind(const yk_topology *topology)
{
    sched_setaffinity(0, sizeof topology->first_binding, topology->first_binding.sets);
}
