/* What Yoke needs of each kind of accelerator. What the kinds have in common is built on this, in
 * program.c and run.c. */
#ifndef YOKE_BACKEND_BACKEND_H
#define YOKE_BACKEND_BACKEND_H

#include "backend/geometry.h"
#include "backend/meter.h"
#include "plan/loop.h"

#include <yoke.h>

typedef struct yk_backend yk_backend;

/* Whom to tell if work fails after it was left in the background. The thread's message has the
 * cause. */
typedef struct yk_errand {
    void (*fail)(void *subject, yk_status status);
    void *subject;
} yk_errand;

/* One open accelerator. Each back end's own context starts with this. */
typedef struct yk_context {
    const yk_backend *backend;
    yk_device *device;
    yk_group_sizes group_sizes;
    yk_meter meter;
    void *workspace; /* the worker's alone */
    int64_t workspace_bytes;
    yk_errand errand; /* the worker sets it before a run or a transfer */
    bool ran_astray;  /* a kernel's own inputs failed to arrive, so it may have written anywhere */
} yk_context;

/* Something that a back end has compiled. */
typedef struct yk_code {
    void *module, *function;
    int64_t most_groups; /* of a body: as many as keep the device busy */
} yk_code;

struct yk_backend {
    const yk_language *language;

    /* ---- For a submitting thread ---- */

    /* Adds this kind's devices, with StarPU's numbers as their ordinals. If there are none, it may
     * fail with the reason. */
    yk_status (*discover)(yk_machine *machine);
    /* Compiles a body with no device at hand, to see that it builds. NULL if the kind cannot. */
    yk_status (*check)(const yk_kernel_info *kernel, const char *target);
    /* Once StarPU runs. It sets the device's group size, and its peers among `machine`'s devices.
     */
    yk_status (*open)(const yk_machine *machine, yk_device *device, yk_context **context);
    /* Accepts NULL. */
    void (*close)(yk_context *context);
    /* Whether the driver now refuses all calls, on which StarPU's shutdown would abort. May be
     * NULL. */
    bool (*is_lost)(yk_context *context);
    /* Compiles a body's text, and leaves nothing to compile at the first launch. */
    yk_status (*build_body)(yk_context *context, const yk_kernel *kernel, const char *text,
                            int group_size, yk_code *code);
    /* Readies a hand-written version. `twin` is NULL, or the same code on an equal
     * device, whose binary it reuses. */
    yk_status (*build_version)(yk_context *context, const yk_kernel_info *kernel,
                               const yk_code *twin, yk_code *code);
    /* Accepts what a failed build has left. */
    void (*release)(yk_context *context, const yk_code *code);
    /* Makes an array's host memory faster to copy, for every device of the kind, if that can be
     * done. Unpinning accepts any address. Both may be NULL. */
    void (*pin)(yk_context *context, void *data, int64_t bytes);
    void (*unpin)(void *data);
    /* Adds to `usage` the transfers that have finished since the last call. */
    void (*collect)(yk_context *context, yk_usage *usage);

    /* ---- For the device's worker ---- */

    /* A piece's buffer. It succeeds with NULL if making room may help. Any thread may deallocate.
     * Both are NULL if StarPU is to do this. */
    yk_status (*allocate)(yk_context *context, int64_t bytes, void **buffer);
    void (*deallocate)(void *buffer);
    /* Lets StarPU see which background work has ended, once any failure is reported. Returns how
     * much is left. NULL if StarPU sees that by itself. */
    size_t (*poll)(yk_context *context, bool *any_ended);
    /* Arrays' views have their buffers filled in, and reductions' views are on the host. With
     * `in_background` it may return before the device has finished, and StarPU's queue then waits
     * for that. */
    yk_status (*run)(yk_context *context, const yk_program *program, const yk_run *run,
                     const yk_view *views, bool in_background, uint64_t *bytes_moved);
    /* Blocks until the device has finished. The source may be a piece on a peer. */
    yk_status (*copy)(yk_context *context, const yk_copy *copy);
    /* Moves a roaming piece, beside any kernel. It blocks if `pending` is NULL, or it fails.
     * Otherwise OpenCL may leave an event there, and CUDA finds there the stream to use. */
    yk_status (*transfer)(yk_context *context, const yk_copy *copy, void **pending);

    /* These two bracket the four below, which only enqueue. If `metered`, the launch counts against
     * transfers. After a failure the end always waits, since the commands point into memory that is
     * about to go. */
    void (*begin)(yk_context *context, bool metered);
    yk_status (*end)(yk_context *context, yk_status so_far, bool wait);
    /* Makes the workspace at least this large. Its contents do not last. */
    yk_status (*reserve)(yk_context *context, int64_t bytes);
    yk_status (*move_workspace)(yk_context *context, int64_t start, int64_t bytes, void *host,
                                bool upload);
    /* `buffers` has one entry per parameter. */
    yk_status (*launch_body)(yk_context *context, const yk_code *code, const yk_kernel *kernel,
                             const yk_geometry *geometry, void *const *buffers);
    yk_status (*launch_version)(yk_context *context, const yk_code *code, const yk_run *run,
                                const yk_view *views);
};

extern const yk_backend yk_opencl_backend, yk_cuda_backend;
const yk_backend *yk_simulated_backend_for(yk_device_kind kind);

/* NULL for the CPU, and for a kind that this build lacks. */
static inline const yk_backend *yk_backend_for(yk_device_kind kind)
{
#ifdef YK_SIMULATED
    return yk_simulated_backend_for(kind);
#endif
#ifdef YK_HAVE_OPENCL
    if (kind == YK_OPENCL)
        return &yk_opencl_backend;
#endif
#ifdef YK_HAVE_CUDA
    if (kind == YK_CUDA)
        return &yk_cuda_backend;
#endif
    (void)kind;
    return NULL;
}

/* For a back end's `open`, once the context has its default group sizes: lets the environment
 * variable replace them, and tells the planner. */
yk_status yk_context_settle_group_sizes(yk_context *context, const char *variable, int64_t largest);

#endif
