/* Making, describing and destroying arrays. */
#include "api/distributed_submit.h"
#include "api/sequences.h"
#include "base/status.h"
#include "check/provenance.h"
#include "exec/mpi/communicator.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* More than any address space holds, and little enough that index arithmetic cannot overflow. */
static const int64_t most_bytes = (int64_t)1 << 50;

enum {
    CACHE_LINE = 64,
    PAGE = 4096,

    STAGGER_STEP = 5 * CACHE_LINE
};

yk_status yk_array_check_shape(yk_type type, const yk_shape *shape)
{
    if (shape->rank < 1 || shape->rank > YK_MAX_AXES)
        return YK_FAIL(YK_ERROR_ARGUMENT, "an array has 1 to %d axes, not %d", YK_MAX_AXES,
                       shape->rank);
    int64_t bytes = yk_type_size(type);
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->extent[axis] < 0)
            return YK_FAIL(YK_ERROR_ARGUMENT, "axis %d has the negative extent %" PRId64, axis,
                           shape->extent[axis]);
        bytes = yk_saturating_product(bytes, yk_max(1, shape->extent[axis]));
    }
    return bytes > most_bytes ? YK_FAIL(YK_ERROR_ARGUMENT, "the array would take over 2^50 bytes")
                              : YK_OK;
}

static yk_status check_request(yk_array **array, yk_type type, const yk_shape *shape)
{
    if (!array)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the place for the array is NULL");
    *array = NULL;
    YK_TRY(yk_type_check(type));
    return yk_array_check_shape(type, shape);
}

/* From the first element to just past the last. */
static int64_t bytes_spanned(const yk_view *view, yk_type type)
{
    int64_t elements = 1;
    for (int axis = 0; axis < view->box.rank; axis++)
        elements = yk_saturating_sum(
            elements, yk_saturating_product(view->box.axis[axis].end - 1, view->stride[axis]));
    return yk_box_is_empty(&view->box) ? 0 : yk_saturating_product(elements, yk_type_size(type));
}

static yk_status check_unclaimed(const yk_runtime *runtime, const yk_view *view, yk_type type)
{
    const uintptr_t begin = (uintptr_t)view->data;
    const yk_address_range *found = yk_address_ranges_find(
        &runtime->addresses, begin, begin + (uintptr_t)bytes_spanned(view, type));
    const yk_array *other = found ? found->owner : NULL;
    return other ? YK_FAIL(YK_ERROR_ARGUMENT, "that memory overlaps the array %s%s%s", other->name,
                           other->name[0] ? " " : "", yk_box_format(&other->host.box).text)
                 : YK_OK;
}

static yk_status claim(yk_runtime *runtime, yk_array *array, const yk_view *view)
{
    const uintptr_t begin = (uintptr_t)view->data;
    array->addresses = (yk_address_range){
        begin, begin + (uintptr_t)(begin ? bytes_spanned(view, array->info.type) : 0), array};
    return yk_address_ranges_add(&runtime->addresses, &array->addresses);
}

static int64_t next_stagger(const yk_runtime *runtime, int64_t bytes)
{
    return bytes < PAGE ? 0 : (int64_t)(runtime->arrays_made * STAGGER_STEP % PAGE);
}

/* Takes over `made`, even if it fails. With ranks, `host` is the memory that replicates it, or
 * NULL. */
static yk_status add_array(yk_runtime *runtime, yk_array *made, const yk_view *host,
                           yk_array **array)
{
    const yk_view *own = &made->host;
    const int64_t bytes = bytes_spanned(own, made->info.type);
    made->runtime = runtime;
    made->stagger = next_stagger(runtime, bytes);
    yk_status status = YK_RESERVE(runtime->arrays, runtime->arrays.count + 1);
    if (status == YK_OK)
        status = YK_RESERVE(runtime->borrowed, runtime->arrays.count + 1);
    if (status == YK_OK)
        status = claim(runtime, made, own);
    if (status == YK_OK && runtime->ranks)
        status = yk_ranks_add_array(made, host);
    if (status == YK_OK && own->data)
        status = yk_comm_abort(yk_array_memory_prepare(runtime, made, bytes));
    if (status != YK_OK) {
        yk_array_remove(runtime, made);
        return status;
    }
    made->number = ++runtime->arrays_made;
    made->provenance.written = made->wrapped;
    made->index = runtime->arrays.count;
    *array = runtime->arrays.items[runtime->arrays.count++] = made;
    return YK_OK;
}

/* One that has its elements in blocks. */
static yk_status add_description(yk_runtime *runtime, yk_type type, const yk_shape *shape,
                                 bool wrapped, yk_array **array)
{
    const yk_box box = yk_box_of_shape(shape);
    const yk_view nowhere = yk_view_dense(NULL, &box);
    yk_array *made = NULL;
    YK_TRY(yk_array_new(type, &nowhere, &made));
    made->wrapped = wrapped;
    return add_array(runtime, made, NULL, array);
}

static void remove_array(yk_array *array)
{
    yk_runtime *runtime = array->runtime;
    runtime->arrays.items[runtime->arrays.count - 1]->index = array->index;
    YK_REMOVE(runtime->arrays, array->index);
    /* Arrays mostly go in the reverse order of their first use, or after a wait. */
    for (size_t index = runtime->borrowed.count; array->borrowed && index-- > 0;)
        if (runtime->borrowed.items[index] == array) {
            YK_REMOVE(runtime->borrowed, index);
            break;
        }
    yk_array_remove(runtime, array);
}

static yk_status check_memory(const yk_runtime *runtime, yk_type type, const yk_view *view)
{
    const int64_t bytes = bytes_spanned(view, type);
    if (bytes > most_bytes)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the array would span over 2^50 bytes");
    if (!view->data && bytes > 0)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the memory to wrap is NULL");
    if ((uintptr_t)view->data % (uintptr_t)yk_type_alignment(type) != 0)
        return YK_FAIL(YK_ERROR_ARGUMENT, "%p is not aligned for %s", view->data,
                       yk_type_name(type));
    return check_unclaimed(runtime, view, type);
}

static yk_status wrap_view(yk_runtime *runtime, yk_array **array, yk_type type, const yk_view *view)
{
    yk_array *made = NULL;
    YK_TRY(check_memory(runtime, type, view));
    YK_TRY(yk_array_new(type, view, &made));
    made->wrapped = true;
    return add_array(runtime, made, view, array);
}

yk_status yk_array_wrap(yk_runtime *runtime, yk_array **array, void *data, yk_type type,
                        yk_shape shape)
{
    YK_ENTER(runtime);
    YK_TRY(check_request(array, type, &shape));
    const yk_box box = yk_box_of_shape(&shape);
    const yk_view view = yk_view_dense(data, &box);
    return wrap_view(runtime, array, type, &view);
}

yk_status yk_array_wrap_strided(yk_runtime *runtime, yk_array **array, void *data, yk_type type,
                                yk_shape shape, yk_shape strides)
{
    YK_ENTER(runtime);
    YK_TRY(check_request(array, type, &shape));
    if (strides.rank != shape.rank || strides.extent[shape.rank - 1] != 1)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the array needs %d strides, of which the last is 1",
                       shape.rank);
    yk_view view = {.data = data, .box = yk_box_of_shape(&shape)};
    int64_t least = 1;
    for (int axis = shape.rank - 1; axis >= 0; axis--) {
        if (strides.extent[axis] < least || strides.extent[axis] > most_bytes)
            return YK_FAIL(YK_ERROR_ARGUMENT,
                           "the stride of axis %d is %" PRId64 ", not from %" PRId64 " to 2^50",
                           axis, strides.extent[axis], least);
        view.stride[axis] = strides.extent[axis];
        least = yk_saturating_product(view.stride[axis], shape.extent[axis]);
    }
    return wrap_view(runtime, array, type, &view);
}

static yk_status check_block(const yk_shape *shape, const yk_box *owned, const yk_box *stored)
{
    if (owned->rank != shape->rank || stored->rank != shape->rank)
        return YK_FAIL(YK_ERROR_ARGUMENT, "a block's boxes need the array's %d axes", shape->rank);
    for (int axis = 0; axis < shape->rank; axis++) {
        const yk_span own = owned->axis[axis], all = stored->axis[axis];
        if (all.begin < -YK_INDEX_LIMIT || all.end > YK_INDEX_LIMIT || all.begin > own.begin ||
            own.begin < 0 || own.end < own.begin || own.end > shape->extent[axis] ||
            own.end > all.end)
            return YK_FAIL(YK_ERROR_ARGUMENT,
                           "the owned box %s is not within both the array and the stored box %s",
                           yk_box_format(owned).text, yk_box_format(stored).text);
    }
    return yk_box_volume(stored) > most_bytes
               ? YK_FAIL(YK_ERROR_ARGUMENT, "the block would take over 2^50 bytes")
               : YK_OK;
}

/* The block's memory, indexed from its first corner. */
static yk_view from_first_corner(void *data, const yk_box *stored)
{
    yk_box box = *stored;
    for (int axis = 0; axis < box.rank; axis++)
        box.axis[axis] = (yk_span){0, yk_span_length(stored->axis[axis])};
    return yk_view_dense(data, &box);
}

static yk_status check_local(const yk_runtime *runtime, void *data, yk_type type,
                             const yk_shape *shape, const yk_box *owned, const yk_box *stored)
{
    YK_TRY(check_block(shape, owned, stored));
    const yk_view memory = from_first_corner(data, stored);
    return check_memory(runtime, type, &memory);
}

static yk_status wrap_only_block(yk_runtime *runtime, yk_array **array, yk_type type,
                                 const yk_shape *shape, const yk_box *owned, yk_view view)
{
    const yk_box whole = yk_box_of_shape(shape);
    if (!yk_box_equal(owned, &whole))
        return YK_FAIL(YK_ERROR_ARGUMENT, "the only rank must own all of %s",
                       yk_box_format(&whole).text);
    view.data = view.data ? (char *)view.data + view.offset * yk_type_size(type) : NULL;
    view.offset = 0;
    view.box = whole;
    return wrap_view(runtime, array, type, &view);
}

static yk_status use_local(yk_array *array, void *data, const yk_box *owned, const yk_box *stored)
{
    const yk_status checked =
        check_local(array->runtime, data, array->info.type, &array->info.shape, owned, stored);
    if (checked != YK_OK)
        return yk_ranks_refuse_block(array, checked);
    const yk_view view = yk_view_dense(data, stored), memory = from_first_corner(data, stored);
    YK_TRY(yk_ranks_use_block(array, owned, &view));
    return yk_comm_abort(claim(array->runtime, array, &memory));
}

yk_status yk_array_wrap_local(yk_runtime *runtime, yk_array **array, void *data, yk_type type,
                              yk_shape shape, yk_box owned, yk_box stored)
{
    YK_ENTER(runtime);
    YK_TRY(check_request(array, type, &shape));
    if (!runtime->ranks) {
        YK_TRY(check_local(runtime, data, type, &shape, &owned, &stored));
        return wrap_only_block(runtime, array, type, &shape, &owned, yk_view_dense(data, &stored));
    }
    yk_array *made = NULL;
    YK_TRY(add_description(runtime, type, &shape, true, &made));
    const yk_status status = use_local(made, data, &owned, &stored);
    if (status == YK_OK)
        *array = made;
    else
        remove_array(made);
    return status;
}

yk_status yk_array_create(yk_runtime *runtime, yk_array **array, yk_type type, yk_shape shape)
{
    YK_ENTER(runtime);
    YK_TRY(check_request(array, type, &shape));
    if (runtime->ranks)
        return add_description(runtime, type, &shape, false, array);
    const yk_box box = yk_box_of_shape(&shape);
    yk_array *made = NULL;
    const int64_t bytes = yk_box_volume(&box) * yk_type_size(type);
    YK_TRY(yk_array_memory_check(runtime, bytes));
    YK_TRY(yk_array_allocate(type, &shape, next_stagger(runtime, bytes), &made));
    return add_array(runtime, made, NULL, array);
}

yk_status yk_scalar_create(yk_runtime *runtime, yk_array **scalar, yk_type type)
{
    return yk_array_create(runtime, scalar, type, YK_SHAPE(1));
}

static yk_status retire_array(yk_array *array)
{
    const yk_status status =
        yk_array_await(array, &array->host.box, array->wrapped ? YK_INOUT : YK_OUT);
    /* After a failure, commands may still be using it. */
    if (status != YK_OK)
        yk_in_flight_finish(array->runtime);
    return status;
}

yk_status yk_array_destroy(yk_array *array)
{
    if (!array)
        return YK_OK;
    YK_TRY(yk_runtime_require_running());
    YK_ENTER_EVEN_IF_BROKEN(array->runtime);
    YK_TRY(yk_array_check_owner(array));
    yk_waiters_outlast(array->runtime, array);
    YK_LET_OTHERS_IN(array);
    yk_kept_message earlier;
    yk_message_keep(&earlier);
    yk_provenance_warn(array);
    const yk_status status =
        array->distributed ? yk_ranks_retire_array(array) : retire_array(array);
    yk_temporaries_free(array->runtime, array);
    yk_sequences_outdate(array, "destroyed");
    yk_signatures_outdate(&array->runtime->window.signatures, array);
    remove_array(array);
    if (status == YK_OK)
        yk_message_set(earlier.text);
    return status;
}

void yk_array_remove(yk_runtime *runtime, yk_array *array)
{
    yk_ranks_discard_blocks(runtime, array);
    yk_address_ranges_remove(&runtime->addresses, &array->addresses);
    yk_executor_release_array(runtime->executor, array);
    yk_array_memory_release(runtime, array);
    yk_array_free(array);
}

yk_shape yk_array_shape(const yk_array *array)
{
    return array ? array->info.shape : (yk_shape){0};
}

yk_type yk_array_type(const yk_array *array)
{
    return array ? array->info.type : (yk_type)-1;
}

yk_status yk_array_set_name(yk_array *array, const char *name)
{
    YK_ENTER_ARRAY(array);
    snprintf(array->name, sizeof array->name, "%s", name ? name : "");
    return YK_OK;
}

yk_status yk_array_set_periodic(yk_array *array, int axis)
{
    YK_ENTER_ARRAY(array);
    if (axis < 0 || axis >= array->info.shape.rank)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the array has axes 0 to %d, not %d",
                       array->info.shape.rank - 1, axis);
    yk_runtime *runtime = array->runtime;
    if (!array->info.periodic[axis]) {
        yk_sequences_outdate(array, "made periodic");
        yk_window_flush(runtime);
        yk_signatures_outdate(&runtime->window.signatures, array);
    }
    YK_TRY(yk_executor_make_periodic(runtime->executor, array, axis));
    return array->distributed ? yk_ranks_set_periodic(array, axis) : YK_OK;
}

yk_status yk_array_set_persistent(yk_array *array, bool persistent)
{
    YK_ENTER_ARRAY(array);
    if (array->distributed)
        yk_ranks_log_array_call(array, YK_CALL_DESCRIBE, YK_MAX_AXES + persistent);
    array->persistent = persistent;
    if (array->used)
        yk_array_borrow(array);
    return YK_OK;
}
