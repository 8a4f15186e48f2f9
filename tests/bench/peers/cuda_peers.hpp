// Hand-written CUDA on the first GPU. Every failure is thrown.
#pragma once

#include "workload.hpp"

#include <cstdint>
#include <memory>

namespace bench
{

struct Block {
    unsigned width, height; // the width is whole warps
};

std::unique_ptr<Workload> jacobi_in_cuda(int side, Block block);
std::unique_ptr<Workload> himeno_in_cuda(int side, Block block);
// A pass copies so many bytes within the GPU.
std::unique_ptr<Workload> copy_in_cuda(int64_t bytes);
// A pass sends so many bytes of pinned memory to the GPU, and fetches them.
std::unique_ptr<Workload> round_trip_in_cuda(int64_t bytes);

} // namespace bench
