#include "elements/kernels.h"
#include "support/random.hpp"
#include "support/runtime.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

using test::Random;
using test::Runtime;

namespace
{

constexpr int64_t count = 20011;

std::vector<int32_t> random_keys(int bins)
{
    Random random(3);
    std::vector<int32_t> keys(count);
    std::generate(keys.begin(), keys.end(),
                  [&] { return random.one_in(4) ? 5 : random.below(bins); });
    return keys;
}

struct Tallies {
    explicit Tallies(int bins)
        : counts(bins, 7), masses(bins, 0.5F), least(bins, -3), most(bins, 90)
    {
    }

    void add(int64_t i, int32_t key, double weight)
    {
        counts[key]--;
        masses[key] += float(weight);
        if (i % 3 != 0)
            least[key] = std::min(least[key], weight);
        else
            most[key] = std::max(most[key], uint8_t(i % 251));
    }

    std::vector<int16_t> counts;
    std::vector<float> masses;
    std::vector<double> least;
    std::vector<uint8_t> most;
};

} // namespace

// Cores take private copies of a small target, and share a large one.
TEST_CASE("atomics combine with the old values")
{
    const int bins = GENERATE(64, 1 << 19);
    std::vector<int32_t> keys = random_keys(bins);
    std::vector<double> weights(count);
    Random random(4);
    std::generate(weights.begin(), weights.end(),
                  [&] { return double(random.between(-40, 90)) / 4; });
    Tallies got(bins), expected(bins);
    Runtime runtime;
    const yk_arg args[] = {yk_own(runtime.wrap(keys)),
                           yk_own(runtime.wrap(weights)),
                           yk_all(runtime.wrap(got.counts, YK_SHAPE(bins / 8, 8))),
                           yk_all(runtime.wrap(got.masses)),
                           yk_all(runtime.wrap(got.least)),
                           yk_all(runtime.wrap(got.most))};
    for (int pass = 0; pass < 3; pass++) {
        REQUIRE_OK(yk_for(runtime, tally_kernel, YK_BOX({0, count}), 6, args));
        for (int64_t i = 0; i < count; i++)
            expected.add(i, keys[i], weights[i]);
    }
    REQUIRE_OK(yk_wait(runtime));
    CHECK((got.counts == expected.counts));
    CHECK((got.masses == expected.masses));
    CHECK((got.least == expected.least));
    CHECK((got.most == expected.most));
}

TEST_CASE("fetch_add hands out each slot once")
{
    constexpr int bins = 37;
    constexpr uint64_t first = uint64_t(1) << 40;
    std::vector<int32_t> keys = random_keys(bins), fill(bins, 2), slots(count);
    std::vector<uint64_t> total = {first}, starts(count);
    Runtime runtime;
    REQUIRE_OK(YK_FOR(runtime, take_slots_kernel, YK_BOX({0, count}), yk_own(runtime.wrap(keys)),
                      yk_all(runtime.wrap(fill)), yk_all(runtime.wrap(total)),
                      yk_own(runtime.wrap(slots)), yk_own(runtime.wrap(starts))));
    REQUIRE_OK(yk_wait(runtime));
    std::vector<int64_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(),
              [&](int64_t a, int64_t b) { return slots[a] < slots[b]; });
    std::vector<int32_t> next(bins, 2);
    CHECK(std::all_of(order.begin(), order.end(),
                      [&](int64_t i) { return slots[i] == next[keys[i]]++; }));
    CHECK(fill == next);
    std::sort(order.begin(), order.end(),
              [&](int64_t a, int64_t b) { return starts[a] < starts[b]; });
    uint64_t end = first;
    CHECK(std::all_of(order.begin(), order.end(), [&](int64_t i) {
        return starts[i] == std::exchange(end, end + uint64_t(keys[i]) + 1);
    }));
    CHECK(total[0] == end);
}
