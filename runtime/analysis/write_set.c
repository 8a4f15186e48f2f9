#include "analysis/write_set.h"

#include "region/box.h"

#include <stdlib.h>

yk_write yk_write_of_element(int param, int rank, const yk_affine_form *indices)
{
    yk_write write = {.param = param, .box.rank = rank};
    for (int axis = 0; axis < rank; axis++) {
        write.box.axis[axis] = (yk_span){indices[axis].constant, indices[axis].constant + 1};
        memcpy(write.factors[axis], indices[axis].factors, sizeof write.factors[axis]);
    }
    return write;
}

static bool move_together(const yk_write *one, const yk_write *other)
{
    return one->param == other->param && one->box.rank == other->box.rank &&
           memcmp(one->factors, other->factors, sizeof one->factors) == 0;
}

static int count_of(const yk_write_set *set)
{
    return set ? set->count : 0;
}

bool yk_write_set_has(const yk_write_set *set, const yk_write *write)
{
    while (set &&
           !(move_together(&set->last, write) && yk_box_contains(&set->last.box, &write->box)))
        set = set->rest;
    return set != NULL;
}

const yk_write_set *yk_write_set_add(yk_write_pool *pool, const yk_write_set *set, yk_write write)
{
    if (pool->count == pool->capacity || yk_box_is_empty(&write.box) ||
        yk_write_set_has(set, &write))
        return set;
    for (const yk_write_set *each = set; each;) {
        const bool joined = move_together(&each->last, &write) &&
                            !yk_box_overlaps(&write.box, &each->last.box) &&
                            yk_box_join(&write.box, &each->last.box);
        each = joined ? set : each->rest;
    }
    pool->items[pool->count] = (yk_write_set){write, set, count_of(set) + 1};
    return &pool->items[pool->count++];
}

const yk_write_set *yk_write_set_common(yk_write_pool *pool, const yk_write_set *one,
                                        const yk_write_set *other)
{
    const yk_write_set *start = one;
    for (const yk_write_set *each = other; start != each;)
        if (count_of(start) > count_of(each))
            start = start->rest;
        else
            each = each->rest;
    const yk_write_set *common = start;
    for (; one != start; one = one->rest)
        for (const yk_write_set *each = other; each != start; each = each->rest)
            if (move_together(&one->last, &each->last)) {
                yk_write both = one->last;
                both.box = yk_box_intersection(&both.box, &each->last.box);
                common = yk_write_set_add(pool, common, both);
            }
    return common;
}

/* Returns false if the result is no box. */
static bool sweep(yk_write *write, int unknown, int64_t first, int64_t step, int64_t count)
{
    int moved = 0;
    for (int axis = 0; axis < write->box.rank; axis++) {
        const int64_t factor = write->factors[axis][unknown];
        yk_span *span = &write->box.axis[axis];
        yk_affine_form shift = {0}, stride = {0}, travel = {0};
        if (factor == 0)
            continue;
        if (count == 0 || !yk_form_add(&shift, &(yk_affine_form){.constant = first}, factor) ||
            !yk_form_add(&stride, &(yk_affine_form){.constant = step}, factor) ||
            !yk_form_add(&travel, &stride, count - 1) ||
            (count > 1 && (moved++ > 0 || llabs(stride.constant) > yk_span_length(*span))))
            return false;
        *span = (yk_span){span->begin + shift.constant + yk_min(travel.constant, 0),
                          span->end + shift.constant + yk_max(travel.constant, 0)};
        write->factors[axis][unknown] = 0;
    }
    return true;
}

const yk_write_set *yk_write_set_sweep(yk_write_pool *pool, const yk_write_set *set, int unknown,
                                       int64_t first, int64_t step, int64_t count)
{
    const yk_write_set *swept = NULL;
    for (; set; set = set->rest) {
        yk_write write = set->last;
        if (sweep(&write, unknown, first, step, count))
            swept = yk_write_set_add(pool, swept, write);
    }
    return swept;
}
