/* Triangles and boxes, for the host and for kernels. Coordinates are integers from 0 to 2^19, so
 * that every test is exact in 64 bits, and no device can disagree about triangles that just touch.
 */
#ifndef YOKE_APPS_IRREGULAR_COLLIDE_GEOMETRY_H
#define YOKE_APPS_IRREGULAR_COLLIDE_GEOMETRY_H

#include <yoke.h>

/* clang-format off */
YK_SHARED(collide_geometry,
    enum { COLLIDE_EXTENT = 1 << 19, COLLIDE_LEAF = 4 /* triangles */ };

    typedef struct collide_point {
        int32_t x, y, z;
    } collide_point;

    typedef struct collide_box {
        collide_point low, high;
    } collide_box;

    typedef struct collide_triangle {
        collide_box box;
        collide_point a, b, c;
        int32_t number; /* in its mesh, before the tree reordered it */
    } collide_triangle;

    /* One of the first mesh's triangles, and one of the second's. */
    typedef struct collide_pair {
        int32_t first, second;
    } collide_pair;

    typedef struct collide_vector {
        int64_t x, y, z;
    } collide_vector;

    static inline bool collide_boxes_meet(collide_box p, collide_box q)
    {
        return (p.low.x <= q.high.x) & (q.low.x <= p.high.x) & (p.low.y <= q.high.y) &
               (q.low.y <= p.high.y) & (p.low.z <= q.high.z) & (q.low.z <= p.high.z);
    }

    static inline collide_vector collide_edge(collide_point from, collide_point to)
    {
        const collide_vector edge = {to.x - from.x, to.y - from.y, to.z - from.z};
        return edge;
    }

    static inline collide_vector collide_cross(collide_vector u, collide_vector v)
    {
        const collide_vector normal = {u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z,
                                       u.x * v.y - u.y * v.x};
        return normal;
    }

    static inline int64_t collide_along(collide_vector axis, collide_point p)
    {
        return axis.x * p.x + axis.y * p.y + axis.z * p.z;
    }

    static inline int64_t collide_least(int64_t a, int64_t b, int64_t c)
    {
        const int64_t less = a < b ? a : b;
        return less < c ? less : c;
    }

    static inline int64_t collide_most(int64_t a, int64_t b, int64_t c)
    {
        const int64_t more = a > b ? a : b;
        return more > c ? more : c;
    }

    /* Whether the triangles' shadows on the axis u x v leave a gap. */
    static inline bool collide_parted(collide_vector u, collide_vector v, const collide_triangle *s,
                                      const collide_triangle *t)
    {
        const collide_vector axis = collide_cross(u, v);
        const int64_t sa = collide_along(axis, s->a), ta = collide_along(axis, t->a);
        const int64_t sb = collide_along(axis, s->b), tb = collide_along(axis, t->b);
        const int64_t sc = collide_along(axis, s->c), tc = collide_along(axis, t->c);
        const bool s_is_before = collide_most(sa, sb, sc) < collide_least(ta, tb, tc);
        const bool t_is_before = collide_most(ta, tb, tc) < collide_least(sa, sb, sc);
        return s_is_before || t_is_before;
    }

    /* The same for u with each edge of t. */
    static inline bool collide_parted_by_edges(collide_vector u, const collide_triangle *s,
                                               const collide_triangle *t)
    {
        return collide_parted(u, collide_edge(t->a, t->b), s, t) ||
               collide_parted(u, collide_edge(t->b, t->c), s, t) ||
               collide_parted(u, collide_edge(t->c, t->a), s, t);
    }

    /* Whether two triangles have a point in common, by the separating axis theorem. */
    static inline bool collide_triangles_meet(const collide_triangle *s, const collide_triangle *t)
    {
        const collide_vector ab = collide_edge(s->a, s->b), bc = collide_edge(s->b, s->c);
        if (collide_parted(ab, bc, s, t) ||
            collide_parted(collide_edge(t->a, t->b), collide_edge(t->b, t->c), s, t) ||
            collide_parted_by_edges(ab, s, t) || collide_parted_by_edges(bc, s, t) ||
            collide_parted_by_edges(collide_edge(s->c, s->a), s, t))
            return false;
        const collide_vector normal = collide_cross(ab, bc);
        if (collide_along(normal, t->a) != collide_along(normal, t->b) ||
            collide_along(normal, t->a) != collide_along(normal, t->c))
            return true;
        /* They lie in one plane. If they are apart, a view along x, y or z shows it. */
        for (int axis = 0; axis < 3; axis++) {
            const collide_vector view = {axis == 0, axis == 1, axis == 2};
            if (collide_parted_by_edges(view, s, t) || collide_parted_by_edges(view, t, s))
                return false;
        }
        return true;
    }
)
/* clang-format on */

#endif
