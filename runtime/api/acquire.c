/* The host's way to an array's elements between waits. */
#include "api/runtime.h"
#include "base/status.h"
#include "plan/transfer.h"

#include <string.h>

yk_status yk_array_await(yk_array *array, const yk_box *box, yk_mode mode)
{
    yk_runtime *runtime = array->runtime;
    yk_flight *flight = NULL;
    YK_TRY(yk_runtime_check(runtime));
    YK_TRY(yk_flight_begin(runtime, &flight));
    YK_TRY(yk_flight_submit(
        runtime,
        yk_planner_guard(&runtime->planner, yk_plan_host_use(&flight->batch, array, box, mode))));
    yk_engine_wait(&flight->batch);
    const bool failed = yk_engine_has_failed(runtime->engine);
    yk_flights_retire(runtime, failed ? runtime->flights.count : 0);
    return failed ? yk_engine_failure(runtime->engine) : YK_OK;
}

yk_status yk_array_settle(yk_array *array, const yk_box *box, yk_mode mode)
{
    const yk_status status = yk_array_await(array, box, mode);
    return status != YK_OK && yk_engine_has_failed(array->runtime->engine)
               ? yk_flights_drain(array->runtime)
               : status;
}

static yk_status check_box(const yk_array *array, const yk_box *box, const yk_box *whole)
{
    if (box->rank != whole->rank)
        return YK_FAIL(YK_ERROR_ARGUMENT, "a %d-D box of a %d-D array", box->rank, whole->rank);
    for (int axis = 0; axis < box->rank; axis++) {
        const yk_span span = box->axis[axis];
        if (span.begin < 0 || span.end < span.begin || span.end > whole->axis[axis].end)
            return YK_FAIL(YK_ERROR_ACCESS, "%s is not a box within the array %s%s%s",
                           yk_box_format(box).text, array->name, array->name[0] ? " " : "",
                           yk_box_format(whole).text);
    }
    return YK_OK;
}

yk_status yk_array_acquire(yk_array *array, const yk_box *box, yk_mode mode, yk_view *view)
{
    YK_ENTER_ARRAY(array);
    if (!view || mode < YK_IN || mode > YK_INOUT)
        return YK_FAIL(YK_ERROR_ARGUMENT, "an acquire needs a view, and YK_IN, YK_OUT or YK_INOUT");
    const yk_box whole = yk_box_of_shape(&array->info.shape), wanted = box ? *box : whole;
    YK_TRY(check_box(array, &wanted, &whole));
    YK_TRY(YK_RESERVE(array->acquired, array->acquired.count + 1));
    YK_TRY(yk_array_settle(array, &wanted, mode));
    *view = yk_piece_place(array->pieces[YK_HOST], &wanted).view;
    return YK_PUSH(array->acquired, wanted);
}

yk_status yk_array_release(yk_array *array, const yk_view *view)
{
    YK_ENTER_ARRAY(array);
    const bool ours = view && view->data == array->pieces[YK_HOST]->view.data;
    for (size_t index = 0; ours && index < array->acquired.count; index++)
        if (yk_box_equal(&array->acquired.items[index], &view->box)) {
            YK_REMOVE(array->acquired, index);
            return YK_OK;
        }
    return YK_FAIL(YK_ERROR_STATE, "that view is not acquired from this array");
}

yk_status yk_wait_for_box(yk_array *array, yk_box box)
{
    YK_ENTER_ARRAY(array);
    const yk_box whole = yk_box_of_shape(&array->info.shape);
    YK_TRY(check_box(array, &box, &whole));
    const bool goes_back = !array->allocation && !array->persistent;
    return yk_array_settle(array, &box, goes_back ? YK_INOUT : YK_IN);
}

static yk_status settle_scalar(yk_array *scalar, const void *value, yk_mode mode)
{
    const yk_box whole = yk_box_of_shape(&scalar->info.shape);
    if (yk_box_volume(&whole) != 1)
        return YK_FAIL(YK_ERROR_ARGUMENT, "an array of %s is not a scalar",
                       yk_box_format(&whole).text);
    return value ? yk_array_settle(scalar, &whole, mode)
                 : YK_FAIL(YK_ERROR_ARGUMENT, "the value is NULL");
}

yk_status yk_scalar_get(yk_array *scalar, void *value)
{
    YK_ENTER_ARRAY(scalar);
    YK_TRY(settle_scalar(scalar, value, YK_IN));
    memmove(value, scalar->pieces[YK_HOST]->view.data, (size_t)yk_type_size(scalar->info.type));
    return YK_OK;
}

yk_status yk_scalar_set(yk_array *scalar, const void *value)
{
    YK_ENTER_ARRAY(scalar);
    YK_TRY(settle_scalar(scalar, value, YK_OUT));
    memmove(scalar->pieces[YK_HOST]->view.data, value, (size_t)yk_type_size(scalar->info.type));
    return YK_OK;
}
