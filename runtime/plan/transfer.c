#include "plan/transfer.h"

#include "model/type.h"
#include "plan/roaming.h"
#include "region/periodic.h"

#include <stdlib.h>

/* Something to do with each part of a box that a search of the holders finds. */
typedef struct request {
    yk_batch *batch;
    yk_array *array;
    int memory;           /* the device in question */
    const int64_t *shift; /* from the array's elements to where the device wants them */
    yk_piece *old_piece;
} request;

typedef yk_status (*part_action)(const request *, const yk_box *part);

static const int64_t no_shift[YK_MAX_AXES];

/* The parts are listed first, since the actions change the holders. */
static yk_status for_each_part(const request *what, const yk_box *box, uint32_t with,
                               uint32_t without, part_action action)
{
    yk_boxes parts = {0};
    yk_status status = yk_region_map_find(&what->array->holders, box, with, without, &parts);
    for (size_t part = 0; status == YK_OK && part < parts.count; part++)
        status = action(what, &parts.items[part]);
    free(parts.items);
    return status;
}

/* The device's worker makes the copy, whichever way it goes. */
static yk_status add_copy(const request *what, yk_piece *from, yk_piece *to, const yk_box *source)
{
    const yk_planner *planner = what->batch->planner;
    const yk_box target = yk_box_shifted(source, what->shift, 1);
    yk_step *step = NULL;
    YK_TRY(yk_batch_add(what->batch, YK_STEP_COPY, yk_device_of(planner->machine, what->memory),
                        &step));
    step->copy = (yk_copy){.from = yk_piece_place(from, source),
                           .to = yk_piece_place(to, &target),
                           .element_size = yk_type_size(what->array->info.type)};
    YK_TRY(yk_piece_use(from, planner, step, source, false));
    YK_TRY(yk_piece_use(to, planner, step, &target, true));
    return yk_region_map_update(&what->array->holders, &target, UINT32_MAX,
                                yk_memory_bit(to->memory));
}

static yk_status download(const request *what, const yk_box *part)
{
    return add_copy(what, what->array->pieces[what->memory], what->array->pieces[YK_HOST], part);
}

static yk_status bring_home(yk_batch *batch, yk_array *array, const yk_box *box)
{
    YK_TRY(yk_plan_flush(batch, array, box));
    for (int memory = YK_HOST + 1; memory < yk_memory_count(batch->planner->machine); memory++) {
        const request what = {.batch = batch, .array = array, .memory = memory, .shift = no_shift};
        if (array->pieces[memory])
            YK_TRY(
                for_each_part(&what, box, yk_memory_bit(memory), yk_memory_bit(YK_HOST), download));
    }
    return YK_OK;
}

/* Devices have separate contexts, so a box goes from one to another through the host's own copy. */
static yk_status upload(const request *what, const yk_box *part)
{
    YK_TRY(bring_home(what->batch, what->array, part));
    return add_copy(what, what->array->pieces[YK_HOST], what->array->pieces[what->memory], part);
}

static yk_status copy_within_piece(const request *what, const yk_box *part)
{
    yk_piece *piece = what->array->pieces[what->memory];
    return add_copy(what, piece, piece, part);
}

static yk_status fill_image(const request *what, const yk_box *part)
{
    const yk_box source = yk_box_shifted(part, what->shift, -1);
    const uint32_t device = yk_memory_bit(what->memory);
    YK_TRY(for_each_part(what, &source, device, 0, copy_within_piece));
    return for_each_part(what, &source, 0, device, upload);
}

yk_status yk_plan_fetch(yk_batch *batch, yk_array *array, int memory, const yk_box *box)
{
    const yk_shape *shape = &array->info.shape;
    const uint32_t device = yk_memory_bit(memory);
    request what = {.batch = batch, .array = array, .memory = memory, .shift = no_shift};
    /* The inside comes first, so that images of it need not cross the bus again. */
    const yk_box whole = yk_box_of_shape(shape), inside = yk_box_intersection(box, &whole);
    if (memory != YK_HOST)
        YK_TRY(for_each_part(&what, &inside, 0, device, upload));
    for (yk_image image = yk_images_of(box, shape); yk_image_next(&image);) {
        what.shift = image.shift;
        if (memory == YK_HOST)
            YK_TRY(bring_home(batch, array, &image.source));
        else if (image.shifted)
            YK_TRY(for_each_part(&what, &image.box, 0, device, fill_image));
    }
    return YK_OK;
}

static yk_status carry_over(const request *what, const yk_box *part)
{
    return add_copy(what, what->old_piece, what->array->pieces[what->memory], part);
}

yk_status yk_plan_grow_piece(yk_batch *batch, yk_array *array, int memory, const yk_box *box)
{
    const request what = {batch, array, memory, no_shift, array->pieces[memory]};
    yk_view view = yk_view_dense(NULL, box);
    view.offset += array->stagger / yk_type_size(array->info.type);
    yk_step *step = NULL;
    YK_TRY(yk_batch_add(batch, YK_STEP_ALLOCATE, yk_device_of(batch->planner->machine, memory),
                        &step));
    YK_TRY(yk_piece_create(memory, &view, yk_array_piece_bytes(array, box), &step->piece));
    array->pieces[memory] = step->piece;
    YK_TRY(yk_piece_record(step->piece, step, box, true));
    if (!what.old_piece)
        return YK_OK;
    YK_TRY(for_each_part(&what, &what.old_piece->view.box, yk_memory_bit(memory), 0, carry_over));
    return yk_batch_free_piece(batch, what.old_piece);
}

yk_status yk_plan_drop_piece(yk_batch *batch, yk_array *array, int memory, bool keep_values)
{
    yk_piece *piece = array->pieces[memory];
    if (!piece)
        return YK_OK;
    const request what = {.batch = batch, .array = array, .memory = memory, .shift = no_shift};
    const uint32_t device = yk_memory_bit(memory);
    const yk_box whole = yk_box_of_shape(&array->info.shape);
    if (keep_values)
        YK_TRY(for_each_part(&what, &whole, device, ~device, download));
    YK_TRY(yk_region_map_update(&array->holders, &piece->view.box, ~device, 0));
    array->pieces[memory] = NULL;
    return yk_batch_free_piece(batch, piece);
}

yk_status yk_plan_host_use(yk_batch *batch, yk_array *array, const yk_box *box, yk_mode mode)
{
    const bool writes = mode & YK_OUT;
    if (mode & YK_IN)
        YK_TRY(bring_home(batch, array, box));
    if (writes)
        YK_TRY(yk_plan_recall(batch, array, box, NULL));
    yk_step *join = NULL;
    YK_TRY(yk_batch_add(batch, YK_STEP_JOIN, YK_ANY_WORKER, &join));
    YK_TRY(yk_piece_await(array->pieces[YK_HOST], batch->planner, join, box, writes));
    return writes ? yk_array_mark_written(array, YK_HOST, box) : YK_OK;
}
