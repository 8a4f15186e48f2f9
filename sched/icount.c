/* ICOUNT, the baseline of the HPIWW paper: every weight is 1, so a task goes to the worker that has
 * the fewest tasks. Only the window's depth holds tasks back. */
#include "builtin.h"
#include "window.h"

#include <math.h>

static void ready(void *state, const yk_pool *pool, yk_ready_task *task)
{
    yk_windows_enter(state, pool, task, yk_windows_emptiest(state, pool, task, INFINITY));
}

static void done(void *state, const yk_pool *pool, const yk_ready_task *task, int worker,
                 double seconds)
{
    (void)seconds;
    yk_windows_leave(state, pool, task, worker, INFINITY);
}

static const yk_task_policy tasks = {
    .state_size = sizeof(yk_windows),
    .worker_state_size = sizeof(yk_window),
    .ready = ready,
    .next = yk_windows_next,
    .done = done,
};

const yk_scheduler yk_sched_icount = {
    .size = sizeof(yk_scheduler),
    .name = "icount",
    .summary = "the worker with the fewest tasks",
    .tasks = &tasks,
};
