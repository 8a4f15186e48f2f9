// What the modules of overhead_peers export, and the plain data that they work on.
#pragma once

#include <algorithm>
#include <cstdint>

namespace bench
{

// An iteration of the empty loop only counts itself, so that the loop can be seen to have run.
// Processors fetch cache lines in pairs, hence the size.
struct alignas(128) Counter {
    static constexpr int length = 16;
    int64_t words[length];
};

// peer_empty_loop
using EmptyLoop = void(Counter *counters, int count);

// peer_jacobi, on square fields with so many points between their edges
constexpr int64_t jacobi_interior = 256;
using JacobiSweeps = void(float *field, float *spare, int sweeps);

// Task Bench's stencil: task (step, point) follows points point - 1 to point + 1 of the step
// before.
struct StencilGraph {
    int64_t steps, width, iterations;
    int64_t record_length;
    double *records;
    // The same compiled code for every peer, since a faster task would need more iterations to
    // reach the same granularity.
    void (*run_task)(const StencilGraph &graph, int64_t step, int64_t point);

    double *record(int64_t step, int64_t point) const
    {
        return records + (step * width + point) * record_length;
    }

    // At the graph's edge, the point itself.
    int64_t neighbour(int64_t point, int64_t offset) const
    {
        return std::clamp<int64_t>(point + offset, 0, width - 1);
    }
};

// peer_stencil_tasks
using StencilTasks = void(const StencilGraph &graph);

// L x = scale b, in compressed rows with the diagonal last, ordered by levels. In stage s, thread t
// has the rows from cuts[s * threads + t] up to the next cut.
struct LevelSolve {
    const int64_t *starts;
    const int32_t *columns;
    const double *values, *b;
    double *x;
    int64_t stages, threads;
    const int64_t *cuts;
};

// peer_solve_by_levels and peer_solve_serially
using TriangularSolve = void(const LevelSolve &solve, double scale);

} // namespace bench
