/* While a search goes on, a long launch is cut into slices along its first axis. Each slice is a
 * trial, so versions are compared within one launch, and a new variant takes over at once. */
#ifndef YOKE_BACKEND_CPU_SLICES_H
#define YOKE_BACKEND_CPU_SLICES_H

#include "backend/cpu/search.h"
#include "base/numbers.h"
#include "region/box.h"

/* The length of the next slice, in indices. It may pass the launch's end. */
int64_t yk_slice_length(const yk_c_loops *loops, const yk_search *search, const yk_trial *trial,
                        const yk_launch *launch);

static inline int64_t yk_count_along(const yk_box *range, const int64_t *steps, int axis)
{
    const int64_t length = yk_span_length(range->axis[axis]);
    return steps[axis] == 1 ? length : yk_ceil_div(length, steps[axis]);
}

/* On that axis and the later ones. */
static inline int64_t yk_iterations_from(const yk_box *range, const int64_t *steps, int axis)
{
    int64_t product = 1;
    for (; axis < range->rank; axis++)
        product = yk_saturating_product(product, yk_count_along(range, steps, axis));
    return product;
}

#endif
