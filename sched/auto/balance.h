/* Finds the split of one pass that finishes soonest. */
#ifndef YOKE_SCHED_AUTO_BALANCE_H
#define YOKE_SCHED_AUTO_BALANCE_H

#include "profile.h"

#include <yoke/scheduler.h>

/* A split has one slab for each worker. Each slab starts where the previous one ends. */
typedef struct yk_slab {
    double end; /* as a fraction of the slices */
    bool on_host;
} yk_slab;

static inline double yk_slab_begin(const yk_slab *split, int worker)
{
    return worker > 0 ? split[worker - 1].end : 0;
}

/* A worker with a part x of the cost takes `fixed + x * whole` seconds. */
typedef struct yk_cost_model {
    double fixed, whole;
    double exchange; /* the part of `fixed` that a worker with the whole pass is spared */
    double least;    /* a lower bound on `x * whole` */
    double overhead; /* what the worker's chunk adds to the pass, whoever finishes last */
    double most;     /* the part of the slices that fits in the worker's memory */
} yk_cost_model;

typedef struct yk_worker_costs {
    yk_cost_model device;
    yk_cost_model host;   /* on the core of an accelerator's worker; `whole` is 0 if not allowed */
    double switch_margin; /* how many times as much the core must get done to replace the device */
} yk_worker_costs;

typedef struct yk_problem {
    int count;
    int64_t slices;
    yk_profile profile;
    yk_worker_costs worker_costs[YK_MAX_WORKERS];
} yk_problem;

/* Gives one worker's device the whole pass. */
void yk_split_for_one(int count, int worker, yk_slab *split);
/* The shares with which the workers that pay finish together. */
void yk_balance_shares(const yk_problem *problem, yk_slab *split);
/* That split, or one worker's if it is faster. */
void yk_balance(const yk_problem *problem, yk_slab *split);
double yk_split_seconds(const yk_problem *problem, const yk_slab *split);

#endif
