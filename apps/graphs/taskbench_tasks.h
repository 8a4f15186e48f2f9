/* A pattern's tasks. Each checks its inputs, computes, and writes a record of its own. */
#ifndef YOKE_APPS_GRAPHS_TASKBENCH_TASKS_H
#define YOKE_APPS_GRAPHS_TASKBENCH_TASKS_H

#include "graphs/patterns.h"

#include <yoke.h>

/* clang-format off */
YK_SHARED(taskbench_record,
    enum { RECORD_STEP, RECORD_POINT, RECORD_GOOD_INPUTS, RECORD_SUM, RECORD_LENGTH };
    enum { COMPUTE_LANES = 64 };

    /* From such a start, a = a * a + a falls to zero too slowly ever to underflow. */
    static inline double compute_start(int lane)
    {
        return -0.25 - lane / 128.0;
    }
)
/* clang-format on */

yk_status taskbench_prepare(yk_runtime *runtime, const pattern *graph);

/* `records` holds doubles, in the shape (steps, width, RECORD_LENGTH). No record is written twice,
 * so the pattern's edges are the only dependencies. */
yk_status taskbench_submit(yk_runtime *runtime, const pattern *graph, int64_t iterations,
                           yk_array *records);

#endif
