#include "region/map.h"

#include <stdlib.h>

/* Scanning a small map is faster than keeping a tree. The gap between the two sizes stops a map
 * from building and dropping its tree at every update. */
enum {
    BUILD_TREE_AT = 48,
    DROP_TREE_AT = 24
};

static bool has_tree(const yk_region_map *map)
{
    return map->tree.nodes.count > 0;
}

/* Calls `found` for each region that overlaps `box`. */
static inline void search(const yk_region_map *map, const yk_box *box, yk_box_found *found,
                          void *context)
{
    if (has_tree(map)) {
        yk_box_tree_search(&map->tree, box, found, context);
        return;
    }
    const yk_region *regions = map->items;
    for (size_t position = 0, count = map->count; position < count; position++)
        if (yk_box_overlaps(&regions[position].box, box))
            found(context, position);
}

yk_status yk_region_map_reserve(yk_region_map *map, size_t count)
{
    YK_TRY(YK_RESERVE(*map, count));
    return count < BUILD_TREE_AT ? YK_OK : yk_box_tree_reserve(&map->tree, count);
}

static void push_region(yk_region_map *map, const yk_region *region)
{
    map->items[map->count++] = *region;
    if (has_tree(map) || map->count >= BUILD_TREE_AT)
        while (map->tree.nodes.count < map->count)
            yk_box_tree_push(&map->tree, &map->items[map->tree.nodes.count].box);
}

static void remove_region(yk_region_map *map, size_t position)
{
    YK_REMOVE(*map, position);
    if (has_tree(map) && map->count <= DROP_TREE_AT)
        yk_box_tree_clear(&map->tree);
    else if (has_tree(map))
        yk_box_tree_remove(&map->tree, position);
}

typedef struct join_search {
    const yk_region_map *map;
    yk_region *region;
    size_t joined; /* the position of the neighbour, or SIZE_MAX */
} join_search;

static void try_join(void *context, size_t position)
{
    join_search *join = context;
    const yk_region *other = &join->map->items[position];
    if (join->joined == SIZE_MAX && other->bits == join->region->bits &&
        yk_box_join(&join->region->box, &other->box))
        join->joined = position;
}

/* Grows `region`, which is the caller's own copy, over one neighbour with the same bits. Returns
 * the neighbour's position, or SIZE_MAX if no neighbour forms a box with `region`. */
static size_t join_neighbour(const yk_region_map *map, yk_region *region)
{
    if (!has_tree(map)) {
        for (size_t position = 0; position < map->count; position++)
            if (map->items[position].bits == region->bits &&
                yk_box_join(&region->box, &map->items[position].box))
                return position;
        return SIZE_MAX;
    }
    /* Such a neighbour shares a whole face, so it touches the first or the last corner. */
    yk_box first = region->box, last = region->box;
    for (int axis = 0; axis < first.rank; axis++) {
        const yk_span span = region->box.axis[axis];
        first.axis[axis] = (yk_span){span.begin - 1, span.begin + 1};
        last.axis[axis] = (yk_span){span.end - 1, span.end + 1};
    }
    join_search join = {map, region, SIZE_MAX};
    search(map, &first, try_join, &join);
    if (join.joined == SIZE_MAX)
        search(map, &last, try_join, &join);
    return join.joined;
}

/* Adds a region in reserved space, joined with as many neighbours as possible. */
static void insert(yk_region_map *map, const yk_box *box, uint32_t bits)
{
    yk_region region = {*box, bits};
    for (size_t joined = 0; (joined = join_neighbour(map, &region)) != SIZE_MAX;)
        remove_region(map, joined);
    push_region(map, &region);
}

void yk_region_map_free(yk_region_map *map)
{
    free(map->items);
    free(map->overlaps.items);
    free(map->replaced.items);
    yk_box_tree_free(&map->tree);
    *map = (yk_region_map){0};
}

yk_status yk_region_map_add(yk_region_map *map, const yk_box *box, uint32_t bits)
{
    if (yk_box_is_empty(box))
        return YK_OK;
    YK_TRY(yk_region_map_reserve(map, map->count + 1));
    insert(map, box, bits);
    return YK_OK;
}

typedef struct update {
    yk_region_map *map;
    const yk_box *box;
    uint32_t keep, set;
    size_t changed;          /* how many of the regions that `box` overlaps get new bits */
    uint32_t in_all, in_any; /* the intersection and the union of their bits afterwards */
} update;

static uint32_t new_bits(const update *change, uint32_t bits)
{
    return (bits & change->keep) | change->set;
}

/* Lists a region in `overlaps`, which has space for every region. */
static inline void list_overlap(void *context, size_t position)
{
    update *change = context;
    yk_region_map *map = change->map;
    const uint32_t old = map->items[position].bits, bits = new_bits(change, old);
    change->changed += bits != old;
    change->in_all &= bits;
    change->in_any |= bits;
    map->overlaps.items[map->overlaps.count++] = position;
}

static int compare_positions(const void *first, const void *second)
{
    const size_t a = *(const size_t *)first, b = *(const size_t *)second;
    return (a > b) - (a < b);
}

/* Gives a region its new bits, unless the region would have to be cut or joined. */
static bool change_in_place(const update *change, yk_region *region)
{
    const uint32_t bits = new_bits(change, region->bits);
    if (bits == region->bits)
        return true;
    if (!yk_box_contains(change->box, &region->box) ||
        join_neighbour(change->map, &(yk_region){region->box, bits}) != SIZE_MAX)
        return false;
    region->bits = bits;
    return true;
}

/* Moves the listed regions from the map to `replaced`: all of them, or only the regions that cannot
 * be changed in place. Removal goes from the last position to the first, so no listed region moves
 * before its turn. */
static void take_out(const update *change, bool all)
{
    yk_region_map *map = change->map;
    if (has_tree(map)) /* a scan has listed the positions in order */
        qsort(map->overlaps.items, map->overlaps.count, sizeof(size_t), compare_positions);
    map->replaced.count = 0;
    for (size_t index = map->overlaps.count; index-- > 0;) {
        const size_t position = map->overlaps.items[index];
        if (all || !change_in_place(change, &map->items[position])) {
            map->replaced.items[map->replaced.count++] = map->items[position];
            remove_region(map, position);
        }
    }
}

yk_status yk_region_map_update(yk_region_map *map, const yk_box *box, uint32_t keep, uint32_t set)
{
    update change = {.map = map, .box = box, .keep = keep, .set = set, .in_all = UINT32_MAX};
    map->overlaps.count = 0;
    YK_TRY(YK_RESERVE(map->overlaps, map->count));
    search(map, box, list_overlap, &change);
    if (change.changed == 0)
        return YK_OK;

    /* Joining neighbours in pairs cannot undo a pinwheel, so several regions that end up
     * uniform are made one region at once. */
    const bool uniform = change.in_all == change.in_any && map->overlaps.count > 1;
    const size_t replaced = uniform ? map->overlaps.count : change.changed;
    YK_TRY(YK_RESERVE(map->replaced, replaced));
    YK_TRY(yk_region_map_reserve(map, map->count + replaced * 2 * (size_t)box->rank));
    take_out(&change, uniform);

    yk_box covered = {.rank = box->rank};
    YK_EACH(const yk_region, old, map->replaced) {
        yk_box outside[YK_MAX_REMAINDERS];
        const int count = yk_box_subtract(&old->box, box, outside);
        for (int part = 0; part < count; part++)
            insert(map, &outside[part], old->bits);
        const yk_box inside = yk_box_intersection(&old->box, box);
        if (uniform)
            covered = yk_box_hull(&covered, &inside);
        else
            insert(map, &inside, new_bits(&change, old->bits));
    }
    if (uniform)
        insert(map, &covered, change.in_all);
    return YK_OK;
}

typedef struct query {
    const yk_region_map *map;
    const yk_box *box;
    uint32_t with, without;
    yk_boxes *found;
    yk_status status;
    int64_t volume;
} query;

static bool matches(const query *asked, const yk_region *region)
{
    return (region->bits & asked->with) == asked->with && !(region->bits & asked->without);
}

static inline void add_part(void *context, size_t position)
{
    query *asked = context;
    const yk_region *region = &asked->map->items[position];
    if (asked->status == YK_OK && matches(asked, region))
        asked->status = YK_PUSH(*asked->found, yk_box_intersection(&region->box, asked->box));
}

static inline void add_volume(void *context, size_t position)
{
    query *asked = context;
    const yk_region *region = &asked->map->items[position];
    if (matches(asked, region)) {
        const yk_box part = yk_box_intersection(&region->box, asked->box);
        asked->volume = yk_saturating_sum(asked->volume, yk_box_volume(&part));
    }
}

yk_status yk_region_map_find(const yk_region_map *map, const yk_box *box, uint32_t with,
                             uint32_t without, yk_boxes *found)
{
    query asked = {.map = map, .box = box, .with = with, .without = without, .found = found};
    found->count = 0;
    search(map, box, add_part, &asked);
    YK_TRY(asked.status);
    yk_boxes_coalesce(found);
    return YK_OK;
}

int64_t yk_region_map_volume(const yk_region_map *map, const yk_box *box, uint32_t with,
                             uint32_t without)
{
    query asked = {.map = map, .box = box, .with = with, .without = without};
    search(map, box, add_volume, &asked);
    return asked.volume;
}
