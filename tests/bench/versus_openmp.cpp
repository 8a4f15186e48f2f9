// Loops on Yoke's cores, beside OpenMP, Numba and Devito. Prints the first table of speed.sh, and
// after it, on stderr, the intervals and times.
#include "command.hpp"
#include "loops_on_yoke.hpp"
#include "measure.hpp"
#include "race.hpp"
#include "remote.hpp"
#include "science_on_yoke.hpp"
#include "variant.h"
#include "versions.hpp"

extern "C" {
#include "sparse/nas.h"
}

#include <yoke/cluster_codelets.h>
#include <yoke/codelets.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

using namespace bench;

namespace
{

enum Trait {
    app = 1,
    by_hand = 2,     // it has a peer that is tuned by hand
    in_python = 4,   // and peers in peers/python
    hand_target = 8, // the target is against the peer that is tuned by hand
    slow = 16        // one pass outlasts a sample, so there are fewer rounds
};

struct Contest {
    Loop loop;
    int traits;
    std::function<std::unique_ptr<YokeWorkload>()> make_yoke;
    std::string peer = loop.name;
};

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

// Each of these gives a Contest's make_yoke.
template <class Make, class... Arguments> auto on_cores(Make make, Arguments... arguments)
{
    return [=] { return make(start_yoke("cpu"), arguments...); };
}

auto by_name(const char *name)
{
    return [name] { return on_yoke(name, "cpu"); };
}

auto given_problem(std::unique_ptr<YokeWorkload> (*make)(const Problem &))
{
    return [make] { return make(usual_problem()); };
}

std::unique_ptr<YokeWorkload> gemm_with_blas()
{
    static app_variant variant;
    check(app_variant_of_gemm(&variant));
    return gemm_on_yoke(start_yoke("cpu"), gemm::usual_n, &variant.kernel);
}

Contest stream_contest(int power, const char *title, int passes, double target)
{
    return {{formatted("stream-%d", power), title, passes, 1e-9, target},
            0,
            on_cores(stream_on_yoke, int64_t{1} << power),
            formatted("stream_%d", power)};
}

const std::vector<Contest> contests = {
    {jacobi_loop, by_hand | in_python, by_name("jacobi")},
    {helmholtz_loop, app | by_hand | in_python, by_name("helmholtz")},
    {himeno_loop, app | by_hand | in_python, by_name("himeno")},
    {wave_loop, by_hand | in_python, by_name("wave")},
    {{"chain", "Four elementwise loops", 6, 1e-12, 2.0}, by_hand, on_cores(chain_on_yoke, false)},
    {{"discard", "The same with dead temporaries", 6, 1e-12, 0.95},
     by_hand | hand_target,
     on_cores(chain_on_yoke, true)},
    {{"lattice", "Masked D2Q9 lattice 1024²", 20, 1e-4, 0.95}, by_hand, on_cores(lattice_on_yoke)},
    stream_contest(25, "STREAM at 2²⁵, a wait after each kernel", 2, 1.0),
    stream_contest(19, "STREAM at 2¹⁹", 200, 0.9),
    stream_contest(15, "STREAM at 2¹⁵", 2000, 0.7),
    {{"residual", "Jacobi 256², reading each residual", 4000, 1e-9, 0.9},
     in_python,
     on_cores(residual_on_yoke)},
    {{"gemm", "GEMM 1200", 1, 1e-5, 0.95},
     app | by_hand,
     on_cores(gemm_on_yoke, gemm::usual_n, yk_gemm_kernel())},
    {{"gemm-blas", "GEMM 1200 `--blas`", 1, 1e-5, 0.95}, by_hand, gemm_with_blas, "gemm"},
    {kmeans_loop, app | by_hand, by_name("kmeans")},
    {{"cg", "CG, NAS class A", 4, 1e-9, 0.95}, app | by_hand, given_problem(cg_on_yoke)},
    {{"corr", "CORR 3000", 1, 1e-5, 0.95}, app | by_hand | slow, given_problem(corr_on_yoke)},
    {{"gem", "GEM 258,800", 1, 1e-11, 0.95}, app | by_hand | slow, given_problem(gem_on_yoke)},
    {{"advect", "Advection 128³", 50, 1e-11, 0.95},
     app | by_hand,
     on_cores(advect_on_yoke, advect::usual_n, 1)},
    {{"cavity", "Cavity 33³", 6, 1e-9, 0.95}, app | by_hand, given_problem(cavity_on_yoke)},
    {{"dstar", "DSTAR 48³", 6, 1e-10, 0.95}, app | by_hand, given_problem(dstar_on_yoke)},
};

// speed.sh names an interpreter that has both, if it can.
void add_python_peers(Race &race, const std::string &loop)
{
    const char *python = std::getenv("BENCH_PYTHON");
    if (python == nullptr || *python == '\0')
        return;
    for (const char *package : {"numba", "devito"})
        race.add("Python", package,
                 std::make_shared<RemoteWorkload>(std::vector<std::string>{
                     python, "-B", PYTHON_PEERS, package, loop, std::to_string(worker_count())}));
}

Race run_race(const Contest &contest, int rounds)
{
    Race race(contest.loop);
    race.add_openmp("OpenMP", contest.peer, usual_problem());
    if (contest.traits & by_hand)
        race.add_openmp("by hand", contest.peer + "_by_hand", usual_problem());
    if (contest.traits & in_python)
        add_python_peers(race, contest.peer);
    fill_cache(contest.loop, contest.make_yoke);
    race.add("Yoke", "", contest.make_yoke());
    race.run(contest.traits & slow ? (rounds + 1) / 2 : rounds);
    race.compare_results();
    return race;
}

class Table
{
  public:
    explicit Table(int rounds) : rounds_(rounds)
    {
        std::puts("| Loop | Yoke ran | Target | The same loops in OpenMP | OpenMP tuned by hand | "
                  "Numba or Devito |\n|---|---|---|---|---|---|");
    }

    // An app with a hand-written version gets a second row, for its plain body.
    void add(const Contest &contest)
    {
        watch_kernels(false);
        double speed = add_row(contest);
        if ((contest.traits & app) == 0)
            return;
        if (ran_hand_written_version()) {
            watch_kernels(true);
            speed = add_row(contest);
        }
        app_speeds_.push_back(speed);
    }

    void finish() const
    {
        const auto is_app = [](const Contest &contest) { return (contest.traits & app) != 0; };
        const auto apps = std::count_if(contests.begin(), contests.end(), is_app);
        if (apps == static_cast<ptrdiff_t>(app_speeds_.size())) {
            double mean = 1;
            for (const double speed : app_speeds_)
                mean *= std::pow(speed, 1.0 / static_cast<double>(apps));
            std::printf("| The %td apps' geometric mean | body | 1.25 | %s | | |\n", apps,
                        figure_cell(formatted("%.2f", mean), mean >= 1.25).c_str());
        }
        std::fprintf(stderr, "\n%s", details_.c_str());
    }

  private:
    // Returns the speed over that of the same loops.
    double add_row(const Contest &contest)
    {
        const Race race = run_race(contest, rounds_);
        const char *ran = ran_hand_written_version() ? "hand-written" : "body";
        const std::string judged = contest.traits & hand_target ? "by hand" : "OpenMP";
        const auto cell = [&](const std::string &family) -> std::string {
            if (find_best(race.sides(), family) == nullptr)
                return "";
            const double speed = median(race.speeds("Yoke", family));
            return figure_cell(formatted("%.2f", speed),
                               family != judged || speed >= contest.loop.target) +
                   " ";
        };
        std::printf("| %s | %s | %.2f%s | %s| %s| %s|\n", contest.loop.title.c_str(), ran,
                    contest.loop.target, contest.traits & hand_target ? " of fusing by hand" : "",
                    cell("OpenMP").c_str(), cell("by hand").c_str(), cell("Python").c_str());
        details_ += contest.loop.name + ", " + ran + ": " +
                    describe_ratios(race.speeds("Yoke", judged)) + "; " + race.describe_times() +
                    "\n";
        return median(race.speeds("Yoke", "OpenMP"));
    }

    int rounds_;
    std::vector<double> app_speeds_;
    std::string details_;
};

void print_table(const Command &command)
{
    use_fresh_cache();
    Table table(command.pairs);
    std::string failures;
    for (const Contest &contest : contests)
        try {
            if (command.has(contest.loop.name))
                table.add(contest);
        } catch (const std::exception &error) {
            failures += "\n" + contest.loop.name + ": " + error.what();
        }
    table.finish();
    if (!failures.empty())
        throw std::runtime_error(failures);
}

} // namespace

int main(int argc, char **argv)
{
    Command defaults = {9, {}};
    for (const Contest &contest : contests)
        defaults.apps.push_back(contest.loop.name);
    return run_command(argc, argv, defaults, print_table);
}
