// Yoke among GPUs that the program uses too, that others have taken, or that fail. A hang here ends
// in the test's time-out.
#include "stand_in/look_up.hpp"
#include "support/runtime.hpp"

#include <numeric>
#include <set>

using test::Runtime;
using Text = std::string;

namespace
{

// clang-format off
YK_KERNEL(stir, (i), ((inout, int32_t, x), (sum, int64_t, total)), {
    YK_AT(x, i) = (YK_AT(x, i) * 5 + (int32_t)i) % 1013;
    total += YK_AT(x, i);
})
YK_KERNEL(through_scratch, (i), ((inout, int32_t, x), (scratch, int32_t, s)), {
    s[9000] = YK_AT(x, i);
    YK_AT(x, i) = s[9000] + 1;
})
// clang-format on

// Ends the fault with its scope.
struct Fault {
    Fault(StandInFault fault, int64_t number)
    {
        arm(fault, number);
    }
    ~Fault()
    {
        arm(StandInFault::none, 0);
    }
    Text victim() const
    {
        return struck() != nullptr ? struck() : "";
    }

    decltype(stand_in_arm) *arm = find<decltype(stand_in_arm)>("stand_in_arm");
    decltype(stand_in_victim) *struck = find<decltype(stand_in_victim)>("stand_in_victim");
};

// A whole program, from yk_init to yk_shutdown.
struct Program {
    explicit Program(size_t length = 100) : values(length)
    {
        std::iota(values.begin(), values.end(), 7);
    }

    // "success" only if the results are right.
    Text run(const char *devices, const char *scheduler = "static")
    {
        yk_config config = YK_CONFIG_INIT;
        config.devices = devices;
        config.scheduler = scheduler;
        std::vector<int32_t> expected = values;
        for (int pass = 0; pass < 2; pass++)
            for (size_t i = 0; i < expected.size(); i++)
                expected[i] = (expected[i] * 5 + int32_t(i)) % 1013;
        yk_runtime *runtime = nullptr;
        if (const yk_status status = yk_init(&runtime, &config); status != YK_OK)
            return test::outcome(status);
        const Text first = test::outcome(submit(runtime));
        const Text last = test::outcome(yk_shutdown(runtime));
        if (first != "success" || last != "success")
            return first != "success" ? first : last;
        const bool is_right = values == expected &&
                              total == std::accumulate(values.begin(), values.end(), int64_t{0});
        return is_right ? "success" : "wrong";
    }

    yk_status submit(yk_runtime *runtime)
    {
        for (int device = 0; device < yk_device_count(runtime); device++)
            if (yk_device_describe(runtime, device)->kind != YK_CPU)
                accelerators += Text(yk_device_describe(runtime, device)->name) + " ";
        const auto length = int64_t(values.size());
        yk_array *x = nullptr, *sum = nullptr;
        YK_TRY(yk_array_wrap(runtime, &x, values.data(), YK_I32, YK_SHAPE(length)));
        YK_TRY(yk_array_wrap(runtime, &sum, &total, YK_I64, YK_SHAPE(1)));
        YK_TRY(YK_FOR(runtime, &stir, YK_BOX({0, length}), yk_own(x), yk_all(sum)));
        YK_TRY(YK_TASK(runtime, &stir, YK_BOX({0, length}), yk_own(x), yk_all(sum)));
        return yk_wait(runtime);
    }

    std::vector<int32_t> values;
    int64_t total = 0;
    Text accelerators;
};

} // namespace

TEST_CASE("no GPU is reset, or touched unless it is used, and the caller's stays current",
          "[.among-gpus]")
{
    const auto [devices, scheduler, used] = GENERATE(table<const char *, const char *, unsigned>({
        {"cpu:1", "auto", 0},
        {"cuda:2", "static", 0b11},
        {nullptr, "auto", 0b1111},
        {"cpu:1,cuda:1", "starpu:dmda", 0b1},
        {"cpu:1", "starpu:eager", 0},
    }));
    CAPTURE(scheduler, used);
    REQUIRE(find<int(int)>("cudaSetDevice")(3) == 0);
    counts();
    CHECK(Program(70000).run(devices, scheduler) == "success");
    const StandInCounts after = counts();
    CHECK(after.resets == 0);
    CHECK(after.devices_used == used);
    CHECK(after.contexts_held == 0);
    CHECK(after.contexts_entered == 0);
    int current = -1;
    REQUIRE(find<int(int *)>("cudaGetDevice")(&current) == 0);
    CHECK(current == 3);
}

TEST_CASE("a GPU that is taken or full is passed over, or is an error if it is needed",
          "[.among-gpus]")
{
    const auto [kind, cause] = GENERATE(table<StandInFault, const char *>({
        {StandInFault::taken, "another process has the GPU"},
        {StandInFault::full, "only 1 MB of its 2048 MB"},
    }));
    const auto used_by = [](const char *devices, const char *scheduler = "static") {
        Program program;
        CHECK(program.run(devices, scheduler) == "success");
        return program.accelerators;
    };
    {
        const Fault fault(kind, 0b0101);
        CHECK(used_by(nullptr) == "cuda1 cuda3 ");
        CHECK(used_by("cuda") == "cuda1 cuda3 ");
        CHECK(used_by("cuda:1") == "cuda1 ");
        CHECK(used_by("cpu:1,cuda:2", "starpu:dmda") == "cuda1 cuda3 ");
        CHECK_THAT(Program().run("cuda:3"), Mentions("devices 'cuda:3': cuda0 cannot be used: ") &&
                                                Mentions("cuda2 cannot") && Mentions(cause));
    }
    const Fault fault(kind, 0b1111);
    CHECK(used_by(nullptr).empty());
    CHECK_THAT(Program().run("cpu:1,cuda"), Mentions(cause));
    CHECK(counts().contexts_held == 0);
}

TEST_CASE("a GPU that says it has memory and gives none is passed over", "[.among-gpus]")
{
    const Fault fault(StandInFault::memory, 0);
    CHECK(Program().run(nullptr) == "success");
    CHECK_THAT(Program().run("cuda:1"), Mentions("out of memory: ") && Mentions("cudaMalloc"));
}

TEST_CASE("whichever call of CUDA is refused, or is the first after a fault, there is a status or "
          "the right result",
          "[.among-gpus]")
{
    const auto [kind, devices, length] = GENERATE(table<StandInFault, const char *, size_t>({
        {StandInFault::call, "cuda:1", 100},
        {StandInFault::sticky, "cpu:1,cuda:1", 70000},
    }));
    std::set<Text> missed = {"cudaSetDevice",  "cudaStreamCreateWithFlags",
                             "cuLaunchKernel", "cudaEventRecord",
                             "cudaEventQuery", "cudaFree"};
    // The number of polls varies between runs, so one sweep may step over a call.
    for (int sweep = 0; sweep < 8 && !missed.empty(); sweep++)
        for (int64_t number = 0;; number++) {
            const Fault fault(kind, number);
            const Text outcome = Program(length).run(devices);
            CAPTURE(devices, number, fault.victim(), outcome);
            missed.erase(fault.victim());
            if (outcome != "success") {
                CHECK_FALSE(fault.victim().empty());
                CHECK_THAT(outcome, Mentions(kind == StandInFault::call ? "(999)" : "has faulted"));
            }
            CHECK(counts().contexts_held == 0);
            CHECK(counts().contexts_entered == 0);
            if (fault.victim().empty())
                break;
        }
    CAPTURE(missed);
    CHECK(missed.empty());
    CHECK(counts().resets == 0);
}

TEST_CASE("a workspace that is refused is had by evicting, or else fails its kernel alone",
          "[.among-gpus]")
{
    constexpr int64_t length = 1 << 18, bytes = length * sizeof(int32_t);
    std::vector<int32_t> large(length, 1), small(32, 1);
    Runtime runtime("static", "cuda:1");
    yk_array *resident = runtime.wrap(large), *x = runtime.wrap(small);
    const Fault fault(StandInFault::memory, bytes * 3 / 2);
    const auto run_with_scratch = [&](int64_t count) {
        REQUIRE_OK(
            YK_FOR(runtime, &through_scratch, YK_BOX({0, 32}), yk_own(x), yk_scratch(count)));
        return test::outcome(yk_wait_without_copying(runtime));
    };
    REQUIRE_OK(YK_FOR(runtime, &stir, YK_BOX({0, length}), yk_own(resident),
                      yk_all(runtime.scalar<int64_t>())));
    CHECK(run_with_scratch(9001) == "success");
    CHECK(fault.victim() == "cudaMalloc");
    REQUIRE_OK(yk_wait(runtime));
    CHECK(small == std::vector<int32_t>(32, 2));
    CHECK_THAT(run_with_scratch(90000), Mentions("out of memory: ") && Mentions("workspace"));
    REQUIRE_OK(yk_wait(runtime));
    for (int32_t i = 0; i < length; i += 1001)
        REQUIRE(large[size_t(i)] == (5 + i) % 1013);
}
