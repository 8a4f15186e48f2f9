/* A reproducible loop that reduces is cut into blocks that depend on the submission alone. Chunks
 * are made of whole blocks, each block gets partial results of its own, and these are combined in
 * the blocks' order. Any other loop is one block. Boxes here are iteration numbers. */
#ifndef YOKE_PLAN_PARTITION_REDUCTION_BLOCKS_H
#define YOKE_PLAN_PARTITION_REDUCTION_BLOCKS_H

#include "plan/loop.h"

YK_BEGIN_DECLS

static inline bool yk_loop_has_reduction_blocks(const yk_loop *loop)
{
    return loop->options.reproducible && !loop->options.is_task &&
           yk_kernel_reduces(&loop->kernel->source);
}

/* The axis with the most blocks. */
int yk_reduction_blocks_finest_axis(const yk_loop *loop);
/* The blocks whose first corners are in `box`. Boxes that tile the range still do so afterwards. */
yk_box yk_reduction_blocks_snap(const yk_loop *loop, const yk_box *box);

/*   for (yk_reduction_block block = yk_reduction_blocks_of(loop, &box);
 * yk_reduction_block_next(&block);) */
typedef struct yk_reduction_block {
    yk_box box; /* one block's part of the box that was asked for */

    yk_box whole, cells;
    yk_shape size;
    int64_t next;
} yk_reduction_block;

yk_reduction_block yk_reduction_blocks_of(const yk_loop *loop, const yk_box *box);
bool yk_reduction_block_next(yk_reduction_block *block);

YK_END_DECLS

#endif
