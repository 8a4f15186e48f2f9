/* A loop's iterations: a box of indices with a step on each axis. */
#ifndef YOKE_MODEL_RANGE_H
#define YOKE_MODEL_RANGE_H

#include "region/box.h"

YK_BEGIN_DECLS

typedef struct yk_range {
    yk_box box; /* each axis ends just after its last index */
    int64_t step[YK_MAX_LOOP_AXES];
} yk_range;

/* `steps` has rank 0 for steps of one. */
yk_status yk_range_make(const yk_box *box, const yk_shape *steps, yk_range *range);
bool yk_range_equal(const yk_range *a, const yk_range *b);

/* The iterations numbered from 0 on each axis, as schedulers see them. */
yk_box yk_range_numbers(const yk_range *range);
/* The iterations that have the given numbers. */
yk_range yk_range_part(const yk_range *range, const yk_box *numbers);

YK_END_DECLS

#endif
