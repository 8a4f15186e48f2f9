/* A large box that every rank may write, as with yk_distinct(yk_all(y)). Each rank that has
 * iterations holds all of the box, and gets the rows that the others have changed, as an exclusive
 * or. So the copies stay valid, and the next such loop fetches nothing. */
#ifndef YOKE_PLAN_DISTRIBUTED_BROADCAST_H
#define YOKE_PLAN_DISTRIBUTED_BROADCAST_H

#include "plan/distributed/share.h"

YK_BEGIN_DECLS

/* Before the loop: keeps the old values. */
yk_status yk_broadcast_plan_copy(yk_share *share, yk_exchange *exchange, int index);

/* After the loop. The second needs the batch of the first to have finished, and may give NULL. */
yk_status yk_broadcast_plan_comparison(const yk_share *share, yk_exchange *exchange, int index);
yk_status yk_broadcast_find_rows(const yk_share *share, int index, yk_row_set **rows);

/* The owner of the cells that `peer` must hear of, or YK_ANY_RANK. */
int yk_broadcast_cells_for(const yk_share *share, int peer);

/* `lists` has the rows that this rank has changed, and as exports those of the others. */
yk_status yk_broadcast_plan_rows(const yk_share *share, yk_exchange *exchange, int index,
                                 const yk_row_lists *lists);

YK_END_DECLS

#endif
