// The `pic` app's current deposit on every core, beside the same deposit under OpenMP.
#include "command.hpp"
#include "irregular/pic_plasma.h"
#include "measure.hpp"
#include "on_yoke.hpp"
#include "peers/team.hpp"
#include "pic_openmp.hpp"
#include "race.hpp"
#include "sides.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <stdexcept>

using namespace bench;

namespace
{

constexpr double target = 0.9;
constexpr int per_cell = 16;
// The particles are then halfway between two of the app's sorts.
constexpr int steps_before = 10;
constexpr double warm_up_seconds = 3;

Plasma mix(pic_plasma &plasma)
{
    for (int step = 0; step < steps_before; step++) {
        check(pic_push(&plasma));
        check(pic_deposit(&plasma));
        check(pic_advance_fields(&plasma));
    }
    const auto side = static_cast<int32_t>(plasma.side[0]);
    const int64_t count = pic_particle_count(&plasma);
    Plasma copy = {{side, side, side}, pic_charge(&plasma), std::vector<pic_particle>(count)};
    check(yk_array_gather(plasma.particles, YK_BOX({0, count}), 0, copy.particles.data()));
    return copy;
}

void require_close(const std::vector<double> &actual, const std::vector<double> &expected)
{
    double largest = 0;
    for (const double value : expected)
        largest = std::max(largest, std::abs(value));
    for (size_t at = 0; at < expected.size(); at++)
        if (!(std::abs(actual[at] - expected[at]) < 1e-10 * largest))
            throw std::runtime_error("Yoke and OpenMP deposit different currents");
}

void race(int side, int passes, int pairs)
{
    const Runtime runtime = start_yoke("cpu");
    if (yk_device_count(runtime.get()) != Team::size())
        throw std::runtime_error("Yoke and its peers see different numbers of cores");
    pic_plasma plasma = {};
    plasma.side[0] = plasma.side[1] = plasma.side[2] = side;
    plasma.per_cell = per_cell;
    check(pic_create(&plasma, runtime.get()));
    const Plasma copy = mix(plasma);
    std::vector<double> by_atomics(size_t{3} * side * side * side), by_copies(by_atomics);

    const auto on_yoke = [&] {
        return seconds_for([&] {
            for (int pass = 0; pass < passes; pass++)
                check(pic_deposit(&plasma));
            check(yk_wait(runtime.get()));
        });
    };
    const auto on_openmp = [&](auto deposit, std::vector<double> *current) {
        return [&, deposit, current] {
            const Team team;
            return seconds_for([&] {
                for (int pass = 0; pass < passes; pass++)
                    deposit(copy, *current);
            });
        };
    };
    Sides sides = {{"OpenMP", "atomic", on_openmp(deposit_with_atomics, &by_atomics)},
                   {"Yoke", "", on_yoke},
                   {"OpenMP", "private copies", on_openmp(deposit_with_copies, &by_copies)}};
    // Yoke compiles and times its variants meanwhile. Advancing the fields then clears the current.
    for (double seconds = 0; seconds < warm_up_seconds;)
        seconds += on_yoke();
    check(pic_advance_fields(&plasma));
    check(yk_wait(runtime.get()));
    take_turns(sides, 1);
    for (Side &each : sides)
        each.figures.clear();
    take_turns(sides, pairs);
    require_close(read<double>(plasma.current), by_atomics);
    require_close(by_copies, by_atomics);

    const auto updates = static_cast<double>(copy.particles.size()) * passes;
    std::printf("\n%d³ cells, %zu particles\n", side, copy.particles.size());
    for (const Side &each : sides)
        std::printf("  %-24s %6.2f ns a particle\n", each.name().c_str(),
                    1e9 * each.typical() / updates);
    std::printf(
        "  Yoke's speed over the faster peer's: %s\n",
        describe_ratios(ratios(best(sides, "OpenMP"), best(sides, "Yoke")), target).c_str());
}

void compare(const Command &command)
{
    use_fresh_cache();
    std::printf("pic's current deposit on %d cores: medians of %d rounds. All currents agree.\n",
                Team::size(), command.pairs);
    race(32, 10, command.pairs);
    race(69, 1, command.pairs);
}

} // namespace

int main(int argc, char **argv)
{
    return run_command(argc, argv, {21, {}}, compare);
}
