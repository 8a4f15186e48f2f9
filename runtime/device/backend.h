/* What Yoke needs of each kind of accelerator. */
#ifndef YOKE_DEVICE_BACKEND_H
#define YOKE_DEVICE_BACKEND_H

#include "plan/loop.h"

#include <yoke.h>

/* One open accelerator. Its worker calls `run`, `copy` and `transfer`, and a submitting thread the
 * rest.
 */
typedef struct yk_context yk_context;

typedef struct yk_backend {
    /* Adds this kind's devices, with StarPU's numbers as their ordinals. */
    void (*discover)(yk_machine *machine);
    /* Once StarPU runs. It sets the device's group size. */
    yk_status (*open)(yk_device *device, yk_context **context);
    void (*close)(yk_context *context);
    /* Leaves nothing of a body to compile at the first launch. `twin` is NULL, or the same program
     * on an equal device, whose binary it reuses. */
    yk_status (*build)(yk_context *context, const yk_kernel_info *kernel, unsigned variant,
                       const yk_program *twin, yk_program **program);
    void (*release)(yk_program *program);
    /* Arrays' views have their buffers filled in, and reductions' views are on the host. With
     * `in_background` it may return before the device has finished, and StarPU's queue then waits
     * for that. */
    yk_status (*run)(yk_context *context, const yk_program *program, const yk_run *run,
                     const yk_view *views, bool in_background, uint64_t *bytes_moved);
    /* Blocks until the device has finished. */
    yk_status (*copy)(yk_context *context, const yk_copy *copy);
    /* Moves a roaming piece, beside any kernel. It blocks if `event` is NULL, or it fails. */
    yk_status (*transfer)(yk_context *context, const yk_copy *copy, void **event);
    /* Adds to `usage` the transfers that have finished since the last call. */
    void (*collect)(yk_context *context, yk_usage *usage);
} yk_backend;

extern const yk_backend yk_opencl_backend;

/* NULL for the CPU, and for a kind that this build lacks. */
static inline const yk_backend *yk_backend_for(yk_device_kind kind)
{
#ifdef YK_HAVE_OPENCL
    if (kind == YK_OPENCL)
        return &yk_opencl_backend;
#endif
    (void)kind;
    return NULL;
}

#endif
