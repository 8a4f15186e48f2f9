/* What `auto` knows about one loop. */
#ifndef YOKE_SCHED_AUTO_MODEL_H
#define YOKE_SCHED_AUTO_MODEL_H

#include "../nominal.h"
#include "balance.h"

typedef struct yk_worker_model {
    /* Seconds for an iteration of average cost: on the worker's device, and on an accelerator's
     * core. */
    yk_pace pace, host_pace;
    double nominal; /* what prior.h expects of `pace`; 0 without a prior */
    /* A chunk of less work takes no less time: it reads what any share reads, or leaves lanes idle.
     */
    double least_work;
    double last_work, last_seconds; /* of the device's last chunk; work is in such iterations */
    int steady_samples;             /* of the device, outside profiling passes */
    double launch;                  /* seconds that the smallest chunk would take */
    yk_pace exchange;               /* seconds of each pass on transfers that any share needs */
    yk_pace lone_exchange;          /* the same, when it has had the whole pass */
    double moving_seconds, moving_bytes; /* totals */
} yk_worker_model;

typedef struct yk_model {
    const yk_loop_info *loop;
    yk_profile profile;
    yk_worker_model *workers;
} yk_model;

/* An accelerator's launch time, until it is measured. */
#define YK_USUAL_LAUNCH_SECONDS 20e-6

static inline bool yk_is_accelerator(const yk_loop_info *loop, int worker)
{
    return loop->workers[worker]->kind != YK_CPU;
}

/* Times beyond these would overflow the sums that they go into. */
static inline bool yk_is_valid_time(double seconds)
{
    return seconds >= 1e-30 && seconds <= 1e30;
}

/* The positions that a chunk lies between. */
static inline double yk_timing_begin(const yk_timing *timing, int axis)
{
    return (double)timing->chunk.box.axis[axis].begin / (double)timing->slices;
}

static inline double yk_timing_end(const yk_timing *timing, int axis)
{
    return (double)timing->chunk.box.axis[axis].end / (double)timing->slices;
}

/* A chunk's size in iterations of average cost, and the part of its time that grows with its
 * size. */
double yk_model_work(const yk_model *model, const yk_timing *timing);
double yk_model_seconds(const yk_model *model, const yk_timing *timing);

/* Learns what any timing tells about launches and transfers. Returns false for an invalid
 * timing. */
bool yk_model_note(yk_model *model, const yk_timing *timing);
/* Learns a worker's time per iteration from a timing outside a profiling pass. Returns whether that
 * time changed abruptly. */
bool yk_model_learn(yk_model *model, const yk_timing *timing);

double yk_model_seconds_per_byte(const yk_model *model, int worker);
void yk_model_make_problem(const yk_model *model, yk_problem *problem);

size_t yk_model_save(const yk_model *model, double *values, size_t capacity);
/* Returns false, and changes nothing, if the values are invalid. */
bool yk_model_restore(yk_model *model, const double *values, size_t count);

#endif
