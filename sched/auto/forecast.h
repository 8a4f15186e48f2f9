/* How long a task would take on each worker, including workers that have not run its kind. */
#ifndef YOKE_SCHED_AUTO_FORECAST_H
#define YOKE_SCHED_AUTO_FORECAST_H

#include <yoke/scheduler.h>

/* Indexed by site: the cores are site 0, and each accelerator is a further site. */
typedef struct yk_forecast {
    double kernel[1 + YK_MAX_ACCELERATORS], transfer[1 + YK_MAX_ACCELERATORS];
    double leaving[1 + YK_MAX_ACCELERATORS]; /* to move the outputs away from another site */
    bool timed[1 + YK_MAX_ACCELERATORS];
    int fastest;  /* among the sites that may run the task */
    double speed; /* of all workers together, relative to the fastest */
} yk_forecast;

/* How many times slower than its hardware suggests each site has been, relative to a core. Start
 * from all zeros. */
typedef struct yk_speed_ratios {
    double logarithms[1 + YK_MAX_ACCELERATORS];
} yk_speed_ratios;

static inline int yk_site_of(const yk_pool *pool, int worker)
{
    return worker < pool->core_count ? 0 : worker - pool->core_count + 1;
}

/* Seconds until the worker has the task's data. A task that is being prefetched has its worker plus
 * one as `mark`, and the time of arrival as `stamp`. */
double yk_transfer_seconds(const yk_pool *pool, const yk_ready_task *task, int worker);
void yk_forecast_make(const yk_speed_ratios *known, const yk_pool *pool, const yk_ready_task *task,
                      yk_forecast *forecast);
/* Call for each finished task. */
void yk_speed_ratios_update(yk_speed_ratios *known, const yk_pool *pool, const yk_ready_task *task,
                            int finisher);

#endif
