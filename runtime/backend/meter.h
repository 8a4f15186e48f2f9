/* Times the transfers of roaming pieces, and how much of them kernels hide, by the device's own
 * clock. */
#ifndef YOKE_BACKEND_METER_H
#define YOKE_BACKEND_METER_H

#include "base/lock.h"
#include "base/vector.h"
#include "trace/record/recorder.h"

#include <yoke.h>

/* A back end's events for the first and the last of some consecutive commands. */
typedef struct yk_marks {
    void *first, *last;
} yk_marks;

typedef struct yk_interval {
    int64_t start, end; /* nanoseconds */
} yk_interval;

typedef struct yk_meter yk_meter;

typedef struct yk_mark_reader {
    /* False while the commands are unfinished. Failed ones take no time. */
    bool (*read)(const yk_meter *meter, yk_marks marks, yk_interval *time);
    /* Either event may be NULL. */
    void (*release)(yk_marks marks);
} yk_mark_reader;

typedef struct yk_metered {
    yk_marks marks;
    yk_passage passage; /* of a transfer */
} yk_metered;

typedef YK_VECTOR(yk_metered) yk_marks_list;

struct yk_meter {
    const yk_mark_reader *reader;
    void *origin; /* the back end's, if its clock needs one */
    yk_lock *lock;
    yk_marks_list kernels, transfers; /* not yet counted, in the order of their submission */
    yk_usage totals;

    yk_recorder *recorder; /* or NULL */
    yk_passage announced;  /* the worker's alone */
    int64_t clock_offset;  /* from the device's clock to the host's, as far as is known */
    bool has_offset;
};

/* Stopping accepts a meter that did not start. */
yk_status yk_meter_start(yk_meter *meter, const yk_mark_reader *reader);
void yk_meter_stop(yk_meter *meter);

/* If there is a recorder, the worker calls this just before it enqueues a transfer. */
void yk_meter_announce(yk_meter *meter, int device, uint64_t piece, int from_memory, int to_memory);

/* These take over the events. Without a first one, the commands go untimed. */
void yk_meter_add_kernel(yk_meter *meter, yk_marks marks);
void yk_meter_add_transfer(yk_meter *meter, yk_marks marks, bool upload, uint64_t bytes);

/* Adds to `usage` what has finished since the last call, and records it. */
void yk_meter_collect(yk_meter *meter, yk_usage *usage);

#endif
