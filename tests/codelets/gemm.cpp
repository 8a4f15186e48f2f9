#include "codelets/wrapped.hpp"

#include <yoke/codelets.h>

using test::Wrapped;

namespace
{

struct Sizes {
    int64_t rows, columns, depth;
};

void serial_gemm(Sizes sizes, float alpha, const std::vector<float> &a, const std::vector<float> &b,
                 float beta, std::vector<float> &c)
{
    for (int64_t i = 0; i < sizes.rows; i++)
        for (int64_t j = 0; j < sizes.columns; j++) {
            float sum = 0;
            for (int64_t k = 0; k < sizes.depth; k++)
                sum += a[i * sizes.depth + k] * b[k * sizes.columns + j];
            c[i * sizes.columns + j] = alpha * sum + beta * c[i * sizes.columns + j];
        }
}

void check_gemm(test::Runtime &runtime, Sizes sizes, std::mt19937 &random)
{
    CAPTURE(sizes.rows, sizes.columns, sizes.depth);
    constexpr float alpha = 1.7F;
    constexpr float beta = -0.3F;
    const Wrapped<float> a(runtime, YK_SHAPE(sizes.rows, sizes.depth), random);
    const Wrapped<float> b(runtime, YK_SHAPE(sizes.depth, sizes.columns), random);
    const Wrapped<float> c(runtime, YK_SHAPE(sizes.rows, sizes.columns), random);
    std::vector<float> expected = c.values;

    for (int pass = 0; pass < 2; pass++) {
        serial_gemm(sizes, alpha, a.values, b.values, beta, expected);
        REQUIRE_OK(yk_gemm(runtime, alpha, a, b, beta, c));
    }
    REQUIRE_OK(yk_wait(runtime));
    test::require_same(c.values, expected);
}

} // namespace

TEST_CASE("GEMM matches the triple loop bit for bit, on whole and ragged tiles")
{
    test::Runtime runtime(GENERATE("static", "lp-split"));
    std::mt19937 random(1);
    // With one row, the loop is cut between columns.
    const Sizes cases[] = {{64, 128, 32}, {131, 77, 45}, {50, 1, 70}, {1, 1000, 3}, {1, 1, 1}};
    for (const Sizes sizes : cases)
        check_gemm(runtime, sizes, random);
    test::require_every_device_worked(runtime);
}

TEST_CASE("GEMM squares a matrix, but not in place")
{
    test::Runtime runtime;
    std::mt19937 random(2);
    constexpr int64_t n = 70;
    const Wrapped<float> a(runtime, YK_SHAPE(n, n), random);
    const Wrapped<float> c(runtime, YK_SHAPE(n, n));
    std::vector<float> expected = c.values;
    serial_gemm({n, n, n}, 1, a.values, a.values, 0, expected);

    REQUIRE(yk_gemm(runtime, 1, a, a, 0, a) == YK_ERROR_ACCESS);
    REQUIRE_OK(yk_gemm(runtime, 1, a, a, 0, c));
    REQUIRE_OK(yk_wait(runtime));
    test::require_same(c.values, expected);
}

TEST_CASE("GEMM refuses matrices that do not fit")
{
    test::Runtime runtime;
    const Wrapped<float> a(runtime, YK_SHAPE(2, 3));
    const Wrapped<float> b(runtime, YK_SHAPE(3, 4));
    const Wrapped<float> c(runtime, YK_SHAPE(2, 4));
    const Wrapped<float> square(runtime, YK_SHAPE(4, 4));
    const Wrapped<float> line(runtime, YK_SHAPE(6));

    test::require_refused(yk_gemm(runtime, 1, line, b, 0, c), "`a` has rank 1");
    test::require_refused(yk_gemm(runtime, 1, a, square, 0, c), "`b` has extent 4 on axis 0");
    test::require_refused(yk_gemm(runtime, 1, a, b, 0, square), "`c` has extent 4 on axis 0");
    test::require_refused(yk_gemm(runtime, 1, a, b, 0, nullptr), "`c` is NULL");
}
