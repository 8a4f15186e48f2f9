/* A plain description of the devices in use. Tests make up their own. */
#ifndef YOKE_MODEL_MACHINE_H
#define YOKE_MODEL_MACHINE_H

#include <yoke/scheduler.h>

YK_BEGIN_DECLS

/* The cores share memory 0, and each accelerator has a separate memory. */
enum {
    YK_HOST = 0,
    YK_MAX_MEMORIES = 1 + YK_MAX_ACCELERATORS,
    YK_NO_NUMA_NODE = -1
};

typedef struct yk_device {
    yk_device_info info;
    int ordinal;             /* among the machine's devices of its kind */
    int platform;            /* the number of an OpenCL device's platform */
    uint64_t largest_buffer; /* in bytes */
    int group_size;          /* the fewest work-items that run, each with its scratch */
    bool lacks_doubles, lacks_long_atomics;
    bool has_copier;      /* a kernel that copies boxes, or fills all of a box's periodic ghosts */
    bool has_atomics;     /* of 32 and 64 bits, and its work-groups have several work-items */
    uint64_t bus_address; /* by yk_bus_address, or 0 if unknown */
    uint8_t uuid[16];     /* or zeros */
    /* The process's cores that are nearest to an accelerator, or none if all are alike; and the
     * hardware threads in the least part of the machine that has both. */
    yk_span near_cores;
    int distance;
    int numa_node; /* the system's number of the one that its worker keeps to, or YK_NO_NUMA_NODE */
    uint32_t peer_memories; /* bit m is set if the device can copy directly from memory m */
    char name[24], model[128];
} yk_device;

/* Each device has one worker, with the same index. The cores come first. */
typedef struct yk_machine {
    int device_count, core_count;
    int cpu_lanes;
    bool cores_are_taken; /* each has a CPU worker, so an accelerator's worker has none to lend */
    /* Each core's part of the outermost cache, and of the one before it; 0 if unknown. */
    int64_t cache_bytes, inner_cache_bytes;
    yk_device devices[YK_MAX_WORKERS];
} yk_machine;

/* Appends a copy of `device`, named by its kind and ordinal. Add the cores first. */
void yk_machine_add(yk_machine *machine, const yk_device *device);

/* The cores whose workers keep to the same NUMA node as that device's. It may be empty. */
yk_span yk_machine_numa_cores(const yk_machine *machine, int device);

static inline uint64_t yk_bus_address(unsigned domain, unsigned bus, unsigned slot)
{
    return ((uint64_t)domain + 1) << 16 | bus << 8 | slot;
}

static inline int yk_memory_of(const yk_machine *machine, int device)
{
    return device < machine->core_count ? YK_HOST : device - machine->core_count + 1;
}

static inline int yk_device_of(const yk_machine *machine, int memory)
{
    return machine->core_count + memory - 1;
}

static inline int yk_memory_count(const yk_machine *machine)
{
    return machine->device_count - machine->core_count + 1;
}

YK_END_DECLS

#endif
