/* Runs and copies on any accelerator, made of a back end's smaller calls. */
#ifndef YOKE_BACKEND_OPERATION_H
#define YOKE_BACKEND_OPERATION_H

#include "backend/program.h"

/* A partial result in an operation's staging buffer, on its way to its view. */
typedef struct yk_readback {
    const yk_partial *partial;
    int64_t start, element_size;
} yk_readback;

/* Operations are kept for reuse, with whatever the back end has added to them. */
struct yk_operation {
    yk_operation *next_spare;
    yk_stream stream;
    double enqueued; /* on the host's clock */
    yk_interval time;
    uint64_t bytes_moved;
    yk_staging staging;
    uint64_t list_use; /* its latest, or 0; see yk_row_copier */

    /* Of one for YK_COMPUTE; see kernel_streams.h. */
    int kernel_stream;
    uint64_t number;
    const yk_run *small_run; /* or NULL */

    /* Of a run. */
    YK_VECTOR(yk_readback) readbacks;
    yk_launch_choice choice;

    /* Of a copy. One that is staged moves in slices, two at a time: the odd ones use the events and
     * the staging buffer of `partner`. */
    const yk_copy *copy;
    bool is_staged;
    int64_t slices, slices_enqueued, slices_ended;
    yk_operation *partner;
};

/* A back end's `run`, `copy` and `test`. */
yk_status yk_operation_run(yk_context *context, const yk_program *program, const yk_run *run,
                           yk_operation **operation);
yk_status yk_operation_copy(yk_context *context, const yk_copy *copy, yk_operation **operation);
bool yk_operation_test(yk_context *context, yk_operation *operation, yk_outcome *outcome,
                       yk_status *status);

yk_status yk_operation_create(yk_context *context, yk_stream stream, yk_operation **operation);
/* Hands the operation to the caller if `status` is success, and otherwise puts it by for reuse. */
yk_status yk_operation_hand_over(yk_context *context, yk_operation *made, yk_status status,
                                 yk_operation **operation);

/* Returns false while a copy is under way. It unpacks the slices that are over, and enqueues more.
 */
bool yk_copy_advance(yk_context *context, yk_operation *operation, yk_status *status);

#endif
