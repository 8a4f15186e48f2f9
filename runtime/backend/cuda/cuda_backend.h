/* What the files of the CUDA back end share. */
#ifndef YOKE_BACKEND_CUDA_CUDA_BACKEND_H
#define YOKE_BACKEND_CUDA_CUDA_BACKEND_H

#include "backend/backend.h"
#include "backend/cuda/cuda_calls.h"

enum {
    YK_STAGING_BYTES = 4 << 20
};

typedef struct yk_cuda {
    yk_context base;
    CUdevice id;
    CUcontext context; /* the device's primary one, which the runtime and StarPU use too */
    int capability;    /* such as 80 */
    int multiprocessors;
    size_t largest_pitch;
    yk_code copier;            /* packs, unpacks and copies boxes */
    cudaStream_t spare_stream; /* for blocking work that StarPU gives no stream */

    /* The worker's alone. */
    void *staging; /* pinned host memory, which kernels reach by the same address */
    bool metered;
    yk_marks marks; /* of the launch since the last beginning */
} yk_cuda;

static inline yk_cuda *yk_cuda_of(yk_context *context)
{
    return (yk_cuda *)context;
}

/* Records a new event. Where that fails it gives NULL, and only a time is lost. */
void *yk_cuda_mark(cudaStream_t stream);
extern const yk_mark_reader yk_cuda_mark_reader;

/* Compiles a text whose kernel is YK_ENTRY_NAME, and loads it on the device. */
yk_status yk_cuda_load(const yk_cuda *cuda, const char *text, int group_size, yk_code *code);
yk_status yk_cuda_load_copier(yk_cuda *cuda);
yk_status yk_cuda_launch(const yk_code *code, int64_t groups, int group_size, cudaStream_t stream,
                         void **arguments);

/* Whether this address is in memory that yk_cuda_pin has pinned. */
bool yk_cuda_is_pinned(const void *address);

/* The members of yk_backend. A code's module is a CUmodule, and its function a CUfunction. */
yk_status yk_cuda_build_body(yk_context *context, const yk_kernel *kernel, const char *text,
                             int group_size, yk_code *code);
yk_status yk_cuda_build_version(yk_context *context, const yk_kernel_info *kernel,
                                const yk_code *twin, yk_code *code);
void yk_cuda_release(yk_context *context, const yk_code *code);
void yk_cuda_pin(yk_context *context, void *data, int64_t bytes);
void yk_cuda_unpin(void *data);
yk_status yk_cuda_copy(yk_context *context, const yk_copy *copy);
yk_status yk_cuda_transfer(yk_context *context, const yk_copy *copy, void **stream);
void yk_cuda_begin(yk_context *context, bool metered);
yk_status yk_cuda_end(yk_context *context, yk_status so_far, bool wait);
yk_status yk_cuda_reserve(yk_context *context, int64_t bytes);
yk_status yk_cuda_move_workspace(yk_context *context, int64_t start, int64_t bytes, void *host,
                                 bool upload);
yk_status yk_cuda_launch_body(yk_context *context, const yk_code *code, const yk_kernel *kernel,
                              const yk_geometry *geometry, void *const *buffers);
yk_status yk_cuda_launch_version(yk_context *context, const yk_code *code, const yk_run *run,
                                 const yk_view *views);

/* Waits for the stream even after a failure, and gives the first failure. */
yk_status yk_cuda_finish(cudaStream_t stream, yk_status so_far);

#endif
