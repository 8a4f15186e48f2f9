#include "plan/distributed/selection.h"

yk_selection yk_selection_of_rows(yk_distributed_array *distributed, yk_row_set *rows)
{
    yk_box box = yk_box_of_shape(&distributed->array->info.shape);
    box.axis[0] = rows && rows->count > 0
                      ? (yk_span){rows->rows[0], rows->rows[rows->count - 1] + 1}
                      : (yk_span){0, 0};
    return (yk_selection){distributed, box, rows};
}

static yk_cell cells_of(const yk_selection *selection, int rank)
{
    return yk_cells_of(&selection->distributed->distribution, &selection->box, rank);
}

/* Gives NULL for another rank's cell. */
static yk_status find_home(const yk_selection *selection, const yk_cell *cell, yk_block **home)
{
    *home = NULL;
    return cell->owner == selection->distributed->rank
               ? yk_distributed_home(selection->distributed, cell, home)
               : YK_OK;
}

/* Completes a transfer with the selection's part of a cell, and adds it unless that is empty. */
static yk_status add(yk_exchange *exchange, const yk_selection *selection, const yk_cell *cell,
                     yk_transfer transfer)
{
    yk_box box = cell->box;
    if (selection->rows) {
        const yk_span listed = yk_row_set_find(selection->rows, box.axis[0]);
        if (listed.begin == listed.end)
            return YK_OK;
        box.axis[0] = (yk_span){selection->rows->rows[listed.begin],
                                selection->rows->rows[listed.end - 1] + 1};
        if (yk_span_length(listed) < yk_span_length(box.axis[0])) {
            transfer.rows = selection->rows;
            transfer.listed = listed;
        }
    }
    transfer.from.box = transfer.to.box = box;
    return yk_exchange_add(exchange, transfer);
}

yk_status yk_selection_transfer(yk_exchange *exchange, const yk_selection *selection, int owner,
                                yk_transfer model)
{
    for (yk_cell cell = cells_of(selection, owner); yk_cell_next(&cell);)
        YK_TRY(add(exchange, selection, &cell, model));
    return YK_OK;
}

yk_status yk_selection_send(yk_exchange *exchange, const yk_selection *theirs, int peer)
{
    for (yk_cell cell = cells_of(theirs, exchange->ranks->rank); yk_cell_next(&cell);) {
        yk_block *home = NULL;
        YK_TRY(find_home(theirs, &cell, &home));
        YK_TRY(add(exchange, theirs, &cell, (yk_transfer){.peer = peer, .from.block = home}));
    }
    return YK_OK;
}

yk_status yk_selection_accept(yk_exchange *exchange, const yk_selection *theirs, int peer,
                              yk_update update)
{
    for (yk_cell cell = cells_of(theirs, exchange->ranks->rank); yk_cell_next(&cell);) {
        yk_block *home = NULL;
        YK_TRY(find_home(theirs, &cell, &home));
        YK_TRY(add(exchange, theirs, &cell,
                   (yk_transfer){.peer = peer, .to.block = home, .update = update}));
    }
    return YK_OK;
}

yk_status yk_selection_fetch(yk_exchange *exchange, const yk_selection *own, yk_block *block,
                             yk_block *earlier)
{
    for (yk_cell cell = cells_of(own, YK_ANY_RANK); yk_cell_next(&cell);) {
        yk_block *home = NULL;
        YK_TRY(find_home(own, &cell, &home));
        yk_block *from = home ? home : earlier;
        if (from != block)
            YK_TRY(add(exchange, own, &cell,
                       (yk_transfer){.peer = from ? exchange->ranks->rank : cell.owner,
                                     .from.block = from,
                                     .to.block = block}));
    }
    return YK_OK;
}

yk_status yk_selection_return(yk_exchange *exchange, const yk_selection *own, const yk_block *block,
                              yk_block *from, yk_update update)
{
    for (yk_cell cell = cells_of(own, YK_ANY_RANK); yk_cell_next(&cell);) {
        yk_block *home = NULL;
        YK_TRY(find_home(own, &cell, &home));
        if (home != block)
            YK_TRY(add(exchange, own, &cell,
                       (yk_transfer){.peer = cell.owner,
                                     .from.block = from,
                                     .to.block = home,
                                     .update = home ? update : (yk_update){0}}));
    }
    return YK_OK;
}

yk_status yk_selection_move(yk_exchange *exchange, const yk_selection *own, yk_block *block,
                            yk_block *to, yk_update update)
{
    for (yk_cell cell = cells_of(own, YK_ANY_RANK); yk_cell_next(&cell);) {
        yk_block *home = NULL;
        YK_TRY(find_home(own, &cell, &home));
        if (home != block)
            YK_TRY(add(exchange, own, &cell,
                       (yk_transfer){.peer = exchange->ranks->rank,
                                     .from.block = block,
                                     .to.block = to,
                                     .update = update}));
    }
    return YK_OK;
}
