/* What the files of the CUDA back end share. */
#ifndef YOKE_BACKEND_CUDA_CUDA_BACKEND_H
#define YOKE_BACKEND_CUDA_CUDA_BACKEND_H

#include "backend/cuda/cuda_calls.h"
#include "backend/operation.h"

typedef struct yk_cuda_operation {
    yk_operation base;
    cudaEvent_t start, end; /* each is made when it is first needed */
} yk_cuda_operation;

/* One for each yk_stream, and then the further ones for kernels. */
enum {
    YK_CUDA_STREAMS = YK_STREAMS + YK_KERNEL_STREAMS - 1
};

typedef struct yk_cuda {
    yk_context base;
    CUdevice id;
    CUcontext context; /* the device's primary one, which CUDA's runtime uses too */
    int capability;    /* such as 80 */
    int multiprocessors;
    size_t largest_pitch;
    cudaStream_t streams[YK_CUDA_STREAMS];
    cudaStream_t spare_stream; /* for a hand-written version's preparation, which blocks */

    /* Only the worker uses the rest. */
    bool is_selected;      /* as the current device of the worker's thread */
    cudaEvent_t origin;    /* a past event that times are measured from, or NULL */
    double origin_seconds; /* its time on the device's clock */
} yk_cuda;

static inline yk_cuda *yk_cuda_of(yk_context *context)
{
    return (yk_cuda *)context;
}

static inline cudaStream_t yk_cuda_stream(yk_context *context, const yk_operation *operation)
{
    const int further = operation->kernel_stream;
    return yk_cuda_of(context)
        ->streams[further > 0 ? YK_STREAMS + further - 1 : (int)operation->stream];
}

/* Waits for the stream even after a failure, and gives the first failure. */
yk_status yk_cuda_finish(cudaStream_t stream, yk_status so_far);

/* Whether this address is in memory that yk_cuda_pin has pinned. */
bool yk_cuda_is_pinned(const void *address);

/* The members of yk_backend. A code's module is a CUmodule, and its functions are CUfunctions. */
yk_status yk_cuda_build(yk_context *context, const yk_build *build, yk_code *code);
yk_status yk_cuda_build_version(yk_context *context, const yk_kernel_info *kernel,
                                const yk_code *twin, yk_code *code);
void yk_cuda_release(yk_context *context, const yk_code *code);
void yk_cuda_pin(yk_context *context, void *data, int64_t bytes);
void yk_cuda_unpin(void *data);
void yk_cuda_destroy_operation(yk_operation *operation);
yk_status yk_cuda_select(yk_context *context);
yk_status yk_cuda_begin(yk_context *context, yk_operation *operation);
yk_status yk_cuda_end(yk_context *context, yk_operation *operation, yk_status so_far);
yk_status yk_cuda_await(yk_context *context, yk_operation *operation, const yk_operation *earlier);
bool yk_cuda_poll(yk_context *context, yk_operation *operation, yk_interval *time,
                  yk_status *status);
yk_status yk_cuda_launch(yk_context *context, yk_operation *operation, void *function,
                         const yk_arguments *arguments);
yk_status yk_cuda_launch_version(yk_context *context, yk_operation *operation, const yk_code *code,
                                 const yk_run *run, const yk_range *range, const yk_view *views);
yk_status yk_cuda_enqueue_copy(yk_context *context, yk_operation *operation, const yk_copy *copy);
bool yk_cuda_needs_staging(yk_context *context, const yk_copy *copy);

#endif
