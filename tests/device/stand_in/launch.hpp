#pragma once

#include "kernel_side.hpp"
#include "machine.hpp"

namespace stand_in
{

struct Grid {
    StandInIndex blocks, threads;
    size_t shared_bytes;
};

// Copies the arguments, and enqueues the kernel. With STAND_IN_LAUNCHES set, it appends the number
// of threads to that file.
void launch(const StandInKernel &kernel, const Grid &grid, cudaStream_t stream, void **arguments);

} // namespace stand_in
