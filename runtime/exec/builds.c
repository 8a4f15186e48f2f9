/* Builds a kernel for several accelerators at once. */
#include "api/exit.h"
#include "backend/build_thread.h"
#include "backend/program.h"
#include "exec/state.h"
#include "platform/process_state.h"

#include <stdlib.h>
#include <string.h>

typedef struct device_build {
    const yk_executor *executor;
    yk_kernel_info *kernel;
    unsigned variant;
    int device;
    yk_usage *usage;
    yk_build_thread thread;
    yk_status status;
    yk_kept_message message;
} device_build;

/* A user's file is built once for all devices of one model. */
static const yk_program *find_twin(const yk_machine *machine, yk_kernel_info *kernel, int device)
{
    for (int other = machine->core_count;
         yk_kernel_is_from_file(kernel) && other < machine->device_count; other++) {
        yk_program **program = yk_kernel_program(kernel, yk_memory_of(machine, other), 0);
        if (machine->devices[other].info.kind == machine->devices[device].info.kind && *program &&
            strcmp(machine->devices[other].model, machine->devices[device].model) == 0)
            return *program;
    }
    return NULL;
}

static void build_for_device(void *argument)
{
    device_build *own = argument;
    const yk_executor *executor = own->executor;
    const int memory = yk_memory_of(executor->machine, own->device);
    yk_context *context = executor->contexts[memory];
    const yk_program *twin = own->kernel->runs_a_version[memory]
                                 ? find_twin(executor->machine, own->kernel, own->device)
                                 : NULL;
    yk_program **program = yk_kernel_program(own->kernel, memory, own->variant);
    /* Devices with one name may still have different drivers. */
    if (twin && yk_program_build(context, own->kernel, own->variant, twin, executor->store,
                                 program) == YK_OK)
        return;
    own->usage->builds++;
    own->status =
        yk_program_build(context, own->kernel, own->variant, NULL, executor->store, program);
    if (own->status != YK_OK)
        yk_message_keep(&own->message);
}

/* A hand-written version may call the user's code, and so stays on this thread. So does a device
 * that is really the CPU, whose driver compiles one program at a time. */
static bool may_have_thread(const device_build *build)
{
    const yk_machine *machine = build->executor->machine;
    return !build->kernel->runs_a_version[yk_memory_of(machine, build->device)] &&
           !machine->devices[build->device].info.shares_the_cpu && !yk_is_simulated();
}

/* The caller must wait for the errors in any case, and so takes the first device. */
static yk_status run_builds(device_build *builds, int count)
{
    for (int index = 1; index < count; index++)
        if (may_have_thread(&builds[index]))
            yk_build_thread_start(&builds[index].thread, build_for_device, &builds[index]);
    const device_build *failed = NULL;
    for (device_build *each = builds; each < builds + count; each++) {
        if (!each->thread.is_started && !failed)
            build_for_device(each);
        yk_build_thread_join(&each->thread);
        failed = !failed && each->status != YK_OK ? each : failed;
    }
    return failed ? YK_FAIL(failed->status, "%s", failed->message.text) : YK_OK;
}

yk_status yk_executor_build(yk_executor *executor, yk_kernel_info *kernel, unsigned variant,
                            uint32_t memories, yk_usage *usage)
{
    if (yk_exit_has_begun())
        return YK_FAIL(YK_ERROR_STATE,
                       "the process is exiting, so the driver's compiler may be gone; call "
                       "yk_kernel_prepare earlier, or give this work yk_devices(\"cpu\")");
    const int count = __builtin_popcount(memories);
    device_build *builds = calloc((size_t)count, sizeof *builds);
    if (!builds)
        return YK_OUT_OF_MEMORY();
    for (device_build *each = builds; each < builds + count; each++, memories &= memories - 1) {
        const int memory = __builtin_ctz(memories),
                  device = yk_device_of(executor->machine, memory);
        if (yk_kernel_version(kernel, executor->machine->devices[device].info.kind))
            kernel->runs_a_version[memory] = true;
        *each = (device_build){.executor = executor,
                               .kernel = kernel,
                               .variant = variant,
                               .device = device,
                               .usage = &usage[device]};
    }
    yk_signals signals;
    yk_signals_save(&signals);
    const yk_status status = run_builds(builds, count);
    yk_signals_restore(&signals);
    free(builds);
    return status;
}
