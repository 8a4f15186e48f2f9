/* The loops of a simulation's time step, on grids of one to three axes. */
#ifndef YOKE_TESTS_PROPERTY_CHAIN_KERNELS_H
#define YOKE_TESTS_PROPERTY_CHAIN_KERNELS_H

#include <yoke.h>

YK_BEGIN_DECLS

/* Offsets have three values, whatever the grid's rank. */
typedef struct chain_kernels {
    /* from, to, two offsets, salt: to = 0.4 from[first] + 0.35 from[second] + salt */
    const yk_kernel *stencil;
    /* a, b, to, salt: to = a b / (1 + a a) + salt */
    const yk_kernel *product;
    /* from, to: to = 0.1 where from > 0.45 or i < 3; the other elements stay */
    const yk_kernel *mask;
    /* from, to, total: to = 0.5 to + 0.3 from; total += 1000 to, cut to an integer */
    const yk_kernel *update;
    /* u, offset: u = 0.45 (u[-offset] + u[offset]) */
    const yk_kernel *relax;
    /* from, to: to = 0.7 from. On cores it has a version that goes by the box of `to`. */
    const yk_kernel *scale;
    /* These have one index less than the grid, so they are NULL for one axis. */
    /* from, to, axis, source, target: to[target on axis] = 0.9 from[source on axis] */
    const yk_kernel *face;
    /* u, length: along the last axis, u[k] = 0.6 u[k] + 0.3 u[k - 1] */
    const yk_kernel *line;
} chain_kernels;

const chain_kernels *chain_kernels_of_rank(int rank);

/* How often the version of `scale` has been called. */
uint64_t chain_scale_calls(void);

YK_END_DECLS

#endif
