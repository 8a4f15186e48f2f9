// Hand-written versions. Each leaves its own mark, so that the test sees which one ran.
#include "support/runtime.hpp"

#include <CL/cl.h>

#include <numeric>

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

// clang-format off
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
