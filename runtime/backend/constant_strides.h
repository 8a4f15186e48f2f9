/* A body's code for the strides that its arrays have on a device, plain and coarsened. It is built
 * in the background, once launches with those strides have taken long enough to repay that. */
#ifndef YOKE_BACKEND_CONSTANT_STRIDES_H
#define YOKE_BACKEND_CONSTANT_STRIDES_H

#include "backend/backend.h"
#include "backend/build_thread.h"

#include <stdatomic.h>

enum {
    YK_MOST_STRIDE_SETS = 8
};

typedef enum yk_stride_set_state {
    YK_STRIDES_SEEN,
    YK_STRIDES_BUILDING,
    YK_STRIDES_BUILT,
    YK_STRIDES_FAILED
} yk_stride_set_state;

typedef struct yk_stride_set {
    yk_array_strides strides;
    double seconds; /* of its launches, until it is built */
    _Atomic yk_stride_set_state state;
    yk_code plain, coarsened;
} yk_stride_set;

/* Set the first five members, and leave the rest zero. */
typedef struct yk_constant_strides {
    yk_context *context;
    const yk_kernel_info *kernel;
    yk_device_recipe recipe; /* of the code for any strides */
    int least_group;         /* code that does not allow groups of this size is of no use */
    bool is_likely_cached;

    yk_stride_set sets[YK_MOST_STRIDE_SETS];
    yk_stride_set *latest; /* whose build began last */
    yk_build_thread thread;
    atomic_bool is_closing;
} yk_constant_strides;

/* The set for a run's views, or NULL if there is to be none. It starts the build if that is due. */
yk_stride_set *yk_stride_set_find(yk_constant_strides *all, const yk_run *run,
                                  const yk_view *views);

/* Waits for a compiler that is running. */
void yk_constant_strides_release(yk_constant_strides *all);

#endif
