/* Combines a box over all ranks, in about log2(ranks) rounds. Lower ranks' values always go on the
 * left, so every rank ends with the same bits. */
#ifndef YOKE_PLAN_DISTRIBUTED_ALLREDUCE_H
#define YOKE_PLAN_DISTRIBUTED_ALLREDUCE_H

#include "plan/distributed/exchange.h"

YK_BEGIN_DECLS

/* Each block is combined whole, by its parameter's reduction. With no blocks this is a barrier: a
 * rank's last command ends only once every rank has submitted its first. */
yk_status yk_plan_allreduce(yk_exchange *exchange, yk_block *const *blocks,
                            const yk_param *const *params, int count);

YK_END_DECLS

#endif
