/* The engine's lifetime, and its accelerators' programs. */
#include "engine/startup.h"
#include "engine/state.h"

#include <stdlib.h>

static yk_status open_accelerators(yk_engine *engine, yk_machine *machine)
{
    for (int device = machine->core_count; device < machine->device_count; device++)
        YK_TRY(yk_engine_backend(engine, device)
                   ->open(&machine->devices[device],
                          &engine->contexts[yk_memory_of(machine, device)]));
    return YK_OK;
}

yk_status yk_engine_start(const yk_survey *survey, yk_machine *machine, yk_engine **engine)
{
    yk_engine *made = calloc(1, sizeof *made);
    if (!made)
        return YK_OUT_OF_MEMORY();
    made->machine = machine;
    yk_status status = yk_starpu_start(survey, machine, made->starpu_workers);
    if (status != YK_OK) {
        free(made);
        return status;
    }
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
    free(engine);
}

yk_status yk_engine_build(yk_engine *engine, yk_kernel_info *kernel, unsigned variant, int device)
{
    const int memory = yk_memory_of(engine->machine, device);
    return yk_engine_backend(engine, device)
        ->build(engine->contexts[memory], kernel, variant,
                yk_kernel_program(kernel, memory, variant));
}

void yk_engine_release_programs(yk_engine *engine, yk_kernel_info *kernel)
{
    const yk_machine *machine = engine->machine;
    for (int device = machine->core_count; device < machine->device_count; device++)
        for (int variant = 0; variant < YK_VARIANTS; variant++)
            yk_engine_backend(engine, device)
                ->release(kernel->programs[yk_memory_of(machine, device)][variant]);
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
