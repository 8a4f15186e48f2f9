// The loop apps on Yoke's CPU workers, beside hand-written versions in the same process. Prints
// rows of speed.sh's table.
#include "command.hpp"
#include "graphs/blas.h"
#include "measure.hpp"
#include "on_yoke.hpp"
#include "peers/field.hpp"
#include "science_on_yoke.hpp"
#include "turns.hpp"
#include "variant.h"

extern "C" {
#include "sparse/nas.h"
}

#include <yoke/cluster_codelets.h>
#include <yoke/codelets.h>

#include <unistd.h>

#include <algorithm>

using namespace bench;

namespace
{

struct Contest {
    std::string app, title;
    std::function<std::unique_ptr<YokeWorkload>(const Problem &)> make_yoke;
    int passes; // in a sample, which should last about a tenth of a second
    // The peers fuse multiplies with adds and Yoke does not, so they round differently.
    double tolerance;
    bool is_long = false; // one pass outlasts a sample, so there are fewer rounds
};

auto scalable(const char *app)
{
    return [app](const Problem &problem) { return on_yoke(app, start_yoke("cpu"), problem.scale); };
}

std::unique_ptr<YokeWorkload> usual_gemm(const Problem & /*problem*/)
{
    return gemm_on_yoke(start_yoke("cpu"), gemm::usual_n, yk_gemm_kernel());
}

std::unique_ptr<YokeWorkload> usual_gemm_with_blas(const Problem & /*problem*/)
{
    static app_variant variant;
    check(app_variant_of_gemm(&variant));
    return gemm_on_yoke(start_yoke("cpu"), gemm::usual_n, &variant.kernel);
}

std::unique_ptr<YokeWorkload> usual_corr(const Problem & /*problem*/)
{
    return corr_on_yoke(yk_corr_correlate_kernel());
}

std::unique_ptr<YokeWorkload> usual_corr_blocked(const Problem & /*problem*/)
{
    static app_variant variant;
    check(app_variant_of_corr(&variant));
    return corr_on_yoke(&variant.kernel);
}

std::unique_ptr<YokeWorkload> usual_advect(const Problem & /*problem*/)
{
    return advect_on_yoke(start_yoke("cpu"), advect::usual_n, 1);
}

const Contest himeno_contest = {"himeno", "himeno M", scalable("himeno"), 8, 2e-3};
const Contest helmholtz_contest = {"helmholtz", "helmholtz 4000", scalable("helmholtz"), 6, 1e-9};
const Contest kmeans_contest = {"kmeans", "kmeans 1,000,000", scalable("kmeans"), 8, 1e-6};
const Contest blas_contest = {"gemm", "gemm 1200 `--blas`", usual_gemm_with_blas, 3, 1e-5};
const Contest blocked_contest = {"corr", "corr 3000 `--blocked`", usual_corr_blocked, 1, 1e-5,
                                 true};
const std::vector<Contest> contests = {
    himeno_contest,
    helmholtz_contest,
    {"gemm", "gemm 1200", usual_gemm, 2, 1e-5},
    kmeans_contest,
    {"cg", "cg, NAS class A", cg_on_yoke, 4, 1e-9},
    {"corr", "corr 3000", usual_corr, 1, 1e-5, true},
    {"gem", "gem 258,800", gem_on_yoke, 1, 1e-11, true},
    {"advect", "advect 128", usual_advect, 50, 1e-11},
    {"cavity", "cavity 33", cavity_on_yoke, 6, 1e-9},
    {"dstar", "dstar 48", dstar_on_yoke, 6, 1e-10},
};

const std::vector<PeerModule> &modules()
{
    static const std::vector<PeerModule> loaded = PeerModule::load("loop_peers");
    return loaded;
}

Problem make_usual_problem()
{
    constexpr int class_a = 2;
    static csr_matrix matrix;
    check(nas_make_matrix(&nas_classes[class_a], &matrix));
    Problem problem = {1, {matrix.order, matrix.starts, matrix.columns, matrix.values}, {}};
    static_assert(dstar::scheme_columns == YK_COMPACT_COLUMNS);
    problem.scheme.resize(dstar::n * YK_COMPACT_COLUMNS);
    check(yk_compact_factorise(dstar::n, 1.0 / dstar::n, true, problem.scheme.data()));
    return problem;
}

const Problem &usual_problem()
{
    static const Problem problem = make_usual_problem();
    return problem;
}

int fewer(int rounds)
{
    return (rounds + 3) / 4;
}

// Yoke comes first.
std::vector<Side> with_openmp(std::unique_ptr<Workload> yoke, const std::string &app)
{
    std::vector<Side> sides;
    sides.push_back({"Yoke", std::move(yoke)});
    for (const PeerModule &module : modules())
        if (module.is_openmp())
            sides.push_back(peer_side(module, app, usual_problem()));
    return sides;
}

std::string describe(const std::vector<double> &ratios, const std::vector<Side> &sides)
{
    std::string text = describe_ratios(ratios) + "; ms a pass:";
    for (const Side &side : sides)
        text += formatted("%s %s %.*f", &side == &sides.front() ? "" : ",", side.name.c_str(),
                          median(side.seconds) < 0.01 ? 2 : 1, 1e3 * median(side.seconds));
    return text;
}

// ---- The rows ----

void against_openmp(const Contest &contest, int rounds)
{
    std::vector<Side> sides = with_openmp(contest.make_yoke(usual_problem()), contest.app);
    if (!modules().back().is_openmp())
        sides.push_back(peer_side(modules().back(), contest.app, usual_problem()));
    take_turns(sides, contest.passes, contest.is_long ? fewer(rounds) : rounds);
    require_agreement(sides, contest.tolerance);
    const std::vector<double> ratios = speed_ratios(sides[0], fastest_openmp(sides));
    print_row(contest.title, "at least 0.97 of OpenMP", describe(ratios, sides),
              median(ratios) >= 0.97);
}

// STREAM counts the bytes that the loop names, and not the read that precedes a write. So do both.
void against_triad(int rounds)
{
    constexpr double himeno_bytes =
        56.0 * (himeno::planes - 2) * (himeno::rows - 2) * (himeno::columns - 2);
    constexpr double triad_bytes = 24.0 * triad::n;
    std::vector<Side> sides = with_openmp(on_yoke("himeno", "cpu"), "triad");
    take_turns(sides, 4, rounds);
    const Side &peer = fastest_openmp(sides);
    require_agreement(peer.workload->result(), {std::vector<double>(triad::n, 7)}, 0);
    std::vector<double> ratios = speed_ratios(sides[0], peer);
    for (double &ratio : ratios)
        ratio *= himeno_bytes / triad_bytes;
    print_row("himeno M, at 56 B a point", "at least 0.75 of STREAM triad",
              describe_ratios(ratios) + formatted("; GB/s: Yoke %.1f, triad %.1f",
                                                  himeno_bytes / median(sides[0].seconds) / 1e9,
                                                  triad_bytes / median(peer.seconds) / 1e9),
              median(ratios) >= 0.75);
}

std::vector<double> field_after(std::unique_ptr<Workload> helmholtz, int sweeps)
{
    helmholtz->run(sweeps);
    return helmholtz->result().back();
}

// Only `auto` tiles.
void tiled_across_sweeps(int rounds)
{
    constexpr int sweeps = 100;
    const std::vector<double> untiled = field_after(on_yoke("helmholtz", "cpu", "static"), sweeps);
    const bool same_bits = field_after(on_yoke("helmholtz", "cpu"), sweeps) == untiled;

    std::vector<Side> sides = with_openmp(on_yoke("helmholtz", "cpu"), "helmholtz");
    take_turns(sides, sweeps, fewer(rounds));
    require_agreement(sides, helmholtz_contest.tolerance);
    const std::vector<double> ratios = speed_ratios(sides[0], fastest_openmp(sides));
    print_row("helmholtz 4000, 100 sweeps, tiled across sweeps",
              "at least 1.8 times OpenMP, with the untiled bits",
              describe(ratios, sides) + (same_bits ? "; the same bits" : "; OTHER BITS"),
              same_bits && median(ratios) >= 1.8);
}

class ThreadedBlas : public Workload
{
  public:
    explicit ThreadedBlas(int threads) : threads_(threads)
    {
    }

    void run(int passes) override
    {
        blas_set_threads(threads_);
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
    int threads_;
    Field<float> a_{gemm::usual_n * n, 0, gemm::a}, b_{gemm::usual_n * n, 1, gemm::b};
    Field<float> c_{gemm::usual_n * n, 2, gemm::c};
};

void against_openblas(int rounds)
{
    auto yoke = blas_contest.make_yoke(usual_problem());
    const int cores = yk_device_count(yoke->runtime());
    std::vector<Side> sides;
    sides.push_back({"Yoke", std::move(yoke)});
    sides.push_back({"OpenBLAS", std::make_unique<ThreadedBlas>(cores)});
    take_turns(sides, blas_contest.passes, rounds);
    require_agreement(sides, blas_contest.tolerance);
    const std::vector<double> ratios = speed_ratios(sides[0], sides[1]);
    print_row(blas_contest.title, "at least 0.9 of threaded OpenBLAS", describe(ratios, sides),
              median(ratios) >= 0.9);
}

const PeerModule &faster_compiler(const Contest &contest)
{
    std::vector<Side> sides = with_openmp(contest.make_yoke(usual_problem()), contest.app);
    take_turns(sides, contest.passes / 2, 5);
    return *fastest_openmp(sides).module;
}

// With one peer, since each takes up to 4 GB.
void ten_times_larger(const Contest &contest, int rounds)
{
    const std::string title = contest.app + ", ten times the usual size";
    const char *target = "time within 1.2 of OpenMP's";
    if (sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) < (int64_t{14} << 30)) {
        print_row(title, target, "not run: it needs 14 GB of memory", false);
        return;
    }
    const PeerModule &module = faster_compiler(contest);
    const Problem problem = {large_scale, {}, {}};
    std::vector<Side> sides;
    sides.push_back({"Yoke", contest.make_yoke(problem)});
    sides.push_back(peer_side(module, contest.app, problem));
    take_turns(sides, 2, fewer(rounds));
    require_agreement(sides, contest.tolerance);
    const std::vector<double> time_ratios = speed_ratios(sides[1], sides[0]);
    print_row(title, target, describe(time_ratios, sides), median(time_ratios) <= 1.2);
}

struct Row {
    std::string name;
    std::function<void(int rounds)> print;
};

std::vector<Row> all_rows()
{
    std::vector<Row> rows;
    const auto add = [&](std::string name, auto print, const Contest &contest) {
        rows.push_back(
            {std::move(name), [print, &contest](int rounds) { print(contest, rounds); }});
    };
    for (const Contest &contest : contests)
        add(contest.app, against_openmp, contest);
    add("corr-blocked", against_openmp, blocked_contest);
    add("gemm-blas", against_openmp, blas_contest);
    rows.push_back({"openblas", against_openblas});
    rows.push_back({"bandwidth", against_triad});
    rows.push_back({"tiled", tiled_across_sweeps});
    for (const Contest *contest : {&himeno_contest, &helmholtz_contest, &kmeans_contest})
        add(contest->app + "-large", ten_times_larger, *contest);
    return rows;
}

void print_rows(const Command &command)
{
    for (const Row &row : all_rows())
        if (std::count(command.apps.begin(), command.apps.end(), row.name) > 0)
            row.print(command.pairs);
}

} // namespace

int main(int argc, char **argv)
{
    Command defaults = {25, {}};
    for (const Row &row : all_rows())
        defaults.apps.push_back(row.name);
    return run_command(argc, argv, defaults, print_rows);
}
