// Stencils in CUDA as their authors would first write them: a thread for each point or column.
#pragma once

namespace peer
{

__global__ void jacobi(int rows, int columns, const double *__restrict u, double *__restrict next)
{
    const int j = int(blockIdx.x * blockDim.x + threadIdx.x) + 1;
    const int i = int(blockIdx.y * blockDim.y + threadIdx.y) + 1;
    if (i < rows - 1 && j < columns - 1)
        next[i * columns + j] = 0.25 * (u[(i - 1) * columns + j] + u[(i + 1) * columns + j] +
                                        u[i * columns + j - 1] + u[i * columns + j + 1]);
}

constexpr int march_planes = 16;

// The grid is `side` by `side` by twice that. `fields` has the twelve coefficients' grids in turn.
__global__ void himeno(int side, float omega, const float *__restrict fields,
                       const float *__restrict pressures, float *__restrict next, double *gosa)
{
    const int j = 2 * side, i = side * j, grid = side * i;
    const int column = int(blockIdx.x * blockDim.x + threadIdx.x);
    const int row = int(blockIdx.y * blockDim.y + threadIdx.y) + 1;
    const int first = int(blockIdx.z) * march_planes + 1;
    const bool inside = column > 0 && column < j - 1 && row < side - 1;
    double squares = 0;
    for (int plane = first; inside && plane < first + march_planes && plane < side - 1; plane++) {
        const int at = plane * i + row * j + column;
        const float *p = pressures + at;
        const auto field = [&](int which) { return fields[which * grid + at]; };
        const float total = field(0) * p[i] + field(1) * p[j] + field(2) * p[1] +
                            field(4) * (p[i + j] - p[i - j] - p[j - i] + p[-i - j]) +
                            field(5) * (p[j + 1] - p[j - 1] - p[1 - j] + p[-j - 1]) +
                            field(6) * (p[i + 1] - p[i - 1] - p[1 - i] + p[-i - 1]) +
                            field(7) * p[-i] + field(8) * p[-j] + field(9) * p[-1] + field(11);
        const float residual = (total * field(3) - p[0]) * field(10);
        next[at] = p[0] + omega * residual;
        squares += residual * residual;
    }
    for (int distance = 16; distance > 0; distance /= 2)
        squares += __shfl_xor_sync(~0U, squares, distance);
    if (threadIdx.x % 32 == 0)
        atomicAdd(gosa, squares);
}

} // namespace peer
