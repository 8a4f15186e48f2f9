/* Yoke: write a loop or a task once, and run it on every core and accelerator.
 *
 * Every call that returns a yk_status sets yk_error_message() when it fails, and a refused call
 * changes nothing. Any threads may call between yk_init and yk_shutdown. They take turns, but one
 * that waits lets the others go on. A host task may call too, and what it submits are its children;
 * docs/tasks.md has the rules for both. A call from inside a kernel is refused.
 * A C++ exception from a function that Yoke calls becomes a status, with what() in its message.
 *
 * A struct that you fill in and that starts with its `size` may grow at its end. A later library
 * accepts the smaller one, and an earlier library refuses the larger. One that Yoke owns says so if
 * it may grow. All others keep their layout. */
#ifndef YOKE_H
#define YOKE_H

#include <yoke/algorithms.h>
#include <yoke/args.h>
#include <yoke/kernel.h>
#include <yoke/ranks.h>
#include <yoke/types.h>

YK_BEGIN_DECLS

/* The library's version, such as "0.1.0". */
YK_API const char *yk_version(void);

/* Whether this is the simulator's library. There no kernel runs, and arrays' values mean nothing.
 */
YK_API bool yk_is_simulated(void);
/* NULL if it is not. */
YK_API const char *yk_simulated_machine_name(void);

/* ---- The runtime ---- */

/* Start from YK_CONFIG_INIT. The YOKE_* variables in docs/environment.md override their members. */
typedef struct yk_config {
    size_t size;
    const char *devices;   /* such as "cpu:2,opencl:1"; NULL for every core and real accelerator */
    const char *scheduler; /* NULL for "auto"; only here may it be "starpu:NAME" */
    const char *grid;      /* of ranks, for arrays given none: "slab", "pencil", "2x0x1"; or NULL */
    const char *trace;     /* a .prv, .paje, .json or .dot file for yk_shutdown to write; or NULL */
    int div;               /* see yk_div */
    int thickness; /* of the cores' shell under the `box` scheduler, in iterations; 0 to learn it */
    yk_overlap overlap;
    bool prefetch;     /* a task's inputs travel to a device while the task before it runs */
    bool history;      /* what is learned is kept in the user's cache folder, for later runs */
    bool reproducible; /* on one kind of device, reductions give the same bits for any split */
    bool distribute;   /* under mpirun the ranks share the work, unless the program started MPI */
    bool report;       /* yk_shutdown prints a summary of the run on stderr */
    bool check;   /* kernels run slowly, checked against their accesses; see docs/checking.md */
    double ratio; /* see yk_ratio; YK_DEFAULT_RATIO takes it from the hardware */
    double weight_limit; /* seconds: `hpiww` gives no more to a worker with more weight than this */
    int64_t allow_fma;   /* if 1, multiply-adds may be fused, which changes the bits of results */
} yk_config;

#define YK_DEFAULT_RATIO (-1.0)
#define YK_CONFIG_INIT                                                                        \
    {                                                                                         \
        sizeof(yk_config), NULL, NULL, NULL, NULL, 10, 0, YK_OVERLAP_AUTO, true, true, false, \
            true, false, false, YK_DEFAULT_RATIO, 1e-3, 0                                     \
    }

/* YK_CONFIG_INIT as a function. `size` is sizeof(yk_config) as the caller knows it.
 * Errors: ARGUMENT for a size that no release has. */
YK_API yk_status yk_config_init(yk_config *config, size_t size);

/* Starts the workers. `config` may be NULL. A process has one runtime at a time. It changes the
 * environment and puts it back, so no other thread may use the environment meanwhile.
 * Errors: ARGUMENT for a bad configuration or variable, a name that is unknown, a device that is
 * not there or a trace that cannot be written; STATE if Yoke or StarPU is running already; FILE if
 * no temporary folder can be written; DEVICE or MEMORY if a device that the list needs cannot be
 * opened; DEVICE if StarPU cannot start; RANKS if a launcher has started several processes that
 * Yoke cannot join. */
YK_API yk_status yk_init(yk_runtime **runtime, const yk_config *config);
/* What yk_init_mpi in yoke/mpi.h calls. A Fortran handle is an integer in every MPI. */
YK_API yk_status yk_init_fortran_mpi(yk_runtime **runtime, const yk_config *config,
                                     int64_t communicator);

/* Finishes all work, returns every wrapped array to its owner, persistent ones too, and frees the
 * runtime and its arrays. It frees them even when it returns a failure, which is FILE if only the
 * trace could not be written. Accepts NULL. If STARPU_* variables are set, yk_init's rule on the
 * environment applies. An exit handler or a destructor may call it. A program that exits without it
 * has its pending work finished and its trace written; see docs/faults.md. */
YK_API yk_status yk_shutdown(yk_runtime *runtime);

/* Blocks until all submitted work is done and the wrapped arrays hold its results. You may then
 * read and write them, until you next submit a loop on them. Persistent and Yoke-created arrays
 * stay where they are. If a kernel or a device failed, this returns its status once to the thread
 * that waits first, and once to each other that had work under way. The loops that had not yet
 * started were cancelled, and what they and the failed loop would have written is undefined. In a
 * host task, it waits for that task's children alone. */
YK_API yk_status yk_wait(yk_runtime *runtime);

/* As yk_wait, but copies nothing back: wrapped arrays remain Yoke's. */
YK_API yk_status yk_wait_without_copying(yk_runtime *runtime);

/* As yk_wait, for the work on one box alone. A wrapped array's box is then yours again, until you
 * next submit work on it. Repeats that were launched together with that work are waited for too, as
 * they are by an acquire; see docs/repeats.md. */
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
/* Says that nothing will read the array's present values, so that they need not be stored or moved.
 * They are unspecified until they are written again. It does not wait. Errors: STATE for an
 * acquired box. */
YK_API yk_status yk_array_discard(yk_array *array);

/* Waits for the work on `box` alone (NULL for the whole array), brings it to host memory and gives
 * a view of it. Until it is released, loops that touch the box are refused. After YK_IN the devices
 * keep their copies. Errors: ACCESS for a box outside the array; a kernel's failure, as yk_wait. */
YK_API yk_status yk_array_acquire(yk_array *array, const yk_box *box, yk_mode mode, yk_view *view);
YK_API yk_status yk_array_release(yk_array *array, const yk_view *view);

/* Copy one element of the scalar's type out or in. They wait for the work on that scalar alone. */
YK_API yk_status yk_scalar_get(yk_array *scalar, void *value);
YK_API yk_status yk_scalar_set(yk_array *scalar, const void *value);

/* ---- Loops and tasks. Short ones that repeat run from cached plans; see docs/repeats.md ---- */

/* Submits `kernel` over `range`, split among the devices. The results are those of running all
 * submissions in order. It returns before the work is done, unless the body uses the program's
 * variables; docs/loops.md lists when else it blocks. Errors: ARGUMENT for arguments that do
 * not fit the kernel, a reversed range or a bad option; ACCESS for an access that is too small or
 * outside its array, or iterations that would conflict; STATE for an acquired box; BUILD, with the
 * faulty line; DEVICE if no device can run it; MEMORY; SCHEDULER for an invalid split. */
YK_API yk_status yk_for(yk_runtime *runtime, const yk_kernel *kernel, yk_box range, int arg_count,
                        const yk_arg *args);

/* As yk_for, but the range runs unsplit, on the one worker that the scheduler picks once the task
 * is ready. Its iterations must be independent, but may share a box, so it may write a yk_tile. It
 * blocks as yk_for does, and while enough tasks are in flight; see docs/tasks.md. */
YK_API yk_status yk_task(yk_runtime *runtime, const yk_kernel *kernel, yk_box range, int arg_count,
                         const yk_arg *args);

/* A host task. `views` has one entry per argument that is not an option. For a yk_int, yk_uint or
 * yk_real, `data` points to an int64_t, a uint64_t or a double. */
typedef yk_status (*yk_host_function)(const yk_view *views, void *context);

/* Submits a call of `function` on a core, as a task. There may be up to 62 arguments: values, and
 * accesses that follow no loop index, each wrapped in yk_in, yk_out or yk_inout. `context` is
 * passed on as it is. */
YK_API yk_status yk_call(yk_runtime *runtime, yk_host_function function, void *context,
                         int arg_count, const yk_arg *args);

/* Builds a kernel for the runtime's devices now, rather than at its first submission. */
YK_API yk_status yk_kernel_prepare(yk_runtime *runtime, const yk_kernel *kernel);

/* Makes a kernel at run time. `text` is C that defines the kernel `name` with YK_KERNEL or its kin,
 * after any shared blocks and macros; see docs/bindings.md. It needs no runtime, and the kernel
 * serves any. It waits for the system's C compiler, unless the kernel cache has the result.
 * yk_init's rule on the environment applies to it. Errors: BUILD, with the faulty line of `text`,
 * or if there is no compiler; ARGUMENT; MEMORY. */
YK_API yk_status yk_kernel_create(const yk_kernel **kernel, const char *name, const char *text);
/* Frees such a kernel, at yk_shutdown if Yoke is running. It does not wait, and what has been
 * submitted or recorded still runs. Accepts NULL. Errors: ARGUMENT for any other kernel. */
YK_API yk_status yk_kernel_destroy(const yk_kernel *kernel);

/* ---- Sequences: submissions that are recorded once and run often; see docs/sequences.md ---- */

typedef struct yk_sequence yk_sequence;

/* Until yk_record_end, this thread's loops, tasks and calls are checked and kept, but do not run.
 * Its waits, acquires and replays are refused meanwhile, since they could not be kept in order.
 * Errors: STATE if some thread is recording already. */
YK_API yk_status yk_record_begin(yk_runtime *runtime);
/* Ends the recording, even if it fails. */
YK_API yk_status yk_record_end(yk_runtime *runtime, yk_sequence **sequence);

/* Submits the sequence, with the results of making its submissions again. Values are those that
 * were recorded; Yoke scalars and arrays are read afresh. Access functions and host functions are
 * called again, so their contexts must last. It blocks as yk_for does. Errors: as yk_for, and
 * the submissions before the refused one then stand; STATE, with nothing submitted, for an acquired
 * box, or if one of its arrays has since been destroyed or made periodic. */
YK_API yk_status yk_replay(yk_sequence *sequence);
/* Frees it; its replays still run. yk_shutdown frees those that are left. Accepts NULL. */
YK_API yk_status yk_sequence_destroy(yk_sequence *sequence);

/* ---- What the runtime has, and what it did ---- */

/* The devices in use, cores first. The description lasts as long as the runtime; it is NULL for a
 * device that is not there. */
YK_API int yk_device_count(const yk_runtime *runtime);
YK_API const yk_device_info *yk_device_describe(const yk_runtime *runtime, int device);
/* The name of the scheduler for loops that name none. */
YK_API const char *yk_runtime_scheduler(const yk_runtime *runtime);

/* The runtime's clock, which never goes back. In the simulator it tells virtual time. */
YK_API double yk_seconds(const yk_runtime *runtime);

/* Totals since yk_init or yk_usage_reset, complete after a yk_wait. Yoke owns this, and may add
 * members at the end. */
typedef struct yk_usage {
    uint64_t iterations;
    uint64_t launches;
    double busy_seconds;  /* in kernels, and in copies within the device */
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

/* The same for a kernel, over all of this rank's devices. */
typedef struct yk_kernel_usage {
    const char *name;
    uint64_t launches;
    double seconds, flop; /* the operations are those that it declares */
} yk_kernel_usage;

/* In the order that the runtime met them; NULL after the last. No other thread may be submitting.
 */
YK_API const yk_kernel_usage *yk_kernel_usage_at(const yk_runtime *runtime, int index);
YK_API yk_status yk_usage_reset(yk_runtime *runtime);

/* ---- Traces; see docs/tracing.md. With several ranks, call these on all or on none. ---- */

/* Name a stretch of the program, and the work that is submitted in it. Phases nest, and do not wait
 * for their work. The name is copied. Errors: STATE for an end with no phase open. */
YK_API yk_status yk_phase_begin(yk_runtime *runtime, const char *name);
YK_API yk_status yk_phase_end(yk_runtime *runtime);

/* What is submitted between these two is left out of the trace and the summary. Call them after a
 * wait, for a clean cut. They do not nest, and they start no recording that is off. */
YK_API yk_status yk_trace_pause(yk_runtime *runtime);
YK_API yk_status yk_trace_resume(yk_runtime *runtime);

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
extern "C++" template <class Submit, class What, class Where>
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
