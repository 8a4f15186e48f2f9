#include "scatter_openmp.hpp"

void bench::scatter_with_openmp(int64_t count, const int32_t *__restrict to,
                                const double *__restrict x, double *__restrict y)
{
#pragma omp parallel for schedule(static)
    for (int64_t i = 0; i < count; i++)
        y[to[i]] = x[i];
}
