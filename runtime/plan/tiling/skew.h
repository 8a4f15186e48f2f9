/* Works out how far a loop's cuts must lag behind those of the loops that it depends on. */
#ifndef YOKE_PLAN_TILING_SKEW_H
#define YOKE_PLAN_TILING_SKEW_H

#include "plan/tiling/chain.h"

/* Sets the skew of a loop that is to follow the chain's, and notes in `geometry` its halo and the
 * axes on which it wraps. No skew is less than the loop's before. */
void yk_skew_find(const yk_loop_chain *chain, yk_chained_loop *entry, yk_chain_geometry *geometry);

/* Whether an iteration touches a fixed stretch around its index. */
static inline bool yk_axis_follows_closely(const yk_axis *axis)
{
    return axis->kind == YK_AXIS_FOLLOW && axis->scale == 1 && axis->divisor == 1;
}

#endif
