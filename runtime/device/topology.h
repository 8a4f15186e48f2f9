/* The cores that this process may use, through hwloc. */
#ifndef YOKE_DEVICE_TOPOLOGY_H
#define YOKE_DEVICE_TOPOLOGY_H

#include "model/machine.h"
#include "region/box.h"

typedef struct yk_topology yk_topology;

yk_status yk_topology_load(yk_topology **topology);
void yk_topology_destroy(yk_topology *topology);

int yk_topology_core_count(const yk_topology *topology);
/* What every core is like. */
yk_device yk_topology_describe_core(const yk_topology *topology);

/* Binds the calling thread, and so the threads that it starts, to a span of the cores. Binding only
 * helps speed, so a failure is ignored. */
void yk_topology_bind(const yk_topology *topology, yk_span cores);
/* Gives the thread that loaded the topology the binding that it had then. */
void yk_topology_unbind(const yk_topology *topology);

#endif
