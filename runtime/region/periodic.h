/* A box that passes a periodic array's ends consists of parts, one for each period that the box
 * overlaps. Each part is a shifted copy of a box inside the array. */
#ifndef YOKE_REGION_PERIODIC_H
#define YOKE_REGION_PERIODIC_H

#include "region/box.h"

YK_BEGIN_DECLS

/*   for (yk_periodic_part period = yk_periodic_parts_of(&box, &shape);
 *        yk_periodic_part_next(&period);) */
typedef struct yk_periodic_part {
    yk_box box;                 /* a part of the box that was asked for */
    yk_box source;              /* the same elements inside the array */
    int64_t shift[YK_MAX_AXES]; /* from `source` to `box` */
    bool shifted;

    yk_box whole, periods;
    yk_shape shape;
    int64_t next, count;
} yk_periodic_part;

yk_periodic_part yk_periodic_parts_of(const yk_box *box, const yk_shape *shape);
bool yk_periodic_part_next(yk_periodic_part *period);

/* How many indices of `box`, which may pass the ends, stand for an element of `inside`. */
int64_t yk_periodic_overlap(const yk_box *box, const yk_box *inside, const yk_shape *shape);

YK_END_DECLS

#endif
