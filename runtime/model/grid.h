/* Grids of ranks: how many lie along each axis of an array. An entry of 0 is still to be chosen. */
#ifndef YOKE_MODEL_GRID_H
#define YOKE_MODEL_GRID_H

#include <yoke/types.h>

YK_BEGIN_DECLS

/* What the user asked for, for arrays that are given no grid of their own. */
typedef struct yk_grid_rule {
    int cut_axes;  /* how many leading axes are cut */
    yk_shape grid; /* used instead for arrays with as many axes */
} yk_grid_rule;

/* `text` may be NULL. */
yk_status yk_grid_rule_parse(const char *text, int rank_count, yk_grid_rule *rule);
yk_shape yk_grid_rule_apply(const yk_grid_rule *rule, int axes);

/* Refuses a grid that no choice could complete. With one rank, any entries are accepted. */
yk_status yk_grid_check(const yk_shape *grid, int rank_count);
/* Fills in a checked grid, so that the blocks of `shape` have the least surface between them. */
yk_shape yk_grid_complete(const yk_shape *grid, const yk_shape *shape, int rank_count);

YK_END_DECLS

#endif
