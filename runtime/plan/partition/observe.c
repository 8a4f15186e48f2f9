#include "plan/partition/observe.h"

#include <math.h>
#include <stdlib.h>

static bool is_own_run(const yk_command *command)
{
    return command->kind == YK_COMMAND_RUN && command->run.chunk.worker != YK_PLACED_LATE;
}

/* Returns whether its timings are fit to learn from. A driver may finish compiling a hand-written
 * version at its first launch. */
static bool note_finished(yk_history *history, const yk_batch *batch)
{
    const uint32_t before = history->launched_in;
    YK_EACH(yk_command *const, command, batch->commands)
        if (is_own_run(*command)) {
            history->unfinished[(*command)->run.chunk.worker]--;
            if ((*command)->run.memory != YK_HOST)
                history->launched_in |= yk_memory_bit((*command)->run.memory);
        }
    return !(history->key.kernel->opencl || history->key.kernel->cuda) ||
           history->launched_in == before;
}

static void add_copy(yk_timing *timing, const yk_command *command)
{
    const yk_copy *copy = &command->copy;
    const double seconds = yk_command_seconds(command), recurring = copy->recurring * seconds;
    timing->seconds += recurring;
    if (copy->cause == YK_FOR_ANY_SHARE) {
        timing->fixed_seconds += recurring;
        return;
    }
    if (copy->cause == YK_FROM_SUPPLIER)
        timing->supply_seconds += recurring;
    timing->moving_seconds += seconds - recurring;
    timing->moving_bytes += (1 - copy->recurring) * (double)command->outcome.bytes_moved;
}

/* A chunk's copies come before it. They are charged to the next run on their device. */
static int list_timings(const yk_history *history, const yk_batch *batch, yk_timing *copying,
                        yk_timing *timings)
{
    int count = 0;
    YK_EACH(yk_command *const, each, batch->commands) {
        const yk_command *command = *each;
        if (command->kind == YK_COMMAND_COPY)
            add_copy(&copying[yk_memory_of(batch->planner->machine, command->worker)], command);
        if (!is_own_run(command) || !command->outcome.done)
            continue;
        if (command->run.continues && count > 0) {
            timings[count - 1].seconds += yk_command_seconds(command);
            timings[count - 1].chunk.box =
                yk_box_hull(&timings[count - 1].chunk.box, &command->run.chunk.box);
            continue;
        }
        yk_timing *timing = &timings[count++];
        *timing = copying[command->run.memory];
        copying[command->run.memory] = (yk_timing){.seconds = 0};
        timing->chunk = command->run.chunk;
        timing->seconds += yk_command_seconds(command);
        timing->pass = command->run.pass;
        timing->slices = yk_range_numbers(&command->run.loop->range).axis[history->info.axis].end;
    }
    return count;
}

void yk_history_observe(yk_history *history, const yk_batch *batch, const double *returned_seconds,
                        bool disturbed)
{
    if (history->key.split_axis < 0 || !note_finished(history, batch) || disturbed ||
        !history->key.scheduler->observe)
        return;
    const size_t memories = (size_t)yk_memory_count(batch->planner->machine);
    /* Without memory for them, the scheduler goes without this round's timings. */
    yk_timing *copying = calloc(memories + batch->commands.count, sizeof *copying);
    if (!copying)
        return;
    for (size_t memory = YK_HOST + 1; memory < memories; memory++) {
        copying[memory].seconds = fmin(returned_seconds[memory], history->returned_seconds[memory]);
        history->returned_seconds[memory] = returned_seconds[memory];
    }
    const int count = list_timings(history, batch, copying, copying + memories);
    if (count > 0)
        history->key.scheduler->observe(history->state, &history->info, copying + memories, count);
    free(copying);
}
