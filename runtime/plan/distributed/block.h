/* A block is one rank's storage for a box of a distributed array. To the rest of the planner a
 * block is an ordinary array, whose indices start at the box's first corner. Boxes here are in the
 * whole array's indices. A block may pass a periodic end, and then holds periodic ghosts there. A
 * block that spans a periodic axis exactly is itself periodic along that axis. */
#ifndef YOKE_PLAN_DISTRIBUTED_BLOCK_H
#define YOKE_PLAN_DISTRIBUTED_BLOCK_H

#include "plan/array.h"
#include "plan/distributed/ranks.h"
#include "region/periodic.h"

YK_BEGIN_DECLS

typedef struct yk_block {
    yk_array *array;
    yk_box box;
    int64_t origin[YK_MAX_AXES];
    yk_boxes copies;             /* the valid ghost copies, which exclude the block's own cell */
    uint64_t claim;              /* the latest call that chose the block */
    const yk_block_hooks *hooks; /* that have prepared it, or NULL */
} yk_block;

/* Makes a block of zeros in new memory. `like` is the whole array. */
yk_status yk_block_create(const yk_array *like, const yk_box *box, yk_block **block);
/* Makes a block in the user's memory, whose view gives the box. */
yk_status yk_block_wrap(const yk_array *like, const yk_view *view, yk_block **block);
/* For a block that will be used many times. */
yk_status yk_block_prepare(yk_block *block, const yk_block_hooks *hooks);
/* Frees the block once the commands planned so far have retired. The block's values are lost. */
yk_status yk_block_discard(yk_batch *batch, yk_block *block);
/* Frees the rest of a block whose array has been freed. */
void yk_block_free(yk_block *block);

/* Updates the block after an axis of the whole array has become periodic. */
yk_status yk_block_update_wrapping(yk_block *block, const yk_array_info *whole);

/* Whether a kernel could reach all of `box` in the block. */
bool yk_block_serves(const yk_block *block, const yk_box *box);
/* Where the block stores one periodic part of a box that it serves. */
yk_box yk_block_position(const yk_block *block, const yk_periodic_part *period);

static inline yk_box yk_block_local(const yk_block *block, const yk_box *box)
{
    return yk_box_shifted(box, block->origin, -1);
}

/* A view of `box` in the block's host memory. */
yk_view yk_block_view(const yk_block *block, const yk_box *box);

YK_END_DECLS

#endif
