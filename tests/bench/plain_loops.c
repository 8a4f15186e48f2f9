#include "plain_loops.h"

#define MEAN \
    (0.25 * (YK_AT(u, i - 1, j) + YK_AT(u, i + 1, j) + YK_AT(u, i, j - 1) + YK_AT(u, i, j + 1)))

#define RING(by)                                                                      \
    (YK_AT(u, i - (by), j, k) + YK_AT(u, i + (by), j, k) + YK_AT(u, i, j - (by), k) + \
     YK_AT(u, i, j + (by), k) + YK_AT(u, i, j, k - (by)) + YK_AT(u, i, j, k + (by)))

#define EQUILIBRIUM(weight, along) ((weight)*density * (still + (along) * (3 + 4.5F * (along))))
#define NEXT(value, opposite, weight, along) \
    (is_wall ? (opposite) : (value) + omega * (EQUILIBRIUM(weight, along) - (value)))

#define AT(array) YK_AT(array, i)

/* clang-format off */
YK_KERNEL(jacobi, (i, j), ((in, double, u), (out, double, next)), {
    YK_AT(next, i, j) = MEAN;
})

YK_KERNEL(jacobi_with_residual, (i, j),
          ((in, double, u), (out, double, next), (sum, double, squares)), {
    const double value = MEAN, change = value - YK_AT(u, i, j);
    YK_AT(next, i, j) = value;
    squares += change * change;
})

YK_KERNEL(negate, (i), ((inout, double, x)), { AT(x) = -AT(x); })

YK_KERNEL(wave, (i, j, k), ((in, float, u), (inout, float, other), (in, float, speed)), {
    const float laplacian = -205.0F / 24 * YK_AT(u, i, j, k) + 8.0F / 5 * RING(1) -
                            1.0F / 5 * RING(2) + 8.0F / 315 * RING(3) - 1.0F / 560 * RING(4);
    YK_AT(other, i, j, k) =
        2 * YK_AT(u, i, j, k) - YK_AT(other, i, j, k) + YK_AT(speed, i, j, k) * laplacian;
})

YK_KERNEL(lattice, (i, j),
          ((value, float, omega), (in, int32_t, walls), (in, float, f), (out, float, next)), {
    const float rest = YK_AT(f, 0, i, j);
    const float e = YK_AT(f, 1, i, j - 1), n = YK_AT(f, 2, i - 1, j);
    const float w = YK_AT(f, 3, i, j + 1), s = YK_AT(f, 4, i + 1, j);
    const float ne = YK_AT(f, 5, i - 1, j - 1), nw = YK_AT(f, 6, i - 1, j + 1);
    const float sw = YK_AT(f, 7, i + 1, j + 1), se = YK_AT(f, 8, i + 1, j - 1);
    const float density = rest + e + n + w + s + ne + nw + sw + se, inverse = 1 / density;
    const float x = (e + ne + se - w - nw - sw) * inverse;
    const float y = (n + ne + nw - s - sw - se) * inverse;
    const float still = 1 - 1.5F * (x * x + y * y);
    const bool is_wall = YK_AT(walls, i, j) != 0;
    YK_AT(next, 0, i, j) = NEXT(rest, rest, 4.0F / 9, 0);
    YK_AT(next, 1, i, j) = NEXT(e, w, 1.0F / 9, x);
    YK_AT(next, 2, i, j) = NEXT(n, s, 1.0F / 9, y);
    YK_AT(next, 3, i, j) = NEXT(w, e, 1.0F / 9, -x);
    YK_AT(next, 4, i, j) = NEXT(s, n, 1.0F / 9, -y);
    YK_AT(next, 5, i, j) = NEXT(ne, sw, 1.0F / 36, x + y);
    YK_AT(next, 6, i, j) = NEXT(nw, se, 1.0F / 36, y - x);
    YK_AT(next, 7, i, j) = NEXT(sw, ne, 1.0F / 36, -x - y);
    YK_AT(next, 8, i, j) = NEXT(se, nw, 1.0F / 36, x - y);
})

YK_KERNEL(copy, (i), ((out, double, c), (in, double, a)), {
    AT(c) = AT(a);
})
YK_KERNEL(scale, (i), ((out, double, b), (in, double, c), (value, double, scalar)), {
    AT(b) = scalar * AT(c);
})
YK_KERNEL(add, (i), ((out, double, c), (in, double, a), (in, double, b)), {
    AT(c) = AT(a) + AT(b);
})
YK_KERNEL(triad, (i),
          ((out, double, a), (in, double, b), (in, double, c), (value, double, scalar)), {
    AT(a) = AT(b) + scalar * AT(c);
})

YK_KERNEL(chain_p, (i), ((out, double, p), (in, double, a), (in, double, b), (in, double, c)), {
    AT(p) = AT(a) * AT(b) + AT(c);
})
YK_KERNEL(chain_q, (i), ((out, double, q), (in, double, p), (in, double, a)), {
    AT(q) = AT(p) * AT(p) + AT(a);
})
YK_KERNEL(chain_r, (i), ((out, double, r), (in, double, q), (in, double, b), (in, double, p)), {
    AT(r) = 0.5 * AT(q) - AT(b) * AT(p);
})
YK_KERNEL(chain_d, (i), ((out, double, d), (in, double, r), (in, double, q), (in, double, c)), {
    AT(d) = AT(r) * AT(q) + AT(c);
})
/* clang-format on */

static yk_box inside(const yk_array *array, int64_t border)
{
    const yk_shape shape = yk_array_shape(array);
    yk_box box = {.rank = shape.rank};
    for (int axis = 0; axis < shape.rank; axis++)
        box.axis[axis] = (yk_span){border, shape.extent[axis] - border};
    return box;
}

yk_status jacobi_sweep(yk_runtime *runtime, yk_array *u, yk_array *next)
{
    return YK_FOR(runtime, &jacobi, inside(u, 1), yk_halo(u, 1), yk_own(next));
}

yk_status jacobi_sweep_with_residual(yk_runtime *runtime, yk_array *u, yk_array *next,
                                     yk_array *squares)
{
    return YK_FOR(runtime, &jacobi_with_residual, inside(u, 1), yk_halo(u, 1), yk_own(next),
                  yk_all(squares));
}

yk_status wave_step(yk_runtime *runtime, yk_array *u, yk_array *other, yk_array *speed)
{
    return YK_FOR(runtime, &wave, inside(u, 4), yk_halo(u, 4), yk_own(other), yk_own(speed));
}

yk_status lattice_step(yk_runtime *runtime, float omega, yk_array *walls, yk_array *f,
                       yk_array *next)
{
    return YK_FOR(runtime, &lattice, inside(walls, 1), yk_real(omega), yk_own(walls),
                  YK_MAP(f, yk_whole(), yk_window(0, -1, 1), yk_window(1, -1, 1)),
                  YK_MAP(next, yk_whole(), yk_follow(0), yk_follow(1)));
}

yk_status negate_all(yk_runtime *runtime, yk_array *values)
{
    return YK_FOR(runtime, &negate, YK_BOX({0, yk_array_shape(values).extent[0]}), yk_own(values));
}

yk_status stream_pass(yk_runtime *runtime, double scalar, yk_array *a, yk_array *b, yk_array *c)
{
    const yk_box all = inside(a, 0);
    YK_TRY(YK_FOR(runtime, &copy, all, yk_own(c), yk_own(a)));
    YK_TRY(yk_wait(runtime));
    YK_TRY(YK_FOR(runtime, &scale, all, yk_own(b), yk_own(c), yk_real(scalar)));
    YK_TRY(yk_wait(runtime));
    YK_TRY(YK_FOR(runtime, &add, all, yk_own(c), yk_own(a), yk_own(b)));
    YK_TRY(yk_wait(runtime));
    YK_TRY(YK_FOR(runtime, &triad, all, yk_own(a), yk_own(b), yk_own(c), yk_real(scalar)));
    return yk_wait(runtime);
}

yk_status chain_pass(yk_runtime *runtime, const chain_arrays *arrays, bool discards_temporaries)
{
    yk_array *a = arrays->a, *b = arrays->b, *c = arrays->c;
    yk_array *p = arrays->p, *q = arrays->q, *r = arrays->r;
    const yk_box all = inside(a, 0);
    YK_TRY(YK_FOR(runtime, &chain_p, all, yk_own(p), yk_own(a), yk_own(b), yk_own(c)));
    YK_TRY(YK_FOR(runtime, &chain_q, all, yk_own(q), yk_own(p), yk_own(a)));
    YK_TRY(YK_FOR(runtime, &chain_r, all, yk_own(r), yk_own(q), yk_own(b), yk_own(p)));
    if (discards_temporaries)
        YK_TRY(yk_array_discard(p));
    YK_TRY(YK_FOR(runtime, &chain_d, all, yk_own(arrays->d), yk_own(r), yk_own(q), yk_own(c)));
    if (discards_temporaries) {
        YK_TRY(yk_array_discard(q));
        YK_TRY(yk_array_discard(r));
    }
    return yk_wait(runtime);
}
