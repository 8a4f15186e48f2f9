#include "plan/assign.h"

#include "base/status.h"
#include "plan/late.h"

static yk_assignment pinned(const yk_machine *machine, const yk_chunk *chunk, int device)
{
    return (yk_assignment){*chunk, device, chunk->on_host ? YK_HOST : yk_memory_of(machine, device),
                           NULL};
}

static bool passes_an_end(const yk_needs *needs)
{
    for (int need = 0; need < needs->count; need++) {
        const yk_box array = yk_box_of_shape(&needs->arrays[need]->info.shape);
        if (!yk_box_contains(&array, &needs->boxes[need]))
            return true;
    }
    return false;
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
                                    const yk_needs *needs)
{
    for (int worker = 0; worker < history->info.worker_count; worker++)
        if (history->devices[worker] >= machine->core_count)
            YK_TRY(yk_needs_check(needs, &machine->devices[history->devices[worker]]));
    return YK_OK;
}

/* A kernel from a file gets a pointer to each box, so no box can be part of a larger piece. */
static yk_status check_own_buffers(const yk_loop *loop, const yk_range *range,
                                   const yk_luggage *luggage)
{
    for (int index = 0; index < loop->operand_count; index++) {
        const int need = luggage->need_of[index];
        if (need < 0)
            continue;
        const yk_box box = yk_operand_hull(&loop->operands[index], range);
        if (passes_an_end(&luggage->needs) || !yk_box_equal(&box, &luggage->needs.boxes[need]))
            return YK_FAIL(YK_ERROR_ACCESS,
                           "a kernel from a file cannot read past a periodic end, or write a box "
                           "that partly overlaps another of its own");
    }
    return YK_OK;
}

static yk_status assign_late(const yk_machine *machine, const yk_loop *loop, yk_history *history,
                             const yk_chunk *chunk, yk_assignment *assigned)
{
    *assigned = (yk_assignment){*chunk, YK_PLACED_LATE, YK_HOST, &history->on_cores};
    if (history->devices[history->info.worker_count - 1] < machine->core_count)
        return YK_OK;
    const yk_range range = yk_range_part(&loop->range, &chunk->box);
    yk_luggage luggage;
    yk_luggage_list(loop, &range, &luggage);
    if (yk_kernel_is_from_file(loop->kernel))
        YK_TRY(check_own_buffers(loop, &range, &luggage));
    /* Only a device's own piece can hold periodic images, or be written in part. So a task stays on
     * the cores if it may, and anything else cannot wait to be placed. */
    if (passes_an_end(&luggage.needs) || luggage.overreaches) {
        if (!loop->options.is_task || !history->info.host_allowed || loop->options.target > YK_CPU)
            *assigned = pinned(machine, chunk, next_in_turn(history, loop->options.target));
        return YK_OK;
    }
    const yk_status status = check_accelerators(machine, history, &luggage.needs);
    if (status == YK_OK)
        *assigned = (yk_assignment){*chunk, YK_PLACED_LATE, YK_ROAMING, &history->anywhere};
    return history->info.host_allowed ? YK_OK : status;
}

/* A device whose chunks do not fit its memory leaves them to its worker's core, if it may. */
static yk_status fit_devices(const yk_machine *machine, const yk_loop *loop, bool may_use_host,
                             yk_assignments *round)
{
    for (int memory = YK_HOST + 1; memory < yk_memory_count(machine); memory++) {
        const yk_needs needs = yk_needs_of(loop, round, memory);
        const yk_status status =
            yk_needs_check(&needs, &machine->devices[yk_device_of(machine, memory)]);
        if (status != YK_OK && !may_use_host)
            return status;
        YK_EACH(yk_assignment, assigned, *round)
            if (status != YK_OK && assigned->memory == memory)
                assigned->memory = YK_HOST;
    }
    return YK_OK;
}

yk_status yk_assign(const yk_machine *machine, const yk_loop *loop, yk_history *history,
                    const yk_round *round, bool under_way, yk_assignments *assigned)
{
    for (const yk_chunk *chunk = round->chunks; chunk < round->chunks + round->chunk_count;
         chunk++) {
        yk_assignment *next = &assigned->items[assigned->count++];
        if (chunk->worker == YK_PLACED_LATE)
            YK_TRY(assign_late(machine, loop, history, chunk, next));
        else
            *next = pinned(machine, chunk, history->devices[chunk->worker]);
    }
    return fit_devices(machine, loop,
                       history->info.host_allowed || (under_way && loop->kernel->cpu), assigned);
}
