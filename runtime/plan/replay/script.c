#include "plan/replay/script.h"

#include "base/status.h"
#include "builtin.h"
#include "plan/partition/reduction_blocks.h"
#include "plan/reduce.h"
#include "plan/round.h"

#include <stdlib.h>

enum {
    SEGMENT_COMMANDS_PER_CORE = 256
};

bool yk_script_can_hold(const yk_recorded *recorded)
{
    const yk_loop *loop = recorded->loop;
    return recorded->history->key.scheduler == &yk_sched_auto && !loop->options.is_call &&
           loop->labels.count == 0 && !loop->has_function && !yk_loop_has_reduction_blocks(loop);
}

/* ---- Footprints ---- */

static yk_status find_footprint(yk_script *script, yk_array *array, yk_plan_access **found)
{
    YK_EACH(yk_plan_access, known, script->footprints)
        if (known->array == array) {
            *found = known;
            return YK_OK;
        }
    const yk_box none = {.rank = array->info.shape.rank};
    YK_TRY(YK_PUSH(script->footprints, ((yk_plan_access){array, none, none})));
    *found = &script->footprints.items[script->footprints.count - 1];
    return YK_OK;
}

static yk_status add_footprint(yk_script *script, const yk_loop *loop, const yk_operand *operand)
{
    yk_plan_access *footprint = NULL;
    YK_TRY(find_footprint(script, operand->array, &footprint));
    const yk_box whole = yk_box_of_shape(&operand->access.array.shape);
    if (operand->reads && !yk_box_is_empty(&loop->range.box)) {
        const yk_box hull = yk_operand_hull(operand, &loop->range);
        footprint->read =
            yk_box_contains(&whole, &hull) ? yk_box_hull(&footprint->read, &hull) : whole;
    }
    if (yk_param_reduces(operand->param) ||
        (yk_param_writes(operand->param) && !yk_box_is_empty(&loop->range.box))) {
        const yk_box box = yk_access_written(&operand->access, &loop->range);
        footprint->written = yk_box_hull(&footprint->written, &box);
    }
    return YK_OK;
}

/* ---- Commands ---- */

/* Commands are to run in order of these, and then of their numbers, as far as they may. */
typedef struct wish {
    size_t group;
    int64_t tile;
    yk_command *command;
} wish;

typedef struct draft {
    yk_script *script;
    YK_VECTOR(wish) wishes;
    yk_assignments chunks;    /* of the loop at hand */
    YK_VECTOR(int64_t) tiles; /* one for each of those */
    yk_command *barrier;      /* the latest, or NULL */
    size_t segment;           /* its place in the batch */
} draft;

static yk_status add_chunk(draft *work, const yk_box *numbers, int device, int64_t tile)
{
    if (yk_box_is_empty(numbers))
        return YK_OK;
    const yk_assignment chunk = {
        .chunk = {.box = *numbers, .worker = device}, .device = device, .memory = YK_HOST};
    YK_TRY(YK_PUSH(work->tiles, tile));
    return YK_PUSH(work->chunks, chunk);
}

static yk_status leave_whole(draft *work, const yk_recorded *task)
{
    const yk_box numbers = yk_range_numbers(&task->loop->range);
    YK_TRY(add_chunk(work, &numbers, YK_PLACED_LATE, 0));
    YK_EACH(yk_assignment, chunk, work->chunks)
        chunk->placement = &task->history->on_cores;
    work->script->has_tasks = true;
    return YK_OK;
}

static yk_status cut_in_slabs(draft *work, const yk_recorded *recorded)
{
    const yk_history *history = recorded->history;
    yk_box slab = yk_range_numbers(&recorded->loop->range);
    yk_span *span = &slab.axis[history->info.axis];
    const int64_t slices = span->end;
    for (int worker = 0; worker < history->info.worker_count; worker++, span->begin = span->end) {
        span->end =
            span->begin + yk_ceil_div(slices - span->begin, history->info.worker_count - worker);
        YK_TRY(add_chunk(work, &slab, history->devices[worker], 0));
    }
    return YK_OK;
}

static yk_status cut_in_tiles(draft *work, const yk_recorded *recorded, const yk_sweeps *sweeps,
                              int64_t depth)
{
    const yk_span own = recorded->loop->range.box.axis[0];
    yk_box numbers = yk_range_numbers(&recorded->loop->range);
    for (int worker = 0; worker < sweeps->worker_count; worker++)
        for (int64_t tile = 0; tile < sweeps->tile_count; tile++) {
            const yk_span indices = yk_sweeps_tile(sweeps, worker, tile, depth);
            numbers.axis[0] = (yk_span){yk_clamp(indices.begin, own.begin, own.end) - own.begin,
                                        yk_clamp(indices.end, own.begin, own.end) - own.begin};
            YK_TRY(add_chunk(work, &numbers, recorded->history->devices[worker], tile));
        }
    work->script->tiled = true;
    return YK_OK;
}

/* The script has a copy of the loop, which owns the chunks' partial results. */
static yk_status plan_chunks(draft *work, const yk_recorded *recorded, size_t group)
{
    yk_script *script = work->script;
    yk_loop *loop = NULL;
    YK_TRY(YK_RESERVE(script->loops, script->loops.count + 1));
    YK_TRY(yk_loop_copy(recorded->loop, &loop));
    script->loops.items[script->loops.count++] = loop;
    const size_t first = script->batch.commands.count;
    const yk_assignments none = {0};
    const yk_setting setting = {0, recorded->history->info.axis, &none};
    YK_TRY(yk_plan_round(&script->batch, loop, &work->chunks, &setting));
    YK_TRY(yk_plan_combine(&script->batch, loop));
    /* With one memory there are no copies, so the chunks' commands come first. */
    for (size_t index = 0; first + index < script->batch.commands.count; index++) {
        const int64_t tile = index < work->tiles.count ? work->tiles.items[index] : INT64_MAX;
        yk_command *command = script->batch.commands.items[first + index];
        if (work->barrier)
            YK_TRY(
                yk_command_follow(&script->planner, command, work->barrier, work->barrier->number));
        YK_TRY(YK_PUSH(work->wishes, ((wish){group, tile, command})));
    }
    work->chunks.count = work->tiles.count = 0;
    for (int index = 0; index < loop->operand_count; index++)
        if (loop->operands[index].array)
            YK_TRY(add_footprint(script, loop, &loop->operands[index]));
    return YK_OK;
}

/* Nothing retires here, so a write would follow every earlier read of its halo, back to the start.
 * A barrier now and then lets the planner forget them. */
static yk_status end_segment_if_long(draft *work, size_t group)
{
    yk_script *script = work->script;
    const size_t end = script->batch.commands.count;
    if (end - work->segment <
        SEGMENT_COMMANDS_PER_CORE * (size_t)script->planner.machine->core_count)
        return YK_OK;
    YK_TRY(yk_batch_add(&script->batch, YK_COMMAND_JOIN, YK_ANY_WORKER, &work->barrier));
    for (; work->segment < end; work->segment++) {
        yk_command *command = script->batch.commands.items[work->segment];
        YK_TRY(yk_command_follow(&script->planner, work->barrier, command, command->number));
    }
    script->planner.retired = work->barrier->number;
    return YK_PUSH(work->wishes, ((wish){group, -1, work->barrier}));
}

static yk_status plan_all(draft *work, const yk_recorded *recorded, size_t count)
{
    const int64_t cache_bytes = work->script->planner.machine->cache_bytes;
    for (size_t next = 0; next < count;) {
        const size_t group = next;
        YK_TRY(end_segment_if_long(work, group));
        const yk_sweeps sweeps = yk_sweeps_find(&recorded[group], count - group, cache_bytes);
        do {
            if (sweeps.count > 1)
                YK_TRY(cut_in_tiles(work, &recorded[next], &sweeps, (int64_t)(next - group)));
            else if (recorded[next].loop->options.is_task)
                YK_TRY(leave_whole(work, &recorded[next]));
            else
                YK_TRY(cut_in_slabs(work, &recorded[next]));
            YK_TRY(plan_chunks(work, &recorded[next], group));
        } while (++next < group + sweeps.count);
    }
    return YK_OK;
}

/* ---- Their order ---- */

static int compare_wishes(const void *one, const void *other)
{
    const wish *a = one, *b = other;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    if (a->tile != b->tile)
        return a->tile < b->tile ? -1 : 1;
    return (a->command->number > b->command->number) - (a->command->number < b->command->number);
}

/* Earlier groups are all in the order already, so this goes no deeper than a group. */
static void append_after_its_needs(yk_script *script, yk_command *command, bool *ordered,
                                   size_t *count)
{
    bool *own = &ordered[yk_script_index(script, command->number)];
    if (*own)
        return;
    *own = true;
    YK_EACH(const yk_link, earlier, command->after)
        append_after_its_needs(script, earlier->command, ordered, count);
    script->order[(*count)++] = command;
}

static yk_status put_in_order(const draft *work)
{
    yk_script *script = work->script;
    if (work->wishes.count == 0)
        return YK_OK;
    script->order = calloc(work->wishes.count, sizeof(yk_command *));
    bool *ordered = calloc(work->wishes.count, sizeof *ordered);
    size_t count = 0;
    if (script->order && ordered) {
        qsort(work->wishes.items, work->wishes.count, sizeof(wish), compare_wishes);
        YK_EACH(const wish, each, work->wishes)
            append_after_its_needs(script, each->command, ordered, &count);
    }
    free(ordered);
    return count > 0 ? YK_OK : YK_OUT_OF_MEMORY();
}

/* ---- Scripts ---- */

yk_status yk_script_create(yk_planner *planner, const yk_recorded *recorded, size_t count,
                           yk_script **script)
{
    yk_script *made = calloc(1, sizeof *made);
    if (!made)
        return YK_OUT_OF_MEMORY();
    made->planner = *planner;
    made->batch.planner = &made->planner;
    draft work = {.script = made};
    yk_status status = plan_all(&work, recorded, count);
    if (status == YK_OK)
        status = put_in_order(&work);
    /* The arrays now list its commands as users, and are to take them for retired. */
    planner->planned = planner->retired = made->planner.planned;
    planner->broken = made->planner.broken;
    free(work.wishes.items);
    free(work.chunks.items);
    free(work.tiles.items);
    if (status == YK_OK)
        *script = made;
    else
        yk_script_destroy(made);
    return status;
}

void yk_script_destroy(yk_script *script)
{
    if (!script)
        return;
    yk_batch_retire(&script->batch);
    YK_EACH(yk_loop *, loop, script->loops)
        yk_loop_destroy(*loop);
    free(script->loops.items);
    free(script->footprints.items);
    free(script->order);
    free(script);
}

/* ---- Replays ---- */

/* Strands wait for one another without giving up their workers, so two replays at once could each
 * hold a worker that the other needs. Hence each follows the last. */
static yk_status plan_opening(yk_batch *batch, const yk_script *script, yk_command **opening)
{
    yk_planner *planner = batch->planner;
    YK_TRY(yk_batch_add(batch, YK_COMMAND_JOIN, YK_ANY_WORKER, opening));
    if (planner->last_replay.command)
        YK_TRY(yk_command_follow(planner, *opening, planner->last_replay.command,
                                 planner->last_replay.number));
    YK_EACH(const yk_plan_access, each, script->footprints) {
        yk_piece *piece = each->array->pieces[YK_HOST];
        YK_TRY(yk_piece_await(piece, planner, *opening, &each->read, false));
        YK_TRY(yk_piece_await(piece, planner, *opening, &each->written, true));
    }
    return YK_OK;
}

static yk_status plan_closing(yk_batch *batch, const yk_script *script)
{
    yk_command *closing = NULL;
    YK_TRY(yk_batch_add(batch, YK_COMMAND_JOIN, YK_ANY_WORKER, &closing));
    YK_EACH(yk_command *, command, batch->commands)
        YK_TRY(yk_command_follow(batch->planner, closing, *command, (*command)->number));
    batch->planner->last_replay = (yk_link){closing, closing->number};
    YK_EACH(const yk_plan_access, each, script->footprints) {
        yk_piece *piece = each->array->pieces[YK_HOST];
        YK_TRY(yk_piece_record(piece, closing, &each->written, true));
        YK_TRY(yk_piece_record(piece, closing, &each->read, false));
        if (!yk_box_is_empty(&each->written))
            YK_TRY(yk_array_mark_written(each->array, YK_HOST, &each->written));
    }
    return YK_OK;
}

yk_status yk_plan_replay(yk_batch *batch, const yk_script *script, const size_t *turn_counts,
                         yk_strand strand)
{
    yk_command *opening = NULL, *command = NULL;
    YK_TRY(plan_opening(batch, script, &opening));
    for (int worker = 0; worker < batch->planner->machine->core_count; worker++) {
        if (turn_counts[worker] == 0)
            continue;
        YK_TRY(yk_batch_add(batch, YK_COMMAND_STRAND, worker, &command));
        command->strand = strand;
        YK_TRY(yk_command_follow(batch->planner, command, opening, opening->number));
    }
    return plan_closing(batch, script);
}
