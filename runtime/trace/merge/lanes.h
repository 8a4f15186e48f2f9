/* Assigns a timeline's slices to lanes, so that no two in a lane overlap. Each rank's lanes are
 * consecutive, with the workers' lanes first. */
#ifndef YOKE_TRACE_MERGE_LANES_H
#define YOKE_TRACE_MERGE_LANES_H

#include "trace/merge/timeline.h"

typedef struct yk_lane {
    int rank;
    int worker;                     /* the position among all ranks' workers, or -1 */
    const yk_traced_device *device; /* of a worker */
    yk_device_kind kind;            /* of a worker */
    char name[64];
} yk_lane;

/* Whether a lane is for the host core of an accelerator's worker. Such a lane follows the
 * accelerator's lane. */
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

/* Reads the timeline once. yk_lanes_clear accepts lanes whose layout failed. */
yk_status yk_lanes_lay_out(yk_lanes *lanes, yk_timeline *timeline, bool shows_messages);
void yk_lanes_clear(yk_lanes *lanes);

/* Calls the visitor with each event and its lane, which is an index into `all`. */
typedef yk_status (*yk_lane_visitor)(void *context, const yk_event *event, int lane);
yk_status yk_lanes_visit(yk_lanes *lanes, yk_lane_visitor visit, void *context);

/* The lane of an event's device. */
int yk_lanes_worker(const yk_lanes *lanes, const yk_event *event);
/* The lane that stands for a memory at the end of a link. */
int yk_lanes_memory(const yk_lanes *lanes, int rank, int memory);

#endif
