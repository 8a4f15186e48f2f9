/* Yoke: write a loop or a task once, and run it on every core and accelerator.
 *
 * Every call that returns a yk_status sets yk_error_message() when it fails, and a refused call
 * changes nothing. Any threads may call between yk_init and yk_shutdown. They take turns, so one
 * that waits holds up the others. A call from inside a kernel or a host task is refused. */
#ifndef YOKE_H
#define YOKE_H

#include <yoke/args.h>
#include <yoke/kernel.h>
#include <yoke/types.h>

YK_BEGIN_DECLS

/* The library's version, such as "0.1.0". */
YK_API const char *yk_version(void);

/* ---- The runtime ---- */

/* Start from YK_CONFIG_INIT. YOKE_DEVICES and YOKE_SCHED, when set, override their members. */
typedef struct yk_config {
    size_t size;
    const char *devices;   /* such as "cpu:2,opencl:1"; NULL for every core and real accelerator */
    const char *scheduler; /* NULL for "auto"; only here may it be "starpu:NAME" */
    double ratio;          /* see yk_ratio; YK_DEFAULT_RATIO takes it from the hardware */
    int div;               /* see yk_div */
    bool prefetch;         /* a task's inputs travel to a device while the task before it runs */
    double weight_limit; /* seconds: `hpiww` gives no more to a worker with more weight than this */
} yk_config;

#define YK_DEFAULT_RATIO (-1.0)
#define YK_CONFIG_INIT                                                  \
    {                                                                   \
        sizeof(yk_config), NULL, NULL, YK_DEFAULT_RATIO, 10, true, 1e-3 \
    }

/* Starts the workers. `config` may be NULL. A process has one runtime at a time. It sets a few
 * environment variables while it runs, so no other thread may use the environment meanwhile.
 * Errors: ARGUMENT for a bad configuration, a name that is unknown or a device that is not there;
 * STATE if Yoke or StarPU is running already; DEVICE if StarPU cannot start. */
YK_API yk_status yk_init(yk_runtime **runtime, const yk_config *config);

/* Finishes all work, returns every wrapped array to its owner, persistent ones too, and frees the
 * runtime and its arrays. It frees them even when it returns a failure. Accepts NULL. */
YK_API yk_status yk_shutdown(yk_runtime *runtime);

/* Blocks until all submitted work is done and the wrapped arrays hold its results. You may then
 * read and write them, until you next submit a loop on them. Persistent and Yoke-created arrays
 * stay where they are. If a kernel failed while it ran, this returns its status once, to whichever
 * thread waits first. The loops that had not yet started were cancelled, and what they and the
 * failed loop would have written is undefined. */
YK_API yk_status yk_wait(yk_runtime *runtime);

/* As yk_wait, but copies nothing back: wrapped arrays remain Yoke's. */
YK_API yk_status yk_wait_without_copying(yk_runtime *runtime);

/* As yk_wait, for the work on one box alone. A wrapped array's box is then yours again, until you
 * next submit work on it. */
YK_API yk_status yk_wait_for_box(yk_array *array, yk_box box);

/* ---- Arrays ---- */

/* Wraps the user's memory, which must outlive the array. Wraps whose address ranges overlap are
 * refused. */
YK_API yk_status yk_array_wrap(yk_runtime *runtime, yk_array **array, void *data, yk_type type,
                               yk_shape shape);
/* As yk_array_wrap, with the distance in elements between neighbours on each axis. The last is 1,
 * and each of the others at least spans the axis after it. */
YK_API yk_status yk_array_wrap_strided(yk_runtime *runtime, yk_array **array, void *data,
                                       yk_type type, yk_shape shape, yk_shape strides);
/* A new array of zeros, dense in host memory. Reach it with yk_array_acquire. */
YK_API yk_status yk_array_create(yk_runtime *runtime, yk_array **array, yk_type type,
                                 yk_shape shape);
/* A new array of one element, zero: for a reduction's result or a `value` parameter. */
YK_API yk_status yk_scalar_create(yk_runtime *runtime, yk_array **scalar, yk_type type);
/* Waits for the work on this array, returns it to its owner if it is wrapped, and frees it, even
 * when it fails. It returns a kernel's failure, and so does the next wait. Accepts NULL. */
YK_API yk_status yk_array_destroy(yk_array *array);

YK_API yk_shape yk_array_shape(const yk_array *array);
YK_API yk_type yk_array_type(const yk_array *array);

/* A name for messages. It is copied, and cut at 63 bytes. */
YK_API yk_status yk_array_set_name(yk_array *array, const char *name);
/* Kernels may then read past both ends of `axis`, and find the other end there. */
YK_API yk_status yk_array_set_periodic(yk_array *array, int axis);
/* A persistent array stays on the devices across yk_wait. Reach it with yk_array_acquire. */
YK_API yk_status yk_array_set_persistent(yk_array *array, bool persistent);

/* Waits for the work on `box` alone (NULL for the whole array), brings it to host memory and gives
 * a view of it. Until it is released, loops that touch the box are refused. After YK_IN the devices
 * keep their copies. Errors: ACCESS for a box outside the array; a kernel's failure, as yk_wait. */
YK_API yk_status yk_array_acquire(yk_array *array, const yk_box *box, yk_mode mode, yk_view *view);
YK_API yk_status yk_array_release(yk_array *array, const yk_view *view);

/* Copy one element of the scalar's type out or in. They wait for the work on that scalar alone. */
YK_API yk_status yk_scalar_get(yk_array *scalar, void *value);
YK_API yk_status yk_scalar_set(yk_array *scalar, const void *value);

/* ---- Loops and tasks ---- */

/* Submits `kernel` over `range`, split among the devices. The results are those of running all
 * submissions in order. It blocks only to build the kernel, while a few passes are already in
 * flight, or while the scheduler awaits its first timings. Errors: ARGUMENT for arguments that do
 * not fit the kernel, a reversed range or a bad option; ACCESS for an access outside its array or
 * iterations that would conflict; STATE for an acquired box; BUILD, with the compiler's log; DEVICE
 * if no device can run it; MEMORY; SCHEDULER for an invalid split. */
YK_API yk_status yk_for(yk_runtime *runtime, const yk_kernel *kernel, yk_box range, int arg_count,
                        const yk_arg *args);

/* As yk_for, but the range runs unsplit, on the one worker that the scheduler picks once the task
 * is ready. Its iterations must be independent, which is not checked, so it may write a yk_tile. It
 * blocks only to build the kernel, or while 1024 tasks are in flight. */
YK_API yk_status yk_task(yk_runtime *runtime, const yk_kernel *kernel, yk_box range, int arg_count,
                         const yk_arg *args);

/* A host task. `views` has one entry per argument that is not an option. For a yk_int, yk_uint or
 * yk_real, `data` points to an int64_t, a uint64_t or a double. */
typedef yk_status (*yk_host_function)(const yk_view *views, void *context);

/* Submits a call of `function` on a core, as a task. There may be up to 30 arguments: values, and
 * accesses that follow no loop index, each wrapped in yk_in, yk_out or yk_inout. `context` is
 * passed on as it is. */
YK_API yk_status yk_call(yk_runtime *runtime, yk_host_function function, void *context,
                         int arg_count, const yk_arg *args);

/* Builds a kernel for the runtime's devices now, rather than at its first submission. */
YK_API yk_status yk_kernel_prepare(yk_runtime *runtime, const yk_kernel *kernel);

/* ---- What the runtime has, and what it did ---- */

/* The devices in use, cores first. The description lasts as long as the runtime; it is NULL for a
 * device that is not there. */
YK_API int yk_device_count(const yk_runtime *runtime);
YK_API const yk_device_info *yk_device_describe(const yk_runtime *runtime, int device);
/* The name of the scheduler for loops that name none. */
YK_API const char *yk_runtime_scheduler(const yk_runtime *runtime);

/* Totals since yk_init or yk_usage_reset, complete after a yk_wait. Yoke owns this, and may add
 * members at the end. */
typedef struct yk_usage {
    uint64_t iterations;
    uint64_t launches;
    double busy_seconds;  /* in kernels and transfers */
    uint64_t bytes_moved; /* between this device and the host, both ways */
    /* CPU chunks that an accelerator's worker ran on its core in the accelerator's place */
    uint64_t host_iterations;
    double host_seconds;
    uint64_t uploads, downloads; /* of boxes, to and from this device */
    double transfer_seconds;
    double hidden_seconds; /* the part of that during which the device ran a kernel */
    uint64_t builds;       /* of kernels from source */
} yk_usage;

YK_API const yk_usage *yk_device_usage(const yk_runtime *runtime, int device);
YK_API yk_status yk_usage_reset(yk_runtime *runtime);

/* ---- What the machine has. This needs no runtime; yk_init's rule on the environment applies. ----
 */

typedef struct yk_survey yk_survey;

YK_API yk_status yk_survey_create(yk_survey **survey);
YK_API void yk_survey_destroy(yk_survey *survey);
/* The cores that this process may use, then the accelerators; NULL after the last. */
YK_API const yk_device_info *yk_survey_device(const yk_survey *survey, int index);
/* Sentences on hardware that this build cannot use; NULL after the last. */
YK_API const char *yk_survey_note(const yk_survey *survey, int index);

/* The schedulers' names and one-line summaries; NULL after the last. */
YK_API const char *yk_scheduler_name(int index);
YK_API const char *yk_scheduler_summary(int index);

YK_END_DECLS

/* YK_FOR(runtime, &kernel, YK_BOX(...), arguments and options...), YK_TASK likewise, and
 * YK_CALL(runtime, function, context, arguments and options...). */
#ifdef __cplusplus
template <class Submit, class What, class Where>
yk_status yk_submit_literal_(Submit submit, yk_runtime *runtime, What what, Where where,
                             std::initializer_list<yk_arg> args)
{
    return submit(runtime, what, where, static_cast<int>(args.size()), args.begin());
}
#define YK_SUBMIT_(submit, runtime, what, where, ...) \
    (yk_submit_literal_(submit, runtime, what, where, {__VA_ARGS__}))
#else
#define YK_SUBMIT_(submit, runtime, what, where, ...) \
    submit(runtime, what, where, YK_LENGTH_(yk_arg, __VA_ARGS__), (yk_arg[]){__VA_ARGS__})
#endif

#define YK_FOR(runtime, kernel, range, ...) YK_SUBMIT_(yk_for, runtime, kernel, range, __VA_ARGS__)
#define YK_TASK(runtime, kernel, range, ...) \
    YK_SUBMIT_(yk_task, runtime, kernel, range, __VA_ARGS__)
#define YK_CALL(runtime, function, context, ...) \
    YK_SUBMIT_(yk_call, runtime, function, context, __VA_ARGS__)

#endif
