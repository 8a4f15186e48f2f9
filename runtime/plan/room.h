/* Gives a device pieces large enough for its chunks, within its memory. */
#ifndef YOKE_PLAN_ROOM_H
#define YOKE_PLAN_ROOM_H

#include "plan/loop.h"

YK_BEGIN_DECLS

/* The box that one device needs of each array in a round. */
typedef struct yk_needs {
    int count;
    yk_array *arrays[YK_MAX_PARAMS];
    yk_box boxes[YK_MAX_PARAMS];
    int64_t private_bytes; /* one work-item's scratch and partial results */
} yk_needs;

int64_t yk_private_bytes(const yk_loop *loop, const yk_range *range);
yk_needs yk_needs_of(const yk_loop *loop, const yk_assignments *round, int memory);

/* StarPU hangs or aborts on pieces that do not fit, so this must pass first. */
yk_status yk_needs_check(const yk_needs *needs, const yk_device *device);

yk_status yk_plan_room(yk_batch *batch, const yk_needs *needs, int memory);

YK_END_DECLS

#endif
