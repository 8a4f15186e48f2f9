// What runs side by side on a GPU, and what is compiled for it, counted by the stand-in.
#include "stand_in/look_up.hpp"
#include "support/random.hpp"
#include "support/runtime.hpp"
#include "support/variable.hpp"

#include <filesystem>
#include <numeric>
#include <thread>

using test::Runtime;

namespace
{

// clang-format off
YK_KERNEL(blend, (i), ((value, uint32_t, salt), (in, uint32_t, from), (inout, uint32_t, to)), {
    YK_AT(to, i) = 31 * YK_AT(to, i) + YK_AT(from, i) + salt;
})
YK_KERNEL(blend_parts, (i), ((value, uint32_t, salt), (value, int64_t, shift), (in, uint32_t, from), (inout, uint32_t, to)), {
    YK_AT(to, i) = 31 * YK_AT(to, i) + YK_AT(from, i + shift) + salt;
})
YK_KERNEL(add_up, (i), ((in, uint32_t, from), (sum, uint32_t, total)), { total += YK_AT(from, i); })
// clang-format on

constexpr int64_t length = 400;

// Random steps between two arrays, on the GPU and serially.
struct Steps {
    std::vector<uint32_t> values[2], expected[2], total = {0};
    uint32_t expected_total = 0;
    yk_array *arrays[2] = {}, *scalar = nullptr;

    void wrap(Runtime &runtime)
    {
        for (int which = 0; which < 2; which++) {
            values[which].resize(length);
            std::iota(values[which].begin(), values[which].end(), 1000 * which);
            expected[which] = values[which];
            arrays[which] = runtime.wrap(values[which]);
        }
        scalar = runtime.wrap(total);
    }

    void submit(Runtime &runtime, test::Random &random)
    {
        const int64_t count = random.one_in(12) ? 300 : random.between(1, 30);
        const int64_t from = random.between(0, length - count);
        const int64_t to = random.between(0, length - count);
        const int source = random.below(2);
        const auto submit = random.one_in(4) ? yk_task : yk_for;
        if (random.one_in(8)) {
            const yk_arg args[] = {yk_own(arrays[source]), yk_all(scalar)};
            REQUIRE_OK(submit(runtime, &add_up, YK_BOX({from, from + count}), 2, args));
            const uint32_t *first = &expected[source][from];
            expected_total = std::accumulate(first, first + count, 0U);
            return;
        }
        const yk_arg args[] = {yk_all(scalar), yk_int(from - to),
                               YK_MAP(arrays[source], yk_window(0, from - to, from - to)),
                               yk_own(arrays[1 - source])};
        REQUIRE_OK(submit(runtime, &blend_parts, YK_BOX({to, to + count}), 4, args));
        for (int64_t i = 0; i < count; i++)
            expected[1 - source][to + i] =
                31 * expected[1 - source][to + i] + expected[source][from + i] + expected_total;
    }
};

struct FreshCache {
    std::string folder = std::filesystem::temp_directory_path() / "yoke-builds-XXXXXX";
    Variable home{"XDG_CACHE_HOME", mkdtemp(folder.data())}, size{"YOKE_KERNEL_CACHE_BYTES", ""};

    ~FreshCache()
    {
        std::error_code ignored;
        std::filesystem::remove_all(folder, ignored);
    }
};

// Of a runtime that starts on four GPUs, and runs one loop.
int64_t count_compilations()
{
    const int64_t before = counts().compilations;
    std::vector<uint32_t> from(length, 2), to(length, 1);
    Runtime runtime("static", "cuda:4");
    REQUIRE_OK(YK_FOR(runtime, &blend, YK_BOX({0, length}), yk_uint(4), yk_own(runtime.wrap(from)),
                      yk_own(runtime.wrap(to))));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(to == std::vector<uint32_t>(length, 37));
    return counts().compilations - before;
}

} // namespace

TEST_CASE("small kernels that share the streams give the serial result", "[.stand-in]")
{
    const Variable resident("STAND_IN_RESIDENT_THREADS", "128");
    for (uint64_t seed = 0; seed < 20; seed++) {
        CAPTURE(seed);
        Steps steps;
        Runtime runtime("static", "cuda:1");
        steps.wrap(runtime);
        // The repeats come from cached plans.
        for (int repeat = 0; repeat < 5; repeat++) {
            test::Random random(seed);
            for (int step = 0; step < 60; step++)
                steps.submit(runtime, random);
        }
        REQUIRE_OK(yk_wait(runtime));
        CHECK((steps.values[0] == steps.expected[0] && steps.values[1] == steps.expected[1]));
    }
}

TEST_CASE("small independent kernels take several streams, and others one", "[.stand-in]")
{
    const Variable resident("STAND_IN_RESIDENT_THREADS", "128");
    const auto [as_tasks, count, apart, streams] = GENERATE(table<bool, int64_t, int64_t, int>(
        {{false, 20, 20, 4}, {true, 20, 20, 4}, {false, 20, 0, 1}, {false, 300, 300, 1}}));
    CAPTURE(as_tasks, count, apart);
    const auto submit = as_tasks ? yk_task : yk_for;
    std::vector<uint32_t> from(2000, 2), to(2000, 1);
    Runtime runtime("static", "cuda:1");
    yk_array *source = runtime.wrap(from), *target = runtime.wrap(to);
    const auto run_on = [&](int64_t first, int64_t end) {
        const yk_arg args[] = {yk_uint(4), yk_own(source), yk_own(target)};
        REQUIRE_OK(submit(runtime, &blend, YK_BOX({first, end}), 3, args));
    };
    run_on(0, 2000);
    REQUIRE_OK(yk_wait_without_copying(runtime));
    const int64_t before = counts().launches;
    const auto freeze = find<decltype(stand_in_freeze)>("stand_in_freeze");
    freeze(true);
    for (int64_t part = 0; part < 4; part++)
        run_on(part * apart, part * apart + count);
    int64_t most_busy = 0;
    for (int64_t launches = 0, tries = 0; launches < 4 && tries < 30000; tries++) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        const StandInCounts now = counts();
        most_busy = std::max(most_busy, now.most_busy_streams);
        launches = now.launches - before;
    }
    freeze(false);
    REQUIRE_OK(yk_wait(runtime));
    CHECK(most_busy == streams);
}

TEST_CASE("a staged copy has two slices under way", "[.stand-in]")
{
    const Variable unpinned("YOKE_CUDA_PIN", "0");
    constexpr int64_t count = 3000000;
    std::vector<uint32_t> values(count);
    std::iota(values.begin(), values.end(), 7);
    Runtime runtime("static", "cuda:1");
    yk_array *total = runtime.scalar<uint32_t>();
    counts();
    REQUIRE_OK(
        YK_FOR(runtime, &add_up, YK_BOX({0, count}), yk_own(runtime.wrap(values)), yk_all(total)));
    CHECK(test::get<uint32_t>(total) == std::accumulate(values.begin(), values.end(), 0U));
    CHECK(counts().most_pending_events == 4);
}

TEST_CASE("four equal GPUs compile a kernel once, and a later run not at all", "[.stand-in]")
{
    const FreshCache cache;
    const int64_t copier = 1, body = 1, coarsened = 1;
    CHECK(count_compilations() == copier + body);
    CHECK(count_compilations() == 0);
    const Variable always("YOKE_COMPILE", "always");
    CHECK(count_compilations() == coarsened);
    CHECK(count_compilations() == 0);
}

// It ends the process, and so runs alone.
TEST_CASE("a busy kernel gets more code in the background, for which an exit waits", "[.exits]")
{
    static std::vector<uint32_t> from(1 << 16, 2), to(from.size(), 1);
    Runtime runtime("static", "cuda:1");
    yk_array *source = runtime.wrap(from), *target = runtime.wrap(to);
    REQUIRE_OK(yk_kernel_prepare(runtime, &blend));
    setenv("STAND_IN_SLOW_COMPILER", "1", 1);
    for (const int64_t before = counts().compilations; counts().compilations == before;) {
        REQUIRE_OK(YK_FOR(runtime, &blend, YK_BOX({0, int64_t(to.size())}), yk_uint(4),
                          yk_own(source), yk_own(target)));
        REQUIRE_OK(yk_wait_without_copying(runtime));
    }
    std::exit(EXIT_SUCCESS);
}
