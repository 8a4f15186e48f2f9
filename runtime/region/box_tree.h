/* A search tree over a list of disjoint, non-empty boxes, which are known by their positions in the
 * list. The same calls always build the same tree.
 *
 * Adding or removing a box takes O(log n) expected time. Among tiles, rows or columns, a search
 * takes O(log n) time plus the boxes found; no search takes more than O(n). */
#ifndef YOKE_REGION_BOX_TREE_H
#define YOKE_REGION_BOX_TREE_H

#include "region/box.h"

YK_BEGIN_DECLS

typedef struct yk_box_node yk_box_node;

/* All zeros is an empty tree. */
typedef struct yk_box_tree {
    YK_VECTOR(yk_box_node) nodes;
    size_t root;
} yk_box_tree;

void yk_box_tree_free(yk_box_tree *tree);
/* Removes every box, and keeps the reserved space. */
void yk_box_tree_clear(yk_box_tree *tree);
/* Reserves space for `count` boxes in all. On failure the tree is unchanged. */
yk_status yk_box_tree_reserve(yk_box_tree *tree, size_t count);

/* Appends a box to the list, in space that was reserved. */
void yk_box_tree_push(yk_box_tree *tree, const yk_box *box);
/* The last box of the list moves to `position`, as with YK_REMOVE. */
void yk_box_tree_remove(yk_box_tree *tree, size_t position);

/* Calls `found` for each box that overlaps `box`; `found` must not change the tree. Returns the
 * number of nodes examined, which measures the cost of the search. */
typedef void yk_box_found(void *context, size_t position);
size_t yk_box_tree_search(const yk_box_tree *tree, const yk_box *box, yk_box_found *found,
                          void *context);

YK_END_DECLS

#endif
