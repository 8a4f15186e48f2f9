/* Making, distributing and destroying arrays on several ranks. */
#include "api/distributed_submit.h"
#include "base/status.h"
#include "exec/mpi/communicator.h"
#include "plan/distributed/allreduce.h"

#include <inttypes.h>
#include <stdlib.h>

static uint64_t hash_shape(uint64_t hash, const yk_shape *shape)
{
    const yk_box box = yk_box_of_shape(shape);
    return yk_hash_box(hash, &box);
}

/* ---- Making ---- */

/* A scalar is on every rank, so that reading it takes no message. */
static yk_status give_storage(yk_array *array, const yk_view *host)
{
    yk_runtime *runtime = array->runtime;
    const yk_box whole = yk_box_of_shape(&array->info.shape);
    yk_block *home = NULL;
    YK_TRY(yk_distributed_create(array, runtime->ranks, runtime->arrays_made));
    if (!host && (yk_box_volume(&whole) != 1 || array->wrapped))
        return YK_OK;
    YK_TRY(host ? yk_block_wrap(array, host, &home) : yk_block_create(array, &whole, &home));
    return yk_distributed_replicate(array->distributed, home);
}

yk_status yk_ranks_add_array(yk_array *array, const yk_view *host)
{
    const uint64_t kind =
        4 * (uint64_t)array->info.type + 2 * (uint64_t)array->wrapped + (host != NULL);
    yk_ranks_log_call(array->runtime, YK_CALL_CREATE, hash_shape(kind, &array->info.shape));
    return yk_comm_abort(give_storage(array, host));
}

static void add_words(void *into, const void *from, int64_t count)
{
    for (int64_t index = 0; index < count; index++)
        ((uint64_t *)into)[index] += ((const uint64_t *)from)[index];
}

static yk_status plan_sum(yk_exchange *exchange, int64_t *words, int64_t count)
{
    static const yk_reduction adding = {.merge = add_words};
    static const yk_param param = {.type = YK_I64, .reduction = &adding};
    const yk_param *params = &param;
    const yk_array table = {.info = {YK_I64, YK_SHAPE(count), {false}}};
    const yk_box whole = YK_BOX({0, count});
    const yk_view view = yk_view_dense(words, &whole);
    yk_block *block = NULL;
    YK_TRY(yk_block_wrap(&table, &view, &block));
    yk_status status = yk_plan_allreduce(exchange, &block, &params, 1);
    if (status == YK_OK)
        status = yk_block_discard(exchange->batch, block);
    if (status != YK_OK) {
        yk_array_free(block->array);
        yk_block_free(block);
    }
    return status;
}

yk_status yk_ranks_sum(yk_runtime *runtime, int64_t *words, int64_t count)
{
    yk_exchange exchange;
    yk_status status = yk_ranks_begin_batch(runtime, &exchange);
    if (status == YK_OK)
        status = yk_ranks_end_batch(runtime, &exchange, plan_sum(&exchange, words, count), true);
    /* Commands may still point to the words. */
    if (status != YK_OK)
        yk_in_flight_finish(runtime);
    return status;
}

/* A rank whose block is refused gives a box with no axes. */
static yk_status check_none_refused(const yk_box *blocks, int count)
{
    for (int rank = 0; rank < count; rank++)
        if (blocks[rank].rank == 0)
            return YK_FAIL(YK_ERROR_ARGUMENT,
                           "the block of rank %d is refused; that rank's message says why", rank);
    return YK_OK;
}

/* Each rank fills in its own row of a table of zeros. */
static yk_status share_blocks(yk_array *array, const yk_box *owned, yk_distribution *made)
{
    yk_runtime *runtime = array->runtime;
    yk_box *blocks = calloc((size_t)runtime->ranks->count, sizeof *blocks);
    if (!blocks)
        return yk_comm_abort(YK_OUT_OF_MEMORY());
    yk_box *own = &blocks[runtime->ranks->rank];
    own->rank = owned->rank;
    for (int axis = 0; axis < owned->rank; axis++)
        own->axis[axis] = owned->axis[axis];
    const int64_t words = runtime->ranks->count * (int64_t)(sizeof *blocks / sizeof(int64_t));
    yk_status status = yk_ranks_sum(runtime, (int64_t *)blocks, words);
    if (status == YK_OK)
        status = check_none_refused(blocks, runtime->ranks->count);
    if (status == YK_OK)
        status = yk_distribution_of_blocks(made, &array->info.shape, blocks, runtime->ranks->count);
    free(blocks);
    return status;
}

yk_status yk_ranks_use_block(yk_array *array, const yk_box *owned, const yk_view *stored)
{
    yk_distribution made = {0};
    yk_block *home = NULL;
    const yk_status status = share_blocks(array, owned, &made);
    if (status != YK_OK) {
        yk_distribution_free(&made);
        return status;
    }
    YK_TRY(yk_comm_abort(yk_distributed_redistribute(array->distributed, &made)));
    YK_TRY(yk_comm_abort(yk_block_wrap(array, stored, &home)));
    yk_distributed_use_block(array->distributed, home);
    return yk_comm_abort(yk_block_prepare(home, array->distributed->hooks));
}

yk_status yk_ranks_refuse_block(yk_array *array, yk_status refusal)
{
    yk_distribution none = {0};
    yk_kept_message reason;
    yk_message_keep(&reason);
    share_blocks(array, &(yk_box){0}, &none);
    yk_message_set(reason.text);
    return refusal;
}

static yk_status update_wrapping(yk_block *block, void *whole)
{
    return yk_block_update_wrapping(block, whole);
}

yk_status yk_ranks_set_periodic(yk_array *array, int axis)
{
    yk_ranks_log_array_call(array, YK_CALL_DESCRIBE, (uint64_t)axis);
    /* A device's worker may be looking at the blocks' maps. */
    if (array->used && yk_memory_count(&array->runtime->machine) > 1)
        yk_in_flight_finish(array->runtime);
    return yk_comm_abort(
        yk_distributed_each_block(array->distributed, update_wrapping, &array->info));
}

/* ---- Distributing ---- */

static yk_status check_unused(const yk_array *array, const char *what, int rank)
{
    if (rank != array->info.shape.rank)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the %s has %d axes, but the array has %d", what, rank,
                       array->info.shape.rank);
    return array->used
               ? YK_FAIL(YK_ERROR_STATE, "the array has been used, so its distribution is final")
               : YK_OK;
}

static yk_status adopt(yk_array *array, yk_status status, yk_distribution *made, uint64_t detail)
{
    yk_ranks_log_array_call(array, YK_CALL_DESCRIBE,
                            hash_shape(hash_shape(detail, &made->grid), &made->tile));
    if (status != YK_OK)
        yk_distribution_free(made);
    return yk_comm_abort(status == YK_OK ? yk_distributed_redistribute(array->distributed, made)
                                         : status);
}

yk_status yk_array_distribute(yk_array *array, yk_shape grid)
{
    YK_ENTER_ARRAY(array);
    const int count = yk_rank_count(array->runtime);
    YK_TRY(check_unused(array, "grid", grid.rank));
    YK_TRY(yk_grid_check(&grid, count));
    if (!array->distributed)
        return YK_OK;
    yk_distribution made;
    grid = yk_grid_complete(&grid, &array->info.shape, count);
    return adopt(array, yk_distribution_even(&made, &array->info.shape, &grid), &made, 0);
}

yk_status yk_array_distribute_cyclic(yk_array *array, yk_shape grid, yk_shape tile)
{
    YK_ENTER_ARRAY(array);
    const int count = yk_rank_count(array->runtime);
    YK_TRY(check_unused(array, "grid", grid.rank));
    YK_TRY(check_unused(array, "tile", tile.rank));
    YK_TRY(yk_grid_check(&grid, count));
    yk_shape tiles = tile;
    for (int axis = 0; axis < tile.rank; axis++) {
        if (tile.extent[axis] < 1)
            return YK_FAIL(YK_ERROR_ARGUMENT, "the tile has the extent %" PRId64 " on axis %d",
                           tile.extent[axis], axis);
        tiles.extent[axis] = yk_ceil_div(array->info.shape.extent[axis], tile.extent[axis]);
    }
    if (!array->distributed)
        return YK_OK;
    yk_distribution made;
    grid = yk_grid_complete(&grid, &tiles, count);
    yk_distribution_cyclic(&made, &array->info.shape, &grid, &tile);
    return adopt(array, YK_OK, &made, 0);
}

yk_status yk_array_distribute_like(yk_array *array, const yk_array *model)
{
    YK_ENTER_ARRAY(array);
    if (!model || model->runtime != array->runtime)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the model is NULL, or not this runtime's");
    YK_TRY(check_unused(array, "model", model->info.shape.rank));
    if (!array->distributed)
        return YK_OK;
    yk_distribution made;
    return adopt(array,
                 yk_distribution_like(&made, &array->info.shape, &model->distributed->distribution),
                 &made, model->distributed->number + 1);
}

yk_box yk_array_owned(const yk_array *array)
{
    if (!array)
        return (yk_box){0};
    return array->distributed
               ? yk_distribution_block(&array->distributed->distribution, array->distributed->rank)
               : yk_box_of_shape(&array->info.shape);
}

/* ---- Destroying ---- */

static yk_status hand_back(yk_array *array)
{
    yk_runtime *runtime = array->runtime;
    const yk_box whole = yk_box_of_shape(&array->info.shape);
    yk_exchange exchange;
    YK_TRY(yk_runtime_check(runtime));
    yk_ranks_log_array_call(array, YK_CALL_DESTROY, 0);
    if (!array->wrapped)
        return YK_OK;
    YK_TRY(yk_ranks_begin_batch(runtime, &exchange));
    return yk_ranks_end_batch(runtime, &exchange,
                              yk_plan_return_to_user(&exchange, array->distributed, &whole), false);
}

/* Any of its blocks may be in use, so this waits for everything. */
yk_status yk_ranks_retire_array(yk_array *array)
{
    const yk_status status = hand_back(array), failure = yk_in_flight_drain(array->runtime);
    return failure != YK_OK ? failure : status;
}

static yk_status discard(yk_block *block, void *runtime)
{
    yk_array_remove(runtime, block->array);
    yk_block_free(block);
    return YK_OK;
}

void yk_ranks_discard_blocks(yk_runtime *runtime, yk_array *array)
{
    if (array->distributed)
        yk_distributed_each_block(array->distributed, discard, runtime);
    yk_distributed_free(array->distributed);
    array->distributed = NULL;
}
