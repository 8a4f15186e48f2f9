/* A map from disjoint boxes, which together form a box, to sets of bits. Neighbours with equal bits
 * are joined, which keeps the map small however long it is in use. A large map has a search tree,
 * so the cost of a call follows the regions that its box overlaps rather than the whole map.
 *
 * A call that fails, which can only be for lack of memory, leaves the regions unchanged. */
#ifndef YOKE_REGION_MAP_H
#define YOKE_REGION_MAP_H

#include "region/box.h"
#include "region/box_tree.h"

YK_BEGIN_DECLS

typedef struct yk_region {
    yk_box box;
    uint32_t bits;
} yk_region;

/* All zeros is an empty map. Callers may read the regions, in no set order, with YK_EACH, but only
 * the functions below may change them. */
typedef struct yk_region_map {
    yk_region *items;
    size_t count, capacity;

    yk_box_tree tree; /* of the regions' boxes; empty while the map is small */

    /* Scratch space of an update. */
    YK_VECTOR(size_t) overlaps;
    YK_VECTOR(yk_region) replaced;
} yk_region_map;

/* Frees the map's memory and leaves an empty map. */
void yk_region_map_free(yk_region_map *map);

/* After this call, yk_region_map_add cannot fail until the map has `count` regions. */
yk_status yk_region_map_reserve(yk_region_map *map, size_t count);

/* Adds a box that the map does not cover yet. */
yk_status yk_region_map_add(yk_region_map *map, const yk_box *box, uint32_t bits);

/* Within `box`, keeps only the bits in `keep`, then adds the bits in `set`. */
yk_status yk_region_map_update(yk_region_map *map, const yk_box *box, uint32_t keep, uint32_t set);

/* Replaces `found` with the parts of `box` that have all bits of `with` and none of `without`,
 * joined and ordered as by yk_boxes_coalesce. */
yk_status yk_region_map_find(const yk_region_map *map, const yk_box *box, uint32_t with,
                             uint32_t without, yk_boxes *found);

/* The number of indices that yk_region_map_find would find, or INT64_MAX if there are more.
 * Allocates nothing. */
int64_t yk_region_map_volume(const yk_region_map *map, const yk_box *box, uint32_t with,
                             uint32_t without);

YK_END_DECLS

#endif
