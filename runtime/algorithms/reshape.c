/* A rank's home block has spare rows at both ends. While its share only drifts, the block stays,
 * and just the rows that change owner are moved. */
#include "algorithms/reshape.h"

#include "api/distributed_submit.h"
#include "base/status.h"

#include <stdlib.h>
#include <string.h>

typedef struct reshaping {
    yk_exchange *exchange;
    yk_distributed_array *distributed;
    const yk_distribution *next;
    yk_box whole, kept; /* the new array, and its part that keeps the old values */
    yk_block **homes;   /* the new ones, by slot */
} reshaping;

static bool has_spare_rows(const reshaping *r)
{
    return !yk_distribution_is_cyclic(r->next) && !r->distributed->array->info.periodic[0];
}

static yk_block *reusable_home(const reshaping *r, const yk_box *cell)
{
    const yk_distributed_array *old = r->distributed;
    yk_block *home = old->storage == YK_CREATED && old->home_count == 1 ? old->homes[0] : NULL;
    return home && has_spare_rows(r) && yk_box_contains(&home->box, cell) &&
                   yk_span_length(home->box.axis[0]) <= 4 * yk_span_length(cell->axis[0]) + 64
               ? home
               : NULL;
}

/* Until it is adopted it is a staging block, which the array frees whatever fails. */
static yk_status add_home(const reshaping *r, yk_box box, yk_block **home)
{
    const int64_t spare = has_spare_rows(r) ? yk_span_length(box.axis[0]) / 8 + 2 : 0;
    box.axis[0] = (yk_span){yk_max(0, box.axis[0].begin - spare), box.axis[0].end + spare};
    /* It wraps around, or not, as a block of the array's new length. */
    yk_array_info *info = &r->distributed->array->info;
    const yk_shape old = info->shape;
    info->shape = r->next->shape;
    const yk_status status = yk_distributed_add_staging(r->distributed, &box, NULL, home);
    info->shape = old;
    YK_TRY(status);
    return yk_block_prepare(*home, r->distributed->hooks);
}

static yk_status send_to_new_owners(const reshaping *r)
{
    for (yk_cell cell = yk_cells_of(r->next, &r->kept, YK_ANY_RANK); yk_cell_next(&cell);)
        if (cell.owner != r->distributed->rank)
            YK_TRY(yk_ghosts_send(r->exchange, r->distributed, cell.owner, &cell.box, false));
    return YK_OK;
}

static yk_status fill_homes(const reshaping *r)
{
    yk_distributed_array *distributed = r->distributed;
    for (yk_cell cell = yk_cells_of(r->next, &r->whole, distributed->rank); yk_cell_next(&cell);) {
        yk_block **home = &r->homes[cell.slot];
        if (!(*home = reusable_home(r, &cell.box)))
            YK_TRY(add_home(r, cell.box, home));
        const yk_box kept = yk_box_intersection(&cell.box, &r->kept);
        if (yk_box_is_empty(&kept))
            continue;
        YK_TRY(yk_ghosts_receive(r->exchange, distributed, *home, &kept, false));
        YK_TRY(yk_ghosts_fill(r->exchange, distributed, *home, &kept));
    }
    return yk_exchange_dispatch(r->exchange);
}

/* A block that stays may have old values in what are now new rows. */
static yk_status clear_new_rows(const reshaping *r)
{
    yk_distributed_array *distributed = r->distributed;
    yk_box added = yk_distribution_block(r->next, distributed->rank);
    added.axis[0].begin = yk_max(added.axis[0].begin, r->kept.axis[0].end);
    yk_block *zeros = NULL, *home = r->homes[0];
    if (yk_box_is_empty(&added) || home != distributed->homes[0])
        return YK_OK;
    YK_TRY(yk_distributed_add_staging(distributed, &added, NULL, &zeros));
    YK_TRY(yk_exchange_add(
        r->exchange,
        (yk_transfer){.peer = distributed->rank, .from = {zeros, added}, .to = {home, added}}));
    YK_TRY(yk_exchange_dispatch(r->exchange));
    return yk_distributed_discard_staging(r->exchange->batch, distributed, zeros);
}

static yk_status discard_old_blocks(const reshaping *r)
{
    yk_distributed_array *distributed = r->distributed;
    distributed->storage = YK_CREATED;
    distributed->everywhere.count = 0;
    YK_TRY(yk_distributed_drop_copies(r->exchange->batch, distributed));
    for (int64_t slot = 0; slot < distributed->home_count; slot++) {
        yk_block *old = distributed->homes[slot];
        if (old && old != r->homes[0]) {
            YK_TRY(yk_block_discard(r->exchange->batch, old));
            distributed->homes[slot] = NULL;
        }
    }
    return YK_OK;
}

static yk_status plan_reshaping(const reshaping *r, bool keeps_values)
{
    if (!r->homes)
        return YK_OUT_OF_MEMORY();
    YK_TRY(send_to_new_owners(r));
    YK_TRY(fill_homes(r));
    if (keeps_values)
        YK_TRY(clear_new_rows(r));
    YK_TRY(yk_distributed_outdate(r->distributed, &r->distributed->array->host.box));
    return discard_old_blocks(r);
}

/* Nothing is acquired, so the staging blocks are just the new homes. */
static void adopt(reshaping *r, yk_distribution *distribution)
{
    yk_distributed_array *distributed = r->distributed;
    yk_block **old_homes = distributed->homes;
    const yk_distribution old = distributed->distribution;
    distributed->staging.count = 0;
    distributed->homes = r->homes;
    distributed->home_count = yk_distribution_slots(distribution);
    distributed->distribution = *distribution;
    for (int64_t slot = 0; slot < distributed->home_count; slot++)
        if (distributed->homes[slot])
            distributed->homes[slot]->copies.count = 0;
    r->homes = old_homes;
    *distribution = old;
    yk_ranks *ranks = distributed->array->runtime->ranks;
    for (int index = 0; index < YK_KEPT_NEIGHBOURS; index++)
        ranks->neighbours[index].key = 0;
}

yk_status yk_ranks_reshape(yk_array *array, yk_distribution *distribution, bool keeps_values)
{
    const int64_t length = distribution->shape.extent[0];
    yk_exchange exchange;
    yk_region_map holders = {0};
    reshaping r = {&exchange,       array->distributed,
                   distribution,    yk_box_of_shape(&distribution->shape),
                   array->host.box, NULL};
    r.kept.axis[0].end = keeps_values ? yk_min(r.kept.axis[0].end, length) : 0;
    YK_TRY(yk_ranks_begin_batch(array->runtime, &exchange));
    r.homes = calloc((size_t)yk_distribution_slots(distribution) + 1, sizeof(yk_block *));
    yk_status status = yk_array_holders_for(array, length, &holders);
    if (status == YK_OK)
        status = plan_reshaping(&r, keeps_values);
    if (status == YK_OK) {
        adopt(&r, distribution);
        yk_array_set_length(array, length, &holders);
        /* This was a copy of the array, as the row starts of a CSR access. */
        free(array->host_memory);
        array->host.data = array->host_memory = NULL;
    }
    yk_region_map_free(&holders);
    free(r.homes);
    return yk_ranks_end_batch(array->runtime, &exchange, status, false);
}

/* ---- The description ---- */

yk_status yk_array_holders_for(const yk_array *array, int64_t length, yk_region_map *holders)
{
    yk_array_info info = array->info;
    info.shape.extent[0] = length;
    const yk_box whole = yk_box_of_shape(&info.shape), reach = yk_array_reach(&info),
                 kept = yk_box_intersection(&whole, &array->host.box);
    YK_TRY(yk_region_map_add(holders, &reach, 0));
    YK_TRY(yk_region_map_update(holders, &whole, 0, yk_memory_bit(YK_HOST)));
    YK_EACH(const yk_region, region, array->holders) {
        const yk_box part = yk_box_intersection(&region->box, &kept);
        if (region->bits != yk_memory_bit(YK_HOST) && !yk_box_is_empty(&part))
            YK_TRY(yk_region_map_update(holders, &part, 0, region->bits));
    }
    return YK_OK;
}

void yk_array_set_length(yk_array *array, int64_t length, yk_region_map *holders)
{
    const yk_region_map old = array->holders;
    array->holders = *holders;
    *holders = old;
    array->fetched.count = 0;
    array->info.shape.extent[0] = array->host.box.axis[0].end = length;
    array->author = (yk_authorship){0};
    array->used = true;
    yk_boxes *undefined = &array->provenance.undefined;
    for (size_t index = undefined->count; index-- > 0;) {
        undefined->items[index] = yk_box_intersection(&undefined->items[index], &array->host.box);
        if (yk_box_is_empty(&undefined->items[index]))
            YK_REMOVE(*undefined, index);
    }
    yk_array_note_change(array);
    yk_array_update_rows(array);
    yk_signatures_outdate(&array->runtime->window.signatures, array);
}
