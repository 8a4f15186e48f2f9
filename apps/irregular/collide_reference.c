#include "irregular/collide_reference.h"

#include <stdlib.h>

yk_status collide_pairs_add(collide_pairs *pairs, collide_pair pair)
{
    if (pairs->count == pairs->capacity) {
        const int64_t capacity = 2 * pairs->capacity + 64;
        collide_pair *items = realloc(pairs->items, (size_t)capacity * sizeof *items);
        if (items == NULL)
            return yk_fail(YK_ERROR_MEMORY, "no memory for the pairs of triangles");
        pairs->items = items;
        pairs->capacity = capacity;
    }
    pairs->items[pairs->count++] = pair;
    return YK_OK;
}

static int compare_pairs(const void *first, const void *second)
{
    const collide_pair *p = first, *q = second;
    return p->first != q->first ? p->first - q->first : p->second - q->second;
}

static void sort_pairs(const collide_pairs *pairs)
{
    if (pairs->count > 0)
        qsort(pairs->items, (size_t)pairs->count, sizeof *pairs->items, compare_pairs);
}

static yk_status fail_at(collide_pair pair, const char *fault)
{
    return yk_fail(YK_ERROR_KERNEL, "the pair of triangles (%d, %d) %s", pair.first, pair.second,
                   fault);
}

yk_status collide_pairs_compare(collide_pairs *found, collide_pairs *expected)
{
    sort_pairs(found);
    sort_pairs(expected);
    int64_t at = 0;
    while (at < found->count && at < expected->count &&
           compare_pairs(&found->items[at], &expected->items[at]) == 0)
        at++;
    if (at < expected->count &&
        (at == found->count || compare_pairs(&found->items[at], &expected->items[at]) > 0))
        return fail_at(expected->items[at], "intersects, but was not found");
    return at < found->count ? fail_at(found->items[at], "was found once too often") : YK_OK;
}

/* ---- Two triangles intersect if an edge of one meets the other ---- */

/* The side of the plane through a, b and c on which d lies: -1, 0 or 1. */
static int side(collide_point a, collide_point b, collide_point c, collide_point d)
{
    const int64_t bx = b.x - a.x, by = b.y - a.y, bz = b.z - a.z;
    const int64_t cx = c.x - a.x, cy = c.y - a.y, cz = c.z - a.z;
    const int64_t volume = (d.x - a.x) * (by * cz - bz * cy) + (d.y - a.y) * (bz * cx - bx * cz) +
                           (d.z - a.z) * (bx * cy - by * cx);
    return (volume > 0) - (volume < 0);
}

/* For an edge in the triangle's plane. Seen from a point off that plane, they are apart if the
 * line of the edge or of a side has them on different sides. */
static bool edge_meets_in_plane(collide_point p, collide_point q, const collide_triangle *t)
{
    const collide_point corners[] = {t->a, t->b, t->c, t->a};
    collide_point eye = t->a;
    for (int axis = 0; axis < 3 && side(t->a, t->b, t->c, eye) == 0; axis++)
        eye = (collide_point){t->a.x + (axis == 0), t->a.y + (axis == 1), t->a.z + (axis == 2)};
    const int outside = -side(t->a, t->b, t->c, eye);
    for (int at = 0; at < 3; at++)
        if (side(corners[at], corners[at + 1], p, eye) == outside &&
            side(corners[at], corners[at + 1], q, eye) == outside)
            return false;
    return abs(side(p, q, t->a, eye) + side(p, q, t->b, eye) + side(p, q, t->c, eye)) < 3;
}

static bool edge_meets(collide_point p, collide_point q, const collide_triangle *t)
{
    const int p_side = side(t->a, t->b, t->c, p), q_side = side(t->a, t->b, t->c, q);
    if (p_side == q_side)
        return p_side == 0 && edge_meets_in_plane(p, q, t);
    const int ab = side(p, q, t->a, t->b), bc = side(p, q, t->b, t->c), ca = side(p, q, t->c, t->a);
    return ab * bc >= 0 && bc * ca >= 0 && ca * ab >= 0;
}

static bool an_edge_meets(const collide_triangle *s, const collide_triangle *t)
{
    return edge_meets(s->a, s->b, t) || edge_meets(s->b, s->c, t) || edge_meets(s->c, s->a, t);
}

/* ---- All pairs ---- */

enum {
    BATCH = 64
};

/* The second mesh's extents along x and y. Comparing those in vectors rules out most pairs. */
typedef struct batch {
    int32_t left[BATCH], right[BATCH], front[BATCH], back[BATCH];
} batch;

static void put_extents(batch *b, int at, const collide_triangle *t)
{
    b->left[at] = (int32_t)collide_least(t->a.x, t->b.x, t->c.x);
    b->right[at] = (int32_t)collide_most(t->a.x, t->b.x, t->c.x);
    b->front[at] = (int32_t)collide_least(t->a.y, t->b.y, t->c.y);
    b->back[at] = (int32_t)collide_most(t->a.y, t->b.y, t->c.y);
}

/* Negative if the extents are apart. */
static int32_t overlap(const batch *b, int at, collide_box box)
{
    return (box.high.x - b->left[at]) | (b->right[at] - box.low.x) | (box.high.y - b->front[at]) |
           (b->back[at] - box.low.y);
}

static yk_status test_batch(const collide_mesh *first, const collide_triangle *others, int count,
                            collide_pairs *pairs)
{
    batch b;
    for (int at = 0; at < BATCH; at++)
        put_extents(&b, at, &others[at % count]);
    for (int32_t index = 0; index < first->triangle_count; index++) {
        const collide_triangle *s = &first->triangles[index];
        int32_t any = -1;
        for (int at = 0; at < BATCH; at++)
            any &= overlap(&b, at, s->box);
        for (int at = 0; any >= 0 && at < count; at++)
            if (overlap(&b, at, s->box) >= 0 &&
                (an_edge_meets(s, &others[at]) || an_edge_meets(&others[at], s)))
                YK_TRY(collide_pairs_add(pairs, (collide_pair){s->number, others[at].number}));
    }
    return YK_OK;
}

yk_status collide_all_pairs(const collide_mesh *first, const collide_mesh *second,
                            collide_pairs *pairs)
{
    for (int32_t start = 0; start < second->triangle_count; start += BATCH) {
        const int32_t left = second->triangle_count - start;
        YK_TRY(test_batch(first, &second->triangles[start], left < BATCH ? left : BATCH, pairs));
    }
    return YK_OK;
}
