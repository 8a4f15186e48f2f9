/* What a launch is given, on any device. */
#ifndef YOKE_BACKEND_LAUNCH_H
#define YOKE_BACKEND_LAUNCH_H

#include "plan/loop.h"

/* The views that one launch of a run's kernel expects, all but scratch's data. `partials` are the
 * launch's partial results, and each is set to its identity unless the run finishes its reductions.
 * A value on a device has its buffer as `data`, and its position as `offset`. */
void yk_launch_views(const yk_run *run, const yk_partial *partials, size_t count, yk_view *views);

/* A run is one launch, or one for each block of a reproducible reduction. */
typedef struct yk_blocks {
    size_t count, partials_each;
} yk_blocks;

yk_blocks yk_blocks_of(const yk_run *run);
/* Calls yk_launch_views for one block, and returns the block's range. */
const yk_range *yk_block_views(const yk_run *run, yk_blocks blocks, size_t block, yk_view *views);

/* Puts the views of a rank's blocks under the whole arrays' indices, which kernels use. */
void yk_launch_restore_indices(const yk_loop *loop, yk_view *views);

yk_launch yk_launch_make(const yk_loop *loop, const yk_range *range, const yk_view *views);

/* Whether a run on the host is just one call of its kernel: no periodic boundary, no scratch
 * and no partial result. */
bool yk_launch_is_plain(const yk_run *run);

/* What the kernel declares for a run's range. */
yk_cost yk_launch_cost(const yk_run *run);

/* Calls a kernel's version, and makes sure that a failure, or an exception, has a message. */
yk_status yk_launch_call(yk_version_function version, const yk_launch *launch);

/* Whether this thread is inside such a call. */
bool yk_launch_in_progress(void);

#endif
