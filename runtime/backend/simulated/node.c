#include "backend/simulated/node.h"

#include "backend/cpu/segment.h"
#include "backend/launch.h"
#include "base/clock.h"

#include <math.h>
#include <simgrid/actor.h>
#include <simgrid/host.h>
#include <stdio.h>
#include <string.h>
#include <yoke.h>

yk_node yk_this_node;

const char *yk_simulated_machine_name(void)
{
    return yk_this_node.machine->name;
}

/* StarPU looks for this, which its MPI library would define, to tell which node it runs on. */
int starpu_mpi_world_rank(void)
{
    return yk_this_node.rank;
}

sg_host_t yk_node_host(int rank, int accelerator)
{
    char name[48];
    if (accelerator < 0)
        snprintf(name, sizeof name, YK_SIMULATED_RAM, rank);
    else
        snprintf(name, sizeof name, YK_SIMULATED_ACCELERATOR, rank, accelerator);
    return sg_host_by_name(name);
}

static bool has_double_arrays(const yk_kernel *kernel)
{
    for (int index = 0; index < kernel->param_count; index++)
        if (yk_param_is_array(&kernel->params[index]) && kernel->params[index].type == YK_F64)
            return true;
    return false;
}

static double measured_rate(const yk_simulated_device *device, const char *kernel)
{
    for (size_t index = 0; index < device->measured_count; index++)
        if (strcmp(device->measured[index].kernel, kernel) == 0)
            return device->measured[index].flop_per_second;
    return 0;
}

/* The roofline model. A core is one thread, whatever its vectors' width. */
double yk_node_run_seconds(const yk_run *run, yk_device_kind kind, int ordinal)
{
    const yk_simulated_machine *machine = yk_this_node.machine;
    const yk_simulated_device *device =
        kind == YK_CPU ? &machine->core : &machine->accelerators[ordinal];
    const yk_kernel *kernel = &run->loop->kernel->source;
    const yk_cost cost = yk_launch_cost(run);
    const double measured = measured_rate(device, kernel->name);
    if (measured > 0)
        return device->launch_seconds + cost.flop / measured;
    const double peak = has_double_arrays(kernel) ? device->double_rate : device->single_rate;
    const double filled =
        kind == YK_CPU || device->shares_the_cpu ? 1 : fmin(1, cost.threads / device->lanes);
    return device->launch_seconds +
           fmax(cost.flop / (peak * filled), cost.bytes / device->bandwidth);
}

double yk_node_start_blocks(const yk_run *run, yk_device_kind kind, int ordinal)
{
    const yk_blocks blocks = yk_blocks_of(run);
    yk_run part = *run;
    double seconds = 0;
    for (size_t block = 0; block < blocks.count; block++) {
        yk_view views[YK_MAX_PARAMS];
        part.range = *yk_block_views(run, blocks, block, views);
        seconds += yk_node_run_seconds(&part, kind, ordinal);
    }
    return seconds;
}

/* The factor in force at a time, and how long it holds. */
static double slowness_at(yk_device_kind kind, int ordinal, double time, double *until)
{
    const yk_simulated_machine *machine = yk_this_node.machine;
    double factor = 1;
    *until = INFINITY;
    for (size_t index = 0; index < machine->slowdown_count; index++) {
        const yk_slowdown *each = &machine->slowdowns[index];
        const double from = yk_this_node.epoch + each->from, end = yk_this_node.epoch + each->until;
        if (each->kind != kind || each->ordinal != ordinal || end <= time ||
            (each->rank >= 0 && each->rank != yk_this_node.rank))
            continue;
        factor *= from <= time ? each->factor : 1;
        *until = fmin(*until, from <= time ? end : from);
    }
    return factor;
}

double yk_node_finish(yk_device_kind kind, int ordinal, double start, double seconds)
{
    for (;;) {
        double until = 0;
        const double factor = slowness_at(kind, ordinal, start, &until);
        if (start + seconds * factor <= until)
            return start + seconds * factor;
        seconds -= (until - start) / factor;
        start = until;
    }
}

void yk_node_sleep_until(double time)
{
    /* SimGrid warns of a sleep that is shorter than its clock's precision. */
    const double seconds = time - yk_clock_seconds();
    if (seconds > 2e-9)
        sg_actor_sleep_for(seconds);
}

bool yk_node_carries(const yk_segment *segment, const yk_view *view)
{
    const int64_t most_bytes = 1 << 16;
    return segment->is_for_planner ||
           (yk_segment_is_plain(segment, view) && yk_segment_bytes(segment, view) <= most_bytes);
}

void yk_node_copy(int64_t bytes)
{
    const double seconds = 2 * (double)bytes / yk_this_node.machine->core.bandwidth;
    yk_node_sleep_until(yk_clock_seconds() + seconds);
}
