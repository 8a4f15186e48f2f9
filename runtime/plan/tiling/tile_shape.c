/* Tiles follow one another along the first axis, so each element is loaded once on that axis. On
 * each other axis that is cut, neighbouring tiles load what their skew and halo overlap. */
#include "plan/tiling/tile_shape.h"

#include <math.h>

/* In fewer iterations, calling a kernel takes a noticeable part of the time. */
static const double iterations_per_row_element = 8;

typedef struct model {
    int rank;
    double length[YK_MAX_LOOP_AXES]; /* of a worker's part */
    double skew[YK_MAX_LOOP_AXES];   /* of the whole chain */
    double halo[YK_MAX_LOOP_AXES];   /* on both sides */
    double points, least_row;
} model;

yk_tile_shape yk_tile_shape_of_whole(void)
{
    const int64_t all = 8 * YK_INDEX_LIMIT;
    return (yk_tile_shape){{all, all, all}, {all, all, all}};
}

static model model_of(const yk_loop_chain *chain, double bytes)
{
    const yk_box core = yk_chain_core(chain);
    model made = {.rank = core.rank, .least_row = (double)chain->least_row};
    made.points =
        bytes * (double)yk_box_volume(&chain->whole) / (double)(yk_chain_bytes(chain) + 1);
    for (int axis = 0; axis < core.rank; axis++) {
        made.length[axis] = (double)yk_span_length(core.axis[axis]) / chain->geometry.grid[axis];
        made.skew[axis] = (double)chain->loops.items[chain->loops.count - 1].skew[YK_ABOVE][axis];
        made.halo[axis] = 2 * (double)chain->geometry.halo[axis];
    }
    return made;
}

/* Fits the later axes to `area` points, whole rows first. Returns false if they do not fit. */
static bool fit_section(const model *all, const double *skew, double area, double *size)
{
    const int last = all->rank - 1;
    const double least_rows = last == 2 ? 2 * all->halo[1] + skew[1] + 2 : 1;
    const double row = area / least_rows - all->halo[last];
    size[last] = row >= all->length[last] || all->length[last] < 2 * all->least_row
                     ? all->length[last]
                     : fmax(row, all->least_row);
    const double rows = area / (size[last] + all->halo[last]);
    if (last == 1)
        return rows >= 0.999;
    size[1] = fmin(rows - all->halo[1], all->length[1]);
    return size[1] >= 1;
}

/* With the chain cut in so many groups of loops. Infinite if that does not fit. */
static double traffic_of(const model *all, int groups, double *size, double *skew)
{
    for (int axis = 0; axis < all->rank; axis++)
        skew[axis] = floor(all->skew[axis] / groups);
    const double live = fmin(skew[0] + all->halo[0], all->length[0]);
    size[0] = fmax(1, floor(live / 8));
    if (all->rank > 1 && !fit_section(all, skew, all->points / (size[0] + live), size))
        return INFINITY;
    double section = 1, traffic = groups;
    for (int axis = 1; axis < all->rank; axis++) {
        section *= size[axis];
        if (size[axis] < all->length[axis])
            traffic *= 1 + (skew[axis] + all->halo[axis]) / size[axis];
    }
    /* A tile is no thicker than it must be, so that the inner caches can hold it. */
    const double room = all->points / section - live;
    size[0] =
        fmax(size[0], fmin(room, ceil(iterations_per_row_element * all->least_row / section)));
    return all->rank > 1 || room >= 1 ? traffic : INFINITY;
}

double yk_tile_shape_for(const yk_loop_chain *chain, double bytes, yk_tile_shape *shape)
{
    const model all = model_of(chain, bytes);
    const double whole_loops = (double)chain->all_bytes / (double)(yk_chain_bytes(chain) + 1);
    double least = INFINITY, size[YK_MAX_LOOP_AXES] = {0}, skew[YK_MAX_LOOP_AXES] = {0};
    *shape = yk_tile_shape_of_whole();
    for (int groups = 1; groups <= (int)chain->loops.count && groups < least; groups++) {
        const double traffic = traffic_of(&all, groups, size, skew);
        for (int axis = 0; traffic < least && axis < all.rank; axis++) {
            const bool is_cut = axis == 0 || size[axis] < all.length[axis];
            shape->size[axis] = is_cut ? (int64_t)size[axis] : yk_tile_shape_of_whole().size[axis];
            shape->most_skew[axis] = is_cut ? (int64_t)skew[axis] : shape->size[axis];
        }
        least = fmin(least, traffic);
    }
    return least / whole_loops;
}
