/* The work in flight: batches and launches of cached plans. They retire in the order of planning,
 * under the runtime's lock, so that no command touches the planner. */
#ifndef YOKE_WINDOW_IN_FLIGHT_H
#define YOKE_WINDOW_IN_FLIGHT_H

#include "trace/record/recorder.h"
#include "window/plan_cache.h"

YK_BEGIN_DECLS

typedef struct yk_in_flight {
    yk_batch batch;              /* empty for a launch */
    yk_cached_plan *cached;      /* NULL unless it is a launch */
    yk_history *history;         /* NULL unless it is a task, or a round of a loop */
    yk_loop *loop;               /* a pass's last batch owns its loop */
    struct yk_open_chain *chain; /* that the batch runs and owns; or NULL */
    /* Another rank may hold back its part of a reduction until it has made this submission. */
    uint64_t held_until;
    const void *submitter; /* see yk_runtime; NULL if every wait for results counts it */
    bool awaited;          /* the loop's next round waits for it */
    bool disturbed; /* a kernel build competed with it, so its timings are not to be learned from */
    bool observed;
    bool ends_backlog;   /* it has finished, and so has all that its thread submitted before */
    yk_batch_note *note; /* NULL unless it is to be recorded */
} yk_in_flight;

/* Flushes the window, and appends an empty batch to plan into. The pointer lasts until the next
 * call that retires or appends. */
yk_status yk_in_flight_begin(yk_runtime *runtime, yk_in_flight **work);

/* The same without the flush, for what may pass a rank's open chain. */
yk_status yk_in_flight_append(yk_runtime *runtime, yk_in_flight **work);

/* Submits the newest batch if planning it succeeded, and returns the status. */
yk_status yk_in_flight_submit(yk_runtime *runtime, yk_status planned);

/* `stamps` has one entry for each submission, if there is a trace. */
yk_status yk_in_flight_launch(yk_runtime *runtime, yk_cached_plan *cached,
                              const yk_trace_stamp *stamps);

/* Waits for the `count` oldest, and tells a trace why. Then it retires them, and any after them
 * that have finished. Only a wait for results waits for what another rank may be holding back, and
 * for other threads' work, unless those have passed this call. */
void yk_in_flight_retire(yk_runtime *runtime, size_t count, yk_wait_reason reason);

/* Retires what has finished, and does not wait. */
void yk_in_flight_collect(yk_runtime *runtime);

/* Flushes the window, then waits for everything and retires it. A failure stays for the next wait.
 */
void yk_in_flight_finish(yk_runtime *runtime);

/* The same, but it returns the failure of a command, if there was one. Kernels may then run again,
 * unless a host task is calling. */
yk_status yk_in_flight_drain(yk_runtime *runtime);

/* Waits for the commands that `host` would follow. That is a join with one requirement, which is in
 * no batch and never runs. The window must be empty. */
yk_status yk_in_flight_wait_for_users(yk_runtime *runtime, yk_command *host);

/* Waits for the newest batch alone. */
void yk_in_flight_wait(yk_runtime *runtime);

/* These block while too much is under way: in all, and of launches. */
void yk_in_flight_limit(yk_runtime *runtime);
void yk_in_flight_limit_launches(yk_runtime *runtime, int most);

/* Waits until some round of that loop has timings that its scheduler has not had, and gives them.
 */
void yk_in_flight_await_timings(yk_runtime *runtime, const yk_history *history);

/* Has the tasks' paths brought up to date, if more than so many are new. */
void yk_in_flight_update_paths(yk_runtime *runtime, size_t enough);

YK_END_DECLS

#endif
