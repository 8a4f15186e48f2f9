#include "plan/distributed/division.h"

#include "base/hash.h"
#include "base/invariant.h"

static const yk_distribution *distribution_of(const yk_operand *operand)
{
    return &operand->array->distributed->distribution;
}

/* ---- Choosing ---- */

static bool follows_loop(const yk_axis *axis)
{
    return axis->kind == YK_AXIS_FOLLOW && axis->scale != 0;
}

static bool can_anchor(const yk_loop *loop, const yk_operand *operand)
{
    if (!yk_param_is_array(operand->param) || operand->is_indexed)
        return false;
    const yk_box box = yk_access_written(&operand->access, &loop->range);
    const yk_box array = yk_box_of_shape(&operand->access.array.shape);
    if (yk_box_is_empty(&box) || yk_box_is_empty(&array))
        return false;
    if (loop->options.is_task)
        return true;
    if (operand->access.function || yk_distribution_is_cyclic(distribution_of(operand)))
        return false;
    /* An array that every iteration reads or shares alike does not tell where an iteration should
     * run. */
    bool follows = yk_param_writes(operand->param) && !operand->is_shared;
    for (int axis = 0; axis < box.rank; axis++)
        follows |= follows_loop(&operand->access.axis[axis]);
    return follows;
}

static const yk_operand *find_anchor(const yk_loop *loop)
{
    const yk_operand *reader = NULL;
    for (const yk_operand *each = loop->operands; each < loop->operands + loop->operand_count;
         each++)
        if (can_anchor(loop, each)) {
            if (yk_param_writes(each->param))
                return each;
            reader = reader ? reader : each;
        }
    /* A host function that only reads is run for its output, which should appear on one rank. */
    return loop->options.is_call ? NULL : reader;
}

/* A yk_depend stands for memory that Yoke cannot move, and its address means nothing to another
 * rank. So all tasks that have one run in one process. */
static int runner_of(const yk_loop *task, const yk_operand *anchor)
{
    if (!anchor || task->labels.count > 0)
        return 0;
    yk_box corner = yk_access_written(&anchor->access, &task->range);
    for (int axis = 0; axis < corner.rank; axis++) {
        const int64_t index =
            yk_clamp(corner.axis[axis].begin, 0, anchor->access.array.shape.extent[axis] - 1);
        corner.axis[axis] = (yk_span){index, index + 1};
    }
    yk_cell cell = yk_cells_of(distribution_of(anchor), &corner, YK_ANY_RANK);
    return yk_cell_next(&cell) ? cell.owner : 0;
}

/* `parts` says how many ways each loop axis is cut so far. Prefers the slowest axis that is still
 * uncut and has an iteration for every rank, and else the axis with the most iterations in each
 * part. */
static yk_cut cut_evenly(const yk_box *numbers, int64_t *parts, int64_t ranks)
{
    YK_INVARIANT(numbers->rank <= YK_MAX_LOOP_AXES);
    int best = 0;
    for (int axis = 0; axis < numbers->rank; axis++) {
        if (parts[axis] == 1 && numbers->axis[axis].end >= ranks) {
            best = axis;
            break;
        }
        if (numbers->axis[axis].end / parts[axis] > numbers->axis[best].end / parts[best])
            best = axis;
    }
    parts[best] *= ranks;
    return (yk_cut){YK_EVENLY, best, 0};
}

static void choose_cuts(yk_division *division, const yk_box *numbers, int64_t *parts)
{
    const yk_access *access = &division->anchor->access;
    const yk_distribution *distribution = distribution_of(division->anchor);
    const yk_box box = yk_access_written(access, &division->loop->range);
    for (int axis = 0; axis < box.rank; axis++) {
        const yk_axis *map = &access->axis[axis];
        const int64_t first = yk_distribution_segment(distribution, axis, box.axis[axis].begin);
        if (first == yk_distribution_segment(distribution, axis, box.axis[axis].end - 1)) {
            division->cuts[axis] = (yk_cut){YK_TO_ONE, 0, first};
        } else if (follows_loop(map) && parts[map->loop_axis] == 1) {
            division->cuts[axis] = (yk_cut){YK_BY_OWNER, map->loop_axis, 0};
            parts[map->loop_axis] = distribution->grid.extent[axis];
        }
    }
    for (int axis = 0; axis < box.rank; axis++)
        if (division->cuts[axis].kind == YK_UNCUT)
            division->cuts[axis] = cut_evenly(numbers, parts, distribution->grid.extent[axis]);
}

yk_division yk_divide(const yk_loop *loop, int rank_count)
{
    const yk_box numbers = yk_range_numbers(&loop->range);
    int64_t parts[YK_MAX_LOOP_AXES] = {1, 1, 1};
    yk_division division = {.loop = loop, .rank_count = rank_count, .runner = -1};
    division.anchor = yk_box_is_empty(&numbers) ? NULL : find_anchor(loop);
    if (loop->options.is_task || yk_box_is_empty(&numbers))
        division.runner = runner_of(loop, division.anchor);
    else if (division.anchor)
        choose_cuts(&division, &numbers, parts);
    else
        division.cuts[0] = cut_evenly(&numbers, parts, rank_count);
    return division;
}

/* ---- Queries ---- */

uint64_t yk_division_hash(const yk_division *division)
{
    const yk_range *range = &division->loop->range;
    uint64_t hash =
        yk_hash_box(yk_hash_word(YK_HASH_START, (uint64_t)division->runner), &range->box);
    for (int axis = 0; axis < range->box.rank; axis++)
        hash = yk_hash_word(hash, (uint64_t)range->step[axis]);
    const yk_operand *anchor = division->anchor;
    if (division->runner >= 0 || !anchor)
        return hash;
    const yk_shape *grid = &distribution_of(anchor)->grid;
    for (int axis = 0; axis < grid->rank; axis++) {
        const yk_cut *cut = &division->cuts[axis];
        const yk_axis *map = &anchor->access.axis[axis];
        const int64_t terms[] = {
            cut->kind, cut->loop_axis, cut->place,   map->scale,
            map->low,  map->high,      map->divisor, anchor->access.flags & YK_CLIPPED};
        for (size_t term = 0; grid->extent[axis] > 1 && term < sizeof terms / sizeof *terms; term++)
            hash = yk_hash_word(hash, (uint64_t)terms[term]);
    }
    return yk_distributed_hash_owners(hash, anchor->array->distributed);
}

static yk_span even_part(yk_span span, int64_t place, int64_t parts)
{
    const int64_t size = yk_span_length(span) / parts, extra = yk_span_length(span) % parts;
    const int64_t begin = span.begin + place * size + yk_min(place, extra);
    return (yk_span){begin, begin + size + (place < extra)};
}

/* The place that owns the middle of what the iterations with `number` access. */
static int64_t place_of_number(const yk_division *division, int axis, int64_t number)
{
    const yk_range *range = &division->loop->range;
    yk_box numbers = yk_range_numbers(range);
    numbers.axis[division->cuts[axis].loop_axis] = (yk_span){number, number + 1};
    const yk_range slice = yk_range_part(range, &numbers);
    const yk_span span = yk_access_written(&division->anchor->access, &slice).axis[axis];
    return yk_distribution_segment(distribution_of(division->anchor), axis,
                                   span.begin + (yk_span_length(span) - 1) / 2);
}

/* The first number whose place has reached `place`, in the direction of the access. */
static int64_t first_at(const yk_division *division, int axis, yk_span numbers, int64_t place)
{
    const bool rising = division->anchor->access.axis[axis].scale > 0;
    while (numbers.begin < numbers.end) {
        const int64_t middle = numbers.begin + yk_span_length(numbers) / 2;
        const int64_t found = place_of_number(division, axis, middle);
        if (rising ? found >= place : found <= place)
            numbers.end = middle;
        else
            numbers.begin = middle + 1;
    }
    return numbers.begin;
}

static yk_span owned_numbers(const yk_division *division, int axis, yk_span all, int64_t place)
{
    const int64_t next = place + (division->anchor->access.axis[axis].scale > 0 ? 1 : -1);
    return (yk_span){first_at(division, axis, all, place), first_at(division, axis, all, next)};
}

yk_box yk_division_part(const yk_division *division, int rank)
{
    yk_box part = yk_range_numbers(&division->loop->range);
    const yk_box none = {.rank = part.rank};
    if (division->runner >= 0)
        return rank == division->runner ? part : none;
    if (!division->anchor) {
        yk_span *span = &part.axis[division->cuts[0].loop_axis];
        *span = even_part(*span, rank, division->rank_count);
        return part;
    }
    const yk_distribution *distribution = distribution_of(division->anchor);
    int64_t place[YK_MAX_AXES] = {0};
    if (!yk_distribution_place(distribution, rank, place))
        return none;
    for (int axis = 0; axis < distribution->grid.rank; axis++) {
        const yk_cut *cut = &division->cuts[axis];
        if (cut->kind == YK_TO_ONE && place[axis] != cut->place)
            return none;
        if (cut->kind == YK_BY_OWNER)
            part.axis[cut->loop_axis] =
                owned_numbers(division, axis, part.axis[cut->loop_axis], place[axis]);
    }
    for (int axis = 0; axis < distribution->grid.rank; axis++) {
        const yk_cut *cut = &division->cuts[axis];
        if (cut->kind == YK_EVENLY)
            part.axis[cut->loop_axis] =
                even_part(part.axis[cut->loop_axis], place[axis], distribution->grid.extent[axis]);
    }
    return part;
}
