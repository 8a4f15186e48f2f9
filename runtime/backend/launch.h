/* What a launch is given, on any device. */
#ifndef YOKE_BACKEND_LAUNCH_H
#define YOKE_BACKEND_LAUNCH_H

#include "plan/loop.h"

/* Takes the views of a run's places, and makes them what its kernel expects, all but scratch's
 * data. It starts each partial result at its identity. */
void yk_launch_complete_views(const yk_loop *loop, yk_view *views);

/* Puts the views of a rank's blocks under the whole arrays' indices, which kernels use. */
void yk_launch_restore_indices(const yk_loop *loop, yk_view *views);

yk_launch yk_launch_make(const yk_loop *loop, const yk_range *range, const yk_view *views);

/* Whether a run on the host is just one call of its kernel: no seam, no scratch and no partial
 * result. */
bool yk_launch_is_plain(const yk_run *run);

/* What the kernel declares for a run's range. */
yk_cost yk_launch_cost(const yk_run *run);

/* Calls a kernel's version, and makes sure that a failure has a message. */
yk_status yk_launch_call(yk_version_function version, const yk_launch *launch);

/* Whether this thread is inside such a call. */
bool yk_launch_in_progress(void);

#endif
