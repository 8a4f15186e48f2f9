/* Relates another rank's clock to rank 0's, by timing round trips at the start and the end. */
#ifndef YOKE_TRACE_MERGE_CLOCKS_H
#define YOKE_TRACE_MERGE_CLOCKS_H

#include "trace/merge/transport.h"

YK_BEGIN_DECLS

/* At `time` on the other rank's clock, rank 0's clock was `offset` ahead, give or take `error`. */
typedef struct yk_clock_sample {
    int64_t time, offset, error;
} yk_clock_sample;

/* Another rank calls yk_clock_measure while rank 0 calls yk_clock_answer. */
yk_status yk_clock_measure(const yk_transport *transport, yk_clock_sample *sample);
yk_status yk_clock_answer(const yk_transport *transport, int rank);

/* All zeros is the identity. */
typedef struct yk_clock_map {
    int64_t anchor, offset;
    double drift;
} yk_clock_map;

yk_clock_map yk_clock_map_between(yk_clock_sample first, yk_clock_sample last);
int64_t yk_clock_map_apply(const yk_clock_map *map, int64_t time);

YK_END_DECLS

#endif
