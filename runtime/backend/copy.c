/* Copies a box on any accelerator. Host memory that the device cannot copy by itself goes through a
 * staging buffer, a slice at a time. The worker packs or unpacks one slice while another travels.
 */
#include "backend/cpu/host_memory.h"
#include "backend/operation.h"
#include "backend/row_copy.h"
#include "backend/strides.h"
#include "base/status.h"

#include <math.h>

enum {
    SLICE_BYTES = 4 << 20,
    /* While this much is in use, a staged copy waits until it is its stream's oldest. */
    STAGING_BUDGET = 3 * SLICE_BYTES
};

/* Slices are whole along the fastest axes, cut along the next, and one thick along the rest. */
static yk_shape slice_shape(const yk_copy *copy)
{
    const yk_box *box = &copy->to.view.box;
    yk_shape shape = {.rank = box->rank};
    int64_t allowed = SLICE_BYTES / copy->element_size;
    for (int axis = box->rank - 1; axis >= 0; axis--) {
        shape.extent[axis] = yk_clamp(yk_span_length(box->axis[axis]), 1, allowed);
        allowed /= shape.extent[axis];
    }
    return shape;
}

static int64_t slice_count(const yk_copy *copy)
{
    const yk_shape shape = slice_shape(copy);
    int64_t count = 1;
    for (int axis = 0; axis < shape.rank; axis++)
        count *= yk_ceil_div(yk_span_length(copy->to.view.box.axis[axis]), shape.extent[axis]);
    return yk_max(1, count);
}

static void narrow(yk_box *box, const yk_shape *shape, int64_t slice)
{
    for (int axis = box->rank - 1; axis >= 0; axis--) {
        yk_span *span = &box->axis[axis];
        const int64_t count = yk_max(1, yk_ceil_div(yk_span_length(*span), shape->extent[axis]));
        span->begin += slice % count * shape->extent[axis];
        span->end = yk_min(span->end, span->begin + shape->extent[axis]);
        slice /= count;
    }
}

static yk_copy slice_of(const yk_copy *copy, int64_t number)
{
    const yk_shape shape = slice_shape(copy);
    yk_copy slice = {.from = copy->from, .to = copy->to, .element_size = copy->element_size};
    narrow(&slice.from.view.box, &shape, number);
    narrow(&slice.to.view.box, &shape, number);
    return slice;
}

static yk_operation *carrier_of(yk_operation *operation, int64_t slice)
{
    return slice % 2 == 0 ? operation : operation->partner;
}

/* The first slice is the largest. */
static yk_status pack_slice(yk_context *context, yk_operation *operation, yk_copy *slice)
{
    yk_staging *staging = &carrier_of(operation, operation->slices_enqueued)->staging;
    const yk_copy first = slice_of(operation->copy, 0);
    if (!staging->data)
        YK_TRY(yk_staging_take(context, yk_copy_bytes(&first), staging));
    *slice = slice_of(operation->copy, operation->slices_enqueued);
    yk_view *host = operation->stream == YK_UPLOAD ? &slice->from.view : &slice->to.view;
    const yk_view staged = yk_view_dense(staging->data, &host->box);
    if (operation->stream == YK_UPLOAD)
        yk_host_copy(&staged, host, slice->element_size);
    *host = staged;
    return YK_OK;
}

/* The planner keeps a copy of listed rows down to one slice. */
static yk_status enqueue_rows(yk_context *context, yk_operation *operation)
{
    const yk_copy *copy = operation->copy;
    const bool is_upload = operation->stream == YK_UPLOAD;
    const int64_t words = yk_ceil_div(yk_copy_bytes(copy), sizeof(uint32_t));
    YK_TRY(yk_staging_take(context,
                           (words + yk_span_length(copy->rows.listed)) * (int64_t)sizeof(uint32_t),
                           &operation->staging));
    const yk_row_transfer transfer = {.device = is_upload ? copy->to : copy->from,
                                      .rows = copy->rows,
                                      .element_size = copy->element_size,
                                      .is_upload = is_upload,
                                      .packed = operation->staging.data,
                                      .list = (uint32_t *)operation->staging.data + words};
    if (is_upload)
        yk_pack_rows(transfer.packed, &copy->from.view, &copy->rows, copy->element_size);
    return yk_row_copier_enqueue(context, operation, &transfer);
}

static yk_status enqueue_box(yk_context *context, yk_operation *operation, yk_operation *carrier)
{
    yk_copy slice;
    if (operation->is_staged)
        YK_TRY(pack_slice(context, operation, &slice));
    if (operation->copy->outer.rank > 0)
        return yk_context_launch_copier(context, carrier, operation->copy);
    return context->backend->enqueue_copy(context, carrier,
                                          operation->is_staged ? &slice : operation->copy);
}

static yk_status enqueue_slice(yk_context *context, yk_operation *operation)
{
    const yk_backend *backend = context->backend;
    yk_operation *carrier = carrier_of(operation, operation->slices_enqueued);
    yk_status status = backend->begin(context, carrier);
    if (status == YK_OK)
        status = operation->copy->rows.set ? enqueue_rows(context, operation)
                                           : enqueue_box(context, operation, carrier);
    YK_TRY(backend->end(context, carrier, status));
    if (++operation->slices_enqueued == operation->slices)
        context->backlog[operation->stream]--;
    if (operation->slices > 1)
        backend->flush(context);
    return YK_OK;
}

/* After a failure the stream has been waited for, so a slice that was under way is over. */
static yk_status give_up(yk_context *context, yk_operation *operation, yk_status failure)
{
    yk_kept_message message;
    yk_message_keep(&message);
    yk_interval time;
    yk_status ignored = YK_OK;
    if (operation->slices_ended < operation->slices_enqueued)
        while (!context->backend->poll(context, carrier_of(operation, operation->slices_ended),
                                       &time, &ignored))
            continue;
    yk_message_set(message.text);
    return failure;
}

static yk_status enqueue_slices(yk_context *context, yk_operation *operation)
{
    while (operation->slices_enqueued < yk_min(operation->slices, operation->slices_ended + 2)) {
        const yk_status status = enqueue_slice(context, operation);
        if (status != YK_OK)
            return give_up(context, operation, status);
    }
    return YK_OK;
}

static void unpack_slice(const yk_copy *copy, int64_t number, char *data)
{
    if (copy->rows.set) {
        yk_unpack_rows(&copy->to.view, data, &copy->rows, copy->element_size);
        return;
    }
    const yk_copy slice = slice_of(copy, number);
    const yk_view staged = yk_view_dense(data, &slice.to.view.box);
    yk_host_copy(&slice.to.view, &staged, slice.element_size);
}

/* Returns false if the oldest slice is still under way. */
static bool end_slice(yk_context *context, yk_operation *operation, yk_status *status)
{
    yk_operation *carrier = carrier_of(operation, operation->slices_ended);
    yk_interval time = {NAN, NAN};
    if (!context->backend->poll(context, carrier, &time, status))
        return false;
    if (operation->slices_ended == 0)
        operation->time.start = time.start;
    operation->time.end = time.end;
    if (*status == YK_OK && operation->is_staged && operation->stream == YK_DOWNLOAD)
        unpack_slice(operation->copy, operation->slices_ended, carrier->staging.data);
    operation->slices_ended++;
    return true;
}

bool yk_copy_advance(yk_context *context, yk_operation *operation, yk_status *status)
{
    if (operation->slices_enqueued > 0 && !end_slice(context, operation, status))
        return false;
    *status = *status == YK_OK ? enqueue_slices(context, operation)
                               : give_up(context, operation, *status);
    if (*status == YK_OK && operation->slices_ended == 0)
        context->backend->flush(context);
    return *status != YK_OK || operation->slices_ended == operation->slices;
}

/* A copy behind one that is not wholly enqueued waits too, which keeps the stream in order. */
static yk_status start_copy(yk_context *context, yk_operation *operation)
{
    const bool waits = context->backlog[operation->stream]++ > 0 ||
                       (operation->is_staged && context->staging.bytes_in_use >= STAGING_BUDGET);
    if (operation->slices > 1)
        YK_TRY(yk_operation_create(context, operation->stream, &operation->partner));
    if (operation->stream == YK_COMPUTE)
        YK_TRY(yk_kernel_streams_place(context, operation, true));
    return waits ? YK_OK : enqueue_slices(context, operation);
}

yk_status yk_operation_copy(yk_context *context, const yk_copy *copy, yk_operation **operation)
{
    yk_operation *made = NULL;
    if (copy->rows.set)
        yk_row_copier_prepare(context);
    YK_TRY(yk_operation_create(context, yk_stream_of(copy), &made));
    made->copy = copy;
    made->bytes_moved = made->stream == YK_COMPUTE ? 0 : (uint64_t)yk_copy_bytes(copy);
    made->is_staged = (copy->from.memory == YK_HOST || copy->to.memory == YK_HOST) &&
                      (copy->rows.set || context->backend->needs_staging(context, copy));
    made->slices = made->is_staged && !copy->rows.set ? slice_count(copy) : 1;
    return yk_operation_hand_over(context, made, start_copy(context, made), operation);
}
