#include "graphs/metg.h"

#include <math.h>

double metg_find(const metg_point *points, int count, double peak_rate)
{
    const double half = peak_rate / 2;
    double least = NAN;
    for (int index = 0; index < count; index++) {
        const metg_point *point = &points[index], *next = point + 1;
        if (point->flop_rate < half)
            continue;
        least = fmin(least, point->granularity);
        if (index + 1 < count && next->flop_rate < half) {
            const double part = (point->flop_rate - half) / (point->flop_rate - next->flop_rate);
            least =
                fmin(least, point->granularity + part * (next->granularity - point->granularity));
        }
    }
    return least;
}
