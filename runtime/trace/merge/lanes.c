#include "trace/merge/lanes.h"

#include "base/status.h"

#include <stdlib.h>

/* Perfetto binds a flow to the slice that it opened last on the lane, so two messages there may
 * not start together, even if one is empty. Some versions read a time a nanosecond short. */
enum {
    NANOSECONDS_BETWEEN_MESSAGES = 2
};

/* Lanes for one purpose. A slice takes the first free lane. */
struct yk_lane_group {
    int first; /* the group's first lane */
    YK_VECTOR(int64_t) free_from;
};

/* A rank's groups: two for each device, one for each device's transfers, and one for each
 * purpose. */
typedef enum purpose {
    HOST,
    MESSAGES,
    CALLER,
    PHASES,
    PURPOSES
} purpose;

static int device_count(const yk_lanes *lanes, int rank)
{
    return lanes->timeline->ranks[rank].machine.device_count;
}

static yk_lane_group *worker_group(const yk_lanes *lanes, int rank, int device, bool on_core)
{
    return &lanes->groups[lanes->first_groups[rank] + 2 * (size_t)device + on_core];
}

static yk_lane_group *transfer_group(const yk_lanes *lanes, int rank, int device)
{
    return worker_group(lanes, rank, device_count(lanes, rank), false) + device;
}

static yk_lane_group *rank_group(const yk_lanes *lanes, int rank, purpose wanted)
{
    return transfer_group(lanes, rank, device_count(lanes, rank)) + wanted;
}

static yk_lane_group *group_of(const yk_lanes *lanes, const yk_event *event)
{
    switch (event->category) {
    case YK_SLICE_TRANSFER:
        return transfer_group(lanes, event->rank, event->device);
    case YK_SLICE_COMBINE:
    case YK_SLICE_MOVE:
    case YK_SLICE_SYNC:
        return rank_group(lanes, event->rank, HOST);
    case YK_SLICE_SEND:
    case YK_SLICE_RECEIVE:
        return rank_group(lanes, event->rank, lanes->shows_messages ? MESSAGES : HOST);
    case YK_SLICE_WAIT:
    case YK_SLICE_BUILD:
        return rank_group(lanes, event->rank, CALLER);
    case YK_SLICE_PHASE:
        return rank_group(lanes, event->rank, PHASES);
    default:
        return worker_group(lanes, event->rank, event->device, event->on_core);
    }
}

static yk_status open_first_lane(yk_lane_group *group)
{
    return group->free_from.count > 0 ? YK_OK : YK_PUSH(group->free_from, 0);
}

/* Every pass over the timeline makes the same choices, so only the first pass adds lanes. */
static yk_status take_lane(const yk_lanes *lanes, const yk_event *event, int *lane)
{
    yk_lane_group *group = group_of(lanes, event);
    *lane = group->first;
    if (event->category == YK_SHARE_COUNTER ||
        (yk_event_is_message(event) && !lanes->shows_messages))
        return open_first_lane(group);
    size_t index = 0;
    while (index < group->free_from.count && group->free_from.items[index] > event->start)
        index++;
    if (index == group->free_from.count)
        YK_TRY(YK_PUSH(group->free_from, 0));
    group->free_from.items[index] =
        event->end + (yk_event_is_message(event) ? NANOSECONDS_BETWEEN_MESSAGES : 0);
    *lane += (int)index;
    return YK_OK;
}

/* ---- Laying out ---- */

static yk_status add_lanes_for(void *context, const yk_event *event)
{
    const yk_lanes *lanes = context;
    int lane = 0;
    if (event->bytes > 0 && !lanes->shows_messages)
        YK_TRY(open_first_lane(rank_group(lanes, event->rank, HOST)));
    return take_lane(lanes, event, &lane);
}

static yk_status name_group(yk_lanes *lanes, yk_lane_group *group, yk_lane lane, const char *name,
                            const char *suffix)
{
    char prefix[16] = "", count[16] = "";
    if (lanes->timeline->rank_count > 1)
        snprintf(prefix, sizeof prefix, "%d:", lane.rank);
    group->first = (int)lanes->all.count;
    for (int index = 0; index < (int)group->free_from.count; index++) {
        if (index > 0) {
            snprintf(count, sizeof count, " %d", index + 1);
            lane.worker = -1;
        }
        snprintf(lane.name, sizeof lane.name, "%s%s%s%s", prefix, name, suffix, count);
        YK_TRY(YK_PUSH(lanes->all, lane));
    }
    return YK_OK;
}

static yk_status name_workers(yk_lanes *lanes, int rank, int *workers)
{
    for (int index = 0; index < device_count(lanes, rank); index++) {
        const yk_traced_device *device = &lanes->timeline->ranks[rank].devices[index];
        YK_TRY(open_first_lane(worker_group(lanes, rank, index, false)));
        for (int on_core = 0; on_core < 2; on_core++) {
            yk_lane_group *group = worker_group(lanes, rank, index, on_core);
            const yk_lane lane = {rank, *workers, device, on_core ? YK_CPU : device->kind, ""};
            *workers += group->free_from.count > 0;
            YK_TRY(name_group(lanes, group, lane, device->name, on_core ? "-core" : ""));
        }
    }
    return YK_OK;
}

static yk_status name_others(yk_lanes *lanes, int rank)
{
    static const char *const names[PURPOSES] = {"host", "messages", "caller", "phases"};
    const yk_lane lane = {.rank = rank, .worker = -1};
    for (int device = 0; device < device_count(lanes, rank); device++)
        YK_TRY(name_group(lanes, transfer_group(lanes, rank, device), lane,
                          lanes->timeline->ranks[rank].devices[device].name, " transfers"));
    /* Paraver needs at least one thread for each rank. */
    YK_TRY(open_first_lane(rank_group(lanes, rank, CALLER)));
    for (purpose each = HOST; each < PURPOSES; each++)
        YK_TRY(name_group(lanes, rank_group(lanes, rank, each), lane, names[each], ""));
    return YK_OK;
}

static size_t group_count(const yk_lanes *lanes)
{
    return lanes->first_groups[lanes->timeline->rank_count];
}

yk_status yk_lanes_lay_out(yk_lanes *lanes, yk_timeline *timeline, bool shows_messages)
{
    *lanes = (yk_lanes){.timeline = timeline,
                        .shows_messages = shows_messages,
                        .first_groups = calloc((size_t)timeline->rank_count + 1, sizeof(size_t))};
    if (!lanes->first_groups)
        return YK_OUT_OF_MEMORY();
    for (int rank = 0; rank < timeline->rank_count; rank++)
        lanes->first_groups[rank + 1] =
            lanes->first_groups[rank] + 3 * (size_t)device_count(lanes, rank) + PURPOSES;
    lanes->groups = calloc(group_count(lanes) + 1, sizeof *lanes->groups);
    if (!lanes->groups)
        return YK_OUT_OF_MEMORY();
    YK_TRY(yk_timeline_visit(timeline, add_lanes_for, lanes));
    for (int rank = 0, workers = 0; rank < timeline->rank_count; rank++) {
        YK_TRY(name_workers(lanes, rank, &workers));
        YK_TRY(name_others(lanes, rank));
    }
    return YK_OK;
}

void yk_lanes_clear(yk_lanes *lanes)
{
    for (size_t index = 0; lanes->groups && index < group_count(lanes); index++)
        free(lanes->groups[index].free_from.items);
    free(lanes->groups);
    free(lanes->first_groups);
    free(lanes->all.items);
}

/* ---- Reading ---- */

typedef struct reading {
    const yk_lanes *lanes;
    yk_lane_visitor visit;
    void *context;
} reading;

static yk_status place_and_visit(void *context, const yk_event *event)
{
    const reading *reader = context;
    int lane = 0;
    YK_TRY(take_lane(reader->lanes, event, &lane));
    return reader->visit(reader->context, event, lane);
}

yk_status yk_lanes_visit(yk_lanes *lanes, yk_lane_visitor visit, void *context)
{
    for (size_t index = 0; index < group_count(lanes); index++)
        YK_EACH(int64_t, time, lanes->groups[index].free_from)
            *time = 0;
    return yk_timeline_visit(lanes->timeline, place_and_visit, &(reading){lanes, visit, context});
}

int yk_lanes_worker(const yk_lanes *lanes, const yk_event *event)
{
    return worker_group(lanes, event->rank, event->device, event->on_core)->first;
}

int yk_lanes_memory(const yk_lanes *lanes, int rank, int memory)
{
    const int cores = lanes->timeline->ranks[rank].machine.core_count;
    return memory == YK_HOST ? rank_group(lanes, rank, HOST)->first
                             : worker_group(lanes, rank, cores + memory - 1, false)->first;
}
