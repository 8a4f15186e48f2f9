// A permutation under OpenMP.
#pragma once

#include <cstdint>

namespace bench
{

void scatter_with_openmp(int64_t count, const int32_t *to, const double *x, double *y);

} // namespace bench
