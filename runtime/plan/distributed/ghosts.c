#include "plan/distributed/ghosts.h"

#include "base/invariant.h"
#include "base/status.h"
#include "region/set.h"

#include <stdlib.h>

static yk_status move(yk_exchange *exchange, yk_endpoint from, yk_endpoint to,
                      const yk_param *reduction)
{
    return yk_exchange_add(exchange, (yk_transfer){.peer = exchange->ranks->rank,
                                                   .from = from,
                                                   .to = to,
                                                   .update.reduction = reduction});
}

/* Shifts a part of `from` by the offset from `from` to `to`. */
static yk_box translated(const yk_box *part, const yk_box *from, const yk_box *to)
{
    int64_t shift[YK_MAX_AXES];
    for (int axis = 0; axis < part->rank; axis++)
        shift[axis] = to->axis[axis].begin - from->axis[axis].begin;
    return yk_box_shifted(part, shift, 1);
}

/* ---- Choosing a block ---- */

/* A periodic axis that the box covers completely needs no periodic ghosts. */
static yk_box storage_for(const yk_array_info *array, yk_box box)
{
    for (int axis = 0; axis < box.rank; axis++)
        if (array->periodic[axis] && yk_span_length(box.axis[axis]) >= array->shape.extent[axis])
            box.axis[axis] = (yk_span){0, array->shape.extent[axis]};
    return box;
}

/* A halo wider than the margin would otherwise need a ghost buffer as large as the home block. The
 * home block is not widened along its periodic axes. */
static yk_box widened(const yk_block *home, const yk_box *box)
{
    yk_box wider = yk_box_hull(&home->box, box);
    for (int axis = 0; axis < wider.rank; axis++)
        if (home->array->info.periodic[axis])
            wider.axis[axis] = home->box.axis[axis];
    return wider;
}

static yk_status enlarge_home(yk_exchange *exchange, yk_distributed_array *distributed,
                              const yk_box *box)
{
    yk_block *old = distributed->homes[0], *larger = NULL;
    YK_TRY(yk_exchange_catch_up(exchange));
    YK_TRY(YK_RESERVE(distributed->ghost_buffers, distributed->ghost_buffers.count + 1));
    YK_TRY(yk_block_create(distributed->array, box, &larger));
    larger->copies = old->copies;
    old->copies = (yk_boxes){0};
    distributed->homes[0] = larger;
    YK_EACH(yk_row_copy, copy, distributed->row_copies)
        copy->block = copy->block == old ? larger : copy->block;
    distributed->ghost_buffers.items[distributed->ghost_buffers.count++] = old;
    YK_TRY(yk_block_prepare(larger, distributed->hooks));
    const yk_transfer transfer = {.from = {old, old->box}, .to = {larger, old->box}};
    YK_TRY(yk_exchange_message(exchange, YK_COMMAND_MOVE, distributed->rank, &transfer, 1, false));
    YK_TRY(yk_block_discard(exchange->batch, old));
    distributed->ghost_buffers.count--;
    return YK_OK;
}

/* Gives NULL if this rank owns nothing. */
static yk_status make_only_home(yk_distributed_array *distributed, yk_block **home)
{
    const yk_box whole = yk_box_of_shape(&distributed->array->info.shape);
    yk_cell cell = yk_cells_of(&distributed->distribution, &whole, distributed->rank);
    *home = distributed->homes[0];
    return !*home && yk_cell_next(&cell) ? yk_distributed_home(distributed, &cell, home) : YK_OK;
}

static bool has_tiles(const yk_distributed_array *distributed)
{
    return distributed->storage == YK_CREATED &&
           yk_distribution_is_cyclic(&distributed->distribution);
}

static yk_status find_only_home(yk_exchange *exchange, yk_distributed_array *distributed,
                                const yk_box *box, yk_block **found)
{
    yk_block *home = NULL;
    YK_TRY(make_only_home(distributed, &home));
    if (!home)
        return YK_OK;
    const yk_box wider = widened(home, box);
    const bool may_move = distributed->storage == YK_CREATED &&
                          home->claim != exchange->ranks->calls &&
                          distributed->array->acquired.count == 0;
    if (!yk_block_serves(home, box) && may_move &&
        yk_box_volume(&wider) / 3 <= yk_box_volume(&home->box) / 2)
        YK_TRY(enlarge_home(exchange, distributed, &wider));
    *found = yk_block_serves(distributed->homes[0], box) ? distributed->homes[0] : NULL;
    return YK_OK;
}

static yk_status find_tile(yk_distributed_array *distributed, const yk_box *box, yk_block **found)
{
    const yk_box whole = yk_box_of_shape(&distributed->array->info.shape);
    if (!yk_box_contains(&whole, box))
        return YK_OK;
    yk_cell cell = yk_cells_of(&distributed->distribution, box, distributed->rank);
    return yk_cell_next(&cell) && yk_box_equal(&cell.box, box)
               ? yk_distributed_home(distributed, &cell, found)
               : YK_OK;
}

static yk_block *find_ghost_buffer(const yk_distributed_array *distributed, const yk_box *box)
{
    yk_block *smallest = NULL;
    YK_EACH(yk_block *const, ghost_buffer, distributed->ghost_buffers)
        if (yk_block_serves(*ghost_buffer, box) &&
            (!smallest || yk_box_volume(&(*ghost_buffer)->box) < yk_box_volume(&smallest->box)))
            smallest = *ghost_buffer;
    return smallest;
}

static bool holds_copies(const yk_distributed_array *distributed, const yk_block *block)
{
    bool holds = block->copies.count > 0;
    YK_EACH(const yk_row_copy, copy, distributed->row_copies)
        holds |= copy->block == block;
    return holds;
}

/* A few outdated ghost buffers are kept, since a program's transposes will need them again. */
static yk_status add_ghost_buffer(yk_exchange *exchange, yk_distributed_array *distributed,
                                  const yk_box *box, yk_block **ghost_buffer)
{
    int spares = 2;
    for (size_t index = distributed->ghost_buffers.count; index-- > 0;) {
        yk_block *old = distributed->ghost_buffers.items[index];
        YK_INVARIANT(old);
        if (holds_copies(distributed, old) || old->claim == exchange->ranks->calls || spares-- > 0)
            continue;
        YK_TRY(yk_exchange_catch_up(exchange));
        YK_TRY(yk_block_discard(exchange->batch, old));
        YK_REMOVE(distributed->ghost_buffers, index);
    }
    const yk_box storage = storage_for(&distributed->array->info, *box);
    YK_TRY(YK_RESERVE(distributed->ghost_buffers, distributed->ghost_buffers.count + 1));
    YK_TRY(yk_block_create(distributed->array, &storage, ghost_buffer));
    return YK_PUSH(distributed->ghost_buffers, *ghost_buffer);
}

yk_status yk_ghosts_choose(yk_exchange *exchange, yk_distributed_array *distributed,
                           const yk_box *box, yk_block **block)
{
    *block = NULL;
    if (yk_box_is_empty(box)) {
        const yk_box none = {.rank = box->rank};
        if (!distributed->empty_block)
            YK_TRY(yk_block_create(distributed->array, &none, &distributed->empty_block));
        *block = distributed->empty_block;
        return YK_OK;
    }
    YK_TRY(has_tiles(distributed) ? find_tile(distributed, box, block)
                                  : find_only_home(exchange, distributed, box, block));
    const bool is_ghost = !*block;
    if (is_ghost && !(*block = find_ghost_buffer(distributed, box)))
        YK_TRY(add_ghost_buffer(exchange, distributed, box, block));
    /* Many a copy is needed once, and pinning it would wait for the device. */
    else if (!(*block)->hooks && !distributed->used_by_tasks && is_ghost &&
             (*block)->claim != exchange->ranks->calls)
        YK_TRY(yk_block_prepare(*block, distributed->hooks));
    (*block)->claim = exchange->ranks->calls;
    return YK_OK;
}

yk_status yk_ghosts_make_room(yk_exchange *exchange, yk_distributed_array *distributed,
                              const yk_box *box)
{
    yk_block *home = NULL;
    if (yk_box_is_empty(box))
        return YK_OK;
    if (!has_tiles(distributed))
        YK_TRY(make_only_home(distributed, &home));
    if (home && yk_block_serves(home, box))
        return YK_OK;
    /* The next index may reach a little further. */
    const int64_t slack = yk_span_length(box->axis[0]) / 8;
    yk_box room = *box;
    room.axis[0] =
        (yk_span){yk_max(box->axis[0].begin - slack, 0),
                  yk_min(box->axis[0].end + slack, distributed->array->info.shape.extent[0])};
    if (home && distributed->storage == YK_CREATED) {
        room = widened(home, &room);
        return enlarge_home(exchange, distributed, &room);
    }
    yk_block *ghost_buffer = find_ghost_buffer(distributed, box);
    if (ghost_buffer)
        return YK_OK;
    YK_TRY(add_ghost_buffer(exchange, distributed, &room, &ghost_buffer));
    ghost_buffer->claim = exchange->ranks->calls;
    return YK_OK;
}

/* ---- Between ranks ---- */

/* Finds the parts of `box` that are in neither `everywhere` nor `had`, which is one side of a ghost
 * table. Both ranks call this with the same arguments, and so cut the box identically. */
static yk_status find_missing(const yk_distributed_array *distributed, yk_boxes *had,
                              const yk_box *box, bool kept, yk_boxes *missing)
{
    YK_TRY(yk_set_difference(missing, box, &distributed->everywhere));
    YK_TRY(yk_set_remove_all(missing, had));
    return kept && missing->count > 0 ? yk_set_add(had, box) : YK_OK;
}

static yk_status send_cell(yk_exchange *exchange, yk_distributed_array *distributed, int peer,
                           const yk_cell *cell, bool kept, yk_boxes *missing)
{
    yk_ghost_table *table = NULL;
    yk_block *home = NULL;
    YK_TRY(yk_distributed_ghost_table(distributed, peer, &table));
    YK_TRY(find_missing(distributed, &table->sent, &cell->box, kept, missing));
    YK_TRY(yk_distributed_home(distributed, cell, &home));
    YK_EACH(const yk_box, part, *missing)
        YK_TRY(yk_exchange_add(exchange, (yk_transfer){.peer = peer, .from = {home, *part}}));
    return YK_OK;
}

yk_status yk_ghosts_send(yk_exchange *exchange, yk_distributed_array *distributed, int peer,
                         const yk_box *box, bool kept)
{
    yk_boxes missing = {0};
    yk_status status = YK_OK;
    for (yk_periodic_part period = yk_periodic_parts_of(box, &distributed->array->info.shape);
         yk_periodic_part_next(&period);)
        for (yk_cell cell =
                 yk_cells_of(&distributed->distribution, &period.source, distributed->rank);
             status == YK_OK && yk_cell_next(&cell);)
            status = send_cell(exchange, distributed, peer, &cell, kept, &missing);
    free(missing.items);
    return status;
}

static yk_status receive_cell(yk_exchange *exchange, yk_distributed_array *distributed,
                              yk_block *block, const yk_periodic_part *period, const yk_cell *cell,
                              bool kept, yk_boxes *missing)
{
    const yk_box position = yk_block_position(block, period);
    yk_ghost_table *table = NULL;
    YK_TRY(yk_distributed_ghost_table(distributed, cell->owner, &table));
    YK_TRY(find_missing(distributed, &table->received, &cell->box, kept, missing));
    YK_EACH(const yk_box, part, *missing) {
        const yk_box target = translated(part, &period->source, &position);
        YK_TRY(
            yk_exchange_add(exchange, (yk_transfer){.peer = cell->owner, .to = {block, target}}));
        YK_TRY(yk_set_add(&block->copies, &target));
    }
    return YK_OK;
}

yk_status yk_ghosts_receive(yk_exchange *exchange, yk_distributed_array *distributed,
                            yk_block *block, const yk_box *box, bool kept)
{
    yk_boxes missing = {0};
    yk_status status = YK_OK;
    for (yk_periodic_part period = yk_periodic_parts_of(box, &distributed->array->info.shape);
         yk_periodic_part_next(&period);)
        for (yk_cell cell = yk_cells_of(&distributed->distribution, &period.source, YK_ANY_RANK);
             status == YK_OK && yk_cell_next(&cell);)
            if (cell.owner != distributed->rank)
                status = receive_cell(exchange, distributed, block, &period, &cell, kept, &missing);
    free(missing.items);
    return status;
}

/* ---- Within a rank ---- */

typedef struct filling {
    yk_exchange *exchange;
    yk_distributed_array *distributed;
    yk_block *block;
    yk_box source, position; /* one cell's part: in the array, and in the block */
    yk_boxes lacking;        /* in the array's indices */
} filling;

static yk_status copy_part(filling *job, yk_block *from, const yk_box *part, const yk_box *at)
{
    return move(job->exchange, (yk_endpoint){from, *at},
                (yk_endpoint){job->block, translated(part, &job->source, &job->position)}, NULL);
}

static yk_status copy_from_block(filling *job, yk_block *other)
{
    for (size_t index = 0; other && index < other->copies.count && job->lacking.count > 0; index++)
        for (yk_periodic_part period = yk_periodic_parts_of(&other->copies.items[index],
                                                            &job->distributed->array->info.shape);
             yk_periodic_part_next(&period);) {
            YK_EACH(const yk_box, lacking, job->lacking) {
                const yk_box part = yk_box_intersection(lacking, &period.source);
                const yk_box at = yk_box_shifted(&part, period.shift, 1);
                if (!yk_box_is_empty(&part))
                    YK_TRY(copy_part(job, other, &part, &at));
            }
            YK_TRY(yk_set_remove(&job->lacking, &period.source));
        }
    return YK_OK;
}

static yk_status copy_from_ghosts(filling *job)
{
    YK_TRY(copy_from_block(job,
                           job->distributed->home_count == 1 ? job->distributed->homes[0] : NULL));
    YK_EACH(yk_block *, ghost_buffer, job->distributed->ghost_buffers)
        YK_TRY(copy_from_block(job, *ghost_buffer));
    return job->lacking.count == 0
               ? YK_OK
               : YK_FAIL(YK_ERROR_RANKS,
                         "this rank has lost its copy of %s, which is a fault in Yoke",
                         yk_box_format(&job->lacking.items[0]).text);
}

static yk_status fill_cell(filling *job, const yk_cell *cell)
{
    yk_block *home = NULL;
    if (cell->owner == job->distributed->rank)
        YK_TRY(yk_distributed_home(job->distributed, cell, &home));
    if (home == job->block && yk_box_equal(&job->source, &job->position))
        return YK_OK;
    YK_TRY(yk_set_difference(&job->lacking, &job->position, &job->block->copies));
    if (job->lacking.count == 0)
        return YK_OK;
    YK_EACH(yk_box, part, job->lacking) {
        *part = translated(part, &job->position, &job->source);
        if (home)
            YK_TRY(copy_part(job, home, part, part));
    }
    if (!home)
        YK_TRY(copy_from_ghosts(job));
    return yk_set_add(&job->block->copies, &job->position);
}

yk_status yk_ghosts_fill(yk_exchange *exchange, yk_distributed_array *distributed, yk_block *block,
                         const yk_box *box)
{
    filling job = {.exchange = exchange, .distributed = distributed, .block = block};
    yk_status status = YK_OK;
    for (yk_periodic_part period = yk_periodic_parts_of(box, &distributed->array->info.shape);
         yk_periodic_part_next(&period);) {
        const yk_box position = yk_block_position(block, &period);
        for (yk_cell cell = yk_cells_of(&distributed->distribution, &period.source, YK_ANY_RANK);
             status == YK_OK && yk_cell_next(&cell);) {
            job.source = cell.box;
            job.position = translated(&cell.box, &period.source, &position);
            status = fill_cell(&job, &cell);
        }
    }
    free(job.lacking.items);
    return status;
}

/* ---- After a write ---- */

static yk_status copy_to_home(yk_exchange *exchange, yk_distributed_array *distributed,
                              yk_block *block, const yk_cell *cell, const yk_param *reduction,
                              bool *is_home)
{
    yk_block *home = NULL;
    YK_TRY(yk_distributed_home(distributed, cell, &home));
    *is_home = home == block;
    return *is_home ? YK_OK
                    : move(exchange, (yk_endpoint){block, cell->box},
                           (yk_endpoint){home, cell->box}, reduction);
}

static yk_status return_cell(yk_exchange *exchange, yk_distributed_array *distributed,
                             yk_block *block, const yk_cell *cell, bool kept)
{
    bool is_home = false;
    yk_ghost_table *table = NULL;
    if (cell->owner == distributed->rank) {
        YK_TRY(copy_to_home(exchange, distributed, block, cell, NULL, &is_home));
    } else {
        YK_TRY(yk_exchange_add(exchange,
                               (yk_transfer){.peer = cell->owner, .from = {block, cell->box}}));
        YK_TRY(yk_distributed_ghost_table(distributed, cell->owner, &table));
        if (kept)
            YK_TRY(yk_set_add(&table->received, &cell->box));
    }
    return is_home ? YK_OK : yk_set_add(&block->copies, &cell->box);
}

yk_status yk_ghosts_return(yk_exchange *exchange, yk_distributed_array *distributed,
                           yk_block *block, const yk_box *box, bool kept)
{
    for (yk_cell cell = yk_cells_of(&distributed->distribution, box, YK_ANY_RANK);
         yk_cell_next(&cell);)
        YK_TRY(return_cell(exchange, distributed, block, &cell, kept));
    return YK_OK;
}

yk_status yk_ghosts_accept(yk_exchange *exchange, yk_distributed_array *distributed, int peer,
                           const yk_box *box, bool kept)
{
    for (yk_cell cell = yk_cells_of(&distributed->distribution, box, distributed->rank);
         yk_cell_next(&cell);) {
        yk_block *home = NULL;
        yk_ghost_table *table = NULL;
        YK_TRY(yk_distributed_home(distributed, &cell, &home));
        YK_TRY(yk_exchange_add(exchange, (yk_transfer){.peer = peer, .to = {home, cell.box}}));
        YK_TRY(yk_distributed_ghost_table(distributed, peer, &table));
        if (kept)
            YK_TRY(yk_set_add(&table->sent, &cell.box));
    }
    return YK_OK;
}

yk_status yk_ghosts_keep_own(yk_exchange *exchange, yk_distributed_array *distributed,
                             yk_block *block, const yk_box *box, const yk_param *reduction)
{
    bool is_home = false;
    for (yk_cell cell = yk_cells_of(&distributed->distribution, box, distributed->rank);
         yk_cell_next(&cell);)
        YK_TRY(copy_to_home(exchange, distributed, block, &cell, reduction, &is_home));
    return YK_OK;
}
