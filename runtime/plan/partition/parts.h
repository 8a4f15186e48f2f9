/* Cuts a chunk that is too large for its device into parts that run there in turn. */
#ifndef YOKE_PLAN_PARTITION_PARTS_H
#define YOKE_PLAN_PARTITION_PARTS_H

#include "plan/loop.h"

YK_BEGIN_DECLS

/* Appends boxes of iteration numbers to `parts`, which the caller frees even after a failure. */
yk_status yk_cut_to_fit(const yk_loop *loop, const yk_box *chunk, const yk_device *device,
                        yk_boxes *parts);

YK_END_DECLS

#endif
