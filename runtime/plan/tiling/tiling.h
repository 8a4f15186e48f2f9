/* Finds consecutive loops that are worth running tile by tile, so that a tile is still in the cache
 * for the next loop, and cuts them. It only proposes: the planner then works out what each tile
 * must wait for, as for any chunk, so a poor cut is slow but never wrong. */
#ifndef YOKE_PLAN_TILING_TILING_H
#define YOKE_PLAN_TILING_TILING_H

#include "plan/partition/history.h"

YK_BEGIN_DECLS

/* A submission in a window. */
/* On several ranks, a loop's interior can run while the boundary waits for messages. */
typedef enum yk_loop_part {
    YK_WHOLE_LOOP,
    YK_INTERIOR,
    YK_BOUNDARY
} yk_loop_part;

typedef struct yk_submission {
    const yk_loop *loop;
    yk_history *history;
    const yk_assignments *split; /* of a loop */
    double seconds;              /* of a task, or of a loop's longest chunk */
    yk_loop_part part;
} yk_submission;

/* Each worker has a slab of the first axis, and goes through it in tiles. */
typedef struct yk_tiling {
    size_t count; /* of loops; if it is below 2, there is nothing to gain */
    int worker_count;
    yk_span indices; /* of them all */
    int64_t tile, tile_count;
    int64_t skew; /* each loop's cuts lag this far behind those of the loop before */
} yk_tiling;

/* The group that starts with the first of `count`. */
yk_tiling yk_tiling_find(const yk_submission *first, size_t count, int64_t cache_bytes);

/* Whether a loop may be tiled, and is too large for the cache. */
bool yk_tiling_may_pay(const yk_submission *submission, int64_t cache_bytes);

/* The indices of one tile of the group's loop number `depth`. It may be empty. */
yk_span yk_tiling_tile(const yk_tiling *tiling, int worker, int64_t tile, int64_t depth);

YK_END_DECLS

#endif
