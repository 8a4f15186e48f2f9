// Himeno's sweep, with the pressure passing through shared memory. The field gets the body's bits.
#include "sweep.cuh"

namespace
{

enum {
    A0,
    A1,
    A2,
    A3,
    B0,
    B1,
    B2,
    C0,
    C1,
    C2,
    BOUNDARY,
    SOURCE,
    OMEGA,
    PRESSURE,
    NEXT,
    GOSA
};

struct Problem {
    Array<const float> coefficients[SOURCE + 1];
    Array<float> next;
    float omega;
};

struct Relaxation {
    const Problem &problem;
    Square<float> below, here, above;
    double gosa;

    __device__ void take(const Square<float> &pressure)
    {
        below = here;
        here = above;
        above = pressure;
    }

    __device__ void finish(int64_t i, int64_t j, int64_t k)
    {
        float c[SOURCE + 1];
#pragma unroll
        for (int which = 0; which <= SOURCE; which++)
            c[which] = problem.coefficients[which](i, j, k);
        const float cross_ij = above.at[2][1] - above.at[0][1] - below.at[2][1] + below.at[0][1];
        const float cross_jk = here.at[2][2] - here.at[2][0] - here.at[0][2] + here.at[0][0];
        const float cross_ik = above.at[1][2] - above.at[1][0] - below.at[1][2] + below.at[1][0];
        const float total = c[A0] * above.at[1][1] + c[A1] * here.at[2][1] + c[A2] * here.at[1][2] +
                            c[B0] * cross_ij + c[B1] * cross_jk + c[B2] * cross_ik +
                            c[C0] * below.at[1][1] + c[C1] * here.at[0][1] + c[C2] * here.at[1][0] +
                            c[SOURCE];
        const float residual = (total * c[A3] - here.at[1][1]) * c[BOUNDARY];
        problem.next(i, j, k) = here.at[1][1] + problem.omega * residual;
        gosa += static_cast<double>(residual * residual);
    }
};

// Each device has its own, and runs one launch at a time. Atomic additions would need none, but
// would give other bits in each run.
__device__ double block_sums[MOST_SWEEP_BLOCKS];

// The first thread gets the result.
__device__ double sum_over_block(double own)
{
    __shared__ double sums[SWEEP_THREADS];
    sums[threadIdx.x] = own;
    for (unsigned half = SWEEP_THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            sums[threadIdx.x] = own += sums[threadIdx.x + half];
    }
    return own;
}

__global__ __launch_bounds__(SWEEP_THREADS) void himeno(Sweep sweep, Array<const float> pressure,
                                                        Problem problem)
{
    Relaxation relaxation = {problem, {}, {}, {}, 0};
    sweep_range(sweep, pressure, relaxation);
    const double sum = sum_over_block(relaxation.gosa);
    if (threadIdx.x == 0)
        block_sums[blockIdx.x] = sum;
}

__global__ __launch_bounds__(SWEEP_THREADS) void add_block_sums(unsigned blocks, double *gosa)
{
    double own = 0;
    for (unsigned block = threadIdx.x; block < blocks; block += SWEEP_THREADS)
        own += block_sums[block];
    const double sum = sum_over_block(own);
    if (threadIdx.x == 0)
        *gosa += sum;
}

} // namespace

yk_status himeno_on_cuda(const yk_launch *launch)
{
    YK_TRY(require_unit_steps(launch));
    const Sweep sweep(launch->range);
    Problem problem = {{}, array_in<float>(launch, NEXT), value_in<float>(launch, OMEGA)};
    for (int which = 0; which <= SOURCE; which++)
        problem.coefficients[which] = array_in<const float>(launch, which);
    const Array<const float> pressure = array_in<const float>(launch, PRESSURE);
    YK_TRY(enqueue(launch, himeno, sweep.blocks(), SWEEP_THREADS, sweep, pressure, problem));

    const yk_view &view = launch->views[GOSA];
    double *gosa = static_cast<double *>(view.data) + view.offset + view.box.axis[0].begin;
    return enqueue(launch, add_block_sums, 1, SWEEP_THREADS, sweep.blocks(), gosa);
}
