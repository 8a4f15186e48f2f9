/* Finds and opens OpenCL devices. */
#include "backend/opencl/opencl.h"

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

/* By the extension cl_khr_pci_bus_info, which older headers lack. */
static uint64_t bus_address_of(cl_device_id id)
{
    enum {
        PCI_BUS_INFO = 0x410f
    };
    cl_uint place[4]; /* domain, bus, device and function */
    return !is_the_cpu(id) && DEVICE_PROPERTY(id, PCI_BUS_INFO, place) == CL_SUCCESS
               ? yk_bus_address(place[0], place[1], place[2])
               : 0;
}

static void add_device(yk_machine *machine, cl_device_id id, int ordinal)
{
    cl_ulong memory = 0, largest = 0;
    cl_device_fp_config doubles = 0;
    char model[1024] = "";
    DEVICE_PROPERTY(id, CL_DEVICE_DOUBLE_FP_CONFIG, doubles);
    DEVICE_PROPERTY(id, CL_DEVICE_GLOBAL_MEM_SIZE, memory);
    DEVICE_PROPERTY(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest);
    DEVICE_PROPERTY(id, CL_DEVICE_NAME, model);
    yk_device device = {
        .info = {.kind = YK_OPENCL,
                 .lanes = compute_units(id) * lanes_per_unit(id, machine->cpu_lanes),
                 .memory_bytes = memory,
                 .shares_the_cpu = is_the_cpu(id)},
        .ordinal = ordinal,
        .lacks_doubles = doubles == 0,
        .largest_buffer = largest,
        .bus_address = bus_address_of(id)};
    memcpy(device.model, model, sizeof device.model - 1);
    yk_machine_add(machine, &device);
}

enum {
    MAX_PLATFORMS = 4,
    MAX_DEVICES =
        STARPU_MAXOPENCLDEVS < YK_MAX_MEMORIES ? STARPU_MAXOPENCLDEVS : YK_MAX_MEMORIES - 1
};

/* The devices in StarPU's order with STARPU_OPENCL_ON_CPUS set, so that the ordinals agree. */
typedef struct listing {
    cl_uint platform_count;
    int count;
    cl_device_id ids[MAX_DEVICES];
    yk_status status; /* a failure if some platform has refused a call */
} listing;

static yk_status list_platform(cl_platform_id platform, listing *list)
{
    const cl_device_type types =
        CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CPU;
    char name[1024], vendor[1024];
    YK_TRY(YK_OPENCL(clGetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
    YK_TRY(YK_OPENCL(clGetPlatformInfo, platform, CL_PLATFORM_VENDOR, sizeof vendor, vendor, NULL));
    if (strcmp(name, "SOCL Platform") == 0)
        return YK_OK;
    cl_device_id ids[MAX_DEVICES];
    cl_uint count = 0;
    const cl_int error = clGetDeviceIDs(platform, types, MAX_DEVICES, ids, &count);
    if (error == CL_DEVICE_NOT_FOUND)
        return YK_OK;
    const yk_status status = yk_opencl_check(error, "clGetDeviceIDs");
    if (status != YK_OK)
        return YK_FAIL(status, "'%s': %s", name, yk_error_message());
    for (cl_uint device = 0; device < count && list->count < MAX_DEVICES; device++) {
        cl_device_type type = 0;
        YK_TRY(YK_OPENCL(clGetDeviceInfo, ids[device], CL_DEVICE_TYPE, sizeof type, &type, NULL));
        list->ids[list->count++] = ids[device];
    }
    return YK_OK;
}

static listing list_devices(void)
{
    listing list = {.status = YK_OK};
    cl_platform_id platforms[MAX_PLATFORMS];
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &list.platform_count) != CL_SUCCESS)
        list.platform_count = 0;
    for (cl_uint index = 0; index < list.platform_count && index < MAX_PLATFORMS; index++)
        if (list_platform(platforms[index], &list) != YK_OK)
            list.status = YK_ERROR_DEVICE;
    return list;
}

static yk_status discover(yk_machine *machine)
{
    const listing list = list_devices();
    for (int ordinal = 0; ordinal < list.count; ordinal++)
        add_device(machine, list.ids[ordinal], ordinal);
    if (list.count > 0)
        return YK_OK;
    YK_TRY(list.status);
    return YK_FAIL(YK_ERROR_DEVICE, list.platform_count == 0
                                        ? "no OpenCL platform is installed"
                                        : "no OpenCL platform shows a device; PoCL needs a "
                                          "POCL_CACHE_DIR that it can write");
}

static yk_status check_drivers(void)
{
    return list_devices().status == YK_OK
               ? YK_OK
               : YK_FAIL(YK_ERROR_DEVICE,
                         "an OpenCL driver is broken, and StarPU cannot start beside it: %s; set "
                         "OCL_ICD_VENDORS to a folder without that driver's .icd file",
                         yk_error_message());
}

/* On a CPU, any group larger than one stops the vectoriser. */
static yk_status choose_group_sizes(yk_opencl *opencl)
{
    static const int usual[] = {64, 128, 256};
    size_t largest = 1;
    DEVICE_PROPERTY(opencl->id, CL_DEVICE_MAX_WORK_GROUP_SIZE, largest);
    yk_group_sizes *sizes = &opencl->base.group_sizes;
    *sizes = (yk_group_sizes){1, {is_the_cpu(opencl->id) ? 1 : usual[0]}};
    while ((size_t)sizes->items[0] > largest && sizes->items[0] > 1)
        sizes->items[0] /= 2;
    for (size_t index = 1; index < sizeof usual / sizeof usual[0]; index++)
        if (!is_the_cpu(opencl->id) && (size_t)usual[index] <= largest)
            sizes->items[sizes->count++] = usual[index];
    return yk_context_settle_group_sizes(&opencl->base, "YOKE_OPENCL_GROUP", (int64_t)largest);
}

/* A GPU needs many groups per unit to hide its memory's latency; a CPU a few, to balance. */
int64_t yk_opencl_most_groups(const yk_opencl *opencl, int group_size)
{
    const int units = compute_units(opencl->id);
    if (group_size == 1)
        return units > 1 ? units * 4 : 1;
    return units * yk_max(4, (is_the_cpu(opencl->id) ? 0 : 2048) / group_size);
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
    for (int stream = 0; stream < YK_STREAMS; stream++)
        if (opencl->queues[stream])
            clReleaseCommandQueue(opencl->queues[stream]);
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
    const listing list = list_devices();
    if (opencl->base.device->ordinal >= list.count)
        return YK_FAIL(YK_ERROR_DEVICE, "its platform no longer shows it");
    opencl->id = list.ids[opencl->base.device->ordinal];
    cl_int error = CL_SUCCESS;
    opencl->context = clCreateContext(NULL, 1, &opencl->id, NULL, NULL, &error);
    return yk_opencl_check(error, "clCreateContext");
}

static yk_status equip(yk_opencl *opencl)
{
    YK_TRY(create_context(opencl));
    cl_bool unified = CL_FALSE;
    DEVICE_PROPERTY(opencl->id, CL_DEVICE_HOST_UNIFIED_MEMORY, unified);
    opencl->has_separate_memory = !unified && !is_the_cpu(opencl->id);
    /* Without staged copies, the pool holds only partial results. */
    opencl->base.staging.slab_bytes = opencl->has_separate_memory ? 16 << 20 : 256 << 10;
    for (int stream = 0; stream < YK_STREAMS; stream++)
        YK_TRY(create_queue(opencl, &opencl->queues[stream]));
    YK_TRY(create_queue(opencl, &opencl->spare_queue));
    YK_TRY(choose_group_sizes(opencl));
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
    .discover = discover,
    .check_drivers = check_drivers,
    .open = open_context,
    .close = close_context,
    .is_lost = is_lost,
    .build_body = yk_opencl_build_body,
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
