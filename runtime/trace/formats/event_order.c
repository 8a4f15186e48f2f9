#include "trace/formats/event_order.h"

#include <stdlib.h>

typedef enum ordered_event_kind {
    END,
    DEPARTURE,
    ARRIVAL
} ordered_event_kind;

typedef struct ordered_event {
    int64_t time;
    ordered_event_kind kind;
    yk_category category;
    int lane;
    yk_arrow arrow;
} ordered_event;

typedef struct event_queue {
    const yk_lanes *lanes;
    const yk_ordered_event_writer *writer;
    void *context;
    uint64_t arrows;
    YK_VECTOR(ordered_event) due; /* a heap, with the earliest first */
} event_queue;

static bool precedes(const ordered_event *a, const ordered_event *b)
{
    return a->time != b->time ? a->time < b->time : a->kind < b->kind;
}

static yk_status postpone(event_queue *queue, ordered_event later)
{
    YK_TRY(YK_PUSH(queue->due, later));
    size_t at = queue->due.count - 1;
    for (; at > 0 && precedes(&later, &queue->due.items[(at - 1) / 2]); at = (at - 1) / 2)
        queue->due.items[at] = queue->due.items[(at - 1) / 2];
    queue->due.items[at] = later;
    return YK_OK;
}

static ordered_event take_earliest(event_queue *queue)
{
    ordered_event *heap = queue->due.items;
    const ordered_event earliest = heap[0], last = heap[--queue->due.count];
    size_t at = 0;
    for (size_t child = 1; child < queue->due.count; at = child, child = 2 * at + 1) {
        child += child + 1 < queue->due.count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return earliest;
}

static void write_until(event_queue *queue, int64_t time)
{
    while (queue->due.count > 0 && queue->due.items[0].time <= time) {
        const ordered_event next = take_earliest(queue);
        if (next.kind == END)
            queue->writer->end(queue->context, next.time, next.category, next.lane);
        else if (next.kind == DEPARTURE)
            queue->writer->depart(queue->context, &next.arrow);
        else if (queue->writer->arrive)
            queue->writer->arrive(queue->context, &next.arrow);
    }
}

static yk_status add_arrow(event_queue *queue, const yk_event *event)
{
    yk_arrow arrow = {.start = event->start,
                      .end = event->end,
                      .bytes = event->bytes,
                      .number = ++queue->arrows,
                      .is_message = event->category == YK_SLICE_SEND};
    if (arrow.is_message) {
        arrow.from = yk_lanes_memory(queue->lanes, event->from, YK_HOST);
        arrow.to = yk_lanes_memory(queue->lanes, event->to, YK_HOST);
        arrow.end = event->arrival;
    } else {
        arrow.from = yk_lanes_memory(queue->lanes, event->rank, event->from);
        arrow.to = yk_lanes_memory(queue->lanes, event->rank, event->to);
    }
    /* Partial results are copied back when the kernel ends. */
    if (event->category == YK_SLICE_KERNEL)
        arrow.start = arrow.end;
    YK_TRY(
        postpone(queue, (ordered_event){.time = arrow.start, .kind = DEPARTURE, .arrow = arrow}));
    return postpone(queue, (ordered_event){.time = arrow.end, .kind = ARRIVAL, .arrow = arrow});
}

static yk_status add_event(void *context, const yk_event *event, int lane)
{
    event_queue *queue = context;
    write_until(queue, event->start);
    if (event->category == YK_SHARE_COUNTER)
        queue->writer->share(queue->context, event, lane);
    if (yk_event_is_message(event))
        return event->category == YK_SLICE_SEND && event->match ? add_arrow(queue, event) : YK_OK;
    if (event->bytes > 0)
        YK_TRY(add_arrow(queue, event));
    if (event->end == event->start)
        return YK_OK;
    YK_TRY(queue->writer->begin(queue->context, event, lane));
    return postpone(
        queue, (ordered_event){
                   .time = event->end, .kind = END, .category = event->category, .lane = lane});
}

yk_status yk_ordered_events_write(yk_lanes *lanes, const yk_ordered_event_writer *writer,
                                  void *context)
{
    event_queue queue = {.lanes = lanes, .writer = writer, .context = context};
    const yk_status status = yk_lanes_visit(lanes, add_event, &queue);
    write_until(&queue, INT64_MAX);
    free(queue.due.items);
    return status;
}
