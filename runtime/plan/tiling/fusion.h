/* Finds the neighbouring loops that may run as one body, and the values that need not be stored. */
#ifndef YOKE_PLAN_TILING_FUSION_H
#define YOKE_PLAN_TILING_FUSION_H

#include "plan/tiling/chain.h"

YK_BEGIN_DECLS

enum {
    YK_MOST_FUSED_LOOPS = 8
};

/* Why `next` cannot join the body of `count` loops before it, as words for the summary; or NULL. */
const char *yk_fusion_obstacle(const yk_loop *const *loops, int count, const yk_loop *next);

/* Lists the loops of the body that `entry` is in, and gives their number. */
int yk_fused_loops(const yk_loop_chain *chain, const yk_chained_loop *entry,
                   const yk_loop *loops[YK_MOST_FUSED_LOOPS]);

/* Once the chain is complete: marks as dead each `out` that only its fused body reads before it is
 * discarded or overwritten. It starts from the loops' own marks, which say what was discarded. */
void yk_fusion_find_dead(yk_loop_chain *chain);

YK_END_DECLS

#endif
