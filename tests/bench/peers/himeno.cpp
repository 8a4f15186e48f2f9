// Himeno with swapped buffers in place of the original's copy, and sums in float along a row only.
#include "peers/field.hpp"
#include "peers/peers.hpp"
#include "problems.hpp"

#include <utility>

namespace bench
{
namespace
{

using namespace himeno;

class Himeno : public Workload
{
  public:
    Himeno()
    {
        for (int slot = 0; slot < coefficient_count; slot++)
            fields_.emplace_back(points, slot, constant(coefficients[slot]));
    }

    void run(int passes) override
    {
        for (int pass = 0; pass < passes; pass++) {
            double gosa = 0;
#pragma omp parallel for schedule(static) reduction(+ : gosa)
            for (int64_t i = 1; i < planes - 1; i++)
                for (int64_t j = 1; j < rows - 1; j++)
                    gosa += sweep_row((i * rows + j) * columns);
            gosa_ = gosa;
            std::swap(pressure_, next_);
        }
    }

    Result result() override
    {
        return {{gosa_}, pressure_.values()};
    }

  private:
    float sweep_row(int64_t start) const
    {
        constexpr int64_t i = rows * columns;
        constexpr int64_t j = columns;
        const auto row = [&](int slot) -> const float * { return fields_[slot].data() + start; };
        const float *a0 = row(0), *a1 = row(1), *a2 = row(2), *a3 = row(3);
        const float *b0 = row(4), *b1 = row(5), *b2 = row(6);
        const float *c0 = row(7), *c1 = row(8), *c2 = row(9);
        const float *boundary = row(10), *source = row(11);
        const float *p = pressure_.data() + start;
        float *next = next_.data() + start;

        float squares = 0;
#pragma omp simd reduction(+ : squares)
        for (int64_t k = 1; k < columns - 1; k++) {
            const float total =
                a0[k] * p[k + i] + a1[k] * p[k + j] + a2[k] * p[k + 1] +
                b0[k] * (p[k + i + j] - p[k + i - j] - p[k - i + j] + p[k - i - j]) +
                b1[k] * (p[k + j + 1] - p[k + j - 1] - p[k - j + 1] + p[k - j - 1]) +
                b2[k] * (p[k + i + 1] - p[k + i - 1] - p[k - i + 1] + p[k - i - 1]) +
                c0[k] * p[k - i] + c1[k] * p[k - j] + c2[k] * p[k - 1] + source[k];
            const float residual = (total * a3[k] - p[k]) * boundary[k];
            next[k] = p[k] + omega * residual;
            squares += residual * residual;
        }
        return squares;
    }

    std::vector<Field<float>> fields_;
    Field<float> pressure_{points, coefficient_count, pressure};
    Field<float> next_{points, coefficient_count + 1, pressure};
    double gosa_ = 0;
};

} // namespace

std::unique_ptr<Workload> openmp_himeno()
{
    return std::make_unique<Himeno>();
}

} // namespace bench
