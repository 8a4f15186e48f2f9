/* Runs a trapezoid of a loop chain on the calling core, tile by tile. */
#ifndef YOKE_BACKEND_CPU_TILES_H
#define YOKE_BACKEND_CPU_TILES_H

#include "plan/tiling/trapezoids.h"

/* Under the runtime's lock, before the chain first runs. */
void yk_cpu_find_fusions(yk_loop_chain *chain);

/* Sets each part's seconds. After a failure, `*failed` is the part that had it. */
yk_status yk_cpu_run_trapezoid(yk_trapezoid *trapezoid, const yk_trapezoid_part **failed);

#endif
