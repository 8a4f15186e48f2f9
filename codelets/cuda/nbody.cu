// All pairs, with the bodies passing through shared memory a block's worth at a time. A thread adds
// the pulls on its body in the body's order, and so gives its bits.
#include "launch.cuh"

namespace
{

enum {
    COUNT,
    DT,
    SOFTENING,
    BODIES,
    VELOCITIES,
    NEXT
};

// Tasks have a few thousand bodies, so larger blocks would leave multiprocessors idle.
constexpr int THREADS = 64;

struct System {
    int64_t count;
    double dt, softening;
    Array<const double> bodies;
    Array<double> velocities, next;
};

struct Body {
    double position[3], mass;
};

__device__ Body body_at(const System &system, int64_t i)
{
    return {{system.bodies(i, 0), system.bodies(i, 1), system.bodies(i, 2)}, system.bodies(i, 3)};
}

__device__ void add_pull(const Body &own, const Body &other, double softening, double *acceleration)
{
    const double dx = other.position[0] - own.position[0];
    const double dy = other.position[1] - own.position[1];
    const double dz = other.position[2] - own.position[2];
    const double squared = dx * dx + dy * dy + dz * dz + softening * softening;
    const double pull = other.mass / (squared * sqrt(squared));
    acceleration[0] += pull * dx;
    acceleration[1] += pull * dy;
    acceleration[2] += pull * dz;
}

__global__ __launch_bounds__(THREADS) void nbody(yk_span span, System system)
{
    __shared__ Body others[THREADS];
    const int64_t i = span.begin + static_cast<int64_t>(blockIdx.x) * THREADS + threadIdx.x;
    // A thread past the end still helps to load.
    const Body own = body_at(system, i < span.end ? i : span.begin);
    double acceleration[3] = {0, 0, 0};
    for (int64_t first = 0; first < system.count; first += THREADS) {
        const int loaded =
            system.count - first < THREADS ? static_cast<int>(system.count - first) : THREADS;
        if (static_cast<int>(threadIdx.x) < loaded)
            others[threadIdx.x] = body_at(system, first + threadIdx.x);
        __syncthreads();
#pragma unroll 4
        for (int other = 0; other < loaded; other++)
            if (first + other != i)
                add_pull(own, others[other], system.softening, acceleration);
        __syncthreads();
    }
    if (i >= span.end)
        return;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        system.velocities(i, axis) += acceleration[axis] * system.dt;
        system.next(i, axis) = own.position[axis] + system.velocities(i, axis) * system.dt;
    }
    system.next(i, 3) = own.mass;
}

} // namespace

yk_status nbody_on_cuda(const yk_launch *launch)
{
    YK_TRY(require_unit_steps(launch));
    const yk_span span = launch->range.axis[0];
    const System system = {
        value_in<int64_t>(launch, COUNT),     value_in<double>(launch, DT),
        value_in<double>(launch, SOFTENING),  array_in<const double>(launch, BODIES),
        array_in<double>(launch, VELOCITIES), array_in<double>(launch, NEXT)};
    const unsigned blocks = static_cast<unsigned>(parts_of(span, THREADS));
    return enqueue(launch, nbody, blocks, THREADS, span, system);
}
