/* Sizes a chain's tiles for a cache, by a model of the traffic to memory. */
#ifndef YOKE_PLAN_TILING_TILE_SHAPE_H
#define YOKE_PLAN_TILING_TILE_SHAPE_H

#include "plan/tiling/chain.h"

YK_BEGIN_DECLS

/* The shape with the least traffic whose data fits in `bytes`. That traffic, as a part of what
 * whole loops have, is returned. */
double yk_tile_shape_for(const yk_loop_chain *chain, double bytes, yk_tile_shape *shape);

/* One tile for a whole trapezoid. */
yk_tile_shape yk_tile_shape_of_whole(void);

YK_END_DECLS

#endif
