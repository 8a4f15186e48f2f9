#include "backend/cpu/tiles.h"

#include "backend/cpu/cpu.h"
#include "backend/cpu/variants.h"
#include "backend/launch.h"
#include "base/clock.h"
#include "base/status.h"

#include <string.h>

typedef struct walk {
    const yk_trapezoid *trapezoid;
    const yk_trapezoid_part **failed;
    yk_trapezoid_part *first, *end; /* the loops that each tile goes through */
    bool in_tile;
    double now;
} walk;

void yk_cpu_find_fusions(yk_loop_chain *chain)
{
    const yk_loop *loops[YK_MOST_FUSED_LOOPS];
    uint64_t dead[YK_MOST_FUSED_LOOPS];
    YK_EACH(yk_chained_loop, entry, chain->loops) {
        const int count = entry->joins_previous ? 0 : yk_fused_loops(chain, entry, loops);
        for (int index = 0; index < count; index++)
            dead[index] = entry[index].dead;
        entry->fusion = count > 1 ? yk_fusion_find(loops, count, dead) : NULL;
    }
}

/* ---- One tile ---- */

/* A hand-written version may take its work from the views' boxes. */
static yk_status run_alone(const walk *tiles, const yk_trapezoid_part *part, const yk_box *numbers)
{
    yk_run run = part->command->run;
    const yk_loop *loop = run.loop;
    run.range = yk_range_part(&loop->range, numbers);
    run.in_tile = tiles->in_tile;
    for (int index = 0; loop->kernel->has_cpu_version && index < loop->operand_count; index++)
        if (yk_param_is_array(loop->operands[index].param))
            part->views[index].box = yk_operand_hull(&loop->operands[index], &run.range);
    *tiles->failed = part;
    return yk_cpu_run_on(&run, part->views);
}

static yk_status run_in_turn(const walk *tiles, const yk_trapezoid_part *parts, int count,
                             const yk_box *numbers)
{
    for (int index = 0; index < count; index++)
        YK_TRY(run_alone(tiles, &parts[index], numbers));
    return YK_OK;
}

static yk_status call_fused(const walk *tiles, const yk_trapezoid_part *parts, int count,
                            const yk_box *numbers)
{
    const yk_loop *loops[YK_MOST_FUSED_LOOPS];
    yk_launch launches[YK_MOST_FUSED_LOOPS];
    yk_view restored[YK_MOST_FUSED_LOOPS][YK_MAX_PARAMS];
    const yk_range range = yk_range_part(&parts->entry->loop->range, numbers);
    for (int index = 0; index < count; index++) {
        const yk_loop *loop = loops[index] = parts[index].entry->loop;
        yk_view *views = parts[index].views;
        if (loop->on_blocks) {
            views = memcpy(restored[index], views, (size_t)loop->operand_count * sizeof *views);
            yk_launch_restore_indices(loop, views);
        }
        launches[index] = yk_launch_make(loop, &range, views);
    }
    *tiles->failed = parts;
    return yk_fusion_call(parts->entry->fusion, loops, launches, tiles->in_tile);
}

/* Iterations that read past a periodic end run loop by loop. */
static yk_status run_fused(const walk *tiles, const yk_trapezoid_part *parts, int count,
                           const yk_box *numbers)
{
    yk_box interior = *numbers, rest[YK_MAX_REMAINDERS];
    for (const yk_trapezoid_part *part = parts; part < parts + count; part++) {
        const yk_loop *loop = part->entry->loop;
        for (int index = 0; part->command->run.crosses_period && index < loop->operand_count;
             index++)
            if (yk_param_is_array(loop->operands[index].param))
                yk_access_keep_interior(&loop->operands[index].access, &loop->range, &interior);
    }
    if (!yk_box_is_empty(&interior))
        YK_TRY(call_fused(tiles, parts, count, &interior));
    for (int left = yk_box_subtract(numbers, &interior, rest); left-- > 0;)
        YK_TRY(run_in_turn(tiles, parts, count, &rest[left]));
    return YK_OK;
}

/* A float would lose a little of every tile's sum. So the sums are moved to doubles, and back. */
static void carry_sums(const yk_trapezoid_part *part, bool back)
{
    for (uint64_t left = part->float_sums; left; left &= left - 1) {
        const int index = __builtin_ctzll(left);
        const yk_view *view = &part->views[index];
        float *partial = (float *)view->data + yk_view_position(view, &view->box);
        const double sum = part->sums[index] + *partial;
        *partial = back ? (float)sum : 0;
        part->sums[index] = sum;
    }
}

/* How many loops, from this part's on, run as one body. */
static int count_fused(const walk *tiles, const yk_trapezoid_part *part)
{
    int count = 1;
    while (part->entry->fusion && part + count < tiles->end &&
           part[count].entry == part->entry + count && part[count].entry->joins_previous)
        count++;
    return count;
}

/* `tile` has the positions of a loop with no skew. Fused loops share their time evenly. */
static yk_status run_tile(walk *tiles, const yk_box *tile)
{
    int count = 1;
    for (yk_trapezoid_part *part = tiles->first; part < tiles->end; part += count) {
        count = count_fused(tiles, part);
        yk_box positions = yk_box_shifted(tile, part->entry->skew[YK_ABOVE], -1);
        if (!yk_box_overlaps(&positions, &part->positions))
            continue;
        positions = yk_box_intersection(&positions, &part->positions);
        const yk_box numbers = yk_chained_numbers(part->entry, &positions);
        if (yk_box_is_empty(&numbers))
            continue;
        YK_TRY(count > 1 ? run_fused(tiles, part, count, &numbers)
                         : run_alone(tiles, part, &numbers));
        const double before = tiles->now;
        tiles->now = yk_clock_seconds();
        for (int index = 0; index < count; index++) {
            part[index].seconds += (tiles->now - before) / count;
            carry_sums(&part[index], false);
        }
    }
    return YK_OK;
}

/* ---- All tiles ---- */

/* Tiles of a later axis are made equal, and those of rows a whole number of cache lines. */
static int64_t tile_size(const walk *tiles, const yk_box *all, int axis)
{
    const yk_loop_chain *chain = tiles->trapezoid->chain;
    const int64_t length = yk_span_length(all->axis[axis]), most = chain->shape.size[axis],
                  unit = axis == all->rank - 1 && most >= 256 ? 16 : 1;
    if (tiles->trapezoid->is_uncut[axis] || most >= length)
        return length;
    return yk_ceil_div(yk_ceil_div(length, yk_ceil_div(length, most)), unit) * unit;
}

/* The first axis is the fastest. */
static yk_status run_tiles(walk *tiles, const yk_box *all, yk_box tile, int axis)
{
    const int64_t size = tile_size(tiles, all, axis);
    yk_span *span = &tile.axis[axis];
    for (span->begin = all->axis[axis].begin; span->begin < all->axis[axis].end;
         span->begin += size) {
        span->end = span->begin + size;
        YK_TRY(axis > 0 ? run_tiles(tiles, all, tile, axis - 1) : run_tile(tiles, &tile));
    }
    return YK_OK;
}

static bool is_within_skew(const walk *tiles, const yk_trapezoid_part *part)
{
    const yk_loop_chain *chain = tiles->trapezoid->chain;
    for (int axis = 0; axis < chain->whole.rank; axis++)
        if (!tiles->trapezoid->is_uncut[axis] &&
            part->entry->skew[YK_ABOVE][axis] - tiles->first->entry->skew[YK_ABOVE][axis] >
                chain->shape.most_skew[axis])
            return false;
    return true;
}

yk_status yk_cpu_run_trapezoid(yk_trapezoid *trapezoid, const yk_trapezoid_part **failed)
{
    const yk_loop_chain *chain = trapezoid->chain;
    yk_trapezoid_part *const end = trapezoid->parts + trapezoid->part_count;
    for (yk_trapezoid_part *part = trapezoid->parts; part < end; part++) {
        const yk_run *run = &part->command->run;
        yk_launch_views(run, run->partials, run->partial_count, part->views);
        part->seconds = 0;
        memset(part->sums, 0, (size_t)run->loop->operand_count * sizeof *part->sums);
    }
    walk tiles = {trapezoid, failed, .end = trapezoid->parts, .now = yk_clock_seconds()};
    while (tiles.end < end) {
        yk_box all = {.rank = chain->whole.rank};
        for (tiles.first = tiles.end; tiles.end < end && is_within_skew(&tiles, tiles.end);
             tiles.end++) {
            const yk_box own =
                yk_box_shifted(&tiles.end->positions, tiles.end->entry->skew[YK_ABOVE], 1);
            all = yk_box_hull(&all, &own);
        }
        tiles.in_tile = chain->shape.size[0] <= YK_INDEX_LIMIT &&
                        tiles.first + count_fused(&tiles, tiles.first) < tiles.end;
        YK_TRY(run_tiles(&tiles, &all, all, all.rank - 1));
    }
    for (const yk_trapezoid_part *part = trapezoid->parts; part < end; part++)
        carry_sums(part, true);
    return YK_OK;
}
