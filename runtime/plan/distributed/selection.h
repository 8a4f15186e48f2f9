/* Moves what one rank touches through one operand, between that rank's block and the owners. Unlike
 * ghosts.h, this keeps no record of the copies. */
#ifndef YOKE_PLAN_DISTRIBUTED_SELECTION_H
#define YOKE_PLAN_DISTRIBUTED_SELECTION_H

#include "plan/distributed/distributed_array.h"
#include "plan/distributed/exchange.h"

YK_BEGIN_DECLS

/* A box inside the array, or only some of the box's rows. */
typedef struct yk_selection {
    yk_distributed_array *distributed;
    yk_box box;
    yk_row_set *rows; /* or NULL */
} yk_selection;

/* Whole rows. NULL stands for none. */
yk_selection yk_selection_of_rows(yk_distributed_array *distributed, yk_row_set *rows);

/* Adds a transfer like `model`, which lacks the boxes, for each cell of `owner` or YK_ANY_RANK. */
yk_status yk_selection_transfer(yk_exchange *exchange, const yk_selection *selection, int owner,
                                yk_transfer model);

/* On an owner, for a peer's selection. */
yk_status yk_selection_send(yk_exchange *exchange, const yk_selection *theirs, int peer);
yk_status yk_selection_accept(yk_exchange *exchange, const yk_selection *theirs, int peer,
                              yk_update update);

/* The rest are for this rank's own selection. They pass over the cells whose home is `block`. */

/* Other ranks' cells come from the block `earlier`, or from those ranks if that is NULL. */
yk_status yk_selection_fetch(yk_exchange *exchange, const yk_selection *own, yk_block *block,
                             yk_block *earlier);
/* Updates the owners' elements with those in `from`. */
yk_status yk_selection_return(yk_exchange *exchange, const yk_selection *own, const yk_block *block,
                              yk_block *from, yk_update update);
/* Updates `to` with the elements in `block`. */
yk_status yk_selection_move(yk_exchange *exchange, const yk_selection *own, yk_block *block,
                            yk_block *to, yk_update update);

YK_END_DECLS

#endif
