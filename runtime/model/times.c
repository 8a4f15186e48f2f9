#include "model/times.h"

/* A device that looks slow gets no tasks, and so no better timing. The device is tried again once
 * the other devices have spent this many times its estimated time. */
static const double retry_factor = 64;
static const double guessed_seconds = 1e-4;

void yk_times_record(yk_times *times, int memory_count, int memory, double seconds)
{
    yk_pace *pace = &times->paces[memory];
    yk_pace_record(pace, seconds);
    times->seconds[memory] = pace->seconds;
    times->untried_seconds[memory] = 0;
    for (int other = 0; other < memory_count; other++) {
        if (times->seconds[other] <= pace->seconds)
            continue;
        times->untried_seconds[other] += pace->seconds;
        /* A first timing may include a driver's warm-up, so the device is tried again sooner. */
        const double limit = times->paces[other].count < 2 ? retry_factor / 4 : retry_factor;
        if (times->untried_seconds[other] > limit * times->seconds[other])
            times->seconds[other] = 0;
    }
}

double yk_times_best(const yk_times *times)
{
    double best = 0;
    for (const double *each = times->seconds; each < times->seconds + YK_MAX_MEMORIES; each++)
        if (*each > 0 && (best == 0 || *each < best))
            best = *each;
    return best > 0 ? best : guessed_seconds;
}
