/* Which cores belong to each NUMA node, and which are near each accelerator. */
#ifndef YOKE_PLATFORM_NUMA_H
#define YOKE_PLATFORM_NUMA_H

#include "platform/topology.h"

YK_BEGIN_DECLS

enum {
    YK_MAX_NUMA_NODES = 128
};

typedef struct yk_numa_node {
    int number; /* the system's, or YK_NO_NUMA_NODE */
    yk_span cores;
} yk_numa_node;

/* The nodes that have some of this process's cores, in the cores' order. On a machine with only one
 * node there is nothing to choose, so its number is YK_NO_NUMA_NODE. */
typedef struct yk_numa_layout {
    int count;
    yk_numa_node nodes[YK_MAX_NUMA_NODES];
} yk_numa_layout;

yk_numa_layout yk_numa_layout_of(const yk_topology *topology);

/* Sets the `near_cores` and the `distance` of the accelerators that have a bus address. It reads
 * the PCI buses only if there is such an accelerator, and the machine has several NUMA nodes. */
void yk_numa_locate(const yk_topology *topology, yk_machine *found);

YK_END_DECLS

#endif
