/* Task Bench's measure of a runtime's overhead: the minimum effective task granularity. */
#ifndef YOKE_APPS_GRAPHS_METG_H
#define YOKE_APPS_GRAPHS_METG_H

#include <yoke/types.h>

YK_BEGIN_DECLS

typedef struct metg_point {
    int64_t iterations;
    double granularity; /* wall time, times workers, over tasks */
    double flop_rate;
} metg_point;

/* The least granularity at which half of `peak_rate` is reached, interpolated towards the next
 * point. The points come in falling order of iterations. NaN if none reaches it. */
double metg_find(const metg_point *points, int count, double peak_rate);

YK_END_DECLS

#endif
