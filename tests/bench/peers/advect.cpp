// Advection with padded planes, and every axis wrapped by index: 27 terms at each point, and by
// hand with the sums that neighbours share.
#include "peers/advect_row.hpp"
#include "peers/field.hpp"
#include "peers/peers.hpp"

#include <utility>

namespace bench
{
namespace
{

constexpr int64_t n = advect::usual_n, plane_stride = advect::plane_stride(n);

double initial(int64_t index)
{
    return advect::initial(index / plane_stride * n * n + index % plane_stride);
}

__attribute__((flatten)) void step_each_point(const double *const planes[3], int64_t j,
                                              double *__restrict next)
{
    using advect::courant, advect::weights_of;
    static constexpr auto x = weights_of(courant[0]), y = weights_of(courant[1]),
                          z = weights_of(courant[2]);
    const int64_t starts[3] = {(j + n - 1) % n * n, j * n, (j + 1) % n * n};
    const auto stepped = [&](int64_t before, int64_t here, int64_t after) {
        const auto nine_points = [&](int64_t k) {
            const auto three_points = [&](int a) {
                return x[a] * y[0] * planes[a][starts[0] + k] +
                       x[a] * y[1] * planes[a][starts[1] + k] +
                       x[a] * y[2] * planes[a][starts[2] + k];
            };
            return three_points(0) + three_points(1) + three_points(2);
        };
        return z[0] * nine_points(before) + z[1] * nine_points(here) + z[2] * nine_points(after);
    };
    next[0] = stepped(n - 1, 0, 1);
#pragma omp simd
    for (int64_t k = 1; k < n - 1; k++)
        next[k] = stepped(k - 1, k, k + 1);
    next[n - 1] = stepped(n - 2, n - 1, 0);
}

template <auto step_row> class Advect : public Workload
{
  public:
    void run(int passes) override
    {
        for (int pass = 0; pass < passes; pass++) {
            parallel_for(0, n, [u = u_.data(), next = next_.data()](int64_t i) {
                const double *const planes[3] = {u + (i + n - 1) % n * plane_stride,
                                                 u + i * plane_stride,
                                                 u + (i + 1) % n * plane_stride};
                for (int64_t j = 0; j < n; j++)
                    step_row(planes, j, next + i * plane_stride + j * n);
            });
            std::swap(u_, next_);
        }
    }

    Result result() override
    {
        return {u_.rows(n, n * n, plane_stride)};
    }

  private:
    Field<double> u_{n * plane_stride, 0, initial}, next_{n * plane_stride, 1, initial};
};

} // namespace

PEER_EXPORT Workload *peer_advect(const Problem & /*problem*/)
{
    return new Advect<step_each_point>;
}

PEER_EXPORT Workload *peer_advect_by_hand(const Problem & /*problem*/)
{
    return new Advect<advect::step_row<n>>;
}

} // namespace bench
