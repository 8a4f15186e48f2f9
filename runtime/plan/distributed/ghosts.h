/* Fetches the boxes of a distributed array that a rank lacks, and returns what a rank wrote to the
 * owners.
 *
 * For each call, every rank first plans its sends and receives, in the same order; then dispatches
 * the exchange; and then fills its blocks from local copies. A box that is read may pass periodic
 * ends. */
#ifndef YOKE_PLAN_DISTRIBUTED_GHOSTS_H
#define YOKE_PLAN_DISTRIBUTED_GHOSTS_H

#include "plan/distributed/distributed_array.h"
#include "plan/distributed/exchange.h"

YK_BEGIN_DECLS

/* Chooses a block that serves `box`: a home block if possible, else a ghost buffer. The block lasts
 * until the program's next call. */
yk_status yk_ghosts_choose(yk_exchange *exchange, yk_distributed_array *distributed,
                           const yk_box *box, yk_block **block);

/* Before any block of the array is chosen for the call: makes a block ready for `box`, the span of
 * some named rows. The home block grows if it can, so that its own rows need no copying. */
yk_status yk_ghosts_make_room(yk_exchange *exchange, yk_distributed_array *distributed,
                              const yk_box *box);

/* With `kept`, the receiver's block is a home block or a ghost buffer, and both ranks record the
 * copy in their ghost tables. */
yk_status yk_ghosts_send(yk_exchange *exchange, yk_distributed_array *distributed, int peer,
                         const yk_box *box, bool kept);
yk_status yk_ghosts_receive(yk_exchange *exchange, yk_distributed_array *distributed,
                            yk_block *block, const yk_box *box, bool kept);
/* Completes the box from this rank's other blocks. */
yk_status yk_ghosts_fill(yk_exchange *exchange, yk_distributed_array *distributed, yk_block *block,
                         const yk_box *box);

/* Call after yk_distributed_outdate: the first if this rank wrote `box` in `block`, the second if
 * `peer` wrote `box`. */
yk_status yk_ghosts_return(yk_exchange *exchange, yk_distributed_array *distributed,
                           yk_block *block, const yk_box *box, bool kept);
yk_status yk_ghosts_accept(yk_exchange *exchange, yk_distributed_array *distributed, int peer,
                           const yk_box *box, bool kept);
/* Every rank has the same values for `box` in `block`, and keeps the values of its own cells. */
yk_status yk_ghosts_keep_own(yk_exchange *exchange, yk_distributed_array *distributed,
                             yk_block *block, const yk_box *box, const yk_param *reduction);

YK_END_DECLS

#endif
