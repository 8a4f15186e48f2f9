#include "plan/tiling/skew.h"

#include <string.h>

/* One end of a dependency: what a loop writes through an operand, or all that it touches. */
typedef struct use {
    const yk_chained_loop *entry;
    const yk_access *access;
    bool with_halo;
    yk_box box;
} use;

typedef struct dependency {
    use earlier, later;
    const yk_box *whole;
    int64_t (*skew)[YK_MAX_LOOP_AXES]; /* the later loop's */
    bool *wraps;
} dependency;

static use use_of(const yk_chained_loop *entry, const yk_operand *operand, bool with_halo)
{
    const yk_range *range = &entry->loop->range;
    return (use){entry, &operand->access, with_halo,
                 with_halo ? yk_operand_hull(operand, range)
                           : yk_access_written(&operand->access, range)};
}

static bool follows(const use *one, int array_axis, int axis)
{
    const yk_axis *map = &one->access->axis[array_axis];
    return yk_axis_follows_closely(map) && map->loop_axis == one->entry->loop_axis[axis];
}

/* From an iteration's position to the elements that it touches. */
static yk_span offsets_of(const use *one, int array_axis)
{
    const yk_axis *map = &one->access->axis[array_axis];
    const int64_t origin = one->access->origin[array_axis];
    return (yk_span){map->low - (one->with_halo ? map->halo_before : 0) - origin,
                     map->high + (one->with_halo ? map->halo_after : 0) - origin + 1};
}

static yk_span common(yk_span one, yk_span other)
{
    return (yk_span){yk_max(one.begin, other.begin), yk_min(one.end, other.end)};
}

static yk_span shifted(yk_span span, int64_t shift)
{
    return (yk_span){span.begin + shift, span.end + shift};
}

/* All that a number in `one` less a number in `other` can be. */
static yk_span differences(yk_span one, yk_span other)
{
    return (yk_span){one.begin - other.end + 1, one.end - other.begin};
}

static yk_span positions_touching(const use *one, int array_axis, int axis, yk_span elements)
{
    const yk_span all = one->entry->positions.axis[axis];
    return follows(one, array_axis, axis)
               ? common(all, differences(elements, offsets_of(one, array_axis)))
               : all;
}

static void raise_to(int64_t *skew, int64_t least)
{
    *skew = yk_min(yk_max(*skew, least), YK_INDEX_LIMIT);
}

/* Iterations at `later` depend on some at `earlier`, which lie `distances` further on. If those are
 * at opposite ends, the skew takes both in, and the two ends then run together. */
static void keep_order(const dependency *pair, int axis, yk_span earlier, yk_span later,
                       yk_span distances)
{
    const yk_span whole = pair->whole->axis[axis];
    int64_t *below = &pair->skew[YK_BELOW][axis], *above = &pair->skew[YK_ABOVE][axis];
    if (yk_span_length(earlier) <= 0 || yk_span_length(later) <= 0 ||
        yk_span_length(distances) <= 0)
        return;
    if (yk_max(earlier.begin - later.end, later.begin - earlier.end) > yk_span_length(whole) / 2) {
        pair->wraps[axis] = true;
        raise_to(below, yk_min(earlier.end, later.end) - whole.begin);
        raise_to(above, whole.end - yk_max(earlier.begin, later.begin));
        return;
    }
    raise_to(below, pair->earlier.entry->skew[YK_BELOW][axis] - distances.begin);
    raise_to(above, pair->earlier.entry->skew[YK_ABOVE][axis] + distances.end - 1);
}

/* How many periods apart the two may name one element. */
static int64_t periods_between(const dependency *pair, int array_axis)
{
    const yk_array_info *array = &pair->later.access->array;
    const yk_span a = pair->earlier.box.axis[array_axis], b = pair->later.box.axis[array_axis];
    return array->periodic[array_axis] ? (yk_max(a.end, b.end) - yk_min(a.begin, b.begin) - 1) /
                                             array->shape.extent[array_axis]
                                       : 0;
}

static void order_along(const dependency *pair, int array_axis, int axis)
{
    const use *a = &pair->earlier, *b = &pair->later;
    const int64_t periods = periods_between(pair, array_axis);
    for (int64_t period = -periods; period <= periods; period++) {
        const int64_t shift = period * b->access->array.shape.extent[array_axis];
        const yk_span elements =
            common(a->box.axis[array_axis], shifted(b->box.axis[array_axis], shift));
        if (yk_span_length(elements) <= 0)
            continue;
        const yk_span earlier = positions_touching(a, array_axis, axis, elements),
                      later = positions_touching(b, array_axis, axis, shifted(elements, -shift));
        yk_span distances = differences(earlier, later);
        if (follows(a, array_axis, axis) && follows(b, array_axis, axis))
            distances = common(distances, differences(shifted(offsets_of(b, array_axis), shift),
                                                      offsets_of(a, array_axis)));
        keep_order(pair, axis, earlier, later, distances);
    }
}

static bool may_meet(const dependency *pair)
{
    for (int array_axis = 0; array_axis < pair->later.box.rank; array_axis++)
        if (periods_between(pair, array_axis) == 0 &&
            yk_span_length(
                common(pair->earlier.box.axis[array_axis], pair->later.box.axis[array_axis])) <= 0)
            return false;
    return true;
}

/* The array's axis that says most about the positions on `axis`, or -1 if none says anything. */
static int telling_axis(const dependency *pair, int axis)
{
    const int64_t most_periods = 2;
    int best = -1, most = 0;
    for (int array_axis = 0; array_axis < pair->later.box.rank; array_axis++) {
        const int count =
            follows(&pair->earlier, array_axis, axis) + follows(&pair->later, array_axis, axis);
        if (count > most && periods_between(pair, array_axis) <= most_periods) {
            best = array_axis;
            most = count;
        }
    }
    return best;
}

static void order_uses(dependency *pair, use earlier, use later)
{
    pair->earlier = earlier;
    pair->later = later;
    if (yk_box_is_empty(&earlier.box) || yk_box_is_empty(&later.box) || !may_meet(pair))
        return;
    for (int axis = 0; axis < pair->whole->rank; axis++) {
        const int array_axis = telling_axis(pair, axis);
        const yk_span a = earlier.entry->positions.axis[axis],
                      b = later.entry->positions.axis[axis];
        if (array_axis >= 0)
            order_along(pair, array_axis, axis);
        else
            keep_order(pair, axis, a, b, differences(a, b));
    }
}

static void order_after(dependency *pair, const yk_chained_loop *earlier,
                        const yk_chained_loop *later, const yk_operand *operand)
{
    const yk_loop *loop = earlier->loop;
    for (const yk_operand *each = loop->operands; each < loop->operands + loop->operand_count;
         each++) {
        if (each->array != operand->array || yk_param_reduces(each->param))
            continue;
        if (yk_param_writes(each->param))
            order_uses(pair, use_of(earlier, each, false), use_of(later, operand, true));
        if (yk_param_writes(operand->param))
            order_uses(pair, use_of(earlier, each, true), use_of(later, operand, false));
    }
}

static void note_halo(const use *one, yk_chain_geometry *geometry)
{
    for (int axis = 0; axis < one->entry->positions.rank; axis++)
        for (int array_axis = 0; array_axis < one->box.rank; array_axis++) {
            const yk_axis *map = &one->access->axis[array_axis];
            if (follows(one, array_axis, axis))
                raise_to(&geometry->halo[axis],
                         yk_max(map->halo_before - map->low, map->high + map->halo_after));
        }
}

void yk_skew_find(const yk_loop_chain *chain, yk_chained_loop *entry, yk_chain_geometry *geometry)
{
    dependency pair = {.whole = &chain->whole, .skew = entry->skew, .wraps = geometry->wraps};
    const yk_loop *loop = entry->loop;
    if (chain->loops.count > 0)
        memcpy(entry->skew, chain->loops.items[chain->loops.count - 1].skew, sizeof entry->skew);
    for (const yk_operand *each = loop->operands; each < loop->operands + loop->operand_count;
         each++) {
        if (!each->array || yk_param_reduces(each->param))
            continue;
        const use touched = use_of(entry, each, true);
        note_halo(&touched, geometry);
        YK_EACH(const yk_chained_loop, earlier, chain->loops)
            order_after(&pair, earlier, entry, each);
    }
}
