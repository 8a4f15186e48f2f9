// The task codelets on inputs whose results have a closed form, and on arguments that do not fit.
#include "codelets/wrapped.hpp"

#include <yoke/task_codelets.h>

#include <numeric>

using test::require_refused;
using test::Wrapped;

TEST_CASE("a matmul task adds one product of blocks, and leaves the rest alone")
{
    test::Runtime runtime;
    Wrapped<float> a(runtime, YK_SHAPE(2, 3)), b(runtime, YK_SHAPE(3, 4));
    const Wrapped<float> c(runtime, YK_SHAPE(2, 4), 1000);
    std::iota(a.values.begin(), a.values.end(), 0.0F);
    std::iota(b.values.begin(), b.values.end(), 0.0F);
    REQUIRE_OK(yk_matmul_task(runtime, YK_OPENCL, {1, 2}, {2, 4}, {1, 3}, a, b, c));
    REQUIRE_OK(yk_wait(runtime));
    test::require_same(c.values, {1000, 1000, 1000, 1000, 1000, 1000, 1000 + 4 * 6 + 5 * 10,
                                  1000 + 4 * 7 + 5 * 11});
}

TEST_CASE("the binomial mask maps x^2 + y^2 to x^2 + y^2 + 1")
{
    constexpr int64_t rows = 5, columns = 70;
    test::Runtime runtime;
    Wrapped<float> image(runtime, YK_SHAPE(rows + 2, columns + 2)), mask(runtime, YK_SHAPE(3, 3));
    const Wrapped<float> out(runtime, YK_SHAPE(rows, columns));
    const float binomial[] = {0.25F, 0.5F, 0.25F};
    for (int at = 0; at < 9; at++)
        mask.values[at] = binomial[at / 3] * binomial[at % 3];
    std::vector<float> expected;
    for (int64_t y = 0; y < rows + 2; y++)
        for (int64_t x = 0; x < columns + 2; x++) {
            const auto square = static_cast<float>(x * x + y * y);
            image.values[y * (columns + 2) + x] = square;
            if (y >= 1 && y <= rows && x >= 1 && x <= columns)
                expected.push_back(square + 1);
        }
    REQUIRE_OK(yk_convolution_task(runtime, YK_OPENCL, {0, rows}, {0, columns}, image, mask, out));
    REQUIRE_OK(yk_wait(runtime));
    test::require_same(out.values, expected);
}

TEST_CASE("convolving an impulse gives the mask, and not its mirror image")
{
    test::Runtime runtime;
    Wrapped<float> image(runtime, YK_SHAPE(3, 5)), mask(runtime, YK_SHAPE(2, 3));
    const Wrapped<float> out(runtime, YK_SHAPE(2, 3));
    image.values[1 * 5 + 2] = 1;
    std::iota(mask.values.begin(), mask.values.end(), 1.0F);
    REQUIRE_OK(yk_convolution_task(runtime, YK_OPENCL, {0, 2}, {0, 3}, image, mask, out));
    REQUIRE_OK(yk_wait(runtime));
    test::require_same(out.values, mask.values);
}

TEST_CASE("the bitonic passes sort a permutation, and the extreme keys")
{
    constexpr int count = 128, length = 32;
    test::Runtime runtime;
    Wrapped<int32_t> keys(runtime, YK_SHAPE(count));
    std::vector<int32_t> sorted(count);
    std::iota(sorted.begin(), sorted.end(), 0);
    sorted.front() = INT32_MIN;
    sorted.back() = INT32_MAX;
    for (int i = 0; i < count; i++)
        keys.values[i] = sorted[(37 * i + 11) % count];

    for (int run = 2; run <= count; run *= 2)
        for (int distance = run / 2; distance >= 1; distance /= 2)
            for (int begin = 0; begin < count; begin += length)
                REQUIRE_OK(yk_bitonic_task(runtime, YK_OPENCL, {begin, begin + length}, run,
                                           distance, keys));
    REQUIRE_OK(yk_wait(runtime));
    test::require_same(keys.values, sorted);
}

TEST_CASE("the task codelets refuse arguments that do not fit")
{
    test::Runtime runtime;
    const Wrapped<float> wide(runtime, YK_SHAPE(2, 3)), tall(runtime, YK_SHAPE(3, 2));
    const Wrapped<double> bodies(runtime, YK_SHAPE(2, 4)), velocities(runtime, YK_SHAPE(2, 3));
    const Wrapped<double> vector(runtime, YK_SHAPE(2)), longer(runtime, YK_SHAPE(3));
    const Wrapped<int32_t> keys(runtime, YK_SHAPE(8));
    const yk_span two = {0, 2};

    require_refused(yk_matmul_task(runtime, YK_CPU, two, two, two, wide, tall, tall), "`c`");
    require_refused(yk_transpose_task(runtime, YK_CPU, two, two, wide, wide), "`out`");
    require_refused(yk_convolution_task(runtime, YK_CPU, two, two, wide, wide, tall), "`image`");
    require_refused(yk_blackscholes_task(runtime, YK_CPU, two, bodies, velocities), "`terms`");
    require_refused(yk_nbody_task(runtime, YK_CPU, two, 1, 0, bodies, bodies, bodies),
                    "`velocities`");
    require_refused(yk_nbody_task(runtime, YK_CPU, two, 1, 0, bodies, velocities, bodies),
                    "`next`");
    require_refused(yk_stream_task(runtime, YK_CPU, two, YK_STREAM_ADD, 3, vector, vector, longer),
                    "`c`");
    require_refused(
        yk_stream_task(runtime, YK_CPU, two, YK_STREAM_OPERATION_COUNT, 3, vector, vector, vector),
        "no operation 4");
    require_refused(yk_bitonic_task(runtime, YK_CPU, {0, 3}, 2, 1, keys), "`block`");
    require_refused(yk_bitonic_task(runtime, YK_CPU, {2, 6}, 2, 1, keys), "`block`");
    require_refused(yk_bitonic_task(runtime, YK_CPU, two, 2, 2, keys), "`distance`");
    require_refused(yk_sum_task(runtime, YK_CPU, two, keys, nullptr, 0), "`sums`");
}

TEST_CASE("a task may read and write one matrix, but not the same elements")
{
    test::Runtime runtime;
    Wrapped<float> m(runtime, YK_SHAPE(2, 2));
    const Wrapped<float> other(runtime, YK_SHAPE(2, 2)), image(runtime, YK_SHAPE(3, 3));
    std::iota(m.values.begin(), m.values.end(), 1.0F);
    const yk_span first = {0, 1}, second = {1, 2}, both = {0, 2};

    require_refused(yk_transpose_task(runtime, YK_CPU, both, both, m, m), "reads `in`");
    require_refused(yk_matmul_task(runtime, YK_CPU, both, both, first, m, other, m), "reads `a`");
    require_refused(yk_matmul_task(runtime, YK_CPU, first, both, both, other, m, m), "reads `b`");
    require_refused(yk_convolution_task(runtime, YK_CPU, both, both, image, m, m), "reads `mask`");

    REQUIRE_OK(yk_matmul_task(runtime, YK_CPU, second, second, first, m, m, m));
    REQUIRE_OK(yk_transpose_task(runtime, YK_CPU, first, second, m, m));
    REQUIRE_OK(yk_wait(runtime));
    test::require_same(m.values, {1, 3, 3, 4 + 3 * 2});
}

TEST_CASE("conjugate gradients refuse a column outside the matrix, and arrays that are one")
{
    const int32_t order = 100, column = GENERATE(as<int32_t>{}, 37, 100, -1, 2000000000);
    test::Runtime runtime;
    const yk_shape vector = YK_SHAPE(order), one = YK_SHAPE(1);
    Wrapped<int64_t> starts(runtime, YK_SHAPE(order + 1));
    Wrapped<int32_t> columns(runtime, vector);
    std::iota(starts.values.begin(), starts.values.end(), 0);
    std::iota(columns.values.begin(), columns.values.end(), 0);
    columns.values[37] = column;
    const Wrapped<double> values(runtime, vector, 2), b(runtime, vector, 1), z(runtime, vector),
        r(runtime, vector), p(runtime, vector), q(runtime, vector), rho(runtime, one),
        old_rho(runtime, one), curvature(runtime, one);

    yk_cg_arrays arrays = {starts, columns, values, z, r, p, q, rho, rho, curvature};
    require_refused(yk_cg_start(runtime, &arrays, b), "different arrays");
    arrays.old_rho = old_rho;
    REQUIRE_OK(yk_cg_start(runtime, &arrays, b));
    REQUIRE_OK(yk_cg_step(runtime, &arrays));
    if (column == 37) {
        REQUIRE_OK(yk_wait(runtime));
        test::require_same(z.values, std::vector<double>(order, 0.5));
    } else {
        require_refused(yk_wait(runtime), "row 37 has a column outside the matrix");
    }
}
