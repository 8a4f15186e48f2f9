/* Spreads a device's kernels over several streams, so that small independent ones run side by side.
 *
 * To the rest of Yoke the device still has one queue of kernels. An operation waits for the earlier
 * ones whose boxes it conflicts with, and they are all tested in order. */
#ifndef YOKE_BACKEND_KERNEL_STREAMS_H
#define YOKE_BACKEND_KERNEL_STREAMS_H

#include "plan/command.h"

enum {
    /* With the two for copies, as many as CUDA has queues in hardware by default. */
    YK_KERNEL_STREAMS = 6,
    /* An operation follows whatever is further back in a stream than this, unexamined. */
    YK_EXAMINED_DEPTH = 8
};

struct yk_context;
struct yk_operation;

typedef struct yk_enqueued {
    uint64_t number; /* from 1 */
    const struct yk_operation *operation;
    const yk_run *run; /* NULL if it conflicts with everything */
} yk_enqueued;

typedef struct yk_kernel_streams {
    uint64_t enqueued, ended;                                 /* the latest numbers */
    yk_enqueued recent[YK_KERNEL_STREAMS][YK_EXAMINED_DEPTH]; /* by their count in the stream */
    uint64_t counts[YK_KERNEL_STREAMS];
    uint64_t awaited[YK_KERNEL_STREAMS][YK_KERNEL_STREAMS]; /* by one stream, of another */
} yk_kernel_streams;

/* For a kernel or a copy within the device, before `begin`: chooses its stream, and has that wait.
 * Only an operation with a `small_run` overlaps others. One that uses the workspace takes the first
 * stream. */
yk_status yk_kernel_streams_place(struct yk_context *context, struct yk_operation *operation,
                                  bool uses_workspace);
/* Once it has been enqueued. */
void yk_kernel_streams_add(yk_kernel_streams *streams, struct yk_operation *operation);

#endif
