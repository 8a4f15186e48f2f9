#include "algorithms/calls.h"

#include "api/exit.h"
#include "exec/mpi/communicator.h"
#include "nested/scope.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ARRAYS = 1 << 20
};

/* Other threads may enter here, but not between the call's steps. */
static void await_room(yk_array *lead)
{
    YK_LET_OTHERS_IN(lead);
    yk_in_flight_limit(lead->runtime);
    lead->runtime->waiter = NULL;
}

static yk_status call_with_list(yk_library_call call, const yk_call_arrays *given)
{
    if (given->count < 0 || given->count > MOST_ARRAYS)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the count of arrays is %d, not from 0 to 2^20",
                       given->count);
    if (given->count > 0 && !given->lists[0])
        return YK_FAIL(YK_ERROR_ARGUMENT, "the list of arrays is NULL");
    YK_ENTER_FOR_ELEMENTS(given->head[0]);
    await_room(given->head[0]);
    yk_waiters_outlast_passes(given->head[0]->runtime, NULL);
    int count = given->head_count;
    yk_array **arrays = calloc((size_t)count + (size_t)given->list_count * (size_t)given->count,
                               sizeof(yk_array *));
    if (!arrays)
        return yk_comm_abort(YK_OUT_OF_MEMORY());
    memcpy(arrays, given->head, (size_t)count * sizeof(yk_array *));
    for (int list = 0; list < given->list_count; list++)
        for (int index = 0; index < given->count; index++)
            arrays[count++] = given->lists[list][index];
    const yk_status status = call(arrays, count);
    free(arrays);
    return status;
}

yk_status yk_make_call(const char *name, yk_library_call call, const yk_call_arrays *arrays)
{
    const yk_status status = call_with_list(call, arrays);
    return status == YK_OK ? YK_OK
                           : yk_note_refusal(YK_FAIL(status, "%s: %s", name, yk_error_message()));
}

yk_status yk_run_or_record(const char *name, yk_library_call call, yk_job_steps steps,
                           yk_array *const *arrays, int count)
{
    yk_runtime *runtime = arrays[0]->runtime;
    if (!yk_is_recording(runtime))
        return yk_job_run(name, steps, arrays, count);
    for (int index = 0; index < count; index++)
        if (arrays[index])
            yk_array_borrow(arrays[index]);
    return yk_record_library_call(runtime, call, arrays, count);
}

/* ---- Checks ---- */

typedef struct role {
    char text[112];
} role;

/* Such as "values[2] (array 'mass')". */
static role role_of(const yk_array *array, const char *parameter, int index)
{
    role made;
    char subscript[16] = "";
    const bool is_named = array && array->name[0];
    if (index >= 0)
        snprintf(subscript, sizeof subscript, "[%d]", index);
    snprintf(made.text, sizeof made.text, "'%.16s%s'%s%s%s", parameter, subscript,
             is_named ? " (array '" : "", is_named ? array->name : "", is_named ? "')" : "");
    return made;
}

static yk_status check_elements(const yk_array *array, yk_element_rule rule)
{
    static const char *const wanted[] = {[YK_NUMBERS] = "integers or reals",
                                         [YK_INTEGERS] = "integers",
                                         [YK_FLAGS] = "integers or bool"};
    const yk_type type = array->info.type;
    if (rule == YK_ANY_ROWS)
        return YK_OK;
    if (array->info.shape.rank != 1)
        return YK_FAIL(YK_ERROR_ARGUMENT, "has %d axes, not 1", array->info.shape.rank);
    return type <= YK_U64 || (rule == YK_NUMBERS && yk_type_is_real(type)) ||
                   (rule == YK_FLAGS && type == YK_BOOL)
               ? YK_OK
               : YK_FAIL(YK_ERROR_ARGUMENT, "holds %s, not %s", yk_type_name(type), wanted[rule]);
}

static yk_status check_array(const yk_array *array, yk_mode mode, yk_element_rule rule,
                             const yk_array *lead)
{
    if (!array)
        return YK_FAIL(YK_ERROR_ARGUMENT, "is NULL");
    YK_TRY(check_elements(array, rule));
    const int64_t rows = array->info.shape.extent[0];
    if (!lead && rows != 1)
        return YK_FAIL(YK_ERROR_ARGUMENT, "has %" PRId64 " elements, and so is not a scalar", rows);
    if (lead && rows != lead->info.shape.extent[0])
        return YK_FAIL(YK_ERROR_ARGUMENT, "has %" PRId64 " rows, but the first array has %" PRId64,
                       rows, lead->info.shape.extent[0]);
    if (array->acquired.count > 0)
        return YK_FAIL(YK_ERROR_STATE, "has the box %s acquired; release it first",
                       yk_box_format(&array->acquired.items[0]).text);
    if (array->is_discarded && (mode & YK_IN) && rows > 0 && !yk_is_recording(array->runtime))
        return YK_FAIL(YK_ERROR_STATE, "has been discarded, and not written since");
    yk_array *storage = (yk_array *)array;
    yk_box whole = yk_box_of_shape(&array->info.shape);
    const yk_status status =
        array->runtime->scope ? yk_scope_locate(array->runtime, &storage, &whole, mode) : YK_OK;
    if (status != YK_OK)
        return YK_FAIL(status, "cannot be used: %s", yk_error_message());
    return YK_OK;
}

yk_status yk_check_array(const yk_array *array, const char *parameter, int index, yk_mode mode,
                         yk_element_rule rule, const yk_array *lead)
{
    const yk_status status = check_array(array, mode, rule, lead);
    return status == YK_OK ? YK_OK
                           : YK_FAIL(status, "%s %s", role_of(array, parameter, index).text,
                                     yk_error_message());
}

yk_status yk_check_created(const yk_array *array)
{
    return !array->wrapped
               ? YK_OK
               : YK_FAIL(YK_ERROR_STATE,
                         "the array %s%s%s is wrapped, and Yoke cannot move or resize the "
                         "program's memory; make it with yk_array_create",
                         array->name, array->name[0] ? " " : "",
                         yk_box_format(&array->host.box).text);
}

yk_status yk_check_not_among(const yk_array *array, yk_array *const *others, int count)
{
    for (int index = 0; index < count; index++)
        if (others[index] == array)
            return YK_FAIL(YK_ERROR_ARGUMENT, "the array %s%s%s is given twice", array->name,
                           array->name[0] ? " " : "", yk_box_format(&array->host.box).text);
    return YK_OK;
}

yk_status yk_check_holds(const yk_array *array, const char *parameter, int64_t most)
{
    const yk_type type = array->info.type;
    const int64_t bits = 8 * yk_type_size(type) - yk_type_is_signed_integer(type);
    return bits >= 63 || most >> bits == 0
               ? YK_OK
               : YK_FAIL(YK_ERROR_ARGUMENT, "%s holds %s, which is too small for %" PRId64,
                         role_of(array, parameter, -1).text, yk_type_name(type), most);
}
