/* A copy of a box in bytes, with as few axes as its two sides' strides allow. */
#ifndef YOKE_BACKEND_STRIDES_H
#define YOKE_BACKEND_STRIDES_H

#include "plan/command.h"

/* The fastest axis comes first. It is contiguous, and its length is in bytes. */
typedef struct yk_strides {
    int rank;
    size_t length[YK_MAX_AXES + 1];
    size_t from_pitch[YK_MAX_AXES + 1], to_pitch[YK_MAX_AXES + 1];
    size_t from_start, to_start; /* within each side's buffer */
} yk_strides;

yk_strides yk_strides_of(const yk_copy *copy);

/* A device's copy engines spend longer on starting such a row than on moving it. */
static inline bool yk_has_short_rows(const yk_strides *strides)
{
    return strides->rank > 1 && strides->length[0] < 256;
}

static inline int64_t yk_copy_bytes(const yk_copy *copy)
{
    return (copy->outer.rank > 0 ? yk_box_volume(&copy->outer) - yk_box_volume(&copy->inner)
                                 : yk_row_list_elements(&copy->rows, &copy->to.view.box)) *
           copy->element_size;
}

#endif
