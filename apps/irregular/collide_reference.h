/* Lists of intersecting triangles, and the serial test of all pairs that checks them. */
#ifndef YOKE_APPS_IRREGULAR_COLLIDE_REFERENCE_H
#define YOKE_APPS_IRREGULAR_COLLIDE_REFERENCE_H

#include "irregular/collide_mesh.h"

YK_BEGIN_DECLS

/* By the triangles' numbers. It starts as zeros, and its owner frees `items`. */
typedef struct collide_pairs {
    collide_pair *items;
    int64_t count, capacity;
} collide_pairs;

yk_status collide_pairs_add(collide_pairs *pairs, collide_pair pair);
/* Sorts both, and fails a verification, naming a pair, unless they are the same. */
yk_status collide_pairs_compare(collide_pairs *found, collide_pairs *expected);

/* Uses neither the trees nor the kernel's test of two triangles. */
yk_status collide_all_pairs(const collide_mesh *first, const collide_mesh *second,
                            collide_pairs *pairs);

YK_END_DECLS

#endif
