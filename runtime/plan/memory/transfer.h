/* Plans the copies that give a memory the boxes it lacks, and the pieces to put them in. */
#ifndef YOKE_PLAN_MEMORY_TRANSFER_H
#define YOKE_PLAN_MEMORY_TRANSFER_H

#include "plan/array.h"

YK_BEGIN_DECLS

/* Brings the newest values of `box` to `memory`. On a device, the array's piece must contain the
 * box. The host gets the elements that a box past a periodic end stands for. */
yk_status yk_plan_fetch(yk_batch *batch, yk_array *array, int memory, const yk_box *box);

/* Replaces the array's piece on a device with one for `box`, which contains the old one. What the
 * device holds is copied within the device. */
yk_status yk_plan_grow_piece(yk_batch *batch, yk_array *array, int memory, const yk_box *box);

/* Frees the array's piece on a device, if it has one. With `keep_values`, what only that device
 * holds goes to the host first; without, the array must not be used again. */
yk_status yk_plan_drop_piece(yk_batch *batch, yk_array *array, int memory, bool keep_values);

/* Empties the array's piece on a device, and reuses its memory for `box`, which must fit. What only
 * that device holds goes to the host first. */
yk_status yk_plan_reuse_piece(yk_batch *batch, yk_array *array, int memory, const yk_box *box);

/* Makes `box` ready for the caller to use on the host, once the batch has finished. */
yk_status yk_plan_host_use(yk_batch *batch, yk_array *array, const yk_box *box, yk_mode mode);

YK_END_DECLS

#endif
