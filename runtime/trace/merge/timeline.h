/* A whole run's events, from all ranks, in order of time and ready for a writer. */
#ifndef YOKE_TRACE_MERGE_TIMELINE_H
#define YOKE_TRACE_MERGE_TIMELINE_H

#include "base/vector.h"
#include "trace/record/event.h"

YK_BEGIN_DECLS

/* These three travel between ranks as they are. */
typedef struct yk_traced_device {
    yk_device_kind kind;
    char name[24], model[128];
} yk_traced_device;

typedef struct yk_traced_machine {
    char host[72];
    int device_count, core_count; /* 0 for a rank that was not heard from */
} yk_traced_machine;

typedef struct yk_traced_loop {
    char kernel[256];
    yk_optimisation optimisations[YK_OPTIMISATIONS];
} yk_traced_loop;

typedef struct yk_traced_rank {
    yk_traced_machine machine;
    yk_traced_device *devices;
} yk_traced_rank;

typedef struct yk_timeline {
    const char *scheduler;
    bool simulated, complete;
    int rank_count;
    yk_traced_rank *ranks;
    YK_VECTOR(yk_summary_loop) loops;
    int64_t end;
    bool has_shares;
    /* Kernels, messages and transfers wait in the first three until they can be seen with their
     * kin. */
    yk_sorter by_submission, by_message, by_time;
} yk_timeline;

/* `folder` is for scratch files; see yk_spill_file. Clearing accepts one that failed to start. */
yk_status yk_timeline_start(yk_timeline *timeline, int rank_count, const char *folder);
void yk_timeline_clear(yk_timeline *timeline);

/* Its times must be on the trace's clock, and its rank described. */
yk_status yk_timeline_add(yk_timeline *timeline, yk_event event);
/* Merges what a rank did for a kernel with what the others did. Each rank adds a name once. */
yk_status yk_timeline_add_loop(yk_timeline *timeline, const yk_traced_loop *loop);
/* After the last event: pairs the messages, puts transfers down to kernels, and works out the task
 * graph and the shares. */
yk_status yk_timeline_complete(yk_timeline *timeline);

typedef yk_status (*yk_event_visitor)(void *context, const yk_event *event);
yk_status yk_timeline_visit(yk_timeline *timeline, yk_event_visitor visit, void *context);

YK_END_DECLS

#endif
