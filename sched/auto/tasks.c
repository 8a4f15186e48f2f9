/* `auto` for tasks. Tasks wait in one queue, most urgent first. When a worker asks, the policy
 * simulates where the first few tasks would finish soonest, and gives the worker the first task
 * that would go to it. So no task is bound to a worker before it can start, and a wrong estimate
 * costs one task. */
#include "../builtin.h"
#include "backlog.h"
#include "choice.h"

#include <math.h>

/* The most negative stall time, in units of a task's time on a core; and the part of the stall time
 * that is left after each worker has run a task. */
static const double most_saved_time = 8, stall_time_decay = 0.99;

static bool allows(const yk_pool *pool, const yk_ready_task *task, int worker)
{
    (void)pool;
    return yk_task_allows(task, worker);
}

/* With one memory there is nothing to estimate. */
static bool is_uniform(const yk_pool *pool)
{
    return pool->core_count == pool->worker_count;
}

/* What a worker has just written is still in its cache. That locality is worth more than the
 * critical path, as long as the remaining work is far longer than the path. */
static yk_ready_task *find_warm(const tasks_state *state, const yk_pool *pool, int worker)
{
    yk_ready_task *warm = state->workers[worker].warm;
    const yk_ready_task *first = state->backlog.first;
    if (!warm || warm->priority < first->priority ||
        (warm->path < first->path && 1.5 * first->path * pool->worker_count > pool->pending_work))
        return NULL;
    return is_uniform(pool) || (yk_task_suits(pool, warm, worker) &&
                                pool->missing_bytes(warm, worker, YK_INOUT) == 0)
               ? warm
               : NULL;
}

static yk_ready_task *first_allowed(const tasks_state *state, int worker)
{
    yk_ready_task *task = state->backlog.first;
    while (task && !yk_task_allows(task, worker))
        task = task->next;
    return task;
}

/* Estimates change between one worker's request and the next, so each worker could leave a task to
 * another, and then no event would make any of them ask again. */
static bool is_last_candidate(const tasks_state *state, const yk_pool *pool, int asker)
{
    for (int worker = 0; state->running == 0 && worker < pool->worker_count; worker++)
        if (worker != asker && state->tally.waiting[worker] > 0 && !state->workers[worker].declined)
            return false;
    return state->running == 0;
}

/* ---- The policy ---- */

static void forget_refusals(tasks_state *state, const yk_pool *pool)
{
    for (int worker = 0; !is_uniform(pool) && worker < pool->worker_count; worker++)
        state->workers[worker].declined = false;
}

static void sort_if_revised(tasks_state *state, const yk_pool *pool)
{
    if (state->revision != pool->revision)
        yk_backlog_sort(&state->backlog);
    state->revision = pool->revision;
}

static void ready(void *opaque, const yk_pool *pool, yk_ready_task *task)
{
    tasks_state *state = opaque;
    sort_if_revised(state, pool);
    yk_backlog_push(&state->backlog, task);
    yk_tally_add(&state->tally, pool, task, allows, 1);
    if (task->waker >= 0 && yk_task_allows(task, task->waker))
        state->workers[task->waker].warm = task;
    forget_refusals(state, pool);
}

static void update_predictions(tasks_state *state, const yk_pool *pool, const yk_ready_task *task,
                               int worker)
{
    worker_state *own = &state->workers[worker];
    yk_forecast forecast;
    yk_forecast_make(&state->speed_ratios, pool, task, &forecast);
    own->last_predicted = forecast.kernel[yk_site_of(pool, worker)];
    const double transfer = forecast.transfer[yk_site_of(pool, worker)],
                 arrival = pool->now + transfer;
    own->idle_seconds += own->idle_since > 0 ? pool->now - own->idle_since : 0;
    own->idle_seconds = transfer > 0 ? 0 : own->idle_seconds;
    own->idle_since = 0;
    own->took_at = pool->now;
    own->fetches = transfer > 0;
    own->link_free_at = task->mark == worker + 1 ? own->link_free_at
                                                 : fmax(own->link_free_at, pool->now) + transfer;
    own->free_at = (state->tally.holding[worker] > 0 ? fmax(own->free_at, arrival) : arrival) +
                   own->last_predicted;
}

static yk_ready_task *next(void *opaque, const yk_pool *pool, int worker)
{
    tasks_state *state = opaque;
    if (state->tally.waiting[worker] == 0)
        return NULL;
    sort_if_revised(state, pool);
    yk_ready_task *task = find_warm(state, pool, worker);
    if (!task && !is_uniform(pool))
        task = yk_choose_task(state, pool, worker);
    if (!task && (is_uniform(pool) || is_last_candidate(state, pool, worker)))
        task = first_allowed(state, worker);
    state->workers[worker].declined = !task;
    if (!task && state->tally.holding[worker] == 0 && state->workers[worker].idle_since == 0)
        state->workers[worker].idle_since = pool->now;
    if (!task)
        return NULL;
    yk_task_queue_remove(&state->backlog, task);
    if (task->waker >= 0 && state->workers[task->waker].warm == task)
        state->workers[task->waker].warm = NULL;
    yk_tally_add(&state->tally, pool, task, allows, -1);
    if (!is_uniform(pool))
        update_predictions(state, pool, task, worker);

    state->tally.holding[worker]++;
    state->running++;
    if (pool->prefetch && worker >= pool->core_count && !pool->workers[worker]->shares_the_cpu)
        yk_prefetch_tasks(state, pool, worker);
    return task;
}

static void update_stall_time(tasks_state *state, const yk_pool *pool, const yk_ready_task *task,
                              int worker, double seconds)
{
    const worker_state *own = &state->workers[worker];
    const double on_core = pool->core_count > 0 ? yk_task_seconds(pool, task, 0) : 0;
    if (worker >= pool->core_count)
        state->stall_time =
            fmax(state->stall_time - on_core, fmin(state->stall_time, -most_saved_time * on_core));
    else if (own->fetches)
        state->stall_time += fmax(0, pool->now - own->took_at - seconds);
    state->stall_time *= pow(stall_time_decay, 1.0 / pool->worker_count);
}

static void done(void *opaque, const yk_pool *pool, const yk_ready_task *task, int worker,
                 double seconds)
{
    tasks_state *state = opaque;
    state->tally.holding[worker]--;
    state->running--;
    /* The task that the worker took in advance starts now. */
    state->workers[worker].free_at = pool->now + state->workers[worker].last_predicted;
    forget_refusals(state, pool);
    if (is_uniform(pool))
        return;
    yk_speed_ratios_update(&state->speed_ratios, pool, task, worker);
    update_stall_time(state, pool, task, worker, seconds);
}

const yk_task_policy yk_tasks_auto = {
    .state_size = sizeof(tasks_state),
    .worker_state_size = sizeof(worker_state),
    .ready = ready,
    .next = next,
    .done = done,
};
