#include "trace/formats/event_order.h"

#include <stdlib.h>

typedef enum moment_kind {
    END,
    DEPARTURE,
    ARRIVAL
} moment_kind;

typedef struct moment {
    int64_t time;
    moment_kind kind;
    yk_category category;
    int lane;
    yk_arrow arrow;
} moment;

typedef struct agenda {
    const yk_lanes *lanes;
    const yk_ordered_event_writer *writer;
    void *context;
    uint64_t arrows;
    YK_VECTOR(moment) due; /* a heap, with the earliest first */
} agenda;

static bool precedes(const moment *a, const moment *b)
{
    return a->time != b->time ? a->time < b->time : a->kind < b->kind;
}

static yk_status postpone(agenda *plan, moment later)
{
    YK_TRY(YK_PUSH(plan->due, later));
    size_t at = plan->due.count - 1;
    for (; at > 0 && precedes(&later, &plan->due.items[(at - 1) / 2]); at = (at - 1) / 2)
        plan->due.items[at] = plan->due.items[(at - 1) / 2];
    plan->due.items[at] = later;
    return YK_OK;
}

static moment take_earliest(agenda *plan)
{
    moment *heap = plan->due.items;
    const moment earliest = heap[0], last = heap[--plan->due.count];
    size_t at = 0;
    for (size_t child = 1; child < plan->due.count; at = child, child = 2 * at + 1) {
        child += child + 1 < plan->due.count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return earliest;
}

static void write_until(agenda *plan, int64_t time)
{
    while (plan->due.count > 0 && plan->due.items[0].time <= time) {
        const moment next = take_earliest(plan);
        if (next.kind == END)
            plan->writer->end(plan->context, next.time, next.category, next.lane);
        else if (next.kind == DEPARTURE)
            plan->writer->depart(plan->context, &next.arrow);
        else if (plan->writer->arrive)
            plan->writer->arrive(plan->context, &next.arrow);
    }
}

static yk_status add_arrow(agenda *plan, const yk_event *event)
{
    yk_arrow arrow = {.start = event->start,
                      .end = event->end,
                      .bytes = event->bytes,
                      .number = ++plan->arrows,
                      .is_message = event->category == YK_SLICE_SEND};
    if (arrow.is_message) {
        arrow.from = yk_lanes_memory(plan->lanes, event->from, YK_HOST);
        arrow.to = yk_lanes_memory(plan->lanes, event->to, YK_HOST);
        arrow.end = event->arrival;
    } else {
        arrow.from = yk_lanes_memory(plan->lanes, event->rank, event->from);
        arrow.to = yk_lanes_memory(plan->lanes, event->rank, event->to);
    }
    /* Partial results come back once they are made. */
    if (event->category == YK_SLICE_KERNEL)
        arrow.start = arrow.end;
    YK_TRY(postpone(plan, (moment){.time = arrow.start, .kind = DEPARTURE, .arrow = arrow}));
    return postpone(plan, (moment){.time = arrow.end, .kind = ARRIVAL, .arrow = arrow});
}

static yk_status add_event(void *context, const yk_event *event, int lane)
{
    agenda *plan = context;
    write_until(plan, event->start);
    if (event->category == YK_SHARE_COUNTER)
        plan->writer->share(plan->context, event, lane);
    if (yk_event_is_message(event))
        return event->category == YK_SLICE_SEND && event->match ? add_arrow(plan, event) : YK_OK;
    if (event->bytes > 0)
        YK_TRY(add_arrow(plan, event));
    if (event->end == event->start)
        return YK_OK;
    YK_TRY(plan->writer->begin(plan->context, event, lane));
    return postpone(
        plan, (moment){.time = event->end, .kind = END, .category = event->category, .lane = lane});
}

yk_status yk_ordered_events_write(yk_lanes *lanes, const yk_ordered_event_writer *writer,
                                  void *context)
{
    agenda plan = {.lanes = lanes, .writer = writer, .context = context};
    const yk_status status = yk_lanes_visit(lanes, add_event, &plan);
    write_until(&plan, INT64_MAX);
    free(plan.due.items);
    return status;
}
