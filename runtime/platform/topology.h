/* The cores that this process may use, through hwloc. */
#ifndef YOKE_PLATFORM_TOPOLOGY_H
#define YOKE_PLATFORM_TOPOLOGY_H

#include "model/machine.h"
#include "region/box.h"

#include <sched.h>
#include <sys/types.h>

YK_BEGIN_DECLS

enum {
    YK_MAX_CPUS = 8192 /* the most that Linux can be built for */
};

/* For the macros that end in _S. */
typedef struct yk_cpu_mask {
    cpu_set_t sets[YK_MAX_CPUS / CPU_SETSIZE];
} yk_cpu_mask;

typedef struct yk_topology yk_topology;

yk_status yk_topology_load(yk_topology **topology);
void yk_topology_destroy(yk_topology *topology);

/* One of several ranks that could use the same cores. */
typedef struct yk_sharer {
    int index, count;
} yk_sharer;

/* The rank's part of `total` resources. If there are too few, several ranks get the same one. */
static inline yk_span yk_sharer_part(yk_sharer sharer, int64_t total)
{
    const int64_t begin = sharer.index * total / sharer.count,
                  end = (sharer.index + 1) * total / sharer.count;
    return (yk_span){begin, end > begin ? end : begin + 1};
}

/* Keeps only the rank's share of the cores. */
void yk_topology_divide(yk_topology *topology, yk_sharer sharer);

int yk_topology_core_count(const yk_topology *topology);
/* Of hardware threads. */
int yk_topology_cpu_count(const yk_topology *topology);
/* The cores that another process may use, or 0 if that cannot be found out. */
int yk_topology_cores_of(pid_t process);
/* `cpu` is the system's number for a hardware thread. Those of the cores are below the limit. */
int yk_topology_cpu_limit(const yk_topology *topology);
bool yk_topology_core_has_cpu(const yk_topology *topology, int64_t core, int cpu);
/* The description that all cores share. */
yk_device yk_topology_describe_core(const yk_topology *topology);
/* A core's part of its outermost cache up to that level, or 0 if the size is unknown. */
int64_t yk_topology_cache_bytes(const yk_topology *topology, unsigned level);

/* Binds the calling thread, and so the threads that it starts, to a span of the cores. Binding only
 * helps speed, so a failure is ignored. */
void yk_topology_bind(const yk_topology *topology, yk_span cores);
/* Restores the binding that the thread had when it loaded the topology. */
void yk_topology_unbind(const yk_topology *topology);

YK_END_DECLS

#endif
