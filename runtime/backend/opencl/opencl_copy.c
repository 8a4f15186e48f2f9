/* Copies a box to, from or within an OpenCL device, in as few commands as its strides allow. */
#include "backend/opencl/opencl.h"
#include "backend/strides.h"

static yk_status enqueue_line(yk_commands *commands, const yk_copy *copy, size_t bytes, size_t from,
                              size_t to)
{
    void *source = copy->from.view.data, *target = copy->to.view.data;
    if (copy->from.memory == YK_HOST)
        return YK_OPENCL(clEnqueueWriteBuffer, commands->queue, target, CL_FALSE, to, bytes,
                         (char *)source + from, 0, NULL, yk_commands_event(commands));
    if (copy->to.memory == YK_HOST)
        return YK_OPENCL(clEnqueueReadBuffer, commands->queue, source, CL_FALSE, from, bytes,
                         (char *)target + to, 0, NULL, yk_commands_event(commands));
    return YK_OPENCL(clEnqueueCopyBuffer, commands->queue, source, target, from, to, bytes, 0, NULL,
                     yk_commands_event(commands));
}

typedef struct side {
    size_t origin[3], row, slice;
} side;

/* A slice pitch of zero leaves it to OpenCL. */
static side side_of(const size_t *pitch, int rank, size_t offset)
{
    const size_t slice = rank == 3 ? pitch[2] : 0, in_slice = slice ? offset % slice : offset;
    return (side){
        {in_slice % pitch[1], in_slice / pitch[1], slice ? offset / slice : 0}, pitch[1], slice};
}

static yk_status enqueue_rectangle(yk_commands *commands, const yk_copy *copy,
                                   const yk_strides *shape, int rank, size_t from_offset,
                                   size_t to_offset)
{
    const size_t region[3] = {shape->length[0], shape->length[1], rank == 3 ? shape->length[2] : 1};
    const size_t zero[3] = {0};
    const side from = side_of(shape->from_pitch, rank, from_offset),
               to = side_of(shape->to_pitch, rank, to_offset);
    void *source = copy->from.view.data, *target = copy->to.view.data;
    if (copy->from.memory == YK_HOST)
        return YK_OPENCL(clEnqueueWriteBufferRect, commands->queue, target, CL_FALSE, to.origin,
                         zero, region, to.row, to.slice, from.row, from.slice,
                         (char *)source + from_offset, 0, NULL, yk_commands_event(commands));
    if (copy->to.memory == YK_HOST)
        return YK_OPENCL(clEnqueueReadBufferRect, commands->queue, source, CL_FALSE, from.origin,
                         zero, region, from.row, from.slice, to.row, to.slice,
                         (char *)target + to_offset, 0, NULL, yk_commands_event(commands));
    return YK_OPENCL(clEnqueueCopyBufferRect, commands->queue, source, target, from.origin,
                     to.origin, region, from.row, from.slice, to.row, to.slice, 0, NULL,
                     yk_commands_event(commands));
}

/* One command takes three axes at most, and only if the slices are whole rows apart. */
static yk_status enqueue(yk_commands *commands, const yk_copy *copy, const yk_strides *shape,
                         int rank, size_t from, size_t to)
{
    if (rank == 1)
        return enqueue_line(commands, copy, shape->length[0], from, to);
    if (rank == 2 || (rank == 3 && shape->from_pitch[2] % shape->from_pitch[1] == 0 &&
                      shape->to_pitch[2] % shape->to_pitch[1] == 0))
        return enqueue_rectangle(commands, copy, shape, rank, from, to);
    const int last = rank - 1;
    for (size_t n = 0; n < shape->length[last]; n++)
        YK_TRY(enqueue(commands, copy, shape, last, from + n * shape->from_pitch[last],
                       to + n * shape->to_pitch[last]));
    return YK_OK;
}

static yk_status enqueue_box(yk_commands *commands, const yk_copy *copy)
{
    const yk_strides shape = yk_strides_of(copy);
    return enqueue(commands, copy, &shape, shape.rank, shape.from_start, shape.to_start);
}

static yk_status enqueue_rows(yk_commands *commands, const yk_copy *copy, const yk_strides *shape,
                              int rank, size_t from, size_t to)
{
    if (rank == 1)
        return enqueue_line(commands, copy, shape->length[0], from, to);
    const int last = rank - 1;
    for (size_t n = 0; n < shape->length[last]; n++)
        YK_TRY(enqueue_rows(commands, copy, shape, last, from + n * shape->from_pitch[last],
                            to + n * shape->to_pitch[last]));
    return YK_OK;
}

/* Drivers refuse some rectangles within one buffer as overlapping, though they only interleave.
 * Single rows are slow, but need no workspace. */
static yk_status enqueue_through_workspace(yk_context *context, yk_commands *commands,
                                           const yk_copy *copy)
{
    const yk_box *box = &copy->from.view.box;
    if (yk_context_reserve(context, &context->workspace, yk_copy_bytes(copy)) != YK_OK) {
        const yk_strides shape = yk_strides_of(copy);
        return enqueue_rows(commands, copy, &shape, shape.rank, shape.from_start, shape.to_start);
    }
    yk_copy pack = *copy, unpack = *copy;
    pack.to.view = unpack.from.view = yk_view_dense(context->workspace.buffer, box);
    YK_TRY(enqueue_box(commands, &pack));
    return enqueue_box(commands, &unpack);
}

/* The copier packs or unpacks the box on the device, so that it crosses the bus as one block. */
static yk_status enqueue_packed(yk_context *context, yk_operation *operation, const yk_copy *copy)
{
    yk_commands *commands = yk_commands_of(operation);
    yk_kept_buffer *packed = &yk_opencl_of(context)->packed[operation->stream];
    if (yk_context_reserve(context, packed, yk_copy_bytes(copy)) != YK_OK)
        return enqueue_box(commands, copy);
    const bool is_upload = copy->from.memory == YK_HOST;
    yk_copy first = *copy, second = *copy;
    first.to = second.from = is_upload ? copy->to : copy->from;
    first.to.view = second.from.view = yk_view_dense(packed->buffer, &first.to.view.box);
    YK_TRY(is_upload ? enqueue_box(commands, &first)
                     : yk_context_launch_copier(context, operation, &first));
    return is_upload ? yk_context_launch_copier(context, operation, &second)
                     : enqueue_box(commands, &second);
}

yk_status yk_opencl_enqueue_copy(yk_context *context, yk_operation *operation, const yk_copy *copy)
{
    yk_commands *commands = yk_commands_of(operation);
    const yk_strides shape = yk_strides_of(copy);
    const bool is_within = copy->from.memory == copy->to.memory;
    const bool interleaves =
        is_within && copy->from.view.data == copy->to.view.data && shape.rank > 1;
    if (context->copier.function && (interleaves || yk_has_short_rows(&shape)))
        return is_within ? yk_context_launch_copier(context, operation, copy)
                         : enqueue_packed(context, operation, copy);
    return interleaves ? enqueue_through_workspace(context, commands, copy)
                       : enqueue_box(commands, copy);
}
