/* Kernels that take arrays of any element type. Each has one hand-written function for cores, which
 * is told the types, and a body for accelerators, which is built for the types that it meets. */
#ifndef YOKE_ALGORITHMS_GENERIC_KERNEL_H
#define YOKE_ALGORITHMS_GENERIC_KERNEL_H

#include "algorithms/job.h"

#include <string.h>

enum {
    YK_MOST_GENERIC_PARAMS = 16
};

/* Its one index is `i`. The first parameter is an array of numbers. In the body, `number` is their
 * type, `bits` the unsigned type of that size, and `wrapping` a type whose sums cannot overflow. */
typedef struct yk_generic_kernel {
    const char *name;
    /* Arrays and reductions come first, and then int64_t values. The types are left out. */
    yk_param params[YK_MOST_GENERIC_PARAMS];
    yk_version_function cpu;
    const char *shared; /* or NULL */
    const char *body;
} yk_generic_kernel;

#define YK_GENERIC_PARAM(how, called)           \
    {                                           \
        .name = #called, .kind = YK_PARAM_##how \
    }
/* The text of a body, after macro expansion. */
#define YK_GENERIC_BODY(...) YK_GENERIC_TEXT(__VA_ARGS__)
#define YK_GENERIC_TEXT(...) #__VA_ARGS__

/* Submits it over [0, iterations). Every iteration may read all of each slice, and may write any
 * element that no other iteration touches. */
yk_status yk_job_launch(const yk_job *job, const yk_generic_kernel *kernel, int64_t iterations,
                        const yk_slice *slices, const int64_t *values);

/* ---- For the functions on cores ---- */

#define YK_ALWAYS_INLINE static inline __attribute__((always_inline))

static inline void *yk_launch_elements(const yk_launch *launch, int param, int64_t size)
{
    return yk_origin_(launch->views[param].data, &launch->views[param], (size_t)size);
}

static inline int64_t yk_launch_value(const yk_launch *launch, int param)
{
    return *(const int64_t *)launch->views[param].data;
}

static inline int64_t yk_launch_rows(const yk_launch *launch, int param)
{
    return yk_box_is_empty(&launch->views[param].box) ? 0 : launch->views[param].box.axis[0].end;
}

static inline yk_span yk_block_span(int64_t block, int64_t block_rows, int64_t rows)
{
    return (yk_span){block * block_rows, yk_min(rows, (block + 1) * block_rows)};
}

/* The bits of an element of 1, 2, 4 or 8 bytes. */
YK_ALWAYS_INLINE uint64_t yk_load_bits(const void *elements, int64_t index, int64_t size)
{
    const char *place = (const char *)elements + index * size;
    uint16_t two = 0;
    uint32_t four = 0;
    uint64_t eight = 0;
    if (size == 1)
        return (uint8_t)*place;
    if (size == 2)
        memcpy(&two, place, 2);
    else if (size == 4)
        memcpy(&four, place, 4);
    else
        memcpy(&eight, place, 8);
    return two | four | eight;
}

YK_ALWAYS_INLINE void yk_store_bits(void *elements, int64_t index, int64_t size, uint64_t bits)
{
    char *place = (char *)elements + index * size;
    if (size == 1)
        *place = (char)bits;
    else if (size == 2)
        memcpy(place, &(uint16_t){(uint16_t)bits}, 2);
    else if (size == 4)
        memcpy(place, &(uint32_t){(uint32_t)bits}, 4);
    else
        memcpy(place, &bits, 8);
}

#endif
