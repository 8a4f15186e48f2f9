// The arithmetic of advection's tuned peers: sums of nine points, which neighbours along a row
// share.
#pragma once

#include "problems.hpp"

#include <array>

namespace bench::advect
{

// Unpadded, the three planes that a row reads would compete for the same cache sets.
constexpr int64_t plane_stride(int64_t side)
{
    return side * side + 80;
}

constexpr std::array<double, 3> weights_of(double cells)
{
    return {cells * (1 + cells) / 2, 1 - cells * cells, cells * (cells - 1) / 2};
}

// `planes` are the row's own and its two neighbours, in order.
template <int64_t n>
void step_row(const double *const planes[3], int64_t j, double *__restrict next)
{
    constexpr auto x = weights_of(courant[0]), y = weights_of(courant[1]),
                   z = weights_of(courant[2]);
    const int64_t starts[3] = {(j + n - 1) % n * n, j * n, (j + 1) % n * n};
    constexpr int margin = 8; // keeps the stores aligned
    alignas(64) double padded[margin + n + 1];
    double *sums = padded + margin;
    for (int64_t k = 0; k < n; k++) {
        double sum = 0;
        for (int a = 0; a < 3; a++)
            for (int b = 0; b < 3; b++)
                sum += x[a] * y[b] * planes[a][starts[b] + k];
        sums[k] = sum;
    }
    sums[-1] = sums[n - 1];
    sums[n] = sums[0];
    for (int64_t k = 0; k < n; k++)
        next[k] = z[0] * sums[k - 1] + z[1] * sums[k] + z[2] * sums[k + 1];
}

} // namespace bench::advect
