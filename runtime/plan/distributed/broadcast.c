#include "plan/distributed/broadcast.h"

#include "plan/dependencies/order.h"
#include "plan/distributed/row_lists.h"
#include "plan/distributed/selection.h"

#include <stdlib.h>
#include <string.h>

static const yk_update flip = {.is_xor = true};

static yk_selection selection_of(const yk_share *share, int index, yk_row_set *rows)
{
    const yk_operand *operand = &share->loop->operands[index];
    return (yk_selection){operand->array->distributed,
                          yk_access_written(&operand->access, &share->loop->range), rows};
}

static yk_status update_changes(const yk_share *share, yk_exchange *exchange, int index,
                                yk_update update)
{
    yk_block *changes = share->changes[index];
    return yk_exchange_add(exchange, (yk_transfer){.peer = share->ranks->rank,
                                                   .from = {share->blocks[index], changes->box},
                                                   .to = {changes, changes->box},
                                                   .update = update});
}

yk_status yk_broadcast_plan_copy(yk_share *share, yk_exchange *exchange, int index)
{
    const yk_selection all = selection_of(share, index, NULL);
    if (!share->blocks[index])
        return YK_OK;
    YK_TRY(yk_distributed_add_staging(all.distributed, &all.box, NULL, &share->changes[index]));
    return update_changes(share, exchange, index, (yk_update){0});
}

yk_status yk_broadcast_plan_comparison(const yk_share *share, yk_exchange *exchange, int index)
{
    const yk_block *changes = share->changes[index];
    if (!changes)
        return YK_OK;
    YK_TRY(update_changes(share, exchange, index, flip));
    YK_TRY(yk_exchange_dispatch(exchange));
    return yk_plan_host_use(exchange->batch, changes->array, &changes->array->host.box, YK_IN);
}

/* The first byte from `at` on that is not zero, or else `end`. */
static int64_t skip_zeros(const char *bytes, int64_t at, int64_t end)
{
    const uint64_t zero = 0;
    while (at + (int64_t)sizeof zero <= end && memcmp(bytes + at, &zero, sizeof zero) == 0)
        at += (int64_t)sizeof zero;
    while (at < end && bytes[at] == 0)
        at++;
    return at;
}

yk_status yk_broadcast_find_rows(const yk_share *share, int index, yk_row_set **rows)
{
    const yk_block *changes = share->changes[index];
    if (!changes)
        return YK_OK;
    const yk_array *array = changes->array;
    const int64_t end = yk_array_info_bytes(&array->info, &array->host.box),
                  row_bytes = end / array->info.shape.extent[0];
    yk_row_marks marks;
    YK_TRY(yk_row_marks_create(changes->box.axis[0], &marks));
    for (int64_t row = 0, at = 0; (at = skip_zeros(array->host.data, row * row_bytes, end)) < end;
         row++) {
        /* Most often it is in the very next row, which spares a division. */
        if (at >= (row + 1) * row_bytes)
            row = at / row_bytes;
        yk_row_marks_set(&marks, marks.span.begin + row);
    }
    const yk_status status = yk_row_set_of_marks(&marks, rows);
    free(marks.words);
    return status;
}

int yk_broadcast_cells_for(const yk_share *share, int peer)
{
    yk_range range;
    return yk_share_range_of(share, peer, &range) ? YK_ANY_RANK : peer;
}

static yk_status swap_rows(const yk_share *share, yk_exchange *exchange, int index,
                           const yk_row_lists *lists, int peer)
{
    const yk_selection own = selection_of(share, index, lists->named),
                       theirs = selection_of(share, index, lists->exports[peer]);
    yk_block *block = share->blocks[index];
    if (own.rows)
        YK_TRY(yk_selection_transfer(
            exchange, &own, yk_broadcast_cells_for(share, peer),
            (yk_transfer){.peer = peer, .from.block = share->changes[index]}));
    if (!theirs.rows)
        return YK_OK;
    return block ? yk_selection_transfer(
                       exchange, &theirs, YK_ANY_RANK,
                       (yk_transfer){.peer = peer, .to.block = block, .update = flip})
                 : yk_selection_accept(exchange, &theirs, peer, flip);
}

/* Plans a fetch of the box for the sake of the ghost tables. The caller drops the transfers. */
static yk_status record_copies(const yk_share *share, yk_exchange *unused, const yk_selection *all,
                               yk_block *block)
{
    for (int peer = 0; peer < share->ranks->count; peer++)
        if (peer != share->ranks->rank && yk_broadcast_cells_for(share, peer) == YK_ANY_RANK)
            YK_TRY(yk_ghosts_send(unused, all->distributed, peer, &all->box, true));
    if (!block)
        return YK_OK;
    YK_TRY(yk_ghosts_receive(unused, all->distributed, block, &all->box, true));
    return yk_ghosts_fill(unused, all->distributed, block, &all->box);
}

yk_status yk_broadcast_plan_rows(const yk_share *share, yk_exchange *exchange, int index,
                                 const yk_row_lists *lists)
{
    const yk_selection all = selection_of(share, index, NULL);
    yk_block *block = share->blocks[index];
    for (int peer = 0; peer < share->ranks->count; peer++)
        if (peer != share->ranks->rank)
            YK_TRY(swap_rows(share, exchange, index, lists, peer));
    if (block)
        YK_TRY(yk_ghosts_keep_own(exchange, all.distributed, block, &all.box, NULL));
    YK_TRY(yk_exchange_dispatch(exchange));
    YK_TRY(record_copies(share, exchange, &all, block));
    exchange->items.count = 0;
    return block ? yk_distributed_discard_staging(exchange->batch, all.distributed,
                                                  share->changes[index])
                 : YK_OK;
}
