#include "pic_openmp.hpp"

#include <omp.h>

#include <utility>

namespace bench
{

template <bool is_atomic> static void add(double &element, double term)
{
    if constexpr (is_atomic) {
#pragma omp atomic
        element += term;
    } else {
        element += term;
    }
}

// Shares the particles among the threads of the enclosing region.
// NOLINTNEXTLINE(readability-non-const-parameter): `add` writes it
template <bool is_atomic> static void deposit(const Plasma &plasma, double *__restrict current)
{
    const int32_t nx = plasma.side[0], ny = plasma.side[1], nz = plasma.side[2];
    const double rate = plasma.charge / PIC_DT;
    const pic_particle *const particles = plasma.particles.data();
    const auto count = static_cast<int64_t>(plasma.particles.size());
    const auto node = [=](int64_t i, int64_t j, int64_t k) { return ((i * ny + j) * nz + k) * 3; };

#pragma omp for schedule(static)
    for (int64_t p = 0; p < count; p++) {
        const pic_vector at = particles[p].position, momentum = particles[p].momentum;
        const double scale = PIC_DT / pic_gamma(momentum);
        const pic_vector move = {scale * momentum.x, scale * momentum.y, scale * momentum.z};
        const pic_nodes i = pic_nodes_around(at.x, nx), j = pic_nodes_around(at.y, ny),
                        k = pic_nodes_around(at.z, nz);
        const int legs = 1 + (pic_has_crossed(i, move.x) | pic_has_crossed(j, move.y) |
                              pic_has_crossed(k, move.z));

        for (int leg = 0; leg < legs; leg++) {
            const pic_leg x = pic_leg_of(i, move.x, leg, legs),
                          y = pic_leg_of(j, move.y, leg, legs),
                          z = pic_leg_of(k, move.z, leg, legs);
            for (int u = 0; u < 2; u++)
                for (int v = 0; v < 2; v++) {
                    add<is_atomic>(
                        current[node(x.cloud.low, pic_point(y.cloud, u), pic_point(z.cloud, v))],
                        rate * pic_flux(x, y, u, z, v));
                    add<is_atomic>(
                        current[node(pic_point(x.cloud, u), y.cloud.low, pic_point(z.cloud, v)) +
                                1],
                        rate * pic_flux(y, x, u, z, v));
                    add<is_atomic>(
                        current[node(pic_point(x.cloud, u), pic_point(y.cloud, v), z.cloud.low) +
                                2],
                        rate * pic_flux(z, x, u, y, v));
                }
        }
    }
}

void deposit_with_atomics(const Plasma &plasma, std::vector<double> &current)
{
#pragma omp parallel
    deposit<true>(plasma, current.data());
}

void deposit_with_copies(const Plasma &plasma, std::vector<double> &current)
{
    static std::vector<std::vector<double>> copies; // which are zero between calls
    copies.resize(omp_get_max_threads() - 1);
#pragma omp parallel
    {
        std::vector<double> &own =
            omp_get_thread_num() == 0 ? current : copies[omp_get_thread_num() - 1];
        own.resize(current.size());
        deposit<false>(plasma, own.data());
        for (std::vector<double> &copy : copies) {
#pragma omp for schedule(static) nowait
            for (size_t at = 0; at < current.size(); at++)
                current[at] += std::exchange(copy[at], 0.0);
        }
    }
}

} // namespace bench
