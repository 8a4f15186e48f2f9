// A GPU's ways of copying, and what only the CUDA back end does.
#include "c_bodies.h"
#include "support/runtime.hpp"

#include <yoke/codelets.h>

#include <cstdlib>
#include <dlfcn.h>
#include <numeric>

using test::Runtime;

namespace
{

YK_KERNEL(negate_bytes, (i, j, k), ((inout, int8_t, x)), { YK_AT(x, i, j, k) ^= -1; })
YK_KERNEL(negate_shorts, (i, j, k), ((inout, int16_t, x)), { YK_AT(x, i, j, k) ^= -1; })
YK_KERNEL(negate_ints, (i, j, k), ((inout, int32_t, x)), { YK_AT(x, i, j, k) ^= -1; })
YK_KERNEL(negate_longs, (i, j, k), ((inout, int64_t, x)), { YK_AT(x, i, j, k) ^= -1; })

// Sends each box of an n^3 array to the device and back, as a loop and as a task.
template <class T> void check_boxes(const yk_kernel &negate, int64_t n)
{
    const yk_box boxes[] = {YK_BOX({3, 4}, {0, n}, {0, n}), YK_BOX({0, n}, {3, 4}, {0, n}),
                            YK_BOX({0, n}, {0, n}, {3, 4}),
                            YK_BOX({1, n - 1}, {1, n - 1}, {1, n - 1})};
    std::vector<T> data(static_cast<size_t>(n * n * n));
    for (size_t index = 0; index < data.size(); index++)
        data[index] = static_cast<T>(index * 2654435761U >> 7);
    std::vector<T> expected = data;
    const std::string devices = test::suite_devices();
    Runtime runtime;
    yk_array *array = runtime.wrap(data, YK_SHAPE(n, n, n));
    for (const yk_box &box : boxes)
        for (const auto submit : {yk_for, yk_task}) {
            const yk_arg args[] = {yk_own(array), yk_devices(devices.c_str())};
            REQUIRE_OK(submit(runtime, &negate, box, 2, args));
            REQUIRE_OK(yk_wait(runtime));
            for (int64_t i = box.axis[0].begin; i < box.axis[0].end; i++)
                for (int64_t j = box.axis[1].begin; j < box.axis[1].end; j++)
                    for (int64_t k = box.axis[2].begin; k < box.axis[2].end; k++)
                        expected[static_cast<size_t>((i * n + j) * n + k)] ^= -1;
            REQUIRE((data == expected));
        }
}

// This program is built without the toolkit, so it borrows the function that libyoke has loaded.
int copy_on_stream(void *to, const void *from, size_t bytes, void *stream)
{
    using Copy = int (*)(void *, const void *, size_t, int, void *);
    constexpr int by_the_pointers = 4;
    return reinterpret_cast<Copy>(dlsym(RTLD_DEFAULT, "cudaMemcpyAsync"))(to, from, bytes,
                                                                          by_the_pointers, stream);
}

int32_t *element(const yk_view &view, int64_t index)
{
    return static_cast<int32_t *>(view.data) + view.offset + index;
}

int preparations = 0;

yk_status count_preparation(const yk_launch *launch)
{
    preparations += launch->queue != nullptr ? 1 : 0;
    return YK_OK;
}

// Copies x to y. Since x rises, its last element is the largest.
yk_status copy_on_cuda(const yk_launch *launch)
{
    const yk_span span = launch->range.axis[0];
    const yk_view *views = launch->views;
    if (*static_cast<const int32_t *>(views[3].data) != 0)
        return yk_fail(YK_ERROR_KERNEL, "as asked");
    const bool failed =
        copy_on_stream(element(views[1], span.begin), element(views[0], span.begin),
                       static_cast<size_t>(span.end - span.begin) * 4, launch->queue) != 0 ||
        copy_on_stream(element(views[2], 0), element(views[0], span.end - 1), 4, launch->queue) !=
            0;
    return failed ? yk_fail(YK_ERROR_KERNEL, "a copy failed") : YK_OK;
}

#define COPY_PARAMS \
    ((in, int32_t, x), (out, int32_t, y), (max, int32_t, most), (value, int32_t, fail))
YK_KERNEL_WITH(replaced, (i), COPY_PARAMS,
               ((cuda, copy_on_cuda), (cuda_prepare, count_preparation)), { YK_AT(y, i) = -1; })
YK_KERNEL_WITH(not_replaced, (i), COPY_PARAMS, ((cuda, nullptr)), { YK_AT(y, i) = -1; })

// clang-format off
YK_KERNEL(jacobi, (i, j), ((in, double, u), (out, double, next)), {
    YK_AT(next, i, j) = 0.25 * (YK_AT(u, i - 1, j) + YK_AT(u, i + 1, j) + YK_AT(u, i, j - 1) + YK_AT(u, i, j + 1));
})
// clang-format on

enum {
    KNOWN_TO_THE_HOST = 7
};
YK_KERNEL(for_the_host, (i), ((out, int32_t, x)), { YK_AT(x, i) = KNOWN_TO_THE_HOST; })

} // namespace

TEST_CASE("faces and interiors move exactly, from pinned memory and through staging", "[faces]")
{
    for (const char *pin : {"1", "0"}) {
        setenv("YOKE_CUDA_PIN", pin, 1);
        check_boxes<int8_t>(negate_bytes, 9);
        check_boxes<int16_t>(negate_shorts, 17);
        check_boxes<int32_t>(negate_ints, 70);
        // Its interior is larger than a staged slice, and its planes suit the copy engines.
        check_boxes<int64_t>(negate_longs, 100);
    }
    unsetenv("YOKE_CUDA_PIN");
}

TEST_CASE("a hand-written CUDA version replaces the body", "[cuda]")
{
    std::vector<int32_t> x(1000), y(1000);
    std::iota(x.begin(), x.end(), 5);
    Runtime runtime("static", "cuda:1");
    yk_array *from = runtime.wrap(x), *to = runtime.wrap(y), *most = runtime.scalar<int32_t>();
    const auto run = [&](const yk_kernel &kernel, int fail) {
        REQUIRE_OK(YK_FOR(runtime, &kernel, YK_BOX({0, 1000}), yk_own(from), yk_own(to),
                          yk_all(most), yk_int(fail)));
        return test::outcome(yk_wait(runtime));
    };
    REQUIRE(run(replaced, 0) == "success");
    CHECK(y == x);
    CHECK(test::get<int32_t>(most) == 1004);
    REQUIRE(run(not_replaced, 0) == "success");
    CHECK(y == std::vector<int32_t>(1000, -1));
    CHECK_THAT(run(replaced, 1), Mentions("on cuda0: as asked"));
    CHECK(preparations == 1);
}

TEST_CASE("a body in C means on CUDA what it does on the host", "[cuda]")
{
    std::vector<double> on_host(400), on_device(400);
    Runtime runtime("static", "cpu:1,cuda:1");
    for (auto [values, devices] : {std::pair{&on_host, "cpu"}, std::pair{&on_device, "cuda"}})
        REQUIRE_OK(YK_FOR(runtime, test_plain_c, YK_BOX({0, 100}),
                          yk_own(runtime.wrap(*values, YK_SHAPE(100, 4))), yk_devices(devices)));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(on_device == on_host);
    CHECK(on_host[4] != on_host[5]);
}

TEST_CASE("GEMM on small integers is exact, in whatever order cuBLAS sums", "[cublas]")
{
    constexpr int64_t rows = 131, columns = 77, depth = 45;
    std::vector<float> a(rows * depth), b(depth * columns), c(rows * columns, 3),
        expected(c.size());
    for (std::vector<float> *matrix : {&a, &b})
        for (size_t index = 0; index < matrix->size(); index++)
            (*matrix)[index] = static_cast<float>(index * index % 11) - 5;
    for (size_t index = 0; index < c.size(); index++) {
        expected[index] = -c[index];
        for (size_t k = 0; k < depth; k++)
            expected[index] +=
                2 * a[index / columns * depth + k] * b[k * columns + index % columns];
    }
    Runtime runtime("lp-split", "cpu:1,cuda:1");
    REQUIRE_OK(yk_gemm(runtime, 2, runtime.wrap(a, YK_SHAPE(rows, depth)),
                       runtime.wrap(b, YK_SHAPE(depth, columns)), -1,
                       runtime.wrap(c, YK_SHAPE(rows, columns))));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(c == expected);
    CHECK(yk_device_usage(runtime, 1)->iterations > 0);
}

TEST_CASE("a body that NVRTC refuses gives its log", "[cuda]")
{
    Runtime runtime("static", "cuda:1");
    CHECK(yk_kernel_prepare(runtime, &for_the_host) == YK_ERROR_BUILD);
    CHECK_THAT(yk_error_message(), Mentions("KNOWN_TO_THE_HOST"));
}

TEST_CASE("YOKE_CUDA_CHECK compiles each body, with no GPU", "[nvrtc]")
{
    Runtime runtime("static", "cpu:1");
    setenv("YOKE_CUDA_CHECK", "90", 1);
    REQUIRE_OK(yk_kernel_prepare(runtime, &negate_ints));
    REQUIRE_OK(yk_kernel_prepare(runtime, test_plain_c));
    CHECK(yk_kernel_prepare(runtime, &for_the_host) == YK_ERROR_BUILD);
    CHECK_THAT(yk_error_message(), Mentions("KNOWN_TO_THE_HOST"));
    // A GPU that is newer than the toolkit gets PTX.
    setenv("YOKE_CUDA_CHECK", "990", 1);
    REQUIRE_OK(yk_kernel_prepare(runtime, &negate_longs));
    setenv("YOKE_CUDA_CHECK", "20", 1);
    CHECK_THAT(test::outcome(yk_kernel_prepare(runtime, &negate_bytes)), Mentions(", not 20"));
    setenv("YOKE_CUDA_CHECK", "ampere", 1);
    CHECK(yk_kernel_prepare(runtime, &negate_bytes) == YK_ERROR_ARGUMENT);
    unsetenv("YOKE_CUDA_CHECK");
    REQUIRE_OK(yk_kernel_prepare(runtime, &for_the_host));
}

// gpu_code.py reads what this leaves in the kernel cache.
TEST_CASE("a Jacobi sweep is prepared", "[.jacobi]")
{
    Runtime runtime("static", "cpu:1");
    REQUIRE_OK(yk_kernel_prepare(runtime, &jacobi));
}
