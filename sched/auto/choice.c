#include "choice.h"

#include <math.h>

enum {
    LOOKAHEAD = 16
};

/* A task whose data is local may overtake a task whose path is not far longer. */
static const double similar_path = 0.3;
/* A slow worker delays whatever waits for its task, so the lost time counts this many times. */
static const double delay_weight = 3;
/* In units of a task's time on a core. */
static const double tolerated_stall_time = 2;
/* Factors on a guessed time. The guess is optimistic only for an idle worker's first task. */
static const double untimed_first_task = 0.9, untimed_second_task = 1.5;
/* Used until a task's chain is known, since data is seldom used just once. */
static const double guessed_followers = 4;
/* In a wavefront every chain waits for its neighbours, so little of a chain's slack can be spent at
 * once. */
static const double usable_slack_tasks = 3;

/* ---- Estimates ---- */

typedef struct projection {
    const tasks_state *state;
    const yk_pool *pool;
    int worker_count;
    double busy_for[YK_MAX_WORKERS]; /* seconds from now */
} projection;

static double kernel_seconds(const projection *view, const yk_forecast *forecast, int worker)
{
    const int site = yk_site_of(view->pool, worker);
    if (forecast->timed[site])
        return forecast->kernel[site];
    return forecast->kernel[site] *
           (view->busy_for[worker] > 0 ? untimed_second_task : untimed_first_task);
}

/* Seconds from now. A real accelerator fetches while its previous kernel runs. */
static double finish_on(const projection *view, const yk_forecast *forecast, int worker)
{
    const bool fetches_ahead =
        worker >= view->pool->core_count && !view->pool->workers[worker]->shares_the_cpu;
    const double busy_for = view->busy_for[worker];
    const double transfer = forecast->transfer[yk_site_of(view->pool, worker)];
    return (fetches_ahead ? fmax(busy_for, transfer) : busy_for + transfer) +
           kernel_seconds(view, forecast, worker);
}

/* How long the task's chain could be delayed without delaying the run. */
static double slack_of(const yk_pool *pool, const yk_ready_task *task, const yk_forecast *forecast)
{
    if (task->followers < 0 || task->path == 0)
        return 0;
    const double chain =
        fmin(task->followers + 1, usable_slack_tasks) * forecast->kernel[forecast->fastest];
    return chain * fmax(0, pool->pending_work / forecast->speed / task->path - 1);
}

/* Data that moves usually has to move back. But a worker that has been idle for as long as the move
 * takes has too few of the chains, so its penalty is reduced. */
static double moving_penalty(const projection *view, const yk_forecast *forecast, int worker,
                             bool evens_out)
{
    const int site = yk_site_of(view->pool, worker);
    const worker_state *own = &view->state->workers[worker];
    const double idle_seconds =
        own->idle_seconds + (own->idle_since > 0 ? view->pool->now - own->idle_since : 0);
    const double transfer = forecast->transfer[site];
    return transfer + forecast->leaving[site] / 2 -
           (evens_out ? fmin(2 * transfer, idle_seconds) : 0);
}

/* By how much a slower worker would hold up the task's successors. On the fastest accelerator, the
 * task would have to wait its turn. */
static double delay_of(const projection *view, const yk_ready_task *task,
                       const yk_forecast *forecast, double slower)
{
    const int site = forecast->fastest;
    const double queued = site > 0 ? view->busy_for[view->pool->core_count + site - 1] : 0;
    return fmax(0, slower - queued - slack_of(view->pool, task, forecast));
}

/* What a choice costs beyond the task's own finish time. A slow worker may delay the task's
 * successors, which then either run slowly too or pay to move the data. */
static double penalty_on(const projection *view, const yk_ready_task *task,
                         const yk_forecast *forecast, int worker)
{
    const double followers = task->followers < 0 ? guessed_followers : task->followers;
    const double slower = fmax(0, forecast->kernel[yk_site_of(view->pool, worker)] -
                                      1.5 * forecast->kernel[forecast->fastest]);
    const double delay = followers > 0 ? delay_of(view, task, forecast, slower) : 0;
    if (delay == 0)
        return moving_penalty(view, forecast, worker, followers > 0);
    return moving_penalty(view, forecast, worker, false) + (delay_weight - 1) * delay +
           fmin(followers * slower, 2 * forecast->transfer[forecast->fastest]);
}

/* A task that has overrun its estimate is expected to go on for as long again. */
static void start_projection(const tasks_state *state, const yk_pool *pool, projection *view)
{
    view->state = state;
    view->pool = pool;
    view->worker_count = pool->worker_count;
    for (int worker = 0; worker < view->worker_count; worker++)
        view->busy_for[worker] = state->tally.holding[worker] > 0
                                     ? fabs(state->workers[worker].free_at - pool->now) + 1e-9
                                     : 0;
}

/* A device that copies only between its kernels can stall the cores for longer than the time it
 * saves them. Such a device then gets only tasks whose data the cores would have to fetch from
 * it. */
static bool does_not_pay(const tasks_state *state, const yk_pool *pool, const yk_ready_task *task,
                         int worker)
{
    if (worker < pool->core_count || pool->core_count == 0 || !yk_task_allows(task, 0))
        return false;
    const double on_core = yk_task_seconds(pool, task, 0);
    return on_core > 0 && state->stall_time > tolerated_stall_time * on_core &&
           (pool->missing_bytes(task, worker, YK_IN) > 0 ||
            pool->missing_bytes(task, 0, YK_IN) == 0);
}

/* ---- Choosing ---- */

/* Tentatively assigns the task to the worker that would finish it first. The asking worker wins a
 * tie. */
static int assign_tentatively(projection *view, const yk_ready_task *task, int asker)
{
    const yk_pool *pool = view->pool;
    yk_forecast forecast;
    yk_forecast_make(&view->state->speed_ratios, pool, task, &forecast);
    int best = -1;
    double least = INFINITY, best_finish = 0;
    for (int worker = 0; worker < view->worker_count; worker++) {
        if (!yk_task_allows(task, worker) || does_not_pay(view->state, pool, task, worker))
            continue;
        const double finish = finish_on(view, &forecast, worker);
        const double cost = finish + penalty_on(view, task, &forecast, worker);
        if (best < 0 || cost < least || (cost == least && worker == asker)) {
            least = cost;
            best_finish = finish;
            best = worker;
        }
    }
    if (best >= 0)
        view->busy_for[best] = best_finish + 1e-9;
    return best;
}

bool yk_task_suits(const yk_pool *pool, const yk_ready_task *task, int worker)
{
    const double own = yk_task_seconds(pool, task, worker);
    bool suited = yk_task_allows(task, worker) && own > 0;
    for (int other = pool->core_count - (pool->core_count > 0);
         suited && other < pool->worker_count; other++) {
        const double seconds = yk_task_seconds(pool, task, other);
        suited = seconds == 0 || own < 2 * seconds;
    }
    return suited;
}

static yk_ready_task *prefer_local(const yk_pool *pool, yk_ready_task *task, int asker)
{
    double least = yk_transfer_seconds(pool, task, asker);
    yk_ready_task *best = task, *other = task->next;
    for (int looked = 0; least > 0 && other && looked < LOOKAHEAD; looked++, other = other->next) {
        if (other->priority < task->priority || other->path < similar_path * task->path)
            break;
        const bool fits = other->kind == task->kind || yk_task_suits(pool, other, asker);
        const double wait = fits ? yk_transfer_seconds(pool, other, asker) : least;
        if (wait < least) {
            least = wait;
            best = other;
        }
    }
    return best;
}

/* What a task would cost on the asking worker, or infinity if the other workers would finish it
 * sooner. */
static double cost_of_helping(const projection *view, const yk_ready_task *task, int asker,
                              double horizon)
{
    const int site = yk_site_of(view->pool, asker);
    yk_forecast forecast;
    yk_forecast_make(&view->state->speed_ratios, view->pool, task, &forecast);
    const double cost =
        finish_on(view, &forecast, asker) + penalty_on(view, task, &forecast, asker);
    const bool has_time = view->busy_for[asker] == 0 &&
                          2 * cost < slack_of(view->pool, task, &forecast) &&
                          4 * forecast.transfer[site] < forecast.kernel[site];
    return cost < horizon || has_time ? cost : INFINITY;
}

/* A slow worker is assigned none of the first few tasks. But if a long backlog will keep the other
 * workers busy, or a task has slack, the slow worker takes the cheapest of the least urgent
 * tasks. */
static yk_ready_task *choose_less_urgent(const projection *view, int asker)
{
    const yk_task_queue *backlog = &view->state->backlog;
    double horizon = 0, least = INFINITY;
    for (int worker = 0; backlog->length > LOOKAHEAD && worker < view->pool->worker_count; worker++)
        if (worker != asker)
            horizon = fmax(horizon, view->busy_for[worker] * (double)backlog->length / LOOKAHEAD);
    yk_ready_task *best = NULL, *task = backlog->last;
    for (int looked = 0; task && looked < LOOKAHEAD; task = task->previous) {
        if (!yk_task_allows(task, asker))
            continue;
        looked++;
        const double cost = does_not_pay(view->state, view->pool, task, asker)
                                ? INFINITY
                                : cost_of_helping(view, task, asker, horizon);
        if (cost < least) {
            least = cost;
            best = task;
        }
    }
    return best;
}

/* A worker that is slow at one kind of task may be fast at another. The worker is timed on a task
 * that is not urgent, once the backlog is long enough to hide a slow attempt. */
static yk_ready_task *find_probe(const tasks_state *state, const yk_pool *pool, int asker)
{
    const int site = yk_site_of(pool, asker);
    yk_ready_task *task = state->tally.holding[asker] > 0 ? NULL : state->backlog.last;
    for (int looked = 0; task && looked < LOOKAHEAD; looked++, task = task->previous) {
        if (!yk_task_allows(task, asker) || yk_task_seconds(pool, task, asker) > 0)
            continue;
        yk_forecast forecast;
        yk_forecast_make(&state->speed_ratios, pool, task, &forecast);
        const double slowness =
            (forecast.kernel[site] + forecast.transfer[site]) / forecast.kernel[forecast.fastest];
        return forecast.timed[forecast.fastest] &&
                       (double)state->backlog.length > 2 * slowness * (pool->worker_count - 1)
                   ? task
                   : NULL;
    }
    return NULL;
}

yk_ready_task *yk_choose_task(const tasks_state *state, const yk_pool *pool, int asker)
{
    yk_ready_task *task = find_probe(state, pool, asker);
    if (task)
        return task;
    projection view;
    start_projection(state, pool, &view);
    task = state->backlog.first;
    for (int assigned = 0; task && assigned < LOOKAHEAD; assigned++, task = task->next)
        if (assign_tentatively(&view, task, asker) == asker)
            return prefer_local(pool, task, asker);
    return choose_less_urgent(&view, asker);
}

void yk_prefetch_tasks(tasks_state *state, const yk_pool *pool, int worker)
{
    worker_state *own = &state->workers[worker];
    projection view;
    start_projection(state, pool, &view);
    yk_ready_task *task = state->backlog.first;
    for (int assigned = 0;
         task && assigned < LOOKAHEAD && own->link_free_at <= own->free_at + own->last_predicted;
         assigned++, task = task->next) {
        const double transfer = task->mark == 0 ? yk_transfer_seconds(pool, task, worker) : 0;
        if (assign_tentatively(&view, task, worker) != worker || transfer == 0)
            continue;
        pool->prefetch(task, worker);
        task->mark = worker + 1;
        task->stamp = own->link_free_at = fmax(own->link_free_at, pool->now) + transfer;
    }
}
