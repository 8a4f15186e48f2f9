#include "backend/cpu/slices.h"

#include <math.h>

static const double slice_seconds = 5e-4;

enum {
    MOST_SLICES = 16,
    MOST_JAM_SLICES_OF_REDUCTION = 64, /* each rounds the partial result once more */
    /* A smaller launch that reduces is not cut before it is known to be long, so that it is rounded
     * the same way every time. */
    MANY_ITERATIONS = 1 << 16
};

/* How a launch is cut. */
typedef struct cut {
    double slices;
    int64_t grain; /* a slice is a multiple of what vectors and jammed rows take at once */
} cut;

static const cut whole = {1, 1};

static bool reduces(const yk_c_loops *loops)
{
    return yk_c_has(loops, YK_PARAM_REDUCTION) || yk_c_has(loops, YK_PARAM_ARRAY_REDUCTION);
}

static cut cut_plainly(const yk_c_loops *loops, const yk_search *search, int64_t count,
                       double iterations)
{
    const double seconds = search->rate * iterations;
    const int64_t grain = loops->rank == 1 ? 256 : count >= 32 ? 8 : 1;
    if (search->rate == 0)
        return iterations < MANY_ITERATIONS || reduces(loops) ? whole : (cut){MOST_SLICES, grain};
    if (seconds < (search->is_duelling ? 2 : 4 * MOST_SLICES) * slice_seconds)
        return whole;
    return (cut){fmin(seconds / slice_seconds, MOST_SLICES), grain};
}

/* The compiled-in body runs in short slices, since it may be a hundred times slower than a variant.
 * A jammed nest gets long ones, over which it spreads its packing. */
static cut cut_for_jam(const yk_c_loops *loops, const yk_search *search, const yk_trial *trial,
                       double iterations)
{
    if ((reduces(loops) && iterations < MANY_ITERATIONS) || (trial->entry && !search->is_duelling))
        return whole;
    const double rate = trial->entry ? search->rate : search->body_rate;
    const double slices = rate > 0 ? rate * iterations / (4 * slice_seconds) : 256;
    return (cut){reduces(loops) ? fmin(slices, MOST_JAM_SLICES_OF_REDUCTION) : slices,
                 trial->entry       ? 128
                 : loops->rank == 1 ? 16
                                    : 1};
}

int64_t yk_slice_length(const yk_c_loops *loops, const yk_search *search, const yk_trial *trial,
                        const yk_launch *launch)
{
    const int64_t count = yk_count_along(&launch->range, launch->step, 0);
    const double iterations = (double)yk_iterations_from(&launch->range, launch->step, 0);
    cut chosen = yk_c_jam_count(loops) > 0 ? cut_for_jam(loops, search, trial, iterations)
                                           : cut_plainly(loops, search, count, iterations);
    /* Each slice would need its own copy in doubles. */
    YK_EACH_C_OPERAND(operand, loops)
    if (yk_param_is_float_array_sum(operand->param))
        chosen = whole;
    const int64_t length = (int64_t)ceil((double)count / fmax(floor(chosen.slices), 1));
    if (chosen.slices < 2 || length + chosen.grain > count)
        return yk_span_length(launch->range.axis[0]);
    return yk_ceil_div(length, chosen.grain) * chosen.grain * launch->step[0];
}
