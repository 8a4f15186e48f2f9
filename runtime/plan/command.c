#include "plan/command.h"

#include "base/status.h"
#include "plan/dependencies/order.h"
#include "plan/index/row_set.h"
#include "plan/loop.h"

#include <stdlib.h>
#include <string.h>

yk_status yk_batch_add(yk_batch *batch, yk_command_kind kind, int worker, yk_command **command)
{
    YK_TRY(YK_RESERVE(batch->commands, batch->commands.count + 1));
    *command = aligned_alloc(_Alignof(yk_command), sizeof **command);
    if (!*command)
        return YK_OUT_OF_MEMORY();
    memset(*command, 0, sizeof **command);
    (*command)->number = batch->planner->planned++;
    (*command)->kind = kind;
    (*command)->worker = worker;
    batch->commands.items[batch->commands.count++] = *command;
    return YK_OK;
}

yk_status yk_batch_free_array(yk_batch *batch, yk_array *array)
{
    yk_command *command = NULL;
    YK_TRY(yk_batch_add(batch, YK_COMMAND_FREE, YK_ANY_WORKER, &command));
    /* A later command may be evicting the array. As a write on the host, this waits for that. */
    const yk_requirement all = {array, array->host.box, true, -1};
    if (yk_memory_count(batch->planner->machine) > 1) {
        YK_TRY(yk_command_require(command, all));
        YK_TRY(yk_order_commands(batch->planner, &command, 1));
    }
    command->array = array;
    return YK_OK;
}

static void destroy_command(yk_command *command)
{
    if (command->kind == YK_COMMAND_RUN || command->kind == YK_COMMAND_COMBINE) {
        for (int index = 0; command->run.rows && index < command->run.row_sets; index++)
            yk_row_set_release(command->run.rows[index]);
        free((void *)command->run.rows);
        free(command->run.places);
        free((void *)command->run.launch);
        free(command->run.partials);
    }
    if (command->kind == YK_COMMAND_SEND || command->kind == YK_COMMAND_RECEIVE ||
        command->kind == YK_COMMAND_MOVE) {
        for (size_t index = 0; index < command->message.count; index++)
            yk_row_set_release(command->message.segments[index].rows);
        free(command->message.segments);
    }
    if (command->kind == YK_COMMAND_FREE)
        yk_array_free(command->array);
    if (command->kind == YK_COMMAND_COPY)
        free(command->copy.waiters.items);
    yk_command_free_copies(command);
    free(command->copies.items);
    free(command->requirements.items);
    free(command->state.task);
    free(command->after.items);
    free(command);
}

void yk_command_free_copies(yk_command *command)
{
    while (command->copies.count > 0)
        destroy_command(command->copies.items[--command->copies.count]);
}

yk_status yk_command_require(yk_command *command, yk_requirement requirement)
{
    return yk_box_is_empty(&requirement.box) ? YK_OK : YK_PUSH(command->requirements, requirement);
}

void yk_batch_retire(yk_batch *batch)
{
    YK_EACH(yk_command *, command, batch->commands) {
        batch->planner->retired = (*command)->number + 1;
        destroy_command(*command);
    }
    free(batch->commands.items);
    *batch = (yk_batch){.planner = batch->planner};
}

yk_status yk_command_follow(const yk_planner *planner, yk_command *command, yk_command *earlier,
                            uint64_t number)
{
    if (number < planner->retired || earlier == command)
        return YK_OK;
    /* A repeated link does no harm, and a search of thousands for each would. */
    const size_t searched = 64, count = command->after.count;
    for (size_t index = count > searched ? count - searched : 0; index < count; index++)
        if (command->after.items[index].number == number)
            return YK_OK;
    return YK_PUSH(command->after, ((yk_link){earlier, number, command, NULL}));
}

/* A dynamically placed run's device is not known yet, and may be changing on another thread. */
static bool is_in_stream(const yk_command *command)
{
    return !(command->kind == YK_COMMAND_RUN && command->run.placement) &&
           yk_command_is_on_device(command);
}

yk_milestone yk_link_milestone(const yk_link *link)
{
    const yk_command *later = link->follower;
    if (!is_in_stream(later) || !is_in_stream(link->command) ||
        later->worker != link->command->worker ||
        (link->command->kind == YK_COMMAND_RUN && link->command->run.returned))
        return YK_ENDED;
    const bool reads_on_host = later->kind == YK_COMMAND_RUN && later->run.loop->reads_scalar &&
                               !yk_run_reads_scalars_in_place(&later->run);
    return reads_on_host ? YK_ENDED : YK_ENQUEUED;
}

void yk_batch_trace_paths(const yk_batch *batch, void (*report)(yk_command *command, yk_path path))
{
    for (size_t index = batch->commands.count; index-- > 0;) {
        yk_command *command = batch->commands.items[index];
        yk_path path = command->path_after;
        command->path_after = (yk_path){0, 0};
        if (command->kind == YK_COMMAND_RUN && command->run.placement) {
            path.seconds += command->run.size * yk_times_best(&command->run.placement->times);
            path.runs++;
            report(command, path);
        }
        YK_EACH(const yk_link, earlier, command->after) {
            if (earlier->number < batch->planner->retired)
                continue;
            yk_path *theirs = &earlier->command->path_after;
            theirs->seconds = path.seconds > theirs->seconds ? path.seconds : theirs->seconds;
            theirs->runs = path.runs > theirs->runs ? path.runs : theirs->runs;
        }
    }
}

uint32_t yk_assignment_memories(const yk_machine *machine, const yk_assignment *assigned)
{
    const yk_placement *placement = assigned->placement;
    if (!placement)
        return yk_memory_bit(assigned->memory);
    uint32_t memories = 0;
    for (int device = machine->core_count; device < machine->device_count; device++)
        if (placement->workers[device / 64] >> (device % 64) & 1)
            memories |= yk_memory_bit(yk_memory_of(machine, device));
    /* A loop's cores are the first ones. */
    const bool has_cores = machine->core_count > 0 && placement->workers[0] & 1;
    return has_cores || memories == 0 ? memories | yk_memory_bit(YK_HOST) : memories;
}

bool yk_assignment_stays_on_host(const yk_machine *machine, const yk_assignment *assigned)
{
    return yk_assignment_memories(machine, assigned) == yk_memory_bit(YK_HOST);
}

bool yk_round_is_in_one_memory(const yk_machine *machine, const yk_assignments *round)
{
    uint32_t memories = 0;
    YK_EACH(const yk_assignment, assigned, *round)
        memories |= yk_assignment_memories(machine, assigned);
    return round->count == 1 || __builtin_popcount(memories) == 1;
}
