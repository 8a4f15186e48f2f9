// Hand-written versions. Each leaves its own mark, so that the test sees which one ran.
#include "support/runtime.hpp"

#include <CL/cl.h>

#include <atomic>
#include <numeric>
#include <thread>

using test::Runtime;

namespace
{

enum {
    BODY = 1000,
    NATIVE_CPU = 2000,
    NATIVE_OPENCL = 3000,
    SIZE = 60
};

yk_status mark_on_cpu(const yk_launch *launch)
{
    const yk_view &x = launch->views[0], &count = launch->views[2];
    for (int64_t i = launch->range.axis[0].begin; i < launch->range.axis[0].end; i++) {
        static_cast<int32_t *>(x.data)[x.offset + i] +=
            NATIVE_CPU * *static_cast<int32_t *>(launch->views[1].data);
        static_cast<int32_t *>(count.data)[count.offset]++;
    }
    return YK_OK;
}

const char mark_source[] = R"(
kernel void mark(global int *x, long x_at, int mark, global int *count, long count_at)
{
    x[x_at + get_global_id(0)] += mark;
    atomic_inc(&count[count_at]);
})";

yk_status mark_on_opencl(const yk_launch *launch)
{
    const yk_view &x = launch->views[0], &count = launch->views[2];
    const int64_t x_at = x.offset + launch->range.axis[0].begin;
    const int32_t mark = NATIVE_OPENCL * *static_cast<int32_t *>(launch->views[1].data);
    const auto items = static_cast<size_t>(yk_box_volume(&launch->range));
    cl_int error = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(static_cast<cl_program>(launch->program), "mark", &error);
    error |= clSetKernelArg(kernel, 0, sizeof(void *), &x.data);
    error |= clSetKernelArg(kernel, 1, sizeof x_at, &x_at);
    error |= clSetKernelArg(kernel, 2, sizeof mark, &mark);
    error |= clSetKernelArg(kernel, 3, sizeof(void *), &count.data);
    error |= clSetKernelArg(kernel, 4, sizeof count.offset, &count.offset);
    error |= clEnqueueNDRangeKernel(static_cast<cl_command_queue>(launch->queue), kernel, 1,
                                    nullptr, &items, nullptr, 0, nullptr, nullptr);
    error |= clReleaseKernel(kernel);
    return error == CL_SUCCESS ? YK_OK : yk_fail(YK_ERROR_DEVICE, "an OpenCL call failed");
}

std::atomic<cl_event> gate;

// Keeps the device busy until the test opens the gate.
yk_status block_device(const yk_launch *launch)
{
    auto *queue = static_cast<cl_command_queue>(launch->queue);
    cl_context context = nullptr;
    cl_int error =
        clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(void *), &context, nullptr);
    cl_event event = error == CL_SUCCESS ? clCreateUserEvent(context, &error) : nullptr;
    error |= clEnqueueBarrierWithWaitList(queue, 1, &event, nullptr);
    gate = event;
    return error == CL_SUCCESS ? YK_OK : yk_fail(YK_ERROR_DEVICE, "an OpenCL call failed");
}

std::atomic<bool> follower_has_inputs;

yk_status note_launch(const yk_launch * /*launch*/)
{
    follower_has_inputs = true;
    return YK_OK;
}

// clang-format off
YK_NATIVE_KERNEL(blocker, (i), ((in, int32_t, x)), ((opencl, block_device, nullptr)))
YK_NATIVE_KERNEL(follower, (i), ((in, int32_t, x)), ((opencl, note_launch, nullptr)))

#define SOURCE TEST_FOLDER "/own_kernels.cl"
#define SUM_PARAMS ((in, int32_t, x), (out, int32_t, sums), (value, int32_t, factor))
YK_NATIVE_KERNEL(group_sums, (i), SUM_PARAMS, ((opencl_file, SOURCE, "sum_groups")))
YK_NATIVE_KERNEL(no_such_file, (i), SUM_PARAMS, ((opencl_file, "nowhere.cl", "sum_groups")))
YK_NATIVE_KERNEL(no_such_entry, (i), SUM_PARAMS, ((opencl_file, SOURCE, "sum_all")))
YK_NATIVE_KERNEL(wrong_type, (i), ((in, int32_t, x), (out, int32_t, sums), (value, float, factor)), ((opencl_file, SOURCE, "sum_groups")))

#define PARAMS ((inout, int32_t, x), (value, int32_t, sign), (sum, int32_t, count))
#define MARK { YK_AT(x, i) += 1000 * sign; count += 1; }
YK_KERNEL_WITH(tuned_for_cpu, (i), PARAMS, ((cpu, mark_on_cpu)), MARK)
YK_KERNEL_WITH(tuned_for_opencl, (i), PARAMS, ((opencl, mark_on_opencl, mark_source)), MARK)
YK_NATIVE_KERNEL(cpu_only, (i), PARAMS, ((cpu, mark_on_cpu)))
YK_NATIVE_KERNEL(opencl_only, (i), PARAMS, ((opencl, mark_on_opencl, mark_source)))
// clang-format on

} // namespace

TEST_CASE("a hand-written version replaces the body on its kind of device, and a kernel runs only "
          "where it has a version",
          "[opencl]")
{
    std::vector<int32_t> x(SIZE);
    Runtime runtime("static", "cpu:1,opencl:1");
    yk_array *array = runtime.wrap(x), *count = runtime.scalar<int32_t>();
    const auto check = [&](const yk_kernel &kernel, int first_third, int rest) {
        std::iota(x.begin(), x.end(), 0);
        REQUIRE_OK(YK_FOR(runtime, &kernel, YK_BOX({0, SIZE}), yk_own(array), yk_int(-1),
                          yk_all(count), yk_ratio(1.0 / 3)));
        REQUIRE_OK(yk_wait(runtime));
        for (int i = 0; i < SIZE; i++)
            REQUIRE(x[i] == i - (i < SIZE / 3 ? first_third : rest));
        CHECK(test::get<int32_t>(count) == SIZE);
    };
    check(tuned_for_cpu, NATIVE_CPU, BODY);
    check(tuned_for_opencl, BODY, NATIVE_OPENCL);
    check(cpu_only, NATIVE_CPU, NATIVE_CPU);
    check(opencl_only, NATIVE_OPENCL, NATIVE_OPENCL);
    CHECK(YK_FOR(runtime, &cpu_only, YK_BOX({0, SIZE}), yk_own(array), yk_int(1), yk_all(count),
                 yk_devices("opencl")) == YK_ERROR_DEVICE);
}

TEST_CASE("the next task's inputs travel while a kernel runs, unless prefetch is off", "[opencl]")
{
    std::vector<int32_t> first(SIZE), second(SIZE);
    yk_config config = YK_CONFIG_INIT;
    config.devices = "opencl:1";
    config.prefetch = GENERATE(true, false);
    Runtime runtime(config);
    gate = nullptr;
    follower_has_inputs = false;
    REQUIRE_OK(yk_kernel_prepare(runtime, &follower));
    REQUIRE_OK(YK_TASK(runtime, &blocker, YK_BOX({0, SIZE}), yk_own(runtime.wrap(first))));
    while (gate == nullptr)
        std::this_thread::yield();
    REQUIRE_OK(YK_TASK(runtime, &follower, YK_BOX({0, SIZE}), yk_own(runtime.wrap(second))));
    // If prefetch did not work, this would hang and time out.
    while (config.prefetch && !follower_has_inputs)
        std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    CHECK(follower_has_inputs == config.prefetch);
    REQUIRE(clSetUserEventStatus(gate, CL_COMPLETE) == CL_SUCCESS);
    REQUIRE_OK(yk_wait(runtime));
    clReleaseEvent(gate);
    const yk_usage *usage = yk_device_usage(runtime, 0);
    CHECK(usage->uploads == 2);
    CHECK(usage->transfer_seconds > 0);
    CHECK((usage->hidden_seconds > 0) == config.prefetch);
    CHECK(usage->hidden_seconds < usage->transfer_seconds);
}

TEST_CASE("a kernel from the user's own file runs as a task, and is built once", "[opencl]")
{
    std::vector<int32_t> x(256), sums(16);
    std::iota(x.begin(), x.end(), 0);
    Runtime runtime;
    yk_array *numbers = runtime.wrap(x), *results = runtime.wrap(sums);
    const auto submit = [&](const yk_kernel &kernel, int quarter, int group) {
        return YK_TASK(runtime, &kernel, YK_BOX({0, 64}),
                       yk_tile(numbers, YK_BOX({64 * quarter, 64 * quarter + 64})),
                       yk_tile(results, YK_BOX({4 * quarter, 4 * quarter + 4})), yk_int(3),
                       YK_WORK_GROUP(group));
    };
    for (int quarter = 0; quarter < 4; quarter++)
        REQUIRE_OK(submit(group_sums, quarter, 16));
    REQUIRE_OK(yk_wait(runtime));
    for (int group = 0; group < 16; group++)
        CHECK(sums[group] == 3 * (256 * group + 120));
    uint64_t builds = 0;
    for (int device = 0; device < yk_device_count(runtime); device++)
        builds += yk_device_usage(runtime, device)->builds;
    CHECK(builds == 1);

    CHECK_THAT(test::outcome(submit(group_sums, 0, 10)),
               Mentions("work-groups of 10 do not divide"));
    CHECK_THAT(test::outcome(submit(no_such_file, 0, 16)),
               Mentions("cannot read 'nowhere.cl': No such file"));
    CHECK_THAT(test::outcome(submit(no_such_entry, 0, 16)), Mentions("has no kernel 'sum_all'"));
    CHECK_THAT(test::outcome(submit(wrong_type, 0, 16)),
               Mentions("parameter 'factor' is float, but int in its file"));
    CHECK_THAT(test::outcome(YK_FOR(runtime, &group_sums, YK_BOX({0, 16}), yk_own(numbers),
                                    yk_own(results), yk_int(1))),
               Mentions("runs as a task, not as a loop"));
}
