#include "plan/tiling/chain.h"

#include "base/status.h"
#include "builtin.h"
#include "model/float_sum.h"
#include "plan/estimate.h"
#include "plan/partition/reduction_blocks.h"
#include "plan/tiling/fusion.h"
#include "plan/tiling/notes.h"
#include "plan/tiling/skew.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Each trapezoid has a private copy of an array reduction. */
    MOST_REDUCTION_BYTES = 16 << 10,
    /* Of a row: shorter stretches defeat the processor's prefetching. */
    LEAST_ROW = 512,
    /* On ranks, a margin is enough for up to so many loops, and takes up to a sixth of the home. */
    LOOPS_IN_MARGIN = 32,
    MARGINS_IN_HOME = 6
};

/* A core that streams its arrays more slowly than this is not waiting for memory. */
static const double least_bytes_per_second = 0.5e9;
/* Shares this close to even ones differ only by the noise in their timings. */
static const double share_noise = 0.2;

/* ---- Single loops ---- */

static int64_t bytes_of(const yk_loop *loop, const yk_operand *operand)
{
    const yk_box box = yk_operand_hull(operand, &loop->range);
    return yk_array_info_bytes(&operand->access.array, &box);
}

int64_t yk_loop_bytes(const yk_loop *loop)
{
    int64_t bytes = 0;
    for (int index = 0; !loop->has_function && index < loop->operand_count; index++)
        if (loop->operands[index].array)
            bytes = yk_saturating_sum(bytes, bytes_of(loop, &loop->operands[index]));
    return bytes;
}

const char *yk_chain_obstacle(const yk_submission *submission)
{
    const yk_loop *loop = submission->loop;
    if (loop->options.is_task)
        return "it runs as a task";
    if (submission->history->key.scheduler != &yk_sched_auto || loop->options.split_axis >= 0)
        return "its split is not left to `auto`";
    if (loop->has_function)
        return "it has an access by CSR rows, by an index or by a function";
    if (loop->shares_writes)
        return "its iterations write boxes that overlap";
    if (yk_loop_has_reduction_blocks(loop))
        return "its reduction is reproducible";
    for (const yk_operand *each = loop->operands; each < loop->operands + loop->operand_count;
         each++)
        if (each->param->kind == YK_PARAM_ARRAY_REDUCTION &&
            (bytes_of(loop, each) > MOST_REDUCTION_BYTES || yk_param_is_atomic(each->param) ||
             yk_param_is_float_sum(each->param)))
            return "it has a large array reduction, an atomic parameter, or an array sum of floats";
    return submission->split->items[0].memory == YK_HOST ? NULL : "it runs on accelerators";
}

const char *yk_tiling_obstacle(const yk_submission *submission, const yk_machine *machine)
{
    const char *obstacle = yk_chain_obstacle(submission);
    if (machine->cache_bytes == 0)
        return "the cache's size is unknown, or YOKE_CACHE_BYTES is 0";
    if (obstacle)
        return obstacle;
    const double bytes = (double)yk_loop_bytes(submission->loop) / (double)submission->split->count;
    if (bytes < (double)machine->inner_cache_bytes)
        return "its arrays fit the cores' caches";
    return submission->seconds > YK_SHORT_SECONDS &&
                   submission->seconds * least_bytes_per_second > bytes
               ? "it spends its time computing, and not waiting for memory"
               : NULL;
}

/* ---- Arrays and axes ---- */

static yk_chained_array *find_array(const yk_loop_chain *chain, const yk_array *array)
{
    YK_EACH(yk_chained_array, each, chain->arrays)
        if (each->array == array)
            return each;
    return NULL;
}

/* There must be room. */
static void note_arrays(yk_loop_chain *chain, const yk_chained_loop *entry, bool counts)
{
    const yk_loop *loop = entry->loop;
    for (const yk_operand *each = loop->operands; each < loop->operands + loop->operand_count;
         each++) {
        if (!yk_param_is_array(each->param))
            continue;
        yk_chained_array *known = find_array(chain, each->array);
        if (!known) {
            known = &chain->arrays.items[chain->arrays.count++];
            *known = (yk_chained_array){each->array, {-1, -1, -1, -1}, 0};
        }
        for (int index = 0; index < each->access.array.shape.rank; index++)
            for (int axis = 0; known->chain_axis[index] < 0 && axis < chain->whole.rank; axis++)
                if (yk_axis_follows_closely(&each->access.axis[index]) &&
                    each->access.axis[index].loop_axis == entry->loop_axis[axis])
                    known->chain_axis[index] = axis;
        known->bytes = yk_max(known->bytes, counts ? bytes_of(loop, each) : 0);
    }
}

static bool is_taken(const yk_chained_loop *entry, int loop_axis)
{
    return entry->loop_axis[0] == loop_axis || entry->loop_axis[1] == loop_axis ||
           entry->loop_axis[2] == loop_axis;
}

static void follow_axis(yk_chained_loop *entry, int axis, int loop_axis)
{
    entry->loop_axis[axis] = loop_axis;
    entry->positions.axis[axis] = entry->loop->range.box.axis[loop_axis];
}

/* A loop that has no index for an axis, as a boundary's has not, is where the elements are. */
static void align_with(const yk_chained_array *known, const yk_operand *operand,
                       yk_chained_loop *entry, bool *is_placed)
{
    for (int index = 0; known && index < operand->access.array.shape.rank; index++) {
        const yk_axis *map = &operand->access.axis[index];
        const int axis = known->chain_axis[index];
        if (axis < 0 || entry->loop_axis[axis] >= 0)
            continue;
        if (yk_axis_follows_closely(map) && !is_taken(entry, map->loop_axis))
            follow_axis(entry, axis, map->loop_axis);
        else if (!is_placed[axis] && map->kind == YK_AXIS_FIXED)
            entry->positions.axis[axis] = (yk_span){map->low, map->low + 1};
        is_placed[axis] |= map->kind == YK_AXIS_FIXED;
    }
}

/* Any positions are right, since the skew follows from them. These keep the skew small. */
static yk_chained_loop place(const yk_loop_chain *chain, const yk_loop *loop)
{
    yk_chained_loop entry = {
        .loop = (yk_loop *)loop, .loop_axis = {-1, -1, -1}, .positions = chain->whole};
    bool is_placed[YK_MAX_LOOP_AXES] = {false};
    for (int axis = 0; axis < chain->whole.rank; axis++)
        entry.positions.axis[axis].end = chain->whole.axis[axis].begin + 1;
    for (int writes = 1; writes >= 0; writes--)
        for (const yk_operand *each = loop->operands; each < loop->operands + loop->operand_count;
             each++)
            if (yk_param_is_array(each->param) && yk_param_writes(each->param) == writes)
                align_with(find_array(chain, each->array), each, &entry, is_placed);
    for (int axis = 0; loop->range.box.rank == chain->whole.rank && axis < chain->whole.rank;
         axis++)
        if (entry.loop_axis[axis] < 0 && !is_taken(&entry, axis))
            follow_axis(&entry, axis, axis);
    return entry;
}

int64_t yk_chain_bytes(const yk_loop_chain *chain)
{
    int64_t bytes = 0;
    YK_EACH(const yk_chained_array, each, chain->arrays)
        bytes = yk_saturating_sum(bytes, each->bytes);
    return bytes;
}

/* ---- Regions ---- */

static yk_box core_of(const yk_chain_geometry *geometry)
{
    yk_box core = geometry->home;
    for (int axis = 0; axis < core.rank; axis++) {
        core.axis[axis].begin += geometry->is_shared[YK_BELOW][axis] ? geometry->margin[axis] : 0;
        core.axis[axis].end -= geometry->is_shared[YK_ABOVE][axis] ? geometry->margin[axis] : 0;
    }
    return core;
}

yk_box yk_chain_core(const yk_loop_chain *chain)
{
    return core_of(&chain->geometry);
}

yk_box yk_chain_region(const yk_loop_chain *chain, const yk_chained_loop *entry)
{
    const yk_box core = yk_chain_core(chain);
    yk_box region = entry->positions;
    for (int axis = 0; axis < region.rank; axis++) {
        yk_span *span = &region.axis[axis];
        if (chain->geometry.is_shared[YK_BELOW][axis])
            span->begin = yk_max(span->begin, core.axis[axis].begin - entry->skew[YK_ABOVE][axis]);
        if (chain->geometry.is_shared[YK_ABOVE][axis])
            span->end = yk_min(span->end, core.axis[axis].end + entry->skew[YK_BELOW][axis]);
    }
    return region;
}

yk_box yk_chained_numbers(const yk_chained_loop *entry, const yk_box *positions)
{
    const yk_range *range = &entry->loop->range;
    const yk_box own = yk_box_intersection(positions, &entry->positions);
    if (yk_box_is_empty(&own))
        return (yk_box){.rank = range->box.rank};
    yk_box numbers = yk_range_numbers(range);
    for (int axis = 0; axis < own.rank; axis++) {
        const int loop_axis = entry->loop_axis[axis];
        if (loop_axis < 0)
            continue;
        const int64_t first = range->box.axis[loop_axis].begin, step = range->step[loop_axis];
        const yk_span span = {own.axis[axis].begin - first, own.axis[axis].end - first};
        numbers.axis[loop_axis] =
            step == 1 ? span
                      : (yk_span){yk_ceil_div(span.begin, step), yk_ceil_div(span.end, step)};
    }
    return numbers;
}

/* ---- Lifetime ---- */

/* The cores' chunks come first in a split. */
static void take_workers(yk_loop_chain *chain, const yk_submission *largest)
{
    yk_box numbers = {.rank = chain->whole.rank};
    double volumes[YK_MAX_WORKERS] = {0}, all = 0;
    YK_EACH(const yk_assignment, each, *largest->split) {
        const bool is_new =
            chain->worker_count == 0 || chain->workers[chain->worker_count - 1] != each->device;
        if (each->memory != YK_HOST || chain->worker_count + is_new > YK_MAX_WORKERS)
            break;
        if (is_new)
            chain->workers[chain->worker_count++] = each->device;
        volumes[chain->worker_count - 1] += (double)yk_box_volume(&each->chunk.box);
        all += (double)yk_box_volume(&each->chunk.box);
        numbers = yk_box_hull(&numbers, &each->chunk.box);
    }
    bool is_even = true;
    for (int worker = 0; worker < chain->worker_count; worker++)
        is_even &= fabs(volumes[worker] * chain->worker_count / all - 1) < share_noise;
    double end = 0;
    for (int worker = 0; worker < chain->worker_count; worker++) {
        end += is_even ? 1.0 / chain->worker_count : volumes[worker] / all;
        chain->share_ends[worker] = (float)end;
    }
    chain->geometry.home = yk_range_part(&largest->loop->range, &numbers).box;
}

static int count_numa_nodes(const yk_loop_chain *chain, const yk_machine *machine)
{
    int count = 1;
    for (int worker = 1; worker < chain->worker_count; worker++)
        count += machine->devices[chain->workers[worker]].numa_node !=
                 machine->devices[chain->workers[worker - 1]].numa_node;
    return count;
}

yk_status yk_chain_create(const yk_submission *largest, const yk_machine *machine,
                          yk_loop_chain **chain)
{
    const yk_loop *loop = largest->loop;
    yk_loop_chain *made = calloc(1, sizeof *made);
    if (!made || YK_RESERVE(made->arrays, YK_MAX_PARAMS) != YK_OK) {
        free(made);
        return YK_OUT_OF_MEMORY();
    }
    made->whole = loop->range.box;
    made->least_row = yk_clamp(machine->inner_cache_bytes / 512, 2, LEAST_ROW);
    made->largest_bytes = yk_loop_bytes(loop);
    made->largest_seconds = largest->seconds;
    take_workers(made, largest);
    made->numa_nodes = count_numa_nodes(made, machine);
    for (int axis = 0; axis < made->whole.rank; axis++) {
        const yk_span home = made->geometry.home.axis[axis], whole = made->whole.axis[axis];
        made->geometry.is_shared[YK_BELOW][axis] = home.begin > whole.begin;
        made->geometry.is_shared[YK_ABOVE][axis] = home.end < whole.end;
    }
    const yk_chained_loop entry = place(made, loop);
    note_arrays(made, &entry, false);
    *chain = made;
    return YK_OK;
}

void yk_chain_destroy(yk_loop_chain *chain)
{
    if (!chain)
        return;
    YK_EACH(yk_trapezoid *, trapezoid, chain->trapezoids)
        free(*trapezoid);
    free(chain->trapezoids.items);
    free(chain->loops.items);
    free(chain->arrays.items);
    free(chain);
}

void yk_chain_share_sides(yk_loop_chain *chain, const yk_loop *largest,
                          bool is_shared[YK_SIDES][YK_MAX_LOOP_AXES])
{
    yk_chain_geometry *geometry = &chain->geometry;
    yk_chained_loop entry = place(chain, largest);
    yk_skew_find(chain, &entry, geometry);
    chain->has_fixed_margins = true;
    for (int axis = 0; axis < chain->whole.rank; axis++) {
        const int64_t halo = geometry->halo[axis],
                      room = yk_span_length(geometry->home.axis[axis]) / MARGINS_IN_HOME;
        geometry->is_shared[YK_BELOW][axis] |= is_shared[YK_BELOW][axis];
        geometry->is_shared[YK_ABOVE][axis] |= is_shared[YK_ABOVE][axis];
        /* A chain of n loops loads its tiles once and its margins n times. */
        const int64_t fitting = room / yk_max(1, halo),
                      cheapest = (int64_t)sqrt(2.0 * MARGINS_IN_HOME * (double)fitting);
        geometry->margin[axis] = halo * yk_clamp(yk_min(fitting, cheapest), 1, LOOPS_IN_MARGIN);
    }
}

/* ---- Adding a loop ---- */

static int64_t both_skews(const yk_chained_loop *entry, int axis)
{
    return entry->skew[YK_BELOW][axis] + entry->skew[YK_ABOVE][axis];
}

/* Where an axis wraps, its two ends must both be in the chain or both be left out. */
static bool fit_margins(const yk_loop_chain *chain, const yk_chained_loop *entry,
                        yk_chain_geometry *geometry)
{
    for (int axis = 0; axis < chain->whole.rank; axis++) {
        bool *below = &geometry->is_shared[YK_BELOW][axis],
             *above = &geometry->is_shared[YK_ABOVE][axis];
        const int64_t needed =
            geometry->halo[axis] + (geometry->wraps[axis] ? both_skews(entry, axis)
                                                          : yk_max(entry->skew[YK_BELOW][axis],
                                                                   entry->skew[YK_ABOVE][axis]));
        if (!*below && !*above)
            continue;
        if (chain->has_fixed_margins) {
            if (needed > geometry->margin[axis] || (geometry->wraps[axis] && *below != *above))
                return false;
            continue;
        }
        *below |= geometry->wraps[axis];
        *above |= geometry->wraps[axis];
        geometry->margin[axis] = needed;
        if (needed > yk_span_length(geometry->home.axis[axis]) / 4)
            return false;
    }
    return true;
}

static double least_share(const yk_loop_chain *chain)
{
    double least = chain->share_ends[0];
    for (int worker = 1; worker < chain->worker_count; worker++)
        least = fmin(least, chain->share_ends[worker] - chain->share_ends[worker - 1]);
    return least;
}

/* Arrays lie on the NUMA nodes in slabs of the first axis. This is about the part of them that the
 * workers find on another node, if that axis is cut so many times. */
static double remote_share(const yk_loop_chain *chain, int slabs)
{
    const int nodes = chain->numa_nodes;
    if (slabs % nodes == 0 || slabs == chain->worker_count)
        return 0;
    return slabs < nodes ? 1 - (double)slabs / nodes : nodes / (3.0 * slabs);
}

/* The part of the work that lies between the workers' trapezoids or on other NUMA nodes, or
 * infinity if the trapezoids would not last until the last loop. A later axis counts for more,
 * since it cuts the rows short. */
static double cost_of_grid(const yk_loop_chain *chain, const yk_chained_loop *entry,
                           const yk_chain_geometry *geometry, const int *grid)
{
    const yk_box core = core_of(geometry);
    double cost = remote_share(chain, grid[0]);
    for (int axis = 0; axis < YK_MAX_LOOP_AXES; axis++) {
        if (axis >= core.rank && grid[axis] > 1)
            return INFINITY;
        const bool is_shared =
            geometry->is_shared[YK_BELOW][axis] || geometry->is_shared[YK_ABOVE][axis];
        if (grid[axis] == 1 && !is_shared)
            continue;
        const double share =
            grid[axis] == chain->worker_count ? least_share(chain) : 1.0 / grid[axis];
        /* Less one, for the rounding of the cuts. */
        const double width = floor((double)yk_span_length(core.axis[axis]) * share * 0.9999) - 1;
        const bool cuts_rows = axis > 0 && axis == core.rank - 1 && grid[axis] > 1;
        if (width < (double)yk_max(both_skews(entry, axis), cuts_rows ? chain->least_row : 0) ||
            (grid[axis] > 1 && geometry->is_lopsided[axis]))
            return INFINITY;
        cost += (1 + axis) * (double)(both_skews(entry, axis) + 1) / (width + 1);
    }
    return cost;
}

static bool choose_grid(const yk_loop_chain *chain, const yk_chained_loop *entry,
                        yk_chain_geometry *geometry)
{
    const int all = chain->worker_count;
    double least = INFINITY;
    for (int first = all; first > 0; first--)
        for (int second = all % first == 0 ? all / first : 0; second > 0; second--) {
            const int grid[] = {first, second, all / first / second};
            const double cost =
                all / first % second == 0 ? cost_of_grid(chain, entry, geometry, grid) : INFINITY;
            if (cost < least)
                memcpy(geometry->grid, grid, sizeof grid);
            least = fmin(least, cost);
        }
    return least < INFINITY;
}

static bool needs_much_of_the_last(const yk_loop_chain *chain, const yk_chained_loop *entry)
{
    const yk_chained_loop *last = &chain->loops.items[chain->loops.count - 1];
    for (int axis = 0; axis < chain->whole.rank; axis++)
        if (both_skews(entry, axis) - both_skews(last, axis) <=
            yk_span_length(chain->whole.axis[axis]) / 4)
            return false;
    return true;
}

static double work_of(const yk_submission *submission)
{
    return submission->seconds * (double)submission->split->count;
}

/* Such a loop may run on any one of the chain's cores. */
static bool is_small(const yk_loop_chain *chain, const yk_submission *submission)
{
    return yk_loop_bytes(submission->loop) <= chain->largest_bytes / 8 &&
           (work_of(submission) <= chain->largest_seconds / 8 || submission->split->count == 1);
}

static int count_cores(const yk_assignments *split)
{
    int count = 0;
    for (size_t index = 0; index < split->count; index++)
        count += split->items[index].memory == YK_HOST &&
                 (index == 0 || split->items[index].device != split->items[index - 1].device);
    return count;
}

/* Tiles would have to step through all the positions in between. */
static bool is_far_off(const yk_loop_chain *chain, const yk_chained_loop *entry)
{
    for (int axis = 0; axis < chain->whole.rank; axis++) {
        const yk_span whole = chain->whole.axis[axis], own = entry->positions.axis[axis];
        if (yk_max(whole.begin - own.begin, own.end - whole.end) > yk_span_length(whole))
            return true;
    }
    return false;
}

static bool may_use_workers(const yk_loop_chain *chain, const yk_submission *submission)
{
    const uint64_t *allowed = submission->history->key.device_bits;
    for (const int *worker = chain->workers; worker < chain->workers + chain->worker_count;
         worker++)
        if (!(allowed[*worker / 64] >> (*worker % 64) & 1))
            return false;
    return true;
}

/* The chain takes from an accelerator whatever part of its chunk lies in the cores' home. */
static bool takes_much_from_devices(const yk_loop_chain *chain, const yk_chained_loop *entry,
                                    const yk_assignments *split)
{
    const yk_box home = yk_chained_numbers(entry, &chain->geometry.home);
    int64_t taken = 0;
    YK_EACH(const yk_assignment, each, *split) {
        const yk_box part = yk_box_intersection(&each->chunk.box, &home);
        taken += each->memory != YK_HOST ? yk_box_volume(&part) : 0;
    }
    return taken > yk_box_volume(&home) / 16;
}

static const char *clash_with(const yk_loop_chain *chain, const yk_chained_loop *entry,
                              const yk_submission *submission)
{
    const yk_loop *loop = entry->loop;
    if (chain->loops.count == YK_MOST_CHAINED_LOOPS)
        return "it follows too many small loops";
    if (is_far_off(chain, entry))
        return "the loop beside it has a very different range";
    if (!may_use_workers(chain, submission) ||
        (!is_small(chain, submission) &&
         (count_cores(submission->split) > chain->worker_count ||
          takes_much_from_devices(chain, entry, submission->split))))
        return "the loop beside it runs on other devices";
    YK_EACH(const yk_chained_loop, earlier, chain->loops) {
        if (yk_loop_uses_result_of(loop, earlier->loop))
            return "the next loop needs the result of a reduction";
        if (earlier->loop->options.fp_mode != loop->options.fp_mode)
            return "the loop beside it has another floating-point mode";
    }
    return NULL;
}

static void note_lopsided(const yk_loop_chain *chain, const yk_chained_loop *entry,
                          const yk_submission *submission, yk_chain_geometry *geometry)
{
    const yk_box own = yk_box_intersection(&entry->positions, &chain->whole);
    if (is_small(chain, submission))
        return;
    for (int axis = 0; axis < own.rank; axis++)
        geometry->is_lopsided[axis] |=
            yk_span_length(own.axis[axis]) < yk_span_length(chain->whole.axis[axis]) / 2;
}

/* The loops of one body need one skew. Nothing depends on those before yet, so theirs may grow,
 * unless their boundaries have been planned. */
static void fuse_if_possible(const yk_loop_chain *chain, yk_chained_loop *entry)
{
    const yk_loop *loops[YK_MOST_FUSED_LOOPS];
    yk_chained_loop *last = &chain->loops.items[chain->loops.count - 1];
    const int count = yk_fused_loops(chain, last, loops);
    const char *obstacle = yk_fusion_obstacle(loops, count, entry->loop);
    if (!obstacle &&
        (memcmp(last->loop_axis, entry->loop_axis, sizeof entry->loop_axis) != 0 ||
         !yk_box_equal(&last->positions, &entry->positions) ||
         (chain->has_fixed_margins && memcmp(last->skew, entry->skew, sizeof entry->skew) != 0)))
        obstacle = "its tiles differ from those of the loop beside it";
    entry->joins_previous = !obstacle;
    yk_kernel_note_obstacle(entry->loop->kernel, YK_FUSED, obstacle);
    yk_kernel_note_obstacle(last->loop->kernel, YK_FUSED, obstacle);
    for (int index = 0; !obstacle && index < count; index++)
        memcpy(last[-index].skew, entry->skew, sizeof entry->skew);
}

yk_status yk_chain_add(yk_loop_chain *chain, const yk_submission *submission, const char **refusal)
{
    yk_chained_loop entry = place(chain, submission->loop);
    yk_chain_geometry geometry = chain->geometry;
    *refusal = clash_with(chain, &entry, submission);
    if (*refusal)
        return YK_OK;
    yk_skew_find(chain, &entry, &geometry);
    note_lopsided(chain, &entry, submission, &geometry);
    if (chain->loops.count > 0 && needs_much_of_the_last(chain, &entry))
        *refusal = "its iterations need much of what the loop beside it writes";
    else if (!fit_margins(chain, &entry, &geometry) || !choose_grid(chain, &entry, &geometry))
        *refusal = "a core's share is too thin for its halo";
    if (*refusal)
        return YK_OK;
    YK_TRY(YK_RESERVE(chain->loops, chain->loops.count + 1));
    YK_TRY(YK_RESERVE(chain->arrays, chain->arrays.count + YK_MAX_PARAMS));
    entry.dead = submission->discarded;
    entry.pass = submission->history->passes;
    if (chain->loops.count > 0)
        fuse_if_possible(chain, &entry);
    chain->geometry = geometry;
    chain->all_bytes = yk_saturating_sum(chain->all_bytes, yk_loop_bytes(entry.loop));
    chain->loops.items[chain->loops.count++] = entry;
    note_arrays(chain, &entry, true);
    return YK_OK;
}
