/* For tasks that each work on a block of a matrix. */
#ifndef YOKE_CODELETS_TILES_H
#define YOKE_CODELETS_TILES_H

#include <yoke.h>

static inline int64_t tiles_length(yk_span span)
{
    return span.end - span.begin;
}

/* A task's block of a matrix. The kernel takes it for a whole matrix. */
static inline yk_arg tiles_block(yk_array *matrix, yk_span rows, yk_span columns)
{
    return yk_relative(yk_tile(matrix, YK_BOX(rows, columns)));
}

/* An iteration for each element of such a block. */
static inline yk_box tiles_range(yk_span rows, yk_span columns)
{
    return YK_BOX({0, tiles_length(rows)}, {0, tiles_length(columns)});
}

#endif
