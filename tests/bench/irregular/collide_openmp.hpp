// The query of the `collide` app as OpenMP tasks, on the same trees.
#pragma once

#include "irregular/collide_mesh.h"

#include <vector>

namespace bench
{

// The intersecting pairs that one thread has found, on a cache line of its own.
struct alignas(128) ThreadPairs {
    std::vector<collide_pair> pairs;
};

// Call it while a Team exists, with a list for each of its threads.
void openmp_collide(const collide_mesh &first, const collide_mesh &second, int64_t cutoff,
                    std::vector<ThreadPairs> &found);

} // namespace bench
