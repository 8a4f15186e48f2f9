/* A pass runs where its data is. It moves to a faster memory once staying has cost as much as
 * sending the data there and back would, as in the ski rental problem. */
#include "plan/partition/one_memory.h"

#include "base/status.h"
#include "nominal.h"
#include "plan/index/distinct_rows.h"
#include "plan/memory/footprint.h"
#include "plan/memory/row_choice.h"

#include <math.h>
#include <string.h>

/* Another memory counts as faster below this part of the time, which noise does not reach. */
static const double clearly_faster = 0.8;
/* A GPU that has not been timed is taken to need this part of the cores' time. */
static const double untried_gpu = 0.25;

static bool needs_one_memory(const yk_loop *loop)
{
    if (!loop->shares_writes || loop->options.is_task || yk_box_is_empty(&loop->range.box))
        return false;
    for (const yk_operand *each = loop->operands; each < loop->operands + loop->operand_count;
         each++)
        if (each->is_shared && !(yk_needs_distinct_rows(loop, each) && each->inspection &&
                                 __builtin_popcountll(yk_loop_operands_on(loop, each->array)) == 1))
            return true;
    return false;
}

static bool has_several(uint32_t memories)
{
    return (memories & (memories - 1)) != 0;
}

static uint32_t memories_of(const yk_machine *machine, const yk_history *history)
{
    uint32_t memories = 0;
    for (int worker = 0; worker < history->info.worker_count; worker++)
        memories |= yk_memory_bit(yk_memory_of(machine, history->devices[worker]));
    return memories;
}

/* Those that can hold all of the pass, if any can, and of those the ones that a ratio favours. */
static uint32_t candidates_among(uint32_t memories, const yk_machine *machine, const yk_loop *loop)
{
    const uint32_t host = yk_memory_bit(YK_HOST);
    const yk_box numbers = yk_range_numbers(&loop->range);
    const yk_footprint needs = yk_footprint_of_part(loop, &numbers);
    uint32_t fitting = memories;
    for (int memory = YK_HOST + 1; memory < yk_memory_count(machine); memory++)
        if (!yk_footprint_fit(&needs, &machine->devices[yk_device_of(machine, memory)]))
            fitting &= ~yk_memory_bit(memory);
    memories = fitting ? fitting : memories;
    const uint32_t favoured = memories & (loop->options.ratio >= 0.5 ? host : ~host);
    return loop->options.ratio >= 0 && favoured ? favoured : memories;
}

/* ---- Where the data is ---- */

static double part_within(const yk_span *published, yk_span rows)
{
    const int64_t begin = yk_max(rows.begin, __atomic_load_n(&published->begin, __ATOMIC_RELAXED)),
                  end = yk_min(rows.end, __atomic_load_n(&published->end, __ATOMIC_RELAXED));
    return end > begin ? (double)(end - begin) / (double)yk_span_length(rows) : 0;
}

/* The holders do not yet show a write that is in flight. */
static double missing_part(const yk_planner *planner, const yk_array *array, yk_span rows,
                           int memory)
{
    const uint32_t bit = yk_memory_bit(memory);
    if (array->author.memories && array->author.number >= planner->retired)
        return array->author.memories & bit ? 0 : 1;
    if (memory == YK_HOST)
        return part_within(&array->stale_rows, rows);
    return __atomic_load_n(&array->main_holders, __ATOMIC_RELAXED) & bit
               ? 1 - part_within(&array->device_rows, rows)
               : 1;
}

/* A fresh array is at home nowhere, and the old values of an `out` say less than an input does. */
static double missing_bytes(const yk_planner *planner, const yk_loop *loop, int memory)
{
    double bytes = 0;
    for (const yk_operand *each = loop->operands; each < loop->operands + loop->operand_count;
         each++) {
        if (!yk_param_is_array(each->param) || !each->reads || each->array->is_discarded ||
            !(each->array->provenance.written || each->array->wrapped))
            continue;
        const yk_box box = yk_operand_hull(each, &loop->range);
        if (!yk_box_is_empty(&box))
            bytes += yk_named_bytes(loop, each, &loop->range) *
                     missing_part(planner, each->array, box.axis[0], memory) /
                     (each->param->kind == YK_PARAM_OUT ? 2 : 1);
    }
    return bytes;
}

/* ---- Where it is faster ---- */

static const yk_device_info *device_of(const yk_machine *machine, int memory)
{
    return &machine->devices[memory == YK_HOST ? 0 : yk_device_of(machine, memory)].info;
}

/* 0 if it is not known. */
static double pass_seconds(const yk_memory_choice *choice, const yk_loop *loop, int memory)
{
    const yk_box numbers = yk_range_numbers(&loop->range);
    return choice->paces[memory].seconds * (double)yk_box_volume(&numbers);
}

static double gain_of(const yk_memory_choice *choice, const yk_machine *machine,
                      const yk_loop *loop, int home, int other)
{
    const double here = pass_seconds(choice, loop, home), there = pass_seconds(choice, loop, other);
    if (there > 0)
        return here > 0 ? clearly_faster * here - there : 0;
    return yk_is_gpu(device_of(machine, other)) && !yk_is_gpu(device_of(machine, home))
               ? (clearly_faster - untried_gpu) * here - YK_GPU_LAUNCH_SECONDS
               : 0;
}

/* If other work has fetched the data back after a move, the next move waits twice as long. */
static int choose(yk_memory_choice *choice, const yk_planner *planner, const yk_loop *loop,
                  uint32_t candidates)
{
    const yk_machine *machine = planner->machine;
    double missing[YK_MAX_MEMORIES] = {0};
    int home = __builtin_ctz(candidates);
    for (uint32_t left = candidates; left; left &= left - 1) {
        const int memory = __builtin_ctz(left);
        missing[memory] = missing_bytes(planner, loop, memory);
        if (missing[memory] < missing[home] ||
            (missing[memory] == missing[home] && memory == choice->latest))
            home = memory;
    }
    choice->vain_moves += choice->has_moved && home != choice->latest;
    choice->has_moved = false;
    /* Cached plans have repeated the latest choice. */
    const int64_t passes =
        choice->latest_history ? choice->latest_history->passes - choice->passes : 1;
    int chosen = home;
    double best = 0;
    for (uint32_t left = candidates & ~yk_memory_bit(home); left; left &= left - 1) {
        const int other = __builtin_ctz(left);
        const double link =
            yk_link_seconds_per_byte(device_of(machine, other == YK_HOST ? home : other));
        const double cost = 2 * (YK_COPY_LATENCY_SECONDS + link * (missing[other] - missing[home]));
        const double gain = gain_of(choice, machine, loop, home, other);
        choice->lost_seconds[other] = fmax(0, choice->lost_seconds[other] + gain * (double)passes);
        if (gain > best &&
            (gain > cost || choice->lost_seconds[other] > ldexp(cost, choice->vain_moves))) {
            chosen = other;
            best = gain;
            choice->has_moved = gain <= cost;
        }
    }
    if (chosen != home)
        memset(choice->lost_seconds, 0, sizeof choice->lost_seconds);
    return choice->latest = chosen;
}

yk_status yk_choose_one_memory(yk_histories *histories, const yk_planner *planner,
                               const yk_loop *loop, yk_history **history)
{
    const yk_machine *machine = planner->machine;
    if (!needs_one_memory(loop))
        return YK_OK;
    yk_history *whole = (*history)->key.whole ? (*history)->key.whole : *history;
    const uint32_t memories = memories_of(machine, whole);
    if (!has_several(memories))
        return YK_OK;
    const int memory =
        choose(&whole->choice, planner, loop, candidates_among(memories, machine, loop));
    YK_TRY(yk_history_restrict(histories, machine, loop, whole, memory, history));
    whole->choice.latest_history = *history;
    whole->choice.passes = (*history)->passes;
    return YK_OK;
}

/* A memory's first round pays for page faults, and on some devices for compiling. */
void yk_one_memory_observe(yk_history *history, const yk_batch *batch)
{
    yk_memory_choice *choice = &history->key.whole->choice;
    const int memory = yk_memory_of(batch->planner->machine, history->devices[0]);
    double seconds = 0, longest = 0, iterations = 0;
    YK_EACH(yk_command *const, each, batch->commands)
        if ((*each)->kind == YK_COMMAND_RUN && (*each)->outcome.done) {
            seconds += yk_command_seconds(*each);
            longest = fmax(longest, yk_command_seconds(*each));
            iterations += (double)yk_box_volume(&(*each)->run.chunk.box);
        }
    /* Beside one of several rounds, the other workers have other rounds. */
    seconds = fmax(seconds / history->info.worker_count,
                   iterations < (double)history->info.iterations ? 0 : longest);
    if (iterations > 0 && choice->warm_in & yk_memory_bit(memory))
        yk_pace_record(&choice->paces[memory], seconds / iterations);
    choice->warm_in |= yk_memory_bit(memory);
}
