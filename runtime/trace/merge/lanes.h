/* Spreads a timeline's slices over lanes, so that none overlap. Each rank's lanes are together,
 * with its workers first. */
#ifndef YOKE_TRACE_MERGE_LANES_H
#define YOKE_TRACE_MERGE_LANES_H

#include "trace/merge/timeline.h"

typedef struct yk_lane {
    int rank;
    int worker;                     /* its place among all ranks' workers, or -1 */
    const yk_traced_device *device; /* of a worker */
    yk_device_kind kind;            /* likewise */
    char name[64];
} yk_lane;

/* Whether a worker's lane is for its accelerator's core. It then follows that accelerator's. */
static inline bool yk_lane_is_core(const yk_lane *lane)
{
    return lane->kind != lane->device->kind;
}

typedef struct yk_lane_group yk_lane_group;

typedef struct yk_lanes {
    yk_timeline *timeline;
    bool shows_messages; /* as slices; otherwise they are only links between hosts */
    YK_VECTOR(yk_lane) all;
    size_t *first_groups; /* for each rank, and one more */
    yk_lane_group *groups;
} yk_lanes;

/* Reads the timeline once. Clearing accepts lanes that failed. */
yk_status yk_lanes_lay_out(yk_lanes *lanes, yk_timeline *timeline, bool shows_messages);
void yk_lanes_clear(yk_lanes *lanes);

/* Visits each event with its lane, which is an index into `all`. */
typedef yk_status (*yk_lane_visitor)(void *context, const yk_event *event, int lane);
yk_status yk_lanes_visit(yk_lanes *lanes, yk_lane_visitor visit, void *context);

/* The lane of an event's device. */
int yk_lanes_worker(const yk_lanes *lanes, const yk_event *event);
/* The lane that stands for a memory at the end of a link. */
int yk_lanes_memory(const yk_lanes *lanes, int rank, int memory);

#endif
