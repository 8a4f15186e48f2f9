// A tiled Cholesky factorisation on every core: the `cholesky` app's tasks on Yoke, beside the same
// tiles, BLAS calls and priorities on plain StarPU and on OpenMP tasks.
#include "peers/cholesky.hpp"
#include "command.hpp"
#include "measure.hpp"
#include "on_yoke.hpp"
#include "peers/team.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <stdexcept>

using namespace bench;

namespace
{

constexpr int tuning_rounds = 5;
constexpr double target = 0.97;

struct Side {
    std::string name;
    std::function<double(const TiledMatrix &)> factor; // returns its seconds
    std::vector<double> seconds = {};
};

// The policies that learn start from nothing, and leave nothing in the user's own calibration.
class CalibrationFolder
{
  public:
    CalibrationFolder() : path_(std::filesystem::temp_directory_path() / "yoke-bench-XXXXXX")
    {
        if (mkdtemp(path_.data()) == nullptr)
            throw std::runtime_error("cannot make the folder " + path_);
        setenv("STARPU_PERF_MODEL_DIR", path_.c_str(), 1);
    }

    ~CalibrationFolder()
    {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    CalibrationFolder(const CalibrationFolder &) = delete;
    CalibrationFolder &operator=(const CalibrationFolder &) = delete;

  private:
    std::string path_;
};

class Problem
{
  public:
    Problem()
    {
        expected_.factor_serially();
    }

    void sample(Side &side)
    {
        await_quiet();
        matrix_.assign(original_);
        side.seconds.push_back(side.factor(matrix_));
        matrix_.require_equal(expected_);
    }

  private:
    TiledMatrix original_, expected_, matrix_;
};

double yoke_cholesky(const TiledMatrix &matrix)
{
    const cholesky_tiling &tiling = TiledMatrix::tiling;
    const Runtime runtime = start_yoke("cpu");
    yk_array *array = nullptr;
    check(yk_array_wrap(runtime.get(), &array, matrix.tile(0, 0).first, YK_F64,
                        YK_SHAPE(tiling.count, tiling.count, tiling.size, tiling.size)));
    check(cholesky_prepare(runtime.get()));
    if (yk_device_count(runtime.get()) != Team::size())
        throw std::runtime_error("Yoke and its peers see different numbers of cores");
    return seconds_for([&] {
        check(cholesky_submit(runtime.get(), &tiling, array));
        check(yk_wait(runtime.get()));
    });
}

std::vector<Side> starpu_candidates()
{
    std::vector<Side> sides;
    for (const char *policy : {"lws", "prio", "eager", "dmdas"})
        sides.push_back({std::string("StarPU ") + policy,
                         [policy](const TiledMatrix &m) { return starpu_cholesky(m, policy); }});
    return sides;
}

std::vector<Side> openmp_candidates()
{
    return {{"OpenMP with priorities", [](const auto &m) { return openmp_cholesky(m, true); }},
            {"OpenMP without them", [](const auto &m) { return openmp_cholesky(m, false); }}};
}

// The first round warms up and calibrates. The winner's times are dropped, as they include its
// luck.
Side fastest_of(std::vector<Side> candidates, Problem &problem, int rounds)
{
    for (Side &side : candidates) {
        problem.sample(side);
        side.seconds.clear();
    }
    for (int round = 0; round < rounds; round++)
        for (Side &side : candidates)
            problem.sample(side);
    for (const Side &side : candidates)
        std::printf("%-24s %8.1f\n", side.name.c_str(), 1e3 * median(side.seconds));
    const Side &best =
        *std::min_element(candidates.begin(), candidates.end(), [](const Side &a, const Side &b) {
            return median(a.seconds) < median(b.seconds);
        });
    return {best.name, best.factor};
}

void print_side(const Side &side, const std::string &ratio)
{
    const double seconds = median(side.seconds), flop = std::pow(TiledMatrix::order, 3) / 3;
    std::printf("%-24s %8.1f %7.1f  %s\n", side.name.c_str(), 1e3 * seconds, flop / seconds / 1e9,
                ratio.c_str());
}

void print_peer(const Side &peer, const Side &yoke)
{
    std::vector<double> ratios(peer.seconds.size());
    std::transform(peer.seconds.begin(), peer.seconds.end(), yoke.seconds.begin(), ratios.begin(),
                   std::divides<>());
    print_side(peer, describe_ratios(ratios, target));
}

void compare(const Command &command)
{
    const CalibrationFolder folder;
    setenv("STARPU_SILENT", "1", 1);
    // StarPU 1.3 would else bind its workers outside the process's mask.
    setenv("STARPU_WORKERS_GETBIND", "1", 1);
    // StarPU calibrates again whenever the devices that it lists differ from the last start's.
    setenv("STARPU_OPENCL_ON_CPUS", "0", 1);
    check(blas_load());
    Problem problem;

    const int rounds = std::min(tuning_rounds, command.pairs);
    std::printf("Cholesky %d in tiles of %d, on %d cores, with OpenBLAS's kernels for %s.\n\n"
                "The peers' settings, by the median of %d runs:\n\n%-24s %8s\n",
                TiledMatrix::order, TiledMatrix::size, Team::size(), blas_core_name(), rounds,
                "setting", "ms");
    Side starpu = fastest_of(starpu_candidates(), problem, rounds);
    Side openmp = fastest_of(openmp_candidates(), problem, rounds);
    Side yoke = {"Yoke", yoke_cholesky};
    problem.sample(yoke);
    yoke.seconds.clear();

    for (int pair = 0; pair < command.pairs; pair++) {
        problem.sample(pair % 2 == 0 ? starpu : openmp);
        problem.sample(yoke);
        problem.sample(pair % 2 == 0 ? openmp : starpu);
    }
    std::printf(
        "\nYoke's speed over each peer's: the median of %d pairs of runs in ABBA order, with\n"
        "its 95%% interval. Start-up is not timed. Every factor equals a serial run's.\n\n"
        "%-24s %8s %7s  %s\n",
        command.pairs, "runtime", "ms", "Gflop/s", "ratio");
    print_side(yoke, "");
    print_peer(starpu, yoke);
    print_peer(openmp, yoke);
}

} // namespace

int main(int argc, char **argv)
{
    // OpenMP reads this before `main`, so the program starts again with it set.
    const char *variable = "OMP_MAX_TASK_PRIORITY";
    if (!openmp_honours_priorities()) {
        if (std::getenv(variable) == nullptr && setenv(variable, "1000", 1) == 0)
            execv("/proc/self/exe", argv);
        std::fprintf(stderr, "set %s to 1000\n", variable);
        return EXIT_FAILURE;
    }
    return run_command(argc, argv, {81, {}}, compare);
}
