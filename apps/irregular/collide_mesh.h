/* Triangle meshes with their bounding-volume trees. */
#ifndef YOKE_APPS_IRREGULAR_COLLIDE_MESH_H
#define YOKE_APPS_IRREGULAR_COLLIDE_MESH_H

#include "irregular/collide_geometry.h"

YK_BEGIN_DECLS

enum {
    COLLIDE_DEFAULT_TRIANGLES = 1 << 16,
    /* A torus's triangles then still span dozens of units, so rounding flattens none. */
    COLLIDE_MAX_TRIANGLES = 1 << 26
};

typedef struct collide_node {
    collide_box box;
    int32_t triangles; /* below it; it is a leaf if they are COLLIDE_LEAF at most */
    int32_t first;     /* of a leaf's triangles, or of the two children, which lie side by side */
} collide_node;

typedef struct collide_mesh {
    int32_t triangle_count, node_count;
    collide_triangle
        *triangles;      /* in the order of the leaves, of which all but the last are full */
    collide_node *nodes; /* the root is the first */
} collide_mesh;

/* The caller then gives each triangle its corners, which must not lie on one line, and builds the
 * tree. Free a mesh even after a failure. */
yk_status collide_mesh_allocate(collide_mesh *mesh, int32_t triangles);
void collide_mesh_build_tree(collide_mesh *mesh);
/* Mesh 0 or 1 of two tori, which differ in their ripples and so cross along many curves. */
yk_status collide_mesh_torus(collide_mesh *mesh, int32_t triangles, int which);
void collide_mesh_free(collide_mesh *mesh);

static inline bool collide_is_leaf(const collide_node *node)
{
    return node->triangles <= COLLIDE_LEAF;
}

static inline int32_t collide_girth(collide_box box)
{
    return box.high.x - box.low.x + box.high.y - box.low.y + box.high.z - box.low.z;
}

/* Of two nodes that are not both leaves, the one with the larger box is opened. */
static inline bool collide_opens_first(const collide_node *first, const collide_node *second)
{
    return collide_is_leaf(second) ||
           (!collide_is_leaf(first) && collide_girth(first->box) >= collide_girth(second->box));
}

YK_END_DECLS

#endif
