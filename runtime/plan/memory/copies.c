#include "plan/memory/copies.h"

#include "base/status.h"
#include "region/periodic.h"

#include <stdlib.h>

/* Something to do with each part of a box that a search of the holders finds. */
typedef struct route {
    const yk_copy_request *request;
    int from;              /* a memory */
    yk_allocation *target; /* NULL for the host */
    const int64_t *shift;  /* from the array's elements to where the target wants them */
} route;

typedef yk_status (*part_action)(const route *, const yk_box *part);

static const int64_t no_shift[YK_MAX_AXES];

/* The parts are listed first, since the actions change the holders. */
static yk_status for_each_part(const route *way, const yk_box *box, uint32_t with, uint32_t without,
                               part_action action)
{
    yk_boxes parts = {0};
    yk_status status =
        yk_region_map_find(&way->request->array->holders, box, with, without, &parts);
    for (size_t part = 0; status == YK_OK && part < parts.count; part++)
        status = action(way, &parts.items[part]);
    free(parts.items);
    return status;
}

/* ---- One copy ---- */

static bool touches(const yk_place *place, int memory, const yk_box *box)
{
    return place->memory == memory && yk_box_overlaps(&place->view.box, box);
}

yk_status yk_await_copy(yk_command *waiter, yk_copy *copy)
{
    YK_TRY(YK_PUSH(copy->waiters, waiter));
    waiter->awaited_copies++;
    return YK_OK;
}

/* A run ends after its returns, and the loop's other chunks have other rows. So only the filling of
 * a larger allocation has to wait for a return. */
yk_status yk_await_copies(yk_command *waiter, const yk_array *array, int memory, const yk_box *box,
                          bool writes)
{
    const bool is_internal = waiter->kind == YK_COMMAND_COPY && yk_copy_is_internal(&waiter->copy);
    const bool in_order = waiter->kind != YK_COMMAND_COPY || is_internal;
    YK_EACH(yk_command *const, each, array->pending_copies) {
        yk_copy *copy = &(*each)->copy;
        if (*each == waiter || (in_order && yk_copy_is_internal(copy)) ||
            (copy->is_return && !is_internal) ||
            !(touches(&copy->to, memory, box) || (writes && touches(&copy->from, memory, box))))
            continue;
        YK_TRY(yk_await_copy(waiter, copy));
    }
    return YK_OK;
}

/* The receiving device's worker makes the copy; for a download, the sending device's. */
static yk_status create_copy(const route *way, yk_allocation *from, const yk_box *source,
                             yk_row_list rows, bool is_return, yk_command **made)
{
    const yk_copy_request *request = way->request;
    yk_array *array = request->array;
    yk_command *owner = request->owner;
    YK_TRY(YK_RESERVE(owner->copies, owner->copies.count + 1));
    YK_TRY(YK_RESERVE(array->pending_copies, array->pending_copies.count + 1));
    yk_command *command = *made = calloc(1, sizeof *command);
    if (!command)
        return YK_OUT_OF_MEMORY();

    const yk_box target = yk_box_shifted(source, way->shift, 1);
    yk_copy *copy = &command->copy;
    *copy = (yk_copy){.from = yk_place_acquire(request->memories, from, array, source),
                      .to = yk_place_acquire(request->memories, way->target, array, &target),
                      .element_size = yk_type_size(array->info.type),
                      .owner = owner,
                      .array = array,
                      .operand = request->operand,
                      .rows = rows,
                      .is_return = is_return};
    command->kind = YK_COMMAND_COPY;
    command->worker =
        yk_device_of(request->memories->machine, way->target ? copy->to.memory : copy->from.memory);
    command->is_prepared = true;
    owner->copies.items[owner->copies.count++] = command;
    command->awaited_copies = is_return; /* which stands for its owner */
    if (is_return)
        owner->run.returns_left++;
    else
        owner->awaited_copies += !yk_copy_is_internal(copy);
    array->pending_copies.items[array->pending_copies.count++] = command;
    yk_memories_note_move(request->memories);

    YK_TRY(yk_await_copies(command, array, copy->from.memory, source, false));
    return yk_await_copies(command, array, copy->to.memory, &target, true);
}

static yk_status add_copy(const route *way, yk_allocation *from, const yk_box *source)
{
    yk_command *made = NULL;
    YK_TRY(create_copy(way, from, source, (yk_row_list){0}, false, &made));
    return yk_region_map_update(&way->request->array->holders, &made->copy.to.view.box, UINT32_MAX,
                                yk_memory_bit(made->copy.to.memory));
}

yk_status yk_plan_row_copy(const yk_copy_request *request, yk_allocation *from, yk_allocation *to,
                           const yk_box *box, yk_row_list rows, bool is_return, yk_command **made)
{
    const route way = {.request = request, .target = to, .shift = no_shift};
    return create_copy(&way, from, box, rows, is_return, made);
}

static yk_status copy_from_device(const route *way, const yk_box *part)
{
    YK_EACH(yk_allocation *const, each, way->request->array->allocations) {
        if ((*each)->memory != way->from || !yk_box_overlaps(&(*each)->view.box, part))
            continue;
        const yk_box source = yk_box_intersection(&(*each)->view.box, part);
        YK_TRY(add_copy(way, *each, &source));
    }
    return YK_OK;
}

/* ---- Fetching ---- */

static yk_status bring_home(const yk_copy_request *request, const yk_box *box)
{
    const uint32_t host = yk_memory_bit(YK_HOST);
    if (yk_region_map_volume(&request->array->holders, box, 0, host) == 0)
        return YK_OK;
    for (route way = {request, YK_HOST + 1, NULL, no_shift};
         way.from < yk_memory_count(request->memories->machine); way.from++)
        YK_TRY(for_each_part(&way, box, yk_memory_bit(way.from), host, copy_from_device));
    return YK_OK;
}

static yk_status upload(const route *way, const yk_box *part)
{
    YK_TRY(bring_home(way->request, part));
    return add_copy(way, NULL, part);
}

/* A box that the device lacks comes straight from a peer if only peers have it, and else through
 * the host's own copy. */
static yk_status obtain(route way, const yk_box *box)
{
    const yk_machine *machine = way.request->memories->machine;
    const int memory = way.target->memory;
    const uint32_t peers = machine->devices[yk_device_of(machine, memory)].peer_memories;
    const uint32_t device = yk_memory_bit(memory), host = yk_memory_bit(YK_HOST);
    uint32_t served = device;
    for (way.from = YK_HOST + 1; way.from < yk_memory_count(machine); way.from++)
        if (peers & ~device & yk_memory_bit(way.from)) {
            YK_TRY(
                for_each_part(&way, box, yk_memory_bit(way.from), served | host, copy_from_device));
            served |= yk_memory_bit(way.from);
        }
    if (served == device)
        return for_each_part(&way, box, 0, device, upload);
    /* Filling a periodic ghost leaves the source's holders as they were, so these two must not
     * meet. */
    YK_TRY(for_each_part(&way, box, host, device, upload));
    return for_each_part(&way, box, 0, served | host, upload);
}

static yk_status fill_periodic_ghost(const route *way, const yk_box *part)
{
    const yk_box source = yk_box_shifted(part, way->shift, -1);
    YK_TRY(for_each_part(way, &source, yk_memory_bit(way->from), 0, copy_from_device));
    return obtain(*way, &source);
}

static yk_status fetch_by_periods(const yk_copy_request *request, yk_allocation *target,
                                  const yk_box *box)
{
    const yk_array *array = request->array;
    const int memory = target ? target->memory : YK_HOST;
    /* The inside comes first, so that its periodic ghosts need not cross the bus again. */
    const yk_box inside = yk_box_intersection(box, &array->host.box);
    route way = {request, memory, target, no_shift};
    if (target)
        YK_TRY(obtain(way, &inside));
    for (yk_periodic_part period = yk_periodic_parts_of(box, &array->info.shape);
         yk_periodic_part_next(&period);) {
        way.shift = period.shift;
        if (!target)
            YK_TRY(bring_home(request, &period.source));
        else if (period.shifted)
            YK_TRY(for_each_part(&way, &period.box, 0, yk_memory_bit(memory), fill_periodic_ghost));
    }
    return YK_OK;
}

static yk_status copy_within_device(const route *way, const yk_box *part)
{
    const yk_box source = yk_box_shifted(part, way->shift, -1);
    return add_copy(way, way->target, &source);
}

/* Whether the box has the whole of an axis, and so the sources of its own ghosts along it. */
static bool has_whole_period(const yk_array *array, const yk_box *box, int axis)
{
    const int64_t extent = array->info.shape.extent[axis];
    const yk_span span = box->axis[axis];
    return span.begin <= 0 && span.begin >= -extent && span.end >= extent && span.end <= 2 * extent;
}

/* Widens a box that the device has to `span`, by copies from the box's own two ends. */
static yk_status wrap_around(const yk_copy_request *request, yk_allocation *target, yk_box *had,
                             int axis, yk_span span)
{
    const int64_t extent = request->array->info.shape.extent[axis];
    for (int side = -1; side <= 1; side += 2) {
        int64_t shift[YK_MAX_AXES] = {0};
        shift[axis] = side * extent;
        const route way = {request, target->memory, target, shift};
        yk_box ghost = *had;
        ghost.axis[axis] = side < 0 ? (yk_span){span.begin, 0} : (yk_span){extent, span.end};
        if (!yk_box_is_empty(&ghost))
            YK_TRY(for_each_part(&way, &ghost, 0, yk_memory_bit(way.from), copy_within_device));
    }
    had->axis[axis] = span;
    return YK_OK;
}

/* The owner's copies from `first` on become one launch, which waits for all that they wait for. */
static yk_status cover_by_first(const yk_copy_request *request, size_t first, const yk_box *inner,
                                const yk_box *outer)
{
    const yk_command_list *copies = &request->owner->copies;
    yk_command *lead = copies->items[first];
    for (size_t index = first + 1; index < copies->count; index++) {
        const yk_copy *copy = &copies->items[index]->copy;
        YK_TRY(yk_await_copies(lead, copy->array, copy->to.memory, &copy->from.view.box, false));
        YK_TRY(yk_await_copies(lead, copy->array, copy->to.memory, &copy->to.view.box, true));
    }
    for (size_t index = first + 1; index < copies->count; index++)
        copies->items[index]->copy.is_covered = true;
    lead->copy.inner = *inner;
    lead->copy.outer = *outer;
    return YK_OK;
}

/* Each copy costs a device a launch. Filled axis by axis, a face brings its edges and corners with
 * it, so a cube's ghosts take 6 copies and not 26. A device's copier makes those 6 at once. */
static yk_status fill_own_ghosts(const yk_copy_request *request, yk_allocation *target,
                                 const yk_box *inner, const yk_box *outer)
{
    const yk_array *array = request->array;
    const yk_machine *machine = request->memories->machine;
    const size_t first = request->owner->copies.count;
    const bool lacks_all =
        yk_region_map_volume(&array->holders, outer, 0, yk_memory_bit(target->memory)) ==
        yk_box_volume(outer) - yk_box_volume(inner);
    yk_box had = *inner;
    for (int axis = outer->rank; axis-- > 0;)
        if (has_whole_period(array, outer, axis))
            YK_TRY(wrap_around(request, target, &had, axis, outer->axis[axis]));
    return lacks_all && request->owner->copies.count > first + 1 &&
                   machine->devices[yk_device_of(machine, target->memory)].has_copier
               ? cover_by_first(request, first, inner, outer)
               : YK_OK;
}

yk_status yk_plan_fetch(const yk_copy_request *request, yk_allocation *target, const yk_box *box)
{
    const yk_array *array = request->array;
    if (yk_region_map_volume(&array->holders, box, 0,
                             yk_memory_bit(target ? target->memory : YK_HOST)) == 0)
        return YK_OK;
    yk_box had = *box;
    for (int axis = 0; target && axis < box->rank; axis++)
        if (has_whole_period(array, box, axis))
            had.axis[axis] = (yk_span){0, array->info.shape.extent[axis]};
    YK_TRY(fetch_by_periods(request, target, &had));
    return target ? fill_own_ghosts(request, target, &had, box) : YK_OK;
}

/* ---- Emptying an allocation ---- */

yk_status yk_plan_carry_over(const yk_copy_request *request, yk_allocation *old,
                             yk_allocation *larger)
{
    const route way = {request, old->memory, larger, no_shift};
    return for_each_part(&way, &old->view.box, yk_memory_bit(old->memory), 0, copy_from_device);
}

yk_status yk_plan_write_back(const yk_copy_request *request, yk_allocation *allocation)
{
    const route way = {request, allocation->memory, NULL, no_shift};
    const uint32_t device = yk_memory_bit(allocation->memory);
    const yk_box inside = yk_box_intersection(&allocation->view.box, &request->array->host.box);
    YK_TRY(for_each_part(&way, &inside, device, ~device, copy_from_device));
    return yk_region_map_update(&request->array->holders, &allocation->view.box, ~device, 0);
}
