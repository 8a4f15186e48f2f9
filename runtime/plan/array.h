/* An array as the planner knows it: its pieces, and which memories hold each box's newest values.
 */
#ifndef YOKE_PLAN_ARRAY_H
#define YOKE_PLAN_ARRAY_H

#include "model/array.h"
#include "plan/piece.h"
#include "region/map.h"

YK_BEGIN_DECLS

struct yk_array {
    yk_array_info info;
    char name[64];
    /* One bit per memory, over the array's reach. Inside the array, every box has a holder. Past a
     * periodic end, a bit means that the device's piece has an up-to-date image there. */
    yk_region_map holders;
    yk_piece *pieces[YK_MAX_MEMORIES]; /* the host's is the whole array */
    YK_VECTOR(yk_piece *) roaming;
    yk_boxes acquired;
    /* Bytes left free before the first element of storage that Yoke allocates. Equal arrays that
     * start at the same place in a page fight over cache sets, which halves Himeno's speed. */
    int64_t stagger;
    bool known_sorted; /* checked as CSR row starts, and not written since */

    yk_runtime *runtime;
    void *allocation; /* NULL for a wrapped array */
    bool persistent;
};

/* An array whose newest values are all in `host`. */
yk_status yk_array_new(yk_type type, const yk_view *host, yk_array **array);
/* No unfinished step may use it. */
void yk_array_free(yk_array *array);

yk_status yk_array_make_periodic(yk_array *array, int axis);

/* The size of a device's piece for `box`, or INT64_MAX. */
int64_t yk_array_piece_bytes(const yk_array *array, const yk_box *box);

static inline uint32_t yk_memory_bit(int memory)
{
    return (uint32_t)1 << memory;
}

/* Notes that `memory` alone holds the newest values of `box`, which is inside the array. */
yk_status yk_array_mark_written(yk_array *array, int memory, const yk_box *box);

YK_END_DECLS

#endif
