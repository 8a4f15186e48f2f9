/* This rank's node of a simulated machine, and how long things take on it. */
#ifndef YOKE_BACKEND_SIMULATED_NODE_H
#define YOKE_BACKEND_SIMULATED_NODE_H

#include "model/simulation.h"
#include "plan/loop.h"

#include <simgrid/forward.h>

typedef struct yk_node {
    yk_simulation *simulation;
    const yk_simulated_machine *machine;
    int rank;
    double epoch; /* slowdowns count from this time on the clock */
} yk_node;

extern yk_node yk_this_node;

/* The SimGrid host of a rank's main memory, or with an ordinal from 0, of an accelerator's. */
sg_host_t yk_node_host(int rank, int accelerator);

/* Of a launch on a core or an accelerator, if nothing slows it. */
double yk_node_run_seconds(const yk_run *run, yk_device_kind kind, int ordinal);
/* The same for all of a run's blocks, whose partial results are set to their identities. */
double yk_node_start_blocks(const yk_run *run, yk_device_kind kind, int ordinal);
/* When work of that many seconds ends on a device, with the slowdowns that it meets. */
double yk_node_finish(yk_device_kind kind, int ordinal, double start, double seconds);

/* Whether a box is really copied: a program's figures must reach its first rank, but its arrays'
 * halos and blocks are left untouched. */
bool yk_node_carries(const yk_segment *segment, const yk_view *view);
/* Spends a core's time on copying within host memory. */
void yk_node_copy(int64_t bytes);
void yk_node_sleep_until(double time);

#endif
