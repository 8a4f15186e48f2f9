#include "trace/merge/clocks.h"

#include "trace/record/recorder.h"

#include <math.h>
#include <stdlib.h>

enum {
    ROUND_TRIPS = 16
};

/* The fastest round trip gives the smallest error. */
yk_status yk_clock_measure(const yk_transport *transport, yk_clock_sample *sample)
{
    sample->error = INT64_MAX;
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        const int64_t start = yk_recorder_now();
        int64_t remote = 0;
        YK_TRY(transport->send(0, &start, sizeof start));
        YK_TRY(transport->receive(0, &remote, sizeof remote, false));
        const int64_t half = (yk_recorder_now() - start) / 2;
        if (half < sample->error)
            *sample = (yk_clock_sample){start + half, remote - (start + half), half};
    }
    return YK_OK;
}

yk_status yk_clock_answer(const yk_transport *transport, int rank)
{
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        int64_t time = 0;
        YK_TRY(transport->receive(rank, &time, sizeof time, false));
        time = yk_recorder_now();
        YK_TRY(transport->send(rank, &time, sizeof time));
    }
    return YK_OK;
}

/* A drift within the errors may not be real, and would stretch every slice needlessly. */
yk_clock_map yk_clock_map_between(yk_clock_sample first, yk_clock_sample last)
{
    const int64_t change = last.offset - first.offset;
    if (llabs(change) <= first.error + last.error || last.time <= first.time)
        return (yk_clock_map){.offset = first.error < last.error ? first.offset : last.offset};
    return (yk_clock_map){first.time, first.offset,
                          (double)change / (double)(last.time - first.time)};
}

int64_t yk_clock_map_apply(const yk_clock_map *map, int64_t time)
{
    return time + map->offset + llround(map->drift * (double)(time - map->anchor));
}
