#include "api/node_gpus.h"

#include "exec/mpi/communicator.h"

#include <stdlib.h>

yk_status yk_node_divide_gpus(yk_status so_far, yk_survey *survey, const char *devices)
{
    yk_selection own = so_far == YK_OK ? yk_survey_locate(survey, devices) : (yk_selection){0};
    yk_device_table seen = {0};
    const yk_status gathered = yk_comm_gather_devices(&own, &seen);
    yk_status status = so_far == YK_OK ? gathered : so_far;
    if (status == YK_OK && seen.slots > 0)
        status = yk_share_gpus(&seen, &own);
    if (status == YK_OK && seen.slots > 0)
        yk_keep_only(&survey->found, &own);
    free(seen.devices);
    return status;
}

static yk_selection real_accelerators(const yk_machine *machine)
{
    yk_selection real = {0};
    for (int index = machine->core_count; index < machine->device_count; index++)
        if (!machine->devices[index].info.shares_the_cpu)
            real.accelerators[real.count++] = &machine->devices[index];
    return real;
}

yk_status yk_node_divide_gpu_memory(yk_status so_far, yk_machine *machine)
{
    const yk_selection own = so_far == YK_OK ? real_accelerators(machine) : (yk_selection){0};
    yk_device_table opened = {0};
    const yk_status gathered = yk_comm_gather_devices(&own, &opened);
    yk_status status = so_far == YK_OK ? gathered : so_far;
    if (status == YK_OK && opened.slots > 0)
        status = yk_share_gpu_memory(&opened, machine);
    free(opened.devices);
    return status;
}
