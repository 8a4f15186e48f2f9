/* Divides a chain among its workers by split tiling. On each axis, a worker first runs a stretch
 * that shrinks from loop to loop, and needs nothing of the others. Then it runs one of the growing
 * stretches in between. A *trapezoid* is one such stretch on every axis.
 *
 * Each loop's part of a trapezoid is an ordinary run, so that it is counted and traced as any. The
 * first of them does the work of all, and the others only follow it. */
#ifndef YOKE_PLAN_TILING_TRAPEZOIDS_H
#define YOKE_PLAN_TILING_TRAPEZOIDS_H

#include "plan/tiling/chain.h"

YK_BEGIN_DECLS

typedef struct yk_trapezoid_part {
    yk_command *command;
    const yk_chained_loop *entry;
    yk_box positions;
    yk_view *views; /* room for one for each operand */
    double seconds;
    uint64_t float_sums; /* a bit for each such operand */
    double *sums;        /* likewise room: for the tiles' results so far */
} yk_trapezoid_part;

struct yk_trapezoid {
    const yk_loop_chain *chain;
    bool is_uncut[YK_MAX_LOOP_AXES]; /* its tiles must span that axis */
    /* It is best run after the boundaries of so many of the chain's loops. */
    size_t boundaries_before;
    size_t part_count;
    yk_trapezoid_part parts[]; /* in the loops' order, but with each fused body's side by side */
};

/* The chunks of a loop's split, without what the chain runs. */
yk_status yk_chain_boundary(const yk_loop_chain *chain, const yk_chained_loop *entry,
                            const yk_assignments *split, yk_assignments *boundary);

/* Plans a complete chain, after the boundaries of all its loops. Their reductions are still to be
 * combined. */
yk_status yk_plan_trapezoids(yk_batch *batch, yk_loop_chain *chain);

YK_END_DECLS

#endif
