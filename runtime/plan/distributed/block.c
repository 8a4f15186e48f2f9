#include "plan/distributed/block.h"

#include "base/status.h"

#include <stdlib.h>
#include <string.h>

static yk_shape shape_of(const yk_box *box)
{
    yk_shape shape = {.rank = box->rank};
    for (int axis = 0; axis < box->rank; axis++)
        shape.extent[axis] = yk_span_length(box->axis[axis]);
    return shape;
}

/* Takes over `array`, even if it fails. */
static yk_status adopt(const yk_array *like, const yk_box *box, yk_array *array, yk_block **block)
{
    yk_block *made = calloc(1, sizeof *made);
    yk_status status = made ? YK_OK : YK_OUT_OF_MEMORY();
    if (made) {
        *made = (yk_block){.array = array, .box = *box};
        for (int axis = 0; axis < box->rank; axis++)
            made->origin[axis] = box->axis[axis].begin;
        memcpy(array->name, like->name, sizeof array->name);
        array->stagger = like->stagger;
        array->runtime = like->runtime;
        status = yk_block_update_wrapping(made, &like->info);
    }
    if (status == YK_OK) {
        *block = made;
    } else {
        yk_array_free(array);
        free(made);
    }
    return status;
}

yk_status yk_block_create(const yk_array *like, const yk_box *box, yk_block **block)
{
    const yk_shape shape = shape_of(box);
    yk_array *array = NULL;
    YK_TRY(yk_array_allocate(like->info.type, &shape, like->stagger, &array));
    return adopt(like, box, array, block);
}

yk_status yk_block_wrap(const yk_array *like, const yk_view *view, yk_block **block)
{
    const yk_shape shape = shape_of(&view->box);
    yk_view local = *view;
    local.offset = yk_view_position(view, &view->box);
    local.box = yk_box_of_shape(&shape);
    yk_array *array = NULL;
    YK_TRY(yk_array_new(like->info.type, &local, &array));
    return adopt(like, &view->box, array, block);
}

yk_status yk_block_prepare(yk_block *block, const yk_block_hooks *hooks)
{
    if (!hooks->prepare)
        return YK_OK;
    block->hooks = hooks;
    return hooks->prepare(hooks->context, block->array);
}

void yk_block_free(yk_block *block)
{
    free(block->copies.items);
    free(block);
}

yk_status yk_block_discard(yk_batch *batch, yk_block *block)
{
    YK_TRY(yk_batch_free_array(batch, block->array));
    if (block->hooks)
        block->hooks->release(block->hooks->context, block->array);
    yk_block_free(block);
    return YK_OK;
}

yk_status yk_block_update_wrapping(yk_block *block, const yk_array_info *whole)
{
    for (int axis = 0; axis < whole->shape.rank; axis++) {
        const yk_span span = block->box.axis[axis];
        if (whole->periodic[axis] && span.begin == 0 && span.end == whole->shape.extent[axis])
            YK_TRY(yk_array_make_periodic(block->array, axis));
    }
    return YK_OK;
}

bool yk_block_serves(const yk_block *block, const yk_box *box)
{
    for (int axis = 0; axis < box->rank; axis++)
        if (!block->array->info.periodic[axis] &&
            (box->axis[axis].begin < block->box.axis[axis].begin ||
             box->axis[axis].end > block->box.axis[axis].end))
            return false;
    return true;
}

yk_box yk_block_position(const yk_block *block, const yk_periodic_part *period)
{
    yk_box position = period->box;
    for (int axis = 0; axis < position.rank; axis++)
        if (block->array->info.periodic[axis])
            position.axis[axis] = period->source.axis[axis];
    return position;
}

yk_view yk_block_view(const yk_block *block, const yk_box *box)
{
    yk_view view = block->array->host;
    view.box = yk_block_local(block, box);
    return yk_view_shifted(&view, block->origin);
}
