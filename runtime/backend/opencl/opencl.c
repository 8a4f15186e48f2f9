/* Opens OpenCL devices. */
#include "backend/opencl/opencl.h"

#include "backend/opencl/opencl_discovery.h"
#include "base/status.h"

#include <math.h>
#include <starpu.h>
#include <stdlib.h>
#include <string.h>

yk_status yk_opencl_check(cl_int error, const char *call)
{
    if (error == CL_SUCCESS)
        return YK_OK;
    const bool memory = error == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                        error == CL_OUT_OF_HOST_MEMORY || error == CL_INVALID_BUFFER_SIZE;
    return YK_FAIL(memory ? YK_ERROR_MEMORY : YK_ERROR_DEVICE, "%s: %s (%d)", call,
                   starpu_opencl_error_string(error), error);
}

/* Those of 32 bits are in every device. */
static bool has_atomics(cl_device_id id)
{
    char extensions[1 << 14] = "";
    clGetDeviceInfo(id, CL_DEVICE_EXTENSIONS, sizeof extensions - 1, extensions, NULL);
    return strstr(extensions, "cl_khr_int64_base_atomics");
}

/* On a CPU, any group larger than one stops the vectoriser. */
static yk_status choose_group_sizes(yk_opencl *opencl)
{
    static const int usual[] = {64, 128, 256};
    size_t largest = 1;
    YK_DEVICE_PROPERTY(opencl->id, CL_DEVICE_MAX_WORK_GROUP_SIZE, largest);
    yk_group_sizes *sizes = &opencl->base.group_sizes;
    *sizes = (yk_group_sizes){1, {opencl->base.device->info.shares_the_cpu ? 1 : usual[0]}};
    while ((size_t)sizes->items[0] > largest && sizes->items[0] > 1)
        sizes->items[0] /= 2;
    for (size_t index = 1; index < sizeof usual / sizeof usual[0]; index++)
        if (!opencl->base.device->info.shares_the_cpu && (size_t)usual[index] <= largest)
            sizes->items[sizes->count++] = usual[index];
    opencl->base.device->lacks_long_atomics = !has_atomics(opencl->id);
    return yk_context_read_settings(&opencl->base, "YOKE_OPENCL_GROUP", (int64_t)largest,
                                    !opencl->base.device->lacks_long_atomics);
}

/* A GPU needs many work-items per unit to hide its memory's latency; a CPU a few groups, to
 * balance. */
int64_t yk_opencl_resident_items(const yk_opencl *opencl)
{
    const int64_t units = yk_opencl_compute_units(opencl->id);
    if (yk_largest_group(&opencl->base.group_sizes) == 1)
        return units > 1 ? units * 4 : 1;
    return units *
           (opencl->base.device->info.shares_the_cpu ? opencl->base.group_sizes.items[0] : 2048);
}

static void close_context(yk_context *context)
{
    if (!context)
        return;
    yk_opencl *opencl = yk_opencl_of(context);
    yk_opencl_cancel_notices(context);
    yk_context_clear(context);
    for (int index = 0; index < YK_MAX_PARAMS; index++)
        if (opencl->dense_copies[index].buffer)
            clReleaseMemObject(opencl->dense_copies[index].buffer);
    for (int stream = 0; stream < YK_STREAMS; stream++) {
        if (opencl->packed[stream].buffer)
            clReleaseMemObject(opencl->packed[stream].buffer);
        if (opencl->queues[stream])
            clReleaseCommandQueue(opencl->queues[stream]);
    }
    if (opencl->spare_queue)
        clReleaseCommandQueue(opencl->spare_queue);
    if (opencl->context)
        clReleaseContext(opencl->context);
    pthread_mutex_destroy(&opencl->lock);
    free(opencl);
}

static yk_status create_queue(const yk_opencl *opencl, cl_command_queue *queue)
{
    cl_int error = CL_SUCCESS;
    *queue = clCreateCommandQueue(opencl->context, opencl->id, CL_QUEUE_PROFILING_ENABLE, &error);
    return yk_opencl_check(error, "clCreateCommandQueue");
}

static yk_status create_context(yk_opencl *opencl)
{
    YK_TRY(yk_opencl_find_id(opencl->base.device, &opencl->id));
    cl_int error = CL_SUCCESS;
    opencl->context = clCreateContext(NULL, 1, &opencl->id, NULL, NULL, &error);
    return yk_opencl_check(error, "clCreateContext");
}

static yk_status equip(yk_opencl *opencl)
{
    YK_TRY(create_context(opencl));
    cl_bool unified = CL_FALSE;
    YK_DEVICE_PROPERTY(opencl->id, CL_DEVICE_HOST_UNIFIED_MEMORY, unified);
    opencl->has_separate_memory = !unified && !opencl->base.device->info.shares_the_cpu;
    /* Without staged copies, the pool holds only partial results. */
    opencl->base.staging.slab_bytes = opencl->has_separate_memory ? 32 << 20 : 256 << 10;
    for (int stream = 0; stream < YK_STREAMS; stream++)
        YK_TRY(create_queue(opencl, &opencl->queues[stream]));
    YK_TRY(create_queue(opencl, &opencl->spare_queue));
    YK_TRY(choose_group_sizes(opencl));
    opencl->build_variables = yk_opencl_hash_build_variables();
    /* Without the copier, faces are only slower. */
    if (opencl->has_separate_memory)
        (void)yk_context_build_copier(&opencl->base);
    return yk_context_try_memory(&opencl->base);
}

/* Each device has a separate context, so none has peers. */
static yk_status open_context(const yk_machine *machine, yk_device *device, yk_context **opened)
{
    (void)machine;
    yk_opencl *opencl = calloc(1, sizeof *opencl);
    if (!opencl)
        return YK_OUT_OF_MEMORY();
    opencl->base =
        (yk_context){.backend = &yk_opencl_backend, .device = device, .clock_offset = -INFINITY};
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&opencl->lock, &recursive);
    pthread_mutexattr_destroy(&recursive);
    const yk_status status = equip(opencl);
    if (status == YK_OK)
        *opened = &opencl->base;
    else
        close_context(&opencl->base);
    return status;
}

static bool is_lost(yk_context *context)
{
    cl_context starpus = NULL;
    cl_command_queue queue = NULL;
    starpu_opencl_get_context(context->device->ordinal, &starpus);
    starpu_opencl_get_queue(context->device->ordinal, &queue);
    return starpus && clFinish(queue) != CL_SUCCESS;
}

/* A driver may hold up the caller while it copies pageable memory across a bus. */
static bool needs_staging(yk_context *context, const yk_copy *copy)
{
    (void)copy;
    return yk_opencl_of(context)->has_separate_memory;
}

const yk_backend yk_opencl_backend = {
    .language = &yk_opencl_language,
    .discover = yk_opencl_discover,
    .check_drivers = yk_opencl_check_drivers,
    .open = open_context,
    .close = close_context,
    .is_lost = is_lost,
    .build = yk_opencl_build,
    .build_version = yk_opencl_build_version,
    .release = yk_opencl_release,
    .allocate = yk_opencl_allocate,
    .deallocate = yk_opencl_deallocate,
    .run = yk_operation_run,
    .copy = yk_operation_copy,
    .flush = yk_opencl_flush,
    .test = yk_operation_test,
    .notify = yk_opencl_notify,
    .operation_bytes = sizeof(yk_opencl_operation),
    .destroy_operation = yk_opencl_destroy_operation,
    .begin = yk_opencl_begin,
    .end = yk_opencl_end,
    .launch = yk_opencl_launch,
    .launch_version = yk_opencl_launch_version,
    .enqueue_copy = yk_opencl_enqueue_copy,
    .poll = yk_opencl_poll,
    .needs_staging = needs_staging,
    .allocate_slab = yk_opencl_allocate_slab,
    .free_slab = yk_opencl_free_slab,
};
