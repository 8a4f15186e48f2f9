#include "platform/numa.h"

#include "platform/topology_state.h"

/* The complete set has the nodes that this process may not use, too. */
static bool has_several_nodes(const yk_topology *topology)
{
    return topology &&
           hwloc_bitmap_weight(hwloc_topology_get_complete_nodeset(topology->hwloc)) > 1;
}

/* ---- Cores ---- */

/* The first of the nearest nodes. Expanders and high-bandwidth memory come after ordinary memory.
 * A cpuset may leave a core with none. */
static int node_of(hwloc_obj_t core)
{
    hwloc_obj_t holder = core;
    while (holder && !holder->memory_first_child)
        holder = holder->parent;
    return holder ? hwloc_bitmap_first(holder->memory_first_child->nodeset) : YK_NO_NUMA_NODE;
}

/* hwloc numbers the cores in the order of its tree, so a node's cores are consecutive. */
yk_numa_layout yk_numa_layout_of(const yk_topology *topology)
{
    const int cores = yk_topology_core_count(topology);
    const yk_numa_layout uniform = {1, {{YK_NO_NUMA_NODE, {0, cores}}}};
    if (!has_several_nodes(topology))
        return uniform;
    yk_numa_layout layout = {0};
    for (int core = 0; core < cores; core++) {
        const int number = node_of(yk_topology_core(topology, core));
        if (core == 0 || layout.nodes[layout.count - 1].number != number) {
            if (layout.count == YK_MAX_NUMA_NODES)
                return uniform;
            layout.nodes[layout.count++] = (yk_numa_node){number, {core, core}};
        }
        layout.nodes[layout.count - 1].cores.end++;
    }
    return layout;
}

/* ---- Accelerators ---- */

/* The whole machine, since a GPU may be far from all of this process's cores. Without OS devices,
 * hwloc starts no vendor's library. */
static bool read_buses(hwloc_topology_t *hwloc)
{
    if (hwloc_topology_init(hwloc) != 0)
        return false;
    hwloc_topology_set_flags(*hwloc, HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM);
    hwloc_topology_set_type_filter(*hwloc, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    return hwloc_topology_load(*hwloc) == 0;
}

/* The object that the device hangs from, or else the root. */
static hwloc_obj_t find_attachment(hwloc_topology_t buses, uint64_t address)
{
    for (hwloc_obj_t each = NULL; (each = hwloc_get_next_pcidev(buses, each));)
        if (yk_bus_address(each->attr->pcidev.domain, each->attr->pcidev.bus,
                           each->attr->pcidev.dev) == address)
            return hwloc_get_non_io_ancestor_obj(buses, each);
    return hwloc_get_root_obj(buses);
}

static void locate(const yk_topology *topology, hwloc_topology_t buses, yk_device *device)
{
    hwloc_const_cpuset_t own = hwloc_topology_get_topology_cpuset(topology->hwloc);
    hwloc_obj_t common = find_attachment(buses, device->bus_address);
    while (common->parent && !hwloc_bitmap_intersects(common->cpuset, own))
        common = common->parent;
    device->distance = hwloc_bitmap_weight(common->cpuset);
    yk_span near = {0, 0};
    for (int core = 0; core < yk_topology_core_count(topology); core++)
        if (hwloc_bitmap_intersects(yk_topology_core(topology, core)->cpuset, common->cpuset))
            near = (yk_span){near.end > 0 ? near.begin : core, core + 1};
    device->near_cores = near;
}

static bool has_bus_addresses(const yk_machine *found)
{
    for (int index = found->core_count; index < found->device_count; index++)
        if (found->devices[index].bus_address)
            return true;
    return false;
}

void yk_numa_locate(const yk_topology *topology, yk_machine *found)
{
    hwloc_topology_t buses = NULL;
    if (has_several_nodes(topology) && has_bus_addresses(found) && read_buses(&buses))
        for (int index = found->core_count; index < found->device_count; index++)
            if (found->devices[index].bus_address)
                locate(topology, buses, &found->devices[index]);
    if (buses)
        hwloc_topology_destroy(buses);
}
