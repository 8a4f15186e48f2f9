#include "irregular/collide_query.h"

#include "common.h"

#include <stdatomic.h>

/* ---- Down the trees ---- */

/* What one rank's tasks share. It lasts while its first task waits for the others. */
typedef struct traversal {
    yk_runtime *runtime;
    const collide_node *first, *second;
    int64_t cutoff, rank, ranks;
    collide_pair *leaf_pairs;
    int64_t capacity;
    atomic_int_least64_t count; /* of pairs found, which may be more than were stored */
} traversal;

enum {
    BUFFERED_PAIRS = 128
};

/* A task's pairs of leaves, on their way to the traversal's list. */
typedef struct pair_buffer {
    int count;
    collide_pair pairs[BUFFERED_PAIRS];
} pair_buffer;

static void flush(traversal *t, pair_buffer *buffer)
{
    const int64_t slot = atomic_fetch_add(&t->count, buffer->count);
    for (int at = 0; at < buffer->count && slot + at < t->capacity; at++)
        t->leaf_pairs[slot + at] = buffer->pairs[at];
    buffer->count = 0;
}

/* For two nodes whose boxes meet. */
static void descend_serially(traversal *t, const collide_node *a, const collide_node *b,
                             pair_buffer *found)
{
    if (collide_is_leaf(a) && collide_is_leaf(b)) {
        found->pairs[found->count++] = (collide_pair){a->first, b->first};
        if (found->count == BUFFERED_PAIRS)
            flush(t, found);
        return;
    }
    const bool opens_a = collide_opens_first(a, b);
    for (int child = 0; child < 2; child++) {
        const collide_node *x = opens_a ? &t->first[a->first + child] : a;
        const collide_node *y = opens_a ? b : &t->second[b->first + child];
        if (collide_boxes_meet(x->box, y->box))
            descend_serially(t, x, y, found);
    }
}

static bool is_below_cutoff(const traversal *t, int64_t a, int64_t b)
{
    return t->first[a].triangles + t->second[b].triangles <= t->cutoff ||
           (collide_is_leaf(&t->first[a]) && collide_is_leaf(&t->second[b]));
}

/* Every rank walks the top of the trees. What is below the cut-off goes to a rank by chance, as in
 * the paper. */
static bool is_for_this_rank(const traversal *t, int64_t a, int64_t b)
{
    const uint64_t hash = ((uint64_t)a << 32 | (uint64_t)b) * 0x9E3779B97F4A7C15U;
    return !is_below_cutoff(t, a, b) ||
           (int64_t)((hash >> 32) * (uint64_t)t->ranks >> 32) == t->rank;
}

static yk_status descend(const yk_view *views, void *context);

static yk_status spawn(traversal *t, int64_t a, int64_t b)
{
    if (!collide_boxes_meet(t->first[a].box, t->second[b].box) || !is_for_this_rank(t, a, b))
        return YK_OK;
    return YK_CALL(t->runtime, descend, t, yk_int(a), yk_int(b));
}

static yk_status descend(const yk_view *views, void *context)
{
    traversal *t = context;
    const int64_t a = *(const int64_t *)views[0].data, b = *(const int64_t *)views[1].data;
    if (is_below_cutoff(t, a, b)) {
        pair_buffer found;
        found.count = 0;
        descend_serially(t, &t->first[a], &t->second[b], &found);
        flush(t, &found);
        return YK_OK;
    }
    const bool opens_a = collide_opens_first(&t->first[a], &t->second[b]);
    for (int child = 0; child < 2; child++)
        YK_TRY(opens_a ? spawn(t, t->first[a].first + child, b)
                       : spawn(t, a, t->second[b].first + child));
    return YK_OK;
}

/* It runs on the rank that owns its row. A task ends only when its children have, so one wait is
 * for all of them. */
static yk_status traverse(const yk_view *views, void *context)
{
    const collide_query *q = context;
    const int64_t rank = views[0].box.axis[0].begin;
    traversal t = {.runtime = q->runtime,
                   .first = &YK_VIEW_AT(collide_node, views[2], 0),
                   .second = &YK_VIEW_AT(collide_node, views[3], 0),
                   .cutoff = q->cutoff,
                   .rank = rank,
                   .ranks = yk_array_shape(q->counts).extent[0],
                   .leaf_pairs = &YK_VIEW_AT(collide_pair, views[1], rank, 0),
                   .capacity = views[1].box.axis[1].end};
    const yk_status spawned = spawn(&t, 0, 0), waited = yk_wait(q->runtime);
    YK_VIEW_AT(int64_t, views[0], rank) = t.count;
    return spawned != YK_OK ? spawned : waited;
}

/* ---- Leaf against leaf ---- */

static void leaf_cost(const yk_launch *launch, yk_cost *cost)
{
    cost->bytes = (double)yk_box_volume(&launch->range) * COLLIDE_LEAF * sizeof(collide_triangle);
}

YK_KERNEL_WITH(collide_leaves, (rank, slot),
               ((in, int64_t, counts), (in, collide_pair, leaf_pairs),
                (in, collide_triangle, first), (value, int32_t, first_count),
                (in, collide_triangle, second), (value, int32_t, second_count),
                (out, uint16_t, hits), (sum, int64_t, intersections)),
               ((uses, collide_geometry), (flop, 1000), (cost, leaf_cost)), {
                   YK_AT(hits, rank, slot) = 0;
                   if (slot >= YK_AT(counts, rank))
                       continue;
                   const collide_pair leaves = YK_AT(leaf_pairs, rank, slot);
                   for (int i = 0; i < COLLIDE_LEAF && leaves.first + i < first_count; i++)
                       for (int j = 0; j < COLLIDE_LEAF && leaves.second + j < second_count; j++) {
                           const collide_triangle s = YK_AT(first, leaves.first + i);
                           const collide_triangle t = YK_AT(second, leaves.second + j);
                           if (collide_boxes_meet(s.box, t.box) && collide_triangles_meet(&s, &t)) {
                               YK_AT(hits, rank, slot) |= 1 << (COLLIDE_LEAF * i + j);
                               intersections += 1;
                           }
                       }
               })

/* ---- The query ---- */

static yk_status create_rows(const collide_query *q, yk_array **array, const char *name,
                             yk_type type)
{
    yk_array *old = *array;
    *array = NULL;
    YK_TRY(yk_array_destroy(old));
    YK_TRY(app_array_create(q->runtime, array, name, type,
                            YK_SHAPE(yk_rank_count(q->runtime), q->capacity)));
    return yk_array_distribute(*array, YK_SHAPE(0, 1));
}

static yk_status make_room(collide_query *q, int64_t capacity)
{
    q->capacity = capacity;
    YK_TRY(create_rows(q, &q->leaf_pairs, "leaf pairs", YK_STRUCT(collide_pair)));
    return create_rows(q, &q->hits, "hits", YK_U16);
}

/* Surfaces that nearly coincide have about this many pairs of leaves for each rank. */
static int64_t likely_pairs(const collide_query *q)
{
    const int64_t triangles = (int64_t)q->meshes[0]->triangle_count + q->meshes[1]->triangle_count;
    return 1 + triangles / yk_rank_count(q->runtime);
}

yk_status collide_query_set_up(collide_query *q, yk_runtime *runtime)
{
    *q = (collide_query){
        .meshes = {q->meshes[0], q->meshes[1]}, .cutoff = q->cutoff, .runtime = runtime};
    for (int which = 0; which < 2; which++) {
        const collide_mesh *mesh = q->meshes[which];
        YK_TRY(app_array_wrap_input(runtime, &q->nodes[which], "nodes", mesh->nodes,
                                    YK_STRUCT(collide_node), YK_SHAPE(mesh->node_count)));
        YK_TRY(app_array_wrap_input(runtime, &q->triangles[which], "triangles", mesh->triangles,
                                    YK_STRUCT(collide_triangle), YK_SHAPE(mesh->triangle_count)));
    }
    YK_TRY(
        app_array_create(runtime, &q->counts, "counts", YK_I64, YK_SHAPE(yk_rank_count(runtime))));
    YK_TRY(yk_scalar_create(runtime, &q->intersections, YK_I64));
    YK_TRY(make_room(q, likely_pairs(q)));
    return yk_kernel_prepare(runtime, &collide_leaves);
}

/* The simulator runs no task, so there the ranks get equal parts of a serial descent's pairs. */
static int64_t simulated_count(const collide_query *q)
{
    traversal t = {.first = q->meshes[0]->nodes, .second = q->meshes[1]->nodes};
    pair_buffer found = {0};
    if (collide_boxes_meet(t.first->box, t.second->box))
        descend_serially(&t, t.first, t.second, &found);
    return (t.count + found.count) / yk_rank_count(q->runtime);
}

/* `longest` is the most that any rank has found. */
static yk_status find_leaf_pairs(collide_query *q, int64_t *longest)
{
    const int ranks = yk_rank_count(q->runtime);
    for (int rank = 0; rank < ranks; rank++)
        YK_TRY(YK_CALL(q->runtime, traverse, q,
                       yk_out(yk_tile(q->counts, YK_BOX({rank, rank + 1}))),
                       yk_out(yk_tile(q->leaf_pairs, YK_BOX({rank, rank + 1}, {0, q->capacity}))),
                       yk_in(yk_all(q->nodes[0])), yk_in(yk_all(q->nodes[1]))));
    yk_view view;
    YK_TRY(yk_array_acquire(q->counts, NULL, YK_IN, &view));
    q->leaf_pair_count = *longest = 0;
    for (int rank = 0; !yk_is_simulated() && rank < ranks; rank++) {
        const int64_t count = YK_VIEW_AT(int64_t, view, rank);
        q->leaf_pair_count += count;
        *longest = count > *longest ? count : *longest;
    }
    if (yk_is_simulated())
        *longest = simulated_count(q);
    return yk_array_release(q->counts, &view);
}

yk_status collide_query_run(collide_query *q)
{
    int64_t longest = 0;
    YK_TRY(find_leaf_pairs(q, &longest));
    if (longest > q->capacity) {
        YK_TRY(make_room(q, longest));
        YK_TRY(find_leaf_pairs(q, &longest));
    }
    return YK_FOR(q->runtime, &collide_leaves, YK_BOX({0, yk_rank_count(q->runtime)}, {0, longest}),
                  yk_rows(q->counts), yk_own(q->leaf_pairs), yk_all(q->triangles[0]),
                  yk_int(q->meshes[0]->triangle_count), yk_all(q->triangles[1]),
                  yk_int(q->meshes[1]->triangle_count), yk_own(q->hits), yk_all(q->intersections));
}

static yk_status list_hits(const collide_query *q, collide_pair leaves, unsigned hits,
                           collide_pairs *pairs)
{
    const collide_triangle *first = &q->meshes[0]->triangles[leaves.first];
    const collide_triangle *second = &q->meshes[1]->triangles[leaves.second];
    for (int bit = 0; hits >> bit != 0; bit++)
        if (hits >> bit & 1)
            YK_TRY(collide_pairs_add(pairs, (collide_pair){first[bit / COLLIDE_LEAF].number,
                                                           second[bit % COLLIDE_LEAF].number}));
    return YK_OK;
}

yk_status collide_query_list(const collide_query *q, collide_pairs *pairs)
{
    yk_view counts, leaf_pairs, hits;
    YK_TRY(yk_array_acquire(q->counts, NULL, YK_IN, &counts));
    YK_TRY(yk_array_acquire(q->leaf_pairs, NULL, YK_IN, &leaf_pairs));
    YK_TRY(yk_array_acquire(q->hits, NULL, YK_IN, &hits));
    for (int rank = 0; rank < yk_rank_count(q->runtime); rank++)
        for (int64_t slot = 0; slot < YK_VIEW_AT(int64_t, counts, rank); slot++)
            YK_TRY(list_hits(q, YK_VIEW_AT(collide_pair, leaf_pairs, rank, slot),
                             YK_VIEW_AT(uint16_t, hits, rank, slot), pairs));
    YK_TRY(yk_array_release(q->hits, &hits));
    YK_TRY(yk_array_release(q->leaf_pairs, &leaf_pairs));
    return yk_array_release(q->counts, &counts);
}
