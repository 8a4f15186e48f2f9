#include "selection.h"

#include "../nominal.h"

static double length_of(const yk_slab *split, int worker)
{
    return split[worker].end - yk_slab_begin(split, worker);
}

static int busiest_gpu(const yk_loop_info *loop, const yk_slab *split)
{
    int busiest = -1;
    for (int worker = 0; worker < loop->worker_count; worker++)
        if (yk_is_gpu(loop->workers[worker]) &&
            (busiest < 0 || length_of(split, worker) > 1.05 * length_of(split, busiest)))
            busiest = worker;
    return busiest;
}

/* Returns whether the workers that are left can hold the loop. */
static bool leave_out(yk_problem *problem, const yk_loop_info *loop, yk_selection among, int gpu)
{
    double capacity = 0;
    for (int worker = 0; worker < problem->count; worker++) {
        yk_worker_costs *costs = &problem->worker_costs[worker];
        const bool stays = among == YK_CORES_ONLY ? loop->workers[worker]->kind == YK_CPU
                           : among == YK_ONE_GPU  ? worker == gpu
                                                  : yk_is_gpu(loop->workers[worker]);
        costs->device.most = stays ? costs->device.most : 0;
        costs->host.whole = 0;
        /* Each further GPU also brings a link, which the caller may set against its overhead. */
        costs->device.overhead *= among == YK_GPUS_ONLY ? 1e-3 : 1;
        capacity += costs->device.most;
    }
    return capacity >= 1;
}

bool yk_balance_among(const yk_problem *problem, const yk_loop_info *loop, yk_selection among,
                      const yk_slab *present, yk_slab *split)
{
    if (among == YK_ALL_WORKERS) {
        yk_balance(problem, split);
        return true;
    }
    const int gpu = busiest_gpu(loop, present);
    if (gpu < 0)
        return false;
    yk_problem fewer = *problem;
    if (!leave_out(&fewer, loop, among, gpu))
        return false;
    (among == YK_GPUS_ONLY ? yk_balance_shares : yk_balance)(&fewer, split);
    return true;
}

bool yk_split_is_possible(const yk_problem *problem, const yk_slab *split)
{
    for (int worker = 0; worker < problem->count; worker++) {
        const yk_worker_costs *costs = &problem->worker_costs[worker];
        const double most = split[worker].on_host ? costs->host.whole > 0 : costs->device.most;
        if (length_of(split, worker) > most)
            return false;
    }
    return true;
}
