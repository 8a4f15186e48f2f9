/* Loads code on a CUDA device, and enqueues launches on StarPU's stream for it. */
#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/cuda_compiler.h"
#include "backend/launch.h"
#include "base/status.h"

#include <starpu.h>
#include <stdlib.h>

/* ---- Code ---- */

/* Where modules load lazily, asking for the function loads it, so the first launch has no more to
 * do. Groups stride over the work, so one wave of them is the most that helps. */
static yk_status load_image(const yk_cuda *cuda, const char *image, int group_size, yk_code *code)
{
    CUmodule module = NULL;
    CUfunction function = NULL;
    int resident = 0;
    YK_TRY(YK_DRIVER_CALL(cuModuleLoadData, &module, image));
    code->module = module;
    YK_TRY(YK_DRIVER_CALL(cuModuleGetFunction, &function, module, YK_ENTRY_NAME));
    code->function = function;
    YK_TRY(YK_DRIVER_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, &resident, function,
                          group_size, 0));
    code->most_groups = (int64_t)cuda->multiprocessors * resident;
    return resident > 0
               ? YK_OK
               : YK_FAIL(YK_ERROR_BUILD, "a group of %d does not fit a multiprocessor", group_size);
}

yk_status yk_cuda_load(const yk_cuda *cuda, const char *text, int group_size, yk_code *code)
{
    char *image = NULL;
    YK_TRY(yk_cuda_compile(text, cuda->capability, &image));
    yk_status status = yk_cuda_enter(cuda->context);
    if (status == YK_OK) {
        status = load_image(cuda, image, group_size, code);
        yk_cuda_leave();
    }
    free(image);
    return status;
}

yk_status yk_cuda_build_body(yk_context *context, const yk_kernel *kernel, const char *text,
                             int group_size, yk_code *code)
{
    (void)kernel;
    return yk_cuda_load(yk_cuda_of(context), text, group_size, code);
}

/* nvcc has compiled it already. */
yk_status yk_cuda_build_version(yk_context *context, const yk_kernel_info *kernel,
                                const yk_code *twin, yk_code *code)
{
    (void)twin, (void)code;
    const yk_cuda *cuda = yk_cuda_of(context);
    const yk_launch nothing = {.queue = cuda->spare_stream};
    if (!kernel->cuda_prepare)
        return YK_OK;
    YK_TRY(yk_cuda_enter(cuda->context));
    const yk_status status =
        yk_cuda_finish(cuda->spare_stream, yk_launch_call(kernel->cuda_prepare, &nothing));
    yk_cuda_leave();
    return status;
}

void yk_cuda_release(yk_context *context, const yk_code *code)
{
    if (!code->module || !yk_cuda_try_to_enter(yk_cuda_of(context)->context))
        return;
    /* After a failure, the module goes with its context. */
    (void)yk_driver.cuModuleUnload(code->module);
    yk_cuda_leave();
}

/* ---- Launches. StarPU has selected the worker's device ---- */

yk_status yk_cuda_launch(const yk_code *code, int64_t groups, int group_size, cudaStream_t stream,
                         void **arguments)
{
    return YK_DRIVER_CALL(cuLaunchKernel, code->function, (unsigned)groups, 1, 1,
                          (unsigned)group_size, 1, 1, 0, stream, arguments, NULL);
}

yk_status yk_cuda_finish(cudaStream_t stream, yk_status so_far)
{
    if (so_far == YK_OK)
        return YK_CUDA_CALL(cudaStreamSynchronize, stream);
    yk_cuda_succeeded(cudaStreamSynchronize(stream));
    return so_far;
}

void yk_cuda_begin(yk_context *context, bool metered)
{
    yk_cuda *cuda = yk_cuda_of(context);
    cuda->metered = metered;
    cuda->marks =
        (yk_marks){.first = metered ? yk_cuda_mark(starpu_cuda_get_local_stream()) : NULL};
}

/* StarPU records an event on the stream once the task's function returns, and waits for that. */
yk_status yk_cuda_end(yk_context *context, yk_status so_far, bool wait)
{
    yk_cuda *cuda = yk_cuda_of(context);
    cudaStream_t stream = starpu_cuda_get_local_stream();
    if (cuda->metered) {
        cuda->marks.last = yk_cuda_mark(stream);
        yk_meter_add_kernel(&context->meter, cuda->marks);
    }
    return wait || so_far != YK_OK ? yk_cuda_finish(stream, so_far) : YK_OK;
}

yk_status yk_cuda_reserve(yk_context *context, int64_t bytes)
{
    if (bytes <= context->workspace_bytes)
        return YK_OK;
    /* A kernel in the background may still have its scratch there. */
    YK_TRY(yk_cuda_finish(starpu_cuda_get_local_stream(), YK_OK));
    void *old = context->workspace, *fresh = NULL;
    context->workspace = NULL;
    context->workspace_bytes = 0;
    YK_TRY(YK_CUDA_CALL(cudaFree, old));
    YK_TRY(yk_cuda_check(cudaMalloc(&fresh, (size_t)bytes),
                         "cudaMalloc, for scratch or partial results"));
    context->workspace = fresh;
    context->workspace_bytes = bytes;
    return YK_OK;
}

yk_status yk_cuda_move_workspace(yk_context *context, int64_t start, int64_t bytes, void *host,
                                 bool upload)
{
    void *device = (char *)context->workspace + start;
    return YK_CUDA_CALL(cudaMemcpyAsync, upload ? device : host, upload ? host : device,
                        (size_t)bytes, upload ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost,
                        starpu_cuda_get_local_stream());
}

_Static_assert(sizeof(yk_table) + YK_MAX_PARAMS * sizeof(void *) <= 4096,
               "a kernel's arguments may take 4 KB");

/* The table goes by value, and the launch copies it. */
yk_status yk_cuda_launch_body(yk_context *context, const yk_code *code, const yk_kernel *kernel,
                              const yk_geometry *geometry, void *const *buffers)
{
    (void)context;
    void *arguments[1 + YK_MAX_PARAMS] = {(void *)&geometry->table};
    for (int index = 0, count = 1; index < kernel->param_count; index++)
        if (kernel->params[index].kind != YK_PARAM_VALUE)
            arguments[count++] = (void *)&buffers[index];
    return yk_cuda_launch(code, geometry->groups, geometry->group_size,
                          starpu_cuda_get_local_stream(), arguments);
}

yk_status yk_cuda_launch_version(yk_context *context, const yk_code *code, const yk_run *run,
                                 const yk_view *views)
{
    (void)context, (void)code;
    yk_launch launch = yk_launch_make(run->loop, &run->range, views);
    launch.queue = starpu_cuda_get_local_stream();
    /* StarPU leaves an error behind when an allocation has to wait for an eviction. */
    (void)cudaGetLastError();
    YK_TRY(yk_launch_call(run->loop->kernel->cuda->function, &launch));
    return yk_cuda_check(cudaGetLastError(), "the hand-written version");
}
