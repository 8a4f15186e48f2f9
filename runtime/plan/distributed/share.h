/* One rank's share of a submission: an ordinary loop on blocks, with one batch of messages before
 * the loop and one after. */
#ifndef YOKE_PLAN_DISTRIBUTED_SHARE_H
#define YOKE_PLAN_DISTRIBUTED_SHARE_H

#include "plan/distributed/division.h"
#include "plan/distributed/ghosts.h"

YK_BEGIN_DECLS

/* How an operand's elements travel. All but the first are irregular.h's. */
typedef enum yk_route {
    YK_BY_BOXES, /* or by an allreduce */
    /* The named rows are fetched, and returned if they are written. */
    YK_BY_ROWS,
    /* Other ranks' elements start as the identity, and their owners merge them. */
    YK_BY_MERGING,
    /* The owners get the exclusive or of the old and the new values. At most one rank writes an
     * element, so for all others that is zero. */
    YK_BY_CHANGES,
    YK_BY_BROADCAST, /* the same for all ranks, and only of the rows that have changed */
    /* A counter goes from its owners to one rank and back, then to the next. */
    YK_BY_TURNS,
    YK_ROUTES
} yk_route;

/* NOLINTBEGIN(bugprone-macro-parentheses): `index` is a declarator */
#define YK_EACH_OPERAND_IN(index, bits)                                    \
    for (int index = 0; index < YK_MAX_PARAMS && (bits) >> index; index++) \
        if ((bits) >> index & 1)
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct yk_share {
    yk_ranks *ranks;
    const yk_loop *loop; /* the whole loop, on the distributed arrays */
    uint64_t signature;  /* equal for loops that move the same boxes */
    yk_division division;
    yk_box numbers; /* this rank's iteration numbers */
    yk_range range;
    yk_loop *local; /* on the blocks; NULL if this rank has no iterations. */
    /* These have a bit for each operand. Only a loop that has iterations sets any but the first. */
    uint64_t routes[YK_ROUTES], indexed;
    /* Per operand. */
    yk_block *blocks[YK_MAX_PARAMS]; /* an allreduce has a staging block */
    yk_block
        *changes[YK_MAX_PARAMS]; /* NULL, or a staging block that the owners are updated from */
    yk_row_lists *lists[YK_MAX_PARAMS];
} yk_share;

/* Changes no array. The loop must have passed yk_loop_check. A refusal is the same on all ranks. */
yk_status yk_share_begin(yk_ranks *ranks, const yk_loop *loop, yk_share *share);

/* Returns false if that rank has no iterations. */
bool yk_share_range_of(const yk_share *share, int rank, yk_range *range);
/* The ranks whose boxes of an operand hold elements of this rank. The list lasts until the next
 * call. */
yk_status yk_share_neighbours(const yk_share *share, int index, const yk_rank_list **list);

/* If some operand is indexed, this comes first: it fetches the index arrays, and makes a local loop
 * that can be inspected. The caller then gives the share its lists. */
yk_status yk_share_plan_indices(yk_share *share, yk_exchange *exchange);
/* Hands the local loop to the caller, even if it fails. That is to be submitted next. */
yk_status yk_share_plan_before(yk_share *share, yk_exchange *exchange, yk_loop **local);
yk_status yk_share_plan_after(yk_share *share, yk_exchange *exchange);

YK_END_DECLS

#endif
