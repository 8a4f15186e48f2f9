/* Making, describing and destroying arrays. */
#include "api/runtime.h"
#include "base/status.h"
#include "plan/transfer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* More than any address space holds, and little enough that index arithmetic cannot overflow. */
static const int64_t most_bytes = (int64_t)1 << 50;

enum {
    CACHE_LINE = 64,
    PAGE = 4096,
    HUGE_PAGE = 2 << 20,
    STAGGER_STEP = 5 * CACHE_LINE
};

static yk_status check_request(yk_array **array, yk_type type, const yk_shape *shape)
{
    if (!array)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the place for the array is NULL");
    *array = NULL;
    if (!yk_type_is_valid(type))
        return YK_FAIL(YK_ERROR_ARGUMENT, "%d is not an element type", (int)type);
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
    const uintptr_t begin = (uintptr_t)view->data,
                    end = begin + (uintptr_t)bytes_spanned(view, type);
    YK_EACH(yk_array *const, other, runtime->arrays) {
        const yk_view *theirs = &(*other)->pieces[YK_HOST]->view;
        const uintptr_t their_begin = (uintptr_t)theirs->data;
        const uintptr_t their_end =
            their_begin + (uintptr_t)bytes_spanned(theirs, (*other)->info.type);
        if (begin < end && their_begin < their_end && begin < their_end && their_begin < end)
            return YK_FAIL(YK_ERROR_ARGUMENT, "that memory overlaps the array %s%s%s",
                           (*other)->name, (*other)->name[0] ? " " : "",
                           yk_box_format(&theirs->box).text);
    }
    return YK_OK;
}

static int64_t next_stagger(const yk_runtime *runtime, int64_t bytes)
{
    return bytes < PAGE ? 0 : (int64_t)(runtime->arrays_made * STAGGER_STEP % PAGE);
}

static yk_status add_array(yk_runtime *runtime, yk_type type, const yk_view *host, yk_array **array)
{
    YK_TRY(YK_RESERVE(runtime->arrays, runtime->arrays.count + 1));
    YK_TRY(yk_array_new(type, host, array));
    (*array)->runtime = runtime;
    (*array)->stagger = next_stagger(runtime, bytes_spanned(host, type));
    runtime->arrays_made++;
    return YK_PUSH(runtime->arrays, *array);
}

static yk_status wrap_view(yk_runtime *runtime, yk_array **array, yk_type type, const yk_view *view)
{
    const int64_t bytes = bytes_spanned(view, type);
    if (bytes > most_bytes)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the array would span over 2^50 bytes");
    if (!view->data && bytes > 0)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the memory to wrap is NULL");
    if ((uintptr_t)view->data % (uintptr_t)yk_type_size(type) != 0)
        return YK_FAIL(YK_ERROR_ARGUMENT, "%p is not aligned for %s", view->data,
                       yk_type_name(type));
    YK_TRY(check_unclaimed(runtime, view, type));
    return add_array(runtime, type, view, array);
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

/* A stencil walks many arrays at once, which small pages' TLB entries do not cover. */
static void ask_for_huge_pages(char *start, int64_t bytes)
{
    const size_t gap = -(uintptr_t)start % PAGE;
    if (bytes >= 2 * HUGE_PAGE)
        madvise(start + gap, (size_t)bytes - gap, MADV_HUGEPAGE);
}

yk_status yk_array_create(yk_runtime *runtime, yk_array **array, yk_type type, yk_shape shape)
{
    YK_ENTER(runtime);
    YK_TRY(check_request(array, type, &shape));
    const yk_box box = yk_box_of_shape(&shape);
    const int64_t bytes = yk_box_volume(&box) * yk_type_size(type);
    const uintptr_t alignment = bytes < PAGE ? CACHE_LINE : PAGE;
    /* calloc leaves large blocks untouched, so what stays on a device takes no host memory. */
    char *allocation = calloc(1, (size_t)bytes + alignment);
    if (!allocation)
        return YK_FAIL(YK_ERROR_MEMORY, "no host memory for an array of %" PRId64 " bytes", bytes);
    ask_for_huge_pages(allocation, bytes);
    const uintptr_t gap =
        ((uintptr_t)next_stagger(runtime, bytes) - (uintptr_t)allocation) % alignment;
    const yk_view view = yk_view_dense(allocation + gap, &box);
    const yk_status status = add_array(runtime, type, &view, array);
    if (status == YK_OK)
        (*array)->allocation = allocation;
    else
        free(allocation);
    return status;
}

yk_status yk_scalar_create(yk_runtime *runtime, yk_array **scalar, yk_type type)
{
    return yk_array_create(runtime, scalar, type, YK_SHAPE(1));
}

static yk_status plan_frees(yk_batch *batch, yk_array *array)
{
    for (int memory = YK_HOST + 1; memory < YK_MAX_MEMORIES; memory++)
        YK_TRY(yk_plan_drop_piece(batch, array, memory, false));
    return YK_OK;
}

yk_status yk_array_destroy(yk_array *array)
{
    if (!array)
        return YK_OK;
    yk_runtime *runtime = array->runtime;
    YK_ENTER_EVEN_IF_BROKEN(runtime);
    const yk_box whole = yk_box_of_shape(&array->info.shape);
    yk_flight *flight = NULL;
    yk_status status = yk_array_await(array, &whole, array->allocation ? YK_OUT : YK_INOUT);
    if (status == YK_OK)
        status = yk_flight_begin(runtime, &flight);
    if (status == YK_OK)
        status = yk_flight_submit(
            runtime, yk_planner_guard(&runtime->planner, plan_frees(&flight->batch, array)));
    /* After a failure, pieces may be left and steps may still be using them. */
    yk_flights_retire(runtime, status == YK_OK ? 0 : runtime->flights.count);
    for (size_t index = runtime->arrays.count; index-- > 0;)
        if (runtime->arrays.items[index] == array)
            YK_REMOVE(runtime->arrays, index);
    yk_array_discard(array);
    return status;
}

void yk_array_discard(yk_array *array)
{
    for (int memory = 0; memory < YK_MAX_MEMORIES; memory++)
        yk_engine_release_piece(array->pieces[memory]);
    YK_EACH(yk_piece *, piece, array->roaming)
        yk_engine_release_piece(*piece);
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
    return yk_array_make_periodic(array, axis);
}

yk_status yk_array_set_persistent(yk_array *array, bool persistent)
{
    YK_ENTER_ARRAY(array);
    array->persistent = persistent;
    return YK_OK;
}
