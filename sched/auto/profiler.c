#include "profiler.h"

#include "fit.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* A first chunk is this small a part of an even share, in case its worker is very slow. */
    FIRST_CHUNKS_PER_SHARE = 64,
    /* The cost ahead may differ from the cost so far. So a chunk is at most MOST_GROWTH times the
     * last one, and at most 1 / CAUTION of its worker's expected remaining work. */
    MOST_GROWTH = 4,
    CAUTION = 3,
    CHUNKS_BEFORE_REVIEW = 2
};

/* Between two chunks a worker waits for the submitting thread, which serves all workers. */
static const double shortest_seconds_per_worker = 150e-6;
static const double shortest_part_of_pass = 0.005;
/* A shorter chunk is mostly launch and cold memory. */
static const double shortest_to_review = 2e-3;
/* A pass that has taken this many times as long as the prior said shows that it is wrong. */
static const double prior_margin = 2;
static const double suspicious_slowness = 2, losing_margin = 1.25;

typedef enum device_status {
    UNTESTED,
    /* The worker's core is running one chunk, next to the device's last, for comparison. */
    COMPARING,
    KEPT,
    REPLACED
} device_status;

typedef struct worker_progress {
    yk_span slab, open; /* the worker's slab, and the part not yet assigned */
    int64_t frontier;
    bool descending;
    int chunks;
    int64_t taken, on_device; /* slices */
    double last_size;
    double began;               /* when the last chunk began */
    double speed, kernel_speed; /* slices a second, with and without moving them; 0 if unknown */
    double slowing; /* how many times slower the last chunk ran than the one before, or 1 */
    device_status device_status;
} worker_progress;

/* Sizes and speeds count slices of average cost, as far as the kernel declares its cost. */
struct yk_profiler {
    yk_model *model;
    yk_profile declared;
    double expected_seconds; /* of the pass, by the prior; 0 without one */
    int64_t slices, left, first_size;
    double size_left;
    double began;
    yk_timing *timings;
    int timing_count, timing_capacity;
    worker_progress workers[];
};

static int64_t length_of(yk_span span)
{
    return span.end - span.begin;
}

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static double size_of(const yk_profiler *profiler, yk_span span)
{
    const double slices = (double)profiler->slices;
    if (profiler->expected_seconds == 0)
        return (double)length_of(span);
    return slices * yk_profile_between(&profiler->declared, (double)span.begin / slices,
                                       (double)span.end / slices);
}

/* How many slices, at one end of `open`, come to `size`. */
static int64_t slices_for(const yk_profiler *profiler, yk_span open, bool descending, double size)
{
    const double slices = (double)profiler->slices;
    const double from = (double)(descending ? open.end : open.begin);
    if (profiler->expected_seconds > 0) {
        const double cost = yk_profile_between(&profiler->declared, 0, from / slices) +
                            (descending ? -size : size) / slices;
        size = fabs(yk_profile_position(&profiler->declared, cost) * slices - from);
    }
    return (int64_t)fmin((double)length_of(open), fmax(1, round(size)));
}

yk_profiler *yk_profiler_create(yk_model *model, const yk_round *round, const yk_slab *expected,
                                double expected_seconds)
{
    const yk_loop_info *loop = model->loop;
    yk_profiler *made =
        calloc(1, sizeof *made + (size_t)loop->worker_count * sizeof(worker_progress));
    if (!made)
        return NULL;
    made->model = model;
    made->slices = made->left = length_of(round->remaining.axis[round->axis]);
    made->first_size = 1 + made->slices / loop->worker_count / FIRST_CHUNKS_PER_SHARE;
    made->size_left = (double)made->slices;
    made->began = loop->now;
    made->declared = model->profile;
    made->expected_seconds = expected ? expected_seconds : 0;
    double shares[YK_MAX_WORKERS];
    int64_t counts[YK_MAX_WORKERS], begin = 0;
    yk_shares_initial(loop, shares);
    for (int worker = 0; expected && worker < loop->worker_count; worker++)
        shares[worker] = expected[worker].end - yk_slab_begin(expected, worker);
    yk_shares_round(loop->worker_count, shares, made->slices, counts);
    for (int worker = 0; worker < loop->worker_count; begin += counts[worker++]) {
        worker_progress *each = &made->workers[worker];
        each->slab = each->open = (yk_span){begin, begin + counts[worker]};
        each->descending = yk_is_accelerator(loop, worker);
        each->frontier = each->descending ? each->slab.end : each->slab.begin;
    }
    return made;
}

void yk_profiler_destroy(yk_profiler *profiler)
{
    if (profiler)
        free(profiler->timings);
    free(profiler);
}

/* ---- How much ---- */

typedef struct worker_totals {
    double speed, slices; /* the total speed, and the slices left in running chunks */
} worker_totals;

/* The other workers that seem faster than `least_speed`. A worker with no timing yet is assumed to
 * be like the asking worker, and no worker is assumed faster than its running chunk allows. */
static worker_totals others_of(const yk_profiler *profiler, int asker, double least_speed)
{
    const yk_loop_info *loop = profiler->model->loop;
    worker_totals others = {0};
    for (int worker = 0; worker < loop->worker_count; worker++) {
        const worker_progress *other = &profiler->workers[worker];
        const double elapsed = loop->now - other->began, size = other->last_size;
        const bool running = loop->unfinished[worker] > 0 && size > 0 && elapsed > 0;
        double speed = other->speed > 0 ? other->speed : profiler->workers[asker].speed;
        speed = running ? fmin(speed, size / elapsed) : speed;
        if (worker == asker || speed <= least_speed)
            continue;
        others.speed += speed;
        others.slices += running ? size - speed * elapsed : 0;
    }
    return others;
}

static bool is_on_host(const worker_progress *own)
{
    return own->device_status == COMPARING || own->device_status == REPLACED;
}

/* A smaller chunk would take as long. */
static double least_size(const yk_profiler *profiler, int worker)
{
    const yk_model *model = profiler->model;
    const double work =
        model->workers[is_on_host(&profiler->workers[worker]) ? 0 : worker].least_work;
    return fmax(1, work * (double)model->loop->slices / (double)model->loop->iterations);
}

/* A worker that the prior gives no share waits until the prior has proved wrong. */
static double first_size_for(const yk_profiler *profiler, int worker)
{
    const double usual = (double)profiler->first_size;
    const double slab = size_of(profiler, profiler->workers[worker].slab);
    if (profiler->expected_seconds == 0)
        return usual;
    if (slab == 0)
        return profiler->model->loop->now - profiler->began >
               prior_margin * profiler->expected_seconds;
    return fmax(fmin(usual, slab / MOST_GROWTH), fmin(2 * least_size(profiler, worker), slab));
}

/* Gives 0 if faster workers would finish everything before this one finished a chunk. */
static double size_for(const yk_profiler *profiler, int worker)
{
    const yk_loop_info *loop = profiler->model->loop;
    const worker_progress *own = &profiler->workers[worker];
    if (own->speed == 0)
        return own->last_size > 0 ? own->last_size * 2 : first_size_for(profiler, worker);
    const double left = fmax(1, profiler->size_left), smallest = least_size(profiler, worker);
    const double launch = is_on_host(own) ? 0 : profiler->model->workers[worker].launch;
    const worker_totals faster = others_of(profiler, worker, own->speed);
    if (faster.speed > 0 &&
        fmax(launch, smallest / own->speed) > (left + faster.slices) / faster.speed)
        return 0;
    const worker_totals all = others_of(profiler, worker, 0);
    const double expected = (left + all.slices) * own->speed / (own->speed + all.speed);
    const double shortest =
        own->speed * fmax(fmax(shortest_seconds_per_worker * loop->worker_count, 8 * launch),
                          shortest_part_of_pass * (loop->now - profiler->began));
    if (left <= shortest / 2)
        return left;
    const double wanted = fmin(expected / CAUTION / own->slowing, own->last_size * MOST_GROWTH);
    /* A part of the range that costs almost nothing says nothing about the rest. */
    const double least = fmin(fmin(shortest, expected), own->last_size * MOST_GROWTH * 4);
    return fmin(left, fmax(smallest, fmax(wanted, least)));
}

/* ---- Where ---- */

static bool starts_at(const worker_progress *own, yk_span open)
{
    return length_of(open) > 0 && own->frontier == (own->descending ? open.end : open.begin);
}

/* The unassigned span just ahead of the worker. If there is none, the worker moves to the far end
 * of the largest unassigned span. */
static yk_span *find_open(yk_profiler *profiler, worker_progress *own)
{
    worker_progress *largest = profiler->workers;
    for (int worker = 0; worker < profiler->model->loop->worker_count; worker++) {
        worker_progress *other = &profiler->workers[worker];
        if (starts_at(own, other->open))
            return &other->open;
        if (length_of(other->open) > length_of(largest->open))
            largest = other;
    }
    own->descending = !largest->descending;
    own->frontier = own->descending ? largest->open.end : largest->open.begin;
    return &largest->open;
}

static yk_span take(yk_profiler *profiler, worker_progress *own, double size, int64_t most)
{
    const int64_t frontier = own->frontier;
    yk_span *open = find_open(profiler, own);
    /* The worker's speed was measured on another part of the range. */
    if (own->frontier != frontier && profiler->expected_seconds == 0)
        size = fmin(size, (double)(MOST_GROWTH * profiler->first_size));
    const int64_t slices = smaller(most, slices_for(profiler, *open, own->descending, size));
    const yk_span taken = own->descending ? (yk_span){open->end - slices, open->end}
                                          : (yk_span){open->begin, open->begin + slices};
    own->frontier = own->descending ? (open->end = taken.begin) : (open->begin = taken.end);
    own->last_size = size_of(profiler, taken);
    own->taken += slices;
    own->on_device += is_on_host(own) ? 0 : slices;
    own->began = profiler->model->loop->now;
    own->chunks++;
    profiler->left -= slices;
    profiler->size_left -= own->last_size;
    return taken;
}

/* A device whose allocations had to grow chunk by chunk would copy them again and again. */
static yk_span outlook_of(const yk_profiler *profiler, int worker)
{
    const yk_span slab = profiler->workers[worker].slab;
    const int64_t slices = smaller(length_of(slab) + length_of(slab) / 8,
                                   profiler->model->loop->capacity[worker] / 4 * 3);
    return (yk_span){slab.end - slices, slab.end};
}

static void review_device(yk_profiler *profiler, int worker)
{
    const yk_loop_info *loop = profiler->model->loop;
    worker_progress *own = &profiler->workers[worker];
    if (!yk_is_accelerator(loop, worker) || !loop->host_allowed)
        return;
    if (own->on_device >= loop->capacity[worker])
        own->device_status = REPLACED;
    else if (own->device_status == UNTESTED && own->chunks >= CHUNKS_BEFORE_REVIEW &&
             own->last_size > shortest_to_review * own->kernel_speed &&
             own->kernel_speed * suspicious_slowness < profiler->workers[0].kernel_speed)
        own->device_status = COMPARING;
}

static yk_status assign_chunk(yk_profiler *profiler, int worker, double size, yk_round *round)
{
    const yk_loop_info *loop = profiler->model->loop;
    worker_progress *own = &profiler->workers[worker];
    yk_chunk chunk = {.box = round->remaining, .worker = worker, .on_host = is_on_host(own)};
    int64_t most =
        own->device_status == COMPARING ? 1 + profiler->first_size / MOST_GROWTH : profiler->slices;
    if (yk_is_accelerator(loop, worker) && !chunk.on_host) {
        chunk.outlook = outlook_of(profiler, worker);
        most = loop->host_allowed ? loop->capacity[worker] - own->on_device : most;
    }
    chunk.box.axis[round->axis] = take(profiler, own, size, most);
    return yk_round_add(round, chunk);
}

yk_status yk_profiler_split(yk_profiler *profiler, yk_round *round)
{
    const yk_loop_info *loop = profiler->model->loop;
    bool anyone_busy = false;
    /* The first core, then the accelerators, then the other cores: there may be too few slices for
     * all. */
    for (int turn = 0; turn < loop->worker_count; turn++) {
        const int worker = turn > 0 ? loop->worker_count - turn : 0;
        if (loop->unfinished[worker] > 0) {
            anyone_busy = true;
            continue;
        }
        review_device(profiler, worker);
        const double size = size_for(profiler, worker);
        if (size > 0)
            return assign_chunk(profiler, worker, size, round);
    }
    return anyone_busy ? YK_OK : assign_chunk(profiler, 0, 1, round);
}

/* ---- Learning ---- */

static void keep(yk_profiler *profiler, const yk_timing *timing)
{
    if (profiler->timing_count == profiler->timing_capacity) {
        const int capacity = 2 * profiler->timing_capacity + 32;
        yk_timing *larger = realloc(profiler->timings, (size_t)capacity * sizeof *larger);
        if (!larger)
            return; /* the profile is then a little coarser */
        profiler->timings = larger;
        profiler->timing_capacity = capacity;
    }
    profiler->timings[profiler->timing_count++] = *timing;
}

void yk_profiler_observe(yk_profiler *profiler, const yk_timing *timing)
{
    const yk_loop_info *loop = profiler->model->loop;
    worker_progress *own = &profiler->workers[timing->chunk.worker];
    const double work = profiler->expected_seconds > 0 ? yk_model_work(profiler->model, timing)
                                                       : (double)yk_box_volume(&timing->chunk.box);
    const double slices = work * (double)loop->slices / (double)loop->iterations;
    const double kernel_speed = slices / yk_model_seconds(profiler->model, timing);
    keep(profiler, timing);
    if (own->device_status == COMPARING && timing->chunk.on_host)
        own->device_status = kernel_speed > losing_margin * own->kernel_speed ? REPLACED : KEPT;
    if (timing->chunk.on_host && own->device_status == KEPT)
        return;
    own->slowing = fmax(1, own->kernel_speed / kernel_speed);
    own->kernel_speed = kernel_speed;
    own->speed = slices / (timing->seconds + timing->moving_seconds);
}

void yk_profiler_conclude(const yk_profiler *profiler)
{
    yk_fit(profiler->model, profiler->timings, profiler->timing_count);
}

void yk_profiler_shares(const yk_profiler *profiler, yk_slab *split)
{
    if (profiler->left > 0)
        return;
    const int count = profiler->model->loop->worker_count;
    int64_t end = 0;
    for (int worker = 0; worker < count; worker++) {
        const worker_progress *own = &profiler->workers[worker];
        end += own->taken;
        split[worker] =
            (yk_slab){(double)end / (double)profiler->slices, own->device_status == REPLACED};
    }
    split[count - 1].end = 1;
}
