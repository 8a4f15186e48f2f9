#include "measure.hpp"
#include "peers/cholesky.hpp"
#include "peers/team.hpp"

#include <omp.h>

namespace bench
{

constexpr int size = TiledMatrix::size, count = TiledMatrix::count;

static int priority_of(int i, int j, int k, bool used)
{
    return used ? cholesky_priority(&TiledMatrix::tiling, i, j, k) : 0;
}

static void factor(blas_tile a, int priority)
{
#pragma omp task depend(inout : a.first[0]) priority(priority)
    blas_factor(size, a);
}

static void solve(blas_tile diagonal, blas_tile a, int priority)
{
#pragma omp task depend(in : diagonal.first[0]) depend(inout : a.first[0]) priority(priority)
    blas_solve(size, size, diagonal, a);
}

static void update_diagonal(blas_tile a, blas_tile c, int priority)
{
#pragma omp task depend(in : a.first[0]) depend(inout : c.first[0]) priority(priority)
    blas_update_diagonal(size, size, a, c);
}

static void update(blas_tile a, blas_tile b, blas_tile c, int priority)
{
#pragma omp task depend(in : a.first[0], b.first[0]) depend(inout : c.first[0]) priority(priority)
    blas_update(size, size, size, a, b, c);
}

static void submit(const TiledMatrix &m, bool priorities)
{
    for (int k = 0; k < count; k++) {
        factor(m.tile(k, k), priority_of(k, k, k, priorities));
        for (int i = k + 1; i < count; i++)
            solve(m.tile(k, k), m.tile(i, k), priority_of(i, k, k, priorities));
        for (int j = k + 1; j < count; j++) {
            update_diagonal(m.tile(j, k), m.tile(j, j), priority_of(j, j, k, priorities));
            for (int i = j + 1; i < count; i++)
                update(m.tile(i, k), m.tile(j, k), m.tile(i, j), priority_of(i, j, k, priorities));
        }
    }
}

double openmp_cholesky(const TiledMatrix &matrix, bool with_priorities)
{
    const Team team;
    return seconds_for([&] {
#pragma omp parallel
#pragma omp single
        submit(matrix, with_priorities);
    });
}

bool openmp_honours_priorities()
{
    return omp_get_max_task_priority() >= priority_of(0, 0, 0, true);
}

} // namespace bench
