/* Brings a rank the boxes of a distributed array that it lacks, and their owners what it wrote.
 *
 * For one call's needs, every rank first gives and takes, in one order; then dispatches the
 * exchange; and then fills. A box that is read may pass periodic ends. */
#ifndef YOKE_PLAN_DISTRIBUTED_GHOSTS_H
#define YOKE_PLAN_DISTRIBUTED_GHOSTS_H

#include "plan/distributed/distributed_array.h"
#include "plan/distributed/exchange.h"

YK_BEGIN_DECLS

/* A block that serves `box`: a home if possible, else a guest. It stays until the next call. */
yk_status yk_ghosts_choose(yk_exchange *exchange, yk_distributed_array *distributed,
                           const yk_box *box, yk_block **block);

/* With `kept`, the receiver's block is one of the distributed's homes or guests, and both note the
 * copy.
 */
yk_status yk_ghosts_give(yk_exchange *exchange, yk_distributed_array *distributed, int peer,
                         const yk_box *box, bool kept);
yk_status yk_ghosts_take(yk_exchange *exchange, yk_distributed_array *distributed, yk_block *block,
                         const yk_box *box, bool kept);
/* Completes the box from this rank's other blocks. */
yk_status yk_ghosts_fill(yk_exchange *exchange, yk_distributed_array *distributed, yk_block *block,
                         const yk_box *box);

/* After yk_distributed_outdate: this rank wrote `box` in `block`, or `peer` wrote it. */
yk_status yk_ghosts_return(yk_exchange *exchange, yk_distributed_array *distributed,
                           yk_block *block, const yk_box *box, bool kept);
yk_status yk_ghosts_accept(yk_exchange *exchange, yk_distributed_array *distributed, int peer,
                           const yk_box *box, bool kept);
/* Every rank has the same values for `box` in `block`, and keeps those of its own cells. */
yk_status yk_ghosts_keep_own(yk_exchange *exchange, yk_distributed_array *distributed,
                             yk_block *block, const yk_box *box, const yk_param *reduction);

YK_END_DECLS

#endif
