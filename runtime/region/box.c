#include "region/box.h"

#include "base/numbers.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

yk_box yk_box_make(int rank, const yk_span *spans)
{
    yk_box box = {.rank = rank};
    for (int axis = 0; axis < rank && axis < YK_MAX_AXES; axis++)
        box.axis[axis] = spans[axis];
    return box;
}

yk_shape yk_shape_make(int rank, const int64_t *extents)
{
    yk_shape shape = {.rank = rank};
    for (int axis = 0; axis < rank && axis < YK_MAX_AXES; axis++)
        shape.extent[axis] = extents[axis];
    return shape;
}

int64_t yk_box_volume(const yk_box *box)
{
    int64_t volume = 1;
    for (int axis = 0; axis < box->rank && axis < YK_MAX_AXES; axis++)
        volume = yk_saturating_product(volume, yk_max(0, yk_span_length(box->axis[axis])));
    return volume;
}

static bool same_span(yk_span a, yk_span b)
{
    return a.begin == b.begin && a.end == b.end;
}

bool yk_box_equal(const yk_box *a, const yk_box *b)
{
    for (int axis = 0; axis < a->rank; axis++)
        if (!same_span(a->axis[axis], b->axis[axis]))
            return false;
    return true;
}

yk_box yk_box_intersection(const yk_box *a, const yk_box *b)
{
    yk_box common = {.rank = a->rank};
    for (int axis = 0; axis < a->rank; axis++) {
        const int64_t begin = yk_max(a->axis[axis].begin, b->axis[axis].begin);
        const int64_t end = yk_min(a->axis[axis].end, b->axis[axis].end);
        common.axis[axis] = (yk_span){begin, yk_max(begin, end)};
    }
    return common;
}

yk_box yk_box_hull(const yk_box *a, const yk_box *b)
{
    if (yk_box_is_empty(a))
        return *b;
    if (yk_box_is_empty(b))
        return *a;
    yk_box hull = {.rank = a->rank};
    for (int axis = 0; axis < a->rank; axis++)
        hull.axis[axis] = (yk_span){yk_min(a->axis[axis].begin, b->axis[axis].begin),
                                    yk_max(a->axis[axis].end, b->axis[axis].end)};
    return hull;
}

yk_box yk_box_shifted(const yk_box *box, const int64_t *shift, int sign)
{
    yk_box shifted = *box;
    for (int axis = 0; axis < box->rank; axis++) {
        shifted.axis[axis].begin += sign * shift[axis];
        shifted.axis[axis].end += sign * shift[axis];
    }
    return shifted;
}

int yk_box_subtract(const yk_box *box, const yk_box *hole, yk_box parts[YK_MAX_REMAINDERS])
{
    if (!yk_box_overlaps(box, hole)) {
        parts[0] = *box;
        return yk_box_is_empty(box) ? 0 : 1;
    }
    int count = 0;
    yk_box rest = *box;
    for (int axis = 0; axis < box->rank; axis++) {
        if (rest.axis[axis].begin < hole->axis[axis].begin) {
            parts[count] = rest;
            parts[count++].axis[axis].end = rest.axis[axis].begin = hole->axis[axis].begin;
        }
        if (rest.axis[axis].end > hole->axis[axis].end) {
            parts[count] = rest;
            parts[count++].axis[axis].begin = rest.axis[axis].end = hole->axis[axis].end;
        }
    }
    return count;
}

bool yk_box_join(yk_box *into, const yk_box *other)
{
    int differing = -1;
    for (int axis = 0; axis < into->rank; axis++) {
        const yk_span a = into->axis[axis], b = other->axis[axis];
        if (same_span(a, b))
            continue;
        if (differing >= 0 || (a.end != b.begin && b.end != a.begin))
            return false;
        differing = axis;
    }
    if (differing >= 0) {
        const yk_span a = into->axis[differing], b = other->axis[differing];
        into->axis[differing] = (yk_span){yk_min(a.begin, b.begin), yk_max(a.end, b.end)};
    }
    return true;
}

static int compare_corners(const void *a, const void *b)
{
    return yk_box_compare_corners(a, b);
}

/* Up to this many boxes, plain scans beat qsort and bsearch. */
enum {
    FEW_BOXES = 8
};

static void sort_by_corners(yk_box *boxes, size_t count)
{
    if (count > FEW_BOXES) {
        qsort(boxes, count, sizeof *boxes, compare_corners);
        return;
    }
    for (size_t next = 1; next < count; next++)
        for (size_t at = next; at > 0 && compare_corners(&boxes[at - 1], &boxes[at]) > 0; at--) {
            const yk_box moved = boxes[at];
            boxes[at] = boxes[at - 1];
            boxes[at - 1] = moved;
        }
}

/* If `box` can grow over `other`, leaves `other` empty but with the same first corner, so that a
 * sorted list stays sorted. */
static bool absorb(yk_box *box, yk_box *other)
{
    if (yk_box_is_empty(other) || !yk_box_join(box, other))
        return false;
    other->axis[0].end = other->axis[0].begin;
    return true;
}

/* Grows `box` over one of the `count` sorted boxes that follow it in the list. The fastest axis is
 * tried first, so that rows become whole. */
static bool absorb_later_box(yk_box *box, size_t count)
{
    if (count <= FEW_BOXES) {
        for (size_t later = 1; later <= count; later++)
            if (absorb(box, box + later))
                return true;
        return false;
    }
    for (int axis = box->rank - 1; axis >= 0; axis--) {
        yk_box corner = *box;
        corner.axis[axis].begin = box->axis[axis].end;
        yk_box *later = bsearch(&corner, box + 1, count, sizeof *box, compare_corners);
        if (later && absorb(box, later))
            return true;
    }
    return false;
}

static void drop_empty_boxes(yk_boxes *boxes)
{
    size_t kept = 0;
    for (size_t index = 0; index < boxes->count; index++)
        if (!yk_box_is_empty(&boxes->items[index]))
            boxes->items[kept++] = boxes->items[index];
    boxes->count = kept;
}

/* One pass from the last box to the first is enough, since a box only grows over later boxes, and
 * later boxes have finished growing. */
void yk_boxes_coalesce(yk_boxes *boxes)
{
    if (boxes->count < 2)
        return;
    sort_by_corners(boxes->items, boxes->count);
    for (size_t index = boxes->count - 1; index-- > 0;)
        while (absorb_later_box(&boxes->items[index], boxes->count - index - 1))
            continue;
    drop_empty_boxes(boxes);
}

yk_box_text yk_box_format(const yk_box *box)
{
    yk_box_text out = {""};
    size_t used = 0;
    for (int axis = 0; axis < box->rank; axis++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used,
                                 "%s[%" PRId64 ", %" PRId64 ")", axis ? " x " : "",
                                 box->axis[axis].begin, box->axis[axis].end);
    return out;
}

yk_view yk_view_dense(void *data, const yk_box *box)
{
    yk_view view = {.data = data, .box = *box};
    int64_t stride = 1;
    for (int axis = box->rank - 1; axis >= 0; axis--) {
        view.stride[axis] = stride;
        view.offset -= box->axis[axis].begin * stride;
        stride *= yk_span_length(box->axis[axis]);
    }
    return view;
}

int64_t yk_view_position(const yk_view *view, const yk_box *box)
{
    int64_t position = view->offset;
    for (int axis = 0; axis < box->rank; axis++)
        position += box->axis[axis].begin * view->stride[axis];
    return position;
}

yk_view yk_view_shifted(const yk_view *view, const int64_t *shift)
{
    yk_view shifted = *view;
    shifted.box = yk_box_shifted(&view->box, shift, 1);
    for (int axis = 0; axis < view->box.rank; axis++)
        shifted.offset -= shift[axis] * view->stride[axis];
    return shifted;
}

void yk_view_move_corner_to_origin(yk_view *view)
{
    view->offset = yk_view_position(view, &view->box);
    for (int axis = 0; axis < view->box.rank; axis++)
        view->box.axis[axis] = (yk_span){0, yk_span_length(view->box.axis[axis])};
}

bool yk_view_is_contiguous(const yk_view *view)
{
    int64_t reach = 1;
    for (int axis = 0; axis < view->box.rank; axis++)
        reach += (yk_span_length(view->box.axis[axis]) - 1) * view->stride[axis];
    return reach == yk_box_volume(&view->box);
}
