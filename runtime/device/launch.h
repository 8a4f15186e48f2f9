/* What a launch is given, on any device. */
#ifndef YOKE_DEVICE_LAUNCH_H
#define YOKE_DEVICE_LAUNCH_H

#include "plan/loop.h"

/* Fills in one view per operand, all but scratch's data and devices' buffers, and starts each
 * partial result at its identity. */
void yk_launch_views(const yk_run *run, yk_view *views);

yk_launch yk_launch_make(const yk_loop *loop, const yk_range *range, const yk_view *views);

/* Calls a kernel's version, and makes sure that a failure has a message. */
yk_status yk_launch_call(yk_version_function version, const yk_launch *launch);

#endif
