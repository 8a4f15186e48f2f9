#include "backend/operation.h"

#include "backend/row_copy.h"
#include "base/clock.h"
#include "base/status.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

yk_status yk_operation_create(yk_context *context, yk_stream stream, yk_operation **operation)
{
    yk_operation *made = context->spare_operations;
    if (made)
        context->spare_operations = made->next_spare;
    else
        made = calloc(1, context->backend->operation_bytes);
    if (!made)
        return YK_OUT_OF_MEMORY();
    *made = (yk_operation){.stream = stream,
                           .enqueued = yk_clock_seconds(),
                           .time = {NAN, NAN},
                           .readbacks = {made->readbacks.items, 0, made->readbacks.capacity}};
    *operation = made;
    return YK_OK;
}

/* `seconds` is infinite if it is not known. */
static void recycle(yk_context *context, yk_operation *operation, double seconds)
{
    const yk_launch_choice *choice = &operation->choice;
    if (choice->tuner)
        yk_tuner_record(choice->tuner, &choice->turn, seconds);
    if (choice->seconds && seconds < INFINITY)
        *choice->seconds += seconds;
    if (operation->slices_enqueued < operation->slices)
        context->backlog[operation->stream]--;
    if (operation->partner)
        recycle(context, operation->partner, seconds);
    yk_staging_give_back(context, &operation->staging);
    operation->next_spare = context->spare_operations;
    context->spare_operations = operation;
}

yk_status yk_operation_hand_over(yk_context *context, yk_operation *made, yk_status status,
                                 yk_operation **operation)
{
    if (status != YK_OK) {
        yk_row_copier_note_end(context, made, true);
        recycle(context, made, INFINITY);
        return status;
    }
    if (made->stream == YK_COMPUTE)
        yk_kernel_streams_add(&context->kernel_streams, made);
    *operation = made;
    return YK_OK;
}

/* An operation starts after it is enqueued, and has ended by now. The clocks' offset moves only as
 * far as that demands, so the offset settles on the operation that started soonest, and follows a
 * clock that drifts. Of kernels that have overlapped, each gets the time since the one before. */
static void place_in_time(yk_context *context, const yk_operation *operation, yk_outcome *outcome)
{
    const double now = yk_clock_seconds();
    const yk_interval time = operation->time;
    double *last_end = &context->last_end[operation->stream];
    outcome->start = fmax(operation->enqueued, *last_end);
    outcome->end = now;
    if (time.end >= time.start) {
        context->clock_offset =
            fmax(operation->enqueued - time.start, fmin(context->clock_offset, now - time.end));
        outcome->start = fmin(now, fmax(outcome->start, time.start + context->clock_offset));
        outcome->end = fmin(now, fmax(outcome->start, time.end + context->clock_offset));
    }
    *last_end = outcome->end;
}

/* A partial result's other rows have the identity already. */
static void deliver(const yk_readback *result, char *staged)
{
    const yk_partial *partial = result->partial;
    yk_view view = partial->view;
    if (!partial->rows.set) {
        memcpy(view.data, staged, (size_t)(yk_box_volume(&view.box) * result->element_size));
        return;
    }
    view.box = partial->box_of_rows;
    yk_unpack_rows(&view, staged, &partial->rows, result->element_size);
}

bool yk_operation_test(yk_context *context, yk_operation *operation, yk_outcome *outcome,
                       yk_status *status)
{
    *status = YK_OK;
    if (operation->copy ? !yk_copy_advance(context, operation, status)
                        : !context->backend->poll(context, operation, &operation->time, status))
        return false;
    if (operation->stream == YK_COMPUTE)
        context->kernel_streams.ended = operation->number;
    if (*status == YK_OK)
        YK_EACH(const yk_readback, result, operation->readbacks)
            deliver(result, operation->staging.data + result->start);
    yk_row_copier_note_end(context, operation, *status != YK_OK);
    place_in_time(context, operation, outcome);
    outcome->bytes_moved = *status == YK_OK ? operation->bytes_moved : 0;
    const double seconds = operation->time.end - operation->time.start;
    recycle(context, operation, *status == YK_OK && seconds >= 0 ? seconds : INFINITY);
    return true;
}
