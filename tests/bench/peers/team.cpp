#include "peers/team.hpp"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <omp.h>

#include <stdexcept>
#include <vector>

namespace bench
{

// The hardware threads that this process may use, core by core.
static std::vector<cpu_set_t> find_cores()
{
    if (omp_get_proc_bind() != omp_proc_bind_false)
        throw std::runtime_error("unset OMP_PROC_BIND and OMP_PLACES: they hide cores from Yoke");
    cpu_set_t allowed;
    hwloc_topology_t topology = nullptr;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 ||
        hwloc_topology_init(&topology) != 0 || hwloc_topology_load(topology) != 0)
        throw std::runtime_error("cannot find the machine's cores");

    std::vector<cpu_set_t> cores;
    const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    hwloc_obj_t core = nullptr;
    while ((core = hwloc_get_next_obj_by_depth(topology, depth, core)) != nullptr) {
        cpu_set_t mask;
        hwloc_cpuset_to_glibc_sched_affinity(topology, core->cpuset, &mask, sizeof mask);
        CPU_AND(&mask, &mask, &allowed);
        if (CPU_COUNT(&mask) > 0)
            cores.push_back(mask);
    }
    hwloc_topology_destroy(topology);
    return cores;
}

static const std::vector<cpu_set_t> &cores()
{
    static const std::vector<cpu_set_t> found = find_cores();
    return found;
}

Team::Team()
{
    omp_set_dynamic(0);
    omp_set_num_threads(size());
    int failures = sched_getaffinity(0, sizeof main_thread_mask_, &main_thread_mask_) != 0;
#pragma omp parallel reduction(+ : failures)
    failures += sched_setaffinity(0, sizeof(cpu_set_t), &cores()[omp_get_thread_num()]) != 0;
    if (failures > 0)
        throw std::runtime_error("cannot bind OpenMP's threads");
}

Team::~Team()
{
    sched_setaffinity(0, sizeof main_thread_mask_, &main_thread_mask_);
}

int Team::size()
{
    return static_cast<int>(cores().size());
}

} // namespace bench
