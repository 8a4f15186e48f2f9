#include "window.h"

bool yk_window_is_open(const yk_window *window, double limit)
{
    const yk_weights *weights = &window->weights;
    const bool gated = yk_weights_are_warm(weights) && (double)weights->cumulative / 1e9 > limit;
    return weights->tasks == 0 || (weights->tasks < YK_WINDOW_DEPTH && !gated);
}

int yk_windows_emptiest(const yk_windows *windows, const yk_pool *pool, const yk_ready_task *task,
                        double limit)
{
    int emptiest = -1, fewest = YK_WINDOW_DEPTH;
    for (int step = 0; step < pool->worker_count; step++) {
        const int worker = (windows->turn + step) % pool->worker_count;
        const yk_window *window = &windows->workers[worker];
        if (window->weights.tasks < fewest && yk_task_allows(task, worker) &&
            yk_window_is_open(window, limit)) {
            emptiest = worker;
            fewest = window->weights.tasks;
        }
    }
    return emptiest;
}

void yk_windows_enter(yk_windows *windows, const yk_pool *pool, yk_ready_task *task, int worker)
{
    if (worker < 0) {
        yk_task_queue_push(&windows->waiting, task);
        return;
    }
    task->stamp = pool->now;
    yk_task_queue_push(&windows->workers[worker].queue, task);
    yk_weights_enter(&windows->workers[worker].weights);
    windows->turn = worker + 1;
}

yk_ready_task *yk_windows_next(void *state, const yk_pool *pool, int worker)
{
    (void)pool;
    yk_windows *windows = state;
    return yk_task_queue_take(&windows->workers[worker].queue, worker);
}

/* A waiting task found all its windows closed, and only this window has changed, so there is no
 * other window to compare. */
void yk_windows_leave(yk_windows *windows, const yk_pool *pool, const yk_ready_task *task,
                      int worker, double limit)
{
    yk_window *window = &windows->workers[worker];
    yk_weights_leave(&window->weights, pool->now - task->stamp);
    while (yk_window_is_open(window, limit)) {
        yk_ready_task *admitted = yk_task_queue_take(&windows->waiting, worker);
        if (!admitted)
            return;
        yk_windows_enter(windows, pool, admitted, worker);
    }
}
