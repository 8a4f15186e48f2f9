/* Integer arithmetic that C leaves out. */
#ifndef YOKE_BASE_NUMBERS_H
#define YOKE_BASE_NUMBERS_H

#include <stdint.h>

/* Indices, extents and access terms stay within this limit, so that a sum of a few cannot
 * overflow. */
#define YK_INDEX_LIMIT ((int64_t)1 << 58)

static inline int64_t yk_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t yk_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t yk_clamp(int64_t value, int64_t low, int64_t high)
{
    return yk_max(low, yk_min(value, high));
}

/* Both need a positive divisor. */
static inline int64_t yk_floor_div(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

static inline int64_t yk_ceil_div(int64_t dividend, int64_t divisor)
{
    return dividend / divisor + (dividend % divisor > 0);
}

/* For sizes, which are never negative: INT64_MAX stands for "too large". */
static inline int64_t yk_saturating_product(int64_t a, int64_t b)
{
    int64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static inline int64_t yk_saturating_sum(int64_t a, int64_t b)
{
    int64_t sum = 0;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

#endif
