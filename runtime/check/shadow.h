/* A shadow copy: a private copy of a box of one array, or of a value, scratch space or a partial
 * result. Elements that a body may not read hold poison. */
#ifndef YOKE_CHECK_SHADOW_H
#define YOKE_CHECK_SHADOW_H

#include "base/hash.h"
#include "plan/array.h"
#include "region/points.h"

#include <string.h>

enum {
    YK_POISONS = 4
};

typedef struct yk_shadow {
    yk_type type;
    const yk_array *array; /* the array that is copied, or NULL */
    yk_box box;
    bool is_mutable;
    bool is_shared;  /* the loop writes the array, so iterations can conflict */
    bool is_exposed; /* the body has pointers into the copy */

    /* yk_shadow_allocate fills in the rest. */
    int64_t size;          /* of an element */
    yk_view layout;        /* gives positions in the buffers, which have a margin around the box */
    yk_box padded;         /* the box, with its margins on all axes but the first */
    int64_t count, corner; /* a buffer's length, and the position of the box's first element */
    char *original;        /* as before the loop */
    char *poisons;         /* YK_POISONS elements, which follow those of `original` */
    char *live;            /* the buffer that the body uses */
    char *expected;        /* what `live` should hold; for probing */
    size_t guard_bytes;    /* the bytes on each side of `live` that fault */
    /* If `is_shared`: for each position, the iteration group that wrote the element and the first
     * group that read it, or 0. */
    int64_t *writers, *readers;
} yk_shadow;

/* Allocates the buffers, and fills `original` with poison number 0. */
yk_status yk_shadow_allocate(yk_shadow *shadow);
/* Call once `original` has its values. Poisons the undefined elements, and copies `original` to
 * `live`. */
void yk_shadow_begin(yk_shadow *shadow);
void yk_shadow_free(yk_shadow *shadow);

/* Any point has a position, which may lie outside the buffers. */
static inline int64_t yk_shadow_position(const yk_shadow *shadow, const yk_point *point)
{
    uint64_t position = (uint64_t)shadow->layout.offset;
    for (int axis = 0; axis < shadow->box.rank; axis++)
        position += (uint64_t)point->at[axis] * (uint64_t)shadow->layout.stride[axis];
    return (int64_t)position;
}

yk_point yk_shadow_point(const yk_shadow *shadow, int64_t position);
/* Whether `address` lies between the outer ends of the guard regions. If so, gives the element that
 * the address corresponds to. */
bool yk_shadow_locate_fault(const yk_shadow *shadow, const void *address, yk_point *point);

/* The element that a point past a periodic end stands for. */
yk_point yk_shadow_source(const yk_shadow *shadow, const yk_point *point);
/* The iteration group that wrote an element, or 0. */
int64_t yk_shadow_writer(const yk_shadow *shadow, const yk_point *point);
/* Whether failed or cancelled work should have written an element. */
bool yk_shadow_is_undefined(const yk_shadow *shadow, const yk_point *point);

static inline const char *yk_shadow_element(const yk_shadow *shadow, const char *buffer,
                                            int64_t position)
{
    return buffer + position * shadow->size;
}

/* An element's bits, or a hash of them. */
static inline uint64_t yk_shadow_load(const yk_shadow *shadow, const void *buffer, int64_t position)
{
    switch (yk_type_is_compound(shadow->type) ? 0 : shadow->size) {
    case 1:
        return ((const uint8_t *)buffer)[position];
    case 2:
        return ((const uint16_t *)buffer)[position];
    case 4:
        return ((const uint32_t *)buffer)[position];
    case 8:
        return ((const uint64_t *)buffer)[position];
    default:
        return yk_hash_bytes(YK_HASH_START, yk_shadow_element(shadow, buffer, position),
                             (size_t)shadow->size);
    }
}

static inline void yk_shadow_store(const yk_shadow *shadow, char *buffer, int64_t position,
                                   const char *element)
{
    char *target = buffer + position * shadow->size;
    if (shadow->size == 8)
        memcpy(target, element, 8);
    else if (shadow->size == 4)
        memcpy(target, element, 4);
    else
        memcpy(target, element, (size_t)shadow->size);
}

/* What yk_shadow_load gives for a poisoned element, for `number` from 0 to YK_POISONS - 1. */
static inline uint64_t yk_shadow_poison(const yk_shadow *shadow, int number)
{
    return yk_shadow_load(shadow, shadow->poisons, number);
}

#endif
