// A plane sweep, for 3-D stencils that reach one point each way. A block takes a tile of the two
// fast axes and marches along the slow one. Each plane of the tile passes through shared memory
// with its rim, and a thread keeps what it needs of earlier planes in registers.
#pragma once

#include "launch.cuh"

constexpr int TILE_WIDTH = 32, TILE_HEIGHT = 8, SWEEP_THREADS = TILE_WIDTH * TILE_HEIGHT;
// A longer march loads fewer planes twice, but leaves fewer blocks to go round.
constexpr int MARCH_PLANES = 32;
constexpr int MOST_SWEEP_BLOCKS = 1 << 16;

struct Sweep {
    yk_span planes, rows, columns;
    int64_t tiles_across, tiles_down, marches;

    explicit Sweep(const yk_box &range)
        : planes(range.axis[0]), rows(range.axis[1]), columns(range.axis[2]),
          tiles_across(parts_of(columns, TILE_WIDTH)), tiles_down(parts_of(rows, TILE_HEIGHT)),
          marches(tiles_across * tiles_down * parts_of(planes, MARCH_PLANES))
    {
    }

    unsigned blocks() const
    {
        return static_cast<unsigned>(marches < MOST_SWEEP_BLOCKS ? marches : MOST_SWEEP_BLOCKS);
    }
};

// The nine values around a point in one plane, by row and column.
template <class T> struct Square {
    T at[3][3];
};

constexpr int RIMMED_WIDTH = TILE_WIDTH + 2, RIMMED_POINTS = RIMMED_WIDTH * (TILE_HEIGHT + 2);
constexpr int LOADS_PER_THREAD = (RIMMED_POINTS + SWEEP_THREADS - 1) / SWEEP_THREADS;

// One thread's share of a plane of the tile whose first point is (top, left).
template <class T> struct Share {
    T values[LOADS_PER_THREAD];

    __device__ void load(const Sweep &sweep, const Array<const T> &field, int64_t plane,
                         int64_t top, int64_t left)
    {
#pragma unroll
        for (int turn = 0; turn < LOADS_PER_THREAD; turn++) {
            const int point = turn * SWEEP_THREADS + int(threadIdx.x);
            const int64_t j = top - 1 + point / RIMMED_WIDTH, k = left - 1 + point % RIMMED_WIDTH;
            const bool exists =
                point < RIMMED_POINTS && j <= sweep.rows.end && k <= sweep.columns.end;
            values[turn] = exists ? field(plane, j, k) : 0;
        }
    }

    __device__ void store(T *tile) const
    {
#pragma unroll
        for (int turn = 0; turn < LOADS_PER_THREAD; turn++)
            if (turn * SWEEP_THREADS + threadIdx.x < RIMMED_POINTS)
                tile[turn * SWEEP_THREADS + threadIdx.x] = values[turn];
    }
};

template <class T> __device__ Square<T> square_in(const T *tile, int row, int column)
{
    Square<T> square;
#pragma unroll
    for (int point = 0; point < 9; point++)
        square.at[point / 3][point % 3] =
            tile[(row + point / 3) * RIMMED_WIDTH + column + point % 3];
    return square;
}

// Gives `stencil.take` each plane's square in turn, and then calls `stencil.finish` for the point
// in the plane before, if that is in the range.
template <class T, class Stencil>
__device__ void march(const Sweep &sweep, int64_t number, const Array<const T> &field,
                      Stencil &stencil)
{
    // With two buffers, one barrier a plane is enough.
    __shared__ T tiles[2][RIMMED_POINTS];
    const int64_t left = sweep.columns.begin + number % sweep.tiles_across * TILE_WIDTH;
    const int64_t top =
        sweep.rows.begin + number / sweep.tiles_across % sweep.tiles_down * TILE_HEIGHT;
    const int64_t first =
        sweep.planes.begin + number / (sweep.tiles_across * sweep.tiles_down) * MARCH_PLANES;
    const int64_t end =
        first + MARCH_PLANES < sweep.planes.end ? first + MARCH_PLANES : sweep.planes.end;
    const int row = threadIdx.x / TILE_WIDTH, column = threadIdx.x % TILE_WIDTH;
    const bool inside = top + row < sweep.rows.end && left + column < sweep.columns.end;

    Share<T> share;
    share.load(sweep, field, first - 1, top, left);
    for (int64_t plane = first - 1; plane <= end; plane++) {
        T *tile = tiles[plane & 1];
        share.store(tile);
        // The next plane travels while this one is worked on.
        if (plane < end)
            share.load(sweep, field, plane + 1, top, left);
        __syncthreads();
        stencil.take(square_in(tile, row, column));
        if (inside && plane > first)
            stencil.finish(plane - 1, top + row, left + column);
    }
    __syncthreads();
}

template <class T, class Stencil>
__device__ void sweep_range(const Sweep &sweep, const Array<const T> &field, Stencil &stencil)
{
    for (int64_t number = blockIdx.x; number < sweep.marches; number += gridDim.x)
        march(sweep, number, field, stencil);
}
