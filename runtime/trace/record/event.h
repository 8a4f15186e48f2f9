/* One entry of a trace: a slice or a counter's sample. docs/trace-formats.md tells what each means.
 */
#ifndef YOKE_TRACE_RECORD_EVENT_H
#define YOKE_TRACE_RECORD_EVENT_H

#include "model/machine.h"
#include "model/range.h"
#include "trace/merge/sorter.h"
#include "trace/summary.h"

YK_BEGIN_DECLS

typedef enum yk_access_record_kind {
    YK_RECORD_READ,
    YK_RECORD_WRITE,
    YK_RECORD_REDUCE,
    YK_RECORD_ACCUMULATE
} yk_access_record_kind;

/* A box that a kernel used, in the indices of the user's array. */
typedef struct yk_access_record {
    uint64_t array; /* its number, alike on all ranks; 0 for the addresses of yk_depend */
    yk_access_record_kind kind;
    yk_box box;
} yk_access_record;

typedef enum yk_wait_reason {
    YK_WAIT_FOR_RESULTS,
    YK_WAIT_FOR_ROOM,
    YK_WAIT_FOR_TIMINGS
} yk_wait_reason;

typedef struct yk_event {
    yk_frame frame;
    yk_category category;
    int rank;
    int device;   /* of its rank, where the category has one */
    int from, to; /* ranks for a message, and else memories */
    yk_wait_reason reason;
    bool on_core; /* an accelerator's worker ran it on its own core */
    bool is_task;
    int64_t start, end, submitted, hidden; /* nanoseconds */
    int64_t called, returned;              /* the program was in the call that submitted it */
    int64_t arrival;                       /* of a send that has a match */
    uint64_t id, submission, phase;
    uint64_t match;     /* a message's number, until its ends are paired; then an id, or 0 */
    uint64_t needed_by; /* of a transfer: the id of the command that it was for */
    uint64_t pass, iterations, bytes;
    double share;
    yk_range range;

    /* These are packed behind the rest. */
    uint32_t after_count, depends_count, access_count;
    const uint64_t *after, *depends;
    const yk_access_record *accesses;
    const char *kernel, *name; /* either may be NULL; a name is a task's or a phase's */
} yk_event;

yk_status yk_event_append(const yk_event *event, yk_spill_file *spill);
yk_status yk_event_sort(const yk_event *event, yk_sorter *sorter, uint64_t key, uint64_t next_key);
/* The event points into the record. */
yk_event yk_event_unpack(const yk_frame *record);

static inline bool yk_event_is_message(const yk_event *event)
{
    return event->category == YK_SLICE_SEND || event->category == YK_SLICE_RECEIVE;
}

YK_END_DECLS

#endif
