/* The engine's lifetime, and its accelerators' programs. */
#include "engine/placement.h"
#include "engine/policy.h"
#include "engine/startup.h"
#include "engine/state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static yk_status open_accelerators(yk_engine *engine, yk_machine *machine)
{
    for (int device = machine->core_count; device < machine->device_count; device++)
        YK_TRY(yk_engine_backend(engine, device)
                   ->open(&machine->devices[device],
                          &engine->contexts[yk_memory_of(machine, device)]));
    return YK_OK;
}

yk_status yk_engine_start(const yk_survey *survey, yk_machine *machine, const yk_config *config,
                          const char *starpu_policy, yk_engine **engine)
{
    yk_engine *made = calloc(1, sizeof *made);
    if (!made)
        return YK_OUT_OF_MEMORY();
    made->machine = machine;
    made->prefetch = config->prefetch;
    made->starpu_places = starpu_policy != NULL;
    yk_status status =
        yk_starpu_start(survey, machine, starpu_policy, config->prefetch, made->starpu_workers);
    if (status != YK_OK) {
        free(made);
        return status;
    }
    for (int device = 0; device < machine->device_count; device++)
        made->devices_of_workers[made->starpu_workers[device]] = device;
    yk_placement_begin(machine, config->weight_limit);
    yk_policy_begin(made);
    status = open_accelerators(made, machine);
    if (status == YK_OK)
        *engine = made;
    else
        yk_engine_stop(made);
    return status;
}

void yk_engine_stop(yk_engine *engine)
{
    if (!engine)
        return;
    const yk_machine *machine = engine->machine;
    for (int device = machine->core_count; device < machine->device_count; device++)
        yk_engine_backend(engine, device)->close(engine->contexts[yk_memory_of(machine, device)]);
    yk_starpu_stop();
    yk_placement_end();
    YK_EACH(void *, codelet, engine->codelets)
        free(*codelet);
    free(engine->codelets.items);
    free(engine);
}

/* A user's file is built once for all devices of one model. */
static const yk_program *find_twin(const yk_machine *machine, yk_kernel_info *kernel, int device)
{
    for (int other = machine->core_count;
         yk_kernel_is_from_file(kernel) && other < machine->device_count; other++) {
        const yk_program *program = *yk_kernel_program(kernel, yk_memory_of(machine, other), 0);
        if (program && strcmp(machine->devices[other].model, machine->devices[device].model) == 0)
            return program;
    }
    return NULL;
}

yk_status yk_engine_build(yk_engine *engine, yk_kernel_info *kernel, unsigned variant, int device,
                          yk_usage *usage)
{
    const int memory = yk_memory_of(engine->machine, device);
    const yk_backend *backend = yk_engine_backend(engine, device);
    const yk_program *twin = find_twin(engine->machine, kernel, device);
    yk_program **program = yk_kernel_program(kernel, memory, variant);
    /* Devices with one name may still have different drivers. */
    if (twin && backend->build(engine->contexts[memory], kernel, variant, twin, program) == YK_OK)
        return YK_OK;
    usage->builds++;
    return backend->build(engine->contexts[memory], kernel, variant, NULL, program);
}

void yk_engine_collect(yk_engine *engine, yk_usage *usage)
{
    const yk_machine *machine = engine->machine;
    for (int device = machine->core_count; device < machine->device_count; device++)
        yk_engine_backend(engine, device)
            ->collect(engine->contexts[yk_memory_of(machine, device)], &usage[device]);
}

void yk_engine_release_programs(yk_engine *engine, yk_kernel_info *kernel)
{
    const yk_machine *machine = engine->machine;
    for (int device = machine->core_count; device < machine->device_count; device++)
        for (int variant = 0; variant < YK_VARIANTS; variant++)
            yk_engine_backend(engine, device)
                ->release(kernel->programs[yk_memory_of(machine, device)][variant]);
}

yk_status yk_engine_fail(yk_engine *engine, yk_status status)
{
    if (!atomic_exchange(&engine->failed, true)) {
        engine->failure = status;
        snprintf(engine->message, sizeof engine->message, "%s", yk_error_message());
    }
    return status;
}

yk_status yk_engine_fail_copy(yk_engine *engine, yk_status status, const yk_box *box, int device)
{
    engine->lost_data = true;
    return yk_engine_fail(engine,
                          YK_FAIL(status, "copying %s on %s: %s", yk_box_format(box).text,
                                  engine->machine->devices[device].name, yk_error_message()));
}

bool yk_engine_has_failed(const yk_engine *engine)
{
    return engine->failed;
}

yk_status yk_engine_failure(const yk_engine *engine)
{
    return engine->failed ? YK_FAIL(engine->failure, "%s", engine->message) : YK_OK;
}

bool yk_engine_recover(yk_engine *engine)
{
    engine->failed = false;
    return !engine->lost_data;
}
