// The runtime's promises: asynchrony, host memory, failures, and manners as a guest.
#include "support/runtime.hpp"

#include <malloc.h>
#include <sched.h>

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
        for (int pass = 0; pass < passes; pass++)
            REQUIRE_OK(YK_FOR(runtime, &triple, YK_BOX({pass % 7, 300 - pass % 11}), yk_own(array),
                              yk_all(total)));
        REQUIRE_OK(yk_wait(runtime));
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
