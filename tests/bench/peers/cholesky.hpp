// The task graph of apps/graphs/cholesky_tasks.c on other runtimes, with a worker on each core.
// Each returns the seconds from its first submission until the factor is complete.
#pragma once

#include "tiled_matrix.hpp"

namespace bench
{

// Starts StarPU and shuts it down again, outside those seconds.
double starpu_cholesky(const TiledMatrix &matrix, const char *policy);

// Priorities count only up to OMP_MAX_TASK_PRIORITY.
double openmp_cholesky(const TiledMatrix &matrix, bool with_priorities);
bool openmp_honours_priorities();

} // namespace bench
