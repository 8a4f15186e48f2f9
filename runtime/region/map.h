/* A map from disjoint boxes, which together form a box, to sets of bits. Neighbours with equal bits
 * are merged, which keeps it small however long it is in use. All zeros is an empty map. */
#ifndef YOKE_REGION_MAP_H
#define YOKE_REGION_MAP_H

#include "region/box.h"

YK_BEGIN_DECLS

typedef struct yk_region {
    yk_box box;
    uint32_t bits;
} yk_region;

typedef YK_VECTOR(yk_region) yk_region_map;

/* Adds a box that the map does not cover yet. */
yk_status yk_region_map_add(yk_region_map *map, const yk_box *box, uint32_t bits);

/* Within `box`, keeps only the bits in `keep`, then adds those in `set`. */
yk_status yk_region_map_update(yk_region_map *map, const yk_box *box, uint32_t keep, uint32_t set);

/* Replaces `found` with the parts of `box` that have all bits of `with` and none of `without`. */
yk_status yk_region_map_find(const yk_region_map *map, const yk_box *box, uint32_t with,
                             uint32_t without, yk_boxes *found);

YK_END_DECLS

#endif
