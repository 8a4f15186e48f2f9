// scaling CORES: one row of the cores' scaling curve, beside the same loops in OpenMP. Each count
// needs a process of its own, since OpenMP counts its cores once.
#include "measure.hpp"
#include "on_yoke.hpp"
#include "race.hpp"

#include <hwloc.h>

#include <cstdio>
#include <stdexcept>

using namespace bench;

namespace
{

// Returns false if the process has fewer cores.
bool keep_first_cores(int count)
{
    hwloc_topology_t topology = nullptr;
    if (hwloc_topology_init(&topology) != 0 || hwloc_topology_load(topology) != 0)
        throw std::runtime_error("cannot find the machine's cores");
    hwloc_bitmap_t allowed = hwloc_bitmap_alloc(), kept = hwloc_bitmap_alloc();
    hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_PROCESS);
    const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    for (hwloc_obj_t core = nullptr;
         count > 0 && (core = hwloc_get_next_obj_by_depth(topology, depth, core)) != nullptr;)
        if (hwloc_bitmap_intersects(core->cpuset, allowed) != 0) {
            hwloc_bitmap_or(kept, kept, core->cpuset);
            count--;
        }
    hwloc_bitmap_and(kept, kept, allowed);
    const bool is_bound = count == 0 && hwloc_set_cpubind(topology, kept, 0) == 0;
    hwloc_bitmap_free(allowed);
    hwloc_bitmap_free(kept);
    hwloc_topology_destroy(topology);
    return is_bound;
}

std::string cells_for(const Loop &loop)
{
    const auto make = [&] { return on_yoke(loop.name, "cpu"); };
    Race race(loop);
    race.add_openmp("OpenMP", loop.name, {1, {}, {}});
    fill_cache(loop, make);
    race.add("Yoke", "", make());
    race.run(3, 2);
    race.compare_results();
    return formatted(" %.3g | %.2f |", 1e3 * best(race.sides(), "Yoke").typical(),
                     median(race.speeds("Yoke", "OpenMP")));
}

} // namespace

int main(int argc, char **argv)
{
    try {
        const int cores = argc == 2 ? std::atoi(argv[1]) : 0;
        if (cores < 1 || !keep_first_cores(cores))
            throw std::runtime_error("usage: scaling CORES, of those that the process may use");
        use_fresh_cache();
        const std::string cells = cells_for(jacobi_loop) + cells_for(himeno_loop);
        std::printf("| %d |%s\n", cores, cells.c_str());
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
    return 0;
}
