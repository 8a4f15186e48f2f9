// The advection step as White and Dongarra run it on a GPU: a sweep of planes through shared
// memory. It does the body's operations in the body's order, and so gives its bits.
#include "sweep.cuh"

namespace
{

enum {
    NEXT,
    U,
    COURANT
};

struct Weights {
    double before, here, after;
};

Weights weights_of(double courant)
{
    return {courant * (1 + courant) / 2, 1 - courant * courant, courant * (courant - 1) / 2};
}

// The body sums nine points for each of three columns, plane by plane. So a plane finishes the sums
// of the point before it, carries on those of its own, and starts those of the point after.
struct Advection {
    Array<double> next;
    Weights x, y, z;
    double started[3], carried[3], finished[3];

    __device__ double add_three(double sum, double weight, const Square<double> &u,
                                int column) const
    {
        return fma(
            weight * y.after, u.at[2][column],
            fma(weight * y.here, u.at[1][column], fma(weight * y.before, u.at[0][column], sum)));
    }

    __device__ void take(const Square<double> &u)
    {
#pragma unroll
        for (int column = 0; column < 3; column++) {
            finished[column] = add_three(carried[column], x.after, u, column);
            carried[column] = add_three(started[column], x.here, u, column);
            started[column] = add_three(0, x.before, u, column);
        }
    }

    __device__ void finish(int64_t i, int64_t j, int64_t k) const
    {
        next(i, j, k) = fma(z.after, finished[2], fma(z.here, finished[1], z.before * finished[0]));
    }
};

__global__ __launch_bounds__(SWEEP_THREADS) void advect(Sweep sweep, Array<const double> u,
                                                        Advection advection)
{
    sweep_range(sweep, u, advection);
}

} // namespace

yk_status advect_on_cuda(const yk_launch *launch)
{
    YK_TRY(require_unit_steps(launch));
    const Sweep sweep(launch->range);
    Advection advection = {};
    advection.next = array_in<double>(launch, NEXT);
    advection.x = weights_of(value_in<double>(launch, COURANT));
    advection.y = weights_of(value_in<double>(launch, COURANT + 1));
    advection.z = weights_of(value_in<double>(launch, COURANT + 2));
    const Array<const double> u = array_in<const double>(launch, U);
    return enqueue(launch, advect, sweep.blocks(), SWEEP_THREADS, sweep, u, advection);
}
