/* The runtime behind the public calls. */
#ifndef YOKE_API_RUNTIME_H
#define YOKE_API_RUNTIME_H

#include "base/lock.h"
#include "exec/executor.h"
#include "plan/distributed/ranks.h"
#include "plan/partition/history.h"
#include "trace/record/recorder.h"

#include <yoke.h>

/* A submitted batch, until it retires. */
typedef struct yk_flight {
    yk_batch batch;
    yk_history *history; /* NULL unless it is a task, or a round of a loop */
    yk_loop *loop;       /* a pass's last flight owns its loop */
    bool awaited;        /* the loop's next round waits for it */
    bool disturbed; /* a kernel build competed with it, so its timings are not to be learned from */
    bool observed;
    yk_batch_note *note; /* NULL unless it is to be recorded */
} yk_flight;

typedef struct yk_host_kernel yk_host_kernel;

struct yk_runtime {
    yk_lock *lock; /* guards all of this, and the arrays */
    yk_machine machine;
    yk_options defaults;
    bool checking; /* see yk_config.check */
    yk_planner planner;
    yk_engine *engine;
    yk_ranks *ranks; /* NULL if there is only one */
    yk_messages messages;
    yk_store *store; /* NULL if history is off */
    YK_VECTOR(yk_array *) arrays;
    uint64_t arrays_made;
    YK_VECTOR(yk_kernel_info *) kernels;
    YK_VECTOR(yk_host_kernel *) host_kernels;
    yk_histories histories;
    YK_VECTOR(yk_flight) flights; /* oldest first */
    YK_VECTOR(yk_sequence *) sequences;
    yk_sequence *recording; /* one of those, or NULL */
    uint64_t submissions;
    size_t tasks_without_paths;
    double returned_seconds[YK_MAX_MEMORIES]; /* see yk_history_observe */
    yk_usage usage[YK_MAX_WORKERS];
    struct yk_trace *trace;
    yk_recorder *recorder; /* the trace's, or NULL if nothing is recorded */
    uint64_t open_phases;
};

/* Begins a public call: refuses NULL, a call from inside a kernel and a broken runtime, and holds
 * the lock until the calling function returns. */
#define YK_ENTER(runtime)             \
    YK_ENTER_EVEN_IF_BROKEN(runtime); \
    YK_TRY(yk_runtime_check(runtime))
#define YK_ENTER_EVEN_IF_BROKEN(runtime)                                   \
    __attribute__((cleanup(yk_runtime_leave))) yk_runtime *entered = NULL; \
    YK_TRY(yk_runtime_enter(runtime, &entered))
#define YK_ENTER_ARRAY(array)                                   \
    if (!(array))                                               \
        return YK_FAIL(YK_ERROR_ARGUMENT, "the array is NULL"); \
    YK_ENTER((array)->runtime)

/* A process has one runtime. Claiming fails if it has one or is starting one, and clears `*place`
 * unless that holds it. Publishing NULL gives the claim up. */
yk_status yk_runtime_claim(yk_runtime **place);
void yk_runtime_publish(yk_runtime *runtime);

yk_status yk_runtime_enter(yk_runtime *runtime, yk_runtime **entered);
void yk_runtime_leave(yk_runtime **entered);
/* Refuses a runtime whose planner is broken. */
yk_status yk_runtime_check(const yk_runtime *runtime);

typedef enum yk_submission {
    YK_SUBMIT_LOOP,
    YK_SUBMIT_TASK,
    YK_SUBMIT_CALL
} yk_submission;

/* What yk_for, yk_task and yk_call do, once they have entered. */
yk_status yk_submit(yk_runtime *runtime, const yk_kernel *kernel, const yk_box *range,
                    int arg_count, const yk_arg *args, yk_submission what);
/* The rest of that, once the loop is made. It owns the loop, even if it fails. */
yk_status yk_submit_loop(yk_runtime *runtime, yk_loop *loop);

/* A rank's share of a submission. On success the runtime owns the loop. */
yk_status yk_submit_share(yk_runtime *runtime, yk_loop *loop);

/* Appends an empty flight to plan into. The pointer lasts until the next call that retires or
 * appends. */
yk_status yk_flight_begin(yk_runtime *runtime, yk_flight **flight);
/* Submits the newest flight if planning it succeeded, and returns the status. */
yk_status yk_flight_submit(yk_runtime *runtime, yk_status planned);

/* Waits for the `count` oldest flights. Then retires them, and any after them that have finished.
 */
void yk_flights_retire(yk_runtime *runtime, size_t count);
/* The same, with the reason that a trace gives for the wait. */
void yk_flights_retire_for(yk_runtime *runtime, size_t count, yk_wait_reason reason);
/* Waits for the newest flight alone. */
void yk_flight_wait(yk_runtime *runtime);
/* Blocks while too many flights are under way. */
void yk_flights_make_room(yk_runtime *runtime);
/* Waits until some round of that loop has timings that its scheduler has not had, and gives them.
 */
void yk_flights_await_timings(yk_runtime *runtime, const yk_history *history);
/* Has the tasks' paths brought up to date, if enough are new to make that worth while. */
void yk_flights_update_paths(yk_runtime *runtime, size_t enough);
/* Waits for everything, and returns the failure of a command, if there was one. */
yk_status yk_flights_drain(yk_runtime *runtime);

/* Frees an array that no command uses, with its pieces. */
void yk_array_discard(yk_array *array);
/* Waits until the host may use `box` of an array. A kernel's failure is returned, and stays for the
 * next wait. */
yk_status yk_array_await(yk_array *array, const yk_box *box, yk_mode mode);
/* The same, but it counts as that wait. */
yk_status yk_array_settle(yk_array *array, const yk_box *box, yk_mode mode);

#endif
