#include "model.h"

#include "prior.h"

#include <math.h>

/* The cost of planning, submitting and retiring one chunk, which no timing shows. An accelerator's
 * chunk usually comes with copies. */
static const double core_overhead = 6e-6, accelerator_overhead = 15e-6;
/* In a cached plan, each worker takes its own chunks, and the others only hear of their ends. An
 * accelerator's overhead then delays that accelerator alone, and so do a download and an upload. */
static const double cached_overhead = 0.2e-6;
/* Replacing an accelerator by its core moves data, so the accelerator must lose by more than the
 * noise in timings; and by far more while its only timings are the cold chunks of a profiling
 * pass. */
static const double switch_margin = 1.25, early_switch_margin = 4;

static bool ran_on_accelerator(const yk_model *model, const yk_timing *timing)
{
    return yk_is_accelerator(model->loop, timing->chunk.worker) && !timing->chunk.on_host;
}

static double own_seconds(const yk_timing *timing)
{
    return timing->seconds - timing->fixed_seconds - timing->supply_seconds;
}

/* ---- Learning ---- */

double yk_model_work(const yk_model *model, const yk_timing *timing)
{
    const double begin = yk_timing_begin(timing, model->loop->axis),
                 end = yk_timing_end(timing, model->loop->axis);
    return fmax(model->workers[timing->chunk.on_host ? 0 : timing->chunk.worker].least_work,
                (double)yk_box_volume(&timing->chunk.box) *
                    yk_profile_between(&model->profile, begin, end) / (end - begin));
}

double yk_model_seconds(const yk_model *model, const yk_timing *timing)
{
    return own_seconds(timing) -
           (ran_on_accelerator(model, timing) ? model->workers[timing->chunk.worker].launch : 0);
}

bool yk_model_note(yk_model *model, const yk_timing *timing)
{
    if (!yk_is_valid_time(own_seconds(timing)))
        return false;
    yk_worker_model *worker = &model->workers[timing->chunk.worker];
    if (ran_on_accelerator(model, timing)) {
        worker->launch = fmin(worker->launch, 0.95 * own_seconds(timing));
        worker->moving_seconds += timing->moving_seconds;
        worker->moving_bytes += timing->moving_bytes;
    }
    return true;
}

/* A different time from a chunk of a very different size is not an outlier. */
static void compare_with_last(yk_worker_model *worker, bool accelerator, double work,
                              double seconds)
{
    /* A small chunk cannot fill a GPU. */
    if (work > 2 * worker->last_work && worker->pace.count > 1)
        worker->pace.count = 1;
    /* Nor does it repay reading what any share reads. */
    if (worker->nominal > 0 && work > 1.15 * worker->last_work &&
        seconds < 1.05 * worker->last_seconds)
        worker->pace.count = 0;
    /* Less work in the same time: that time is the launch. */
    if (accelerator && 1.5 * work < worker->last_work &&
        fabs(seconds / worker->last_seconds - 1) < 0.1) {
        worker->launch = 0.95 * fmin(seconds, worker->last_seconds);
        worker->pace.count = 0;
    }
    worker->last_work = work;
    worker->last_seconds = seconds;
}

/* A device that has the whole pass has no neighbours, but may still have transfers. */
static void learn_exchange(const yk_model *model, yk_worker_model *worker, const yk_timing *timing)
{
    const int axis = model->loop->axis;
    const bool is_alone = yk_timing_end(timing, axis) - yk_timing_begin(timing, axis) == 1;
    yk_pace *exchange = is_alone ? &worker->lone_exchange : &worker->exchange;
    yk_pace_record(exchange, timing->fixed_seconds);
    if (timing->fixed_seconds == 0)
        *exchange = (yk_pace){0};
}

bool yk_model_learn(yk_model *model, const yk_timing *timing)
{
    yk_worker_model *worker = &model->workers[timing->chunk.worker];
    yk_pace *pace = timing->chunk.on_host ? &worker->host_pace : &worker->pace;
    const double work = yk_model_work(model, timing), before = pace->seconds;
    if (!timing->chunk.on_host)
        compare_with_last(worker, ran_on_accelerator(model, timing), work, own_seconds(timing));
    if (ran_on_accelerator(model, timing)) {
        worker->steady_samples += worker->steady_samples < 2;
        learn_exchange(model, worker, timing);
    }
    yk_pace_record(pace, yk_model_seconds(model, timing) / work);
    return fabs(pace->seconds - before) > before / 4;
}

/* ---- Predicting ---- */

double yk_model_seconds_per_byte(const yk_model *model, int worker)
{
    const yk_worker_model *own = &model->workers[worker];
    /* Small copies show the latency rather than the bandwidth. */
    if (own->moving_bytes > 1e6)
        return own->moving_seconds / own->moving_bytes;
    return yk_link_seconds_per_byte(model->loop->workers[worker]);
}

/* The mean of the known times per iteration; of the cores only, if any core's time is known. */
static double usual_iteration_time(const yk_model *model)
{
    double sum = 0;
    int count = 0;
    for (int worker = 0; worker < model->loop->worker_count; worker++) {
        const double seconds = model->workers[worker].pace.seconds;
        if (seconds > 0 && !(count > 0 && yk_is_accelerator(model->loop, worker))) {
            sum += seconds;
            count++;
        }
    }
    return count > 0 ? sum / count : 1;
}

static double iteration_time(const yk_model *model, int worker, bool on_host, double usual)
{
    const yk_worker_model *own = &model->workers[worker];
    const double timed = on_host ? own->host_pace.seconds : own->pace.seconds;
    if (timed > 0)
        return timed;
    return own->nominal > 0 ? yk_prior_iteration_time(model, worker, on_host) : usual;
}

static yk_cost_model cost_model_for(const yk_model *model, int worker, bool on_host, double usual,
                                    double overhead)
{
    const double iteration_seconds = iteration_time(model, worker, on_host, usual);
    return (yk_cost_model){
        .whole = iteration_seconds * (double)model->loop->iterations,
        .least = iteration_seconds * model->workers[on_host ? 0 : worker].least_work,
        .overhead = overhead + model->loop->chunk_bytes * YK_LINK_SECONDS_PER_BYTE,
        .most = 1};
}

static void add_fixed_costs(const yk_model *model, int worker, yk_cost_model *device)
{
    const yk_worker_model *own = &model->workers[worker];
    const bool repeats = model->loop->repeats;
    const double lone = own->lone_exchange.seconds;
    const double shared = own->exchange.seconds > 0 ? fmax(lone, own->exchange.seconds)
                                                    : lone + yk_prior_exchange(model->loop, worker);
    const double for_copies = repeats && shared > 0 ? 2 * accelerator_overhead : 0;
    device->exchange = shared - lone + for_copies;
    device->fixed = own->launch + shared + for_copies + (repeats ? accelerator_overhead : 0);
    device->overhead += repeats ? 0 : accelerator_overhead - core_overhead;
}

void yk_model_make_problem(const yk_model *model, yk_problem *problem)
{
    const yk_loop_info *loop = model->loop;
    const double usual = usual_iteration_time(model);
    const double overhead = loop->repeats ? cached_overhead : core_overhead;
    problem->count = loop->worker_count;
    problem->slices = loop->slices;
    problem->profile = model->profile;
    for (int worker = 0; worker < loop->worker_count; worker++) {
        const yk_worker_model *own = &model->workers[worker];
        yk_worker_costs *costs = &problem->worker_costs[worker];
        *costs = (yk_worker_costs){.device = cost_model_for(model, worker, false, usual, overhead)};
        if (!yk_is_accelerator(loop, worker))
            continue;
        add_fixed_costs(model, worker, &costs->device);
        costs->device.most = (double)loop->capacity[worker] / (double)loop->slices;
        /* A memory limit is certain, so a device that has one gets no wider margin. */
        costs->switch_margin = own->steady_samples < 2 && costs->device.most >= 1
                                   ? early_switch_margin
                                   : switch_margin;
        if (loop->host_allowed && (!loop->cores_are_taken || costs->device.most < 1))
            costs->host = cost_model_for(model, worker, true, usual, overhead);
        /* A device that is really the CPU could only take turns with the cores. */
        if (loop->host_allowed && loop->cores_are_taken && loop->workers[worker]->shares_the_cpu) {
            costs->device.most = 0;
            costs->host = (yk_cost_model){0};
        }
    }
}

/* ---- Between runs; docs/schedulers.md has the order ---- */

enum {
    PER_WORKER = 4
};

size_t yk_model_save(const yk_model *model, double *values, size_t capacity)
{
    size_t count = 0;
    if (capacity < (size_t)model->loop->worker_count * PER_WORKER + YK_PROFILE_BINS)
        return 0;
    for (int worker = 0; worker < model->loop->worker_count; worker++) {
        const yk_worker_model *own = &model->workers[worker];
        values[count++] = own->pace.seconds;
        values[count++] = own->host_pace.seconds;
        values[count++] = own->launch;
        values[count++] = own->exchange.seconds;
    }
    for (int bin = 0; bin < YK_PROFILE_BINS && yk_profile_unevenness(&model->profile) > 0; bin++)
        values[count++] = yk_profile_between(&model->profile, (double)bin / YK_PROFILE_BINS,
                                             (double)(bin + 1) / YK_PROFILE_BINS);
    return count;
}

bool yk_model_restore(yk_model *model, const double *values, size_t count)
{
    const size_t of_workers = (size_t)model->loop->worker_count * PER_WORKER;
    if (count != of_workers && count != of_workers + YK_PROFILE_BINS)
        return false;
    for (size_t index = 0; index < count; index++)
        if (values[index] != 0 && !yk_is_valid_time(values[index]))
            return false;
    if (count > of_workers)
        model->profile = yk_profile_of(values + of_workers);
    for (int worker = 0; worker < model->loop->worker_count; worker++, values += PER_WORKER) {
        yk_worker_model *own = &model->workers[worker];
        yk_pace_record(&own->pace, values[0]);
        yk_pace_record(&own->host_pace, values[1]);
        own->launch = values[2];
        yk_pace_record(&own->exchange, values[3]);
        own->steady_samples = 2;
    }
    return true;
}
