/* Each loop has a model of its own, so noise would give a program's loops different edges, and the
 * data between those would cross from cache to cache in every pass. Even slabs agree without a
 * word.
 */
#include "even.h"

#include <math.h>

/* For one iteration's data to come from another core's cache. */
static const double crossing_seconds = 1e-9;
/* What a loop whose iterations take no longer than that may lose by its model. */
static const double greatest_loss = 0.25;
/* A longer pass of such iterations goes through more data than the caches hold. */
static const double longest_seconds = 2e-3;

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

bool yk_even_out(const yk_model *model, const yk_slab *split, bool was_even, yk_slab *even)
{
    const yk_loop_info *loop = model->loop;
    const int cores = count_cores(loop, split);
    if (cores < 2)
        return false;
    for (int worker = 0, done = 0; worker < loop->worker_count; worker++) {
        done += has_slab(split, worker);
        even[worker] = (yk_slab){(double)done / cores, split[worker].on_host};
    }
    yk_problem problem;
    yk_model_make_problem(model, &problem);
    const double seconds = yk_split_seconds(&problem, split);
    const double iteration_seconds = seconds * cores / (double)loop->iterations;
    const double loss = greatest_loss * fmin(1, crossing_seconds / iteration_seconds);
    return seconds < longest_seconds &&
           yk_split_seconds(&problem, even) <= seconds * (1 + (was_even ? loss : loss / 2));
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
