#include "plan/distributed/irregular.h"

#include "plan/distributed/broadcast.h"
#include "plan/distributed/row_lists.h"
#include "plan/distributed/selection.h"

enum {
    /* Below this, the messages and the waits count for more than the bytes. */
    LARGE_BYTES = 32 << 10,
    MOST_ROW_COPIES = 256
};

/* ---- Routes ---- */

bool yk_operand_is_uniform(const yk_operand *operand)
{
    bool follows = operand->access.function || operand->is_indexed;
    for (int axis = 0; axis < operand->access.array.shape.rank; axis++)
        follows |= operand->access.axis[axis].kind == YK_AXIS_FOLLOW;
    return !follows;
}

static bool is_large(const yk_loop *loop, const yk_operand *operand)
{
    const yk_box box = yk_access_written(&operand->access, &loop->range);
    return yk_array_info_bytes(&operand->array->info, &box) >= LARGE_BYTES;
}

static bool is_better_merged(const yk_loop *loop, const yk_operand *atomic)
{
    return !yk_operand_is_uniform(atomic) ||
           (atomic->array->distributed->storage != YK_REPLICATED && is_large(loop, atomic));
}

yk_route yk_route_of(const yk_ranks *ranks, const yk_loop *loop, const yk_operand *operand)
{
    const yk_param *param = operand->param;
    if (yk_param_reduces(param))
        return operand->is_indexed || (yk_param_is_atomic(param) && is_better_merged(loop, operand))
                   ? YK_BY_MERGING
                   : YK_BY_BOXES;
    const yk_route plain = operand->is_indexed ? YK_BY_ROWS : YK_BY_BOXES;
    if (!operand->is_shared || loop->options.is_task)
        return plain;
    if (yk_param_is_counter(param))
        return YK_BY_TURNS;
    if (!(operand->access.flags & YK_DISTINCT))
        return plain;
    return yk_operand_is_uniform(operand) && is_large(loop, operand) && !ranks->is_simulated
               ? YK_BY_BROADCAST
               : YK_BY_CHANGES;
}

/* ---- Footprints ---- */

static yk_selection selection_of(const yk_share *share, int index, int rank)
{
    const yk_operand *operand = &share->loop->operands[index];
    yk_distributed_array *distributed = operand->array->distributed;
    const yk_row_lists *lists = share->lists[index];
    if (lists)
        return yk_selection_of_rows(distributed, rank == distributed->rank ? lists->named
                                                                           : lists->exports[rank]);
    yk_range range;
    return (yk_selection){distributed,
                          yk_share_range_of(share, rank, &range)
                              ? yk_access_written(&operand->access, &range)
                              : (yk_box){.rank = operand->access.array.shape.rank},
                          NULL};
}

static yk_selection own_selection(const yk_share *share, int index)
{
    return selection_of(share, index, share->ranks->rank);
}

yk_box yk_irregular_hull(const yk_share *share, int index)
{
    return share->lists[index] ? own_selection(share, index).box
                               : yk_operand_hull(&share->loop->operands[index], &share->range);
}

/* ---- Rows ---- */

/* The copies of an earlier generation are of no more use, and give up their entry. */
static yk_status find_row_copy(yk_distributed_array *distributed, uint64_t key, yk_row_copy **copy)
{
    YK_EACH(yk_row_copy, each, distributed->row_copies)
        if (each->key == key) {
            *copy = each;
            return YK_OK;
        }
    distributed->row_copies.count %= MOST_ROW_COPIES;
    YK_TRY(YK_PUSH(distributed->row_copies, ((yk_row_copy){.key = key})));
    *copy = &distributed->row_copies.items[distributed->row_copies.count - 1];
    return YK_OK;
}

static yk_status fetch_rows(const yk_share *share, yk_exchange *exchange, int index)
{
    const yk_row_lists *lists = share->lists[index];
    const yk_selection own = own_selection(share, index);
    const yk_box whole = yk_box_of_shape(&own.distributed->array->info.shape);
    if (yk_distributed_is_everywhere(own.distributed, &whole))
        return YK_OK;
    yk_row_copy *copy = NULL;
    YK_TRY(find_row_copy(own.distributed, lists->key, &copy));
    const bool is_valid = copy->generation == lists->generation;
    for (int peer = 0; !is_valid && peer < share->ranks->count; peer++)
        if (lists->exports[peer]) {
            const yk_selection theirs = selection_of(share, index, peer);
            YK_TRY(yk_selection_send(exchange, &theirs, peer));
        }
    yk_block *earlier = is_valid ? copy->block : NULL, *block = share->blocks[index];
    *copy = (yk_row_copy){lists->key, lists->generation, block};
    return earlier == block ? YK_OK : yk_selection_fetch(exchange, &own, block, earlier);
}

/* ---- Turns ---- */

static yk_status hand_out(const yk_share *share, yk_exchange *exchange, int index, int rank)
{
    const yk_selection selection = selection_of(share, index, rank);
    return rank == share->ranks->rank
               ? yk_selection_fetch(exchange, &selection, share->blocks[index], NULL)
               : yk_selection_send(exchange, &selection, rank);
}

static yk_status hand_back(const yk_share *share, yk_exchange *exchange, int index, int rank,
                           yk_update update)
{
    const yk_selection selection = selection_of(share, index, rank);
    yk_block *block = share->blocks[index], *from = share->changes[index];
    return rank == share->ranks->rank
               ? yk_selection_return(exchange, &selection, block, from ? from : block, update)
               : yk_selection_accept(exchange, &selection, rank, update);
}

/* Step 2r gives the counters to rank r, and the next step takes them back. */
static yk_status plan_turns(const yk_share *share, yk_exchange *exchange, int first, int end)
{
    for (int step = first; share->routes[YK_BY_TURNS] && step < end; step++) {
        YK_EACH_OPERAND_IN(index, share->routes[YK_BY_TURNS])
            YK_TRY(step % 2 == 0 ? hand_out(share, exchange, index, step / 2)
                                 : hand_back(share, exchange, index, step / 2, (yk_update){0}));
        YK_TRY(yk_exchange_dispatch(exchange));
    }
    return YK_OK;
}

/* ---- Before ---- */

yk_status yk_irregular_distrust_outputs(const yk_share *share)
{
    YK_EACH_OPERAND_IN(index, share->routes[YK_BY_CHANGES] | share->routes[YK_BY_BROADCAST]) {
        const yk_operand *operand = &share->loop->operands[index];
        yk_distributed_array *distributed = operand->array->distributed;
        const yk_box box = yk_access_written(&operand->access, &share->loop->range);
        if (yk_region_map_volume(&distributed->uncompared, &box, YK_UNCOMPARED, 0) > 0)
            YK_TRY(yk_distributed_outdate(distributed, &box));
    }
    return YK_OK;
}

static yk_status keep_old_values(yk_share *share, yk_exchange *exchange, int index)
{
    const yk_selection own = own_selection(share, index);
    if (yk_box_is_empty(&own.box))
        return YK_OK;
    YK_TRY(yk_distributed_add_staging(own.distributed, &own.box, NULL, &share->changes[index]));
    return yk_selection_move(exchange, &own, share->blocks[index], share->changes[index],
                             (yk_update){0});
}

yk_status yk_irregular_plan_before(yk_share *share, yk_exchange *exchange)
{
    const yk_operand *operands = share->loop->operands;
    const uint64_t *routes = share->routes;
    YK_EACH_OPERAND_IN(index, routes[YK_BY_ROWS])
        if (!(operands[index].access.flags & YK_OVERWRITE))
            YK_TRY(fetch_rows(share, exchange, index));
    YK_EACH_OPERAND_IN(index, routes[YK_BY_CHANGES] & share->indexed)
        YK_TRY(fetch_rows(share, exchange, index));
    YK_EACH_OPERAND_IN(index, routes[YK_BY_CHANGES])
        YK_TRY(keep_old_values(share, exchange, index));
    YK_EACH_OPERAND_IN(index, routes[YK_BY_BROADCAST])
        YK_TRY(yk_broadcast_plan_copy(share, exchange, index));
    YK_EACH_OPERAND_IN(index, routes[YK_BY_MERGING]) {
        const yk_selection own = own_selection(share, index);
        YK_TRY(yk_selection_move(exchange, &own, share->blocks[index], share->blocks[index],
                                 (yk_update){operands[index].param, .is_reset = true}));
    }
    YK_TRY(yk_exchange_dispatch(exchange));
    return plan_turns(share, exchange, 0, 2 * share->ranks->rank + 1);
}

/* ---- After ---- */

static yk_status return_to_owners(const yk_share *share, yk_exchange *exchange, int index,
                                  yk_update update)
{
    const yk_row_lists *lists = share->lists[index];
    if (lists) {
        for (int peer = 0; peer < share->ranks->count; peer++)
            if (lists->exports[peer])
                YK_TRY(hand_back(share, exchange, index, peer, update));
    } else {
        const yk_rank_list *neighbours = NULL;
        YK_TRY(yk_share_neighbours(share, index, &neighbours));
        YK_EACH(const int, peer, *neighbours)
            YK_TRY(hand_back(share, exchange, index, *peer, update));
    }
    return hand_back(share, exchange, index, share->ranks->rank, update);
}

yk_status yk_irregular_plan_after(yk_share *share, yk_exchange *exchange)
{
    const yk_operand *operands = share->loop->operands;
    const uint64_t *routes = share->routes;
    const yk_update flip = {.is_xor = true};
    YK_TRY(plan_turns(share, exchange, 2 * share->ranks->rank + 1, 2 * share->ranks->count));
    YK_EACH_OPERAND_IN(index, routes[YK_BY_CHANGES]) {
        const yk_selection own = own_selection(share, index);
        YK_TRY(
            yk_selection_move(exchange, &own, share->blocks[index], share->changes[index], flip));
    }
    YK_TRY(yk_exchange_dispatch(exchange));
    YK_EACH_OPERAND_IN(index, routes[YK_BY_CHANGES])
        YK_TRY(return_to_owners(share, exchange, index, flip));
    YK_EACH_OPERAND_IN(index, routes[YK_BY_MERGING])
        YK_TRY(return_to_owners(share, exchange, index,
                                (yk_update){.reduction = operands[index].param}));
    YK_EACH_OPERAND_IN(index, routes[YK_BY_ROWS])
        if (yk_param_writes(operands[index].param))
            YK_TRY(return_to_owners(share, exchange, index, (yk_update){0}));
    YK_TRY(yk_exchange_dispatch(exchange));
    YK_EACH_OPERAND_IN(index, routes[YK_BY_CHANGES] | routes[YK_BY_MERGING]) {
        yk_block *staging = share->changes[index];
        if (staging)
            YK_TRY(yk_distributed_discard_staging(exchange->batch,
                                                  operands[index].array->distributed, staging));
    }
    return YK_OK;
}
