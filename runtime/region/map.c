#include "region/map.h"

static void merge_neighbours(yk_region_map *map)
{
    yk_region *regions = map->items;
    size_t before = 0;
    do {
        before = map->count;
        for (size_t first = 0; first < map->count; first++)
            for (size_t second = map->count - 1; second > first; second--)
                if (regions[first].bits == regions[second].bits &&
                    yk_box_join(&regions[first].box, &regions[second].box))
                    YK_REMOVE(*map, second);
    } while (map->count < before);
}

yk_status yk_region_map_add(yk_region_map *map, const yk_box *box, uint32_t bits)
{
    if (yk_box_is_empty(box))
        return YK_OK;
    YK_TRY(YK_PUSH(*map, ((yk_region){*box, bits})));
    merge_neighbours(map);
    return YK_OK;
}

/* Gives the part of one region inside `box` new bits. The rest becomes regions of its own. */
static yk_status carve(yk_region_map *map, size_t index, const yk_box *box, uint32_t bits)
{
    const yk_region old = map->items[index];
    yk_box parts[YK_MAX_REMAINDERS];
    const int count = yk_box_subtract(&old.box, box, parts);
    YK_TRY(YK_RESERVE(*map, map->count + (size_t)count));
    map->items[index] = (yk_region){yk_box_intersection(&old.box, box), bits};
    for (int part = 0; part < count; part++)
        map->items[map->count++] = (yk_region){parts[part], old.bits};
    return YK_OK;
}

/* Joining neighbours in pairs cannot undo a pinwheel, so a box that ends up uniform is made one
 * region. */
static yk_status overwrite(yk_region_map *map, const yk_box *box, uint32_t bits)
{
    yk_box covered = {.rank = box->rank};
    for (size_t index = map->count; index-- > 0;)
        if (yk_box_overlaps(&map->items[index].box, box)) {
            YK_TRY(carve(map, index, box, bits));
            covered = yk_box_hull(&covered, &map->items[index].box);
            YK_REMOVE(*map, index);
        }
    return yk_region_map_add(map, &covered, bits);
}

yk_status yk_region_map_update(yk_region_map *map, const yk_box *box, uint32_t keep, uint32_t set)
{
    bool changes = false;
    uint32_t in_all = UINT32_MAX, in_any = 0;
    YK_EACH(const yk_region, region, *map)
        if (yk_box_overlaps(&region->box, box)) {
            const uint32_t bits = (region->bits & keep) | set;
            changes |= bits != region->bits;
            in_all &= bits;
            in_any |= bits;
        }
    if (!changes)
        return YK_OK;
    if (in_all == in_any)
        return overwrite(map, box, in_all);
    for (size_t index = map->count; index-- > 0;) {
        const uint32_t bits = (map->items[index].bits & keep) | set;
        if (bits != map->items[index].bits && yk_box_overlaps(&map->items[index].box, box))
            YK_TRY(carve(map, index, box, bits));
    }
    merge_neighbours(map);
    return YK_OK;
}

yk_status yk_region_map_find(const yk_region_map *map, const yk_box *box, uint32_t with,
                             uint32_t without, yk_boxes *found)
{
    found->count = 0;
    YK_EACH(const yk_region, region, *map)
        if ((region->bits & with) == with && !(region->bits & without) &&
            yk_box_overlaps(&region->box, box))
            YK_TRY(YK_PUSH(*found, yk_box_intersection(&region->box, box)));
    yk_boxes_coalesce(found);
    return YK_OK;
}
