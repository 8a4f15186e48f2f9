/* One rank's share of a submission: an ordinary loop on blocks, with one batch of messages before
 * the loop and one after. */
#ifndef YOKE_PLAN_DISTRIBUTED_SHARE_H
#define YOKE_PLAN_DISTRIBUTED_SHARE_H

#include "plan/distributed/division.h"
#include "plan/distributed/ghosts.h"

YK_BEGIN_DECLS

typedef struct yk_share {
    yk_ranks *ranks;
    const yk_loop *loop; /* the whole loop, on the distributed arrays */
    uint64_t signature;  /* equal for loops that move the same boxes */
    yk_division division;
    yk_box numbers; /* this rank's iteration numbers */
    yk_range range;
    yk_block *blocks[YK_MAX_PARAMS]; /* per operand; a reduction has a staging block */
} yk_share;

/* Changes no array. The loop must have passed yk_loop_check. A refusal is the same on all ranks. */
yk_status yk_share_begin(yk_ranks *ranks, const yk_loop *loop, yk_share *share);

/* Gives the loop to submit next, which the caller owns; or NULL if this rank has no iterations. */
yk_status yk_share_plan_before(yk_share *share, yk_exchange *exchange, yk_loop **local);
yk_status yk_share_plan_after(yk_share *share, yk_exchange *exchange);

YK_END_DECLS

#endif
