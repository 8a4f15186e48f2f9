// The runtime's promises: asynchrony, host memory, failures, and manners as a guest.
#include "support/runtime.hpp"

#include <malloc.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <numeric>
#include <thread>

using test::get;
using test::Runtime;

namespace
{

std::atomic<bool> gate_open;
std::atomic<int64_t> gated_iterations;

yk_status wait_at_gate(const yk_launch *launch)
{
    while (!gate_open)
        std::this_thread::yield();
    gated_iterations += yk_box_volume(&launch->range);
    return YK_OK;
}

yk_status fail_on_13(const yk_launch *launch)
{
    const yk_span span = launch->range.axis[0];
    return span.begin <= 13 && 13 < span.end ? yk_fail(YK_ERROR_KERNEL, "unlucky") : YK_OK;
}

// clang-format off
YK_NATIVE_KERNEL(gated, (i), ((inout, int32_t, x)), ((cpu, wait_at_gate)))
YK_NATIVE_KERNEL(unlucky, (i), ((inout, int32_t, x)), ((cpu, fail_on_13)))
YK_KERNEL(triple, (i), ((inout, int32_t, x), (sum, int64_t, total)), {
    YK_AT(x, i) = YK_AT(x, i) * 3 % 1009;
    total += YK_AT(x, i);
})
// clang-format on

uint64_t bytes_moved(yk_runtime *runtime)
{
    uint64_t bytes = 0;
    for (int device = 0; device < yk_device_count(runtime); device++)
        bytes += yk_device_usage(runtime, device)->bytes_moved;
    yk_usage_reset(runtime);
    return bytes;
}

std::vector<int32_t> counting(int count, int32_t factor = 1)
{
    std::vector<int32_t> values(count);
    for (int i = 0; i < count; i++)
        values[i] = (i + 1) * factor % 1009;
    return values;
}

} // namespace

// If a call blocked, or work needed the caller, this would hang and time out.
TEST_CASE(
    "submission does not wait, a scalar waits for itself alone, and work needs no further call",
    "[cpu]")
{
    std::vector<int32_t> a(64), b = counting(64);
    Runtime runtime("static", "cpu:2");
    yk_array *held = runtime.wrap(a), *total = runtime.scalar<int64_t>();
    gate_open = false;
    gated_iterations = 0;
    REQUIRE_OK(YK_FOR(runtime, &triple, YK_BOX({0, 64}), yk_own(runtime.wrap(b)), yk_all(total)));
    for (int pass = 0; pass < 3; pass++)
        REQUIRE_OK(YK_FOR(runtime, &gated, YK_BOX({0, 64}), yk_own(held)));
    CHECK(get<int64_t>(total) == 3 * 64 * 65 / 2);
    CHECK(gated_iterations == 0);
    gate_open = true;
    while (gated_iterations < 3 * 64)
        std::this_thread::yield();
}

TEST_CASE("a kernel's failure cancels what follows, and comes back from the next wait, once",
          "[cpu]")
{
    std::vector<int32_t> x = counting(50);
    Runtime runtime("static", "cpu:1");
    yk_array *array = runtime.wrap(x), *total = runtime.scalar<int64_t>();
    REQUIRE_OK(YK_FOR(runtime, &unlucky, YK_BOX({0, 50}), yk_own(array)));
    REQUIRE_OK(YK_FOR(runtime, &triple, YK_BOX({0, 50}), yk_own(array), yk_all(total)));
    int64_t value = 0;
    // Few check a destructor's status, so it does not count as that wait.
    CHECK(yk_array_destroy(array) == YK_ERROR_KERNEL);
    array = runtime.wrap(x);
    CHECK((GENERATE(true, false) ? yk_wait(runtime) : yk_scalar_get(total, &value)) ==
          YK_ERROR_KERNEL);
    CHECK_THAT(yk_error_message(),
               Mentions("kernel 'unlucky' failed over [0, 50) on cpu0: unlucky"));
    CHECK(x == counting(50));
    REQUIRE_OK(YK_FOR(runtime, &triple, YK_BOX({0, 50}), yk_own(array), yk_all(total)));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(x == counting(50, 3));
}

TEST_CASE("a persistent array stays on its device across waits, and comes home at shutdown",
          "[opencl]")
{
    constexpr uint64_t array_bytes = 500 * sizeof(int32_t);
    std::vector<int32_t> x = counting(500);
    {
        Runtime runtime("static", "opencl:1");
        yk_array *array = runtime.wrap(x), *total = runtime.scalar<int64_t>();
        // The partial sums are a few bytes more.
        const auto arrays_moved = [&] {
            REQUIRE_OK(YK_FOR(runtime, &triple, YK_BOX({0, 500}), yk_own(array), yk_all(total)));
            REQUIRE_OK(yk_wait(runtime));
            return bytes_moved(runtime) / array_bytes;
        };
        CHECK(arrays_moved() == 2);
        CHECK(arrays_moved() == 2);
        REQUIRE_OK(yk_array_set_persistent(array, true));
        CHECK(arrays_moved() == 1);
        CHECK(arrays_moved() == 0);
        CHECK(x == counting(500, 9));
    }
    CHECK(x == counting(500, 81));
}

namespace
{

std::atomic<int64_t> gated_index, long_iterations;

// Each chunk takes too long to count as short. The one that has `gated_index` waits at the gate.
yk_status count_slowly(const yk_launch *launch)
{
    const yk_span span = launch->range.axis[0];
    while (span.begin <= gated_index && gated_index < span.end && !gate_open)
        std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::microseconds(300));
    for (int64_t i = span.begin; i < span.end; i++)
        static_cast<int32_t *>(launch->views[0].data)[launch->views[0].offset + i]++;
    long_iterations += span.end - span.begin;
    return YK_OK;
}

// clang-format off
YK_NATIVE_KERNEL(slow_count, (i), ((inout, int32_t, x)), ((cpu, count_slowly)))
YK_KERNEL(mix, (i), ((in, int32_t, x), (out, int32_t, y), (value, int64_t, last), (sum, int64_t, total)), {
    YK_AT(y, i) = (int32_t)((YK_AT(x, i - 1) + 2 * YK_AT(x, i + 1) + last) % 1009);
    total += YK_AT(y, i);
})
// clang-format on

} // namespace

// If the caller kept its core's chunk, or ran one that it does not need, this would hang and time
// out.
TEST_CASE("a caller that has helped with a long loop may leave, or wait for a part", "[cpu]")
{
    const int64_t needed = GENERATE(0, 99);
    std::vector<int32_t> x = counting(101), expected = x;
    Runtime runtime("static", "cpu:2");
    yk_array *array = runtime.wrap(x);
    int64_t iterations = long_iterations = 0;
    const auto submit = [&](int count) {
        REQUIRE_OK(YK_FOR(runtime, &slow_count, YK_BOX({0, count}), yk_own(array)));
        iterations += count;
        for (int i = 0; i < count; i++)
            expected[i]++;
    };
    const auto wait_after_each = [&] {
        for (int pass = 0; pass < 40; pass++) {
            submit(100);
            REQUIRE_OK(yk_wait(runtime));
        }
    };
    gated_index = -1;
    wait_after_each();
    submit(100);
    while (long_iterations < iterations)
        std::this_thread::sleep_for(std::chrono::microseconds(300));

    wait_after_each();
    gated_index = 99 - needed;
    gate_open = false;
    submit(101);
    REQUIRE_OK(yk_wait_for_box(array, YK_BOX({needed, needed + 1})));
    CHECK(x[needed] == expected[needed]);
    gate_open = true;
    REQUIRE_OK(yk_wait(runtime));
    CHECK(x == expected);
}

TEST_CASE("short loops that pass on a sum match a serial run, on two cores and on four", "[cpu]")
{
    const int count = 1000, passes_per_read = GENERATE(1, 7);
    std::vector<int32_t> x[2] = {counting(count, 7), counting(count, 11)}, serial[2] = {x[0], x[1]};
    Runtime runtime("static", GENERATE("cpu:2", "cpu:4"));
    yk_array *arrays[2] = {runtime.wrap(x[0]), runtime.wrap(x[1])};
    yk_array *totals[2] = {runtime.scalar<int64_t>(), runtime.scalar<int64_t>()};
    int64_t total = 0;
    for (int pass = 0; pass < 140; pass++) {
        const int from = pass % 2, to = 1 - from;
        REQUIRE_OK(YK_FOR(runtime, &mix, YK_BOX({1, count - 1}), yk_halo(arrays[from], 1),
                          yk_own(arrays[to]), yk_all(totals[from]), yk_all(totals[to])));
        for (int i = 1; i < count - 1; i++)
            serial[to][i] = int32_t((serial[from][i - 1] + 2 * serial[from][i + 1] + total) % 1009);
        total = std::accumulate(serial[to].begin() + 1, serial[to].end() - 1, int64_t(0));
        if (pass % passes_per_read == 0)
            REQUIRE(get<int64_t>(totals[to]) == total);
    }
    REQUIRE_OK(yk_wait(runtime));
    CHECK((x[0] == serial[0] && x[1] == serial[1]));
}

TEST_CASE("a loop can be held to some of the devices")
{
    std::vector<int32_t> x = counting(90);
    Runtime runtime;
    const std::string first =
        std::string(yk_device_kind_name(yk_device_describe(runtime, 0)->kind)) + ":1";
    REQUIRE_OK(YK_FOR(runtime, &triple, YK_BOX({0, 90}), yk_own(runtime.wrap(x)),
                      yk_all(runtime.scalar<int64_t>()), yk_devices(first.c_str())));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(yk_device_usage(runtime, 0)->iterations == 90);
    CHECK(yk_device_usage(runtime, 0)->launches == 1);
}

TEST_CASE("memory stays flat over many passes")
{
    std::vector<int32_t> x = counting(300);
    Runtime runtime("static");
    yk_array *array = runtime.wrap(x), *total = runtime.scalar<int64_t>();
    const auto heap_after = [&](int passes) {
        // With a wait after each, the windows and so the cached plans do not depend on timing.
        for (int pass = 0; pass < passes; pass++) {
            REQUIRE_OK(YK_FOR(runtime, &triple, YK_BOX({pass % 7, 300 - pass % 11}), yk_own(array),
                              yk_all(total)));
            REQUIRE_OK(yk_wait(runtime));
        }
        return mallinfo2().uordblks;
    };
    const size_t warm = heap_after(500);
    // A leak of the smallest block in every pass would be 160 kB.
    CHECK(heap_after(5000) < warm + 100000);
}

TEST_CASE("signal handlers, the environment and the caller's binding stay as they were")
{
    const auto snapshot = [] {
        std::string state;
        for (int number = 1; number < 32; number++) {
            struct sigaction action = {};
            sigaction(number, nullptr, &action);
            state += std::to_string(reinterpret_cast<uintptr_t>(action.sa_handler)) + " ";
        }
        for (char **variable = environ; *variable != nullptr; variable++)
            state += *variable;
        cpu_set_t cores;
        REQUIRE(sched_getaffinity(0, sizeof cores, &cores) == 0);
        return state + std::to_string(CPU_COUNT(&cores));
    };
    std::vector<int32_t> x = counting(90);
    const std::string before = snapshot();
    Runtime runtime;
    REQUIRE_OK(YK_FOR(runtime, &triple, YK_BOX({0, 90}), yk_own(runtime.wrap(x)),
                      yk_all(runtime.scalar<int64_t>())));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(snapshot() == before);
}

TEST_CASE("the survey says when StarPU cannot drive every core", "[cpu]")
{
    const auto first_note = [](const char *machine) {
        setenv("HWLOC_SYNTHETIC", machine, 1);
        yk_survey *survey = nullptr;
        REQUIRE_OK(yk_survey_create(&survey));
        unsetenv("HWLOC_SYNTHETIC");
        std::string note = yk_survey_note(survey, 0) != nullptr ? yk_survey_note(survey, 0) : "";
        yk_survey_destroy(survey);
        return note;
    };
    CHECK_THAT(first_note("pack:8 core:128 pu:1"), Mentions("cores, and the machine has 1024"));
    CHECK_THAT(first_note("core:1 pu:2"), !Mentions("cores"));
}

namespace
{

// clang-format off
YK_KERNEL(moments, (i, j), ((in, float, x), (sum, float, total), (array_sum, double, bins)), {
    total += YK_AT(x, i, j) * YK_AT(x, i, j - 1);
    YK_REDUCE_AT(bins, ((i + j) % 5), 1 / (double)YK_AT(x, i, j));
})
// clang-format on

// The sum and the bins, under each scheduler and split that `devices` allow.
std::vector<std::vector<double>> moments_by_split(const std::string &devices, bool reproducible,
                                                  int rows)
{
    constexpr int columns = 700;
    std::vector<float> values(size_t(rows) * columns);
    for (size_t index = 0; index < values.size(); index++)
        values[index] = float(index * 7919 % 1013) / 3 - 160.1F;
    std::vector<double> bins(5);
    yk_config config = YK_CONFIG_INIT;
    config.devices = devices.c_str();
    config.reproducible = reproducible;
    Runtime runtime(config);
    yk_array *x = runtime.wrap(values, YK_SHAPE(rows, columns)), *total = runtime.scalar<float>(),
             *binned = runtime.wrap(bins);
    REQUIRE_OK(yk_array_set_periodic(x, 1));
    std::vector<std::vector<double>> results;
    for (const char *scheduler : {"static", "auto", "auto", "lp-split", "ws"})
        for (const int axis : {0, 1}) {
            REQUIRE_OK(YK_FOR(runtime, &moments, YK_BOX({0, rows}, {0, columns}),
                              YK_MAP(x, yk_follow(0), yk_window(1, -1, 0)), yk_all(total),
                              yk_all(binned), yk_sched(scheduler), yk_split_axis(axis)));
            REQUIRE_OK(yk_wait(runtime));
            results.push_back(bins);
            results.back().push_back(get<float>(total));
        }
    return results;
}

} // namespace

TEST_CASE("reproducible reductions have the same bits for any split and number of workers")
{
    const int rows = GENERATE(3, 601);
    const std::string devices = test::suite_devices();
    const std::string last = devices.substr(devices.rfind(',') + 1);
    const std::string kind = last.substr(0, last.find(':') + 1);
    // A machine may have just one GPU.
    const char *two = kind == "cuda:" ? "all" : "2";
    const std::vector<double> expected = moments_by_split(kind + "1", true, rows).at(0);
    for (const char *count : {"1", two, kind == "cpu:" ? "3" : two})
        for (const std::vector<double> &result : moments_by_split(kind + count, true, rows))
            REQUIRE(result == expected);
    // These sums do depend on their order.
    const auto plain = moments_by_split(kind + two, false, rows);
    CHECK(
        (kind == "cuda:" || std::count(plain.begin(), plain.end(), plain[0]) < int(plain.size())));
    CHECK_THAT(plain[0], Catch::Matchers::Approx(expected).epsilon(1e-3));
}
