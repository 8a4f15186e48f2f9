#include "fit.h"

#include <math.h>

/* Noise alone makes a profile this uneven. */
static const double least_unevenness = 0.07;
/* Chunks closer than this fraction of the slices count as neighbours. */
static const double nearness = 0.01;
static const double longest_likely_launch = 300e-6;

typedef struct fit {
    yk_model *model;
    const yk_timing *first, *end;
    /* How long each site takes for what the reference site does in a second; 0 if not known yet.
     * The cores are one site, the last, and each accelerator is one, at its worker's index. */
    double slowness[YK_MAX_WORKERS + 1];
} fit;

static int site_of(const fit *data, const yk_timing *timing)
{
    const int worker = timing->chunk.worker;
    return yk_is_accelerator(data->model->loop, worker) && !timing->chunk.on_host
               ? worker
               : data->model->loop->worker_count;
}

static double volume_of(const yk_timing *timing)
{
    return (double)yk_box_volume(&timing->chunk.box);
}

static double middle_of(const fit *data, const yk_timing *timing)
{
    const int axis = data->model->loop->axis;
    return (yk_timing_begin(timing, axis) + yk_timing_end(timing, axis)) / 2;
}

/* A device's first chunks are adjacent and grow, so a line through two of their times extrapolates
 * to the time of an empty chunk. Without two such chunks, the device's shortest time counts as
 * launch time, up to a limit. */
static void fit_launch(const fit *data, int worker)
{
    const yk_timing *small = NULL;
    double shortest = INFINITY, launch = INFINITY;
    for (const yk_timing *timing = data->first; timing < data->end; timing++) {
        if (site_of(data, timing) != worker)
            continue;
        shortest = fmin(shortest, timing->seconds - timing->fixed_seconds - timing->supply_seconds);
        if (small && launch == INFINITY && volume_of(timing) >= 2 * volume_of(small))
            launch = small->seconds - volume_of(small) * (timing->seconds - small->seconds) /
                                          (volume_of(timing) - volume_of(small));
        small = small ? small : timing;
    }
    double *known = &data->model->workers[worker].launch;
    if (small)
        *known =
            fmin(fmax(launch < INFINITY ? launch : longest_likely_launch, *known), 0.95 * shortest);
}

static void assume_even_cost(fit *data)
{
    for (int site = 0; site <= data->model->loop->worker_count; site++) {
        double seconds = 0, volume = 0;
        for (const yk_timing *timing = data->first; timing < data->end; timing++)
            if (site_of(data, timing) == site) {
                seconds += yk_model_seconds(data->model, timing);
                volume += volume_of(timing);
            }
        data->slowness[site] = volume > 0 ? seconds / volume : 0;
    }
}

/* Compares a site's chunks with the nearest chunks of the sites that are known. Returns 1 if there
 * is nothing to compare. */
static double slowness_by_neighbours(const fit *data, int site)
{
    double logarithms = 0, weights = 0;
    for (const yk_timing *own = data->first; own < data->end; own++)
        for (const yk_timing *other = data->first; site_of(data, own) == site && other < data->end;
             other++) {
            const double known = data->slowness[site_of(data, other)];
            if (known == 0)
                continue;
            const double seconds = yk_model_seconds(data->model, own),
                         other_seconds = yk_model_seconds(data->model, other);
            const double distance = fabs(middle_of(data, own) - middle_of(data, other)) + nearness;
            const double weight = fmin(seconds, other_seconds) / pow(distance, 4);
            logarithms +=
                weight * log(seconds / volume_of(own) / (other_seconds / volume_of(other) / known));
            weights += weight;
        }
    return weights > 0 ? exp(logarithms / weights) : 1;
}

/* Assumes that the cost does not jump exactly where one site's chunks meet another's. */
static void assume_smooth_cost(fit *data)
{
    const int cores = data->model->loop->worker_count;
    for (int site = 0; site <= cores; site++)
        data->slowness[site] = 0;
    data->slowness[cores] = 1;
    for (int site = 0; site < cores; site++)
        if (yk_is_accelerator(data->model->loop, site))
            data->slowness[site] = slowness_by_neighbours(data, site);
}

static yk_profile profile_of(const fit *data)
{
    const int axis = data->model->loop->axis;
    double costs[YK_PROFILE_BINS] = {0}, covered[YK_PROFILE_BINS] = {0}, mean = 0, all = 0;
    for (const yk_timing *timing = data->first; timing < data->end; timing++) {
        const double begin = yk_timing_begin(timing, axis) * YK_PROFILE_BINS,
                     end = yk_timing_end(timing, axis) * YK_PROFILE_BINS;
        const double density = yk_model_seconds(data->model, timing) / volume_of(timing) /
                               data->slowness[site_of(data, timing)];
        for (int bin = (int)begin; bin < end && bin < YK_PROFILE_BINS; bin++) {
            const double width = fmin(end, bin + 1) - fmax(begin, bin);
            costs[bin] += density * width;
            covered[bin] += width;
        }
        mean += density * (end - begin);
        all += end - begin;
    }
    /* Some timings may have been dropped. */
    for (int bin = 0; bin < YK_PROFILE_BINS; bin++)
        costs[bin] = covered[bin] > 0 ? costs[bin] / covered[bin] : mean / all;
    return yk_profile_of(costs);
}

static void fit_iteration_time(const fit *data, int worker, bool on_host)
{
    double seconds = 0, work = 0, chunks = 0;
    for (const yk_timing *timing = data->first; timing < data->end; timing++)
        if (timing->chunk.worker == worker && timing->chunk.on_host == on_host) {
            seconds += yk_model_seconds(data->model, timing);
            work += yk_model_work(data->model, timing);
            chunks++;
        }
    if (work == 0)
        return;
    yk_worker_model *own = &data->model->workers[worker];
    yk_pace *pace = on_host ? &own->host_pace : &own->pace;
    if (!on_host) {
        own->last_work = work / chunks;
        own->last_seconds = seconds / chunks + own->launch;
    }
    /* Chunks that were mostly launch time give only an upper bound on a device's time per
     * iteration. The device is then assumed to be at least as fast as the first worker, until a
     * real share has been timed. */
    const double first = worker > 0 ? data->model->workers[0].pace.seconds : 0;
    const bool unseen = !on_host && seconds < chunks * own->launch && first > 0;
    *pace = (yk_pace){0};
    yk_pace_record(pace,
                   unseen ? fmin(first, (seconds + chunks * own->launch) / work) : seconds / work);
}

void yk_fit(yk_model *model, const yk_timing *timings, int count)
{
    if (count == 0)
        return;
    fit data = {.model = model, .first = timings, .end = timings + count};
    for (int worker = 0; worker < model->loop->worker_count; worker++)
        fit_launch(&data, worker);
    assume_even_cost(&data);
    const yk_profile if_even = profile_of(&data);
    model->profile = (yk_profile){{0}};
    if (yk_profile_unevenness(&if_even) > least_unevenness) {
        assume_smooth_cost(&data);
        model->profile = profile_of(&data);
    }
    for (int worker = 0; worker < model->loop->worker_count; worker++) {
        fit_iteration_time(&data, worker, false);
        fit_iteration_time(&data, worker, true);
    }
}
