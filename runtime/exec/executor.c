/* The engine's lifetime, and its accelerators' programs. */
#include "backend/program.h"
#include "engine/crew.h"
#include "exec/placement.h"
#include "exec/starpu/policy.h"
#include "exec/starpu/startup.h"
#include "exec/state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static yk_status open_accelerators(yk_engine *engine, yk_machine *machine)
{
    for (int device = machine->core_count; device < machine->device_count; device++)
        YK_TRY(yk_engine_backend(engine, device)
                   ->open(machine, &machine->devices[device],
                          &engine->contexts[yk_memory_of(machine, device)]));
    return YK_OK;
}

yk_status yk_engine_start(const yk_survey *survey, yk_machine *machine, const yk_config *config,
                          const char *starpu_policy, yk_store *store, bool alone,
                          yk_engine **engine)
{
    yk_engine *made = calloc(1, sizeof *made);
    if (!made)
        return YK_OUT_OF_MEMORY();
    made->machine = machine;
    made->store = store;
    made->prefetch = config->prefetch;
    made->starpu_places = starpu_policy != NULL;
    made->has_crew = alone && !starpu_policy && machine->device_count == machine->core_count &&
                     !yk_is_simulated();
    yk_status status =
        yk_starpu_start(survey, machine, starpu_policy, config->prefetch, made->starpu_workers);
    if (status != YK_OK) {
        free(made);
        return status;
    }
    for (int device = 0; device < machine->device_count; device++)
        made->devices_of_workers[made->starpu_workers[device]] = device;
    yk_placement_begin(machine, config);
    if (made->has_crew)
        yk_crew_open(survey, machine);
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
    bool any_lost = false;
    yk_policy_stop_polling();
    for (int device = machine->core_count; device < machine->device_count; device++) {
        const yk_backend *backend = yk_engine_backend(engine, device);
        yk_context *context = engine->contexts[yk_memory_of(machine, device)];
        any_lost |= context && backend->is_lost && backend->is_lost(context);
        backend->close(context);
    }
    if (engine->has_crew)
        yk_crew_dismiss();
    yk_starpu_stop(any_lost);
    if (engine->has_crew)
        yk_crew_close();
    yk_placement_end();
    YK_EACH(void *, codelet, engine->codelets)
        free(*codelet);
    free(engine->codelets.items);
    free(engine);
}

bool yk_engine_has_crew(const yk_engine *engine)
{
    return engine->has_crew;
}

bool yk_engine_is_all_brief(const yk_engine *engine)
{
    return engine->has_crew && yk_crew_is_all_brief();
}

/* A user's file is built once for all devices of one model. */
static const yk_program *find_twin(const yk_machine *machine, yk_kernel_info *kernel, int device)
{
    for (int other = machine->core_count;
         yk_kernel_is_from_file(kernel) && other < machine->device_count; other++) {
        const yk_program *program = *yk_kernel_program(kernel, yk_memory_of(machine, other), 0);
        if (program && machine->devices[other].info.kind == machine->devices[device].info.kind &&
            strcmp(machine->devices[other].model, machine->devices[device].model) == 0)
            return program;
    }
    return NULL;
}

yk_status yk_engine_build(yk_engine *engine, yk_kernel_info *kernel, unsigned variant, int device,
                          yk_usage *usage)
{
    const int memory = yk_memory_of(engine->machine, device);
    yk_context *context = engine->contexts[memory];
    const yk_program *twin = find_twin(engine->machine, kernel, device);
    if (yk_kernel_version(kernel, context->device->info.kind))
        kernel->runs_a_version[memory] = true;
    yk_program **program = yk_kernel_program(kernel, memory, variant);
    /* Devices with one name may still have different drivers. */
    if (twin && yk_program_build(context, kernel, variant, twin, engine->store, program) == YK_OK)
        return YK_OK;
    usage->builds++;
    return yk_program_build(context, kernel, variant, NULL, engine->store, program);
}

yk_status yk_engine_check_kernel(const yk_kernel_info *kernel)
{
    const char *target = getenv("YOKE_CUDA_CHECK");
    const yk_backend *cuda = yk_backend_for(YK_CUDA);
    if (!target || !*target || !kernel->body || yk_is_simulated())
        return YK_OK;
    const yk_status status =
        cuda ? cuda->check(kernel, target)
             : YK_FAIL(YK_ERROR_ARGUMENT, "this build of Yoke has no cuda back end");
    return status == YK_OK ? YK_OK
                           : YK_FAIL(status, "kernel '%s': YOKE_CUDA_CHECK: %s",
                                     kernel->source.name, yk_error_message());
}

void yk_engine_collect(yk_engine *engine, yk_usage *usage)
{
    const yk_machine *machine = engine->machine;
    for (int device = machine->core_count; device < machine->device_count; device++)
        yk_engine_backend(engine, device)
            ->collect(engine->contexts[yk_memory_of(machine, device)], &usage[device]);
}

void yk_engine_record_transfers(yk_engine *engine, yk_recorder *recorder)
{
    for (int memory = YK_HOST + 1; memory < yk_memory_count(engine->machine); memory++)
        engine->contexts[memory]->meter.recorder = recorder;
}

void yk_engine_release_programs(yk_engine *engine, yk_kernel_info *kernel)
{
    const yk_machine *machine = engine->machine;
    for (int device = machine->core_count; device < machine->device_count; device++)
        for (int variant = 0; variant < YK_VARIANTS; variant++)
            yk_program_release(kernel->programs[yk_memory_of(machine, device)][variant],
                               engine->store);
}

bool yk_engine_poll(yk_engine *engine, int device)
{
    const int memory = yk_memory_of(engine->machine, device);
    bool any_ended = false;
    if (engine->needs_polling[memory])
        engine->needs_polling[memory] =
            yk_engine_backend(engine, device)->poll(engine->contexts[memory], &any_ended) > 0;
    return any_ended;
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

yk_status yk_engine_fail_run(yk_engine *engine, yk_status status, const yk_command *command)
{
    const yk_context *context = engine->contexts[yk_memory_of(engine->machine, command->worker)];
    if (context && context->ran_astray)
        engine->lost_data = true;
    return yk_engine_fail(engine, YK_FAIL(status, "%s failed over %s on %s: %s",
                                          yk_loop_title(command->run.loop).text,
                                          yk_box_format(&command->run.range.box).text,
                                          engine->machine->devices[command->worker].name,
                                          yk_error_message()));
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
