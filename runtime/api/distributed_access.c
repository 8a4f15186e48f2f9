/* The host's ways to a distributed array's elements. */
#include "api/distributed_submit.h"
#include "base/status.h"
#include "exec/mpi/communicator.h"

static yk_status begin(yk_array *array, yk_call_kind kind, const yk_box *box, int64_t detail,
                       yk_exchange *exchange)
{
    yk_ranks_log_array_call(array, kind, yk_hash_box((uint64_t)detail, box));
    array->used = true;
    return yk_ranks_begin_batch(array->runtime, exchange);
}

/* ---- Acquiring ---- */

static yk_status make_room_for_mapping(yk_array *array)
{
    YK_TRY(YK_RESERVE(array->acquired, array->acquired.count + 1));
    return YK_RESERVE(array->distributed->mappings, array->distributed->mappings.count + 1);
}

/* `barred` is what submissions must keep clear of, and is the same on every rank. */
static void record_mapping(yk_array *array, const yk_box *barred, yk_mapping mapping)
{
    array->acquired.items[array->acquired.count++] = *barred;
    array->distributed->mappings.items[array->distributed->mappings.count++] = mapping;
}

/* The copy that is held of a box around `box`, if it can serve an acquire in `mode` too. */
static yk_block *find_enclosing_copy(const yk_distributed_array *distributed, const yk_box *box,
                                     yk_mode mode)
{
    YK_EACH(const yk_mapping, held, distributed->mappings)
        if (held->staging && !yk_box_is_empty(box) && yk_box_contains(&held->view.box, box) &&
            ((held->mode & YK_IN) || !(mode & YK_IN)))
            return held->staging;
    return NULL;
}

/* The staging block of `wanted` is NULL if a new one is to be made. */
static bool shares_memory(const yk_distributed_array *distributed, const yk_mapping *held,
                          const yk_mapping *wanted)
{
    if (held->is_owned || wanted->is_owned)
        return held->is_owned && wanted->is_owned;
    return distributed->storage == YK_REPLICATED || held->staging == wanted->staging;
}

/* In one process, what is written through one view is seen through all others. */
static yk_status check_no_second_copy(const yk_array *array, const yk_box *barred,
                                      const yk_mapping *wanted)
{
    for (size_t index = 0; index < array->acquired.count; index++) {
        const yk_mapping *held = &array->distributed->mappings.items[index];
        if (yk_box_overlaps(&array->acquired.items[index], barred) &&
            ((held->mode | wanted->mode) & YK_OUT) &&
            !shares_memory(array->distributed, held, wanted))
            return YK_FAIL(YK_ERROR_STATE,
                           "%s overlaps the acquired box %s of the array%s%s, and one of them is "
                           "to be written, but on several ranks they would be separate copies; "
                           "release that box first, or acquire one box around both",
                           yk_box_format(barred).text,
                           yk_box_format(&array->acquired.items[index]).text,
                           array->name[0] ? " " : "", array->name);
    }
    return YK_OK;
}

yk_status yk_ranks_acquire(yk_array *array, const yk_box *box, yk_mode mode, yk_view *view)
{
    yk_distributed_array *distributed = array->distributed;
    yk_mapping mapping = {.staging = find_enclosing_copy(distributed, box, mode), .mode = mode};
    yk_block *block = mapping.staging;
    yk_exchange exchange;
    YK_TRY(check_no_second_copy(array, box, &mapping));
    YK_TRY(yk_comm_abort(make_room_for_mapping(array)));
    YK_TRY(begin(array, YK_CALL_ACQUIRE, box, mode, &exchange));
    YK_TRY(yk_ranks_end_batch(
        array->runtime, &exchange,
        block ? YK_OK : yk_plan_host_access(&exchange, distributed, box, mode, &block), true));
    *view = mapping.view = yk_block_view(block, box);
    mapping.staging = distributed->storage == YK_REPLICATED ? NULL : block;
    record_mapping(array, box, mapping);
    return YK_OK;
}

yk_status yk_ranks_acquire_owned(yk_array *array, yk_mode mode, yk_view *view)
{
    if (yk_distribution_is_cyclic(&array->distributed->distribution))
        return YK_FAIL(YK_ERROR_STATE,
                       "the array is dealt out in tiles, so no rank owns one block");
    const yk_box whole = yk_box_of_shape(&array->info.shape), owned = yk_array_owned(array);
    yk_mapping mapping = {.mode = mode, .is_owned = true};
    yk_exchange exchange;
    yk_block *home = NULL;
    YK_TRY(check_no_second_copy(array, &whole, &mapping));
    YK_TRY(yk_comm_abort(make_room_for_mapping(array)));
    YK_TRY(begin(array, YK_CALL_ACQUIRE_OWNED, &whole, mode, &exchange));
    YK_TRY(yk_ranks_end_batch(
        array->runtime, &exchange,
        yk_plan_own_host_access(&exchange, array->distributed, &whole, mode, &home), true));
    *view = mapping.view = home ? yk_block_view(home, &owned) : (yk_view){.box = owned};
    record_mapping(array, &whole, mapping);
    return YK_OK;
}

/* ---- Releasing ---- */

/* Equal views cannot be told apart, so one that may be written goes last. */
static const yk_mapping *find_mapping(const yk_distributed_array *distributed, const yk_view *view)
{
    const yk_mapping *found = NULL;
    YK_EACH(const yk_mapping, held, distributed->mappings)
        if (view && held->view.data == view->data && yk_box_equal(&held->view.box, &view->box) &&
            (!found || !(held->mode & YK_OUT)))
            found = held;
    return found;
}

yk_status yk_ranks_release(yk_array *array, const yk_view *view)
{
    yk_distributed_array *distributed = array->distributed;
    const yk_mapping *found = find_mapping(distributed, view);
    if (!found)
        return YK_FAIL(YK_ERROR_STATE, "that view is not acquired from this array");
    const yk_mapping mapping = *found;
    const ptrdiff_t index = found - distributed->mappings.items;
    yk_exchange exchange;
    YK_TRY(begin(array, YK_CALL_RELEASE, &array->acquired.items[index], mapping.mode, &exchange));
    /* Wrapped memory is compared when work reads it, since parts of it may be undefined. */
    if ((mapping.mode & YK_OUT) && !mapping.is_owned &&
        !yk_distributed_is_wrapped_whole(distributed))
        yk_ranks_log_written(array, &mapping.view);
    YK_REMOVE(array->acquired, index);
    YK_REMOVE(distributed->mappings, index);
    /* Waiting frees the copy at once, which may be far larger than this rank's block. */
    return yk_ranks_end_batch(array->runtime, &exchange,
                              yk_plan_unmap(&exchange, distributed, &mapping), true);
}

/* ---- Waiting and copying ---- */

yk_status yk_ranks_wait_for_box(yk_array *array, const yk_box *box)
{
    yk_exchange exchange;
    yk_block *home = NULL;
    YK_TRY(begin(array, YK_CALL_WAIT_FOR_BOX, box, 0, &exchange));
    const yk_status planned =
        array->wrapped && !array->persistent
            ? yk_plan_return_to_user(&exchange, array->distributed, box)
            : yk_plan_own_host_access(&exchange, array->distributed, box, YK_IN, &home);
    return yk_ranks_end_batch(array->runtime, &exchange, planned, true);
}

/* After a failure, commands may still point into the user's block. */
static yk_status end_with_block(yk_runtime *runtime, yk_exchange *exchange, yk_status planned)
{
    const yk_status status = yk_ranks_end_batch(runtime, exchange, planned, true);
    if (status != YK_OK)
        yk_in_flight_finish(runtime);
    return status;
}

yk_status yk_ranks_gather(yk_array *array, const yk_box *box, int root, void *block)
{
    yk_exchange exchange;
    YK_TRY(begin(array, YK_CALL_GATHER, box, root, &exchange));
    return end_with_block(array->runtime, &exchange,
                          yk_plan_gather(&exchange, array->distributed, box, root, block));
}

yk_status yk_ranks_scatter(yk_array *array, const yk_box *box, int root, const void *block)
{
    yk_exchange exchange;
    YK_TRY(begin(array, YK_CALL_SCATTER, box, root, &exchange));
    return end_with_block(array->runtime, &exchange,
                          yk_plan_scatter(&exchange, array->distributed, box, root, (void *)block));
}
