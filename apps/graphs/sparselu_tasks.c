/* The kernels have the names that the Barcelona OpenMP Tasks Suite gives these steps. */
#include "graphs/sparselu_tasks.h"

#include "costs.h"
#include "graphs/tiles.h"

static void factor_cost(const yk_launch *launch, yk_cost *cost)
{
    cost->flop = 2 * pow(cost_value(launch, 0), 3) / 3;
    cost->threads = 1;
}

static void solve_cost(const yk_launch *launch, yk_cost *cost)
{
    cost->flop = pow(cost_value(launch, 0), 3);
}

static void update_cost(const yk_launch *launch, yk_cost *cost)
{
    cost->flop = 2 * pow(cost_value(launch, 0), 3);
}

/* Eliminates the first `steps` elements of row i with the rows of U, and leaves the multipliers in
 * their place. */
#define ELIMINATE(a, i, steps, upper)                                      \
    for (int64_t k = 0; k < (steps); k++) {                                \
        const double multiplier = TILE_AT(a, i, k) / TILE_AT(upper, k, k); \
        TILE_AT(a, i, k) = multiplier;                                     \
        for (int64_t j = k + 1; j < size; j++)                             \
            TILE_AT(a, i, j) -= multiplier * TILE_AT(upper, k, j);         \
    }

/* clang-format off */
/* a = L U. Each row needs all those before it, so this is one iteration. */
YK_KERNEL_WITH(lu0, (once), ((value, int64_t, size), (inout, double, a)), ((cost, factor_cost)), {
    for (int64_t i = 1; i < size; i++)
        ELIMINATE(a, i, i, a)
})

/* a = L^-1 a */
YK_KERNEL_WITH(fwd, (j), ((value, int64_t, size), (in, double, factors), (inout, double, a)),
               ((cost, solve_cost)), {
    for (int64_t i = 1; i < size; i++) {
        double sum = 0;
        for (int64_t k = 0; k < i; k++)
            sum += TILE_AT(factors, i, k) * TILE_AT(a, k, j);
        TILE_AT(a, i, j) -= sum;
    }
})

/* a = a U^-1 */
YK_KERNEL_WITH(bdiv, (i), ((value, int64_t, size), (in, double, factors), (inout, double, a)),
               ((cost, solve_cost)), {
    ELIMINATE(a, i, size, factors)
})

/* c -= a b */
YK_KERNEL_WITH(bmod, (i, j),
               ((value, int64_t, size), (in, double, a), (in, double, b), (inout, double, c)),
               ((cost, update_cost)), {
    double sum = 0;
    for (int64_t k = 0; k < size; k++)
        sum += TILE_AT(a, i, k) * TILE_AT(b, k, j);
    TILE_AT(c, i, j) -= sum;
})
/* clang-format on */

yk_status sparselu_prepare(yk_runtime *runtime)
{
    YK_TRY(yk_kernel_prepare(runtime, &lu0));
    YK_TRY(yk_kernel_prepare(runtime, &fwd));
    YK_TRY(yk_kernel_prepare(runtime, &bdiv));
    return yk_kernel_prepare(runtime, &bmod);
}

static bool *present(const sparselu_matrix *m, int64_t i, int64_t j)
{
    return &m->present[i * m->count + j];
}

static yk_arg block(const sparselu_matrix *m, int64_t i, int64_t j)
{
    return tile_access(m->blocks, i, j);
}

static yk_status submit_solves(yk_runtime *runtime, const sparselu_matrix *m, int64_t k,
                               sparselu_tally *tally)
{
    for (int64_t j = k + 1; j < m->count; j++)
        if (*present(m, k, j)) {
            YK_TRY(YK_TASK(runtime, &fwd, YK_BOX({0, m->size}), yk_int(m->size), block(m, k, k),
                           block(m, k, j), yk_target(YK_CPU)));
            tally->row_solves++;
        }
    for (int64_t i = k + 1; i < m->count; i++)
        if (*present(m, i, k)) {
            YK_TRY(YK_TASK(runtime, &bdiv, YK_BOX({0, m->size}), yk_int(m->size), block(m, k, k),
                           block(m, i, k), yk_target(YK_CPU)));
            tally->column_solves++;
        }
    return YK_OK;
}

static yk_status submit_updates(yk_runtime *runtime, const sparselu_matrix *m, int64_t k,
                                sparselu_tally *tally)
{
    const yk_box range = YK_BOX({0, m->size}, {0, m->size});
    for (int64_t i = k + 1; i < m->count; i++)
        for (int64_t j = k + 1; j < m->count; j++)
            if (*present(m, i, k) && *present(m, k, j)) {
                *present(m, i, j) = true;
                YK_TRY(YK_TASK(runtime, &bmod, range, yk_int(m->size), block(m, i, k),
                               block(m, k, j), block(m, i, j), yk_target(YK_OPENCL)));
                tally->updates++;
            }
    return YK_OK;
}

yk_status sparselu_submit(yk_runtime *runtime, const sparselu_matrix *matrix, sparselu_tally *tally)
{
    for (int64_t k = 0; k < matrix->count; k++) {
        YK_TRY(YK_TASK(runtime, &lu0, YK_BOX({0, 1}), yk_int(matrix->size), block(matrix, k, k),
                       yk_target(YK_CPU)));
        tally->factors++;
        YK_TRY(submit_solves(runtime, matrix, k, tally));
        YK_TRY(submit_updates(runtime, matrix, k, tally));
    }
    return YK_OK;
}
