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
    if (piece)
        free(piece->uses.items);
    free(piece);
}

yk_place yk_piece_place(yk_piece *piece, const yk_box *box)
{
    yk_place place = {.piece = piece->memory == YK_HOST ? NULL : piece, .view = piece->view};
    place.view.box = *box;
    return place;
}

yk_status yk_piece_await(yk_piece *piece, const yk_planner *planner, yk_step *step,
                         const yk_box *box, bool writes)
{
    for (size_t index = piece->uses.count; index-- > 0;) {
        const yk_use *use = &piece->uses.items[index];
        if (use->number < planner->retired)
            YK_REMOVE(piece->uses, index);
        else if ((writes || use->writes) && yk_box_overlaps(&use->box, box))
            YK_TRY(yk_step_follow(planner, step, use->step, use->number));
    }
    return YK_OK;
}

yk_status yk_piece_record(yk_piece *piece, yk_step *step, const yk_box *box, bool writes)
{
    if (yk_box_is_empty(box))
        return YK_OK;
    /* Whatever conflicts with a use that this write covers conflicts with the write too. */
    for (size_t index = piece->uses.count; writes && index-- > 0;)
        if (yk_box_contains(box, &piece->uses.items[index].box))
            YK_REMOVE(piece->uses, index);
    return YK_PUSH(piece->uses, ((yk_use){*box, step, step->number, writes}));
}

yk_status yk_piece_use(yk_piece *piece, const yk_planner *planner, yk_step *step, const yk_box *box,
                       bool writes)
{
    YK_TRY(yk_piece_await(piece, planner, step, box, writes));
    return yk_piece_record(piece, step, box, writes);
}
