/* Plans the user's own reads and writes of a distributed array. Once the planned batch has
 * finished, the block that the call returned may be used in host memory. */
#ifndef YOKE_PLAN_DISTRIBUTED_HOST_ACCESS_H
#define YOKE_PLAN_DISTRIBUTED_HOST_ACCESS_H

#include "plan/distributed/ghosts.h"

YK_BEGIN_DECLS

/* Every rank gets all of `box`: in its home block if the array is replicated, else in a staging
 * block. */
yk_status yk_plan_host_access(yk_exchange *exchange, yk_distributed_array *distributed,
                              const yk_box *box, yk_mode mode, yk_block **block);
/* Ends a mapping that has left the array's list. If a staging block was written, each rank keeps
 * the values of its own cells. */
yk_status yk_plan_unmap(yk_exchange *exchange, yk_distributed_array *distributed,
                        const yk_mapping *mapping);

/* Each rank gets its own part of `box`. The block is NULL if the rank owns none of `box`. */
yk_status yk_plan_own_host_access(yk_exchange *exchange, yk_distributed_array *distributed,
                                  const yk_box *box, yk_mode mode, yk_block **block);

/* Returns `box` of a wrapped array to the user, who may then write it. */
yk_status yk_plan_return_to_user(yk_exchange *exchange, yk_distributed_array *distributed,
                                 const yk_box *box);

/* `data` is a dense buffer, which the caller may reuse once the batch has finished. */
yk_status yk_plan_gather(yk_exchange *exchange, yk_distributed_array *distributed,
                         const yk_box *box, int root, void *data);
yk_status yk_plan_scatter(yk_exchange *exchange, yk_distributed_array *distributed,
                          const yk_box *box, int root, void *data);

YK_END_DECLS

#endif
