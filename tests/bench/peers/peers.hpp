// The apps' timed loops, written by hand with OpenMP. Make and run them while a Team is bound.
#pragma once

#include "workload.hpp"

#include <memory>

namespace bench
{

std::unique_ptr<Workload> openmp_himeno();
std::unique_ptr<Workload> openmp_helmholtz();
std::unique_ptr<Workload> openmp_gemm();
std::unique_ptr<Workload> openmp_kmeans();

} // namespace bench
