#include "plan/roaming.h"

/* A handle takes over 4 kB, and every search goes through all of an array's. */
enum {
    MOST_PIECES = 4096
};

yk_piece *yk_roaming_find(const yk_array *array, const yk_box *box)
{
    YK_EACH(yk_piece *const, piece, array->roaming)
        if (yk_box_equal(&(*piece)->view.box, box))
            return *piece;
    return NULL;
}

yk_status yk_roaming_add(yk_array *array, const yk_box *box, yk_piece **piece)
{
    const yk_view home = yk_piece_place(array->pieces[YK_HOST], box).view;
    YK_TRY(YK_RESERVE(array->roaming, array->roaming.count + 1));
    YK_TRY(yk_piece_create(YK_ROAMING, &home, yk_array_info_bytes(&array->info, box), piece));
    return YK_PUSH(array->roaming, *piece);
}

/* A flush writes host memory, so it also waits for the tasks that are still reading the piece
 * there. */
static yk_status flush(yk_batch *batch, yk_array *array, yk_piece *piece)
{
    if (!piece->written)
        return YK_OK;
    yk_command *command = NULL;
    YK_TRY(yk_batch_add(batch, YK_COMMAND_FLUSH, YK_ANY_WORKER, &command));
    command->piece = piece;
    piece->written = false;
    return yk_piece_use(array->pieces[YK_HOST], batch->planner, command, &piece->view.box, true);
}

yk_status yk_plan_flush(yk_batch *batch, yk_array *array, const yk_box *box)
{
    YK_EACH(yk_piece *, piece, array->roaming)
        if (yk_box_overlaps(&(*piece)->view.box, box))
            YK_TRY(flush(batch, array, *piece));
    return YK_OK;
}

/* Even values that nobody wants are flushed. StarPU could otherwise evict them over newer ones. */
static yk_status recall(yk_batch *batch, yk_array *array, size_t index)
{
    YK_TRY(flush(batch, array, array->roaming.items[index]));
    YK_TRY(yk_batch_free_piece(batch, array->roaming.items[index]));
    YK_REMOVE(array->roaming, index);
    return YK_OK;
}

yk_status yk_plan_recall(yk_batch *batch, yk_array *array, const yk_box *box, const yk_piece *kept)
{
    for (size_t index = array->roaming.count; index-- > 0;) {
        const yk_piece *piece = array->roaming.items[index];
        if (piece != kept && yk_box_overlaps(&piece->view.box, box))
            YK_TRY(recall(batch, array, index));
    }
    return YK_OK;
}

yk_status yk_plan_trim(yk_batch *batch, yk_array *array)
{
    while (array->roaming.count > MOST_PIECES) {
        size_t oldest = 0;
        for (size_t index = 1; index < array->roaming.count; index++)
            if (array->roaming.items[index]->last_use < array->roaming.items[oldest]->last_use)
                oldest = index;
        YK_TRY(recall(batch, array, oldest));
    }
    return YK_OK;
}
