/* Each loop has a model of its own, so noise would give a program's loops different edges. The data
 * between those would change caches in every pass, and spoil the timings further. Even slabs agree
 * with no word between the loops, so a loop keeps them until they have lost clearly and for long.
 */
#include "affinity.h"

#include <math.h>
#include <string.h>

/* The part of its time that a loop may lose by its model, and for how many passes that it is asked
 * about. Both fall if an iteration takes longer than moving its data does, or if a pass goes
 * through more data than the caches hold. */
static const double greatest_loss = 0.4, most_losing_passes = 12;
static const double crossing_seconds = 2e-9, cached_pass_seconds = 1e-3;
/* Alone, a loop would find even slabs slow, since its data is where the other loops have left it.
 * So all try them again at the same times. */
static const double period_seconds_per_worker = 1;

static bool has_slab(const yk_slab *split, int worker)
{
    return split[worker].end > yk_slab_begin(split, worker);
}

/* Those that work, or 0 if an accelerator does. */
static int count_cores(const yk_loop_info *loop, const yk_slab *split)
{
    int cores = 0;
    for (int worker = 0; worker < loop->worker_count; worker++) {
        if (has_slab(split, worker) && yk_is_accelerator(loop, worker) && !split[worker].on_host)
            return 0;
        cores += has_slab(split, worker);
    }
    return cores;
}

static bool have_same_workers(const yk_loop_info *loop, const yk_slab *one, const yk_slab *other)
{
    for (int worker = 0; worker < loop->worker_count; worker++)
        if (has_slab(one, worker) != has_slab(other, worker))
            return false;
    return true;
}

static void make_even(yk_affinity *kept, const yk_loop_info *loop, const yk_slab *best, int cores)
{
    for (int worker = 0, done = 0; worker < loop->worker_count; worker++) {
        done += has_slab(best, worker);
        kept->split[worker] = (yk_slab){(double)done / cores, best[worker].on_host};
    }
    kept->is_even = true;
    kept->losing_passes = 0;
}

static bool has_lost(yk_affinity *kept, const yk_model *model, const yk_slab *best, int cores)
{
    yk_problem problem;
    yk_model_make_problem(model, &problem);
    const double seconds = yk_split_seconds(&problem, best);
    const double iteration_seconds = seconds * cores / (double)model->loop->iterations;
    const double weight = fmin(1, crossing_seconds / iteration_seconds) *
                          fmin(1, cached_pass_seconds / seconds) * (kept->is_even ? 1 : 0.25);
    const bool loses =
        yk_split_seconds(&problem, kept->split) > seconds * (1 + weight * greatest_loss);
    kept->losing_passes = loses ? kept->losing_passes + 1 : 0;
    return kept->losing_passes > weight * most_losing_passes;
}

const yk_slab *yk_affinity_choose(yk_affinity *kept, const yk_model *model, const yk_slab *best)
{
    const yk_loop_info *loop = model->loop;
    const int cores = count_cores(loop, best);
    if (cores < 2)
        return best;
    const double period = floor(loop->now / (period_seconds_per_worker * loop->worker_count));
    if (!have_same_workers(loop, kept->split, best) || (!kept->is_even && period != kept->period))
        make_even(kept, loop, best, cores);
    kept->period = period;
    if (has_lost(kept, model, best, cores)) {
        memcpy(kept->split, best, (size_t)loop->worker_count * sizeof *best);
        kept->is_even = false;
        kept->losing_passes = 0;
    }
    return kept->split;
}

/* An edge moves by under 1% of an average slab. */
int64_t yk_edge_alignment(const yk_loop_info *loop, const yk_slab *split)
{
    const int64_t line = 64, least_lines = 64;
    int64_t slices = loop->iterations == loop->slices && count_cores(loop, split) > 1 ? line : 1;
    while (slices > 1 && slices * least_lines * loop->worker_count > loop->slices)
        slices /= 2;
    return slices;
}
