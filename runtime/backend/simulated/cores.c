/* A simulated node's cores: how many there are, and the time that work takes on them. */
#include "backend/cpu/cpu.h"

#include "backend/cpu/segment.h"
#include "backend/simulated/node.h"
#include "base/clock.h"
#include "platform/topology.h"

#include <starpu.h>
#include <stdio.h>

yk_status yk_cpu_run(const yk_run *run)
{
    const int worker = starpu_worker_get_id();
    const bool on_core = starpu_worker_get_type(worker) == STARPU_CPU_WORKER;
    /* An accelerator's worker has a core too, which no slowdown names. */
    yk_node_sleep_until(yk_node_finish(YK_CPU, on_core ? starpu_worker_get_devid(worker) : -1,
                                       yk_clock_seconds(), yk_node_start_blocks(run, YK_CPU, 0)));
    return YK_OK;
}

yk_status yk_cpu_run_on(const yk_run *run, yk_view *views)
{
    (void)views;
    return yk_cpu_run(run);
}

void yk_cpu_move(const yk_message *move)
{
    int64_t bytes = 0;
    for (const yk_segment *segment = move->segments; segment < move->segments + move->count;
         segment++) {
        bytes += yk_segment_bytes(segment, &segment->to);
        if (yk_node_carries(segment, &segment->to))
            yk_segment_move(segment);
    }
    yk_node_copy(bytes);
}

/* A rank has a whole node, so there is nothing to divide or to bind. */

yk_status yk_topology_load(yk_topology **topology)
{
    *topology = NULL;
    return YK_OK;
}

void yk_topology_destroy(yk_topology *topology)
{
    (void)topology;
}

int yk_topology_core_count(const yk_topology *topology)
{
    (void)topology;
    return yk_this_node.machine->cores;
}

int yk_topology_cpu_count(const yk_topology *topology)
{
    return yk_topology_core_count(topology);
}

yk_device yk_topology_describe_core(const yk_topology *topology)
{
    (void)topology;
    const yk_simulated_device *described = &yk_this_node.machine->core;
    yk_device core = {.info = {.kind = YK_CPU,
                               .lanes = described->lanes,
                               .memory_bytes = (uint64_t)described->memory_bytes}};
    snprintf(core.model, sizeof core.model, "%s", described->model);
    return core;
}

bool yk_topology_core_has_cpu(const yk_topology *topology, int64_t core, int cpu)
{
    (void)topology;
    return core == cpu;
}

int64_t yk_topology_cache_bytes(const yk_topology *topology, unsigned level)
{
    (void)topology, (void)level;
    return 0;
}

void yk_topology_divide(yk_topology *topology, yk_sharer sharer)
{
    (void)topology, (void)sharer;
}

void yk_topology_bind(const yk_topology *topology, yk_span cores)
{
    (void)topology, (void)cores;
}

void yk_topology_unbind(const yk_topology *topology)
{
    (void)topology;
}
