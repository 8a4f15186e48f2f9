#include "plan/memory/transfer.h"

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
    yk_piece *source;     /* a peer's piece, or one that is being replaced */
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
    yk_command *command = NULL;
    YK_TRY(yk_batch_add(what->batch, YK_COMMAND_COPY, yk_device_of(planner->machine, what->memory),
                        &command));
    command->copy = (yk_copy){.from = yk_piece_place(from, source),
                              .to = yk_piece_place(to, &target),
                              .element_size = yk_type_size(what->array->info.type)};
    YK_TRY(yk_piece_use(from, planner, command, source, false));
    YK_TRY(yk_piece_use(to, planner, command, &target, true));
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

static yk_status upload(const request *what, const yk_box *part)
{
    YK_TRY(bring_home(what->batch, what->array, part));
    return add_copy(what, what->array->pieces[YK_HOST], what->array->pieces[what->memory], part);
}

static yk_status copy_from_peer(const request *what, const yk_box *part)
{
    return add_copy(what, what->source, what->array->pieces[what->memory], part);
}

/* A box that the device lacks comes straight from a peer if only peers have it, and else through
 * the host's own copy. */
static yk_status obtain(const request *what, const yk_box *box)
{
    const yk_machine *machine = what->batch->planner->machine;
    const uint32_t peers = machine->devices[yk_device_of(machine, what->memory)].peer_memories;
    uint32_t served = yk_memory_bit(what->memory);
    request direct = *what;
    for (int peer = YK_HOST + 1; peers >> peer && peer < YK_MAX_MEMORIES - 1; peer++) {
        direct.source = what->array->pieces[peer];
        if (!(peers & yk_memory_bit(peer)) || !direct.source || peer == what->memory)
            continue;
        YK_TRY(for_each_part(&direct, box, yk_memory_bit(peer), served | yk_memory_bit(YK_HOST),
                             copy_from_peer));
        served |= yk_memory_bit(peer);
    }
    const uint32_t device = yk_memory_bit(what->memory), host = yk_memory_bit(YK_HOST);
    if (served == device)
        return for_each_part(what, box, 0, device, upload);
    /* An image's copy leaves its source's holders as they were, so these two must not meet. */
    YK_TRY(for_each_part(what, box, host, device, upload));
    return for_each_part(what, box, 0, served | host, upload);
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
    return obtain(what, &source);
}

yk_status yk_plan_fetch(yk_batch *batch, yk_array *array, int memory, const yk_box *box)
{
    const yk_shape *shape = &array->info.shape;
    const uint32_t device = yk_memory_bit(memory);
    request what = {.batch = batch, .array = array, .memory = memory, .shift = no_shift};
    /* The inside comes first, so that images of it need not cross the bus again. */
    const yk_box whole = yk_box_of_shape(shape), inside = yk_box_intersection(box, &whole);
    if (memory != YK_HOST)
        YK_TRY(obtain(&what, &inside));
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
    return add_copy(what, what->source, what->array->pieces[what->memory], part);
}

static yk_view piece_view(const yk_array *array, const yk_box *box)
{
    yk_view view = yk_view_dense(NULL, box);
    view.offset += array->stagger / yk_type_size(array->info.type);
    return view;
}

static yk_status add_allocation(yk_batch *batch, int memory, yk_command **command)
{
    return yk_batch_add(batch, YK_COMMAND_ALLOCATE, yk_device_of(batch->planner->machine, memory),
                        command);
}

static yk_status take_over(const request *what, yk_command *allocation, const yk_box *box)
{
    YK_TRY(yk_piece_record(allocation->piece, allocation, box, true));
    if (!what->source)
        return YK_OK;
    YK_TRY(
        for_each_part(what, &what->source->view.box, yk_memory_bit(what->memory), 0, carry_over));
    return yk_batch_free_piece(what->batch, what->source);
}

yk_status yk_plan_grow_piece(yk_batch *batch, yk_array *array, int memory, const yk_box *box)
{
    const request what = {batch, array, memory, no_shift, array->pieces[memory]};
    const yk_view view = piece_view(array, box);
    yk_command *command = NULL;
    YK_TRY(add_allocation(batch, memory, &command));
    YK_TRY(yk_piece_create(memory, &view, yk_array_piece_bytes(array, box), &command->piece));
    array->pieces[memory] = command->piece;
    const yk_status status = take_over(&what, command, box);
    /* The batch will not run, but each piece needs an owner that releases it before its device. */
    if (status != YK_OK) {
        array->pieces[memory] = what.source;
        command->kind = YK_COMMAND_FREE;
    }
    return status;
}

static yk_status empty_piece(yk_batch *batch, yk_array *array, int memory, bool keep_values)
{
    const request what = {.batch = batch, .array = array, .memory = memory, .shift = no_shift};
    const uint32_t device = yk_memory_bit(memory);
    const yk_box whole = yk_box_of_shape(&array->info.shape);
    if (keep_values)
        YK_TRY(for_each_part(&what, &whole, device, ~device, download));
    return yk_region_map_update(&array->holders, &array->pieces[memory]->view.box, ~device, 0);
}

yk_status yk_plan_drop_piece(yk_batch *batch, yk_array *array, int memory, bool keep_values)
{
    yk_piece *piece = array->pieces[memory];
    if (!piece)
        return YK_OK;
    YK_TRY(empty_piece(batch, array, memory, keep_values));
    YK_TRY(yk_batch_free_piece(batch, piece));
    array->pieces[memory] = NULL;
    return YK_OK;
}

yk_status yk_plan_reuse_piece(yk_batch *batch, yk_array *array, int memory, const yk_box *box)
{
    yk_piece *piece = array->pieces[memory];
    yk_command *command = NULL;
    YK_TRY(empty_piece(batch, array, memory, true));
    YK_TRY(add_allocation(batch, memory, &command));
    command->piece = piece;
    YK_TRY(yk_piece_await(piece, batch->planner, command, &piece->view.box, true));
    /* The commands that are planned already have views of their own. */
    yk_uses_forget_all(&piece->uses);
    piece->view = piece_view(array, box);
    return yk_piece_record(piece, command, box, true);
}

yk_status yk_plan_host_use(yk_batch *batch, yk_array *array, const yk_box *box, yk_mode mode)
{
    const bool writes = mode & YK_OUT;
    if (mode & YK_IN)
        YK_TRY(bring_home(batch, array, box));
    if (writes)
        YK_TRY(yk_plan_recall(batch, array, box, NULL));
    yk_command *join = NULL;
    YK_TRY(yk_batch_add(batch, YK_COMMAND_JOIN, YK_ANY_WORKER, &join));
    YK_TRY(yk_piece_await(array->pieces[YK_HOST], batch->planner, join, box, writes));
    return writes ? yk_array_mark_written(array, YK_HOST, box) : YK_OK;
}
