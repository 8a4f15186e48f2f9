#include "prior.h"

_Static_assert((int)YK_COST_PARTS == (int)YK_PROFILE_BINS, "declared costs fill the bins");

enum {
    MOST_PARTS = 8
};

/* The cores or the GPUs, whichever seem to do less, are taken to be this much slower still. Too
 * small a share loses little there, and too large a one holds the others up. */
static const double minority_caution = 2;
/* A device may be this much faster than nominal, and a GPU this much slower. Any more is put down
 * to the kernel or its declared cost, and so holds for the other kind of device too. */
static const double least_slowness = 0.5, most_gpu_slowness = 8;

static bool is_gpu(const yk_loop_info *loop, int worker)
{
    return yk_is_gpu(loop->workers[worker]);
}

static void slow_the_minority(yk_model *model)
{
    const yk_loop_info *loop = model->loop;
    double speeds[2] = {0};
    for (int worker = 0; worker < loop->worker_count; worker++)
        speeds[is_gpu(loop, worker)] += 1 / model->workers[worker].nominal;
    const bool minority = speeds[true] < speeds[false];
    for (int worker = 0; worker < loop->worker_count; worker++)
        if (is_gpu(loop, worker) == minority)
            model->workers[worker].nominal *= minority_caution;
}

/* With too few threads to fill the GPUs, a smaller share takes no less time. */
static double launch_of(const yk_loop_info *loop, int worker)
{
    const double lanes =
        (double)loop->workers[worker]->lanes * yk_count_gpus(loop->workers, loop->worker_count);
    return YK_GPU_LAUNCH_SECONDS +
           loop->cost.flop / YK_GPU_FLOP_PER_LANE * fmax(0, 1 / loop->cost.threads - 1 / lanes);
}

/* A worker's share of a loop that cannot fill the GPUs is all in `launch`. */
static double least_work_of(const yk_loop_info *loop, int worker, double nominal)
{
    if (is_gpu(loop, worker) && launch_of(loop, worker) > YK_GPU_LAUNCH_SECONDS)
        return 0;
    const double work = yk_nominal_seconds(&loop->slice_cost, loop->workers[worker]) / nominal;
    /* One slice of a stencil reads its halo too. */
    const double slices = loop->halo_bytes > 0 ? 0 : (double)loop->slices;
    return work * slices > 4 * (double)loop->iterations ? fmin(work, (double)loop->iterations) : 0;
}

void yk_prior_set(yk_model *model, bool is_remembered)
{
    const yk_loop_info *loop = model->loop;
    const yk_cost filled = {loop->cost.flop, loop->cost.bytes, INFINITY};
    if (!yk_is_valid_time(yk_nominal_seconds_on_core(&filled, loop->cpu_lanes)))
        return;
    for (int worker = 0; worker < loop->worker_count; worker++) {
        yk_worker_model *own = &model->workers[worker];
        own->nominal =
            yk_nominal_seconds(&filled, loop->workers[worker]) / (double)loop->iterations;
        own->least_work = least_work_of(loop, worker, own->nominal);
        own->launch =
            is_gpu(loop, worker) && !is_remembered ? launch_of(loop, worker) : own->launch;
    }
    slow_the_minority(model);
    if (loop->slice_flop && !is_remembered)
        model->profile = yk_profile_of(loop->slice_flop);
}

/* Measured over nominal time, on average; 0 if no such worker has been timed. */
static double slowness_of(const yk_model *model, bool gpus)
{
    double sum = 0;
    int count = 0;
    for (int worker = 0; worker < model->loop->worker_count; worker++) {
        const yk_worker_model *own = &model->workers[worker];
        if (is_gpu(model->loop, worker) == gpus && own->pace.seconds > 0) {
            sum += own->pace.seconds / own->nominal;
            count++;
        }
    }
    return count > 0 ? sum / count : 0;
}

double yk_prior_iteration_time(const yk_model *model, int worker, bool on_host)
{
    const int like = on_host ? 0 : worker;
    const double alike = slowness_of(model, is_gpu(model->loop, like));
    const double unlike = alike > 0 ? 0 : slowness_of(model, !is_gpu(model->loop, like));
    const double most = is_gpu(model->loop, like) ? 1 : most_gpu_slowness;
    const double otherwise = unlike > 0 ? unlike / fmin(fmax(unlike, least_slowness), most) : 1;
    return model->workers[like].nominal * (alike > 0 ? alike : otherwise);
}

double yk_prior_exchange(const yk_loop_info *loop, int worker)
{
    return loop->halo_bytes > 0
               ? YK_COPY_LATENCY_SECONDS +
                     loop->halo_bytes * yk_link_seconds_per_byte(loop->workers[worker])
               : 0;
}

/* With n parts, all but 1/n of the shorter of kernel and transfers is hidden, for n launches, the
 * latencies of their copies, and n sets of partial results. */
int64_t yk_prior_part_count(const yk_model *model, const yk_slab *split, int worker)
{
    const yk_loop_info *loop = model->loop;
    const yk_worker_model *own = &model->workers[worker];
    if (!is_gpu(loop, worker) || split[worker].on_host)
        return 1;
    const double share = split[worker].end - yk_slab_begin(split, worker);
    const double work = share * (double)loop->iterations;
    const double moving = share * (double)loop->slices *
                          (loop->slice_bytes_read + loop->slice_bytes_written) *
                          yk_link_seconds_per_byte(loop->workers[worker]);
    const double each = own->launch + own->least_work * own->nominal + 8 * YK_COPY_LATENCY_SECONDS +
                        loop->chunk_bytes * yk_link_seconds_per_byte(loop->workers[worker]);
    return (int64_t)fmax(1, fmin(MOST_PARTS, sqrt(fmin(moving, work * own->nominal) / each)));
}
