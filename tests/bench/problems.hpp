// The sizes and inputs that Yoke and its peers share. An input is a function of the element's index
// in its dense array, so that each side can fill its own memory from any thread.
#pragma once

#include <cstdint>

namespace bench
{

template <class T> auto constant(T value)
{
    return [value](int64_t) { return value; };
}

// From -1 to 1, and the same on every run.
inline float noise(int64_t index, uint64_t stream)
{
    uint64_t bits = static_cast<uint64_t>(index) * 8 + stream + 1;
    for (int round = 0; round < 3; round++) {
        bits *= 0x9e3779b97f4a7c15; // 2^64 over the golden ratio
        bits ^= bits >> 32;
    }
    return static_cast<float>(bits >> 40) / (1 << 23) - 1;
}

// The benchmark's size M.
namespace himeno
{
constexpr int64_t planes = 128, rows = 128, columns = 256;
constexpr int64_t points = planes * rows * columns;
constexpr float omega = 0.8F;
constexpr int coefficient_count = 12;
// a0 to a3, b0 to b2, c0 to c2, bnd and wrk1
constexpr float coefficients[coefficient_count] = {1, 1, 1, 1.0F / 6, 0, 0, 0, 1, 1, 1, 1, 0};

inline float pressure(int64_t index)
{
    const int64_t plane = index / (rows * columns);
    return static_cast<float>(plane * plane) / ((planes - 1) * (planes - 1));
}
} // namespace himeno

// CoreTSAR's size.
namespace helmholtz
{
constexpr int64_t n = 4000;
constexpr double alpha = 0.0543, spacing = 2.0 / (n - 1);

inline double source(int64_t index)
{
    const auto bump = [](int64_t node) {
        const double x = -1 + spacing * static_cast<double>(node);
        return 1 - x * x;
    };
    const double x = bump(index / n);
    const double y = bump(index % n);
    return -alpha * x * y - 2 * x - 2 * y;
}
} // namespace helmholtz

namespace gemm
{
constexpr int64_t n = 1024;
constexpr float alpha = 1.5F;
constexpr float beta = 0.5F; // below 1, so that c stays bounded however many passes run

inline float a(int64_t index)
{
    return noise(index, 0);
}

inline float b(int64_t index)
{
    return noise(index, 1);
}

inline float c(int64_t index)
{
    return noise(index, 2);
}
} // namespace gemm

// CoreTSAR's count of points. They lie in separate clumps, so that the sides' different rounding
// cannot flip a label; a pass does the same arithmetic whether or not points move.
namespace kmeans
{
constexpr int64_t points = 1210000, features = 16, clusters = 16;

inline float centre(int64_t index)
{
    return 10 * noise(index, 3);
}

inline float point(int64_t index)
{
    const auto clump = static_cast<int64_t>((noise(index % points, 4) + 1) / 2 * clusters);
    return centre(clump * features + index / points) + noise(index, 5);
}
} // namespace kmeans

} // namespace bench
