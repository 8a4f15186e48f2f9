/* The executor's lifetime, its accelerators' programs and buffers, and its failures. */
#include "api/unheard.h"
#include "backend/program.h"
#include "exec/mpi/communicator.h"
#include "exec/queues/device.h"
#include "exec/queues/placement.h"
#include "exec/queues/workers.h"
#include "exec/starpu/startup.h"
#include "exec/starpu/tasks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Lifetime ---- */

static yk_status allocate(void *executor, int memory, int64_t bytes, void **buffer)
{
    yk_context *context = ((const yk_executor *)executor)->contexts[memory];
    return context->backend->allocate(context, bytes, buffer);
}

static void deallocate(void *executor, int memory, void *buffer)
{
    yk_context *context = ((const yk_executor *)executor)->contexts[memory];
    context->backend->deallocate(context, buffer);
}

static yk_status equip(yk_executor *executor, yk_survey *survey, yk_machine *machine,
                       const yk_config *config)
{
    YK_TRY(yk_workers_create(executor, survey));
    YK_TRY(yk_placement_start(executor, config));
    for (int device = machine->core_count; device < machine->device_count; device++) {
        const int memory = yk_memory_of(machine, device);
        YK_TRY(yk_survey_take_context(survey, machine, device, &executor->contexts[memory]));
        YK_TRY(yk_device_queues_create(executor, device, &executor->devices[memory]));
    }
    return yk_workers_start_threads(executor, survey);
}

yk_status yk_executor_start(yk_survey *survey, yk_machine *machine, const yk_config *config,
                            const char *starpu_policy, yk_store *store, yk_window_hook window,
                            yk_executor **executor)
{
    yk_executor *made = calloc(1, sizeof *made);
    if (!made)
        return YK_OUT_OF_MEMORY();
    made->machine = made->memories.machine = machine;
    made->memories.allocator = (yk_allocator){allocate, deallocate, made};
    made->store = store;
    made->window = window;
    made->has_accelerators = machine->device_count > machine->core_count;
    made->prefetch = config->prefetch;
    made->starpu_places = starpu_policy != NULL;
    yk_status status = yk_specialiser_create(machine, store, &made->specialiser);
    if (status == YK_OK)
        status = yk_starpu_start(survey, machine, starpu_policy, made->starpu_workers);
    if (status != YK_OK) {
        yk_specialiser_destroy(made->specialiser);
        free(made);
        return status;
    }
    starpu_pthread_mutex_init(&made->memory_lock, NULL);
    yk_starpu_tasks_begin(made, starpu_policy);
    status = equip(made, survey, machine, config);
    if (status == YK_OK)
        *executor = made;
    else
        yk_executor_stop(made);
    return status;
}

void yk_executor_stop(yk_executor *executor)
{
    if (!executor)
        return;
    const yk_machine *machine = executor->machine;
    bool any_lost = false;
    if (executor->workers)
        yk_workers_dismiss(executor);
    yk_starpu_tasks_end();
    yk_specialiser_destroy(executor->specialiser);
    for (int device = machine->core_count; device < machine->device_count; device++) {
        const yk_backend *backend = yk_executor_backend(executor, device);
        yk_context *context = executor->contexts[yk_memory_of(machine, device)];
        any_lost |= context && backend->is_lost && backend->is_lost(context);
        backend->close(context);
    }
    for (int memory = 0; memory < YK_MAX_MEMORIES; memory++)
        free(executor->devices[memory]);
    yk_starpu_stop(any_lost);
    yk_placement_stop(executor);
    yk_workers_destroy(executor);
    starpu_pthread_mutex_destroy(&executor->memory_lock);
    free(executor);
}

void yk_executor_expect_trace(yk_executor *executor)
{
    executor->has_trace = true;
}

void yk_executor_take_copy_usage(yk_executor *executor, yk_usage *totals)
{
    if (!executor->has_accelerators)
        return;
    yk_lock_memories(executor);
    for (int device = executor->machine->core_count; device < executor->machine->device_count;
         device++) {
        yk_usage *own = &executor->copy_usage[device], *total = &totals[device];
        total->uploads += own->uploads;
        total->downloads += own->downloads;
        total->bytes_moved += own->bytes_moved;
        total->busy_seconds += own->busy_seconds;
        total->transfer_seconds += own->transfer_seconds;
        total->hidden_seconds += own->hidden_seconds;
        *own = (yk_usage){0};
    }
    yk_unlock_memories(executor);
}

/* ---- Kernels ---- */

void yk_executor_add_kernel(yk_executor *executor, yk_kernel_info *kernel)
{
    yk_specialiser_add(executor->specialiser, kernel);
}

void yk_executor_explain(yk_executor *executor)
{
    yk_specialiser_explain(executor->specialiser);
}

yk_status yk_executor_check_kernel(const yk_kernel_info *kernel)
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

void yk_executor_release_programs(yk_executor *executor, yk_kernel_info *kernel)
{
    const yk_machine *machine = executor->machine;
    for (int device = machine->core_count; device < machine->device_count; device++)
        for (int variant = 0; variant < YK_VARIANTS; variant++)
            yk_program_release(kernel->programs[yk_memory_of(machine, device)][variant],
                               executor->store);
}

/* ---- Arrays ---- */

void yk_executor_pin(yk_executor *executor, const yk_array *array, int64_t bytes)
{
    for (int memory = YK_HOST + 1; memory < yk_memory_count(executor->machine); memory++) {
        yk_context *context = executor->contexts[memory];
        if (context->backend->pin) {
            context->backend->pin(context, array->host.data, bytes);
            return;
        }
    }
}

yk_status yk_executor_make_periodic(yk_executor *executor, yk_array *array, int axis)
{
    yk_lock_memories(executor);
    const yk_status status = yk_array_make_periodic(array, axis);
    yk_unlock_memories(executor);
    return status;
}

void yk_executor_release_array(yk_executor *executor, yk_array *array)
{
    if (!executor->has_accelerators)
        return;
    yk_lock_memories(executor);
    yk_allocations_free(&executor->memories, array);
    yk_unlock_memories(executor);
    const yk_backend *cuda = yk_backend_for(YK_CUDA);
    if (cuda && cuda->unpin)
        cuda->unpin(array->host.data);
}

/* ---- Failures ---- */

void yk_executor_fail(yk_executor *executor, yk_status status)
{
    yk_spin_take(&executor->failure_lock);
    if (!executor->failed) {
        executor->failure = status;
        snprintf(executor->message, sizeof executor->message, "%s", yk_error_message());
        executor->failed = true;
    }
    yk_spin_give(&executor->failure_lock);
    yk_comm_abort(status);
}

void yk_executor_lose_data(yk_executor *executor, yk_status status)
{
    if (status == YK_OK)
        return;
    executor->lost_data = true;
    yk_executor_fail(executor, status);
}

void yk_executor_fail_command(yk_executor *executor, yk_status status, const yk_command *command)
{
    const char *device = executor->machine->devices[command->worker].name;
    if (command->kind == YK_COMMAND_COPY)
        yk_executor_lose_data(executor, YK_FAIL(status, "copying %s on %s: %s",
                                                yk_box_format(&command->copy.to.view.box).text,
                                                device, yk_error_message()));
    else
        yk_executor_fail(executor, YK_FAIL(status, "%s failed over %s on %s: %s",
                                           yk_loop_title(command->run.loop).text,
                                           yk_box_format(&command->run.range.box).text, device,
                                           yk_error_message()));
}

bool yk_executor_has_failed(const yk_executor *executor)
{
    return executor->failed;
}

yk_status yk_executor_failure(const yk_executor *executor)
{
    return executor->failed ? YK_FAIL(executor->failure, "%s", executor->message) : YK_OK;
}

bool yk_executor_cancels_kernels(const yk_executor *executor)
{
    return executor->failed || executor->cancelled;
}

yk_status yk_executor_cancellation(const yk_executor *executor)
{
    YK_TRY(yk_executor_failure(executor));
    if (!executor->cancelled)
        return YK_OK;
    YK_TRY(yk_comm_failure());
    return YK_FAIL(YK_ERROR_STATE, "the pending work has been dropped");
}

bool yk_executor_recover(yk_executor *executor)
{
    if (executor->failed)
        yk_unheard_add(executor->failure, executor->message);
    executor->failed = false;
    return !executor->lost_data;
}

void yk_executor_cancel_kernels(yk_executor *executor)
{
    executor->cancelled = true;
}
