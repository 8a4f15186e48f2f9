/* Plans the commands that move boxes of blocks: between ranks, and within one. */
#ifndef YOKE_PLAN_DISTRIBUTED_EXCHANGE_H
#define YOKE_PLAN_DISTRIBUTED_EXCHANGE_H

#include "plan/distributed/block.h"
#include "plan/distributed/ranks.h"

YK_BEGIN_DECLS

/* One end of a move. */
typedef struct yk_endpoint {
    yk_block *block; /* NULL if that end is on another rank */
    yk_box box;
} yk_endpoint;

typedef struct yk_transfer {
    int peer; /* this rank itself, for a move within it */
    yk_endpoint from, to;
    const yk_param *reduction; /* NULL, or how it is combined with what is there */
    size_t order;
} yk_transfer;

/* Items wait here, so that small ones for one rank can share a message. The sender and the receiver
 * must add them in the same order. Start from the first two members; free `items.items` when done.
 */
typedef struct yk_exchange {
    yk_batch *batch;
    yk_ranks *ranks;
    YK_VECTOR(yk_transfer) items;
} yk_exchange;

yk_status yk_exchange_add(yk_exchange *exchange, yk_transfer item);
/* Plans what has been added: sends, then receives, then moves within the rank, in order. */
yk_status yk_exchange_dispatch(yk_exchange *exchange);

/* Plans one message of those items, which may be none. A `detached` send ends once it is packed. */
yk_status yk_exchange_message(yk_exchange *exchange, yk_command_kind kind, int peer,
                              const yk_transfer *items, size_t count, bool detached);

YK_END_DECLS

#endif
