#include "plan/distributed/host_access.h"

#include "plan/dependencies/order.h"

static yk_status await_host(yk_batch *batch, const yk_block *block, const yk_box *box, yk_mode mode)
{
    const yk_box local = yk_block_local(block, box);
    return yk_plan_host_use(batch, block->array, &local, mode);
}

/* `block` is NULL on the ranks that get nothing. */
static yk_status collect(yk_exchange *exchange, yk_distributed_array *distributed,
                         const yk_box *box, int root, yk_block *block)
{
    for (int peer = 0; peer < exchange->ranks->count; peer++)
        if (peer != distributed->rank && (root == YK_ALL_RANKS || root == peer))
            YK_TRY(yk_ghosts_send(exchange, distributed, peer, box, false));
    if (block) {
        YK_TRY(yk_ghosts_receive(exchange, distributed, block, box, false));
        YK_TRY(yk_ghosts_fill(exchange, distributed, block, box));
    }
    return yk_exchange_dispatch(exchange);
}

yk_status yk_plan_host_access(yk_exchange *exchange, yk_distributed_array *distributed,
                              const yk_box *box, yk_mode mode, yk_block **block)
{
    const bool replicated = distributed->storage == YK_REPLICATED;
    *block = distributed->homes[0];
    if (!replicated)
        YK_TRY(yk_distributed_add_staging(distributed, box, NULL, block));
    if ((mode & YK_IN) && !(replicated && yk_distributed_is_everywhere(distributed, box)))
        YK_TRY(collect(exchange, distributed, box, YK_ALL_RANKS, *block));
    if (replicated && (mode & YK_OUT))
        YK_TRY(yk_distributed_outdate(distributed, box));
    if (replicated)
        YK_TRY(yk_distributed_mark_everywhere(distributed, box));
    return await_host(exchange->batch, *block, box, mode);
}

static yk_status keep_writes(yk_exchange *exchange, yk_distributed_array *distributed,
                             const yk_mapping *mapping)
{
    const yk_box whole = yk_box_of_shape(&distributed->array->info.shape);
    const yk_box *box = &mapping->view.box;
    /* A wait may have made copies while the mapping lasted. */
    if (mapping->is_owned)
        return yk_distributed_outdate(distributed, &whole);
    if (!mapping->staging)
        return yk_distributed_mark_uncompared(distributed, box);
    YK_TRY(yk_distributed_outdate(distributed, box));
    YK_TRY(yk_ghosts_keep_own(exchange, distributed, mapping->staging, box, NULL));
    return yk_exchange_dispatch(exchange);
}

yk_status yk_plan_unmap(yk_exchange *exchange, yk_distributed_array *distributed,
                        const yk_mapping *mapping)
{
    if (mapping->mode & YK_OUT)
        YK_TRY(keep_writes(exchange, distributed, mapping));
    bool is_last = mapping->staging != NULL;
    YK_EACH(const yk_mapping, other, distributed->mappings)
        is_last &= other->staging != mapping->staging;
    return is_last ? yk_distributed_discard_staging(exchange->batch, distributed, mapping->staging)
                   : YK_OK;
}

yk_status yk_plan_own_host_access(yk_exchange *exchange, yk_distributed_array *distributed,
                                  const yk_box *box, yk_mode mode, yk_block **block)
{
    *block = NULL;
    if (mode & YK_OUT)
        YK_TRY(yk_distributed_outdate(distributed, box));
    for (yk_cell cell = yk_cells_of(&distributed->distribution, box, distributed->rank);
         yk_cell_next(&cell);) {
        YK_TRY(yk_distributed_home(distributed, &cell, block));
        YK_TRY(await_host(exchange->batch, *block, &cell.box, mode));
    }
    return YK_OK;
}

yk_status yk_plan_return_to_user(yk_exchange *exchange, yk_distributed_array *distributed,
                                 const yk_box *box)
{
    yk_block *home = NULL;
    if (distributed->storage != YK_REPLICATED)
        return yk_plan_own_host_access(exchange, distributed, box, YK_INOUT, &home);
    YK_TRY(yk_plan_host_access(exchange, distributed, box, YK_INOUT, &home));
    return yk_distributed_mark_uncompared(distributed, box);
}

yk_status yk_plan_gather(yk_exchange *exchange, yk_distributed_array *distributed,
                         const yk_box *box, int root, void *data)
{
    yk_block *block = NULL;
    if (root == YK_ALL_RANKS || root == distributed->rank)
        YK_TRY(yk_distributed_add_staging(distributed, box, data, &block));
    YK_TRY(collect(exchange, distributed, box, root, block));
    return block ? yk_distributed_discard_staging(exchange->batch, distributed, block) : YK_OK;
}

yk_status yk_plan_scatter(yk_exchange *exchange, yk_distributed_array *distributed,
                          const yk_box *box, int root, void *data)
{
    YK_TRY(yk_distributed_outdate(distributed, box));
    if (root != distributed->rank) {
        YK_TRY(yk_ghosts_accept(exchange, distributed, root, box, false));
        return yk_exchange_dispatch(exchange);
    }
    yk_block *block = NULL;
    YK_TRY(yk_distributed_add_staging(distributed, box, data, &block));
    YK_TRY(yk_ghosts_return(exchange, distributed, block, box, false));
    YK_TRY(yk_exchange_dispatch(exchange));
    return yk_distributed_discard_staging(exchange->batch, distributed, block);
}
