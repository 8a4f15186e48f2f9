/* A block is one rank's storage for a box of a distributed array. To the rest of the planner it is
 * an ordinary array, whose indices start at the box's first corner. Boxes here are in the whole
 * array's indices. A block may pass a periodic end, and then holds images there; along an axis that
 * it spans exactly, it is periodic itself. */
#ifndef YOKE_PLAN_DISTRIBUTED_BLOCK_H
#define YOKE_PLAN_DISTRIBUTED_BLOCK_H

#include "plan/array.h"
#include "region/periodic.h"

YK_BEGIN_DECLS

typedef struct yk_block {
    yk_array *array;
    yk_box box;
    int64_t origin[YK_MAX_AXES];
    yk_boxes copies; /* where it is up to date, besides the cell that it may be home to */
    uint64_t claim;  /* the latest call that chose it */
    bool is_written; /* by the user that it is lent to */
} yk_block;

/* Of zeros, in memory of its own. `like` is the whole array. */
yk_status yk_block_create(const yk_array *like, const yk_box *box, yk_block **block);
/* On the user's memory, whose view gives the box. */
yk_status yk_block_wrap(const yk_array *like, const yk_view *view, yk_block **block);
/* Frees it once the commands that are planned so far have retired. Its values are lost. */
yk_status yk_block_discard(yk_batch *batch, yk_block *block);
/* Frees what is left once its array has been freed. */
void yk_block_free(yk_block *block);

/* Follows the whole array, after an axis of that has become periodic. */
yk_status yk_block_update_wrapping(yk_block *block, const yk_array_info *whole);

/* Whether a kernel could reach all of `box` in it. */
bool yk_block_serves(const yk_block *block, const yk_box *box);
/* Where it keeps an image of a box that it serves. */
yk_box yk_block_position(const yk_block *block, const yk_image *image);

static inline yk_box yk_block_local(const yk_block *block, const yk_box *box)
{
    return yk_box_shifted(box, block->origin, -1);
}

/* Of its host memory. */
yk_view yk_block_view(const yk_block *block, const yk_box *box);

YK_END_DECLS

#endif
