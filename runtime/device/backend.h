/* What Yoke needs of each kind of accelerator. */
#ifndef YOKE_DEVICE_BACKEND_H
#define YOKE_DEVICE_BACKEND_H

#include "plan/loop.h"

/* One open accelerator. `build` is called on the submitting thread, `run` and `copy` on its worker.
 */
typedef struct yk_context yk_context;

typedef struct yk_backend {
    /* Adds this kind's devices, with StarPU's numbers as their ordinals. */
    void (*discover)(yk_machine *machine);
    /* Once StarPU runs. It sets the device's group size. */
    yk_status (*open)(yk_device *device, yk_context **context);
    void (*close)(yk_context *context);
    /* Leaves nothing to compile at the first launch. */
    yk_status (*build)(yk_context *context, const yk_kernel_info *kernel, unsigned variant,
                       yk_program **program);
    void (*release)(yk_program *program);
    /* Both block until the device has finished. Arrays' views have their buffers filled in, and
     * reductions' views are on the host. */
    yk_status (*run)(yk_context *context, const yk_program *program, const yk_run *run,
                     const yk_view *views, uint64_t *bytes_moved);
    yk_status (*copy)(yk_context *context, const yk_copy *copy);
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
