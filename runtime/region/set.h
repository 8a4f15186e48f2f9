/* A list of disjoint boxes, taken as a set of indices. The same calls always give the same list,
 * which two ranks rely on to lay out a message identically. */
#ifndef YOKE_REGION_SET_H
#define YOKE_REGION_SET_H

#include "region/box.h"

YK_BEGIN_DECLS

yk_status yk_set_add(yk_boxes *set, const yk_box *box);
yk_status yk_set_remove(yk_boxes *set, const yk_box *box);
yk_status yk_set_remove_all(yk_boxes *set, const yk_boxes *others);
/* Makes `set` the part of `box` that is not in `others`. */
yk_status yk_set_difference(yk_boxes *set, const yk_box *box, const yk_boxes *others);

YK_END_DECLS

#endif
