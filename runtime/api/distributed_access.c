/* The host's ways to a distributed array's elements. */
#include "api/distributed_submit.h"
#include "base/status.h"
#include "exec/mpi/communicator.h"

static yk_status begin(yk_array *array, yk_call_kind kind, const yk_box *box, int64_t detail,
                       yk_exchange *exchange)
{
    yk_ranks_note_call(
        array->runtime, kind,
        yk_hash_box(yk_hash_word(array->distributed->number, (uint64_t)detail), box));
    array->used = true;
    return yk_ranks_begin_batch(array->runtime, exchange);
}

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

yk_status yk_ranks_acquire(yk_array *array, const yk_box *box, yk_mode mode, yk_view *view)
{
    yk_exchange exchange;
    yk_block *block = NULL;
    YK_TRY(yk_comm_abort(make_room_for_mapping(array)));
    YK_TRY(begin(array, YK_CALL_ACQUIRE, box, mode, &exchange));
    YK_TRY(yk_ranks_end_batch(array->runtime, &exchange,
                              yk_plan_host_access(&exchange, array->distributed, box, mode, &block),
                              true));
    *view = yk_block_view(block, box);
    record_mapping(
        array, box,
        (yk_mapping){*view, array->distributed->storage == YK_REPLICATED ? NULL : block, false});
    return YK_OK;
}

yk_status yk_ranks_acquire_owned(yk_array *array, yk_mode mode, yk_view *view)
{
    if (yk_distribution_is_cyclic(&array->distributed->distribution))
        return YK_FAIL(YK_ERROR_STATE,
                       "the array is dealt out in tiles, so no rank owns one block");
    const yk_box whole = yk_box_of_shape(&array->info.shape), owned = yk_array_owned(array);
    yk_exchange exchange;
    yk_block *home = NULL;
    YK_TRY(yk_comm_abort(make_room_for_mapping(array)));
    YK_TRY(begin(array, YK_CALL_ACQUIRE_OWNED, &whole, mode, &exchange));
    YK_TRY(yk_ranks_end_batch(
        array->runtime, &exchange,
        yk_plan_own_host_access(&exchange, array->distributed, &whole, mode, &home), true));
    *view = home ? yk_block_view(home, &owned) : (yk_view){.box = owned};
    record_mapping(array, &whole, (yk_mapping){*view, NULL, mode & YK_OUT});
    return YK_OK;
}

yk_status yk_ranks_release(yk_array *array, const yk_view *view)
{
    yk_distributed_array *distributed = array->distributed;
    for (size_t index = 0; view && index < distributed->mappings.count; index++) {
        const yk_mapping mapping = distributed->mappings.items[index];
        if (mapping.view.data != view->data || !yk_box_equal(&mapping.view.box, &view->box))
            continue;
        yk_exchange exchange;
        YK_TRY(begin(array, YK_CALL_RELEASE, &array->acquired.items[index], 0, &exchange));
        YK_REMOVE(array->acquired, index);
        YK_REMOVE(distributed->mappings, index);
        /* Waiting frees the copy at once, which may be far larger than this rank's block. */
        return yk_ranks_end_batch(array->runtime, &exchange,
                                  yk_plan_unmap(&exchange, distributed, &mapping), true);
    }
    return YK_FAIL(YK_ERROR_STATE, "that view is not acquired from this array");
}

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
