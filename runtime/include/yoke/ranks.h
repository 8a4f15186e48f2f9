/* Many ranks. A program needs none of this to run under mpirun, and all of it works in one process
 * too. docs/ranks.md has the rules. In short: every rank makes the same calls in the same order,
 * with the same values and host data, from one thread at a time. Ranks that differ get
 * YK_ERROR_RANKS, and a failure on one rank ends the runtime on all. */
#ifndef YOKE_RANKS_H
#define YOKE_RANKS_H

#include <yoke/types.h>

YK_BEGIN_DECLS

/* Whether a loop's interior runs while its halos travel. */
typedef enum yk_overlap {
    YK_OVERLAP_AUTO, /* unless the loop is too small to gain by it */
    YK_OVERLAP_ON,
    YK_OVERLAP_OFF
} yk_overlap;

enum {
    YK_ALL_RANKS = -1
};

/* ---- These four are the only calls here that a rank may make alone ---- */

YK_API int yk_rank(const yk_runtime *runtime);
YK_API int yk_rank_count(const yk_runtime *runtime);

/* What this rank has sent since yk_init or yk_usage_reset, complete after a yk_wait. Yoke owns
 * this, and may add members at the end. */
typedef struct yk_messages {
    uint64_t count;
    uint64_t bytes; /* of elements, which is all that messages hold but for alignment */
} yk_messages;

YK_API const yk_messages *yk_rank_messages(const yk_runtime *runtime);

/* This rank's block, which may be empty. It is empty for an array that is dealt out in tiles. */
YK_API yk_box yk_array_owned(const yk_array *array);

/* ---- Distributions. These come before an array's first use; later they fail with STATE. ---- */

/* One block for each rank, in a grid with that many ranks along each axis. Yoke chooses where an
 * entry is 0, so YK_SHAPE(0, 1, 1) gives slabs and YK_SHAPE(0, 0, 1) pencils. One process accepts
 * any grid. */
YK_API yk_status yk_array_distribute(yk_array *array, yk_shape grid);
/* Tiles of that size, dealt out in turn over the grid: for tasks that each work on a few tiles. */
YK_API yk_status yk_array_distribute_cyclic(yk_array *array, yk_shape grid, yk_shape tile);
/* Cut at the same indices as `model`, which has as many axes: for staggered grids. */
YK_API yk_status yk_array_distribute_like(yk_array *array, const yk_array *model);

/* Wraps this rank's part of an array of `shape`. `data` is a dense block for `stored`, which
 * contains `owned`, and may pass the array's ends. The ranks' `owned` boxes must tile the array in
 * a grid. Yoke uses the rest of `stored` for halos, and leaves it undefined. If one rank's block is
 * refused, the call is refused on all. */
YK_API yk_status yk_array_wrap_local(yk_runtime *runtime, yk_array **array, void *data,
                                     yk_type type, yk_shape shape, yk_box owned, yk_box stored);

/* ---- Reaching the elements ---- */

/* As yk_array_acquire of yk_array_owned: nothing travels between ranks, and each may write values
 * of its own. Release it with yk_array_release. Errors: STATE for an array in tiles; and, on
 * several ranks, if yk_array_acquire holds a box of it and either view may be written. */
YK_API yk_status yk_array_acquire_owned(yk_array *array, yk_mode mode, yk_view *view);

/* Copy `box` to or from a dense block on rank `root`; the others may pass NULL. Gathering also
 * takes YK_ALL_RANKS. With several ranks, a root's NULL ends the runtime on all. */
YK_API yk_status yk_array_gather(yk_array *array, yk_box box, int root, void *block);
YK_API yk_status yk_array_scatter(yk_array *array, yk_box box, int root, const void *block);

YK_END_DECLS

#endif
