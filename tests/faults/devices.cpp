// An OpenCL device that fails. A hang here ends in the test's time-out.
#include "faulty_driver.h"
#include "support/runtime.hpp"

#include <CL/cl.h>
#include <yoke/scheduler.h>

#include <cmath>
#include <cstdlib>
#include <numeric>
#include <set>
#include <utility>

using test::Runtime;

namespace
{

yk_status fill_with_sevens(const yk_launch *launch)
{
    const int32_t seven = 7;
    const yk_view &x = launch->views[0];
    const yk_span span = launch->range.axis[0];
    const cl_int error = clEnqueueFillBuffer(
        static_cast<cl_command_queue>(launch->queue), static_cast<cl_mem>(x.data), &seven,
        sizeof seven, size_t(x.offset + span.begin) * sizeof seven,
        size_t(span.end - span.begin) * sizeof seven, 0, nullptr, nullptr);
    return error == CL_SUCCESS ? YK_OK : yk_fail(YK_ERROR_KERNEL, "clEnqueueFillBuffer");
}

// clang-format off
YK_NATIVE_KERNEL(sevens, (i), ((out, int32_t, x)), ((opencl, fill_with_sevens, nullptr)))
YK_KERNEL(sweep, (i, j), ((in, int32_t, x), (out, int32_t, y)), { YK_AT(y, i, j) = YK_AT(x, i, j - 200); })
YK_KERNEL(scramble, (i, j), ((inout, int32_t, x), (value, int32_t, salt)), {
    YK_AT(x, i, j) = (YK_AT(x, i, j) * 7 + (int32_t)(i - j) + salt) % 10007;
})
YK_KERNEL(add_up, (i, j), ((in, int32_t, x), (sum, int64_t, total)), { total += YK_AT(x, i, j); })
YK_KERNEL(root_of_float, (i), ((inout, float, x)), { YK_AT(x, i) = sqrtf(abs(YK_AT(x, i))) * 0.5F; })
YK_KERNEL(third_of_double, (i), ((inout, double, x)), { YK_AT(x, i) /= 3; })
YK_KERNEL(through_double, (i), ((inout, float, x)), { YK_AT(x, i) = (float)((double)YK_AT(x, i) + 1e9 - 1e9); })
constexpr int host_constant = 3;
YK_KERNEL(out_of_scope, (i), ((out, float, x)), { YK_AT(x, i) = host_constant; })
// clang-format on

// Ends the fault with its scope.
struct Fault {
    Fault(fault_kind kind, int64_t number)
    {
        fault_arm(kind, number);
    }
    ~Fault()
    {
        fault_arm(FAULT_NONE, 0);
    }
};

struct SeparateMemory {
    explicit SeparateMemory(bool claims)
    {
        fault_claim_separate_memory(claims);
        setenv("YOKE_OPENCL_GROUP", "1", 1);
    }
    ~SeparateMemory()
    {
        fault_claim_separate_memory(false);
        unsetenv("YOKE_OPENCL_GROUP");
    }
};

// An array, and what a serial run makes of it.
struct Field {
    explicit Field(int64_t length = 24) : side(length), values(size_t(side * side))
    {
        for (size_t index = 0; index < values.size(); index++)
            values[index] = int32_t(index * index % 1009);
        expected = values;
    }

    void wrap(Runtime &runtime)
    {
        array = runtime.wrap(values, YK_SHAPE(side, side));
        REQUIRE_OK(yk_kernel_prepare(runtime, &scramble));
    }

    yk_status submit(yk_runtime *runtime, bool as_task, int64_t first_column, int64_t columns)
    {
        const yk_box box = YK_BOX({0, side}, {first_column, first_column + columns});
        salt++;
        for (int64_t i = 0; i < side; i++)
            for (int64_t j = first_column; j < first_column + columns; j++)
                expected[i * side + j] =
                    (expected[i * side + j] * 7 + int32_t(i - j) + salt) % 10007;
        return as_task ? YK_TASK(runtime, &scramble, box, yk_own(array), yk_int(salt))
                       : YK_FOR(runtime, &scramble, box, yk_own(array), yk_int(salt));
    }

    int64_t side;
    std::vector<int32_t> values, expected;
    yk_array *array = nullptr;
    int32_t salt = 0;
};

// Whole rows and strided boxes go up and come down, with kernels between.
yk_status run_program(yk_runtime *runtime, Field &field, bool as_tasks, yk_array *total)
{
    YK_TRY(field.submit(runtime, as_tasks, 0, 10));
    YK_TRY(field.submit(runtime, as_tasks, 10, 14));
    if (!as_tasks)
        YK_TRY(YK_FOR(runtime, &add_up, YK_BOX({0, field.side}, {0, field.side}),
                      yk_own(field.array), yk_all(total)));
    return yk_wait(runtime);
}

// Returns the function that failed, or nothing once the program has no call of that number.
std::string run_with_fault(fault_kind kind, int64_t number, const char *scheduler, bool as_tasks)
{
    Field field;
    yk_config config = YK_CONFIG_INIT;
    config.devices = "opencl:1";
    config.scheduler = scheduler;
    yk_runtime *runtime = nullptr;
    yk_array *total = nullptr;
    REQUIRE_OK(yk_init(&runtime, &config));
    REQUIRE_OK(yk_array_wrap(runtime, &field.array, field.values.data(), YK_I32,
                             YK_SHAPE(field.side, field.side)));
    REQUIRE_OK(yk_scalar_create(runtime, &total, YK_I64));
    REQUIRE_OK(yk_kernel_prepare(runtime, &scramble));
    if (!as_tasks)
        REQUIRE_OK(yk_kernel_prepare(runtime, &add_up));
    fault_arm(kind, number);
    const std::string outcome = test::outcome(run_program(runtime, field, as_tasks, total));
    std::string victim = fault_victim() != nullptr ? fault_victim() : "";
    fault_arm(FAULT_NONE, 0);
    CAPTURE(number, victim);
    // Yoke does without these, or tries them again.
    const std::set<std::string> harmless = {"",          "clFlush",        "clSetEventCallback",
                                            "first use", "clCreateBuffer", "clEnqueueMapBuffer"};
    // An upload may have been a prefetch.
    const bool may_be_either =
        victim == "clFinish" || (as_tasks && victim.find("clEnqueueWriteBuffer") == 0);
    if (harmless.count(victim) > 0 || (may_be_either && outcome == "success")) {
        CHECK(outcome == "success");
        CHECK(field.values == field.expected);
    } else {
        CHECK_THAT(outcome,
                   Mentions("device error: ") && Mentions(" on opencl0: ") && Mentions("(-5)"));
    }
    const yk_status last = yk_shutdown(runtime);
    CHECK((last == YK_OK || (outcome != "success" && last == YK_ERROR_STATE)));
    return victim;
}

yk_status note_call(const yk_view * /*views*/, void *called)
{
    *static_cast<bool *>(called) = true;
    return YK_OK;
}

// Has each task prefetched to the accelerator, and then gives it to `prefetchers_choice`.
int prefetchers_choice;

void register_prefetcher()
{
    static yk_task_policy policy{};
    policy.state_size = sizeof(yk_ready_task *);
    policy.ready = [](void *state, const yk_pool *pool, yk_ready_task *task) {
        pool->prefetch(*static_cast<yk_ready_task **>(state) = task, pool->core_count);
    };
    policy.next = [](void *state, const yk_pool * /*pool*/, int worker) -> yk_ready_task * {
        return worker == prefetchers_choice
                   ? std::exchange(*static_cast<yk_ready_task **>(state), nullptr)
                   : nullptr;
    };
    static yk_scheduler scheduler{};
    scheduler.size = sizeof scheduler;
    scheduler.name = scheduler.summary = "prefetcher";
    scheduler.tasks = &policy;
    static const yk_status status = yk_scheduler_register(&scheduler);
    REQUIRE_OK(status);
}

// The accelerators that a runtime gets, once they have given the right result; or the error.
std::string try_devices(const char *devices)
{
    Field field;
    yk_config config = YK_CONFIG_INIT;
    config.devices = devices;
    config.scheduler = "static";
    yk_runtime *runtime = nullptr;
    if (const yk_status status = yk_init(&runtime, &config); status != YK_OK)
        return test::outcome(status);
    const char *victim = fault_victim();
    fault_arm(FAULT_NONE, 0);
    std::string names;
    for (int device = 0; device < yk_device_count(runtime); device++)
        if (yk_device_describe(runtime, device)->kind != YK_CPU)
            names += yk_device_describe(runtime, device)->name;
    REQUIRE_OK(yk_array_wrap(runtime, &field.array, field.values.data(), YK_I32, YK_SHAPE(24, 24)));
    REQUIRE_OK(field.submit(runtime, false, 0, 24));
    REQUIRE_OK(yk_shutdown(runtime));
    CHECK(field.values == field.expected);
    return victim != nullptr ? names + " after " + victim : names;
}

} // namespace

TEST_CASE("a device that refuses any call while it is opened is passed over", "[driver]")
{
    const SeparateMemory as_gpus(true);
    std::set<std::string> outcomes;
    for (int64_t number = 0; outcomes.count("opencl0opencl1") == 0; number++) {
        const Fault fault(FAULT_OPENING, number);
        const std::string outcome = try_devices(nullptr);
        REQUIRE(outcome.find("opencl") == 0);
        outcomes.insert(outcome);
    }
    for (const char *outcome : {"opencl1 after clCreateContext", "opencl0 after clCreateContext",
                                "opencl1 after clCreateCommandQueue", "opencl0 after first use"}) {
        CAPTURE(outcome);
        CHECK(outcomes.count(outcome) == 1);
    }
}

TEST_CASE("a device that is taken is an error only if it is needed", "[driver]")
{
    const SeparateMemory as_gpus(true);
    const auto with_taken = [](int count, const char *devices) {
        const Fault fault(FAULT_TAKEN, count);
        return try_devices(devices);
    };
    CHECK(with_taken(2, nullptr).empty());
    CHECK(with_taken(1, "opencl:1") == "opencl1");
    CHECK_THAT(with_taken(1, "opencl:2"),
               Mentions("device error: devices 'opencl:2': opencl0 cannot be used: "
                        "clCreateContext: "));
}

TEST_CASE("a driver that will not list its devices is an error, where StarPU would abort",
          "[.unlisted]")
{
    {
        const Fault fault(FAULT_PLATFORM, 0);
        CHECK_THAT(try_devices("cpu:1"), Mentions("clGetDeviceIDs") && Mentions("OCL_ICD_VENDORS"));
    }
    CHECK(try_devices("opencl:1") == "opencl0");
}

TEST_CASE("a prefetch that is refused is skipped, or made again if its task has come", "[driver]")
{
    register_prefetcher();
    constexpr int64_t side = 64, bytes = side * side * sizeof(int32_t);
    // The second call or command is the upload, after the new buffer's first use.
    const auto [kind, number, worker, victim] =
        GENERATE_COPY(table<fault_kind, int64_t, int, std::string>({
            {FAULT_MEMORY, 0, 0, "clCreateBuffer"},
            {FAULT_UPLOADS, bytes, 0, "clEnqueueWriteBuffer"},
            {FAULT_COMMAND, 1, 0, "clEnqueueWriteBuffer"},
            {FAULT_COMMAND, 1, 1, "clEnqueueWriteBuffer"},
        }));
    CAPTURE(kind, worker);
    Field field(side);
    Runtime runtime("prefetcher", "cpu:1,opencl:1");
    field.wrap(runtime);
    REQUIRE_OK(yk_kernel_prepare(runtime, &add_up));
    yk_array *total = runtime.scalar<int64_t>();
    const auto sum_on = [&](int chosen) {
        prefetchers_choice = chosen;
        REQUIRE_OK(YK_TASK(runtime, &add_up, YK_BOX({0, side}, {0, side}), yk_own(field.array),
                           yk_all(total)));
        return test::get<int64_t>(total);
    };
    const int64_t sum = std::accumulate(field.values.begin(), field.values.end(), int64_t{0});
    {
        const Fault fault(kind, number);
        CHECK(sum_on(worker) == sum);
        CHECK((fault_victim() != nullptr && fault_victim() == victim));
    }
    CHECK(sum_on(1) == sum);
}

TEST_CASE("a marker that is refused or fails is its hand-written version's failure", "[driver]")
{
    const fault_kind kind = GENERATE(FAULT_CALL, FAULT_COMMAND);
    std::vector<int32_t> values(50);
    Runtime runtime("static", "opencl:1");
    yk_array *x = runtime.wrap(values);
    const auto fill = [&] {
        REQUIRE_OK(YK_FOR(runtime, &sevens, YK_BOX({0, 50}), yk_own(x)));
        return test::outcome(yk_wait_without_copying(runtime));
    };
    REQUIRE(fill() == "success");
    for (const int64_t marker : {0, 1}) {
        const Fault fault(kind, marker);
        CHECK_THAT(fill(), Mentions("device error: kernel 'sevens' failed") && Mentions("(-5)"));
        CHECK(fault_victim() == std::string("clEnqueueMarkerWithWaitList"));
    }
    REQUIRE(fill() == "success");
    REQUIRE_OK(yk_wait(runtime));
    CHECK(values == std::vector<int32_t>(50, 7));
}

TEST_CASE("periodic ghosts are filled though there is no memory for a workspace", "[driver]")
{
    constexpr int64_t side = 256;
    Field from(side), to(side);
    Runtime runtime("static", "opencl:1");
    from.wrap(runtime);
    to.wrap(runtime);
    REQUIRE_OK(yk_array_set_periodic(from.array, 1));
    REQUIRE_OK(yk_kernel_prepare(runtime, &sweep));
    // The arrays and their ghosts take a little under this.
    const Fault fault(FAULT_MEMORY, side * side * int64_t{sizeof(int32_t)} * 3);
    REQUIRE_OK(YK_FOR(runtime, &sweep, YK_BOX({0, side}, {0, side}),
                      YK_MAP(from.array, yk_follow(0), yk_window(1, -200, 0)), yk_own(to.array)));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(fault_victim() != nullptr);
    for (int64_t at = 0; at < side * side; at++)
        REQUIRE(to.values[at] == from.values[at / side * side + (at + side - 200) % side]);
}

TEST_CASE("whichever call or command fails, the wait says so or the results are right", "[driver]")
{
    const auto [kind, scheduler, as_tasks, staged] =
        GENERATE(table<fault_kind, const char *, bool, bool>({
            {FAULT_COMMAND, "static", false, false},
            {FAULT_COMMAND, "static", false, true},
            {FAULT_COMMAND, "auto", true, false},
            {FAULT_COMMAND, "starpu:dmda", true, false},
            {FAULT_CALL, "static", false, false},
            {FAULT_CALL, "static", false, true},
            {FAULT_CALL, "auto", true, false},
        }));
    CAPTURE(kind, scheduler, staged);
    const SeparateMemory memory(staged);
    std::set<std::string> victims;
    const auto reads = [&] {
        return victims.count("clEnqueueReadBufferRect") + victims.count("clEnqueueReadBuffer");
    };
    // The order and number of the tasks' downloads vary between runs, so a sweep may miss them.
    for (int sweep = 0; sweep < 5 && reads() == 0; sweep++) {
        victims.erase("");
        for (int64_t number = 0; victims.count("") == 0; number++)
            victims.insert(run_with_fault(kind, number, scheduler, as_tasks));
    }
    // Short rows cross to a separate memory packed.
    const char *upload = staged ? "clEnqueueWriteBuffer" : "clEnqueueWriteBufferRect";
    for (const char *name : {"clEnqueueNDRangeKernel", upload, "first use"}) {
        CAPTURE(name);
        CHECK(victims.count(name) == 1);
    }
    CHECK(reads() > 0);
}

TEST_CASE("a flush or a callback that is refused does no harm", "[driver]")
{
    const bool as_tasks = GENERATE(false, true);
    int64_t number = 0;
    while (!run_with_fault(FAULT_PROMPT, number, "static", as_tasks).empty())
        number++;
    CHECK(number > 0);
}

TEST_CASE("boxes that are larger than a staging buffer cross in slices", "[driver]")
{
    const SeparateMemory memory(true);
    std::vector<Field> fields(5, Field(1500));
    Runtime runtime("static", "opencl:1");
    for (Field &field : fields)
        field.wrap(runtime);
    for (Field &field : fields) {
        REQUIRE_OK(field.submit(runtime, false, 1, 1400));
        REQUIRE_OK(field.submit(runtime, false, 1390, 110));
    }
    REQUIRE_OK(yk_wait(runtime));
    for (const Field &field : fields)
        CHECK((field.values == field.expected));
}

TEST_CASE("a kernel that fails in the background cancels what follows it, and the runtime goes on",
          "[driver]")
{
    Field spoilt, other;
    Runtime runtime("static", "cpu:1,opencl:1");
    spoilt.wrap(runtime);
    other.wrap(runtime);
    bool called = false;
    const auto on_device = [&](Field &field) {
        return YK_TASK(runtime, &scramble, YK_BOX({0, 24}, {0, 24}), yk_own(field.array), yk_int(5),
                       yk_devices("opencl"));
    };
    const Fault fault(FAULT_KERNEL, 0);
    REQUIRE_OK(on_device(spoilt));
    REQUIRE_OK(YK_CALL(runtime, note_call, &called, yk_in(yk_all(spoilt.array))));
    CHECK_THAT(test::outcome(yk_wait(runtime)),
               Mentions("device error: kernel 'scramble' failed over [0, 24) x [0, 24) on opencl0: "
                        "the device ended a command with an error"));
    CHECK_FALSE(called);
    REQUIRE_OK(on_device(other));
    REQUIRE_OK(yk_wait(runtime));
    for (int index = 0; index < 24 * 24; index++)
        REQUIRE(other.values[index] ==
                (other.expected[index] * 7 + index / 24 - index % 24 + 5) % 10007);
}

TEST_CASE("a device with less memory than it claims evicts, or else says that it is full",
          "[driver]")
{
    const bool as_tasks = GENERATE(false, true);
    constexpr int64_t side = 256, bytes = side * side * sizeof(int32_t);
    Field one(side), other(side);
    Runtime runtime("static", "opencl:1");
    one.wrap(runtime);
    other.wrap(runtime);
    const Fault fault(FAULT_MEMORY, bytes * 3 / 2);
    for (Field *field : {&one, &other, &one, &other}) {
        REQUIRE_OK(field->submit(runtime, as_tasks, 0, side));
        REQUIRE_OK(yk_wait_without_copying(runtime));
    }
    REQUIRE_OK(yk_wait(runtime));
    CHECK(fault_victim() != nullptr);
    CHECK((one.values == one.expected && other.values == other.expected));
}

TEST_CASE("a device that has no room for one buffer says so, and loses no other array", "[driver]")
{
    Field small, large(256);
    Runtime runtime("static", "opencl:1");
    small.wrap(runtime);
    large.wrap(runtime);
    const Fault fault(FAULT_MEMORY, 100000);
    REQUIRE_OK(small.submit(runtime, false, 0, 24));
    REQUIRE_OK(yk_wait_without_copying(runtime));
    REQUIRE_OK(large.submit(runtime, GENERATE(false, true), 0, 256));
    CHECK_THAT(test::outcome(yk_wait(runtime)), Mentions("out of memory: allocating ") &&
                                                    Mentions(" bytes on opencl0: clCreateBuffer") &&
                                                    Mentions("STARPU_LIMIT_OPENCL_MEM"));
    REQUIRE_OK(small.submit(runtime, false, 0, 24));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(small.values == small.expected);
}

TEST_CASE("a device without doubles runs floats, and leaves doubles to others", "[driver]")
{
    std::vector<float> floats = {-4, 9, 0.25F, -49}, rounded = {0.25F, 3};
    std::vector<double> doubles = {1, 2, 10, -7};
    const Fault fault(FAULT_NO_DOUBLES, 0);
    Runtime runtime("static", "cpu:1,opencl:1");
    yk_array *array = runtime.wrap(doubles);
    REQUIRE_OK(YK_FOR(runtime, &root_of_float, YK_BOX({0, 4}), yk_own(runtime.wrap(floats)),
                      yk_devices("opencl")));
    REQUIRE_OK(yk_kernel_prepare(runtime, &third_of_double));
    REQUIRE_OK(YK_FOR(runtime, &third_of_double, YK_BOX({0, 4}), yk_own(array), yk_ratio(0.5)));
    REQUIRE_OK(YK_FOR(runtime, &through_double, YK_BOX({0, 2}), yk_own(runtime.wrap(rounded)),
                      yk_ratio(0.5)));
    CHECK_THAT(test::outcome(YK_FOR(runtime, &third_of_double, YK_BOX({0, 4}), yk_own(array),
                                    yk_devices("opencl"))),
               Mentions("kernel 'third_of_double': it uses double, which opencl0 does not have"));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(floats == std::vector<float>{1, 1.5F, 0.25F, 3.5F});
    CHECK(doubles == std::vector<double>{1.0 / 3, 2.0 / 3, 10.0 / 3, -7.0 / 3});
    CHECK(rounded == std::vector<float>{0.25F, 3});
    CHECK(yk_device_usage(runtime, 1)->iterations == 4);
}

TEST_CASE("a body that names what only the host has is told what it can see", "[driver]")
{
    CHECK_THAT(test::outcome(yk_kernel_prepare(Runtime("static", "opencl:1"), &out_of_scope)),
               Mentions("host_constant") && Mentions("A body sees only its parameters"));
}

TEST_CASE("a driver that refuses every call ends the runtime, and not the process", "[.lost]")
{
    Field field;
    yk_config config = YK_CONFIG_INIT;
    config.devices = "opencl:1";
    // The second leaves StarPU unable to start again.
    config.scheduler = GENERATE("auto", "starpu:eager");
    yk_runtime *runtime = nullptr;
    REQUIRE_OK(yk_init(&runtime, &config));
    REQUIRE_OK(yk_array_wrap(runtime, &field.array, field.values.data(), YK_I32, YK_SHAPE(24, 24)));
    REQUIRE_OK(field.submit(runtime, false, 0, 24));
    REQUIRE_OK(yk_wait_without_copying(runtime));
    fault_arm(FAULT_LOST, 0);
    REQUIRE_OK(field.submit(runtime, false, 0, 24));
    CHECK_THAT(test::outcome(yk_shutdown(runtime)),
               Mentions("device error: kernel 'scramble' failed"));
    fault_arm(FAULT_NONE, 0);
    CHECK_THAT(try_devices("opencl:1"),
               Mentions(config.scheduler == std::string("auto") ? "opencl0" : "StarPU is running"));
}
