#include "plan/step.h"

#include "base/status.h"
#include "plan/piece.h"

#include <stdlib.h>

yk_status yk_batch_add(yk_batch *batch, yk_step_kind kind, int worker, yk_step **step)
{
    YK_TRY(YK_RESERVE(batch->steps, batch->steps.count + 1));
    *step = calloc(1, sizeof **step);
    if (!*step)
        return YK_OUT_OF_MEMORY();
    (*step)->number = batch->planner->planned++;
    (*step)->kind = kind;
    (*step)->worker = worker;
    batch->steps.items[batch->steps.count++] = *step;
    return YK_OK;
}

yk_status yk_batch_free_piece(yk_batch *batch, yk_piece *piece)
{
    yk_step *step = NULL;
    YK_TRY(yk_batch_add(batch, YK_STEP_FREE, YK_ANY_WORKER, &step));
    step->piece = piece;
    return YK_OK;
}

static void destroy_step(yk_step *step)
{
    if (step->kind == YK_STEP_RUN || step->kind == YK_STEP_COMBINE)
        free(step->run.places);
    if (step->kind == YK_STEP_FREE)
        yk_piece_destroy(step->piece);
    free(step->after.items);
    free(step);
}

void yk_batch_retire(yk_batch *batch)
{
    YK_EACH(yk_step *, step, batch->steps) {
        batch->planner->retired = (*step)->number + 1;
        destroy_step(*step);
    }
    free(batch->steps.items);
    *batch = (yk_batch){.planner = batch->planner};
}

yk_status yk_step_follow(const yk_planner *planner, yk_step *step, yk_step *earlier,
                         uint64_t number)
{
    if (number < planner->retired || earlier == step)
        return YK_OK;
    YK_EACH(yk_step *, known, step->after)
        if (*known == earlier)
            return YK_OK;
    return YK_PUSH(step->after, earlier);
}
