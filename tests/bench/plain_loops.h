/* The loops that are not apps, as a user would write them: C, compiled with -O2 alone. */
#pragma once

#include <yoke.h>

YK_BEGIN_DECLS

/* Each sweeps all but the arrays' border. */
yk_status jacobi_sweep(yk_runtime *runtime, yk_array *u, yk_array *next);
yk_status jacobi_sweep_with_residual(yk_runtime *runtime, yk_array *u, yk_array *next,
                                     yk_array *squares);
/* `other` goes from the step before `u` to the step after. */
yk_status wave_step(yk_runtime *runtime, yk_array *u, yk_array *other, yk_array *speed);
yk_status lattice_step(yk_runtime *runtime, float omega, yk_array *walls, yk_array *f,
                       yk_array *next);

yk_status negate_all(yk_runtime *runtime, yk_array *values);

/* Copy, scale, add and triad, with a wait after each. */
yk_status stream_pass(yk_runtime *runtime, double scalar, yk_array *a, yk_array *b, yk_array *c);

typedef struct chain_arrays {
    yk_array *a, *b, *c; /* inputs */
    yk_array *p, *q, *r; /* temporaries */
    yk_array *d;
} chain_arrays;

/* Four loops, and a wait. */
yk_status chain_pass(yk_runtime *runtime, const chain_arrays *arrays, bool discards_temporaries);

YK_END_DECLS
