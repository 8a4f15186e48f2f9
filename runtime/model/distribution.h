/* Which rank owns each element of an array. Every axis is cut into segments, which are assigned
 * round-robin to the places of a grid along that axis. A cell is the product of one segment of each
 * axis. */
#ifndef YOKE_MODEL_DISTRIBUTION_H
#define YOKE_MODEL_DISTRIBUTION_H

#include "region/box.h"

YK_BEGIN_DECLS

typedef struct yk_distribution {
    yk_shape shape, grid;
    yk_shape tile; /* has no axes unless the distribution is cyclic */
    /* Where each segment begins, and then the end. NULL if the distribution is cyclic. */
    int64_t *cuts[YK_MAX_AXES];
    /* Each place's rank, in row-major order, and each rank's place or -1. Both are NULL if every
     * place has the rank of the same number. */
    int *ranks, *places;
    int rank_count;
} yk_distribution;

/* Each constructor needs a zeroed or freed distribution, which must be freed even after a
 * failure. */

/* Blocks whose sizes differ by at most one. The grid must have no open entries. */
yk_status yk_distribution_even(yk_distribution *made, const yk_shape *shape, const yk_shape *grid);
void yk_distribution_cyclic(yk_distribution *made, const yk_shape *shape, const yk_shape *grid,
                            const yk_shape *tile);
yk_status yk_distribution_like(yk_distribution *made, const yk_shape *shape,
                               const yk_distribution *model);
/* Whole rows: rank r has those from cuts[r] up to cuts[r + 1]. */
yk_status yk_distribution_of_rows(yk_distribution *made, const yk_shape *shape, const int64_t *cuts,
                                  int rank_count);
/* Derives the distribution from each rank's block. */
yk_status yk_distribution_of_blocks(yk_distribution *made, const yk_shape *shape,
                                    const yk_box *blocks, int rank_count);
void yk_distribution_free(yk_distribution *distribution);

static inline bool yk_distribution_is_cyclic(const yk_distribution *distribution)
{
    return distribution->tile.rank > 0;
}

/* Whether it is what yk_distribution_even makes of its grid. */
bool yk_distribution_is_even(const yk_distribution *distribution);

/* Gives a rank's place along each axis, or returns false if the rank has no place. */
bool yk_distribution_place(const yk_distribution *distribution, int rank, int64_t *place);
/* The segment that contains `index`, or the nearest segment. */
int64_t yk_distribution_segment(const yk_distribution *distribution, int axis, int64_t index);
/* A rank's block. Empty if the distribution is cyclic. */
yk_box yk_distribution_block(const yk_distribution *distribution, int rank);
/* The most cells that a rank has. */
int64_t yk_distribution_slots(const yk_distribution *distribution);

/* Iterates, in row-major order, over the cells of one rank, or of any, that overlap a box inside
 * the array:
 *
 *   for (yk_cell cell = yk_cells_of(distribution, &box, rank); yk_cell_next(&cell);) */
enum {
    YK_ANY_RANK = -1
};

typedef struct yk_cell {
    yk_box box;   /* the cell's part of the box that was asked for */
    yk_box whole; /* the whole cell */
    int owner;
    int64_t slot; /* the cell's position among its owner's cells */

    const yk_distribution *distribution;
    yk_box asked;
    int64_t first[YK_MAX_AXES], stride[YK_MAX_AXES], counts[YK_MAX_AXES], next, count;
} yk_cell;

yk_cell yk_cells_of(const yk_distribution *distribution, const yk_box *box, int rank);
bool yk_cell_next(yk_cell *cell);

YK_END_DECLS

#endif
