// GEMM by OpenBLAS on each of Yoke's cores, beside OpenBLAS on its own threads.
#include "graphs/blas.h"
#include "measure.hpp"
#include "on_yoke.hpp"
#include "peers/field.hpp"
#include "race.hpp"
#include "rows.hpp"
#include "variant.h"

namespace bench
{
namespace
{

class ThreadedBlas : public Workload
{
  public:
    void run(int passes) override
    {
        blas_set_threads(worker_count());
        for (int pass = 0; pass < passes; pass++)
            blas_multiply(n, n, n, gemm::alpha, {a_.data(), n}, {b_.data(), n}, gemm::beta,
                          {c_.data(), n});
        blas_set_threads(1);
    }

    Result result() override
    {
        return {c_.values()};
    }

  private:
    static constexpr int n = gemm::usual_n;
    Field<float> a_{gemm::usual_n * n, 0, gemm::a}, b_{gemm::usual_n * n, 1, gemm::b};
    Field<float> c_{gemm::usual_n * n, 2, gemm::c};
};

} // namespace

void openblas_row(int rounds)
{
    static app_variant variant;
    check(app_variant_of_gemm(&variant));
    const Loop loop = {"gemm", "GEMM 1200 `--blas`", 3, 1e-5, 0.9};
    Race race(loop);
    race.add("OpenBLAS", "", std::make_shared<ThreadedBlas>());
    race.add("Yoke", "", gemm_on_yoke(start_yoke("cpu"), gemm::usual_n, &variant.kernel));
    race.run(rounds);
    race.compare_results();
    const std::vector<double> speeds = race.speeds("Yoke", "OpenBLAS");
    print_row(loop.title, "at least 0.9 of threaded OpenBLAS",
              describe_ratios(speeds) + "; " + race.describe_times(),
              median(speeds) >= loop.target);
}

} // namespace bench
