// The sizes and inputs that Yoke and its peers share. An input is a function of the element's index
// in its dense array, so that each side can fill its own memory from any thread.
#pragma once

#include <cstdint>
#include <vector>

namespace bench
{

struct SparseMatrix {
    int64_t order;
    const int64_t *starts;
    const int32_t *columns;
    const double *values;
};

constexpr int large_scale = 10;

// An extent of a grid whose `axes` axes have all grown alike, to `scale` times the points.
constexpr int64_t scaled(int64_t extent, int axes, int scale)
{
    const auto power = [axes](int64_t base) {
        return axes == 2 ? base * base : base * base * base;
    };
    int64_t grown = extent;
    while (power(grown) < scale * power(extent))
        grown++;
    return grown;
}

// What is not known at compile time.
struct Problem {
    int scale; // 1 or large_scale: multiplies the points of kmeans and of the large stencils
    SparseMatrix matrix;        // cg's
    std::vector<double> scheme; // dstar's, from yk_compact_factorise
};

template <class T> auto copy_of(const T *values)
{
    return [values](int64_t index) { return values[index]; };
}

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
constexpr float omega = 0.8F;
constexpr int coefficient_count = 12;
// a0 to a3, b0 to b2, c0 to c2, bnd and wrk1
constexpr float coefficients[coefficient_count] = {1, 1, 1, 1.0F / 6, 0, 0, 0, 1, 1, 1, 1, 0};

// Of a grid whose extents are `side`, `side` and twice that.
inline auto pressure(int64_t side)
{
    return [side](int64_t index) {
        const int64_t plane = index / (2 * side * side) % side;
        return static_cast<float>(plane * plane) / static_cast<float>((side - 1) * (side - 1));
    };
}
} // namespace himeno

namespace advect
{
constexpr int64_t n = 256, usual_n = 128;
// None is 0 or 1, so that all 27 points count in the result.
constexpr double courant[3] = {0.75, 0.5, 0.25};

inline double initial(int64_t index)
{
    return noise(index, 6);
}
} // namespace advect

// CoreTSAR's size.
namespace helmholtz
{
constexpr int64_t n = 4000;
constexpr double alpha = 0.0543, spacing = 2.0 / (n - 1);

inline auto source(int64_t side)
{
    return [side](int64_t index) {
        const auto bump = [side](int64_t node) {
            const double x = -1 + 2 * static_cast<double>(node) / static_cast<double>(side - 1);
            return 1 - x * x;
        };
        const double x = bump(index / side), y = bump(index % side);
        return -alpha * x * y - 2 * x - 2 * y;
    };
}
} // namespace helmholtz

namespace jacobi
{
constexpr int64_t n = 4000, small_n = 256;

inline double initial(int64_t index)
{
    return noise(index, 0);
}
} // namespace jacobi

// Acoustics to eighth order, inside a fixed border.
namespace wave
{
constexpr int64_t n = 256, radius = 4;

inline float initial(int64_t index)
{
    return noise(index, 0);
}

// The square of the Courant number. Up to 0.2 is stable.
inline float speed(int64_t index)
{
    return 0.075F + 0.025F * noise(index, 1);
}
} // namespace wave

// Lattice Boltzmann on D2Q9, inside a fixed border. The directions are rest, east, north, west,
// south, and the diagonals from north-east on.
namespace lattice
{
constexpr int64_t side = 1024 + 2, cells = side * side, directions = 9;
constexpr float omega = 1.25F;

inline float initial(int64_t index)
{
    const int64_t direction = index / cells;
    const float weight = direction == 0 ? 4.0F / 9 : direction < 5 ? 1.0F / 9 : 1.0F / 36;
    return weight * (1 + 0.1F * noise(index, 0));
}

inline int32_t is_wall(int64_t index)
{
    return noise(index, 1) > 0.8F;
}
} // namespace lattice

namespace gemm
{
constexpr int64_t n = 1024, usual_n = 1200;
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

// The points lie in separate clumps, so that the sides' different rounding
// cannot flip a label; a pass does the same arithmetic whether or not points move.
namespace kmeans
{
constexpr int64_t points = 1000000, features = 16, clusters = 8;

inline float centre(int64_t index)
{
    return 10 * noise(index, 3);
}

// Of an array with a row of `count` for each feature.
inline auto point(int64_t count)
{
    return [count](int64_t index) {
        const auto clump = static_cast<int64_t>((noise(index % count, 4) + 1) / 2 * clusters);
        return centre(clump * features + index / count) + noise(index, 5);
    };
}
} // namespace kmeans

namespace cg
{
constexpr int steps = 25; // in a solve
} // namespace cg

namespace corr
{
constexpr int64_t n = 3000;

// The columns share a part of their noise, so that they correlate.
inline float table(int64_t index)
{
    return noise(index / n, 0) * noise(index % n, 1) + noise(index, 2);
}
} // namespace corr

// Atoms in a cube, and vertices in a larger one.
namespace gem
{
constexpr int64_t atoms = 3200, atom_columns = 5, vertices = 258800, vertex_columns = 6;
constexpr double size = 20, dielectric = 80;

inline double atom(int64_t index)
{
    return (index % atom_columns < 3 ? size : 0.5) * noise(index, 0);
}

inline double vertex(int64_t index)
{
    return (index % vertex_columns < 3 ? 2 * size : 1) * noise(index, 1);
}
} // namespace gem

// The app's model at a Rayleigh number of 1e5.
namespace cavity
{
constexpr int64_t nodes = 33, side = nodes + 2;
constexpr int steps_per_check = 100;
constexpr double h = 1.0 / (nodes - 1);
constexpr double viscosity = 2.6645825e-3, diffusivity = viscosity / 0.71, dt = 8 * viscosity;
} // namespace cavity

namespace dstar
{
constexpr int64_t n = 48, scheme_columns = 9;
constexpr int fields = 8;
constexpr double velocity[3] = {1, 0.5, 0.25}, dt = 0.25 / n;

inline double initial(int field, int64_t index)
{
    return noise(index, field);
}
} // namespace dstar

// The input of the elementwise loops.
inline auto operand(uint64_t which)
{
    return [which](int64_t index) { return static_cast<double>(noise(index, which)); };
}

// Four loops with three temporaries.
namespace chain
{
constexpr int64_t n = 8000000;
} // namespace chain

namespace stream
{
// A pass multiplies the first array by 2s + s^2, which is 1 for this s.
constexpr double scalar = 0.41421356237309505;
} // namespace stream

} // namespace bench
