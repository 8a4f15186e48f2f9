/* Which triangles of two meshes intersect, after Anderson et al.'s collision detection on a dynamic
 * execution model. Recursive tasks descend both trees, and list the pairs of leaves whose boxes
 * meet. A loop then tests those leaves' triangles, on all devices. */
#ifndef YOKE_APPS_IRREGULAR_COLLIDE_QUERY_H
#define YOKE_APPS_IRREGULAR_COLLIDE_QUERY_H

#include "irregular/collide_reference.h"

YK_BEGIN_DECLS

enum {
    COLLIDE_DEFAULT_CUTOFF = 4096
};

typedef struct collide_query {
    const collide_mesh *meshes[2];
    int64_t cutoff; /* two nodes with no more triangles between them are descended serially */

    yk_array *intersections; /* a scalar: how many pairs of triangles intersect */
    int64_t leaf_pair_count;

    yk_runtime *runtime;
    yk_array *nodes[2], *triangles[2];
    /* These have a row for each rank. A pair of leaves is given by their first triangles, and has a
     * bit in `hits` for each pair of their triangles. */
    yk_array *counts, *leaf_pairs, *hits;
    int64_t capacity; /* of a row */
} collide_query;

/* Makes the arrays for `query->meshes`, and builds the kernel. */
yk_status collide_query_set_up(collide_query *query, yk_runtime *runtime);
yk_status collide_query_run(collide_query *query);
/* Adds the last run's intersecting pairs to the list. */
yk_status collide_query_list(const collide_query *query, collide_pairs *pairs);

YK_END_DECLS

#endif
