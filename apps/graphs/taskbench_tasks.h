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

YK_SHARED(taskbench_work,
    static inline double compute(int64_t iterations)
    {
        double values[COMPUTE_LANES], sum = 0;
        for (int lane = 0; lane < COMPUTE_LANES; lane++)
            values[lane] = compute_start(lane);
        for (int64_t iteration = 0; iteration < iterations; iteration++)
            for (int lane = 0; lane < COMPUTE_LANES; lane++)
                values[lane] = values[lane] * values[lane] + values[lane];
        for (int lane = 0; lane < COMPUTE_LANES; lane++)
            sum += values[lane];
        return sum;
    }
)
/* clang-format on */

YK_BEGIN_DECLS

yk_status taskbench_prepare(yk_runtime *runtime, const pattern *graph);

/* `records` holds doubles, in the shape (steps, width, RECORD_LENGTH). No record is written twice,
 * so the pattern's edges are the only dependencies. */
yk_status taskbench_submit(yk_runtime *runtime, const pattern *graph, int64_t iterations,
                           yk_array *records);
/* Records those submissions and replays them until the runtime has settled on a plan.
 * The caller destroys the sequence, or leaves it to yk_shutdown. */
yk_status taskbench_record_graph(yk_runtime *runtime, const pattern *graph, int64_t iterations,
                                 yk_array *records, yk_sequence **sequence);

YK_END_DECLS

#endif
