#include "plan/distributed/share.h"

#include "base/hash.h"
#include "base/status.h"
#include "plan/distributed/allreduce.h"
#include "plan/distributed/interior.h"
#include "plan/distributed/irregular.h"
#include "plan/round.h"
#include "plan/validate/validate.h"

#include <stdlib.h>
#include <string.h>

static bool goes_by(const yk_share *share, int index, yk_route route)
{
    return share->routes[route] >> index & 1;
}

static bool is_allreduced(const yk_share *share, int index)
{
    return goes_by(share, index, YK_BY_BOXES) &&
           yk_param_reduces(share->loop->operands[index].param);
}

/* ---- Beginning ---- */

static uint64_t hash_access(uint64_t hash, const yk_loop *loop, const yk_operand *operand)
{
    const yk_access *access = &operand->access;
    hash = yk_hash_word(yk_hash_word(hash, operand->array->distributed->number), access->flags);
    hash = yk_hash_word(yk_hash_word(hash, operand->param->kind), operand->indices);
    if (access->function && !yk_box_is_empty(&loop->range.box)) {
        const yk_box box = yk_access_written(access, &loop->range);
        return yk_hash_box(hash, &box);
    }
    return yk_access_hash(hash, access);
}

static uint64_t signature_of(const yk_loop *loop)
{
    uint64_t hash = yk_hash_text(YK_HASH_START, loop->kernel->source.name);
    hash = yk_hash_word(hash, loop->options.is_task + 2 * (uint64_t)(loop->labels.count > 0));
    hash = yk_hash_box(hash, &loop->range.box);
    for (int axis = 0; axis < loop->range.box.rank; axis++)
        hash = yk_hash_word(hash, (uint64_t)loop->range.step[axis]);
    for (const yk_operand *each = loop->operands; each < loop->operands + loop->operand_count;
         each++)
        if (each->array)
            hash = hash_access(yk_hash_word(hash, (uint64_t)(each - loop->operands)), loop, each);
    return hash;
}

static uint64_t hash_parts(uint64_t hash, const yk_loop *loop, const yk_chunk *parts, int count)
{
    for (const yk_operand *each = loop->operands; each < loop->operands + loop->operand_count;
         each++)
        for (int part = 0; each->access.function && part < count; part++) {
            const yk_range range = yk_range_part(&loop->range, &parts[part].box);
            const yk_box box = yk_access_written(&each->access, &range);
            hash = yk_hash_box(hash, &box);
        }
    return hash;
}

/* Only the user's own access functions can go wrong for a part of the range. They may also give
 * each rank other boxes for the parts, so those boxes go in the signature. */
static yk_status check_parts(yk_share *share)
{
    const yk_loop *loop = share->loop;
    bool custom = false;
    for (const yk_operand *each = loop->operands; each < loop->operands + loop->operand_count;
         each++)
        custom |= each->access.function && (!each->row_starts || yk_param_writes(each->param));
    if (!custom || share->division.runner >= 0)
        return YK_OK;
    yk_chunk *parts = calloc((size_t)share->ranks->count, sizeof *parts);
    if (!parts)
        return YK_OUT_OF_MEMORY();
    int count = 0;
    for (int rank = 0; rank < share->ranks->count; rank++) {
        parts[count].box = yk_division_part(&share->division, rank);
        count += !yk_box_is_empty(&parts[count].box);
    }
    const yk_status status = yk_loop_check_chunks(loop, parts, count);
    if (status == YK_OK)
        share->signature = hash_parts(share->signature, loop, parts, count);
    free(parts);
    return status;
}

yk_status yk_share_begin(yk_ranks *ranks, const yk_loop *loop, yk_share *share)
{
    *share = (yk_share){.ranks = ranks,
                        .loop = loop,
                        .signature = signature_of(loop),
                        .division = yk_divide(loop, ranks->count)};
    share->numbers = yk_division_part(&share->division, ranks->rank);
    if (!yk_box_is_empty(&share->numbers))
        share->range = yk_range_part(&loop->range, &share->numbers);
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        const yk_route route = yk_route_of(ranks, loop, operand);
        if (!operand->array || (route != YK_BY_BOXES && yk_box_is_empty(&loop->range.box)))
            continue;
        share->routes[route] |= (uint64_t)1 << index;
        share->indexed |= (uint64_t)operand->is_indexed << index;
    }
    return check_parts(share);
}

/* ---- Neighbours ---- */

bool yk_share_range_of(const yk_share *share, int rank, yk_range *range)
{
    const yk_box numbers = yk_division_part(&share->division, rank);
    if (yk_box_is_empty(&numbers))
        return false;
    *range = yk_range_part(&share->loop->range, &numbers);
    return true;
}

static bool touches_own(const yk_distributed_array *distributed, const yk_box *box)
{
    for (yk_periodic_part period = yk_periodic_parts_of(box, &distributed->array->info.shape);
         yk_periodic_part_next(&period);) {
        yk_cell cell = yk_cells_of(&distributed->distribution, &period.source, distributed->rank);
        if (yk_cell_next(&cell))
            return true;
    }
    return false;
}

static yk_status find_neighbours(const yk_share *share, const yk_operand *operand,
                                 yk_rank_list *found)
{
    const int runner = share->division.runner;
    found->count = 0;
    for (int rank = runner < 0 ? 0 : runner; rank < (runner < 0 ? share->ranks->count : runner + 1);
         rank++) {
        yk_range range;
        if (rank == share->ranks->rank || !yk_share_range_of(share, rank, &range))
            continue;
        const yk_box box = yk_operand_hull(operand, &range);
        if (touches_own(operand->array->distributed, &box))
            YK_TRY(YK_PUSH(*found, rank));
    }
    return YK_OK;
}

/* An access function may give other boxes next time. */
yk_status yk_share_neighbours(const yk_share *share, int index, const yk_rank_list **list)
{
    const yk_operand *operand = &share->loop->operands[index];
    const uint64_t key = yk_hash_word(share->signature, (uint64_t)index);
    yk_neighbours *kept = &share->ranks->neighbours[key % YK_KEPT_NEIGHBOURS];
    *list = &kept->ranks;
    if (kept->key == key && !operand->access.function)
        return YK_OK;
    kept->key = 0;
    YK_TRY(find_neighbours(share, operand, &kept->ranks));
    kept->key = key;
    return YK_OK;
}

/* ---- Before ---- */

/* Operands that may see each other's writes must be in one block. */
static yk_box box_to_serve(const yk_share *share, int index)
{
    const yk_loop *loop = share->loop;
    const yk_operand *operand = &loop->operands[index];
    yk_box box = yk_irregular_hull(share, index);
    if (!(loop->variant & YK_ALIASED) || !yk_param_is_array(operand->param))
        return box;
    YK_EACH_OPERAND_IN(other, yk_loop_operands_on(loop, operand->array))
        if (yk_param_is_array(loop->operands[other].param)) {
            const yk_box theirs = yk_irregular_hull(share, other);
            box = yk_box_hull(&box, &theirs);
        }
    return box;
}

static yk_block *earlier_alias(const yk_share *share, int index)
{
    const yk_operand *operands = share->loop->operands;
    for (int other = 0; (share->loop->variant & YK_ALIASED) && other < index; other++)
        if (operands[other].array == operands[index].array &&
            yk_param_is_array(operands[other].param) && yk_param_is_array(operands[index].param))
            return share->blocks[other];
    return NULL;
}

/* It starts as the identity, so a rank with no iterations adds nothing. */
static yk_status add_totals(yk_share *share, int index)
{
    const yk_operand *operand = &share->loop->operands[index];
    yk_box box = yk_access_written(&operand->access, &share->loop->range);
    if (yk_box_is_empty(&box))
        box = (yk_box){.rank = box.rank};
    YK_TRY(
        yk_distributed_add_staging(operand->array->distributed, &box, NULL, &share->blocks[index]));
    operand->param->reduction->fill(share->blocks[index]->array->host.data, yk_box_volume(&box));
    return YK_OK;
}

static yk_status note_uses(const yk_share *share, yk_exchange *exchange, uint64_t operands)
{
    const yk_loop *loop = share->loop;
    YK_EACH_OPERAND_IN(index, operands) {
        if (is_allreduced(share, index) || yk_box_is_empty(&loop->range.box))
            continue;
        yk_distributed_array *distributed = loop->operands[index].array->distributed;
        const yk_box box = yk_operand_hull(&loop->operands[index], &loop->range);
        if (yk_distributed_may_drop_buffers(distributed))
            YK_TRY(yk_exchange_catch_up(exchange));
        /* Such a box is fetched alike whatever the range. */
        const bool is_uniform =
            yk_operand_is_uniform(&loop->operands[index]) && !loop->options.is_task;
        const uint64_t key = is_uniform ? yk_hash_box(YK_HASH_START, &box)
                                        : yk_hash_word(share->signature, (uint64_t)index);
        YK_TRY(yk_distributed_note_use(exchange->batch, distributed, key, &box));
        distributed->used_by_tasks |= loop->options.is_task;
    }
    return YK_OK;
}

static yk_status choose_block(yk_share *share, yk_exchange *exchange, int index)
{
    yk_array *array = share->loop->operands[index].array;
    if (is_allreduced(share, index))
        return add_totals(share, index);
    if (yk_box_is_empty(&share->numbers) || (share->blocks[index] = earlier_alias(share, index)))
        return YK_OK;
    const yk_box box = box_to_serve(share, index);
    /* The loop may read the old values of its target. */
    if (!goes_by(share, index, YK_BY_MERGING) || yk_box_is_empty(&box) ||
        yk_loop_operands_on(share->loop, array) == (uint64_t)1 << index)
        return yk_ghosts_choose(exchange, array->distributed, &box, &share->blocks[index]);
    YK_TRY(yk_distributed_add_staging(array->distributed, &box, NULL, &share->blocks[index]));
    share->changes[index] = share->blocks[index];
    return YK_OK;
}

static yk_status choose_blocks(yk_share *share, yk_exchange *exchange, uint64_t operands)
{
    YK_TRY(note_uses(share, exchange, operands));
    YK_EACH_OPERAND_IN(index, share->indexed & operands) {
        const yk_box box = yk_irregular_hull(share, index);
        YK_TRY(
            yk_ghosts_make_room(exchange, share->loop->operands[index].array->distributed, &box));
    }
    YK_EACH_OPERAND_IN(index, operands)
        YK_TRY(choose_block(share, exchange, index));
    return YK_OK;
}

static yk_status give_reads(const yk_share *share, yk_exchange *exchange, int index)
{
    const yk_operand *operand = &share->loop->operands[index];
    const yk_rank_list *neighbours = NULL;
    YK_TRY(yk_share_neighbours(share, index, &neighbours));
    YK_EACH(const int, peer, *neighbours) {
        yk_range range;
        const yk_reads reads = yk_share_range_of(share, *peer, &range)
                                   ? yk_operand_reads(operand, &range)
                                   : (yk_reads){0};
        for (int box = 0; box < reads.count; box++)
            YK_TRY(yk_ghosts_send(exchange, operand->array->distributed, *peer, &reads.boxes[box],
                                  true));
    }
    return YK_OK;
}

static yk_reads own_reads(const yk_share *share, int index)
{
    return yk_box_is_empty(&share->numbers)
               ? (yk_reads){0}
               : yk_operand_reads(&share->loop->operands[index], &share->range);
}

/* A counter's own box comes with this rank's turn. */
static bool reads_boxes(const yk_share *share, int index)
{
    const yk_operand *operand = &share->loop->operands[index];
    return operand->reads && !operand->is_indexed && !yk_param_reduces(operand->param) &&
           (!goes_by(share, index, YK_BY_TURNS) || yk_access_has_halo(&operand->access));
}

/* Sets a bit in `awaiting` for each operand that a message brings something for. */
static yk_status gather_reads(const yk_share *share, yk_exchange *exchange, uint64_t operands,
                              uint64_t *awaiting)
{
    const yk_loop *loop = share->loop;
    uint64_t incomplete = 0;
    for (int index = 0; index < loop->operand_count && !yk_box_is_empty(&loop->range.box);
         index++) {
        const yk_operand *operand = &loop->operands[index];
        if (!(operands >> index & 1) || !reads_boxes(share, index))
            continue;
        const yk_box all = yk_operand_hull(operand, &loop->range);
        if (yk_distributed_is_everywhere(operand->array->distributed, &all))
            continue;
        incomplete |= (uint64_t)1 << index;
        YK_TRY(give_reads(share, exchange, index));
        const size_t before = exchange->items.count;
        const yk_reads reads = own_reads(share, index);
        for (int box = 0; box < reads.count; box++)
            YK_TRY(yk_ghosts_receive(exchange, operand->array->distributed, share->blocks[index],
                                     &reads.boxes[box], true));
        *awaiting |= (uint64_t)(exchange->items.count > before) << index;
    }
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_reads reads = incomplete >> index & 1 ? own_reads(share, index) : (yk_reads){0};
        for (int box = 0; box < reads.count; box++)
            YK_TRY(yk_ghosts_fill(exchange, loop->operands[index].array->distributed,
                                  share->blocks[index], &reads.boxes[box]));
    }
    return yk_exchange_dispatch(exchange);
}

static yk_status localise(yk_share *share, uint64_t awaiting)
{
    if (yk_box_is_empty(&share->numbers))
        return YK_OK;
    if (!share->local)
        YK_TRY(yk_loop_copy(share->loop, &share->local));
    yk_loop *loop = share->local;
    loop->range = share->range;
    loop->interior = yk_interior_of(share, awaiting);
    loop->on_blocks = true;
    for (int index = 0; index < loop->operand_count; index++) {
        yk_operand *operand = &loop->operands[index];
        const yk_block *block = share->blocks[index];
        if (!block)
            continue;
        operand->array = block->array;
        operand->access.array = block->array->info;
        memcpy(operand->access.origin, block->origin, sizeof block->origin);
        if (yk_param_reduces(operand->param))
            operand->access.flags |= YK_ACCUMULATE;
    }
    return YK_OK;
}

static uint64_t indices_of(const yk_share *share)
{
    uint64_t indices = 0;
    YK_EACH_OPERAND_IN(index, share->indexed)
        indices |= share->loop->operands[index].indices;
    return indices;
}

static yk_status fetch(yk_share *share, yk_exchange *exchange, uint64_t operands)
{
    uint64_t awaiting = 0;
    YK_TRY(choose_blocks(share, exchange, operands));
    YK_TRY(gather_reads(share, exchange, operands, &awaiting));
    return localise(share, awaiting);
}

yk_status yk_share_plan_indices(yk_share *share, yk_exchange *exchange)
{
    return fetch(share, exchange, indices_of(share));
}

yk_status yk_share_plan_before(yk_share *share, yk_exchange *exchange, yk_loop **local)
{
    uint64_t operands = 0;
    for (int route = 0; route < YK_ROUTES; route++)
        operands |= share->routes[route];
    yk_status status = yk_irregular_distrust_outputs(share);
    if (status == YK_OK)
        status = fetch(share, exchange, operands & ~indices_of(share));
    *local = share->local;
    share->local = NULL;
    YK_TRY(status);
    YK_TRY(yk_irregular_plan_before(share, exchange));
    /* A task with no iterations still passes on the order of its yk_depend options. */
    return share->division.runner == share->ranks->rank && yk_box_is_empty(&share->numbers)
               ? yk_plan_empty(exchange->batch, share->loop)
               : YK_OK;
}

/* ---- After ---- */

static yk_status return_writes(const yk_share *share, yk_exchange *exchange, int index)
{
    const yk_operand *operand = &share->loop->operands[index];
    yk_distributed_array *distributed = operand->array->distributed;
    const yk_rank_list *neighbours = NULL;
    YK_TRY(yk_share_neighbours(share, index, &neighbours));
    YK_EACH(const int, peer, *neighbours) {
        yk_range range;
        if (!yk_share_range_of(share, *peer, &range))
            continue;
        const yk_box theirs = yk_access_written(&operand->access, &range);
        YK_TRY(yk_ghosts_accept(exchange, distributed, *peer, &theirs, true));
    }
    if (yk_box_is_empty(&share->numbers))
        return YK_OK;
    const yk_box own = yk_access_written(&operand->access, &share->range);
    return yk_ghosts_return(exchange, distributed, share->blocks[index], &own, true);
}

static yk_status settle_writes(yk_share *share, yk_exchange *exchange)
{
    const yk_loop *loop = share->loop;
    if (yk_box_is_empty(&loop->range.box))
        return YK_OK;
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (yk_param_writes(operand->param) || goes_by(share, index, YK_BY_MERGING)) {
            const yk_box written = yk_access_written(&operand->access, &loop->range);
            YK_TRY(yk_distributed_outdate(operand->array->distributed, &written));
        }
    }
    YK_TRY(yk_irregular_plan_after(share, exchange));
    YK_EACH_OPERAND_IN(index, share->routes[YK_BY_BOXES])
        if (yk_param_writes(loop->operands[index].param))
            YK_TRY(return_writes(share, exchange, index));
    return yk_exchange_dispatch(exchange);
}

static yk_status store_totals(yk_exchange *exchange, const yk_operand *operand, yk_block *totals)
{
    yk_distributed_array *distributed = operand->array->distributed;
    const yk_param *reduction = operand->access.flags & YK_ACCUMULATE ? operand->param : NULL;
    const bool everywhere = distributed->storage == YK_REPLICATED &&
                            (!reduction || yk_distributed_is_everywhere(distributed, &totals->box));

    YK_TRY(yk_distributed_outdate(distributed, &totals->box));
    if (!everywhere)
        return yk_ghosts_keep_own(exchange, distributed, totals, &totals->box, reduction);
    YK_TRY(yk_exchange_add(exchange, (yk_transfer){.peer = distributed->rank,
                                                   .from = {totals, totals->box},
                                                   .to = {distributed->homes[0], totals->box},
                                                   .update.reduction = reduction}));
    return yk_distributed_mark_everywhere(distributed, &totals->box);
}

static yk_status settle_reductions(const yk_share *share, yk_exchange *exchange)
{
    const yk_loop *loop = share->loop;
    yk_block *totals[YK_MAX_PARAMS];
    const yk_param *params[YK_MAX_PARAMS];
    int count = 0;
    for (int index = 0; index < loop->operand_count; index++)
        if (is_allreduced(share, index) && !yk_box_is_empty(&share->blocks[index]->box)) {
            totals[count] = share->blocks[index];
            params[count++] = loop->operands[index].param;
        }
    if (count > 0)
        YK_TRY(yk_plan_allreduce(exchange, totals, params, count));
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (!is_allreduced(share, index))
            continue;
        if (!yk_box_is_empty(&share->blocks[index]->box))
            YK_TRY(store_totals(exchange, operand, share->blocks[index]));
        YK_TRY(yk_exchange_dispatch(exchange));
        YK_TRY(yk_distributed_discard_staging(exchange->batch, operand->array->distributed,
                                              share->blocks[index]));
    }
    return YK_OK;
}

yk_status yk_share_plan_after(yk_share *share, yk_exchange *exchange)
{
    YK_TRY(settle_writes(share, exchange));
    return settle_reductions(share, exchange);
}
