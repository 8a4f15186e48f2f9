/* The indices in a box, one at a time and in storage order. */
#ifndef YOKE_REGION_POINTS_H
#define YOKE_REGION_POINTS_H

#include "region/box.h"

typedef struct yk_point {
    int64_t at[YK_MAX_AXES];
} yk_point;

static inline yk_point yk_box_corner(const yk_box *box)
{
    yk_point corner = {{0}};
    for (int axis = 0; axis < box->rank; axis++)
        corner.at[axis] = box->axis[axis].begin;
    return corner;
}

static inline yk_box yk_box_of_point(const yk_point *point, int rank)
{
    yk_box box = {.rank = rank};
    for (int axis = 0; axis < rank; axis++)
        box.axis[axis] = (yk_span){point->at[axis], point->at[axis] + 1};
    return box;
}

static inline bool yk_box_has(const yk_box *box, const yk_point *point)
{
    for (int axis = 0; axis < box->rank; axis++)
        if (point->at[axis] < box->axis[axis].begin || point->at[axis] >= box->axis[axis].end)
            return false;
    return true;
}

/* After the last point, `point` leaves the box along the first axis. */
static inline void yk_point_advance(yk_point *point, const yk_box *box)
{
    int axis = box->rank - 1;
    for (; axis > 0 && point->at[axis] + 1 == box->axis[axis].end; axis--)
        point->at[axis] = box->axis[axis].begin;
    point->at[axis]++;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `point` is a declarator */
#define YK_EACH_POINT(point, box)                                      \
    for (yk_point point = yk_box_corner(box); yk_box_has(box, &point); \
         yk_point_advance(&point, box))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
