/* Roaming pieces: the data of work that is placed late.
 *
 * Nobody knows at planning where such work will run, so each of its boxes becomes a StarPU handle
 * whose home is that box in host memory. StarPU then moves it, keeps it on a device for the next
 * task on the same box, and evicts it. To the rest of the planner it counts as host memory, which
 * is true again after a flush. Pieces may overlap as long as they are only read. */
#ifndef YOKE_PLAN_ROAMING_H
#define YOKE_PLAN_ROAMING_H

#include "plan/array.h"

YK_BEGIN_DECLS

/* The array's roaming piece for exactly `box`, or NULL. */
yk_piece *yk_roaming_find(const yk_array *array, const yk_box *box);
/* The host must hold `box`. */
yk_status yk_roaming_add(yk_array *array, const yk_box *box, yk_piece **piece);

/* Before `box` is read in host memory: brings home the pieces on it that may have been written. */
yk_status yk_plan_flush(yk_batch *batch, yk_array *array, const yk_box *box);
/* Before `box` is written anywhere but through `kept`, which may be NULL: flushes and frees the
 * pieces on it. */
yk_status yk_plan_recall(yk_batch *batch, yk_array *array, const yk_box *box, const yk_piece *kept);
/* Recalls the least recently used pieces of an array that has too many. */
yk_status yk_plan_trim(yk_batch *batch, yk_array *array);

YK_END_DECLS

#endif
