// The arithmetic that Himeno's OpenMP and MPI peers share.
#pragma once

#include "peers/field.hpp"
#include "problems.hpp"

namespace bench::himeno
{

// Sweeps the row whose first element is at `start`, and returns the sum of its squared residuals.
template <int64_t side = rows>
float sweep_row(const std::vector<Field<float>> &fields, const float *pressures, float *results,
                int64_t start)
{
    constexpr int64_t j = 2 * side, i = side * j;
    const auto row = [&](int slot) -> const float * { return fields[slot].data() + start; };
    const float *a0 = row(0), *a1 = row(1), *a2 = row(2), *a3 = row(3);
    const float *b0 = row(4), *b1 = row(5), *b2 = row(6);
    const float *c0 = row(7), *c1 = row(8), *c2 = row(9);
    const float *boundary = row(10), *source = row(11);
    const float *p = pressures + start;
    float *next = results + start;

    float squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int64_t k = 1; k < j - 1; k++) {
        const float total = a0[k] * p[k + i] + a1[k] * p[k + j] + a2[k] * p[k + 1] +
                            b0[k] * (p[k + i + j] - p[k + i - j] - p[k - i + j] + p[k - i - j]) +
                            b1[k] * (p[k + j + 1] - p[k + j - 1] - p[k - j + 1] + p[k - j - 1]) +
                            b2[k] * (p[k + i + 1] - p[k + i - 1] - p[k - i + 1] + p[k - i - 1]) +
                            c0[k] * p[k - i] + c1[k] * p[k - j] + c2[k] * p[k - 1] + source[k];
        const float residual = (total * a3[k] - p[k]) * boundary[k];
        next[k] = p[k] + omega * residual;
        squares += residual * residual;
    }
    return squares;
}

} // namespace bench::himeno
