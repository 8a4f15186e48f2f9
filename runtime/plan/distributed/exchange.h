/* Plans the commands that move boxes of blocks: between ranks, and within one. */
#ifndef YOKE_PLAN_DISTRIBUTED_EXCHANGE_H
#define YOKE_PLAN_DISTRIBUTED_EXCHANGE_H

#include "plan/distributed/block.h"
#include "plan/distributed/ranks.h"
#include "plan/index/row_set.h"

YK_BEGIN_DECLS

/* One end of a transfer. */
typedef struct yk_endpoint {
    yk_block *block; /* NULL if this end is on another rank */
    yk_box box;
} yk_endpoint;

/* What is done to the target; see yk_segment. Zeros stand for a copy. */
typedef struct yk_update {
    const yk_param *reduction;
    bool is_reset, is_xor;
} yk_update;

typedef struct yk_transfer {
    int peer;            /* this rank itself, for a local transfer */
    bool is_for_planner; /* as in yk_segment */
    yk_endpoint from, to;
    yk_update update;
    /* These two are as in yk_segment. */
    yk_row_set *rows;
    yk_span listed;
    size_t order;
} yk_transfer;

/* Collects transfers, so that small ones for one rank can share a message. The sender and the
 * receiver must add the transfers in the same order. Initialise the first two members; free
 * `items.items` when done. */
typedef struct yk_exchange {
    yk_batch *batch;
    yk_ranks *ranks;
    YK_VECTOR(yk_transfer) items;
    /* If some earlier work has not been planned yet: plans it if `transfer` needs that, or if that
     * is NULL. It may replace the batch. */
    yk_status (*catch_up)(struct yk_exchange *exchange, const yk_transfer *transfer);
    void *context;
} yk_exchange;

/* Before a block is moved or freed. */
static inline yk_status yk_exchange_catch_up(yk_exchange *exchange)
{
    return exchange->catch_up ? exchange->catch_up(exchange, NULL) : YK_OK;
}

yk_status yk_exchange_add(yk_exchange *exchange, yk_transfer transfer);
/* Plans the collected transfers: sends, then receives, then local transfers, each in order. */
yk_status yk_exchange_dispatch(yk_exchange *exchange);

/* Plans one message of `count` transfers, which may be zero. A `detached` send completes once its
 * data is packed. */
yk_status yk_exchange_message(yk_exchange *exchange, yk_command_kind kind, int peer,
                              const yk_transfer *items, size_t count, bool detached);

YK_END_DECLS

#endif
