/* The memory that a device needs for a loop's chunks, and whether the device has that much. */
#ifndef YOKE_PLAN_MEMORY_FOOTPRINT_H
#define YOKE_PLAN_MEMORY_FOOTPRINT_H

#include "plan/loop.h"

YK_BEGIN_DECLS

/* The bytes of one copy of the scratch and the partial results. */
typedef struct yk_private_storage {
    int64_t own;      /* each work-item has a copy */
    int64_t sharable; /* work-items with atomics share one */
} yk_private_storage;

/* The boxes that one device needs at once. A loop has one for each array. A task's boxes are merged
 * only where they overlap, since its tiles may lie far apart. */
typedef struct yk_footprint {
    int count;
    yk_array *arrays[YK_MAX_PARAMS];
    yk_box boxes[YK_MAX_PARAMS];
    yk_private_storage storage;
} yk_footprint;

int64_t yk_private_bytes(const yk_loop *loop, const yk_range *range);
yk_footprint yk_footprint_of(const yk_loop *loop, const yk_assignments *round, int memory);
/* For a box of iteration numbers. */
yk_footprint yk_footprint_of_part(const yk_loop *loop, const yk_box *numbers);

/* From a run's places, so it calls no access function. */
void yk_footprint_of_run(const yk_run *run, yk_footprint *needs);

/* The least that a launch needs. */
int64_t yk_workspace_bytes(const yk_footprint *needs, const yk_device *device);
int64_t yk_footprint_bytes(const yk_footprint *needs, const yk_device *device);
bool yk_footprint_fit(const yk_footprint *needs, const yk_device *device);
yk_status yk_footprint_check(const yk_footprint *needs, const yk_device *device);
/* How many slices at the end of `numbers` along `axis` fit. */
int64_t yk_slices_that_fit(const yk_loop *loop, const yk_box *numbers, int axis,
                           const yk_device *device);

YK_END_DECLS

#endif
