#include "plan/tiling/trapezoids.h"

#include "base/status.h"
#include "model/float_sum.h"
#include "plan/dependencies/order.h"
#include "plan/round.h"
#include "plan/tiling/fusion.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Beside an accelerator or another rank, a worker's first trapezoid is cut in up to so many
     * slices, so that the boundaries can run in between. */
    MOST_SLICES = 8
};

static const int64_t far = 4 * YK_INDEX_LIMIT;

/* A stretch of one axis. One that grows around the axis's two ends has its begin after its end. */
typedef struct stretch {
    int64_t begin, end;
    bool grows;
    int worker; /* along this axis of the grid */
} stretch;

typedef struct axis_cuts {
    stretch items[2 * YK_MAX_WORKERS + 1];
    int count;
    bool is_uncut;
} axis_cuts;

typedef struct division {
    yk_batch *batch;
    yk_loop_chain *chain;
    axis_cuts axes[YK_MAX_LOOP_AXES];
    int sliced_axis, slices;
    YK_VECTOR(yk_trapezoid_part) parts; /* of the trapezoid at hand */
} division;

/* ---- Boundaries ---- */

yk_status yk_chain_boundary(const yk_loop_chain *chain, const yk_chained_loop *entry,
                            const yk_assignments *split, yk_assignments *boundary)
{
    const yk_box region = yk_chain_region(chain, entry),
                 inside = yk_chained_numbers(entry, &region);
    YK_EACH(const yk_assignment, chunk, *split) {
        yk_box rest[YK_MAX_REMAINDERS];
        const int count = yk_box_subtract(&chunk->chunk.box, &inside, rest);
        for (int index = 0; index < count; index++) {
            yk_assignment part = *chunk;
            part.chunk.box = rest[index];
            YK_TRY(YK_PUSH(*boundary, part));
        }
    }
    return YK_OK;
}

/* ---- Axes ---- */

static const yk_chained_loop *last_of(const yk_loop_chain *chain)
{
    return &chain->loops.items[chain->loops.count - 1];
}

static int64_t cut_after(const yk_loop_chain *chain, yk_span core, int axis, int worker)
{
    const int workers = chain->geometry.grid[axis];
    const double share =
        workers == chain->worker_count ? chain->share_ends[worker] : (worker + 1.0) / workers;
    return worker + 1 == workers ? core.end
                                 : core.begin + llround(share * (double)yk_span_length(core));
}

static void add_stretch(axis_cuts *cuts, stretch one)
{
    cuts->items[cuts->count++] = one;
}

/* With a cut at the ends too, there are as many growing stretches as workers. */
static void cut_axis(const yk_loop_chain *chain, int axis, axis_cuts *cuts)
{
    const yk_chain_geometry *geometry = &chain->geometry;
    const yk_span core = yk_chain_core(chain).axis[axis];
    const int workers = geometry->grid[axis];
    const bool below = geometry->is_shared[YK_BELOW][axis],
               above = geometry->is_shared[YK_ABOVE][axis];
    const int64_t skews =
        last_of(chain)->skew[YK_BELOW][axis] + last_of(chain)->skew[YK_ABOVE][axis];
    const bool has_long_rows =
        axis == 0 || axis < chain->whole.rank - 1 || yk_span_length(core) >= 2 * chain->least_row;
    const bool joins_ends =
        !below && !above &&
        (workers > 1 ? skews > 0 || geometry->wraps[axis]
                     : geometry->wraps[axis] && has_long_rows && skews < yk_span_length(core));
    cuts->is_uncut = geometry->wraps[axis] && !joins_ends && !below;
    int64_t begin = below || joins_ends ? core.begin : -far;
    if (below)
        add_stretch(cuts, (stretch){begin, begin, true, 0});
    for (int worker = 0; worker < workers; worker++) {
        const bool is_last = worker + 1 == workers;
        const int64_t end =
            !is_last || above || joins_ends ? cut_after(chain, core, axis, worker) : far;
        add_stretch(cuts, (stretch){begin, end, false, worker});
        if (end != far)
            add_stretch(cuts, (stretch){end, is_last && joins_ends ? core.begin : end, true,
                                        below && !is_last ? worker + 1 : worker});
        begin = end;
    }
}

static bool joins_ends(const stretch *one)
{
    return one->grows && one->begin > one->end;
}

/* A stretch that joins the ends has two spans. */
static yk_span span_of(const stretch *one, const yk_chained_loop *entry, int axis, bool second)
{
    const int64_t below = entry->skew[YK_BELOW][axis], above = entry->skew[YK_ABOVE][axis];
    if (joins_ends(one))
        return second ? (yk_span){one->begin - above, far} : (yk_span){-far, one->end + below};
    if (second)
        return (yk_span){0, 0};
    return one->grows ? (yk_span){one->begin - above, one->end + below}
                      : (yk_span){one->begin + below, one->end - above};
}

/* The rows' axis is never sliced. In three dimensions, nor is the one that tiles stream along. */
static void choose_slices(division *work)
{
    const yk_loop_chain *chain = work->chain;
    const int axis = work->sliced_axis = chain->whole.rank == 3;
    const int64_t width =
                      yk_span_length(yk_chain_core(chain).axis[axis]) / chain->geometry.grid[axis],
                  skew = last_of(chain)->skew[YK_ABOVE][axis];
    bool is_shared = false;
    for (int each = 0; each < chain->whole.rank; each++)
        is_shared |=
            chain->geometry.margin[each] > 0 && (chain->geometry.is_shared[YK_BELOW][each] ||
                                                 chain->geometry.is_shared[YK_ABOVE][each]);
    work->slices = !is_shared || work->axes[axis].is_uncut
                       ? 1
                       : (int)yk_clamp(width / (2 * skew + 1), 1,
                                       yk_min(MOST_SLICES, (int64_t)chain->loops.count));
}

/* Slices lean back as tiles do. */
static void keep_slice(const division *work, const stretch *one, const yk_chained_loop *entry,
                       int slice, yk_box *positions)
{
    const int axis = work->sliced_axis;
    const yk_span core = yk_chain_core(work->chain).axis[axis];
    const int64_t begin = yk_max(one->begin, core.begin) - entry->skew[YK_ABOVE][axis],
                  width =
                      (yk_min(one->end, core.end) - yk_max(one->begin, core.begin)) / work->slices;
    yk_span *span = &positions->axis[axis];
    if (slice > 0)
        span->begin = yk_max(span->begin, begin + slice * width);
    if (slice + 1 < work->slices)
        span->end = yk_min(span->end, begin + (slice + 1) * width);
}

/* ---- One trapezoid ---- */

/* `slice` is -1 for all of it. */
static yk_status list_parts(division *work, const stretch *const *stretches, int slice)
{
    const yk_loop_chain *chain = work->chain;
    const yk_loop *loops[YK_MOST_FUSED_LOOPS];
    work->parts.count = 0;
    for (const yk_chained_loop *first = chain->loops.items; first <= last_of(chain);) {
        const int fused = yk_fused_loops(chain, first, loops);
        for (unsigned seconds = 0; seconds < 1U << chain->whole.rank; seconds++) {
            yk_box positions = {.rank = chain->whole.rank};
            for (int axis = 0; axis < positions.rank; axis++)
                positions.axis[axis] = span_of(stretches[axis], first, axis, seconds >> axis & 1);
            if (slice >= 0)
                keep_slice(work, stretches[work->sliced_axis], first, slice, &positions);
            positions = yk_box_intersection(&positions, &first->positions);
            const yk_box numbers = yk_chained_numbers(first, &positions);
            for (int index = 0; index < fused && !yk_box_is_empty(&numbers); index++)
                YK_TRY(YK_PUSH(work->parts, ((yk_trapezoid_part){.entry = first + index,
                                                                 .positions = positions})));
        }
        first += fused;
    }
    return YK_OK;
}

static bool is_covered(const yk_command *command, const yk_requirement *need)
{
    YK_EACH(const yk_requirement, each, command->requirements)
        if (each->array == need->array && each->writes == need->writes &&
            yk_box_contains(&each->box, &need->box))
            return true;
    return false;
}

/* The first command gets the requirements of all. */
static yk_status hand_over(yk_command *from, yk_command *first)
{
    YK_EACH(const yk_requirement, need, from->requirements) {
        if (is_covered(first, need))
            continue;
        for (size_t index = first->requirements.count; index-- > 0;) {
            const yk_requirement *old = &first->requirements.items[index];
            if (old->array == need->array && old->writes == need->writes &&
                yk_box_contains(&need->box, &old->box))
                YK_REMOVE(first->requirements, index);
        }
        YK_TRY(
            yk_command_require(first, (yk_requirement){need->array, need->box, need->writes, -1}));
    }
    free(from->requirements.items);
    memset(&from->requirements, 0, sizeof from->requirements);
    return YK_OK;
}

static yk_status add_commands(yk_batch *batch, yk_trapezoid *trapezoid, int worker)
{
    yk_view *views = (yk_view *)(trapezoid->parts + trapezoid->part_count);
    for (yk_trapezoid_part *part = trapezoid->parts;
         part < trapezoid->parts + trapezoid->part_count; part++) {
        const yk_chained_loop *entry = part->entry;
        yk_assignment chunk = {
            .chunk = {.box = yk_chained_numbers(entry, &part->positions), .worker = worker},
            .device = worker};
        YK_TRY(yk_plan_unordered_run(batch, entry->loop, &chunk, entry->pass, &part->command));
        part->command->run.trapezoid = trapezoid;
        part->command->submission = entry->submission;
        part->views = views;
        part->sums = (double *)(views + entry->loop->operand_count);
        views = (yk_view *)(part->sums + entry->loop->operand_count);
        for (int index = 0; index < entry->loop->operand_count; index++)
            part->float_sums |= (uint64_t)yk_param_is_float_sum(entry->loop->operands[index].param)
                                << index;
        if (part == trapezoid->parts)
            continue;
        YK_TRY(hand_over(part->command, trapezoid->parts[0].command));
        YK_TRY(yk_command_follow(batch->planner, part->command, part[-1].command,
                                 part[-1].command->number));
    }
    return YK_OK;
}

static yk_status add_trapezoid(division *work, const stretch *const *stretches, int slice)
{
    yk_loop_chain *chain = work->chain;
    YK_TRY(list_parts(work, stretches, slice));
    if (work->parts.count == 0)
        return YK_OK;
    size_t bytes = sizeof(yk_trapezoid);
    YK_EACH(const yk_trapezoid_part, part, work->parts)
        bytes += sizeof *part +
                 (size_t)part->entry->loop->operand_count * (sizeof(yk_view) + sizeof(double));
    YK_TRY(YK_RESERVE(chain->trapezoids, chain->trapezoids.count + 1));
    yk_trapezoid *made = calloc(1, bytes);
    if (!made)
        return YK_OUT_OF_MEMORY();
    chain->trapezoids.items[chain->trapezoids.count++] = made;
    made->chain = chain;
    made->boundaries_before = slice < 0
                                  ? chain->loops.count
                                  : 1 + (size_t)slice * chain->loops.count / (size_t)work->slices;
    made->part_count = work->parts.count;
    memcpy(made->parts, work->parts.items, work->parts.count * sizeof *made->parts);
    int worker = 0;
    for (int axis = 0; axis < YK_MAX_LOOP_AXES && stretches[axis]; axis++) {
        made->is_uncut[axis] = work->axes[axis].is_uncut || joins_ends(stretches[axis]);
        worker = worker * chain->geometry.grid[axis] + stretches[axis]->worker;
    }
    return add_commands(work->batch, made, chain->workers[worker]);
}

/* ---- Rounds ---- */

/* Those from `first` on are independent, and so are ordered together. Later work follows a
 * trapezoid's last command. */
static yk_status order_round(const division *work, size_t first)
{
    yk_trapezoid *const *begin = work->chain->trapezoids.items + first,
                        *const *end = work->chain->trapezoids.items + work->chain->trapezoids.count;
    for (yk_trapezoid *const *each = begin; each < end; each++)
        YK_EACH(const yk_requirement, need, (*each)->parts[0].command->requirements)
            YK_TRY(yk_order_await(work->batch->planner, (*each)->parts[0].command, need));
    for (int writes = 1; writes >= 0; writes--)
        for (yk_trapezoid *const *each = begin; each < end; each++)
            YK_EACH(const yk_requirement, need, (*each)->parts[0].command->requirements)
                if (need->writes == writes)
                    YK_TRY(yk_order_record((*each)->parts[(*each)->part_count - 1].command, need));
    return YK_OK;
}

/* The trapezoids that grow on so many axes. */
static yk_status plan_round(division *work, int growing, int slice)
{
    const size_t first = work->chain->trapezoids.count;
    const int rank = work->chain->whole.rank;
    int combinations = 1;
    for (int axis = 0; axis < rank; axis++)
        combinations *= work->axes[axis].count;
    for (int number = 0; number < combinations; number++) {
        const stretch *stretches[YK_MAX_LOOP_AXES] = {NULL};
        int grows = 0;
        for (int axis = 0, rest = number; axis < rank; rest /= work->axes[axis++].count) {
            stretches[axis] = &work->axes[axis].items[rest % work->axes[axis].count];
            grows += stretches[axis]->grows;
        }
        if (grows == growing)
            YK_TRY(add_trapezoid(work, stretches, slice));
    }
    return first < work->chain->trapezoids.count ? order_round(work, first) : YK_OK;
}

static yk_status plan_rounds(division *work)
{
    for (int axis = 0; axis < work->chain->whole.rank; axis++)
        cut_axis(work->chain, axis, &work->axes[axis]);
    choose_slices(work);
    for (int slice = 0; slice < work->slices; slice++)
        YK_TRY(plan_round(work, 0, slice));
    for (int growing = 1; growing <= work->chain->whole.rank; growing++)
        YK_TRY(plan_round(work, growing, -1));
    return YK_OK;
}

yk_status yk_plan_trapezoids(yk_batch *batch, yk_loop_chain *chain)
{
    division *work = calloc(1, sizeof *work);
    if (!work)
        return yk_planner_guard(batch->planner, YK_OUT_OF_MEMORY());
    work->batch = batch;
    work->chain = chain;
    yk_fusion_find_dead(chain);
    const yk_status status = plan_rounds(work);
    free(work->parts.items);
    free(work);
    return yk_planner_guard(batch->planner, status);
}
