// A least-significant-digit radix sort under OpenMP.
#pragma once

#include <cstdint>

namespace bench
{

struct Pairs {
    uint64_t *keys;
    uint32_t *values;
};

// How a thread writes a pair to its place.
enum class Stores {
    plain,
    prefetched,
    streamed // through buffers of whole cache lines
};

// Both have `count` pairs, on cache lines' boundaries. The result is in `pairs`.
void sort_with_openmp(int64_t count, Pairs pairs, Pairs spare, Stores stores);

} // namespace bench
