/* Opens CUDA devices. */
#include "backend/cuda/cuda_backend.h"

#include "backend/cuda/cuda_compiler.h"
#include "backend/cuda/cuda_discovery.h"
#include "base/status.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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
    cuda->base.group_sizes = yk_cuda_group_sizes;
    return yk_context_read_settings(&cuda->base, "YOKE_CUDA_GROUP", properties.maxThreadsPerBlock,
                                    true);
}

/* The program may have enabled access already. Enabling can fail, since a device may have only
 * eight peers. */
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
    YK_TRY(yk_cuda_limit_memory(cuda->base.device));
    YK_TRY(YK_CUDA_CALL(cudaStreamCreateWithFlags, &cuda->spare_stream, cudaStreamNonBlocking));
    for (int stream = 0; stream < YK_CUDA_STREAMS; stream++)
        YK_TRY(
            YK_CUDA_CALL(cudaStreamCreateWithFlags, &cuda->streams[stream], cudaStreamNonBlocking));
    YK_TRY(yk_staging_grow(&cuda->base, 0));
    YK_TRY(yk_context_build_copier(&cuda->base));
    return yk_context_try_memory(&cuda->base);
}

static yk_status attach(const yk_machine *machine, yk_cuda *cuda)
{
    YK_TRY(YK_DRIVER_CALL(cuDeviceGet, &cuda->id, cuda->base.device->ordinal));
    CUcontext context = NULL;
    YK_TRY(YK_DRIVER_CALL(cuDevicePrimaryCtxRetain, &context, cuda->id));
    cuda->context = context;
    YK_TRY(yk_cuda_enter(context));
    const yk_status status = equip(cuda);
    if (status == YK_OK)
        find_peers(machine, cuda->base.device);
    yk_cuda_leave();
    return status;
}

static void give_back(yk_cuda *cuda)
{
    yk_context_clear(&cuda->base);
    if (cuda->origin)
        yk_cuda_succeeded(cudaEventDestroy(cuda->origin));
    for (int stream = 0; stream < YK_CUDA_STREAMS; stream++)
        if (cuda->streams[stream])
            yk_cuda_succeeded(cudaStreamDestroy(cuda->streams[stream]));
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
    /* This resets nothing while the program or CUDA's runtime holds the context too. */
    if (cuda->context)
        (void)yk_driver.cuDevicePrimaryCtxRelease(cuda->id);
    free(cuda);
}

static yk_status open_context(const yk_machine *machine, yk_device *device, yk_context **opened)
{
    yk_cuda *cuda = calloc(1, sizeof *cuda);
    if (!cuda)
        return YK_OUT_OF_MEMORY();
    cuda->base = (yk_context){.backend = &yk_cuda_backend,
                              .device = device,
                              .staging.slab_bytes = 32 << 20,
                              .clock_offset = -INFINITY};
    const yk_status status = attach(machine, cuda);
    if (status == YK_OK)
        *opened = &cuda->base;
    else
        close_context(&cuda->base);
    return status;
}

/* CUDA's runtime then holds the context for the process's life, and with it whatever a hand-written
 * version keeps there for later runtimes. */
yk_status yk_cuda_select(yk_context *context)
{
    YK_TRY(YK_CUDA_CALL(cudaSetDevice, context->device->ordinal));
    yk_cuda_of(context)->is_selected = true;
    return YK_OK;
}

/* ---- Memory ---- */

static yk_status allocate(yk_context *context, int64_t bytes, void **buffer)
{
    void *made = NULL;
    YK_TRY(yk_cuda_enter(yk_cuda_of(context)->context));
    const yk_status status = YK_CUDA_CALL(cudaMalloc, &made, (size_t)bytes);
    yk_cuda_leave();
    if (status == YK_OK)
        *buffer = made;
    return status;
}

/* CUDA does not promise that cudaFree waits for the kernels that use the buffer. Only those of the
 * workspace can still be under way, and they are in the first stream. */
static void deallocate(yk_context *context, void *buffer)
{
    const yk_cuda *cuda = yk_cuda_of(context);
    if (!yk_cuda_try_to_enter(cuda->context))
        return;
    yk_cuda_succeeded(cudaStreamSynchronize(cuda->streams[YK_COMPUTE]));
    yk_cuda_succeeded(cudaFree(buffer));
    yk_cuda_leave();
}

/* Kernels reach mapped memory by its host address. */
static yk_status allocate_slab(yk_context *context, yk_slab *slab)
{
    (void)context;
    return YK_CUDA_CALL(cudaHostAlloc, &slab->data, (size_t)slab->bytes, cudaHostAllocMapped);
}

static void free_slab(yk_context *context, const yk_slab *slab)
{
    (void)context;
    yk_cuda_succeeded(cudaFreeHost(slab->data));
}

/* ---- Streams ---- */

/* A stream starts on its work unasked. */
static void flush(yk_context *context)
{
    (void)context;
}

/* A host function on a stream would hold up the kernels behind it. */
static bool notify(yk_context *context, yk_operation *operation, void (*wake)(void *argument),
                   void *argument)
{
    (void)context, (void)operation, (void)wake, (void)argument;
    return false;
}

const yk_backend yk_cuda_backend = {
    .language = &yk_cuda_language,
    .discover = yk_cuda_discover,
    .check = yk_cuda_check_kernel,
    .open = open_context,
    .close = close_context,
    .build = yk_cuda_build,
    .build_version = yk_cuda_build_version,
    .release = yk_cuda_release,
    .pin = yk_cuda_pin,
    .unpin = yk_cuda_unpin,
    .allocate = allocate,
    .deallocate = deallocate,
    .select = yk_cuda_select,
    .run = yk_operation_run,
    .copy = yk_operation_copy,
    .flush = flush,
    .test = yk_operation_test,
    .notify = notify,
    .operation_bytes = sizeof(yk_cuda_operation),
    .destroy_operation = yk_cuda_destroy_operation,
    .begin = yk_cuda_begin,
    .end = yk_cuda_end,
    .await = yk_cuda_await,
    .launch = yk_cuda_launch,
    .launch_version = yk_cuda_launch_version,
    .enqueue_copy = yk_cuda_enqueue_copy,
    .poll = yk_cuda_poll,
    .needs_staging = yk_cuda_needs_staging,
    .allocate_slab = allocate_slab,
    .free_slab = free_slab,
};
