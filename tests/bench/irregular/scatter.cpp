// The permutation y[to[i]] = x[i] on every core, beside the same loop under OpenMP.
#include "command.hpp"
#include "measure.hpp"
#include "on_yoke.hpp"
#include "peers/team.hpp"
#include "scatter_openmp.hpp"
#include "sides.hpp"

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <random>
#include <stdexcept>

// clang-format off
YK_KERNEL(permute, (i), ((in, int32_t, to), (in, double, x), (out, double, y)), {
    YK_AT(y, YK_AT(to, i)) = YK_AT(x, i);
})
// clang-format on

using namespace bench;

namespace
{

constexpr double target = 0.9;
constexpr int64_t count = 1 << 22;
constexpr int passes = 20;

// Every side works on the same memory.
struct Problem {
    std::vector<int32_t> to = std::vector<int32_t>(count);
    std::vector<double> x = std::vector<double>(count), y = x;

    // Shuffles blocks of that length.
    explicit Problem(int64_t block)
    {
        std::mt19937_64 random(block); // NOLINT(cert-msc32-c,cert-msc51-cpp)
        std::iota(to.begin(), to.end(), 0);
        std::iota(x.begin(), x.end(), 1.0);
        for (auto first = to.begin(); first < to.end(); first += block)
            std::shuffle(first, first + block, random);
    }

    double sample(const std::function<void()> &run_passes)
    {
        std::fill(y.begin(), y.end(), 0.0);
        const double seconds = seconds_for(run_passes) / passes;
        for (int64_t i = 0; i < count; i++)
            if (y[to[i]] != x[i])
                throw std::runtime_error("an element is not in its place");
        return seconds;
    }
};

void race(const char *title, int64_t block, int pairs)
{
    Problem problem(block);
    const Runtime runtime = start_yoke("cpu");
    yk_array *to = nullptr, *x = nullptr, *y = nullptr;
    check(yk_array_wrap(runtime.get(), &to, problem.to.data(), YK_I32, YK_SHAPE(count)));
    check(yk_array_wrap(runtime.get(), &x, problem.x.data(), YK_F64, YK_SHAPE(count)));
    check(yk_array_wrap(runtime.get(), &y, problem.y.data(), YK_F64, YK_SHAPE(count)));
    // The wait returns the index, so each sample inspects it again.
    const auto on_yoke = [&](yk_arg written) {
        return problem.sample([&] {
            for (int pass = 0; pass < passes; pass++)
                check(YK_FOR(runtime.get(), &permute, YK_BOX({0, count}), yk_own(to), yk_own(x),
                             written));
            check(yk_wait(runtime.get()));
        });
    };
    const auto on_openmp = [&] {
        const Team team;
        return problem.sample([&] {
            for (int pass = 0; pass < passes; pass++)
                scatter_with_openmp(count, problem.to.data(), problem.x.data(), problem.y.data());
        });
    };
    Sides sides = {{"yk_distinct", "", [&] { return on_yoke(yk_distinct(yk_all(y))); }},
                   {"OpenMP", "", on_openmp},
                   {"YK_INDEXED", "", [&] { return on_yoke(YK_INDEXED(y, to)); }}};
    take_turns(sides, 2);
    for (Side &side : sides)
        side.figures.clear();
    take_turns(sides, pairs);

    std::printf("\n%s: OpenMP takes %.3f ms\n", title, 1e3 * best(sides, "OpenMP").typical());
    for (const char *family : {"yk_distinct", "YK_INDEXED"}) {
        const std::vector<double> speeds = ratios(best(sides, "OpenMP"), best(sides, family));
        std::printf("  %-12s speed over OpenMP's: %s\n", family,
                    describe_ratios(speeds, target).c_str());
    }
}

void compare(const Command &command)
{
    std::printf("A permutation of 2^22 doubles, %d times and then a wait, on %d cores: the medians "
                "of %d\nrounds, with a 95%% interval.\n",
                passes, Team::size(), command.pairs);
    if (command.has("near"))
        race("Nearly sorted", 256, command.pairs);
    if (command.has("random"))
        race("Random", count, command.pairs);
}

} // namespace

int main(int argc, char **argv)
{
    return run_command(argc, argv, {21, {"near", "random"}}, compare);
}
