/* What the two factorisations share. A matrix is a 4-D array, in which tile (i, j) is the
 * contiguous box [i][j][all][all]. A kernel sees a tile as lines. */
#ifndef YOKE_APPS_GRAPHS_TILES_H
#define YOKE_APPS_GRAPHS_TILES_H

#include <yoke.h>

#define TILE_AT(tile, line, place) YK_AT(tile, 0, 0, line, place)

/* With several ranks, whole tiles are dealt out in turn, so that all stay busy as the work shrinks.
 */
static inline yk_status tiles_distribute(yk_array *matrix)
{
    const yk_shape shape = yk_array_shape(matrix);
    return yk_array_distribute_cyclic(matrix, YK_SHAPE(0, 0, 1, 1),
                                      YK_SHAPE(1, 1, shape.extent[2], shape.extent[3]));
}

/* Every task names the whole tile, so that a device can keep it from one task to the next. */
static inline yk_arg tile_access(yk_array *matrix, int64_t i, int64_t j)
{
    return yk_relative(
        YK_MAP(matrix, yk_fixed(i, i + 1), yk_fixed(j, j + 1), yk_whole(), yk_whole()));
}

#endif
