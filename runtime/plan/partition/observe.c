#include "plan/partition/observe.h"

#include "model/callbacks.h"
#include "plan/memory/copies.h"
#include "plan/partition/one_memory.h"
#include "region/periodic.h"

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

/* The part of a copy that refills what the last pass had in the same memory. The rest is a first
 * upload, or comes of a shifted split. An access function cannot be asked any more. */
static double recurring_part(const yk_run *run, const yk_operand *operand, const yk_box *source)
{
    if (yk_box_is_empty(&run->previous) || operand->access.function)
        return yk_box_contains(&run->previous, &run->chunk.box);
    const yk_range range = yk_range_part(&run->loop->range, &run->previous);
    const yk_box had = yk_operand_hull(operand, &range);
    return fmin(1, (double)yk_periodic_overlap(&had, source, &operand->access.array.shape) /
                       (double)yk_box_volume(source));
}

static void add_copy(yk_timing *timing, const yk_run *run, const yk_command *command)
{
    const yk_copy *copy = &command->copy;
    const yk_operand *operand = &run->loop->operands[copy->operand];
    const yk_box own = operand->access.function ? run->places[copy->operand].view.box
                                                : yk_access_written(&operand->access, &run->range);
    const bool is_written_row = run->returned >> copy->operand & 1; /* it travels in every pass */
    const double part = is_written_row ? 1 : recurring_part(run, operand, &copy->from.view.box);
    const double seconds = yk_command_seconds(command), recurring = part * seconds;
    timing->seconds += recurring;
    if (yk_copy_is_internal(copy))
        return;
    if (operand->cause == YK_FOR_ANY_SHARE || !yk_box_overlaps(&own, &copy->to.view.box)) {
        timing->fixed_seconds += recurring;
        return;
    }
    if (operand->cause == YK_FROM_SUPPLIER)
        timing->supply_seconds += recurring;
    timing->moving_seconds += seconds - recurring;
    timing->moving_bytes += (1 - part) * (double)command->outcome.bytes_moved;
}

/* A copy is charged to the first run on the device that made the copy. */
static int list_timings(const yk_history *history, const yk_batch *batch, yk_timing *copying,
                        yk_timing *timings)
{
    YK_EACH(yk_command *const, run, batch->commands)
        YK_EACH(yk_command *const, copy, (*run)->copies)
            if (is_own_run(*run) && (*copy)->copy.operand >= 0)
                add_copy(&copying[yk_memory_of(batch->planner->machine, (*copy)->worker)],
                         &(*run)->run, *copy);
    int count = 0;
    int64_t iterations = 0; /* of the latest timing */
    YK_EACH(yk_command *const, each, batch->commands) {
        const yk_command *command = *each;
        if (!is_own_run(command) || !command->outcome.done)
            continue;
        const yk_run *run = &command->run;
        const yk_box box = yk_history_view(history, run->loop, run->chunk.box),
                     all = yk_history_view(history, run->loop, yk_range_numbers(&run->loop->range));
        if (!run->continues || count == 0) {
            yk_timing *first = &timings[count++];
            *first = copying[run->memory];
            copying[run->memory] = (yk_timing){.seconds = 0};
            first->chunk = run->chunk;
            first->chunk.box = box;
            first->pass = run->pass;
            first->slices = all.axis[history->info.axis].end;
            iterations = 0;
        }
        yk_timing *timing = &timings[count - 1];
        timing->seconds += yk_command_seconds(command);
        timing->chunk.box = yk_box_hull(&timing->chunk.box, &box);
        iterations += yk_box_volume(&run->chunk.box);
        /* A part that was cut to fit a device may skip rows, which must not count as done. */
        yk_span *axes = timing->chunk.box.axis;
        if (history->key.flattened)
            axes[0].end = axes[0].begin + yk_ceil_div(iterations, yk_span_length(axes[2]));
    }
    return count;
}

void yk_history_observe(yk_history *history, const yk_batch *batch, const double *returned_seconds,
                        bool disturbed)
{
    if (history->key.whole && !disturbed)
        yk_one_memory_observe(history, batch);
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
        yk_callback_observe(history->key.scheduler, history->state, &history->info,
                            copying + memories, count);
    free(copying);
}
