// NAS CG in five loops to a step, and by hand in three, with each dot product fused into the loop
// before it.
#include "peers/field.hpp"
#include "peers/peers.hpp"

#include <algorithm>
#include <cmath>

namespace bench
{
namespace
{

// The vector loops go by blocks, so that their sums vectorise.
constexpr int64_t block = 500;

template <class Term> double sum_over(int64_t order, Term term)
{
    return parallel_sum<double>(0, (order + block - 1) / block, [=](int64_t at, double &total) {
        const int64_t end = std::min(order, (at + 1) * block);
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t i = at * block; i < end; i++)
            sum += term(i);
        total += sum;
    });
}

template <class Body> void for_each(int64_t order, Body body)
{
#pragma omp parallel for simd schedule(static) firstprivate(body)
    for (int64_t i = 0; i < order; i++)
        body(i);
}

// Four sums hide the latency of an addition.
double row_times(const double *values, const int32_t *columns, int64_t count, const double *p)
{
    double first = 0, second = 0, third = 0, fourth = 0;
    int64_t entry = 0;
    for (; entry + 4 <= count; entry += 4) {
        first += values[entry] * p[columns[entry]];
        second += values[entry + 1] * p[columns[entry + 1]];
        third += values[entry + 2] * p[columns[entry + 2]];
        fourth += values[entry + 3] * p[columns[entry + 3]];
    }
    for (; entry < count; entry++)
        first += values[entry] * p[columns[entry]];
    return (first + second) + (third + fourth);
}

template <bool by_hand> class Cg : public Workload
{
  public:
    explicit Cg(const SparseMatrix &matrix)
        : order_(matrix.order), starts_(order_ + 1, 0, copy_of(matrix.starts)),
          columns_(matrix.starts[order_], 1, copy_of(matrix.columns)),
          values_(matrix.starts[order_], 2, copy_of(matrix.values))
    {
    }

    void run(int passes) override
    {
        for (int pass = 0; pass < passes; pass++)
            solve();
    }

    Result result() override
    {
        return {{overlap_}, x_.values()};
    }

  private:
    void solve()
    {
        double *x = x_.data(), *z = z_.data(), *r = r_.data(), *p = p_.data();
        double rho = sum_over(order_, [=](int64_t i) {
            z[i] = 0;
            r[i] = p[i] = x[i];
            return x[i] * x[i];
        });
        for (int step = 0; step < cg::steps; step++)
            rho = by_hand ? take_fused_step(rho) : take_step(rho);
        overlap_ = sum_over(order_, [=](int64_t i) { return x[i] * z[i]; });
        const double squares = sum_over(order_, [=](int64_t i) { return z[i] * z[i]; });
        const double scale = 1 / std::sqrt(squares);
        for_each(order_, [=](int64_t i) { x[i] = z[i] * scale; });
    }

    // Takes r.r, and returns the new one.
    double take_step(double rho) const
    {
        double *z = z_.data(), *r = r_.data(), *p = p_.data(), *q = q_.data();
        const int64_t *starts = starts_.data();
        const int32_t *columns = columns_.data();
        const double *values = values_.data();
        parallel_for(0, order_, [=](int64_t i) {
            q[i] = row_times(values + starts[i], columns + starts[i], starts[i + 1] - starts[i], p);
        });
        const double curvature = sum_over(order_, [=](int64_t i) { return p[i] * q[i]; });
        for_each(order_, [=, alpha = rho / curvature](int64_t i) {
            z[i] += alpha * p[i];
            r[i] -= alpha * q[i];
        });
        const double new_rho = sum_over(order_, [=](int64_t i) { return r[i] * r[i]; });
        for_each(order_, [=, beta = new_rho / rho](int64_t i) { p[i] = r[i] + beta * p[i]; });
        return new_rho;
    }

    double take_fused_step(double rho) const
    {
        double *z = z_.data(), *r = r_.data(), *p = p_.data(), *q = q_.data();
        const int64_t *starts = starts_.data();
        const int32_t *columns = columns_.data();
        const double *values = values_.data();
        const auto curvature = parallel_sum<double>(0, order_, [=](int64_t i, double &total) {
            q[i] = row_times(values + starts[i], columns + starts[i], starts[i + 1] - starts[i], p);
            total += p[i] * q[i];
        });
        const double new_rho = sum_over(order_, [=, alpha = rho / curvature](int64_t i) {
            z[i] += alpha * p[i];
            r[i] -= alpha * q[i];
            return r[i] * r[i];
        });
        for_each(order_, [=, beta = new_rho / rho](int64_t i) { p[i] = r[i] + beta * p[i]; });
        return new_rho;
    }

    int64_t order_;
    Field<int64_t> starts_;
    Field<int32_t> columns_;
    Field<double> values_;
    Field<double> x_{order_, 3, constant(1.0)}, z_{order_, 4, constant(0.0)};
    Field<double> r_{order_, 5, constant(0.0)}, p_{order_, 6, constant(0.0)};
    Field<double> q_{order_, 7, constant(0.0)};
    double overlap_ = 0;
};

} // namespace

PEER_EXPORT Workload *peer_cg(const Problem &problem)
{
    return new Cg<false>(problem.matrix);
}

PEER_EXPORT Workload *peer_cg_by_hand(const Problem &problem)
{
    return new Cg<true>(problem.matrix);
}

} // namespace bench
