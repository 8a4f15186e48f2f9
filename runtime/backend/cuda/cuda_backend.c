/* Finds and opens CUDA devices. */
#include "backend/cuda/cuda_backend.h"

#include "backend/cuda/cuda_compiler.h"
#include "backend/run.h"
#include "base/numbers.h"
#include "base/status.h"

#include <starpu_config.h>
#include <stdlib.h>
#include <string.h>

/* ---- Finding ---- */

static yk_status explain_absence(cudaError_t error)
{
    int driver = 0;
    if (error != cudaErrorInsufficientDriver || !yk_cuda_succeeded(cudaDriverGetVersion(&driver)))
        return yk_cuda_check(error, "cudaGetDeviceCount");
    (void)cudaGetLastError();
    if (driver == 0)
        return YK_FAIL(YK_ERROR_DEVICE, "there is no NVIDIA driver");
    return YK_FAIL(YK_ERROR_DEVICE,
                   "the NVIDIA driver is for CUDA %d.%d, and Yoke was built with %d", driver / 1000,
                   driver % 1000 / 10, CUDART_VERSION / 1000);
}

static yk_status add_device(yk_machine *machine, int ordinal)
{
    struct cudaDeviceProp properties;
    YK_TRY(YK_CUDA_CALL(cudaGetDeviceProperties, &properties, ordinal));
    YK_TRY(yk_cuda_require_support(10 * properties.major + properties.minor));
    /* Not every generation has 128 lanes, but this serves a first guess only. */
    yk_device device = {.info = {.kind = YK_CUDA,
                                 .lanes = properties.multiProcessorCount * 128,
                                 .memory_bytes = properties.totalGlobalMem},
                        .ordinal = ordinal,
                        .largest_buffer = properties.totalGlobalMem,
                        .bus_address = yk_bus_address((unsigned)properties.pciDomainID,
                                                      (unsigned)properties.pciBusID,
                                                      (unsigned)properties.pciDeviceID)};
    memcpy(device.model, properties.name, sizeof device.model - 1);
    yk_machine_add(machine, &device);
    return YK_OK;
}

/* StarPU numbers the devices as CUDA does. One that cannot be used is left to OpenCL. */
static yk_status discover(yk_machine *machine)
{
    int count = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    if (error != cudaSuccess)
        return explain_absence(error);
    YK_TRY(yk_driver_load());
    const int before = machine->device_count;
    yk_status status = YK_OK;
    for (int ordinal = 0;
         ordinal < yk_min(count, STARPU_MAXCUDADEVS) && yk_memory_count(machine) < YK_MAX_MEMORIES;
         ordinal++)
        status = add_device(machine, ordinal);
    return machine->device_count > before ? YK_OK : status;
}

/* ---- Opening ---- */

static yk_status read_properties(yk_cuda *cuda)
{
    struct cudaDeviceProp properties;
    YK_TRY(YK_CUDA_CALL(cudaGetDeviceProperties, &properties, cuda->base.device->ordinal));
    if (!properties.unifiedAddressing)
        return YK_FAIL(YK_ERROR_DEVICE, "it has no unified addressing");
    cuda->capability = 10 * properties.major + properties.minor;
    cuda->multiprocessors = properties.multiProcessorCount;
    cuda->largest_pitch = properties.memPitch;
    cuda->base.group_sizes = (yk_group_sizes){3, {YK_CUDA_DEFAULT_GROUP, 128, 512}};
    return yk_context_settle_group_sizes(&cuda->base, "YOKE_CUDA_GROUP",
                                         properties.maxThreadsPerBlock);
}

/* StarPU counts on nine tenths of the whole memory, though other programs may hold some. And it
 * waits for ever for a buffer that is over nine tenths of what is free. */
static yk_status limit_memory(yk_device *device)
{
    size_t free_bytes = 0, total_bytes = 0;
    YK_TRY(YK_CUDA_CALL(cudaMemGetInfo, &free_bytes, &total_bytes));
    const uint64_t usable = free_bytes / 100 * 85;
    if (usable < device->info.memory_bytes)
        device->info.memory_bytes = usable;
    device->largest_buffer = device->info.memory_bytes;
    return YK_OK;
}

/* StarPU has usually enabled it already. It can fail, since a device may have only eight peers. */
static bool reach_peer(int own, int other)
{
    int possible = 0;
    if (!yk_cuda_succeeded(cudaDeviceCanAccessPeer(&possible, own, other)) || !possible)
        return false;
    const cudaError_t error = cudaDeviceEnablePeerAccess(other, 0);
    return yk_cuda_succeeded(error) || error == cudaErrorPeerAccessAlreadyEnabled;
}

static void find_peers(const yk_machine *machine, yk_device *device)
{
    const char *direct = getenv("STARPU_ENABLE_CUDA_GPU_GPU_DIRECT");
    if (direct && strcmp(direct, "0") == 0)
        return;
    for (int index = machine->core_count; index < machine->device_count; index++) {
        const yk_device *other = &machine->devices[index];
        if (other != device && other->info.kind == YK_CUDA &&
            reach_peer(device->ordinal, other->ordinal))
            device->peer_memories |= UINT32_C(1) << yk_memory_of(machine, index);
    }
}

static yk_status equip(yk_cuda *cuda)
{
    YK_TRY(read_properties(cuda));
    YK_TRY(YK_CUDA_CALL(cudaStreamCreateWithFlags, &cuda->spare_stream, cudaStreamNonBlocking));
    YK_TRY(YK_CUDA_CALL(cudaHostAlloc, &cuda->staging, YK_STAGING_BYTES, cudaHostAllocMapped));
    YK_TRY(yk_meter_start(&cuda->base.meter, &yk_cuda_mark_reader));
    cuda->base.meter.origin = yk_cuda_mark(cuda->spare_stream);
    YK_TRY(yk_cuda_finish(cuda->spare_stream, yk_cuda_load_copier(cuda)));
    return limit_memory(cuda->base.device);
}

static yk_status attach(const yk_machine *machine, yk_cuda *cuda)
{
    YK_TRY(YK_DRIVER_CALL(cuDeviceGet, &cuda->id, cuda->base.device->ordinal));
    CUcontext context = NULL;
    YK_TRY(YK_DRIVER_CALL(cuDevicePrimaryCtxRetain, &context, cuda->id));
    cuda->context = context;
    YK_TRY(yk_cuda_enter(context));
    find_peers(machine, cuda->base.device);
    const yk_status status = equip(cuda);
    yk_cuda_leave();
    return status;
}

static void give_back(yk_cuda *cuda)
{
    yk_cuda_release(&cuda->base, &cuda->copier);
    yk_meter_stop(&cuda->base.meter);
    yk_cuda_mark_reader.release((yk_marks){.first = cuda->base.meter.origin});
    if (cuda->base.workspace)
        yk_cuda_succeeded(cudaFree(cuda->base.workspace));
    if (cuda->staging)
        yk_cuda_succeeded(cudaFreeHost(cuda->staging));
    if (cuda->spare_stream)
        yk_cuda_succeeded(cudaStreamDestroy(cuda->spare_stream));
}

static void close_context(yk_context *context)
{
    if (!context)
        return;
    yk_cuda *cuda = yk_cuda_of(context);
    if (yk_cuda_try_to_enter(cuda->context)) {
        give_back(cuda);
        yk_cuda_leave();
    }
    /* The runtime holds the context too, so a failure here leaves nothing behind. */
    if (cuda->context)
        (void)yk_driver.cuDevicePrimaryCtxRelease(cuda->id);
    free(cuda);
}

static yk_status open_context(const yk_machine *machine, yk_device *device, yk_context **opened)
{
    yk_cuda *cuda = calloc(1, sizeof *cuda);
    if (!cuda)
        return YK_OUT_OF_MEMORY();
    cuda->base = (yk_context){.backend = &yk_cuda_backend, .device = device};
    const yk_status status = attach(machine, cuda);
    if (status != YK_OK) {
        close_context(&cuda->base);
        return YK_FAIL(status, "%s: %s", device->name, yk_error_message());
    }
    *opened = &cuda->base;
    return YK_OK;
}

static void collect(yk_context *context, yk_usage *usage)
{
    if (!yk_cuda_try_to_enter(yk_cuda_of(context)->context))
        return;
    yk_meter_collect(&context->meter, usage);
    yk_cuda_leave();
}

const yk_backend yk_cuda_backend = {
    .language = &yk_cuda_language,
    .discover = discover,
    .check = yk_cuda_check_kernel,
    .open = open_context,
    .close = close_context,
    .build_body = yk_cuda_build_body,
    .build_version = yk_cuda_build_version,
    .release = yk_cuda_release,
    .pin = yk_cuda_pin,
    .unpin = yk_cuda_unpin,
    .collect = collect,
    .run = yk_run_on_accelerator,
    .copy = yk_cuda_copy,
    .transfer = yk_cuda_transfer,
    .begin = yk_cuda_begin,
    .end = yk_cuda_end,
    .reserve = yk_cuda_reserve,
    .move_workspace = yk_cuda_move_workspace,
    .launch_body = yk_cuda_launch_body,
    .launch_version = yk_cuda_launch_version,
};
