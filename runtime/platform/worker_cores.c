#include "platform/worker_cores.h"

#include "base/numbers.h"

typedef struct assignment {
    const yk_numa_layout *layout;
    yk_span usable; /* by the workers of cores and of real accelerators */
    int driver_count;
    int64_t drivers[YK_MAX_ACCELERATORS]; /* the cores that are kept for accelerators' workers */
} assignment;

static const yk_numa_node *node_of(const yk_numa_layout *layout, int64_t core)
{
    const yk_numa_node *node = layout->nodes;
    while (core >= node->cores.end)
        node++;
    return node;
}

/* A span that lies outside `usable`, or is empty, stands for all of it. */
static yk_span within(yk_span cores, yk_span usable)
{
    const yk_span part = {yk_max(cores.begin, usable.begin), yk_min(cores.end, usable.end)};
    return part.begin < part.end ? part : usable;
}

static bool is_free(const assignment *work, int64_t core)
{
    for (int index = 0; index < work->driver_count; index++)
        if (work->drivers[index] == core)
            return false;
    return core >= work->usable.begin && core < work->usable.end;
}

/* The last free one of `near`, or else the closest outside it. Some core must be free. */
static int64_t find_driver_core(const assignment *work, yk_span near)
{
    for (int64_t core = near.end; core-- > near.begin;)
        if (is_free(work, core))
            return core;
    for (int64_t step = 0;; step++) {
        if (is_free(work, near.begin - 1 - step))
            return near.begin - 1 - step;
        if (is_free(work, near.end + step))
            return near.end + step;
    }
}

/* Those with the fewest near cores choose first. */
static int next_to_choose(const assignment *work, const yk_machine *machine, const bool *has_chosen)
{
    int next = -1;
    int64_t fewest = INT64_MAX;
    for (int device = machine->device_count; device-- > machine->core_count;) {
        const yk_device *each = &machine->devices[device];
        const int64_t near = yk_span_length(within(each->near_cores, work->usable));
        if (!each->info.shares_the_cpu && !has_chosen[device] && near < fewest) {
            next = device;
            fewest = near;
        }
    }
    return next;
}

static void keep_driver_cores(assignment *work, const yk_machine *machine, yk_span *cores)
{
    bool has_chosen[YK_MAX_WORKERS] = {false};
    for (int device; (device = next_to_choose(work, machine, has_chosen)) >= 0;) {
        const int64_t core =
            find_driver_core(work, within(machine->devices[device].near_cores, work->usable));
        work->drivers[work->driver_count++] = core;
        cores[device] = (yk_span){core, core + 1};
        has_chosen[device] = true;
    }
}

/* Evenly over the free cores, so that every NUMA node's bandwidth is used. */
static void spread_workers(const assignment *work, int count, yk_span *cores)
{
    const int64_t free_cores = yk_span_length(work->usable) - work->driver_count;
    int worker = 0;
    for (int64_t core = 0, passed = 0; worker < count; core++) {
        if (!is_free(work, core))
            continue;
        for (; worker < count && worker * free_cores / count == passed; worker++)
            cores[worker] = (yk_span){core, core + 1};
        passed++;
    }
}

/* With cores to spare, the system places workers better than binding each to one core does, since
 * another process may be using that core. A worker still keeps to a NUMA node, unless some nodes
 * would get none: every such process would choose the same nodes. */
static void loosen_workers(const assignment *work, int count, yk_span *cores)
{
    for (int worker = 0; worker < count; worker++)
        cores[worker] =
            count < work->layout->count
                ? work->usable
                : within(node_of(work->layout, cores[worker].begin)->cores, work->usable);
}

static int count_real_devices(const yk_machine *machine)
{
    int count = 0;
    for (int device = 0; device < machine->device_count; device++)
        count += !machine->devices[device].info.shares_the_cpu;
    return count;
}

void yk_assign_worker_cores(const yk_core_supply *supply, yk_machine *machine, yk_span *cores)
{
    const yk_numa_layout *layout = &supply->layout;
    const int64_t all = layout->nodes[layout->count - 1].cores.end;
    const int real = count_real_devices(machine);
    const bool takes_all = machine->core_count == all;
    const bool leaves_held = real < machine->device_count && supply->held.begin > 0 && !takes_all;
    assignment work = {layout, {0, leaves_held ? supply->held.begin : all}, 0, {0}};
    const bool has_one_each = real == work.usable.end || (supply->is_own && real < work.usable.end);

    for (int device = machine->core_count; device < machine->device_count; device++) {
        const yk_device *each = &machine->devices[device];
        /* A device that is really the CPU is best fed from another core, if one is free. */
        cores[device] = each->info.shares_the_cpu && real >= work.usable.end && !takes_all
                            ? supply->held
                            : within(each->near_cores, work.usable);
    }
    if (has_one_each)
        keep_driver_cores(&work, machine, cores);
    spread_workers(&work, machine->core_count, cores);
    if (!has_one_each && !takes_all)
        loosen_workers(&work, machine->core_count, cores);

    for (int device = 0; device < machine->device_count; device++) {
        const yk_numa_node *node = node_of(layout, cores[device].begin);
        machine->devices[device].numa_node =
            cores[device].end <= node->cores.end ? node->number : YK_NO_NUMA_NODE;
    }
}
