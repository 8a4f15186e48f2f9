// yk_sort on every core, beside the same radix sort under OpenMP, in the best of three forms.
#include "command.hpp"
#include "measure.hpp"
#include "on_yoke.hpp"
#include "peers/team.hpp"
#include "sides.hpp"
#include "sort_openmp.hpp"

#include <cstdio>
#include <random>
#include <stdexcept>

using namespace bench;

namespace
{

constexpr double target = 0.9;
constexpr int64_t usual_count = 1 << 22; // the app's

// Every side sorts created arrays, so all have huge pages alike.
class Columns
{
  public:
    Columns(yk_runtime *runtime, int64_t count)
    {
        check(yk_array_create(runtime, &keys, YK_U64, YK_SHAPE(count)));
        check(yk_array_create(runtime, &values, YK_U32, YK_SHAPE(count)));
    }

    Pairs acquire()
    {
        check(yk_array_acquire(keys, nullptr, YK_INOUT, &key_view_));
        check(yk_array_acquire(values, nullptr, YK_INOUT, &value_view_));
        return {&YK_VIEW_AT(uint64_t, key_view_, 0), &YK_VIEW_AT(uint32_t, value_view_, 0)};
    }

    void release()
    {
        check(yk_array_release(keys, &key_view_));
        check(yk_array_release(values, &value_view_));
    }

    yk_array *keys = nullptr, *values = nullptr;

  private:
    yk_view key_view_{}, value_view_{};
};

void fill(Pairs pairs, const std::vector<uint64_t> &input)
{
    for (size_t i = 0; i < input.size(); i++) {
        pairs.keys[i] = input[i];
        pairs.values[i] = static_cast<uint32_t>(i);
    }
}

void verify(Pairs pairs, const std::vector<uint64_t> &input)
{
    for (size_t i = 0; i < input.size(); i++)
        if (pairs.keys[i] != input.at(pairs.values[i]) ||
            (i > 0 && std::pair(pairs.keys[i], pairs.values[i]) <=
                          std::pair(pairs.keys[i - 1], pairs.values[i - 1])))
            throw std::runtime_error("a pair is not in its place");
}

void race(int64_t count, int rounds)
{
    std::vector<uint64_t> input(count);
    std::mt19937_64 random(count); // NOLINT(cert-msc32-c,cert-msc51-cpp)
    for (uint64_t &key : input)
        key = random();
    const Runtime runtime = start_yoke("cpu");
    Columns columns(runtime.get(), count), spare_columns(runtime.get(), count);
    const Pairs spare = spare_columns.acquire();
    const auto on_yoke = [&] {
        fill(columns.acquire(), input);
        columns.release();
        const double seconds = seconds_for([&] {
            check(yk_sort(columns.keys, YK_ARRAYS(columns.values)));
            check(yk_wait(runtime.get()));
        });
        verify(columns.acquire(), input);
        columns.release();
        return seconds;
    };
    const auto on_openmp = [&](Stores stores) {
        const Pairs pairs = columns.acquire();
        fill(pairs, input);
        const Team team;
        const double seconds = seconds_for([&] { sort_with_openmp(count, pairs, spare, stores); });
        verify(pairs, input);
        columns.release();
        return seconds;
    };
    Sides sides = {{"Yoke", "", on_yoke},
                   {"OpenMP", "streamed", [&] { return on_openmp(Stores::streamed); }},
                   {"OpenMP", "prefetched", [&] { return on_openmp(Stores::prefetched); }},
                   {"OpenMP", "plain", [&] { return on_openmp(Stores::plain); }}};
    take_turns(sides, 1);
    for (Side &side : sides)
        side.figures.clear();
    take_turns(sides, rounds);
    spare_columns.release();

    const Side &peer = best(sides, "OpenMP"), &yoke = best(sides, "Yoke");
    std::printf("\n%lld keys: Yoke takes %.1f ms, and OpenMP %.1f ms with %s stores\n"
                "  speed over OpenMP's: %s\n",
                static_cast<long long>(count), 1e3 * yoke.typical(), 1e3 * peer.typical(),
                peer.variant.c_str(), describe_ratios(ratios(peer, yoke), target).c_str());
}

void compare(const Command &command)
{
    std::printf("A radix sort of 64-bit keys with 32-bit values, on %d cores: the medians of %d "
                "rounds,\nwith a 95%% interval.\n",
                Team::size(), command.pairs);
    if (command.has("usual"))
        race(usual_count, command.pairs);
    if (command.has("large"))
        race(10 * usual_count, command.pairs);
}

} // namespace

int main(int argc, char **argv)
{
    return run_command(argc, argv, {11, {"usual", "large"}}, compare);
}
