#include "model/machine.h"

#include <stdio.h>

void yk_machine_add(yk_machine *machine, const yk_device *device)
{
    yk_device *added = &machine->devices[machine->device_count++];
    *added = *device;
    snprintf(added->name, sizeof added->name, "%s%d", yk_device_kind_name(device->info.kind),
             device->ordinal);
    added->info.name = added->name;
    added->info.model = added->model;
    machine->core_count += device->info.kind == YK_CPU;
}

yk_span yk_machine_numa_cores(const yk_machine *machine, int device)
{
    yk_span cores = {0, 0};
    for (int core = 0; core < machine->core_count; core++)
        if (machine->devices[core].numa_node == machine->devices[device].numa_node)
            cores = (yk_span){cores.end > 0 ? cores.begin : core, core + 1};
    return cores;
}
