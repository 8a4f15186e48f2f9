/* A private copy of a box of one array, or a value, scratch or a partial result. What a body has no
 * right to read holds poison. */
#ifndef YOKE_CHECK_SHADOW_H
#define YOKE_CHECK_SHADOW_H

#include "check/points.h"
#include "plan/array.h"

#include <string.h>

enum {
    YK_POISONS = 4
};

typedef struct yk_shadow {
    yk_type type;
    const yk_array *array; /* whose values it copies, or NULL */
    yk_box box;
    bool is_mutable;
    bool is_shared;  /* it is of an array that the loop writes, so iterations can meet in it */
    bool is_exposed; /* the body has pointers into it */

    /* yk_shadow_allocate fills in the rest. */
    int64_t size;          /* of an element */
    yk_view layout;        /* gives positions in the buffers, which have a margin around the box */
    yk_box padded;         /* the box, with its margins on all axes but the first */
    int64_t count, corner; /* the elements in a buffer, and the position of the box's first */
    char *original;        /* as before the loop */
    char *live;            /* the body's */
    char *expected;        /* what `live` should hold; for probing */
    size_t fence;          /* the bytes on each side of `live` that fault */
    /* If it is shared: for each position, the turn that wrote it and the first to read it, or 0. */
    int64_t *writers, *readers;
} yk_shadow;

/* `original` is all poison 0. */
yk_status yk_shadow_allocate(yk_shadow *stage);
/* Once `original` has its values: poisons the undefined ones, and copies all to `live`. */
void yk_shadow_begin(yk_shadow *stage);
void yk_shadow_free(yk_shadow *stage);

/* The bits of an element, for `number` from 0 to YK_POISONS - 1. */
uint64_t yk_shadow_poison(const yk_shadow *stage, int number);

/* Any point has a position, which may lie outside the buffers. */
static inline int64_t yk_shadow_position(const yk_shadow *stage, const yk_point *point)
{
    uint64_t position = (uint64_t)stage->layout.offset;
    for (int axis = 0; axis < stage->box.rank; axis++)
        position += (uint64_t)point->at[axis] * (uint64_t)stage->layout.stride[axis];
    return (int64_t)position;
}

yk_point yk_shadow_point(const yk_shadow *stage, int64_t position);
/* Whether an address is in its fences, and which element that would be. */
bool yk_shadow_fences(const yk_shadow *stage, const void *address, yk_point *point);

/* The element that a point past a periodic end stands for. */
yk_point yk_shadow_source(const yk_shadow *stage, const yk_point *point);
/* The turn that wrote that element, or 0. */
int64_t yk_shadow_writer(const yk_shadow *stage, const yk_point *point);
/* Whether failed or cancelled work was to write it. */
bool yk_shadow_is_undefined(const yk_shadow *stage, const yk_point *point);

static inline uint64_t yk_shadow_load(const yk_shadow *stage, const void *buffer, int64_t position)
{
    switch (stage->size) {
    case 1:
        return ((const uint8_t *)buffer)[position];
    case 2:
        return ((const uint16_t *)buffer)[position];
    case 4:
        return ((const uint32_t *)buffer)[position];
    default:
        return ((const uint64_t *)buffer)[position];
    }
}

static inline void yk_shadow_store(const yk_shadow *stage, void *buffer, int64_t position,
                                   uint64_t bits)
{
    switch (stage->size) {
    case 1:
        ((uint8_t *)buffer)[position] = (uint8_t)bits;
        break;
    case 2:
        ((uint16_t *)buffer)[position] = (uint16_t)bits;
        break;
    case 4:
        ((uint32_t *)buffer)[position] = (uint32_t)bits;
        break;
    default:
        ((uint64_t *)buffer)[position] = bits;
    }
}

#endif
