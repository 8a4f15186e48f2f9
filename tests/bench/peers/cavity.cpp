// The cavity with its walls' values stored, so that the stencil is the same at every node. By hand,
// its rows are padded to whole vectors.
#include "peers/field.hpp"
#include "peers/peers.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace bench
{
namespace
{

using namespace cavity;

struct Dense {
    static constexpr int64_t row = side, plane = row * side, shift = 0, row_end = nodes;
};

// The first node inside the wall starts a vector. The last wall is computed too, and then restored,
// since that makes a whole number of vectors.
struct Padded {
    static constexpr int64_t row = (side + 7) / 8 * 8, plane = row * side, shift = 6,
                             row_end = nodes + 1;
};

constexpr double convection = dt / (2 * h);

struct Fields {
    double *p, *t, *u, *v, *w;
};

inline double across(const double *f, int64_t pitch)
{
    return f[pitch] - f[-pitch];
}

inline double damping(const double *p, int64_t pitch, double velocity, double beta_squared)
{
    const double fourth = p[-2 * pitch] + p[2 * pitch] - 4 * (p[-pitch] + p[pitch]) + 6 * p[0];
    return (std::abs(velocity) + std::sqrt(velocity * velocity + 4 * beta_squared)) * fourth;
}

template <class Layout>
inline double carried(const double *f, double u, double v, double w, double diffusivity)
{
    constexpr int64_t row = Layout::row, plane = Layout::plane;
    const double weight = diffusivity * dt / (h * h);
    const double neighbours = (f[-1] + f[1]) + (f[-row] + f[row]) + (f[-plane] + f[plane]);
    return (1 - 6 * weight) * f[0] + weight * neighbours -
           convection * (u * across(f, 1) + v * across(f, row) + w * across(f, plane));
}

template <class Layout> void step_row(const Fields now, const Fields next, int64_t start)
{
    constexpr int64_t row = Layout::row, plane = Layout::plane;
#pragma omp simd
    for (int64_t at = start + 2; at < start + Layout::row_end; at++) {
        const double u = now.u[at], v = now.v[at], w = now.w[at], *p = now.p + at;
        const double speed_squared = u * u + v * v + w * w;
        const double beta_squared = speed_squared > 0.1 ? speed_squared : 0.1;
        const double divergence =
            across(now.u + at, 1) + across(now.v + at, row) + across(now.w + at, plane);
        const double damped = damping(p, 1, u, beta_squared) + damping(p, row, v, beta_squared) +
                              damping(p, plane, w, beta_squared);
        next.p[at] = *p - convection * (beta_squared * divergence + 0.01 * damped);
        next.u[at] = carried<Layout>(now.u + at, u, v, w, viscosity) - convection * across(p, 1);
        next.v[at] = carried<Layout>(now.v + at, u, v, w, viscosity) - convection * across(p, row);
        next.w[at] = carried<Layout>(now.w + at, u, v, w, viscosity) -
                     convection * across(p, plane) + dt * now.t[at];
        next.t[at] = carried<Layout>(now.t + at, u, v, w, diffusivity);
    }
    if (Layout::row_end > nodes) {
        next.u[start + nodes] = next.v[start + nodes] = next.w[start + nodes] = 0;
        next.t[start + nodes] = -0.5;
    }
}

inline void extend_pressure(double *wall, int64_t inwards)
{
    const double rise = wall[2 * inwards] - wall[inwards];
    wall[0] = wall[inwards] - rise;
    wall[-inwards] = wall[0] - rise;
}

void fill_wall_row(const Fields f, int64_t start, int64_t inwards)
{
#pragma omp simd
    for (int64_t at = start + 2; at < start + nodes; at++) {
        extend_pressure(f.p + at, inwards);
        f.t[at] = (4 * f.t[at + inwards] - f.t[at + 2 * inwards]) * (1.0 / 3);
    }
}

template <class Layout> void step_plane(const Fields now, const Fields next, int64_t z)
{
    constexpr int64_t row = Layout::row, plane = Layout::plane;
    for (int64_t y = 2; y < nodes; y++) {
        const int64_t start = z * plane + y * row;
        step_row<Layout>(now, next, start);
        extend_pressure(next.p + start + 1, 1);
        extend_pressure(next.p + start + nodes, -1);
    }
    fill_wall_row(next, z * plane + row, row);
    fill_wall_row(next, z * plane + nodes * row, -row);
}

struct Largest {
    double value = 0;

    Largest &operator+=(const Largest &other)
    {
        value = std::max(value, other.value);
        return *this;
    }
};

template <class Layout> double largest_change(const double *before, const double *now, int64_t z)
{
    constexpr int64_t row = Layout::row, plane = Layout::plane;
    double largest = 0;
    for (int64_t y = 2; y < nodes; y++) {
        const int64_t start = z * plane + y * row;
#pragma omp simd reduction(max : largest)
        for (int64_t at = start + 2; at < start + nodes; at++) {
            const double change = std::abs(now[at] - before[at]);
            largest = change > largest ? change : largest;
        }
    }
    return largest;
}

template <class Layout> class Cavity : public Workload
{
  public:
    void run(int passes) override
    {
        for (int pass = 0; pass < passes; pass++) {
            for (int step = 0; step < steps_per_check; step++)
                take_step();
            change_ = parallel_sum<Largest>(2, nodes, [&](int64_t z, Largest &largest) {
                for (const auto field : {&Fields::t, &Fields::u, &Fields::v, &Fields::w})
                    largest += {largest_change<Layout>(other_.*field, now_.*field, z)};
            });
        }
    }

    Result result() override
    {
        std::vector<double> values = {change_.value};
        for (const double *field : {now_.u, now_.v, now_.w})
            for (int64_t line = 0; line < side * side; line++)
                values.insert(values.end(), field + line * row, field + line * row + side);
        return {values};
    }

  private:
    static constexpr int64_t row = Layout::row, plane = Layout::plane, shift = Layout::shift;

    double *create(double height)
    {
        const auto ramp = [height](int64_t index) {
            return height * (0.5 - static_cast<double>((index + row - shift) % row - 1) * h);
        };
        storage_.emplace_back(side * plane + row, static_cast<int>(storage_.size()), ramp);
        return storage_.back().data() + shift;
    }

    Fields create_all()
    {
        return {create(0), create(1), create(0), create(0), create(0)};
    }

    void take_step()
    {
        parallel_for(2, nodes, [&](int64_t z) { step_plane<Layout>(now_, other_, z); });
        parallel_for(0, 2, [&](int64_t top) {
            for (int64_t y = 2; y < nodes; y++)
                fill_wall_row(other_, (top ? nodes : 1) * plane + y * row, top ? -plane : plane);
        });
        std::swap(now_, other_);
    }

    std::vector<Field<double>> storage_;
    Fields now_ = create_all(), other_ = create_all();
    Largest change_;
};

} // namespace

PEER_EXPORT Workload *peer_cavity(const Problem & /*problem*/)
{
    return new Cavity<Dense>;
}

PEER_EXPORT Workload *peer_cavity_by_hand(const Problem & /*problem*/)
{
    return new Cavity<Padded>;
}

} // namespace bench
