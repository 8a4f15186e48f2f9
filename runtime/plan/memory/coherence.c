#include "plan/memory/coherence.h"

#include "plan/memory/listed_rows.h"
#include "region/periodic.h"

/* ---- Without the lock ---- */

/* The two ends may be from different moments. Each moment's span covers the rows that matter to a
 * ready command, so any mixture does too. */
static bool meets_rows(const yk_span *rows, const yk_box *box)
{
    return __atomic_load_n(&rows->begin, __ATOMIC_ACQUIRE) < box->axis[0].end &&
           box->axis[0].begin < __atomic_load_n(&rows->end, __ATOMIC_ACQUIRE);
}

bool yk_coherence_host_has_inputs(const yk_command *command)
{
    YK_EACH(const yk_requirement, each, command->requirements)
        if (!each->writes && meets_rows(&each->array->stale_rows, &each->box))
            return false;
    return true;
}

bool yk_coherence_is_needless(const yk_command *command)
{
    YK_EACH(const yk_requirement, each, command->requirements)
        if (meets_rows(each->writes ? &each->array->device_rows : &each->array->stale_rows,
                       &each->box))
            return false;
    return command->copies.count == 0;
}

/* ---- Preparing ---- */

/* A device that holds a scalar reads it there, if its code can: the host's copy may be from before
 * a kernel that is still running. Otherwise the scalar goes by value. */
static bool is_on_device(const yk_run *run, int index)
{
    const yk_operand *operand = &run->loop->operands[index];
    const yk_box *box = &run->places[index].view.box;
    if (!operand->array || yk_box_is_empty(box))
        return false;
    if (yk_param_reduces(operand->param))
        return run->finishes_reductions || yk_run_updates(run, index);
    return operand->param->kind != YK_PARAM_VALUE ||
           (yk_run_reads_scalars_in_place(run) &&
            yk_region_map_volume(&operand->array->holders, box, yk_memory_bit(run->memory), 0) > 0);
}

static void move_places_to_device(yk_memories *memories, yk_run *run)
{
    for (int index = 0; index < run->loop->operand_count; index++) {
        if (!is_on_device(run, index))
            continue;
        const yk_array *array = run->loop->operands[index].array;
        const yk_box box = run->places[index].view.box;
        run->places[index] =
            yk_place_acquire(memories, yk_allocation_find(array, run->memory, &box), array, &box);
    }
}

static yk_allocation *allocation_for(const yk_command *command, const yk_requirement *requirement)
{
    return command->kind == YK_COMMAND_RUN && !command->run.trapezoid
               ? command->run.places[requirement->operand].allocation
               : NULL;
}

static int memory_for(const yk_command *command, const yk_requirement *requirement)
{
    return allocation_for(command, requirement) ? command->run.memory : YK_HOST;
}

/* A device's allocation has the periodic ghosts in it. The host has only their sources. */
static yk_status await_copies(yk_command *command, const yk_requirement *need)
{
    const int memory = memory_for(command, need);
    if (need->array->pending_copies.count == 0)
        return YK_OK;
    for (yk_periodic_part period = yk_periodic_parts_of(&need->box, &need->array->info.shape);
         yk_periodic_part_next(&period);)
        YK_TRY(yk_await_copies(command, need->array, memory,
                               memory == YK_HOST ? &period.source : &period.box, need->writes));
    return YK_OK;
}

static yk_row_request request_for(yk_memories *memories, yk_command *command,
                                  const yk_requirement *need)
{
    return (yk_row_request){{memories, command, need->array, need->operand},
                            yk_rows_of_requirement(command, need)};
}

static yk_status fetch(yk_row_request request, yk_allocation *target, const yk_box *box)
{
    return request.rows.set ? yk_plan_fetch_rows(&request, target, box)
                            : yk_plan_fetch(&request.copies, target, box);
}

static bool is_returned(const yk_command *command, const yk_requirement *need)
{
    return need->writes && yk_rows_of_requirement(command, need).are_written;
}

static yk_status mark_writes(const yk_command *command)
{
    YK_EACH(const yk_requirement, each, command->requirements) {
        if (!each->writes)
            continue;
        const int memory = memory_for(command, each);
        yk_forget_fetched_rows(each->array, ~yk_memory_bit(memory), &each->box);
        if (!is_returned(command, each))
            YK_TRY(yk_array_mark_written(each->array, memory, &each->box));
    }
    YK_EACH(const yk_requirement, each, command->requirements)
        yk_array_update_rows(each->array);
    return YK_OK;
}

yk_status yk_coherence_prepare(yk_memories *memories, yk_command *command)
{
    if (command->kind == YK_COMMAND_RUN && command->run.memory != YK_HOST)
        move_places_to_device(memories, &command->run);
    YK_EACH(const yk_requirement, each, command->requirements)
        if (!each->writes)
            YK_TRY(fetch(request_for(memories, command, each), allocation_for(command, each),
                         &each->box));
    YK_EACH(const yk_requirement, each, command->requirements)
        YK_TRY(await_copies(command, each));
    YK_EACH(const yk_requirement, each, command->requirements)
        if (is_returned(command, each)) {
            const yk_row_request request = request_for(memories, command, each);
            YK_TRY(yk_plan_returns(&request, allocation_for(command, each), &each->box));
        }
    return mark_writes(command);
}

/* Periodic ghosts are left out, since only the device's own worker may plan an internal copy. */
yk_status yk_coherence_prefetch(yk_memories *memories, yk_command *run, int memory)
{
    if (!yk_allocations_try_reserve(memories, &run->run, memory))
        return YK_OK;
    const size_t first = run->copies.count;
    YK_EACH(const yk_requirement, each, run->requirements) {
        if (each->writes || !yk_param_is_array(run->run.loop->operands[each->operand].param) ||
            run->run.returned >> each->operand & 1)
            continue;
        const yk_box inside = yk_box_intersection(&each->box, &each->array->host.box);
        YK_TRY(fetch(request_for(memories, run, each),
                     yk_allocation_find(each->array, memory, &each->box), &inside));
        yk_array_update_rows(each->array);
    }
    for (size_t index = first; index < run->copies.count; index++)
        run->copies.items[index]->copy.is_prefetch = true;
    return YK_OK;
}

/* Whatever has counted on the device's holding the box is among the waiters. */
bool yk_coherence_skip_copy(yk_memories *memories, const yk_copy *copy)
{
    if (copy->from.memory != YK_HOST || copy->waiters.count > 0)
        return false;
    yk_memories_note_move(memories);
    yk_forget_fetched_rows(copy->array, yk_memory_bit(copy->to.memory), &copy->to.view.box);
    return copy->rows.set || yk_region_map_update(&copy->array->holders, &copy->to.view.box,
                                                  ~yk_memory_bit(copy->to.memory), 0) == YK_OK;
}

/* ---- Finishing ---- */

bool yk_coherence_must_finish(const yk_command *command)
{
    return command->kind == YK_COMMAND_RUN &&
           (command->run.memory != YK_HOST || command->run.loop->reads_in_place);
}

/* Another chunk of an in-place loop may have copied this one's boxes while they were written. */
yk_status yk_coherence_finish(yk_memories *memories, yk_command *command)
{
    yk_run *run = &command->run;
    const yk_status status =
        run->loop->reads_in_place && command->outcome.done ? mark_writes(command) : YK_OK;
    for (int index = 0; index < run->loop->operand_count; index++) {
        const yk_place place = run->places[index];
        if (!place.allocation)
            continue;
        run->places[index] = yk_array_host_place(run->loop->operands[index].array, &place.view.box);
        yk_place_release(memories, &place);
    }
    return status;
}

static void count_down(const yk_memories *memories, yk_command *waiter, yk_unblocked *unblocked)
{
    if (--waiter->awaited_copies > 0 || !waiter->is_prepared)
        return;
    if (waiter->kind == YK_COMMAND_COPY
            ? yk_copy_is_internal(&waiter->copy)
            : waiter->kind == YK_COMMAND_RUN && waiter->run.memory != YK_HOST) {
        unblocked->memories |= yk_memory_bit(yk_memory_of(memories->machine, waiter->worker));
        return;
    }
    waiter->state.next = unblocked->first;
    unblocked->first = waiter;
}

yk_command *yk_coherence_start_returns(yk_command *run)
{
    yk_command *first = NULL;
    YK_EACH(yk_command *, each, run->copies)
        if ((*each)->copy.is_return && --(*each)->awaited_copies == 0) {
            (*each)->state.next = first;
            first = *each;
        }
    return first;
}

yk_unblocked yk_coherence_finish_copy(yk_memories *memories, yk_command *command)
{
    yk_copy *copy = &command->copy;
    yk_array *array = copy->array;
    /* The source's device may be waiting for the room. */
    yk_unblocked unblocked = {.memories = yk_memory_bit(copy->from.memory)};
    for (size_t index = array->pending_copies.count; index-- > 0;)
        if (array->pending_copies.items[index] == command)
            YK_REMOVE(array->pending_copies, index);
    yk_array_update_rows(array);
    yk_place_release(memories, &copy->from);
    yk_place_release(memories, &copy->to);
    YK_EACH(yk_command *, waiter, copy->waiters)
        count_down(memories, *waiter, &unblocked);
    if (!copy->is_return && !yk_copy_is_internal(copy))
        count_down(memories, copy->owner, &unblocked);
    if (copy->is_return && --copy->owner->run.returns_left == 0) {
        unblocked.ended = copy->owner;
        unblocked.memories |= yk_memory_bit(copy->owner->run.memory);
    }
    return unblocked;
}

/* ---- Questions of the task policies ---- */

double yk_coherence_missing_bytes(const yk_run *run, int memory, yk_mode mode)
{
    double bytes = 0;
    for (int index = 0; index < run->loop->operand_count; index++) {
        const yk_operand *operand = &run->loop->operands[index];
        const bool is_updated = yk_run_updates(run, index);
        if (!(yk_param_is_array(operand->param) || is_updated) ||
            !(mode & (operand->reads || is_updated ? YK_IN : YK_OUT)) ||
            yk_box_is_empty(&run->places[index].view.box))
            continue;
        const yk_array *array = operand->array;
        const yk_box box = yk_box_intersection(&run->places[index].view.box, &array->host.box);
        const yk_named_rows named = yk_rows_of_operand(run, index);
        const int64_t elements = yk_count_missing(array, &named, &box, 0, memory);
        bytes += (double)(elements * yk_type_size(array->info.type));
    }
    return bytes;
}

int yk_coherence_producer(const yk_memories *memories, const yk_command *run)
{
    int producer = YK_HOST;
    int64_t most = 0;
    for (int memory = YK_HOST + 1; memory < yk_memory_count(memories->machine); memory++) {
        int64_t bytes = 0;
        YK_EACH(const yk_requirement, each, run->requirements) {
            const yk_named_rows named = yk_rows_of_requirement(run, each);
            if (!each->writes)
                bytes += yk_count_missing(each->array, &named, &each->box, yk_memory_bit(memory),
                                          YK_HOST) *
                         yk_type_size(each->array->info.type);
        }
        producer = bytes > most ? memory : producer;
        most = yk_max(most, bytes);
    }
    return producer;
}
