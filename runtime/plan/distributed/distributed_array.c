#include "plan/distributed/distributed_array.h"

#include "base/hash.h"
#include "base/status.h"
#include "plan/distributed/row_lists.h"
#include "region/set.h"

#include <stdlib.h>

/* Wide enough for most stencils' halos, so that a home block seldom has to be replaced by a larger
 * one. */
enum {
    MARGIN = 2
};

/* The minimum for each use bounds the number of ghost buffers, which are searched linearly. */
static const double most_new_coverage = 3, least_new_coverage = 1.0 / 2048;

/* ---- Making and freeing ---- */

yk_status yk_distributed_create(yk_array *array, const yk_ranks *ranks, uint64_t number)
{
    yk_distributed_array *distributed = array->distributed = calloc(1, sizeof *distributed);
    if (!distributed)
        return YK_OUT_OF_MEMORY();
    *distributed = (yk_distributed_array){
        .array = array, .number = number, .rank = ranks->rank, .hooks = &ranks->block_hooks};
    const yk_shape *shape = &array->info.shape;
    const yk_shape wanted = yk_grid_rule_apply(&ranks->grid, shape->rank);
    const yk_shape grid = yk_grid_complete(&wanted, shape, ranks->count);
    yk_distribution even;
    const yk_status status = yk_distribution_even(&even, shape, &grid);
    if (status == YK_OK)
        return yk_distributed_redistribute(distributed, &even);
    yk_distribution_free(&even);
    return status;
}

yk_status yk_distributed_redistribute(yk_distributed_array *distributed,
                                      yk_distribution *distribution)
{
    const int64_t count =
        distributed->storage == YK_CREATED ? yk_distribution_slots(distribution) : 1;
    if (distributed->storage == YK_CREATED) {
        yk_block **homes = calloc((size_t)count + 1, sizeof(yk_block *));
        if (!homes) {
            yk_distribution_free(distribution);
            return YK_OUT_OF_MEMORY();
        }
        free(distributed->homes);
        distributed->homes = homes;
    }
    distributed->home_count = count;
    yk_distribution_free(&distributed->distribution);
    distributed->distribution = *distribution;
    return YK_OK;
}

yk_status yk_distributed_replicate(yk_distributed_array *distributed, yk_block *home)
{
    distributed->storage = YK_REPLICATED;
    distributed->homes[0] = home;
    if (distributed->array->wrapped)
        YK_TRY(yk_region_map_add(&distributed->uncompared, &home->box, YK_UNCOMPARED));
    return yk_distributed_mark_everywhere(distributed, &home->box);
}

void yk_distributed_use_block(yk_distributed_array *distributed, yk_block *home)
{
    distributed->storage = YK_USERS_BLOCK;
    distributed->homes[0] = home;
    distributed->array->used = true;
}

yk_status yk_distributed_each_block(yk_distributed_array *distributed,
                                    yk_status (*action)(yk_block *, void *), void *context)
{
    for (int64_t slot = 0; slot < distributed->home_count; slot++)
        if (distributed->homes[slot])
            YK_TRY(action(distributed->homes[slot], context));
    YK_EACH(yk_block *, ghost_buffer, distributed->ghost_buffers)
        YK_TRY(action(*ghost_buffer, context));
    YK_EACH(yk_block *, staging, distributed->staging)
        YK_TRY(action(*staging, context));
    return distributed->empty_block ? action(distributed->empty_block, context) : YK_OK;
}

static void clear_ghost_tables(yk_distributed_array *distributed)
{
    YK_EACH(yk_ghost_table, table, distributed->ghost_tables) {
        free(table->sent.items);
        free(table->received.items);
    }
    distributed->ghost_tables.count = distributed->row_copies.count = 0;
}

void yk_distributed_free(yk_distributed_array *distributed)
{
    if (!distributed)
        return;
    clear_ghost_tables(distributed);
    yk_distribution_free(&distributed->distribution);
    free(distributed->ghost_tables.items);
    YK_EACH(yk_row_lists *, lists, distributed->row_lists)
        yk_row_lists_destroy(*lists);
    free(distributed->row_lists.items);
    free(distributed->row_copies.items);
    free(distributed->everywhere.items);
    yk_region_map_free(&distributed->uncompared);
    free(distributed->sparse_reads.items);
    free(distributed->ghost_buffers.items);
    free(distributed->staging.items);
    free(distributed->mappings.items);
    free(distributed->homes);
    free(distributed);
}

/* ---- Look-up ---- */

yk_status yk_distributed_ghost_table(yk_distributed_array *distributed, int peer,
                                     yk_ghost_table **table)
{
    YK_EACH(yk_ghost_table, each, distributed->ghost_tables)
        if (each->peer == peer) {
            *table = each;
            return YK_OK;
        }
    YK_TRY(YK_PUSH(distributed->ghost_tables, ((yk_ghost_table){.peer = peer})));
    *table = &distributed->ghost_tables.items[distributed->ghost_tables.count - 1];
    return YK_OK;
}

/* The margin passes only periodic ends, so that a block with whole rows stores them contiguously,
 * as a kernel written for one process may assume. */
static yk_box with_margin(const yk_distributed_array *distributed, yk_box box)
{
    const yk_box reach = yk_array_reach(&distributed->array->info);
    for (int axis = 0; axis < box.rank && !yk_distribution_is_cyclic(&distributed->distribution);
         axis++)
        if (yk_span_length(box.axis[axis]) < distributed->array->info.shape.extent[axis])
            box.axis[axis] = (yk_span){box.axis[axis].begin - MARGIN, box.axis[axis].end + MARGIN};
    return yk_box_intersection(&box, &reach);
}

yk_status yk_distributed_home(yk_distributed_array *distributed, const yk_cell *cell,
                              yk_block **home)
{
    yk_block **slot = &distributed->homes[distributed->storage == YK_CREATED ? cell->slot : 0];
    if (!*slot) {
        const yk_box box = with_margin(distributed, cell->whole);
        YK_TRY(yk_block_create(distributed->array, &box, slot));
        YK_TRY(yk_block_prepare(*slot, distributed->hooks));
    }
    *home = *slot;
    return YK_OK;
}

bool yk_distributed_is_everywhere(const yk_distributed_array *distributed, const yk_box *box)
{
    int64_t known = 0;
    YK_EACH(const yk_box, part, distributed->everywhere)
        known = yk_saturating_sum(known,
                                  yk_periodic_overlap(box, part, &distributed->array->info.shape));
    return known == yk_box_volume(box);
}

uint64_t yk_distributed_hash_owners(uint64_t hash, const yk_distributed_array *distributed)
{
    const yk_distribution *distribution = &distributed->distribution;
    int64_t places = 1;
    for (int axis = 0; axis < distribution->grid.rank; axis++) {
        const int64_t count = distribution->grid.extent[axis];
        places *= count;
        if (count == 1)
            continue;
        hash = yk_hash_word(yk_hash_word(hash, (uint64_t)axis), (uint64_t)count);
        hash = yk_hash_word(hash, (uint64_t)distribution->shape.extent[axis]);
        if (yk_distribution_is_cyclic(distribution))
            hash = yk_hash_word(hash, (uint64_t)distribution->tile.extent[axis]);
        for (int64_t place = 0; distribution->cuts[axis] && place < count; place++)
            hash = yk_hash_word(hash, (uint64_t)distribution->cuts[axis][place]);
    }
    for (int64_t place = 0; place < places; place++)
        hash = yk_hash_word(hash,
                            (uint64_t)(distribution->ranks ? distribution->ranks[place] : place));
    return hash;
}

yk_status yk_distributed_add_staging(yk_distributed_array *distributed, const yk_box *box,
                                     void *data, yk_block **block)
{
    const yk_view view = yk_view_dense(data, box);
    YK_TRY(YK_RESERVE(distributed->staging, distributed->staging.count + 1));
    YK_TRY(data ? yk_block_wrap(distributed->array, &view, block)
                : yk_block_create(distributed->array, box, block));
    return YK_PUSH(distributed->staging, *block);
}

yk_status yk_distributed_discard_staging(yk_batch *batch, yk_distributed_array *distributed,
                                         yk_block *staging)
{
    size_t index = 0;
    while (distributed->staging.items[index] != staging)
        index++;
    YK_TRY(yk_block_discard(batch, staging));
    YK_REMOVE(distributed->staging, index);
    return YK_OK;
}

/* ---- Copies ---- */

static yk_status outdate_block(yk_block *block, const yk_shape *shape, const yk_box *written)
{
    if (!block || block->copies.count == 0)
        return YK_OK;
    const yk_box whole = yk_box_of_shape(shape);
    if (yk_box_contains(&whole, &block->box))
        return yk_set_remove(&block->copies, written);
    for (yk_periodic_part period = yk_periodic_parts_of(&block->box, shape);
         yk_periodic_part_next(&period);) {
        const yk_box outdated = yk_box_shifted(written, period.shift, 1);
        YK_TRY(yk_set_remove(&block->copies, &outdated));
    }
    return YK_OK;
}

/* A tile has no margin, so a home block can hold ghost copies only if the rank has just one. */
static yk_block *only_home(const yk_distributed_array *distributed)
{
    return distributed->home_count == 1 ? distributed->homes[0] : NULL;
}

yk_status yk_distributed_outdate(yk_distributed_array *distributed, const yk_box *box)
{
    const yk_shape *shape = &distributed->array->info.shape;
    YK_TRY(yk_array_note_write(distributed->array, box));
    distributed->row_copies.count = 0;
    YK_TRY(yk_set_remove(&distributed->everywhere, box));
    if (yk_distributed_has_uncompared(distributed))
        YK_TRY(yk_region_map_update(&distributed->uncompared, box, 0, 0));
    YK_EACH(yk_ghost_table, table, distributed->ghost_tables) {
        YK_TRY(yk_set_remove(&table->sent, box));
        YK_TRY(yk_set_remove(&table->received, box));
    }
    YK_EACH(yk_block *, ghost_buffer, distributed->ghost_buffers)
        YK_TRY(outdate_block(*ghost_buffer, shape, box));
    return outdate_block(only_home(distributed), shape, box);
}

yk_status yk_distributed_mark_everywhere(yk_distributed_array *distributed, const yk_box *box)
{
    YK_TRY(yk_set_add(&distributed->everywhere, box));
    return yk_set_add(&distributed->homes[0]->copies, box);
}

yk_status yk_distributed_mark_uncompared(yk_distributed_array *distributed, const yk_box *box)
{
    distributed->sparse_reads.count = 0;
    return yk_region_map_update(&distributed->uncompared, box, 0, YK_UNCOMPARED);
}

yk_status yk_distributed_drop_copies(yk_batch *batch, yk_distributed_array *distributed)
{
    distributed->new_coverage = 0;
    distributed->used_by_tasks = false;
    /* A replicated array's copies take no extra memory. */
    if (distributed->storage == YK_REPLICATED)
        return YK_OK;
    clear_ghost_tables(distributed);
    for (; distributed->ghost_buffers.count > 0; distributed->ghost_buffers.count--)
        YK_TRY(yk_block_discard(
            batch, distributed->ghost_buffers.items[distributed->ghost_buffers.count - 1]));
    if (only_home(distributed))
        only_home(distributed)->copies.count = 0;
    return YK_OK;
}

bool yk_distributed_may_drop_buffers(const yk_distributed_array *distributed)
{
    return distributed->ghost_buffers.count > 0 && distributed->new_coverage > most_new_coverage;
}

yk_status yk_distributed_note_use(yk_batch *batch, yk_distributed_array *distributed, uint64_t key,
                                  const yk_box *box)
{
    for (int index = 0; index < YK_KEPT_USES; index++)
        if (distributed->latest_uses[index] == key)
            return YK_OK;
    distributed->latest_uses[distributed->next_use] = key;
    distributed->next_use = (distributed->next_use + 1) % YK_KEPT_USES;
    const yk_box whole = yk_box_of_shape(&distributed->array->info.shape);
    if (distributed->new_coverage > most_new_coverage)
        YK_TRY(yk_distributed_drop_copies(batch, distributed));
    distributed->new_coverage +=
        least_new_coverage + (double)yk_box_volume(box) / (double)yk_max(1, yk_box_volume(&whole));
    return YK_OK;
}
