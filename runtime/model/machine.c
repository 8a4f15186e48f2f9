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
