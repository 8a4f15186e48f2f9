/* History-based Predictive Instruction Window Weighting (section 3.2 of its paper), with workers
 * for threads and tasks for instructions. A task goes to the worker with the least cumulative
 * weight, and a worker above the limit gets none. A weight here runs from queue entry to
 * completion. The paper's weight ends at issue, but a worker is not free again until its task is
 * done. */
#include "builtin.h"
#include "window.h"

/* Idle workers all weigh nothing. Among idle workers, the one whose latest task was lightest
 * wins. */
static bool is_lighter(const yk_weights *one, const yk_weights *other)
{
    if (one->cumulative != other->cumulative)
        return one->cumulative < other->cumulative;
    return yk_weights_at(one, 0) < yk_weights_at(other, 0);
}

/* ICOUNT decides while any candidate's history is still filling. Workers that the task cannot go to
 * are ignored, or a worker that runs nothing would keep the others in warm-up for ever. */
static int choose(const yk_windows *windows, const yk_pool *pool, const yk_ready_task *task)
{
    int lightest = -1;
    for (int worker = 0; worker < pool->worker_count; worker++) {
        const yk_window *window = &windows->workers[worker];
        if (!yk_task_allows(task, worker) || !yk_window_is_open(window, pool->weight_limit))
            continue;
        if (!yk_weights_are_warm(&window->weights))
            return yk_windows_emptiest(windows, pool, task, pool->weight_limit);
        if (lightest < 0 || is_lighter(&window->weights, &windows->workers[lightest].weights))
            lightest = worker;
    }
    return lightest;
}

static void ready(void *state, const yk_pool *pool, yk_ready_task *task)
{
    yk_windows_enter(state, pool, task, choose(state, pool, task));
}

static void done(void *state, const yk_pool *pool, const yk_ready_task *task, int worker,
                 double seconds)
{
    (void)seconds;
    yk_windows_leave(state, pool, task, worker, pool->weight_limit);
}

static const yk_task_policy tasks = {
    .state_size = sizeof(yk_windows),
    .worker_state_size = sizeof(yk_window),
    .ready = ready,
    .next = yk_windows_next,
    .done = done,
};

const yk_scheduler yk_sched_hpiww = {
    .size = sizeof(yk_scheduler),
    .name = "hpiww",
    .summary = "the worker whose tasks weigh least, going by how long its latest ones took",
    .tasks = &tasks,
};
