/* Loads code on a CUDA device, and enqueues launches there. */
#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/cuda_compiler.h"
#include "backend/launch.h"
#include "base/status.h"

#include <stdlib.h>

/* ---- Code ---- */

/* Where modules load lazily, asking for the function loads it, so the first launch has no more to
 * do. The launch bounds have made it fit the largest group. */
static yk_status load_image(const yk_cuda *cuda, const char *image, bool has_finish, yk_code *code)
{
    const int group_size = cuda->base.group_sizes.items[0];
    CUmodule module = NULL;
    CUfunction function = NULL, finish = NULL;
    int resident = 0;
    YK_TRY(YK_DRIVER_CALL(cuModuleLoadData, &module, image));
    code->module = module;
    YK_TRY(YK_DRIVER_CALL(cuModuleGetFunction, &function, module, YK_ENTRY_NAME));
    code->function = function;
    if (has_finish)
        YK_TRY(YK_DRIVER_CALL(cuModuleGetFunction, &finish, module, YK_FINISH_NAME));
    code->finish = finish;
    YK_TRY(YK_DRIVER_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, &resident, function,
                          group_size, 0));
    code->resident_items = (int64_t)cuda->multiprocessors * resident * group_size;
    code->largest_group = yk_largest_group(&cuda->base.group_sizes);
    return resident > 0
               ? YK_OK
               : YK_FAIL(YK_ERROR_BUILD, "a group of %d does not fit a multiprocessor", group_size);
}

yk_status yk_cuda_build(yk_context *context, const yk_build *build, yk_code *code)
{
    const yk_cuda *cuda = yk_cuda_of(context);
    const yk_kernel_info *kernel = build->kernel;
    char *image = NULL;
    YK_TRY(yk_cuda_compile(context->cache, build->text, cuda->capability,
                           kernel && kernel->allows_fma, &image));
    yk_status status = yk_cuda_enter(cuda->context);
    if (status == YK_OK) {
        status = load_image(cuda, image, kernel && yk_kernel_reduces(&kernel->source), code);
        yk_cuda_leave();
    }
    free(image);
    return status;
}

/* nvcc has compiled the version already. */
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

/* ---- Launches. The worker has selected its device ---- */

yk_status yk_cuda_launch(yk_context *context, yk_operation *operation, void *function,
                         const yk_arguments *arguments)
{
    context->has_launched = true;
    void *pointers[YK_MAX_PARAMS + 2] = {(void *)arguments->words};
    for (int index = 0; index < arguments->buffer_count; index++)
        pointers[index + 1] = (void *)&arguments->buffers[index];
    const int64_t *groups = arguments->groups;
    return YK_DRIVER_CALL(cuLaunchKernel, function, (unsigned)groups[0], (unsigned)groups[1],
                          (unsigned)groups[2], (unsigned)arguments->group_size, 1, 1,
                          (unsigned)arguments->local_bytes, yk_cuda_stream(context, operation),
                          pointers, NULL);
}

yk_status yk_cuda_launch_version(yk_context *context, yk_operation *operation, const yk_code *code,
                                 const yk_run *run, const yk_range *range, const yk_view *views)
{
    (void)code;
    context->has_launched = true;
    yk_launch launch = yk_launch_make(run->loop, range, views);
    launch.queue = yk_cuda_stream(context, operation);
    /* An error that an earlier call left on this thread is not the version's. */
    (void)cudaGetLastError();
    YK_TRY(yk_launch_call(run->loop->kernel->cuda->function, &launch));
    return yk_cuda_check(cudaGetLastError(), "the hand-written version");
}
