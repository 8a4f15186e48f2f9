/* Arithmetic on boxes. Two boxes given to one call have the same rank. */
#ifndef YOKE_REGION_BOX_H
#define YOKE_REGION_BOX_H

#include "base/numbers.h"
#include "base/vector.h"

#include <yoke/types.h>

YK_BEGIN_DECLS

typedef YK_VECTOR(yk_box) yk_boxes;

static inline int64_t yk_span_length(yk_span span)
{
    return span.end - span.begin;
}

/* The next functions are inline, since planning a task calls them hundreds of times. */
static inline yk_box yk_box_of_shape(const yk_shape *shape)
{
    yk_box box = {shape->rank, {{0, 0}}};
    for (int axis = 0; axis < shape->rank; axis++)
        box.axis[axis].end = shape->extent[axis];
    return box;
}

static inline bool yk_box_is_empty(const yk_box *box)
{
    for (int axis = 0; axis < box->rank; axis++)
        if (box->axis[axis].end <= box->axis[axis].begin)
            return true;
    return false;
}

static inline bool yk_box_overlaps(const yk_box *a, const yk_box *b)
{
    for (int axis = 0; axis < a->rank; axis++)
        if (yk_max(a->axis[axis].begin, b->axis[axis].begin) >=
            yk_min(a->axis[axis].end, b->axis[axis].end))
            return false;
    return true;
}

/* Every box contains an empty one. */
static inline bool yk_box_contains(const yk_box *outer, const yk_box *inner)
{
    for (int axis = 0; axis < inner->rank; axis++)
        if (inner->axis[axis].begin < outer->axis[axis].begin ||
            inner->axis[axis].end > outer->axis[axis].end)
            return yk_box_is_empty(inner);
    return true;
}

/* Orders boxes by their first corners, slowest axis first. Returns -1, 0 or 1. */
static inline int yk_box_compare_corners(const yk_box *a, const yk_box *b)
{
    for (int axis = 0; axis < a->rank; axis++)
        if (a->axis[axis].begin != b->axis[axis].begin)
            return a->axis[axis].begin < b->axis[axis].begin ? -1 : 1;
    return 0;
}

bool yk_box_equal(const yk_box *a, const yk_box *b);
yk_box yk_box_intersection(const yk_box *a, const yk_box *b);
/* The least box that contains both. An empty box adds nothing. */
yk_box yk_box_hull(const yk_box *a, const yk_box *b);
/* Moves a box by `sign` times `shift`. */
yk_box yk_box_shifted(const yk_box *box, const int64_t *shift, int sign);

/* Cuts what is left of `box` without `hole` into disjoint parts, slowest axis first so that rows
 * stay whole, and returns their number. */
enum {
    YK_MAX_REMAINDERS = 2 * YK_MAX_AXES
};
int yk_box_subtract(const yk_box *box, const yk_box *hole, yk_box parts[YK_MAX_REMAINDERS]);

/* If two disjoint boxes together form a box, grows `into` to it and returns true. */
bool yk_box_join(yk_box *into, const yk_box *other);
/* Joins disjoint, non-empty boxes until no two form a box, and sorts them by their first corners,
 * in O(n log n) time. The result does not depend on the order of the input. */
void yk_boxes_coalesce(yk_boxes *boxes);

/* For messages: "[0, 4) x [1, 3)". Use the result within one expression. */
typedef struct yk_box_text {
    char text[48 * YK_MAX_AXES];
} yk_box_text;
yk_box_text yk_box_format(const yk_box *box);

/* A view of a dense block that holds exactly `box`. */
yk_view yk_view_dense(void *data, const yk_box *box);
/* The position in `view->data`, in elements, of the first corner of `box`. */
int64_t yk_view_position(const yk_view *view, const yk_box *box);
/* The same elements, under indices that are `shift` higher. */
yk_view yk_view_shifted(const yk_view *view, const int64_t *shift);
/* Gives the box's first corner the index 0 on every axis. */
void yk_view_move_corner_to_origin(yk_view *view);
/* Whether the view's box is one unbroken stretch of memory. */
bool yk_view_is_contiguous(const yk_view *view);

YK_END_DECLS

#endif
