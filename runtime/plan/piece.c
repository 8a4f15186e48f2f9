#include "plan/piece.h"

#include "base/status.h"

#include <stdlib.h>

yk_status yk_piece_create(int memory, const yk_view *view, int64_t bytes, yk_piece **piece)
{
    *piece = malloc(sizeof **piece);
    if (!*piece)
        return YK_OUT_OF_MEMORY();
    **piece = (yk_piece){.memory = memory, .view = *view, .bytes = bytes, .producer = -1};
    return YK_OK;
}

void yk_piece_destroy(yk_piece *piece)
{
    if (!piece)
        return;
    free(piece->uses.items);
    free(piece->details.items);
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

static bool may_meet(const yk_use *use, yk_span positions)
{
    return (use->positions.begin < positions.end) & (positions.begin < use->positions.end);
}

static void forget(yk_piece *piece, size_t index)
{
    YK_REMOVE(piece->uses, index);
    YK_REMOVE(piece->details, index);
}

yk_status yk_piece_await(yk_piece *piece, const yk_planner *planner, yk_step *step,
                         const yk_box *box, bool writes)
{
    if (yk_box_is_empty(box))
        return YK_OK;
    const yk_span positions = positions_of(piece, box);
    const uint64_t retired = planner->retired;
    for (size_t index = piece->uses.count; index-- > 0;) {
        const yk_use *use = &piece->uses.items[index];
        const yk_use_detail *detail = &piece->details.items[index];
        if (use->number < retired)
            forget(piece, index);
        else if (may_meet(use, positions) && (writes || use->writes) &&
                 yk_box_overlaps(&detail->box, box))
            YK_TRY(yk_step_follow(planner, step, detail->step, use->number));
    }
    return YK_OK;
}

yk_status yk_piece_record(yk_piece *piece, yk_step *step, const yk_box *box, bool writes)
{
    if (yk_box_is_empty(box))
        return YK_OK;
    const yk_span positions = positions_of(piece, box);
    /* Whatever conflicts with a use that this write covers conflicts with the write too. */
    for (size_t index = piece->uses.count; writes && index-- > 0;)
        if (may_meet(&piece->uses.items[index], positions) &&
            yk_box_contains(box, &piece->details.items[index].box))
            forget(piece, index);
    YK_TRY(YK_RESERVE(piece->uses, piece->uses.count + 1));
    YK_TRY(YK_PUSH(piece->details, ((yk_use_detail){*box, step})));
    return YK_PUSH(piece->uses, ((yk_use){positions, step->number, writes}));
}

yk_status yk_piece_use(yk_piece *piece, const yk_planner *planner, yk_step *step, const yk_box *box,
                       bool writes)
{
    YK_TRY(yk_piece_await(piece, planner, step, box, writes));
    return yk_piece_record(piece, step, box, writes);
}
