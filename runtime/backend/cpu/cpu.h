/* Runs a chunk on the calling core, in place in host memory. */
#ifndef YOKE_BACKEND_CPU_CPU_H
#define YOKE_BACKEND_CPU_CPU_H

#include "plan/loop.h"

/* Runs all of its reproducible blocks, in turn. */
yk_status yk_cpu_run(const yk_run *run);
/* Copies or combines each segment. */
void yk_cpu_move(const yk_message *move);

#endif
