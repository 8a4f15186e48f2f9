/* The host's way to an array's elements between waits. */
#include "api/distributed_submit.h"
#include "api/sequences.h"
#include "api/unheard.h"
#include "backend/cpu/host_memory.h"
#include "base/status.h"
#include "exec/mpi/communicator.h"
#include "exec/queues/caller.h"
#include "nested/scope.h"
#include "plan/dependencies/order.h"
#include "plan/memory/coherence.h"

static yk_status await_with_command(yk_array *array, const yk_box *box, yk_mode mode)
{
    yk_runtime *runtime = array->runtime;
    yk_in_flight *work = NULL;
    YK_TRY(yk_in_flight_begin(runtime, &work));
    YK_TRY(yk_in_flight_submit(
        runtime,
        yk_planner_guard(&runtime->planner, yk_plan_host_use(&work->batch, array, box, mode))));
    yk_in_flight_update_paths(runtime, runtime->in_flight.count / 8);
    yk_in_flight_wait(runtime);
    return YK_OK;
}

static bool was_passed(const yk_runtime *runtime)
{
    return yk_waiter_was_passed(runtime) && !runtime->waiter->is_submission;
}

/* A command shows the wait in a trace, and fetches data while a device is still at work. Otherwise
 * one is planned only if something turns out to be on a device. */
static yk_status await(yk_array *array, const yk_box *box, yk_mode mode)
{
    yk_runtime *runtime = array->runtime;
    yk_window_flush(runtime);
    if (runtime->recorder || yk_box_is_empty(box) || yk_devices_may_be_busy(runtime))
        return await_with_command(array, box, mode);
    yk_requirement use = {array, *box, mode & YK_OUT, -1};
    yk_command host = {.kind = YK_COMMAND_JOIN, .requirements = {.items = &use, .count = 1}};
    YK_TRY(yk_in_flight_wait_for_users(runtime, &host));
    if (was_passed(runtime))
        return YK_OK;
    if (!yk_coherence_is_needless(&host))
        return await_with_command(array, box, mode);
    return use.writes ? yk_planner_guard(&runtime->planner, yk_array_note_write(array, box))
                      : YK_OK;
}

/* A thread that has entered meanwhile may have new work on the box. If that keeps happening, the
 * last wait lets nobody in. */
static yk_status await_until_free(yk_array *array, const yk_box *box, yk_mode mode)
{
    enum {
        MOST_TRIES_AMONG_OTHERS = 4
    };
    yk_runtime *runtime = array->runtime;
    yk_status status = await(array, box, mode);
    for (int tries = 1; status == YK_OK && was_passed(runtime); tries++) {
        yk_waiters_outlast_passes(runtime, array);
        runtime->waiter->was_passed = false;
        if (tries == MOST_TRIES_AMONG_OTHERS)
            runtime->waiter = NULL;
        status = await(array, box, mode);
    }
    if (runtime->waiter && !runtime->waiter->is_submission)
        runtime->waiter = NULL;
    return status;
}

yk_status yk_array_await(yk_array *array, const yk_box *box, yk_mode mode)
{
    yk_runtime *runtime = array->runtime;
    YK_TRY(yk_runtime_check(runtime));
    yk_box local = *box;
    if (runtime->scope)
        YK_TRY(yk_scope_locate(runtime, &array, &local, mode));
    yk_caller_arrive(runtime->executor);
    const yk_status status = await_until_free(array, &local, mode);
    yk_caller_depart(runtime->executor);
    YK_TRY(status);
    const bool failed = yk_executor_has_failed(runtime->executor);
    yk_in_flight_retire(runtime, failed ? runtime->in_flight.count : 0, YK_WAIT_FOR_RESULTS);
    return failed ? yk_executor_failure(runtime->executor) : YK_OK;
}

yk_status yk_array_settle(yk_array *array, const yk_box *box, yk_mode mode)
{
    YK_TRY(yk_unheard_take());
    const yk_status status = yk_array_await(array, box, mode);
    if (status == YK_OK)
        return yk_unheard_take();
    return yk_executor_has_failed(array->runtime->executor) ? yk_in_flight_drain(array->runtime)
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

static yk_status check_acquire(yk_mode mode, const yk_view *view)
{
    return view && mode >= YK_IN && mode <= YK_INOUT
               ? YK_OK
               : YK_FAIL(YK_ERROR_ARGUMENT,
                         "an acquire needs a view, and YK_IN, YK_OUT or YK_INOUT");
}

static yk_status acquire(yk_array *array, const yk_box *box, yk_mode mode, yk_view *view)
{
    if (array->runtime->ranks)
        return yk_ranks_acquire(array, box, mode, view);
    array->used = true;
    YK_TRY(YK_RESERVE(array->acquired, array->acquired.count + 1));
    YK_TRY(yk_array_settle(array, box, mode));
    *view = yk_array_host_place(array, box).view;
    return YK_PUSH(array->acquired, *box);
}

static yk_status release(yk_array *array, const yk_view *view)
{
    if (array->runtime->ranks)
        return yk_ranks_release(array, view);
    /* In a host task, the boxes of one array may be in several of a rank's blocks. */
    const bool ours = view && (view->data == array->host.data || array->distributed);
    for (size_t index = 0; ours && index < array->acquired.count; index++)
        if (yk_box_equal(&array->acquired.items[index], &view->box)) {
            YK_REMOVE(array->acquired, index);
            return YK_OK;
        }
    return YK_FAIL(YK_ERROR_STATE, "that view is not acquired from this array");
}

/* The program may write only part of a YK_OUT box, so the box keeps any values that it has. */
static yk_mode keeping_values(const yk_array *array, yk_mode mode)
{
    return mode == YK_OUT && array->used ? YK_INOUT : mode;
}

yk_status yk_array_acquire(yk_array *array, const yk_box *box, yk_mode mode, yk_view *view)
{
    YK_ENTER_FOR_ELEMENTS(array);
    YK_LET_OTHERS_IN(array);
    YK_TRY(yk_refuse_if_recording(array->runtime));
    const yk_box whole = yk_box_of_shape(&array->info.shape), wanted = box ? *box : whole;
    YK_TRY(check_acquire(mode, view));
    YK_TRY(check_box(array, &wanted, &whole));
    return acquire(array, &wanted, keeping_values(array, mode), view);
}

yk_status yk_array_acquire_owned(yk_array *array, yk_mode mode, yk_view *view)
{
    YK_ENTER_FOR_ELEMENTS(array);
    YK_LET_OTHERS_IN(array);
    YK_TRY(yk_refuse_if_recording(array->runtime));
    const yk_box whole = yk_box_of_shape(&array->info.shape);
    YK_TRY(check_acquire(mode, view));
    mode = keeping_values(array, mode);
    return array->runtime->ranks ? yk_ranks_acquire_owned(array, mode, view)
                                 : acquire(array, &whole, mode, view);
}

yk_status yk_array_release(yk_array *array, const yk_view *view)
{
    YK_ENTER_FOR_ELEMENTS(array);
    return release(array, view);
}

yk_status yk_wait_for_box(yk_array *array, yk_box box)
{
    YK_ENTER_FOR_ELEMENTS(array);
    YK_LET_OTHERS_IN(array);
    YK_TRY(yk_refuse_if_recording(array->runtime));
    const yk_box whole = yk_box_of_shape(&array->info.shape);
    YK_TRY(check_box(array, &box, &whole));
    if (array->runtime->ranks)
        return yk_ranks_wait_for_box(array, &box);
    if (array->runtime->scope && !yk_runtime_has_array(array->runtime, array))
        return yk_scope_wait_for_box(array->runtime, array, &box);
    return yk_array_settle(array, &box, array->wrapped && !array->persistent ? YK_INOUT : YK_IN);
}

/* ---- Copies ---- */

/* Between a box and a dense block; on several ranks, every rank's. */
static yk_status copy(yk_array *array, const yk_box *box, void *block, yk_mode mode)
{
    const yk_view dense = yk_view_dense(block, box);
    yk_view view;
    YK_TRY(acquire(array, box, mode, &view));
    /* The block may be the very memory that the array wraps. */
    const int64_t size = yk_type_size(array->info.type);
    if ((char *)view.data + yk_view_position(&view, box) * size != block)
        yk_host_copy(mode == YK_IN ? &dense : &view, mode == YK_IN ? &view : &dense, size);
    return release(array, &view);
}

static yk_status copy_scalar(yk_array *scalar, void *value, yk_mode mode)
{
    YK_ENTER_FOR_ELEMENTS(scalar);
    YK_LET_OTHERS_IN(scalar);
    YK_TRY(yk_refuse_if_recording(scalar->runtime));
    const yk_box whole = yk_box_of_shape(&scalar->info.shape);
    if (yk_box_volume(&whole) != 1)
        return YK_FAIL(YK_ERROR_ARGUMENT, "an array of %s is not a scalar",
                       yk_box_format(&whole).text);
    return value ? copy(scalar, &whole, value, mode)
                 : YK_FAIL(YK_ERROR_ARGUMENT, "the value is NULL");
}

yk_status yk_scalar_get(yk_array *scalar, void *value)
{
    return copy_scalar(scalar, value, YK_IN);
}

yk_status yk_scalar_set(yk_array *scalar, const void *value)
{
    return copy_scalar(scalar, (void *)value, YK_OUT);
}

static yk_status check_copy(const yk_array *array, const yk_box *box, int root, int least_root,
                            const void *block)
{
    const yk_box whole = yk_box_of_shape(&array->info.shape);
    const int count = yk_rank_count(array->runtime);
    YK_TRY(check_box(array, box, &whole));
    if (root < least_root || root >= count)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the root is %d, but the ranks are 0 to %d", root,
                       count - 1);
    /* The other ranks cannot know of this, and would wait for the root. */
    if (!block && !yk_box_is_empty(box) &&
        (root == YK_ALL_RANKS || root == yk_rank(array->runtime)))
        return yk_comm_abort(YK_FAIL(YK_ERROR_ARGUMENT, "the root's block is NULL"));
    YK_EACH(const yk_box, acquired, array->acquired)
        if (yk_box_overlaps(acquired, box))
            return YK_FAIL(YK_ERROR_STATE, "%s is acquired; release it first",
                           yk_box_format(acquired).text);
    return YK_OK;
}

yk_status yk_array_gather(yk_array *array, yk_box box, int root, void *block)
{
    YK_ENTER_FOR_ELEMENTS(array);
    YK_LET_OTHERS_IN(array);
    YK_TRY(yk_refuse_if_recording(array->runtime));
    YK_TRY(check_copy(array, &box, root, YK_ALL_RANKS, block));
    return array->runtime->ranks ? yk_ranks_gather(array, &box, root, block)
                                 : copy(array, &box, block, YK_IN);
}

yk_status yk_array_scatter(yk_array *array, yk_box box, int root, const void *block)
{
    YK_ENTER_FOR_ELEMENTS(array);
    YK_LET_OTHERS_IN(array);
    YK_TRY(yk_refuse_if_recording(array->runtime));
    YK_TRY(check_copy(array, &box, root, 0, block));
    return array->runtime->ranks ? yk_ranks_scatter(array, &box, root, block)
                                 : copy(array, &box, (void *)block, YK_OUT);
}
