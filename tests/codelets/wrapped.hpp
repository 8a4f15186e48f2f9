// Host data that is also a Yoke array, so that one runtime can serve many inputs.
#pragma once

#include "support/runtime.hpp"

#include <cstdint>
#include <random>
#include <vector>

namespace test
{

template <class T> class Wrapped
{
  public:
    Wrapped(Runtime &runtime, yk_shape shape, T value = 0)
        : values(volume(shape), value), array_(runtime.wrap(values, shape))
    {
    }

    // Uniform from -1 to 1.
    Wrapped(Runtime &runtime, yk_shape shape, std::mt19937 &random) : Wrapped(runtime, shape)
    {
        std::uniform_real_distribution<T> uniform(-1, 1);
        for (T &value : values)
            value = uniform(random);
    }

    ~Wrapped()
    {
        CHECK(outcome(yk_array_destroy(array_)) == "success");
    }

    Wrapped(const Wrapped &) = delete;
    Wrapped &operator=(const Wrapped &) = delete;

    operator yk_array *() const
    {
        return array_;
    }

    std::vector<T> values;

  private:
    static size_t volume(yk_shape shape)
    {
        int64_t product = 1;
        for (int axis = 0; axis < shape.rank; axis++)
            product *= shape.extent[axis];
        return static_cast<size_t>(product);
    }

    yk_array *array_;
};

// Unlike comparing the vectors, this does not print thousands of values on a failure.
template <class T> void require_same(const std::vector<T> &actual, const std::vector<T> &expected)
{
    REQUIRE(actual.size() == expected.size());
    size_t index = 0;
    while (index + 1 < actual.size() && actual[index] == expected[index])
        index++;
    CAPTURE(index);
    REQUIRE(actual[index] == expected[index]);
}

inline void require_refused(yk_status status, const std::string &culprit)
{
    const std::string message = outcome(status);
    REQUIRE(status == YK_ERROR_ARGUMENT);
    REQUIRE_THAT(message, Mentions(culprit));
}

// A device that sat idle would have gone untested.
inline void require_every_device_worked(const yk_runtime *runtime)
{
    for (int device = 0; device < yk_device_count(runtime); device++) {
        CAPTURE(yk_device_describe(runtime, device)->name);
        REQUIRE(yk_device_usage(runtime, device)->iterations > 0);
    }
}

} // namespace test
