// Jacobi sweeps in one parallel region, so that a sweep costs a barrier and no fork.
#include "overheads/peers/peers.hpp"
#include "peers/parallel.hpp"

#include <utility>

PEER_EXPORT void peer_jacobi(float *field, float *spare, int sweeps)
{
    constexpr int64_t side = bench::jacobi_interior + 2;
#pragma omp parallel firstprivate(field, spare)
    for (int sweep = 0; sweep < sweeps; sweep++) {
#pragma omp for schedule(static)
        for (int64_t i = 1; i < side - 1; i++) {
            const float *u = field + i * side;
            float *next = spare + i * side;
#pragma omp simd
            for (int64_t j = 1; j < side - 1; j++)
                next[j] = 0.25f * (u[j - side] + u[j + side] + u[j - 1] + u[j + 1]);
        }
        std::swap(field, spare);
    }
}
