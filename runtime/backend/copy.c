/* Copies a box on any accelerator. Host memory that the device cannot copy by itself goes through a
 * staging buffer, a slice at a time, and the worker packs or unpacks each slice. */
#include "backend/cpu/host_memory.h"
#include "backend/operation.h"
#include "backend/strides.h"

enum {
    SLICE_BYTES = 4 << 20,
    /* While this much is in use, a staged copy waits until it is its stream's oldest. */
    STAGING_BUDGET = 12 << 20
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

/* The first slice is the largest, so its buffer serves the rest. */
static yk_status enqueue_slice(yk_context *context, yk_operation *operation)
{
    yk_copy slice = slice_of(operation->copy, operation->slices_enqueued);
    if (!operation->staging.data)
        YK_TRY(yk_staging_take(context, yk_copy_bytes(&slice), &operation->staging));
    yk_view *host = operation->stream == YK_UPLOAD ? &slice.from.view : &slice.to.view;
    const yk_view staged = yk_view_dense(operation->staging.data, &host->box);
    if (operation->stream == YK_UPLOAD)
        yk_host_copy(&staged, host, slice.element_size);
    *host = staged;
    return context->backend->enqueue_copy(context, operation, &slice);
}

static yk_status enqueue_next(yk_context *context, yk_operation *operation)
{
    const yk_backend *backend = context->backend;
    yk_status status = backend->begin(context, operation);
    if (status == YK_OK)
        status = operation->is_staged ? enqueue_slice(context, operation)
                                      : backend->enqueue_copy(context, operation, operation->copy);
    if (++operation->slices_enqueued == operation->slices)
        context->backlog[operation->stream]--;
    return backend->end(context, operation, status);
}

yk_status yk_copy_advance(yk_context *context, yk_operation *operation)
{
    if (operation->is_staged && operation->stream == YK_DOWNLOAD &&
        operation->slices_enqueued > 0) {
        const yk_copy slice = slice_of(operation->copy, operation->slices_enqueued - 1);
        const yk_view staged = yk_view_dense(operation->staging.data, &slice.to.view.box);
        yk_host_copy(&slice.to.view, &staged, slice.element_size);
    }
    if (operation->slices_enqueued == operation->slices)
        return YK_OK;
    YK_TRY(enqueue_next(context, operation));
    context->backend->flush(context);
    return YK_OK;
}

/* A copy behind one that is not wholly enqueued waits too, which keeps the stream in order. */
yk_status yk_operation_copy(yk_context *context, const yk_copy *copy, yk_operation **operation)
{
    yk_operation *made = NULL;
    YK_TRY(yk_operation_create(context, yk_stream_of(copy), &made));
    made->copy = copy;
    made->bytes_moved = made->stream == YK_COMPUTE ? 0 : (uint64_t)yk_copy_bytes(copy);
    made->is_staged = (copy->from.memory == YK_HOST || copy->to.memory == YK_HOST) &&
                      context->backend->needs_staging(context, copy);
    made->slices = made->is_staged ? slice_count(copy) : 1;
    const bool waits = context->backlog[made->stream]++ > 0 ||
                       (made->is_staged && context->staging.bytes_in_use >= STAGING_BUDGET);
    return yk_operation_hand_over(context, made, waits ? YK_OK : enqueue_next(context, made),
                                  operation);
}
