/* Turns slices into begin and end events in time order, as Paraver and Paje require. */
#ifndef YOKE_TRACE_FORMATS_EVENT_ORDER_H
#define YOKE_TRACE_FORMATS_EVENT_ORDER_H

#include "trace/merge/lanes.h"

/* A transfer between two lanes. */
typedef struct yk_arrow {
    int from, to;
    int64_t start, end;
    uint64_t bytes;
    uint64_t number; /* from 1 */
    bool is_message;
} yk_arrow;

/* Empty slices are left out. At equal times, a lane's end event precedes its next begin event. */
typedef struct yk_ordered_event_writer {
    yk_status (*begin)(void *context, const yk_event *slice, int lane);
    void (*end)(void *context, int64_t time, yk_category category, int lane);
    void (*share)(void *context, const yk_event *sample, int lane);
    void (*depart)(void *context, const yk_arrow *arrow);
    void (*arrive)(void *context, const yk_arrow *arrow); /* may be NULL */
} yk_ordered_event_writer;

yk_status yk_ordered_events_write(yk_lanes *lanes, const yk_ordered_event_writer *writer,
                                  void *context);

#endif
