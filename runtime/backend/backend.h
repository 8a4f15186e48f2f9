/* What Yoke needs of each kind of accelerator. The code that CUDA and OpenCL share is in program.c,
 * operation.c, run.c and copy.c. */
#ifndef YOKE_BACKEND_BACKEND_H
#define YOKE_BACKEND_BACKEND_H

#include "backend/arguments.h"
#include "backend/cpu/c_compiler.h"
#include "backend/kernel_cache.h"
#include "backend/kernel_streams.h"
#include "backend/staging.h"
#include "plan/loop.h"

#include <yoke.h>

typedef struct yk_backend yk_backend;

/* A device has three in-order queues, which run beside one another. */
typedef enum yk_stream {
    YK_COMPUTE, /* kernels, and copies within the device */
    YK_UPLOAD,  /* from the host or a peer */
    YK_DOWNLOAD,
    YK_STREAMS
} yk_stream;

static inline yk_stream yk_stream_of(const yk_copy *copy)
{
    if (copy->from.memory == copy->to.memory)
        return YK_COMPUTE;
    return copy->to.memory == YK_HOST ? YK_DOWNLOAD : YK_UPLOAD;
}

/* What was enqueued for one run or one copy. */
typedef struct yk_operation yk_operation;

/* In seconds, on a device's clock. */
typedef struct yk_interval {
    double start, end;
} yk_interval;

/* A device buffer that the worker keeps for launches, and replaces when a larger one is needed. */
typedef struct yk_kept_buffer {
    void *buffer;
    int64_t bytes;
} yk_kept_buffer;

/* Something that a back end has compiled. */
typedef struct yk_code {
    void *module, *function;
    void *finish;           /* the finishing kernel of a body that reduces */
    int64_t resident_items; /* as many work-items as keep the device busy */
    int largest_group;      /* that it can be launched in */
} yk_code;

/* A generated program. */
typedef struct yk_build {
    const yk_kernel_info *kernel; /* NULL for a copier */
    const char *text;
    bool has_atomics;
    const yk_arguments *idle; /* with no kernel: NULL, or a launch that touches no memory */
} yk_build;

/* A buffer with room for some rows to be packed in, and then their list. One stream uses it. */
typedef struct yk_kept_list {
    uint64_t set; /* its number */
    yk_span listed;
    yk_stream stream;
    void *buffer;
    int64_t room, bytes;
    uint64_t sent_by, last_use; /* numbers of uses; 0 if the buffer does not have the list */
} yk_kept_list;

/* See row_copy.h. */
typedef struct yk_row_copier {
    yk_code code;
    bool was_tried;
    YK_VECTOR(yk_kept_list) lists;
    int64_t bytes;
    uint64_t uses, ended[YK_STREAMS]; /* of any list, and the latest that is over */
} yk_row_copier;

/* One open accelerator. Each back end's context starts with this. */
typedef struct yk_context {
    const yk_backend *backend;
    yk_device *device;
    yk_group_sizes group_sizes;
    yk_compile_mode compile_mode;
    yk_kernel_cache cache; /* each build uses a copy */
    yk_code copier;        /* a kernel for boxes with short rows, if the back end has built it */

    /* Only the worker uses the rest. */
    yk_kept_buffer workspace;
    yk_row_copier row_copier;
    /* Since the worker last cleared them: the driver has refused a kept buffer, and a kernel may
     * have been launched. */
    bool was_refused, has_launched;
    yk_staging_pool staging;
    yk_operation *spare_operations;
    int backlog[YK_STREAMS]; /* copies that are not yet wholly enqueued */
    double clock_offset;     /* from the device's clock to the host's */
    double last_end[YK_STREAMS];
    yk_kernel_streams kernel_streams;
} yk_context;

struct yk_backend {
    const yk_language *language;

    /* ---- For a submitting thread ---- */

    /* Adds this kind's devices, with StarPU's numbers as their ordinals. If there are none, it may
     * fail with the reason. */
    yk_status (*discover)(yk_machine *machine);
    /* Compiles a body with no device at hand, to see that it builds. NULL if the kind cannot. */
    yk_status (*check)(const yk_kernel_info *kernel, const char *target);
    /* Fails if a driver refuses a call with which StarPU lists devices, since StarPU would abort.
     * Only OpenCL has this. */
    yk_status (*check_drivers)(void);
    /* Sets the device's group size, and its peers among `machine`'s devices. It fails with
     * YK_ERROR_ARGUMENT only for a malformed variable. */
    yk_status (*open)(const yk_machine *machine, yk_device *device, yk_context **context);
    /* Accepts NULL. */
    void (*close)(yk_context *context);
    /* Whether StarPU has the device too, and the driver now refuses all calls, on which StarPU's
     * shutdown would abort. May be NULL. */
    bool (*is_lost)(yk_context *context);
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

    /* ---- For any threads at once ---- */

    /* Leaves nothing to compile at the first launch in groups of the default size. */
    yk_status (*build)(yk_context *context, const yk_build *build, yk_code *code);

    /* ---- For any thread, one at a time ---- */

    /* An allocation's buffer. A failure's message names the driver's call. */
    yk_status (*allocate)(yk_context *context, int64_t bytes, void **buffer);
    /* Kernels that are enqueued may still use the buffer. */
    void (*deallocate)(yk_context *context, void *buffer);

    /* ---- For the device's worker. In a steady loop, none of these waits for the device. ---- */

    /* Makes the device the calling thread's. `begin` does so too, if this has not. May be NULL. */
    yk_status (*select)(yk_context *context);
    /* These two only enqueue. The run or the copy, and all that it points to, lasts until `test`
     * has said that the operation is over. After a failure nothing is under way, and there is no
     * operation. A run's places are those of yk_run, and its scalars in host memory are ready. */
    yk_status (*run)(yk_context *context, const yk_program *program, const yk_run *run,
                     yk_operation **operation);
    yk_status (*copy)(yk_context *context, const yk_copy *copy, yk_operation **operation);
    /* Makes sure that the device starts on what has been enqueued. */
    void (*flush)(yk_context *context);
    /* For the oldest operation of a stream: returns false while it is under way. Otherwise this
     * completes its results in host memory, frees it, and sets `status` and the outcome's `start`,
     * `end` (on yk_clock_seconds's clock) and `bytes_moved` (across the link). */
    bool (*test)(yk_context *context, yk_operation *operation, yk_outcome *outcome,
                 yk_status *status);
    /* Has `wake` called, from any thread, once the operation is over. It is called at most once for
     * an operation. Returns false if the worker is to poll instead. No `wake` runs after `close`.
     */
    bool (*notify)(yk_context *context, yk_operation *operation, void (*wake)(void *argument),
                   void *argument);

    /* ---- For the shared code, on the device's worker ---- */

    size_t operation_bytes; /* of the back end's operation, which starts with a yk_operation */
    void (*destroy_operation)(yk_operation *operation); /* frees what the back end has added */
    /* These two bracket the calls that enqueue on the operation's stream. `end` is called even if
     * `begin` fails, and returns the first failure. After a failure `end` waits for the stream,
     * since the commands point into memory that is about to go. */
    yk_status (*begin)(yk_context *context, yk_operation *operation);
    yk_status (*end)(yk_context *context, yk_operation *operation, yk_status so_far);
    /* Has the operation's stream wait for an operation of another. NULL if all kernels are to have
     * one stream. */
    yk_status (*await)(yk_context *context, yk_operation *operation, const yk_operation *earlier);
    yk_status (*launch)(yk_context *context, yk_operation *operation, void *function,
                        const yk_arguments *arguments);
    yk_status (*launch_version)(yk_context *context, yk_operation *operation, const yk_code *code,
                                const yk_run *run, const yk_range *range, const yk_view *views);
    /* The copy's host side, if any, is in a staging buffer or does not need one. */
    yk_status (*enqueue_copy)(yk_context *context, yk_operation *operation, const yk_copy *copy);
    /* Whether the commands between the last `begin` and `end` are over. `time` is left alone if the
     * driver does not tell it. */
    bool (*poll)(yk_context *context, yk_operation *operation, yk_interval *time,
                 yk_status *status);
    /* For a copy to or from the host. */
    bool (*needs_staging)(yk_context *context, const yk_copy *copy);
    yk_status (*allocate_slab)(yk_context *context, yk_slab *slab);
    void (*free_slab)(yk_context *context, const yk_slab *slab);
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
 * variable replace them, tells the planner, and reads the settings of builds. */
yk_status yk_context_read_settings(yk_context *context, const char *variable, int64_t largest,
                                   bool has_atomics);
/* For a back end's `open`: makes the first workspace, which shows that the device has memory. */
yk_status yk_context_try_memory(yk_context *context);
/* For a back end's `close`: frees the copiers, the workspace, the staging buffers and the spare
 * operations. */
void yk_context_clear(yk_context *context);

/* The recipe of the code that a body gets first. */
yk_device_recipe yk_first_recipe(const yk_group_sizes *sizes, bool has_atomics, unsigned variant);
/* From any thread. After a failure `code` is empty. */
yk_status yk_context_build(yk_context *context, const yk_kernel_info *kernel,
                           const yk_device_recipe *recipe, yk_code *code);
/* Likewise, and it frees the text. */
yk_status yk_context_build_text(yk_context *context, const yk_build *build, char *text,
                                yk_code *code);
yk_status yk_context_build_copier(yk_context *context);
/* Between `begin` and `end`. The copier can reach both sides. */
yk_status yk_context_launch_copier(yk_context *context, yk_operation *operation,
                                   const yk_copy *copy);

/* Makes a kept buffer at least this large. Its contents do not last. */
yk_status yk_context_reserve(yk_context *context, yk_kept_buffer *kept, int64_t bytes);

#endif
