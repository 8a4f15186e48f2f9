/* Opens the accelerators that a survey has selected, and passes over those that cannot be had. Only
 * a selected device is tried, since even trying takes a GPU's memory, or locks others out of it. */
#include "backend/backend.h"
#include "base/status.h"
#include "platform/discovery.h"
#include "platform/process_state.h"

#include <stdio.h>
#include <string.h>

/* Why devices were passed over. */
typedef struct refusals {
    int count;
    yk_status status; /* of the last */
    char reasons[YK_MESSAGE_SIZE / 2];
} refusals;

static void note_refusal(refusals *refused, const yk_device *device, yk_status status)
{
    const size_t length = strlen(refused->reasons);
    snprintf(refused->reasons + length, sizeof refused->reasons - length, "%s%s cannot be used: %s",
             refused->count > 0 ? ". " : "", device->name, yk_error_message());
    refused->count++;
    refused->status = status;
}

/* A GPU that is taken under CUDA is taken under OpenCL too. */
static bool is_struck_with(const yk_device *device, const yk_device *refused)
{
    if (device->info.kind == refused->info.kind)
        return device->ordinal == refused->ordinal;
    return refused->info.kind == YK_CUDA && yk_are_one_gpu(device, refused);
}

static void strike(yk_machine *found, const yk_device *refused)
{
    const int count = found->device_count;
    found->device_count = found->core_count;
    for (int index = found->core_count; index < count; index++) {
        const yk_device device = found->devices[index];
        if (!is_struck_with(&device, refused))
            yk_machine_add(found, &device);
    }
}

/* The driver's new threads inherit the binding, and the staging buffers' pages come from the NUMA
 * node that the opening thread runs on. */
static yk_status open_nearby(yk_survey *survey, yk_machine *machine, int index)
{
    yk_device *device = &machine->devices[index];
    const yk_span all = {0, yk_topology_core_count(survey->topology)};
    yk_topology_bind(survey->topology,
                     yk_span_length(device->near_cores) > 0 ? device->near_cores : all);
    const yk_status status =
        yk_backend_for(device->info.kind)
            ->open(machine, device, &survey->contexts[yk_memory_of(machine, index)]);
    yk_topology_unbind(survey->topology);
    return status;
}

static yk_status open_each(yk_survey *survey, yk_machine *machine, refusals *refused)
{
    for (int index = machine->core_count; index < machine->device_count; index++) {
        const yk_device *device = &machine->devices[index];
        const yk_status status = open_nearby(survey, machine, index);
        if (status == YK_ERROR_ARGUMENT)
            return status;
        if (status != YK_OK) {
            note_refusal(refused, device, status);
            strike(&survey->found, device);
        }
    }
    return YK_OK;
}

/* A context knows its place in the machine, so a new selection is opened anew. */
static yk_status open_until_none_refuses(yk_survey *survey, const char *devices,
                                         yk_machine *machine, refusals *refused)
{
    for (;;) {
        const int before = refused->count;
        YK_TRY(open_each(survey, machine, refused));
        if (refused->count == before)
            return YK_OK;
        yk_survey_close(survey);
        machine->device_count = machine->core_count = 0;
        if (yk_survey_select(survey, devices, machine) != YK_OK)
            return YK_FAIL(
                refused->status,
                "devices '%s': %s. Ask for fewer devices, or try again when they are free", devices,
                refused->reasons);
    }
}

yk_status yk_survey_open(yk_survey *survey, const char *devices, yk_machine *machine)
{
    if (yk_is_simulated() || machine->device_count == machine->core_count)
        return YK_OK;
    char **saved = NULL;
    YK_TRY(yk_environment_save(&saved));
    yk_signals signals;
    yk_signals_save(&signals);
    refusals refused = {0};
    const yk_status status = open_until_none_refuses(survey, devices, machine, &refused);
    yk_signals_restore(&signals);
    yk_environment_restore(saved);
    if (status == YK_OK && refused.count > 0)
        fprintf(stderr, "yoke: warning: %s. Going on without %s\n", refused.reasons,
                refused.count == 1 ? "it" : "them");
    return status;
}

/* A simulated device is made of StarPU's threads, and so is opened only now. */
yk_status yk_survey_take_context(yk_survey *survey, yk_machine *machine, int device,
                                 yk_context **context)
{
    yk_device *own = &machine->devices[device];
    if (yk_is_simulated())
        return yk_backend_for(own->info.kind)->open(machine, own, context);
    *context = survey->contexts[yk_memory_of(machine, device)];
    survey->contexts[yk_memory_of(machine, device)] = NULL;
    return YK_OK;
}

void yk_survey_close(yk_survey *survey)
{
    for (int memory = 0; memory < YK_MAX_MEMORIES; memory++) {
        if (survey->contexts[memory])
            survey->contexts[memory]->backend->close(survey->contexts[memory]);
        survey->contexts[memory] = NULL;
    }
}
