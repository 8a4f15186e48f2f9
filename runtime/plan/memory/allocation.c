#include "plan/memory/allocation.h"

#include "base/status.h"

#include <stdlib.h>

yk_status yk_piece_create(int memory, const yk_view *view, int64_t bytes, yk_piece **piece)
{
    *piece = malloc(sizeof **piece);
    if (!*piece)
        return YK_OUT_OF_MEMORY();
    **piece = (yk_piece){
        .memory = memory, .view = *view, .bytes = bytes, .producer = -1, .holders = 1U << YK_HOST};
    return YK_OK;
}

void yk_piece_destroy(yk_piece *piece)
{
    if (!piece)
        return;
    free(piece->allocation);
    yk_uses_free(&piece->uses);
    free(piece);
}

yk_place yk_piece_place(yk_piece *piece, const yk_box *box)
{
    yk_place place = {.piece = piece->memory == YK_HOST ? NULL : piece, .view = piece->view};
    place.view.box = *box;
    return place;
}

static yk_span positions_of(const yk_piece *piece, const yk_box *box)
{
    const int64_t first = yk_view_position(&piece->view, box);
    yk_span positions = {first, first + 1};
    for (int axis = 0; axis < box->rank; axis++)
        positions.end += (yk_span_length(box->axis[axis]) - 1) * piece->view.stride[axis];
    return positions;
}

yk_status yk_piece_await(yk_piece *piece, const yk_planner *planner, yk_command *command,
                         const yk_box *box, bool writes)
{
    return yk_box_is_empty(box) ? YK_OK
                                : yk_uses_await(&piece->uses, planner, command, box,
                                                positions_of(piece, box), writes);
}

yk_status yk_piece_record(yk_piece *piece, yk_command *command, const yk_box *box, bool writes)
{
    return yk_box_is_empty(box)
               ? YK_OK
               : yk_uses_record(&piece->uses, command, box, positions_of(piece, box), writes);
}

yk_status yk_piece_use(yk_piece *piece, const yk_planner *planner, yk_command *command,
                       const yk_box *box, bool writes)
{
    YK_TRY(yk_piece_await(piece, planner, command, box, writes));
    return yk_piece_record(piece, command, box, writes);
}
