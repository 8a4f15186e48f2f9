/* A plain description of an array. */
#ifndef YOKE_MODEL_ARRAY_H
#define YOKE_MODEL_ARRAY_H

#include "base/numbers.h"
#include "model/type.h"
#include "region/box.h"

typedef struct yk_array_info {
    yk_type type;
    yk_shape shape;
    bool periodic[YK_MAX_AXES];
} yk_array_info;

/* The bytes in a box of the array's elements, or INT64_MAX. */
static inline int64_t yk_array_info_bytes(const yk_array_info *array, const yk_box *box)
{
    return yk_saturating_product(yk_box_volume(box), yk_type_size(array->type));
}

/* The indices that kernels may read: the array, and a margin past each periodic end. */
static inline yk_box yk_array_reach(const yk_array_info *array)
{
    yk_box reach = yk_box_of_shape(&array->shape);
    for (int axis = 0; axis < reach.rank; axis++) {
        const int64_t extent = array->shape.extent[axis];
        const int64_t margin = array->periodic[axis] && extent > 0 ? yk_max(extent, 64) : 0;
        reach.axis[axis].begin -= margin;
        reach.axis[axis].end += margin;
    }
    return reach;
}

#endif
