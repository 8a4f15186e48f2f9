// Seeded randomness that is the same with every standard library.
#pragma once

#include <yoke/types.h>

#include <random>

namespace test
{

class Random
{
  public:
    explicit Random(uint64_t seed) : engine_(seed)
    {
    }

    // Both ends included.
    int64_t between(int64_t low, int64_t high)
    {
        return low + static_cast<int64_t>(engine_() % static_cast<uint64_t>(high - low + 1));
    }

    int below(int count)
    {
        return static_cast<int>(between(0, count - 1));
    }

    bool one_in(int count)
    {
        return below(count) == 0;
    }

    uint32_t bits()
    {
        return static_cast<uint32_t>(engine_());
    }

    // Not empty, if `outer` is not.
    yk_box box_within(yk_box outer)
    {
        for (int axis = 0; axis < outer.rank; axis++) {
            yk_span &span = outer.axis[axis];
            span.begin = between(span.begin, span.end - 1);
            span.end = between(span.begin + 1, span.end);
        }
        return outer;
    }

  private:
    std::mt19937_64 engine_;
};

} // namespace test
