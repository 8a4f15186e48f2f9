/* A treap, in which each node also holds the hull of its subtree, so that a search can skip the
 * subtree. A node's priority is a hash of its box. */
#include "region/box_tree.h"

#include "base/hash.h"

#include <stdlib.h>

/* A link is a node's position plus one, or zero for no node. */
struct yk_box_node {
    yk_box hull;
    size_t child[2];
    yk_box box;
    uint32_t priority;
    int thinnest_axis;
};

static yk_box_node *node_at(const yk_box_tree *tree, size_t link)
{
    return &tree->nodes.items[link - 1];
}

static int thinnest_axis(const yk_box *box)
{
    int thinnest = 0;
    for (int axis = 1; axis < box->rank; axis++)
        if (yk_span_length(box->axis[axis]) < yk_span_length(box->axis[thinnest]))
            thinnest = axis;
    return thinnest;
}

/* Whether `placed` belongs under child 0 or child 1 of `parent`. The order keeps rows apart from
 * columns, and parallel neighbours together, which keeps the hulls tight. */
static int side_of(const yk_box_node *placed, const yk_box_node *parent)
{
    const int axis = placed->thinnest_axis;
    if (axis != parent->thinnest_axis)
        return axis > parent->thinnest_axis;
    if (placed->box.axis[axis].begin != parent->box.axis[axis].begin)
        return placed->box.axis[axis].begin > parent->box.axis[axis].begin;
    return yk_box_compare_corners(&placed->box, &parent->box) > 0;
}

static void widen(yk_box *hull, const yk_box *box)
{
    for (int axis = 0; axis < hull->rank; axis++) {
        hull->axis[axis].begin = yk_min(hull->axis[axis].begin, box->axis[axis].begin);
        hull->axis[axis].end = yk_max(hull->axis[axis].end, box->axis[axis].end);
    }
}

static void update_hull(const yk_box_tree *tree, yk_box_node *node)
{
    node->hull = node->box;
    for (int side = 0; side < 2; side++)
        if (node->child[side])
            widen(&node->hull, &node_at(tree, node->child[side])->hull);
}

/* Splits a subtree into the nodes before `pivot` and the nodes after `pivot`. */
static void split(const yk_box_tree *tree, size_t top, const yk_box_node *pivot, size_t halves[2])
{
    if (!top) {
        halves[0] = halves[1] = 0;
        return;
    }
    yk_box_node *node = node_at(tree, top);
    const int side = side_of(pivot, node);
    split(tree, node->child[side], pivot, halves);
    node->child[side] = halves[!side];
    halves[!side] = top;
    update_hull(tree, node);
}

/* Merges two subtrees, of which `before` is wholly before `after`. Returns the new top. */
static size_t merge(const yk_box_tree *tree, size_t before, size_t after)
{
    if (!before || !after)
        return before ? before : after;
    yk_box_node *first = node_at(tree, before), *second = node_at(tree, after);
    if (first->priority > second->priority) {
        widen(&first->hull, &second->hull);
        first->child[1] = merge(tree, first->child[1], after);
        return before;
    }
    widen(&second->hull, &first->hull);
    second->child[0] = merge(tree, before, second->child[0]);
    return after;
}

/* Takes `target` out of the subtree at `*link`. */
static void detach(const yk_box_tree *tree, size_t *link, const yk_box_node *target)
{
    yk_box_node *node = node_at(tree, *link);
    if (node == target) {
        *link = merge(tree, node->child[0], node->child[1]);
        return;
    }
    detach(tree, &node->child[side_of(target, node)], target);
    update_hull(tree, node);
}

void yk_box_tree_free(yk_box_tree *tree)
{
    free(tree->nodes.items);
    *tree = (yk_box_tree){0};
}

void yk_box_tree_clear(yk_box_tree *tree)
{
    tree->nodes.count = 0;
    tree->root = 0;
}

yk_status yk_box_tree_reserve(yk_box_tree *tree, size_t count)
{
    return YK_RESERVE(tree->nodes, count);
}

void yk_box_tree_push(yk_box_tree *tree, const yk_box *box)
{
    yk_box_node *added = &tree->nodes.items[tree->nodes.count++];
    *added = (yk_box_node){.box = *box,
                           .priority = (uint32_t)yk_hash_box(YK_HASH_START, box),
                           .thinnest_axis = thinnest_axis(box)};
    size_t *link = &tree->root;
    while (*link && node_at(tree, *link)->priority > added->priority) {
        yk_box_node *parent = node_at(tree, *link);
        widen(&parent->hull, box);
        link = &parent->child[side_of(added, parent)];
    }
    split(tree, *link, added, added->child);
    update_hull(tree, added);
    *link = tree->nodes.count;
}

void yk_box_tree_remove(yk_box_tree *tree, size_t position)
{
    yk_box_node *gap = &tree->nodes.items[position];
    detach(tree, &tree->root, gap);
    const size_t last = tree->nodes.count--;
    if (position + 1 == last)
        return;
    *gap = *node_at(tree, last);
    size_t *link = &tree->root;
    while (*link != last) {
        yk_box_node *parent = node_at(tree, *link);
        link = &parent->child[side_of(gap, parent)];
    }
    *link = position + 1;
}

static size_t search(const yk_box_tree *tree, size_t link, const yk_box *box, yk_box_found *found,
                     void *context)
{
    size_t examined = 0;
    while (link) {
        const yk_box_node *node = node_at(tree, link);
        examined++;
        if (!yk_box_overlaps(&node->hull, box))
            break;
        examined += search(tree, node->child[0], box, found, context);
        if (yk_box_overlaps(&node->box, box))
            found(context, link - 1);
        link = node->child[1];
    }
    return examined;
}

size_t yk_box_tree_search(const yk_box_tree *tree, const yk_box *box, yk_box_found *found,
                          void *context)
{
    return search(tree, tree->root, box, found, context);
}
