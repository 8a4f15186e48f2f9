// An array of any type, beside the bytes that it should hold. Every test here holds for any devices
// and any number of ranks.
#pragma once

#include "kernels.h"
#include "support/random.hpp"
#include "support/runtime.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

namespace test
{

using Rows = std::vector<size_t>;

struct Column {
    yk_array *array = nullptr;
    size_t row_bytes = 0;
    std::vector<char> expected;

    // With random bytes, which `store` gives to the array. Reals are then often NaNs.
    Column(yk_runtime *runtime, yk_type type, size_t size, yk_shape shape, Random &random)
        : row_bytes(size)
    {
        REQUIRE_OK(yk_array_create(runtime, &array, type, shape));
        for (int axis = 1; axis < shape.rank; axis++)
            row_bytes *= static_cast<size_t>(shape.extent[axis]);
        expected.resize(row_bytes * static_cast<size_t>(shape.extent[0]));
        for (char &byte : expected)
            byte = static_cast<char>(random.bits());
    }

    size_t rows() const
    {
        return static_cast<size_t>(yk_array_shape(array).extent[0]);
    }

    yk_box box() const
    {
        const yk_shape shape = yk_array_shape(array);
        yk_box whole = {shape.rank, {}};
        for (int axis = 0; axis < shape.rank; axis++)
            whole.axis[axis].end = shape.extent[axis];
        return whole;
    }

    template <class T> T at(size_t row) const
    {
        T value;
        std::memcpy(&value, &expected[row * row_bytes], sizeof value);
        return value;
    }

    template <class T> void set(size_t row, T value)
    {
        std::memcpy(&expected[row * row_bytes], &value, sizeof value);
    }

    void store() const
    {
        REQUIRE_OK(yk_array_scatter(array, box(), 0, expected.data()));
    }

    // The first rows are to be those rows of `from`.
    void expect_rows(const Column &from, const Rows &order)
    {
        const std::vector<char> old = from.expected;
        for (size_t row = 0; row < order.size(); row++)
            std::copy_n(old.data() + order[row] * row_bytes, row_bytes,
                        expected.data() + row * row_bytes);
    }

    void expect_stirred()
    {
        for (size_t row = 0; row < rows(); row++)
            set(row,
                static_cast<int32_t>((static_cast<size_t>(at<int32_t>(row)) * 31 + row) % 1000));
    }

    void check() const
    {
        REQUIRE(rows() * row_bytes == expected.size());
        std::vector<char> found(expected.size());
        REQUIRE_OK(yk_array_gather(array, box(), YK_ALL_RANKS, found.data()));
        const auto right_bytes = static_cast<size_t>(
            std::mismatch(found.begin(), found.end(), expected.begin()).first - found.begin());
        CAPTURE(row_bytes);
        REQUIRE(right_bytes == expected.size());
    }
};

template <class T> Column column(yk_runtime *runtime, yk_shape shape, Random &random)
{
    return Column(runtime, type_of<T>(), sizeof(T), shape, random);
}

template <class T> Column stored(yk_runtime *runtime, yk_shape shape, Random &random)
{
    Column made = column<T>(runtime, shape, random);
    made.store();
    return made;
}

// Of int32_t from 0 up to `limit`, and not stored yet.
inline Column small_numbers(yk_runtime *runtime, int64_t rows, int limit, Random &random)
{
    Column made = column<int32_t>(runtime, YK_SHAPE(rows), random);
    for (size_t row = 0; row < made.rows(); row++)
        made.set<int32_t>(row, random.below(limit));
    return made;
}

// The stable order of the keys, with NaNs last.
template <class T> Rows order_of(const Column &keys)
{
    Rows order(keys.rows());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](size_t one, size_t other) {
        const T a = keys.at<T>(one), b = keys.at<T>(other);
        return std::isnan(static_cast<double>(b)) ? !std::isnan(static_cast<double>(a)) : a < b;
    });
    return order;
}

inline bool has_cores_alone(yk_runtime *runtime)
{
    return yk_device_describe(runtime, yk_device_count(runtime) - 1)->kind == YK_CPU;
}

// Around the sizes at which the work is laid out differently.
inline std::vector<int64_t> lengths(yk_runtime *runtime)
{
    if (has_cores_alone(runtime) && yk_rank_count(runtime) == 1)
        return {0, 1, 2, 777, 16384, 16385, 300007};
    return {0, 1, 2, 32, 4097, 50021};
}

inline void refused(yk_status status, yk_status expected, const std::string &words)
{
    const std::string message = yk_error_message();
    CAPTURE(message, words);
    REQUIRE(status == expected);
    REQUIRE(message.find(words) != std::string::npos);
}

} // namespace test
