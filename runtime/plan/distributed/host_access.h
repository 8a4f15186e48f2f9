/* Plans the user's own reads and writes of a distributed array. Once a batch from here has
 * finished, the block that it names may be used in host memory. */
#ifndef YOKE_PLAN_DISTRIBUTED_HOST_ACCESS_H
#define YOKE_PLAN_DISTRIBUTED_HOST_ACCESS_H

#include "plan/distributed/ghosts.h"

YK_BEGIN_DECLS

/* Every rank gets all of `box`: in its home if the array is replicated, else in a lent block. */
yk_status yk_plan_host_access(yk_exchange *exchange, yk_distributed_array *distributed,
                              const yk_box *box, yk_mode mode, yk_block **block);
/* Ends a mapping. Of a lent block that was written, each rank keeps its own cells' values. */
yk_status yk_plan_leave(yk_exchange *exchange, yk_distributed_array *distributed,
                        const yk_mapping *mapping);

/* Each rank gets its own part of `box`. The block is NULL if it has no home. */
yk_status yk_plan_own_host_access(yk_exchange *exchange, yk_distributed_array *distributed,
                                  const yk_box *box, yk_mode mode, yk_block **block);

/* Returns `box` of a wrapped array to the user, who may then write it. */
yk_status yk_plan_give_back(yk_exchange *exchange, yk_distributed_array *distributed,
                            const yk_box *box);

/* `block` is dense. It is free again once the batch has finished. */
yk_status yk_plan_gather(yk_exchange *exchange, yk_distributed_array *distributed,
                         const yk_box *box, int root, void *block);
yk_status yk_plan_scatter(yk_exchange *exchange, yk_distributed_array *distributed,
                          const yk_box *box, int root, void *block);

YK_END_DECLS

#endif
