#include "plan/partition/assign.h"

#include "base/status.h"
#include "plan/memory/footprint.h"
#include "plan/partition/parts.h"
#include "plan/validate/validate.h"

#include <stdlib.h>
#include <string.h>

static yk_assignment placed_statically(const yk_machine *machine, const yk_chunk *chunk, int device)
{
    return (yk_assignment){.chunk = *chunk,
                           .device = device,
                           .memory = chunk->on_host ? YK_HOST : yk_memory_of(machine, device)};
}

static void move_to_host(yk_assignment *assigned)
{
    assigned->memory = YK_HOST;
    assigned->chunk.on_host = true;
}

static yk_assignment placed_dynamically(const yk_chunk *chunk, yk_placement *placement)
{
    return (yk_assignment){.chunk = *chunk, .device = YK_PLACED_LATE, .placement = placement};
}

static int next_in_turn(yk_history *history, int target)
{
    const int count = history->info.worker_count;
    for (int tries = 0; tries < count; tries++) {
        history->turn = (history->turn + 1) % count;
        if (target < 0 || (int)history->workers[history->turn]->kind == target)
            break;
    }
    return history->devices[history->turn];
}

static yk_status check_accelerators(const yk_machine *machine, const yk_history *history,
                                    const yk_footprint *needs)
{
    for (int worker = 0; worker < history->info.worker_count; worker++)
        if (history->devices[worker] >= machine->core_count)
            YK_TRY(yk_footprint_check(needs, &machine->devices[history->devices[worker]]));
    return YK_OK;
}

/* A kernel from a file gets a dense copy of each box, and two copies cannot share elements. */
static yk_status check_own_buffers(const yk_loop *loop, const yk_range *range)
{
    const yk_operand *first = loop->operands, *end = first + loop->operand_count;
    for (const yk_operand *one = first; one < end; one++) {
        if (!yk_param_is_array(one->param))
            continue;
        const yk_box box = yk_operand_hull(one, range);
        bool is_sound = yk_box_contains(&one->array->host.box, &box);
        for (const yk_operand *other = first; yk_param_writes(one->param) && other < end; other++)
            if (other->array == one->array && yk_param_is_array(other->param)) {
                const yk_box theirs = yk_operand_hull(other, range);
                is_sound &= yk_box_equal(&box, &theirs) || !yk_box_overlaps(&box, &theirs);
            }
        if (!is_sound)
            return YK_FAIL(YK_ERROR_ACCESS,
                           "a kernel from a file cannot read past a periodic end, or write a box "
                           "that partly overlaps another of its own");
    }
    return YK_OK;
}

static yk_status assign_dynamically(const yk_machine *machine, const yk_loop *loop,
                                    yk_history *history, const yk_chunk *chunk,
                                    yk_assignment *assigned)
{
    *assigned = placed_dynamically(chunk, &history->on_cores);
    if (history->devices[history->info.worker_count - 1] < machine->core_count)
        return YK_OK;
    if (loop->options.is_call) { /* with no cores, an accelerator's worker lends its own */
        *assigned = placed_statically(machine, chunk, next_in_turn(history, -1));
        move_to_host(assigned);
        return YK_OK;
    }
    const yk_range range = yk_range_part(&loop->range, &chunk->box);
    if (yk_kernel_is_from_file(loop->kernel))
        YK_TRY(check_own_buffers(loop, &range));
    const yk_footprint needs = yk_footprint_of_part(loop, &chunk->box);
    const yk_status status = check_accelerators(machine, history, &needs);
    if (status == YK_OK)
        *assigned = placed_dynamically(chunk, &history->anywhere);
    else if (!history->info.host_allowed && loop->options.is_task)
        return status;
    else if (!history->info.host_allowed) /* only a chunk with a device can be run in parts */
        *assigned = placed_statically(machine, chunk, next_in_turn(history, loop->options.target));
    return YK_OK;
}

typedef struct fitting {
    const yk_machine *machine;
    const yk_loop *loop;
    const yk_history *history;
    bool under_way;
    yk_assignments *rest; /* what is planned after the chunks that fit together */
} fitting;

/* The device keeps the slices at the end, where its neighbour is not, and its worker's core runs
 * the others. */
static yk_status cap(const fitting *fit, yk_assignment kept)
{
    const int axis = fit->history->info.axis;
    const int64_t slices =
        yk_slices_that_fit(fit->loop, &kept.chunk.box, axis, &fit->machine->devices[kept.device]);
    yk_assignment excess = kept;
    yk_span *span = &kept.chunk.box.axis[axis];
    if (fit->loop->options.is_task && slices < yk_span_length(*span))
        span->begin = span->end;
    else
        excess.chunk.box.axis[axis].end = span->begin = span->end - slices;
    move_to_host(&excess);
    if (!yk_box_is_empty(&kept.chunk.box))
        YK_TRY(YK_PUSH(*fit->rest, kept));
    return yk_box_is_empty(&excess.chunk.box) ? YK_OK : YK_PUSH(*fit->rest, excess);
}

static yk_status run_in_parts(const fitting *fit, yk_assignment part)
{
    yk_boxes parts = {0};
    yk_status status =
        yk_cut_to_fit(fit->loop, &part.chunk.box, &fit->machine->devices[part.device], &parts);
    if (status != YK_OK && fit->under_way && fit->loop->kernel->cpu) {
        move_to_host(&part);
        status = YK_PUSH(*fit->rest, part);
        parts.count = 0;
    }
    for (size_t index = 0; status == YK_OK && index < parts.count; index++) {
        part.chunk.box = parts.items[index];
        status = YK_PUSH(*fit->rest, part);
    }
    free(parts.items);
    return status;
}

/* Takes the chunks of a device that cannot hold them all out of the round. */
static yk_status fit_device(const fitting *fit, int memory, yk_assignments *round)
{
    const yk_footprint needs = yk_footprint_of(fit->loop, round, memory);
    if (yk_footprint_fit(&needs, &fit->machine->devices[yk_device_of(fit->machine, memory)]))
        return YK_OK;
    const size_t count = round->count;
    round->count = 0;
    for (const yk_assignment *each = round->items; each < round->items + count; each++)
        if (each->memory != memory)
            round->items[round->count++] = *each;
        else
            YK_TRY(fit->history->info.host_allowed ? cap(fit, *each) : run_in_parts(fit, *each));
    return YK_OK;
}

/* Each chunk from `first` on becomes its part of the interior, which need not wait for a message,
 * and then the rest. Dynamically placed chunks are many, so most of them need not wait anyway. */
static yk_status set_boundaries_apart(const yk_box *interior, yk_assignments *all, size_t first)
{
    for (size_t index = all->count; index-- > first;) {
        const yk_assignment whole = all->items[index];
        yk_box boundary[YK_MAX_REMAINDERS];
        if (whole.device == YK_PLACED_LATE || !yk_box_overlaps(&whole.chunk.box, interior))
            continue;
        const size_t count = (size_t)yk_box_subtract(&whole.chunk.box, interior, boundary);
        YK_TRY(YK_RESERVE(*all, all->count + count));
        yk_assignment *parts = &all->items[index];
        memmove(parts + count, parts, (all->count - index) * sizeof *parts);
        all->count += count;
        for (size_t part = 0; part <= count; part++) {
            parts[part] = whole;
            parts[part].chunk.box =
                part > 0 ? boundary[part - 1] : yk_box_intersection(&whole.chunk.box, interior);
            parts[part].continues |= part > 0;
        }
    }
    return YK_OK;
}

/* The boxes of one flattened chunk get one timing. */
static void mark_continuations(const yk_loop *loop, const yk_assignments *round)
{
    for (yk_assignment *each = round->items + 1; each < round->items + round->count; each++) {
        yk_box rows = yk_flatten(loop, &each[-1].chunk.box);
        const yk_box more = yk_flatten(loop, &each->chunk.box);
        rows.axis[0] = (yk_span){rows.axis[0].end, more.axis[0].end};
        each->continues = each->device >= 0 && each->device == each[-1].device &&
                          each->memory == each[-1].memory && yk_box_equal(&rows, &more);
    }
}

static yk_status assign_chunks(const fitting *fit, yk_history *history, const yk_round *round)
{
    yk_assignments *all = &history->current;
    YK_TRY(YK_RESERVE(*all, all->count + (size_t)round->chunk_count));
    yk_assignments assigned = {.items = all->items + all->count};
    for (const yk_chunk *chunk = round->chunks; chunk < round->chunks + round->chunk_count;
         chunk++) {
        yk_assignment *next = &assigned.items[assigned.count++];
        if (chunk->worker == YK_PLACED_LATE)
            YK_TRY(assign_dynamically(fit->machine, fit->loop, history, chunk, next));
        else
            *next = placed_statically(fit->machine, chunk, history->devices[chunk->worker]);
    }
    for (int memory = YK_HOST + 1; memory < yk_memory_count(fit->machine); memory++)
        YK_TRY(fit_device(fit, memory, &assigned));
    if (history->key.flattened)
        mark_continuations(fit->loop, &assigned);
    const size_t first = all->count;
    all->count += assigned.count;
    if (fit->loop->on_blocks && !yk_box_is_empty(&fit->loop->interior))
        YK_TRY(set_boundaries_apart(&fit->loop->interior, all, first));
    YK_EACH(yk_assignment, part, *fit->rest) {
        part->alone = true;
        YK_TRY(yk_loop_check_chunks(fit->loop, &part->chunk, 1));
        YK_TRY(YK_PUSH(*all, *part));
    }
    return YK_OK;
}

yk_status yk_assign(const yk_machine *machine, const yk_loop *loop, yk_history *history,
                    const yk_round *round, bool under_way)
{
    yk_assignments rest = {0};
    const fitting fit = {machine, loop, history, under_way, &rest};
    const yk_status status = assign_chunks(&fit, history, round);
    free(rest.items);
    return status;
}
