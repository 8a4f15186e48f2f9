#include "plan/late.h"

#include "base/invariant.h"
#include "plan/memory/transfer.h"
#include "plan/roaming.h"

static bool must_share(const yk_luggage *luggage, int kept, int gone)
{
    const yk_footprint *needs = &luggage->needs;
    if (needs->arrays[kept] != needs->arrays[gone])
        return false;
    return (luggage->modes[kept] | luggage->modes[gone]) & YK_OUT
               ? yk_box_overlaps(&needs->boxes[kept], &needs->boxes[gone])
               : yk_box_equal(&needs->boxes[kept], &needs->boxes[gone]);
}

/* Joins need `gone` to an earlier one, and moves the last need into its place. */
static void join_needs(yk_luggage *luggage, int operand_count, int kept, int gone)
{
    yk_footprint *needs = &luggage->needs;
    const int last = --needs->count;
    const yk_box common = yk_box_intersection(&needs->boxes[kept], &needs->boxes[gone]);
    const int64_t named = yk_box_volume(&needs->boxes[kept]) - yk_box_volume(&common);
    needs->boxes[kept] = yk_box_hull(&needs->boxes[kept], &needs->boxes[gone]);
    luggage->overreaches |=
        yk_box_volume(&needs->boxes[kept]) - yk_box_volume(&needs->boxes[gone]) > named;
    luggage->modes[kept] |= luggage->modes[gone] | YK_IN;
    needs->arrays[gone] = needs->arrays[last];
    needs->boxes[gone] = needs->boxes[last];
    luggage->modes[gone] = luggage->modes[last];
    for (int *need = luggage->need_of; need < luggage->need_of + operand_count; need++)
        if (*need == gone)
            *need = kept;
        else if (*need == last)
            *need = gone;
}

static bool join_a_pair(yk_luggage *luggage, int operand_count)
{
    for (int gone = 1; gone < luggage->needs.count; gone++)
        for (int kept = 0; kept < gone; kept++)
            if (must_share(luggage, kept, gone)) {
                join_needs(luggage, operand_count, kept, gone);
                return true;
            }
    return false;
}

void yk_luggage_list(const yk_loop *loop, const yk_range *range, yk_luggage *luggage)
{
    yk_footprint *needs = &luggage->needs;
    needs->count = 0;
    luggage->overreaches = false;
    needs->private_bytes = yk_private_bytes(loop, range);
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        luggage->need_of[index] = -1;
        if (!yk_param_is_array(operand->param))
            continue;
        needs->boxes[needs->count] = yk_operand_hull(operand, range);
        if (yk_box_is_empty(&needs->boxes[needs->count]))
            continue;
        needs->arrays[needs->count] = operand->array;
        luggage->modes[needs->count] =
            (operand->reads ? YK_IN : 0) | (yk_param_writes(operand->param) ? YK_OUT : 0);
        luggage->need_of[index] = needs->count++;
    }
    while (join_a_pair(luggage, loop->operand_count))
        continue;
}

/* A piece that is still there has the newest values: any other write to its box would have recalled
 * it. */
static yk_status pack(yk_batch *batch, yk_array *array, const yk_box *box, yk_mode mode,
                      yk_piece **piece)
{
    *piece = yk_roaming_find(array, box);
    if (!*piece && (mode & YK_IN))
        YK_TRY(yk_plan_fetch(batch, array, YK_HOST, box));
    /* No other piece overlaps one that has been written since its last flush. */
    if ((mode & YK_OUT) && !(*piece && (*piece)->written))
        YK_TRY(yk_plan_recall(batch, array, box, *piece));
    if (*piece)
        return YK_OK;
    YK_TRY(yk_roaming_add(array, box, piece));
    YK_INVARIANT(*piece);
    (*piece)->number = batch->planner->roaming_pieces++;
    return YK_OK;
}

yk_status yk_luggage_pack(yk_batch *batch, yk_luggage *luggage)
{
    const yk_footprint *needs = &luggage->needs;
    for (int need = 0; need < needs->count; need++)
        YK_TRY(yk_plan_trim(batch, needs->arrays[need]));
    for (int need = 0; need < needs->count; need++)
        YK_TRY(pack(batch, needs->arrays[need], &needs->boxes[need], luggage->modes[need],
                    &luggage->pieces[need]));
    return YK_OK;
}

yk_status yk_luggage_hand_over(const yk_planner *planner, const yk_luggage *luggage,
                               yk_command *command)
{
    const yk_footprint *needs = &luggage->needs;
    for (int index = 0; index < command->run.loop->operand_count; index++) {
        const int need = luggage->need_of[index];
        if (need >= 0) {
            command->run.places[index].piece = luggage->pieces[need];
            command->run.places[index].mode = luggage->modes[need];
        }
    }
    for (int need = 0; need < needs->count; need++) {
        const bool writes = luggage->modes[need] & YK_OUT;
        luggage->pieces[need]->written |= writes;
        luggage->pieces[need]->last_use = command->number;
        YK_TRY(yk_piece_use(needs->arrays[need]->pieces[YK_HOST], planner, command,
                            &needs->boxes[need], writes));
        if (writes)
            YK_TRY(yk_array_mark_written(needs->arrays[need], YK_HOST, &needs->boxes[need]));
    }
    return YK_OK;
}
