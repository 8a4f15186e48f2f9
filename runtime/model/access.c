#include "model/access.h"

#include "base/exceptions.h"
#include "base/hash.h"
#include "base/status.h"
#include "model/callbacks.h"

#include <inttypes.h>

static const yk_axis whole = {.kind = YK_AXIS_WHOLE};

static yk_axis following(int loop_axis, int64_t halo)
{
    return (yk_axis){.kind = YK_AXIS_FOLLOW,
                     .loop_axis = loop_axis,
                     .scale = 1,
                     .divisor = 1,
                     .halo_before = halo,
                     .halo_after = halo};
}

static yk_axis axis_of(const yk_arg *arg, int axis, int rank, int loop_rank)
{
    switch (arg->kind) {
    case YK_ARG_OWN:
        return axis < loop_rank ? following(axis, arg->as.integer) : whole;
    case YK_ARG_ROWS:
        return axis == 0 ? following(0, 0) : whole;
    case YK_ARG_COLUMNS:
        return axis == rank - 1 ? following(0, 0) : whole;
    case YK_ARG_MAP:
        return arg->as.map.axis[axis];
    default:
        return whole;
    }
}

static bool within_limit(int64_t value)
{
    return value >= -YK_INDEX_LIMIT && value <= YK_INDEX_LIMIT;
}

static yk_status check_axis(const yk_axis *axis, int loop_rank)
{
    if (axis->kind > YK_AXIS_FOLLOW)
        return YK_FAIL(YK_ERROR_ARGUMENT, "is of no known kind");
    if (!within_limit(axis->scale) || !within_limit(axis->low) || !within_limit(axis->high) ||
        !within_limit(axis->halo_before) || !within_limit(axis->halo_after))
        return YK_FAIL(YK_ERROR_ARGUMENT, "has a number beyond 2^58");
    if (axis->halo_before < 0 || axis->halo_after < 0)
        return YK_FAIL(YK_ERROR_ARGUMENT, "has a negative halo");
    if (axis->high < axis->low)
        return YK_FAIL(YK_ERROR_ARGUMENT, "is reversed: %" PRId64 " to %" PRId64, axis->low,
                       axis->high);
    if (axis->kind != YK_AXIS_FOLLOW)
        return YK_OK;
    if (axis->loop_axis < 0 || axis->loop_axis >= loop_rank)
        return YK_FAIL(YK_ERROR_ARGUMENT, "follows loop axis %d, but the loop has axes 0 to %d",
                       axis->loop_axis, loop_rank - 1);
    if (axis->divisor < 1 || axis->divisor > 65536)
        return YK_FAIL(YK_ERROR_ARGUMENT, "has the divisor %" PRId64 ", not from 1 to 65536",
                       axis->divisor);
    return YK_OK;
}

yk_status yk_access_make(const yk_arg *arg, const yk_array_info *array, int loop_rank,
                         yk_access *access)
{
    const int rank = array->shape.rank;
    *access = (yk_access){.array = *array, .whole = *array, .flags = arg->flags};
    if (arg->kind == YK_ARG_CUSTOM) {
        access->function = arg->as.custom.function;
        access->context = arg->as.custom.context;
        return access->function ? YK_OK : YK_FAIL(YK_ERROR_ARGUMENT, "the access function is NULL");
    }
    if (arg->kind == YK_ARG_MAP && arg->as.map.rank != rank)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the access has %d axes, but the array has %d",
                       arg->as.map.rank, rank);
    for (int axis = 0; axis < rank; axis++) {
        access->axis[axis] = axis_of(arg, axis, rank, loop_rank);
        if (check_axis(&access->axis[axis], loop_rank) != YK_OK)
            return YK_FAIL(YK_ERROR_ARGUMENT, "axis %d of the access %s", axis, yk_error_message());
    }
    return YK_OK;
}

/* A result that is too large for any array is clamped to a value that is still too large. */
static int64_t index_at(const yk_axis *axis, int64_t iteration, int64_t term)
{
    if (axis->scale == 1 && axis->divisor == 1)
        return iteration + term;
    __extension__ __int128 index = (__int128)axis->scale * iteration + term;
    if (axis->divisor > 1)
        index = index / axis->divisor - (index % axis->divisor < 0);
    const int64_t limit = 8 * YK_INDEX_LIMIT;
    if (index < -limit)
        return -limit;
    return index > limit ? limit : (int64_t)index;
}

static inline yk_span span_of_iterations(const yk_axis *axis, int64_t first, int64_t last)
{
    const bool rising = axis->scale >= 0;
    return (yk_span){index_at(axis, rising ? first : last, axis->low),
                     index_at(axis, rising ? last : first, axis->high) + 1};
}

static inline yk_span span_of(const yk_axis *axis, int64_t extent, const yk_range *range)
{
    if (axis->kind == YK_AXIS_WHOLE)
        return (yk_span){0, extent};
    if (axis->kind == YK_AXIS_FIXED)
        return (yk_span){axis->low, axis->high};
    const yk_span loop = range->box.axis[axis->loop_axis];
    return loop.end > loop.begin ? span_of_iterations(axis, loop.begin, loop.end - 1)
                                 : (yk_span){0, 0};
}

static inline void find_middle(const yk_access *access, const yk_range *range, yk_box *middle)
{
    const yk_shape *shape = &access->whole.shape;
    *middle = (yk_box){.rank = shape->rank};
    if (access->function) {
        if (yk_callback_access(access->function, &range->box, access->context, middle) != YK_OK)
            yk_defer_failure(YK_ERROR_ACCESS);
        return;
    }
    for (int axis = 0; axis < shape->rank; axis++)
        middle->axis[axis] = span_of(&access->axis[axis], shape->extent[axis], range);
}

/* Clips a box of the whole array, and converts it to the block's indices. */
static inline void clip(const yk_access *access, yk_box *box, bool reading)
{
    for (int axis = 0; axis < access->whole.shape.rank; axis++) {
        const int64_t extent = access->whole.shape.extent[axis], origin = access->origin[axis];
        yk_span *span = &box->axis[axis];
        if ((access->flags & YK_CLIPPED) &&
            (!reading || !access->whole.periodic[axis] || access->function))
            *span = (yk_span){yk_clamp(span->begin, 0, extent), yk_clamp(span->end, 0, extent)};
        *span = (yk_span){span->begin - origin, span->end - origin};
    }
}

yk_box yk_access_written(const yk_access *access, const yk_range *range)
{
    yk_box box;
    find_middle(access, range, &box);
    clip(access, &box, false);
    return box;
}

yk_box yk_access_hull(const yk_access *access, const yk_range *range)
{
    yk_box hull;
    find_middle(access, range, &hull);
    if (!access->function && !yk_box_is_empty(&hull))
        for (int axis = 0; axis < hull.rank; axis++) {
            hull.axis[axis].begin -= access->axis[axis].halo_before;
            hull.axis[axis].end += access->axis[axis].halo_after;
        }
    clip(access, &hull, true);
    return hull;
}

static void add_read(const yk_access *access, yk_box box, yk_reads *reads)
{
    clip(access, &box, true);
    if (!yk_box_is_empty(&box))
        reads->boxes[reads->count++] = box;
}

yk_reads yk_access_reads(const yk_access *access, const yk_range *range)
{
    yk_reads reads = {0};
    if (!(access->flags & YK_WITHOUT_CORNERS)) {
        reads.boxes[0] = yk_access_hull(access, range);
        reads.count = !yk_box_is_empty(&reads.boxes[0]);
        return reads;
    }
    yk_box middle;
    find_middle(access, range, &middle);
    if (yk_box_is_empty(&middle))
        return reads;
    /* The faces at the rows' ends are joined with the middle, rather than copied as thin
     * columns. */
    const int last = middle.rank - 1;
    yk_box rows = middle;
    rows.axis[last].begin -= access->axis[last].halo_before;
    rows.axis[last].end += access->axis[last].halo_after;
    add_read(access, rows, &reads);
    for (int axis = 0; axis < last; axis++) {
        const yk_span span = middle.axis[axis];
        yk_box face = middle;
        face.axis[axis] = (yk_span){span.begin - access->axis[axis].halo_before, span.begin};
        add_read(access, face, &reads);
        face.axis[axis] = (yk_span){span.end, span.end + access->axis[axis].halo_after};
        add_read(access, face, &reads);
    }
    return reads;
}

/* Whether a span with this axis's halo passes the array's far end, or else its near end. */
static bool passes_end(const yk_axis *axis, yk_span span, int64_t extent, bool far)
{
    return far ? span.end + axis->halo_after > extent : span.begin - axis->halo_before < 0;
}

/* The first number in `numbers` for which passes_end gives `wanted`. */
static int64_t first_number(const yk_axis *axis, const yk_range *range, yk_span numbers,
                            int64_t extent, bool far, bool wanted)
{
    while (numbers.begin < numbers.end) {
        const int64_t middle = numbers.begin + yk_span_length(numbers) / 2;
        const int64_t i =
            range->box.axis[axis->loop_axis].begin + middle * range->step[axis->loop_axis];
        if (passes_end(axis, span_of_iterations(axis, i, i), extent, far) == wanted)
            numbers.end = middle;
        else
            numbers.begin = middle + 1;
    }
    return numbers.begin;
}

void yk_access_keep_interior(const yk_access *access, const yk_range *range, yk_box *numbers)
{
    for (int index = 0; !access->function && index < access->array.shape.rank; index++) {
        const yk_axis *axis = &access->axis[index];
        const int64_t extent = access->array.shape.extent[index];
        if (!access->array.periodic[index])
            continue;
        if (axis->kind == YK_AXIS_FOLLOW) {
            yk_span *span = &numbers->axis[axis->loop_axis];
            const bool rising = axis->scale >= 0;
            span->begin = first_number(axis, range, *span, extent, !rising, false);
            span->end = first_number(axis, range, *span, extent, rising, true);
        } else {
            const yk_span span = span_of(axis, extent, range);
            if (passes_end(axis, span, extent, false) || passes_end(axis, span, extent, true))
                numbers->axis[0].end = numbers->axis[0].begin;
        }
    }
}

uint64_t yk_access_hash(uint64_t hash, const yk_access *access)
{
    hash = yk_hash_word(hash, access->flags);
    for (int index = 0; index < access->array.shape.rank; index++) {
        const yk_axis *axis = &access->axis[index];
        const int64_t terms[] = {
            axis->kind,        axis->loop_axis,  axis->scale,
            axis->low,         axis->high,       axis->divisor,
            axis->halo_before, axis->halo_after, access->array.periodic[index]};
        for (size_t term = 0; term < sizeof terms / sizeof *terms; term++)
            hash = yk_hash_word(hash, (uint64_t)terms[term]);
    }
    return hash;
}

bool yk_access_has_halo(const yk_access *access)
{
    for (int axis = 0; axis < access->array.shape.rank; axis++)
        if (access->axis[axis].halo_before || access->axis[axis].halo_after)
            return true;
    return false;
}

yk_access yk_access_without_halo(const yk_access *access)
{
    yk_access plain = *access;
    for (int axis = 0; axis < YK_MAX_AXES; axis++)
        plain.axis[axis].halo_before = plain.axis[axis].halo_after = 0;
    return plain;
}

/* The least and greatest number of indices between neighbouring iterations' spans, negative where
 * they overlap. The pattern repeats after `divisor` iterations. */
static void find_gaps(const yk_axis *axis, const yk_range *range, int64_t *least, int64_t *most)
{
    const yk_span loop = range->box.axis[axis->loop_axis];
    const int64_t step = range->step[axis->loop_axis];
    *least = INT64_MAX;
    *most = 0;
    for (int64_t i = loop.begin, n = 0; i + step < loop.end && n < axis->divisor; i += step, n++) {
        const yk_span here = span_of_iterations(axis, i, i);
        const yk_span next = span_of_iterations(axis, i + step, i + step);
        const int64_t gap = axis->scale >= 0 ? next.begin - here.end : here.begin - next.end;
        *least = yk_min(*least, gap);
        *most = yk_max(*most, gap);
    }
}

static bool has_several_iterations(const yk_range *range, int axis)
{
    return yk_span_length(range->box.axis[axis]) > 1;
}

bool yk_access_is_dense(const yk_access *access, const yk_range *range)
{
    if (access->function)
        return false;
    unsigned followed = 0;
    for (int index = 0; index < access->array.shape.rank; index++) {
        const yk_axis *axis = &access->axis[index];
        if (axis->kind != YK_AXIS_FOLLOW || !has_several_iterations(range, axis->loop_axis))
            continue;
        int64_t least = 0, most = 0;
        find_gaps(axis, range, &least, &most);
        const bool diagonal = followed & (1U << axis->loop_axis);
        if (most > 0 || diagonal)
            return false;
        followed |= 1U << axis->loop_axis;
    }
    return true;
}

static bool separates(const yk_access *access, const yk_range *range, int loop_axis)
{
    for (int index = 0; index < access->array.shape.rank; index++) {
        const yk_axis *axis = &access->axis[index];
        if (axis->kind != YK_AXIS_FOLLOW || axis->loop_axis != loop_axis)
            continue;
        int64_t least = 0, most = 0;
        find_gaps(axis, range, &least, &most);
        if (least >= 0)
            return true;
    }
    return false;
}

int yk_access_clashing_axis(const yk_access *access, const yk_range *range)
{
    for (int axis = 0; axis < range->box.rank; axis++)
        if (has_several_iterations(range, axis) && !separates(access, range, axis))
            return axis;
    return -1;
}

/* False for halos that would overflow when scaled, which no real array is large enough for. */
static bool advance_together(const yk_axis *a, const yk_axis *b)
{
    const int64_t widest =
        yk_max(yk_max(a->halo_before, a->halo_after), yk_max(b->halo_before, b->halo_after));
    return a->kind == YK_AXIS_FOLLOW && b->kind == YK_AXIS_FOLLOW && a->loop_axis == b->loop_axis &&
           a->scale == b->scale && a->divisor == b->divisor &&
           widest <= YK_INDEX_LIMIT / a->divisor;
}

void yk_access_union(const yk_access *a, const yk_access *b, yk_access *both)
{
    *both = (yk_access){.array = a->array, .whole = a->array};
    for (int axis = 0; axis < a->array.shape.rank; axis++) {
        const yk_axis *one = &a->axis[axis], *other = &b->axis[axis];
        if (!advance_together(one, other))
            continue;
        const int64_t divisor = one->divisor;
        both->axis[axis] = *one;
        both->axis[axis].low = yk_min(one->low - one->halo_before * divisor,
                                      other->low - other->halo_before * divisor);
        both->axis[axis].high = yk_max(one->high + one->halo_after * divisor,
                                       other->high + other->halo_after * divisor);
    }
}
