/* Gives a device pieces large enough for its chunks, within its memory. */
#ifndef YOKE_PLAN_MEMORY_FOOTPRINT_H
#define YOKE_PLAN_MEMORY_FOOTPRINT_H

#include "plan/loop.h"

YK_BEGIN_DECLS

/* The box that one device needs of each array in a round. */
typedef struct yk_footprint {
    int count;
    yk_array *arrays[YK_MAX_PARAMS];
    yk_box boxes[YK_MAX_PARAMS];
    int64_t private_bytes; /* one work-item's scratch and partial results */
} yk_footprint;

int64_t yk_private_bytes(const yk_loop *loop, const yk_range *range);
yk_footprint yk_footprint_of(const yk_loop *loop, const yk_assignments *round, int memory);
/* For a box of iteration numbers. */
yk_footprint yk_footprint_of_part(const yk_loop *loop, const yk_box *numbers);

int64_t yk_footprint_bytes(const yk_footprint *needs, const yk_device *device);
/* StarPU hangs or aborts on pieces that do not fit, so one of these must pass first. */
bool yk_footprint_fit(const yk_footprint *needs, const yk_device *device);
yk_status yk_footprint_check(const yk_footprint *needs, const yk_device *device);
/* How many slices at the end of `numbers` along `axis` fit. */
int64_t yk_slices_that_fit(const yk_loop *loop, const yk_box *numbers, int axis,
                           const yk_device *device);

/* `axis` is the one that the chunks' outlooks lie along. */
yk_status yk_plan_room(yk_batch *batch, const yk_loop *loop, const yk_assignments *round, int axis,
                       int memory);

YK_END_DECLS

#endif
