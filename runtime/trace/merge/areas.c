/* A treap, in the order of the boxes' coordinates. Each node holds the hull of its subtree, so a
 * search can skip the subtree. */
#include "trace/merge/areas.h"

#include "base/hash.h"
#include "base/numbers.h"
#include "base/status.h"
#include "region/box.h"

#include <stdlib.h>

typedef struct yk_area {
    struct yk_area *child[2];
    uint64_t priority; /* no child has a higher priority */
    yk_box hull, box;
    YK_VECTOR(yk_area_user) users;
} area;

/* Includes the smallest allocation for the node's users. */
static const size_t area_bytes = sizeof(area) + 8 * sizeof(yk_area_user);

static bool overlap(const yk_box *a, const yk_box *b)
{
    for (int axis = 0; axis < a->rank; axis++)
        if ((a->axis[axis].end <= b->axis[axis].begin) | (b->axis[axis].end <= a->axis[axis].begin))
            return false;
    return true;
}

static int compare(const yk_box *a, const yk_box *b)
{
    for (int axis = 0; axis < a->rank; axis++) {
        const yk_span one = a->axis[axis], other = b->axis[axis];
        if (one.begin != other.begin)
            return one.begin < other.begin ? -1 : 1;
        if (one.end != other.end)
            return one.end < other.end ? -1 : 1;
    }
    return 0;
}

static void widen(yk_box *hull, const yk_box *box)
{
    for (int axis = 0; axis < hull->rank; axis++) {
        hull->axis[axis].begin = yk_min(hull->axis[axis].begin, box->axis[axis].begin);
        hull->axis[axis].end = yk_max(hull->axis[axis].end, box->axis[axis].end);
    }
}

static area *refit(area *node)
{
    node->hull = node->box;
    for (int side = 0; side < 2; side++)
        if (node->child[side])
            widen(&node->hull, &node->child[side]->hull);
    return node;
}

/* ---- Adding ---- */

/* Finds or makes the box's node. Returns NULL if out of memory. */
static area *node_for(yk_areas *areas, area **link, const yk_box *box)
{
    area *node = *link;
    if (!node) {
        *link = malloc(sizeof **link);
        if (!*link)
            return NULL;
        **link = (area){.priority = yk_hash_box(0, box), .hull = *box, .box = *box};
        areas->bytes += area_bytes;
        return *link;
    }
    const int order = compare(box, &node->box), side = order > 0;
    if (order == 0)
        return node;
    widen(&node->hull, box);
    area *found = node_for(areas, &node->child[side], box), *child = node->child[side];
    if (child && child->priority > node->priority) {
        node->child[side] = child->child[!side];
        child->child[!side] = refit(node);
        *link = refit(child);
    }
    return found;
}

static yk_status add_users(yk_areas *areas, const yk_box *box, const yk_area_user *users,
                           size_t count)
{
    area *node = node_for(areas, &areas->root, box);
    if (!node)
        return YK_OUT_OF_MEMORY();
    YK_TRY(YK_RESERVE(node->users, node->users.count + count));
    for (size_t index = 0; index < count; index++)
        node->users.items[node->users.count++] = users[index];
    areas->bytes += count * sizeof *users;
    return YK_OK;
}

yk_status yk_areas_add(yk_areas *areas, const yk_box *box, yk_area_user user)
{
    return add_users(areas, box, &user, 1);
}

/* ---- Searching ---- */

static yk_status find_below(const area *node, const yk_box *box, yk_user_ids *ids)
{
    for (; node && overlap(box, &node->hull); node = node->child[1]) {
        YK_TRY(find_below(node->child[0], box, ids));
        if (overlap(box, &node->box))
            YK_EACH(const yk_area_user, user, node->users)
                YK_TRY(YK_PUSH(*ids, user->id));
    }
    return YK_OK;
}

yk_status yk_areas_find(const yk_areas *areas, const yk_box *box, yk_user_ids *ids)
{
    return find_below(areas->root, box, ids);
}

/* ---- Removing ---- */

static void free_node(yk_areas *areas, area *node)
{
    areas->bytes -= area_bytes + node->users.count * sizeof(yk_area_user);
    free(node->users.items);
    free(node);
}

static area *join(area *lower, area *higher)
{
    if (!lower || !higher)
        return lower ? lower : higher;
    if (lower->priority > higher->priority) {
        lower->child[1] = join(lower->child[1], higher);
        return refit(lower);
    }
    higher->child[0] = join(lower, higher->child[0]);
    return refit(higher);
}

/* Moves the nodes that overlap the hole to a list, linked through `child[0]`. Returns the remaining
 * subtree. */
static area *detach(area *node, const yk_box *hole, area **list)
{
    if (!node || !overlap(hole, &node->hull))
        return node;
    const area *before = *list;
    for (int side = 0; side < 2; side++)
        node->child[side] = detach(node->child[side], hole, list);
    if (!overlap(hole, &node->box))
        return *list == before ? node : refit(node);
    area *rest = join(node->child[0], node->child[1]);
    node->child[0] = *list;
    *list = node;
    return rest;
}

yk_status yk_areas_cut_out(yk_areas *areas, const yk_box *hole)
{
    area *list = NULL;
    yk_status status = YK_OK;
    areas->root = detach(areas->root, hole, &list);
    while (list) {
        area *old = list;
        yk_box parts[YK_MAX_REMAINDERS];
        list = old->child[0];
        for (int part = yk_box_subtract(&old->box, hole, parts); status == YK_OK && part-- > 0;)
            status = add_users(areas, &parts[part], old->users.items, old->users.count);
        free_node(areas, old);
    }
    return status;
}

static area *prune(yk_areas *areas, area *node, uint64_t submission)
{
    if (!node)
        return NULL;
    for (int side = 0; side < 2; side++)
        node->child[side] = prune(areas, node->child[side], submission);
    size_t kept = 0;
    YK_EACH(const yk_area_user, user, node->users)
        if (user->submission >= submission)
            node->users.items[kept++] = *user;
    areas->bytes -= (node->users.count - kept) * sizeof(yk_area_user);
    node->users.count = kept;
    if (kept > 0)
        return refit(node);
    area *rest = join(node->child[0], node->child[1]);
    free_node(areas, node);
    return rest;
}

void yk_areas_forget_before(yk_areas *areas, uint64_t submission)
{
    areas->root = prune(areas, areas->root, submission);
}
