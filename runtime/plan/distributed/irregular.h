/* The operands of a share that take more than a box in and a box out: those that go through an
 * index, and those that several ranks write. */
#ifndef YOKE_PLAN_DISTRIBUTED_IRREGULAR_H
#define YOKE_PLAN_DISTRIBUTED_IRREGULAR_H

#include "plan/distributed/share.h"

YK_BEGIN_DECLS

/* Whether every iteration has the same box. */
bool yk_operand_is_uniform(const yk_operand *operand);
yk_route yk_route_of(const yk_ranks *ranks, const yk_loop *loop, const yk_operand *operand);

/* The least box around what this rank touches. */
yk_box yk_irregular_hull(const yk_share *share, int index);

/* An exclusive or needs the same old values on every rank, but a wrapped `out` may be
 * uninitialised. This has its owners' values fetched, so it precedes the fetching of boxes. */
yk_status yk_irregular_distrust_outputs(const yk_share *share);

/* The first follows the fetching of boxes, and the second precedes their return. */
yk_status yk_irregular_plan_before(yk_share *share, yk_exchange *exchange);
yk_status yk_irregular_plan_after(yk_share *share, yk_exchange *exchange);

YK_END_DECLS

#endif
