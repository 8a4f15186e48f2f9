/* Runs a chunk on the calling core, in place in host memory. */
#ifndef YOKE_BACKEND_CPU_CPU_H
#define YOKE_BACKEND_CPU_CPU_H

#include "plan/loop.h"

/* Runs all of its reproducible blocks, in turn. */
yk_status yk_cpu_run(const yk_run *run);
/* Runs its range on views that yk_launch_views has made for that range or a larger one. */
yk_status yk_cpu_run_on(const yk_run *run, yk_view *views);
/* Copies or combines each segment. */
void yk_cpu_move(const yk_message *move);

#endif
