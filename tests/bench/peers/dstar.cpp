// DSTAR's periodic numerics, in the app's four loops. A plane's lines are solved side by side. By
// hand, those along the fast axis are transposed for that.
#include "peers/field.hpp"
#include "peers/peers.hpp"

namespace bench
{
namespace
{

using namespace dstar;

constexpr int64_t plane = n * n;
static_assert(n % 4 == 0, "there is no code for a ragged transpose");

// The columns of yk_compact_factorise's table. The weights of a periodic line are antisymmetric.
enum {
    near_weight = 3,
    far_weight,
    lower,
    to_last,
    upper,
    from_last
};

// Solves n lines that are `gap` apart, and whose points are `pitch` apart.
template <int64_t pitch, int64_t gap = 1>
void solve_lines(const double *__restrict scheme, const double *__restrict field,
                 double *__restrict slope)
{
    alignas(64) double last[n] = {};
    alignas(64) static constexpr double zeros[n * gap] = {};
    for (int64_t point = 0; point < n; point++) {
        const double *row = scheme + point * scheme_columns;
        const auto at = [&](int64_t by) { return field + (point + n + by) % n * pitch; };
        const double *far_behind = at(-2), *behind = at(-1), *ahead = at(1), *far_ahead = at(2);
        double *y = slope + point * pitch;
        const double *carried = point > 0 ? y - pitch : zeros;
#pragma omp simd
        for (int64_t line = 0; line < n; line++) {
            const int64_t k = line * gap;
            y[k] = row[near_weight] * (ahead[k] - behind[k]) +
                   row[far_weight] * (far_ahead[k] - far_behind[k]) - row[lower] * carried[k];
            last[line] += row[to_last] * y[k];
        }
    }
    for (int64_t line = 0; line < n; line++)
        slope[(n - 1) * pitch + line * gap] = last[line];
    for (int64_t point = n - 2; point >= 0; point--) {
        const double *row = scheme + point * scheme_columns;
        double *y = slope + point * pitch;
#pragma omp simd
        for (int64_t line = 0; line < n; line++)
            y[line * gap] -= row[from_last] * last[line] + row[upper] * y[line * gap + pitch];
    }
}

void transpose(const double *__restrict from, double *__restrict to)
{
    using Four = double __attribute__((vector_size(4 * sizeof(double))));
    for (int64_t j = 0; j < n; j += 4)
        for (int64_t k = 0; k < n; k += 2) {
            const double *f = from + j * n + k;
            const Four even = {f[0], f[1], f[2 * n], f[2 * n + 1]};
            const Four odd = {f[n], f[n + 1], f[3 * n], f[3 * n + 1]};
            const Four first = {even[0], odd[0], even[2], odd[2]};
            const Four second = {even[1], odd[1], even[3], odd[3]};
            std::memcpy(to + k * n + j, &first, sizeof first);
            std::memcpy(to + (k + 1) * n + j, &second, sizeof second);
        }
}

void solve_transposed(const double *scheme, const double *field, double *slope)
{
    alignas(64) double turned[plane], turned_slope[plane];
    transpose(field, turned);
    solve_lines<n>(scheme, turned, turned_slope);
    transpose(turned_slope, slope);
}

struct Carried {
    explicit Carried(int index)
        : value(n * plane, 0, [index](int64_t at) { return initial(index, at); })
    {
    }

    Field<double> value, increment{n * plane, 1, constant(0.0)};
    Field<double> slope_x{n * plane, 2, constant(0.0)}, slope_y{n * plane, 3, constant(0.0)};
    Field<double> slope_z{n * plane, 4, constant(0.0)};
};

template <auto solve_fast_lines> void advance(const double *scheme, const Carried &field, int stage)
{
    constexpr double keeps[] = {0, -5.0 / 9, -153.0 / 128},
                     weights[] = {1.0 / 3, 15.0 / 16, 8.0 / 15};
    double *value = field.value.data(), *increment = field.increment.data();
    double *x = field.slope_x.data(), *y = field.slope_y.data(), *z = field.slope_z.data();
    parallel_for(0, n, [=](int64_t j) { solve_lines<plane>(scheme, value + j * n, x + j * n); });
    parallel_for(0, n,
                 [=](int64_t i) { solve_lines<n>(scheme, value + i * plane, y + i * plane); });
    parallel_for(0, n,
                 [=](int64_t i) { solve_fast_lines(scheme, value + i * plane, z + i * plane); });
    parallel_for(0, n, [=, keep = keeps[stage], weight = weights[stage]](int64_t i) {
#pragma omp simd
        for (int64_t at = i * plane; at < (i + 1) * plane; at++) {
            increment[at] = keep * increment[at] - dt * velocity[0] * x[at] -
                            dt * velocity[1] * y[at] - dt * velocity[2] * z[at];
            value[at] += weight * increment[at];
        }
    });
}

template <auto solve_fast_lines> class Dstar : public Workload
{
  public:
    explicit Dstar(std::vector<double> scheme) : scheme_(std::move(scheme))
    {
        for (int index = 0; index < fields; index++)
            fields_.emplace_back(index);
    }

    void run(int passes) override
    {
        for (int stage = 0; stage < 3 * passes; stage++)
            for (const Carried &field : fields_)
                advance<solve_fast_lines>(scheme_.data(), field, stage % 3);
    }

    Result result() override
    {
        Result values;
        for (const Carried &field : fields_)
            values.push_back(field.value.values());
        return values;
    }

  private:
    std::vector<double> scheme_;
    std::vector<Carried> fields_;
};

} // namespace

PEER_EXPORT Workload *peer_dstar(const Problem &problem)
{
    return new Dstar<solve_lines<1, n>>(problem.scheme);
}

PEER_EXPORT Workload *peer_dstar_by_hand(const Problem &problem)
{
    return new Dstar<solve_transposed>(problem.scheme);
}

} // namespace bench
