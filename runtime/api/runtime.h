/* The runtime behind the public calls. */
#ifndef YOKE_API_RUNTIME_H
#define YOKE_API_RUNTIME_H

#include "algorithms/state.h"
#include "api/array_memory.h"
#include "base/lock.h"
#include "exec/executor.h"
#include "nested/timing.h"
#include "plan/distributed/ranks.h"
#include "plan/partition/history.h"
#include "window/in_flight.h"
#include "window/waiters.h"
#include "window/window.h"

#include <yoke.h>

typedef struct yk_host_kernel yk_host_kernel;

struct yk_runtime {
    yk_lock *lock;          /* guards all of this, and the arrays */
    struct yk_scope *scope; /* of the host task that holds the lock, or NULL; see nested/scope.h */
    const void *submitter;  /* stands for the program's thread that has entered last */
    yk_waiter *waiter;      /* of the present call, or NULL */
    yk_waiter *waiters;     /* of the calls that are blocked */
    bool is_reserved;       /* for a blocked call that has none, so only host tasks may enter */
    yk_machine machine;
    yk_options defaults;
    bool checking; /* see yk_config.check */
    bool allows_fma;
    yk_planner planner;
    yk_executor *executor;
    yk_ranks *ranks;      /* NULL if there is only one, and in a scope */
    int rank, rank_count; /* which are read without the lock */
    yk_messages messages;
    yk_store *store; /* NULL if history is off */
    YK_VECTOR(yk_array *) arrays;
    YK_VECTOR(yk_array *) borrowed; /* has room for them all; see yk_array.borrowed */
    yk_address_ranges addresses;
    yk_array_memory array_memory;
    uint64_t arrays_made;
    uint64_t other_arrays_made; /* by host tasks; and in a scope, by the program */
    yk_algorithm_state algorithms;
    YK_VECTOR(yk_kernel_info *) kernels;
    YK_VECTOR(yk_host_kernel *) host_kernels;
    YK_VECTOR(struct yk_kernel_twin *) kernel_twins; /* see safeguards.c */
    yk_histories histories;
    yk_submission_window window;
    YK_VECTOR(yk_in_flight) in_flight; /* oldest first */
    uint64_t retirements;              /* from that list, so far */
    int launches_in_flight;
    YK_VECTOR(yk_sequence *) sequences;
    yk_sequence *recording; /* one of those, or NULL */
    uint64_t submissions;
    size_t tasks_without_paths;
    double returned_seconds[YK_MAX_MEMORIES]; /* see yk_history_observe */
    yk_usage usage[YK_MAX_WORKERS];
    struct yk_trace *trace;
    yk_recorder *recorder; /* the trace's, or NULL if nothing is recorded */
    uint64_t open_phases;
    uint64_t child_submissions;
    yk_child_timings child_timings;
};

/* Begins a public call: refuses NULL, a call from inside a kernel and a broken runtime, and holds
 * the lock until the calling function returns, except while it blocks; see window/waiters.h. */
#define YK_ENTER(runtime)             \
    YK_ENTER_EVEN_IF_BROKEN(runtime); \
    YK_TRY(yk_runtime_check(runtime))
#define YK_ENTER_EVEN_IF_BROKEN(runtime)                                   \
    __attribute__((cleanup(yk_runtime_leave))) yk_runtime *entered = NULL; \
    YK_TRY(yk_runtime_enter(runtime, &entered))
/* A host task may make such a call only on an array that it has made. */
#define YK_ENTER_ARRAY(array)     \
    YK_ENTER_FOR_ELEMENTS(array); \
    YK_TRY(yk_array_check_owner(array))
/* It may make such a call on its own boxes too, which yk_array_await checks. */
#define YK_ENTER_FOR_ELEMENTS(array)                            \
    if (!(array))                                               \
        return YK_FAIL(YK_ERROR_ARGUMENT, "the array is NULL"); \
    YK_TRY(yk_runtime_require_running());                       \
    YK_ENTER((array)->runtime);                                 \
    yk_waiters_outlast_passes((array)->runtime, array)
/* Lets other threads in while this call's next yk_array_await blocks. */
#define YK_LET_OTHERS_IN(awaited)                                               \
    yk_waiter waiter = {.args = &(yk_arg){.array = (awaited)}, .arg_count = 1}; \
    yk_waiter_set((awaited)->runtime, &waiter)

/* A process has one runtime. Claiming fails if it has one or is starting one, and clears `*place`
 * unless that holds it. Publishing NULL gives the claim up. */
yk_status yk_runtime_claim(yk_runtime **place);
void yk_runtime_publish(yk_runtime *runtime);

/* Before an array or a sequence is looked at, since a shutdown frees them. */
yk_status yk_runtime_require_running(void);
yk_status yk_runtime_enter(yk_runtime *runtime, yk_runtime **entered);
void yk_runtime_leave(yk_runtime **entered);
/* For an idle worker; see yk_window_hook. */
void yk_runtime_flush_if_free(void *context, double seconds);

/* Refuses a runtime whose planner is broken. */
yk_status yk_runtime_check(const yk_runtime *runtime);

/* For a call that only the program may make. */
yk_status yk_refuse_in_host_task(const yk_runtime *runtime);

/* Whether the present caller has made the array: the program, or a host task. */
static inline bool yk_runtime_has_array(const yk_runtime *runtime, const yk_array *array)
{
    return array->index < runtime->arrays.count && runtime->arrays.items[array->index] == array;
}

yk_status yk_array_check_owner(const yk_array *array);

/* Grows with every submission. */
static inline uint64_t yk_work_so_far(const yk_runtime *runtime)
{
    return runtime->planner.planned + runtime->window.added;
}

/* For a thread that has let others in, from when there was so much work. */
void yk_thread_resume(const yk_runtime *runtime, uint64_t work);

/* What yk_wait and yk_wait_without_copying do, once they have entered. */
yk_status yk_runtime_finish(yk_runtime *runtime, bool returns_wrapped_arrays);

/* What yk_for, yk_task and yk_call do, once they have entered. */
yk_status yk_submit(yk_runtime *runtime, const yk_submission_args *arguments);

/* The same for a call that does nothing else, and so lets other threads in while it is held back.
 */
yk_status yk_submit_among_others(yk_runtime *runtime, const yk_submission_args *arguments);

/* The first part of that for a new submission: fits the arguments to the kernel. */
yk_status yk_submission_create_loop(yk_runtime *runtime, const yk_submission_args *arguments,
                                    yk_loop **loop);

/* The runtime owns the share, even after a failure. `key` is that of the whole loop, or NULL; it is
 * changed.
 */
yk_status yk_submit_share(yk_runtime *runtime, const yk_loop *whole, yk_loop *share, yk_key *key);

/* Submits a loop that the library has made for this rank alone, with no checks. The runtime owns
 * it, even after a failure. With several ranks, a trace shows `traced` in its place; or it counts
 * as part of the submission under way, if there is one. */
yk_status yk_submit_unchecked(yk_runtime *runtime, yk_loop *loop, const yk_loop *traced);

/* Notes that Yoke uses an array, which goes back to its owner at the next wait if it is wrapped. */
static inline void yk_array_borrow(yk_array *array)
{
    array->used = true;
    if (array->wrapped && !array->borrowed) {
        array->borrowed = true;
        array->runtime->borrowed.items[array->runtime->borrowed.count++] = array;
    }
}

static inline bool yk_devices_may_be_busy(const yk_runtime *runtime)
{
    return runtime->machine.device_count > runtime->machine.core_count &&
           !yk_executor_is_all_short(runtime->executor);
}

/* Refuses a shape that no array can have. */
yk_status yk_array_check_shape(yk_type type, const yk_shape *shape);
/* Frees an array that no command uses, with its allocations. */
void yk_array_remove(yk_runtime *runtime, yk_array *array);
/* Waits until the host may use `box` of an array. A kernel's failure is returned, and stays for the
 * next wait. */
yk_status yk_array_await(yk_array *array, const yk_box *box, yk_mode mode);
/* The same, but it counts as that wait. */
yk_status yk_array_settle(yk_array *array, const yk_box *box, yk_mode mode);

#endif
