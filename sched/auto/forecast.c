#include "forecast.h"

#include "../nominal.h"

/* On a core, for a kernel that declares no cost. */
static const double guessed_seconds = 1e-3;
/* With each task that other workers finish, the slowdown of an unused device shrinks by this
 * factor. */
static const double slowdown_decay = 0.99;

static int site_count(const yk_pool *pool)
{
    return pool->worker_count - pool->core_count + 1;
}

/* A worker of the site that may run the task, or -1. The first allowed core stands for all
 * cores. */
static int worker_at(const yk_pool *pool, const yk_ready_task *task, int site)
{
    if (site > 0)
        return yk_task_allows(task, pool->core_count + site - 1) ? pool->core_count + site - 1 : -1;
    for (int core = 0; core < pool->core_count; core++)
        if (yk_task_allows(task, core))
            return core;
    return -1;
}

/* Estimates a task's time from the hardware alone. */
static double guess_seconds(const yk_pool *pool, const yk_ready_task *task, int worker)
{
    const yk_task_kind *kind = task->kind;
    const yk_device_info *device = pool->workers[worker];
    const bool like_core = device->shares_the_cpu && pool->core_count > 0;
    const double on_first = yk_nominal_seconds(&kind->cost, pool->workers[0]);
    const double own = like_core ? on_first : yk_nominal_seconds(&kind->cost, device);
    if (kind->declares_cost)
        return (device->kind == YK_CPU ? YK_CORE_LAUNCH_SECONDS : YK_GPU_LAUNCH_SECONDS) +
               own * task->size;
    return (on_first > 0 ? own / on_first : 1) * fmax(on_first, guessed_seconds);
}

static double moving_seconds(const yk_pool *pool, const yk_ready_task *task, int worker,
                             yk_mode mode)
{
    const double bytes = pool->missing_bytes(task, worker, mode);
    /* Data that a core lacks comes over an accelerator's bus. */
    const yk_device_info *link =
        pool->workers[worker < pool->core_count ? pool->core_count : worker];
    return bytes > 0 ? YK_COPY_LATENCY_SECONDS + bytes * yk_link_seconds_per_byte(link) : 0;
}

double yk_transfer_seconds(const yk_pool *pool, const yk_ready_task *task, int worker)
{
    return task->mark == worker + 1 ? fmax(0, task->stamp - pool->now)
                                    : moving_seconds(pool, task, worker, YK_IN);
}

static double expected_seconds(const yk_speed_ratios *known, const yk_pool *pool,
                               const yk_ready_task *task, int worker)
{
    return guess_seconds(pool, task, worker) * exp(known->logarithms[yk_site_of(pool, worker)]);
}

/* Corrects a guess by the kind's measured time on another device, preferably a similar one. */
static double infer_seconds(const yk_speed_ratios *known, const yk_pool *pool,
                            const yk_ready_task *task, int worker)
{
    const double expected = expected_seconds(known, pool, task, worker);
    double inferred = expected, unlikeness = INFINITY;
    for (int site = 0; site < site_count(pool); site++) {
        const int other = worker_at(pool, task, site);
        const double timed = other >= 0 ? yk_task_seconds(pool, task, other) : 0;
        const double ratio = timed > 0 ? expected / expected_seconds(known, pool, task, other) : 0;
        if (timed > 0 && fmax(ratio, 1 / ratio) < unlikeness) {
            unlikeness = fmax(ratio, 1 / ratio);
            inferred = timed * ratio;
        }
    }
    /* A kernel's poor time on one device says little about a very different device. */
    return task->kind->declares_cost && unlikeness > 2 ? fmin(inferred, 1.5 * expected) : inferred;
}

void yk_forecast_make(const yk_speed_ratios *known, const yk_pool *pool, const yk_ready_task *task,
                      yk_forecast *forecast)
{
    forecast->fastest = 0;
    for (int site = 0; site < site_count(pool); site++) {
        const int worker = worker_at(pool, task, site);
        const double timed = worker >= 0 ? yk_task_seconds(pool, task, worker) : INFINITY;
        forecast->timed[site] = timed > 0;
        forecast->kernel[site] = timed > 0 ? timed : infer_seconds(known, pool, task, worker);
        forecast->transfer[site] = worker >= 0 ? yk_transfer_seconds(pool, task, worker) : 0;
        forecast->leaving[site] = worker >= 0 ? moving_seconds(pool, task, worker, YK_OUT) : 0;
        if (forecast->kernel[site] < forecast->kernel[forecast->fastest])
            forecast->fastest = site;
    }
    forecast->speed = 0;
    for (int site = 0; site < site_count(pool); site++)
        forecast->speed += (site > 0 ? 1 : pool->core_count) * forecast->kernel[forecast->fastest] /
                           forecast->kernel[site];
}

void yk_speed_ratios_update(yk_speed_ratios *known, const yk_pool *pool, const yk_ready_task *task,
                            int finisher)
{
    const int core = worker_at(pool, task, 0);
    const double on_core = core >= 0 ? yk_task_seconds(pool, task, core) : 0;
    for (int worker = pool->core_count; worker < pool->worker_count; worker++) {
        double *logarithm = &known->logarithms[yk_site_of(pool, worker)];
        const double own = yk_task_seconds(pool, task, worker);
        if (own > 0 && on_core > 0 && (worker == finisher || *logarithm == 0))
            *logarithm = log(own / on_core * guess_seconds(pool, task, core) /
                             guess_seconds(pool, task, worker));
        else if (*logarithm > 0)
            *logarithm = fmax(*logarithm + log(slowdown_decay), 1e-9);
    }
}
