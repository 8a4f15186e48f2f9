#include "plan/memory/allocation.h"

#include "base/status.h"
#include "plan/memory/copies.h"
#include "plan/memory/footprint.h"
#include "plan/memory/listed_rows.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    /* A GPU stalls for every allocation, so an array of at most this part of its memory gets room
     * for all of itself. Tasks come to any tile in the end, and so get that room sooner. */
    WHOLE_FOR_LOOPS = 128,
    WHOLE_FOR_TASKS = 8,
    /* With nothing left to evict, a driver that has refused this often is believed. */
    MOST_REFUSALS = 4
};

/* ---- One allocation ---- */

static void unlist(yk_device_memory *device, yk_allocation *allocation)
{
    *(allocation->older ? &allocation->older->newer : &device->oldest) = allocation->newer;
    *(allocation->newer ? &allocation->newer->older : &device->newest) = allocation->older;
}

static void list_as_newest(yk_memories *memories, yk_allocation *allocation)
{
    yk_device_memory *device = &memories->devices[allocation->memory];
    allocation->last_use = memories->clock;
    allocation->older = device->newest;
    allocation->newer = NULL;
    *(device->newest ? &device->newest->newer : &device->oldest) = allocation;
    device->newest = allocation;
}

static void free_if_unused(yk_memories *memories, yk_allocation *allocation)
{
    if (!allocation->evicted || allocation->users > 0)
        return;
    yk_device_memory *device = &memories->devices[allocation->memory];
    device->bytes -= allocation->bytes;
    device->evicted_bytes -= allocation->bytes;
    memories->allocator.deallocate(memories->allocator.context, allocation->memory,
                                   allocation->view.data);
    free(allocation);
}

/* Takes the allocation from its array, whatever it holds. */
static void discard(yk_memories *memories, yk_allocation *allocation)
{
    yk_array *array = allocation->array;
    for (size_t index = array->allocations.count; index-- > 0;)
        if (array->allocations.items[index] == allocation)
            YK_REMOVE(array->allocations, index);
    yk_forget_fetched_rows(array, yk_memory_bit(allocation->memory), &allocation->view.box);
    unlist(&memories->devices[allocation->memory], allocation);
    memories->devices[allocation->memory].evicted_bytes += allocation->bytes;
    allocation->evicted = true;
    yk_memories_note_move(memories);
    free_if_unused(memories, allocation);
}

/* The array has room for it, but does not list it yet. `*refused` tells whose failure it is. */
static yk_status create(yk_memories *memories, yk_array *array, int memory, const yk_box *box,
                        yk_allocation **made, bool *refused)
{
    YK_TRY(YK_RESERVE(array->allocations, array->allocations.count + 1));
    yk_allocation *allocation = malloc(sizeof *allocation);
    if (!allocation)
        return YK_OUT_OF_MEMORY();
    *allocation = (yk_allocation){.array = array,
                                  .memory = memory,
                                  .view = yk_view_dense(NULL, box),
                                  .bytes = yk_array_allocation_bytes(array, box)};
    allocation->view.offset += array->stagger / yk_type_size(array->info.type);
    const yk_status status = memories->allocator.allocate(
        memories->allocator.context, memory, allocation->bytes, &allocation->view.data);
    *refused = status != YK_OK;
    if (*refused) {
        const yk_machine *machine = memories->machine;
        yk_fail(status, "allocating %" PRId64 " bytes on %s: %s", allocation->bytes,
                machine->devices[yk_device_of(machine, memory)].name, yk_error_message());
        free(allocation);
        return status;
    }
    memories->devices[memory].bytes += allocation->bytes;
    list_as_newest(memories, allocation);
    *made = allocation;
    return YK_OK;
}

yk_allocation *yk_allocation_find(const yk_array *array, int memory, const yk_box *box)
{
    YK_EACH(yk_allocation *const, each, array->allocations)
        if ((*each)->memory == memory && yk_box_contains(&(*each)->view.box, box))
            return *each;
    return NULL;
}

static yk_allocation *find_overlap(const yk_array *array, int memory, const yk_box *box)
{
    YK_EACH(yk_allocation *const, each, array->allocations)
        if ((*each)->memory == memory && yk_box_overlaps(&(*each)->view.box, box))
            return *each;
    return NULL;
}

yk_place yk_place_acquire(yk_memories *memories, yk_allocation *allocation, const yk_array *array,
                          const yk_box *box)
{
    if (!allocation)
        return yk_array_host_place(array, box);
    allocation->users++;
    memories->devices[allocation->memory].users++;
    yk_place place = {allocation, allocation->memory, allocation->view};
    place.view.box = *box;
    return place;
}

void yk_place_release(yk_memories *memories, const yk_place *place)
{
    if (!place->allocation)
        return;
    place->allocation->users--;
    memories->devices[place->memory].users--;
    free_if_unused(memories, place->allocation);
}

void yk_allocations_free(yk_memories *memories, yk_array *array)
{
    while (array->allocations.count > 0)
        discard(memories, array->allocations.items[0]);
}

/* ---- Choosing boxes ---- */

/* One attempt to give a run its allocations. */
typedef struct reservation {
    yk_memories *memories;
    const yk_run *run;
    yk_command *owner;
    int memory;
    const yk_device *device;
    yk_footprint needs;
    bool must_wait;
} reservation;

/* The part of an array that the scheduler may give this device later. */
static yk_box outlook_of(const yk_run *run, const yk_array *array, yk_box box)
{
    const yk_loop *loop = run->loop;
    const yk_box all = yk_range_numbers(&loop->range);
    yk_box numbers = run->chunk.box;
    numbers.axis[loop->split_axis] = run->chunk.outlook;
    numbers = yk_box_intersection(&numbers, &all);
    for (int index = 0; !yk_box_is_empty(&numbers) && index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (operand->array != array || operand->access.function)
            continue;
        const yk_range range = yk_range_part(&loop->range, &numbers);
        const yk_box later = yk_operand_hull(operand, &range);
        box = yk_box_hull(&box, &later);
    }
    return box;
}

/* Slack lets a split shift without a new allocation. The box takes in every allocation that it
 * meets, so allocations only grow, and they settle. `*bytes` gets the size of all of these. */
static yk_box roomy_box(const reservation *work, int slot, int64_t *bytes)
{
    const yk_array *array = work->needs.arrays[slot];
    const bool is_task = work->run->placement != NULL;
    yk_box box = outlook_of(work->run, array, work->needs.boxes[slot]);
    if ((uint64_t)yk_array_allocation_bytes(array, &array->host.box) <=
        work->device->info.memory_bytes / (is_task ? WHOLE_FOR_TASKS : WHOLE_FOR_LOOPS))
        box = yk_box_hull(&box, &array->host.box);
    for (int axis = 0; axis < box.rank && (!is_task || find_overlap(array, work->memory, &box));
         axis++) {
        yk_span *span = &box.axis[axis];
        const int64_t slack = yk_max(2, yk_span_length(*span) / 8);
        span->begin = yk_min(span->begin, yk_max(0, span->begin - slack));
        const int64_t limit = array->info.shape.extent[axis] + (axis == 0 ? array->spare_rows : 0);
        span->end = yk_max(span->end, yk_min(limit, span->end + slack));
    }
    for (int64_t before = -1; before != yk_box_volume(&box);) {
        before = yk_box_volume(&box);
        *bytes = 0;
        YK_EACH(yk_allocation *const, each, array->allocations)
            if ((*each)->memory == work->memory && yk_box_overlaps(&(*each)->view.box, &box)) {
                box = yk_box_hull(&box, &(*each)->view.box);
                *bytes += (*each)->bytes;
            }
    }
    *bytes = yk_saturating_sum(*bytes, yk_array_allocation_bytes(array, &box));
    return box;
}

static yk_allocation *serving(const reservation *work, int slot)
{
    return yk_allocation_find(work->needs.arrays[slot], work->memory, &work->needs.boxes[slot]);
}

/* Whether the allocations that serve the run fit its device together with the missing ones. */
static bool fits(const reservation *work, bool with_slack)
{
    int64_t total = yk_workspace_bytes(&work->needs, work->device);
    for (int slot = 0; slot < work->needs.count; slot++) {
        const yk_allocation *present = serving(work, slot);
        int64_t bytes =
            present ? present->bytes
                    : yk_array_allocation_bytes(work->needs.arrays[slot], &work->needs.boxes[slot]);
        if (!present && with_slack) {
            const yk_box box = roomy_box(work, slot, &bytes);
            if ((uint64_t)yk_array_allocation_bytes(work->needs.arrays[slot], &box) >
                work->device->largest_buffer)
                return false;
        }
        total = yk_saturating_sum(total, bytes);
    }
    return (uint64_t)total <= work->device->info.memory_bytes;
}

/* ---- Making room. Every wait here is for work in flight, which needs no further memory. ---- */

static yk_status evict(reservation *work, yk_allocation *allocation)
{
    work->must_wait |= allocation->users > 0;
    if (allocation->users > 0)
        return YK_OK;
    const yk_copy_request request = {work->memories, work->owner, allocation->array, -1};
    const yk_status status = yk_plan_write_back(&request, allocation);
    yk_array_update_rows(allocation->array);
    discard(work->memories, allocation);
    return status;
}

static yk_allocation *least_recently_used(const reservation *work)
{
    yk_allocation *oldest = work->memories->devices[work->memory].oldest;
    while (oldest && (oldest->users > 0 || oldest->last_use == work->memories->clock))
        oldest = oldest->newer;
    return oldest;
}

/* With nothing in flight and nothing to evict, it leaves the last word to the driver. */
static yk_status make_room(reservation *work, int64_t bytes)
{
    const yk_device_memory *device = &work->memories->devices[work->memory];
    const int64_t most = (int64_t)work->device->info.memory_bytes -
                         yk_workspace_bytes(&work->needs, work->device) - bytes;
    for (yk_allocation *victim = NULL;
         device->bytes - device->evicted_bytes > most && (victim = least_recently_used(work));)
        YK_TRY(evict(work, victim));
    work->must_wait |= device->bytes > most && device->users > 0;
    return YK_OK;
}

/* The driver has less memory than it claimed. */
static yk_status recover_from_refusal(reservation *work, yk_status refusal)
{
    yk_device_memory *device = &work->memories->devices[work->memory];
    yk_allocation *victim = least_recently_used(work);
    if (victim)
        YK_TRY(evict(work, victim));
    work->must_wait = device->users > 0;
    return victim || work->must_wait || ++device->refusals < MOST_REFUSALS ? YK_OK : refusal;
}

static yk_status add_allocation(reservation *work, yk_array *array, const yk_box *box)
{
    yk_allocation *made = NULL;
    bool refused = false;
    YK_TRY(make_room(work, yk_array_allocation_bytes(array, box)));
    if (work->must_wait)
        return YK_OK;
    yk_status status = create(work->memories, array, work->memory, box, &made, &refused);
    if (status != YK_OK)
        return refused ? recover_from_refusal(work, status) : status;
    const yk_copy_request request = {work->memories, work->owner, array, -1};
    for (yk_allocation *old = NULL; (old = find_overlap(array, work->memory, box));) {
        if (status == YK_OK)
            status = yk_plan_carry_over(&request, old, made);
        discard(work->memories, old);
    }
    array->allocations.items[array->allocations.count++] = made;
    return status;
}

/* Returns the first slot that no allocation serves, or -1. The others become the newest. */
static int touch_served(const reservation *work)
{
    int missing = -1;
    for (int slot = work->needs.count; slot-- > 0;) {
        yk_allocation *present = serving(work, slot);
        missing = present ? missing : slot;
        if (present) {
            unlist(&work->memories->devices[work->memory], present);
            list_as_newest(work->memories, present);
        }
    }
    return missing;
}

static yk_allocation *find_oversized(const reservation *work)
{
    for (int slot = 0; slot < work->needs.count; slot++) {
        yk_allocation *present = serving(work, slot);
        if (present && !yk_box_equal(&present->view.box, &work->needs.boxes[slot]))
            return present;
    }
    return NULL;
}

/* Takes one step towards serving `slot`: an eviction or an allocation. Once a run has had to do
 * without slack it gets none, or it might make and evict the same roomy allocation for ever. */
static yk_status serve(reservation *work, int slot)
{
    yk_array *array = work->needs.arrays[slot];
    const yk_box *need = &work->needs.boxes[slot];
    yk_device_memory *device = &work->memories->devices[work->memory];
    const int refusals = device->refusals;
    device->is_tight = device->is_tight || refusals > 0 || !fits(work, true);
    if (!device->is_tight) {
        int64_t bytes = 0;
        const yk_box box = roomy_box(work, slot, &bytes);
        return add_allocation(work, array, &box);
    }
    yk_allocation *obstacle = find_overlap(array, work->memory, need);
    if (!obstacle && (refusals > 1 || !fits(work, false)))
        obstacle = find_oversized(work);
    return obstacle ? evict(work, obstacle) : add_allocation(work, array, need);
}

static void begin(reservation *work, yk_memories *memories, const yk_run *run, int memory)
{
    work->memories = memories;
    work->run = run;
    work->memory = memory;
    work->device = &memories->machine->devices[yk_device_of(memories->machine, memory)];
    work->must_wait = false;
    yk_footprint_of_run(run, &work->needs);
    memories->clock++;
}

yk_status yk_allocations_reserve(yk_memories *memories, yk_command *run, bool *ready)
{
    reservation work;
    begin(&work, memories, &run->run, run->run.memory);
    work.owner = run;
    for (int slot = 0; !work.must_wait && (slot = touch_served(&work)) >= 0;)
        YK_TRY(serve(&work, slot));
    /* For the workspace, even if all the arrays are there. */
    if (!work.must_wait)
        YK_TRY(make_room(&work, 0));
    *ready = !work.must_wait;
    if (*ready) {
        memories->devices[work.memory].refusals = 0;
        memories->devices[work.memory].is_tight = false;
    }
    return YK_OK;
}

bool yk_allocations_take_refusal(yk_memories *memories, int memory)
{
    yk_device_memory *device = &memories->devices[memory];
    const bool refused = device->refusals >= MOST_REFUSALS;
    device->refusals = 0;
    device->is_tight = false;
    return refused;
}

yk_status yk_allocations_evict_for(yk_memories *memories, yk_command *run, bool *evicted,
                                   bool *must_wait)
{
    reservation work;
    begin(&work, memories, &run->run, run->run.memory);
    work.owner = run;
    yk_allocation *victim = least_recently_used(&work);
    int64_t other_users = memories->devices[work.memory].users;
    for (int index = 0; index < run->run.loop->operand_count; index++)
        other_users -= run->run.places[index].allocation != NULL;
    *evicted = victim != NULL;
    /* Some of those may be its own returns, or be waiting for them. */
    *must_wait = !victim && other_users > 0 && run->run.returns_left == 0;
    return victim ? evict(&work, victim) : YK_OK;
}

/* On a full device a prefetch would take the room of data that is needed sooner. */
bool yk_allocations_try_reserve(yk_memories *memories, const yk_run *run, int memory)
{
    reservation work;
    begin(&work, memories, run, memory);
    for (int slot = 0; (slot = touch_served(&work)) >= 0;) {
        yk_array *array = work.needs.arrays[slot];
        yk_allocation *made = NULL;
        int64_t bytes = 0;
        bool refused = false;
        const yk_box box = roomy_box(&work, slot, &bytes);
        if (find_overlap(array, memory, &box) || (uint64_t)bytes > work.device->largest_buffer ||
            (uint64_t)(memories->devices[memory].bytes + bytes) >
                work.device->info.memory_bytes / 4 * 3 ||
            create(memories, array, memory, &box, &made, &refused) != YK_OK)
            return false;
        array->allocations.items[array->allocations.count++] = made;
    }
    return true;
}
