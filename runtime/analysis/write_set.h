/* The elements that a body has surely written, at some point in it. A set is a list that never
 * changes, so the sets on two sides of a branch share their start; NULL is the empty set. */
#ifndef YOKE_ANALYSIS_WRITE_SET_H
#define YOKE_ANALYSIS_WRITE_SET_H

#include "analysis/affine.h"

/* A box of a parameter's elements, which each unknown shifts along each axis by a factor. */
typedef struct yk_write {
    int param;
    yk_box box;
    int32_t factors[YK_MAX_AXES][YK_UNKNOWNS];
} yk_write;

typedef struct yk_write_set {
    yk_write last;
    const struct yk_write_set *rest;
    int count;
} yk_write_set;

/* Once the pool is full, writes are forgotten, which is safe. */
typedef struct yk_write_pool {
    yk_write_set *items;
    size_t count, capacity;
} yk_write_pool;

yk_write yk_write_of_element(int param, int rank, const yk_affine_form *indices);

bool yk_write_set_has(const yk_write_set *set, const yk_write *write);
const yk_write_set *yk_write_set_add(yk_write_pool *pool, const yk_write_set *set, yk_write write);
const yk_write_set *yk_write_set_common(yk_write_pool *pool, const yk_write_set *one,
                                        const yk_write_set *other);

/* What `set` gives as `unknown` takes `count` values from `first` on. Writes that would leave gaps
 * are left out, and so are all that depend on the unknown if `count` is 0. */
const yk_write_set *yk_write_set_sweep(yk_write_pool *pool, const yk_write_set *set, int unknown,
                                       int64_t first, int64_t step, int64_t count);

#endif
