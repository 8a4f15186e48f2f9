/* Finds and opens OpenCL devices. */
#include "device/opencl.h"

#include "base/status.h"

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

void yk_opencl_begin(yk_context *context)
{
    starpu_pthread_mutex_lock(&context->lock);
}

yk_status yk_opencl_end(yk_context *context, yk_status so_far)
{
    const cl_int error = clFinish(context->queue);
    const yk_status status = so_far != YK_OK ? so_far : yk_opencl_check(error, "clFinish");
    /* The table's upload may be what failed. No real table has a width of zero. */
    if (status != YK_OK)
        context->tables[context->newest_table].width = 0;
    starpu_pthread_mutex_unlock(&context->lock);
    return status;
}

yk_status yk_opencl_end_in_background(yk_context *context, cl_event event)
{
    yk_status status = YK_OPENCL(clFlush, context->queue);
    if (status == YK_OK)
        status = YK_OPENCL(clEnqueueMarkerWithWaitList, context->starpu_queue, 1, &event, NULL);
    if (status != YK_OK)
        return yk_opencl_end(context, status);
    starpu_pthread_mutex_unlock(&context->lock);
    return YK_OK;
}

yk_status yk_opencl_reserve(yk_context *context, int64_t bytes)
{
    if (bytes <= context->workspace_bytes)
        return YK_OK;
    if (context->workspace)
        clReleaseMemObject(context->workspace);
    cl_int error = CL_SUCCESS;
    context->workspace =
        clCreateBuffer(context->context, CL_MEM_READ_WRITE, (size_t)bytes, NULL, &error);
    context->workspace_bytes = context->workspace ? bytes : 0;
    return yk_opencl_check(error, "clCreateBuffer, for scratch, partial results or seams");
}

/* A property that the device will not tell reads as zero. */
#define DEVICE_PROPERTY(id, name, variable) \
    clGetDeviceInfo(id, name, sizeof(variable), &(variable), NULL)

static bool is_the_cpu(cl_device_id id)
{
    cl_device_type type = 0;
    DEVICE_PROPERTY(id, CL_DEVICE_TYPE, type);
    return type & CL_DEVICE_TYPE_CPU;
}

static int compute_units(cl_device_id id)
{
    cl_uint units = 0;
    DEVICE_PROPERTY(id, CL_DEVICE_MAX_COMPUTE_UNITS, units);
    return units > 0 ? (int)units : 1;
}

/* OpenCL does not tell a GPU's lanes. These are usual for the vendors, and serve a first guess
 * only. */
static int lanes_per_unit(cl_device_id id, int cpu_lanes)
{
    enum {
        NVIDIA = 0x10de,
        INTEL = 0x8086
    };
    cl_uint vendor = 0;
    DEVICE_PROPERTY(id, CL_DEVICE_VENDOR_ID, vendor);
    if (is_the_cpu(id))
        return cpu_lanes;
    if (vendor == NVIDIA)
        return 128;
    return vendor == INTEL ? 8 : 64;
}

static void add_device(yk_machine *machine, cl_device_id id, int ordinal)
{
    cl_ulong memory = 0, largest = 0;
    char model[1024] = "";
    DEVICE_PROPERTY(id, CL_DEVICE_GLOBAL_MEM_SIZE, memory);
    DEVICE_PROPERTY(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest);
    DEVICE_PROPERTY(id, CL_DEVICE_NAME, model);
    yk_device device = {
        .info = {.kind = YK_OPENCL,
                 .lanes = compute_units(id) * lanes_per_unit(id, machine->cpu_lanes),
                 .memory_bytes = memory,
                 .shares_the_cpu = is_the_cpu(id)},
        .ordinal = ordinal,
        .largest_buffer = largest};
    memcpy(device.model, model, sizeof device.model - 1);
    yk_machine_add(machine, &device);
}

/* This counts as StarPU does with STARPU_OPENCL_ON_CPUS set, so that the ordinals agree. */
static void discover(yk_machine *machine)
{
    enum {
        MAX_PLATFORMS = 4,
        MOST = STARPU_MAXOPENCLDEVS < YK_MAX_MEMORIES ? STARPU_MAXOPENCLDEVS : YK_MAX_MEMORIES - 1
    };
    const cl_device_type types =
        CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CPU;
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return;
    int ordinal = 0;
    for (cl_uint platform = 0; platform < platform_count && platform < MAX_PLATFORMS; platform++) {
        char name[1024];
        cl_device_id ids[MOST];
        cl_uint count = 0;
        if (clGetPlatformInfo(platforms[platform], CL_PLATFORM_NAME, sizeof name, name, NULL) !=
                CL_SUCCESS ||
            strcmp(name, "SOCL Platform") == 0 ||
            clGetDeviceIDs(platforms[platform], types, MOST, ids, &count) != CL_SUCCESS)
            continue;
        for (cl_uint device = 0; device < count && ordinal < MOST; device++)
            add_device(machine, ids[device], ordinal++);
    }
}

static yk_status choose_geometry(yk_context *context)
{
    size_t largest_group = 1;
    DEVICE_PROPERTY(context->id, CL_DEVICE_MAX_WORK_GROUP_SIZE, largest_group);
    const char *text = getenv("YOKE_OPENCL_GROUP");
    char *end = NULL;
    long size = is_the_cpu(context->id) ? 1 : 64;
    while ((size_t)size > largest_group && size > 1)
        size /= 2;
    if (text && *text)
        size = strtol(text, &end, 10);
    if (end && (*end || size < 1 || (size_t)size > largest_group || (size & (size - 1))))
        return YK_FAIL(YK_ERROR_ARGUMENT,
                       "YOKE_OPENCL_GROUP is '%s', not a power of two from 1 to %zu", text,
                       largest_group);
    context->device->group_size = (int)size;
    /* A GPU needs many groups per unit to hide its memory's latency; a CPU a few, to balance. */
    const int units = compute_units(context->id);
    if (size > 1)
        context->most_groups = units * yk_max(4, (is_the_cpu(context->id) ? 0 : 2048) / size);
    else
        context->most_groups = units > 1 ? units * 4 : 1;
    return YK_OK;
}

static void close_context(yk_context *context)
{
    if (!context)
        return;
    if (context->table_buffer)
        clReleaseMemObject(context->table_buffer);
    if (context->workspace)
        clReleaseMemObject(context->workspace);
    yk_meter_stop(&context->meter);
    if (context->queue)
        clReleaseCommandQueue(context->queue);
    if (context->transfer_queue)
        clReleaseCommandQueue(context->transfer_queue);
    starpu_pthread_mutex_destroy(&context->lock);
    free(context);
}

static yk_status create_queues_and_table(yk_context *context)
{
    cl_int error = CL_SUCCESS;
    context->queue =
        clCreateCommandQueue(context->context, context->id, CL_QUEUE_PROFILING_ENABLE, &error);
    YK_TRY(yk_opencl_check(error, "clCreateCommandQueue"));
    context->transfer_queue =
        clCreateCommandQueue(context->context, context->id, CL_QUEUE_PROFILING_ENABLE, &error);
    YK_TRY(yk_opencl_check(error, "clCreateCommandQueue"));
    context->table_buffer =
        clCreateBuffer(context->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof(yk_table),
                       context->tables, &error);
    return yk_opencl_check(error, "clCreateBuffer");
}

static yk_status open_context(yk_device *device, yk_context **opened)
{
    yk_context *context = calloc(1, sizeof *context);
    if (!context)
        return YK_OUT_OF_MEMORY();
    context->device = device;
    starpu_pthread_mutex_init(&context->lock, NULL);
    starpu_opencl_get_device(device->ordinal, &context->id);
    starpu_opencl_get_context(device->ordinal, &context->context);
    starpu_opencl_get_queue(device->ordinal, &context->starpu_queue);
    yk_meter_start(&context->meter);
    yk_status status = create_queues_and_table(context);
    if (status == YK_OK)
        status = choose_geometry(context);
    if (status == YK_OK)
        *opened = context;
    else
        close_context(context);
    return status;
}

static void collect(yk_context *context, yk_usage *usage)
{
    yk_meter_collect(&context->meter, usage);
}

const yk_backend yk_opencl_backend = {
    .discover = discover,
    .open = open_context,
    .close = close_context,
    .build = yk_opencl_build,
    .release = yk_opencl_release,
    .run = yk_opencl_run,
    .copy = yk_opencl_copy,
    .transfer = yk_opencl_transfer,
    .collect = collect,
};
