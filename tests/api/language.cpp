// What a kernel may say, compiled as C++. The property test's kernels are C.
#include "support/runtime.hpp"

#include <cfloat>
#include <cmath>
#include <limits>
#include <numeric>

using test::get;
using test::Runtime;

// clang-format off
#define DAMPING 0.75

YK_SHARED(weights,
    typedef double real;
    enum { TAPS = 3 };
    static const real taps[TAPS] = {0.2, 0.7, 0.1};
)

YK_SHARED(filters,
    static inline real filtered(YK_GLOBAL const real *middle)
    {
        real local = 0;
        for (int tap = 0; tap < TAPS; tap++)
            local += taps[tap] * middle[tap - 1];
        return local;
    }
    static inline uint64_t common_factor(uint64_t a, uint64_t b)
    {
        while (b != 0) {
            const uint64_t rest = a % b;
            a = b;
            b = rest;
        }
        return a;
    }
)

YK_KERNEL_WITH(smooth, (i), ((in, real, u), (out, real, v)), ((uses, weights), (uses, filters)), {
    YK_AT(v, i) = DAMPING * filtered(&YK_AT(u, i)) + sqrt(i) / fmax(YK_AT(u, i), 2) + (abs(3 - (int)i) - 5);
})

YK_KERNEL_WITH(extremes, (i),
    ((in, float, x), (sum, double, total), (min, float, least), (max, float, most), (min, int16_t, first),
     (max, int8_t, negative), (reduce, uint64_t, factor, common_factor, 0)),
    ((uses, weights), (uses, filters)), {
    if (YK_AT(x, i) == INFINITY)
        continue;
    total += YK_AT(x, i);
    YK_REDUCE(least, YK_AT(x, i));
    YK_REDUCE(most, YK_AT(x, i));
    YK_REDUCE(first, (int16_t)i);
    YK_REDUCE(negative, (int8_t)(-5 - i % 100));
    YK_REDUCE(factor, (uint64_t)(84 + i * 126));
})

YK_SHARED(namesakes, static inline float clamp(double x, float low, float high) { return (float)x - low * high; })
YK_KERNEL_WITH(pitfalls, (i), ((out, double, x)), ((uses, namesakes)), {
    const unsigned long long hash = ((uint64_t)i * 0x9E3779B97F4A7C15ULL) >> 32;
    const float third = (float)i / 3;
    YK_AT(x, i, 0) = (double)hash;
    YK_AT(x, i, 1) = abs(-2.5 * (double)i) + (double)abs(-i * 5000000000);
    YK_AT(x, i, 2) = sqrt(third);
    YK_AT(x, i, 3) = clamp(third, 2.0f, 3.0f);
    YK_AT(x, i, 4) = ldexp(i, 200) + DBL_MAX * DBL_MIN * FLT_EPSILON;
})

YK_KERNEL(histogram, (i), ((in, uint8_t, bin), (array_sum, int32_t, counts), (array_min, float, firsts)), {
    YK_REDUCE_AT(counts, (YK_AT(bin, i)), 1);
    YK_REDUCE_AT(firsts, (YK_AT(bin, i) / 4, YK_AT(bin, i) % 4), (float)i);
})

YK_KERNEL(normalise, (i), ((inout, double, x), (value, double, total)), { YK_AT(x, i) /= total; })
YK_KERNEL(add_up, (i), ((in, double, x), (sum, double, total)), { total += YK_AT(x, i); })

YK_KERNEL(reverse_columns, (j), ((inout, int32_t, grid), (value, int, rows), (scratch, int32_t, column)), {
    for (int i = 0; i < rows; i++)
        column[i] = YK_AT(grid, i, j);
    for (int i = 0; i < rows; i++)
        YK_AT(grid, i, j) = column[rows - 1 - i];
})

YK_KERNEL(own_table, (i), ((out, int32_t, x)), {
    int32_t table[4] = {0, 0, 0, 0};
    table[i & 3] = (int32_t)i;
    table[i >> 2 & 3] += 1;
    YK_AT(x, i) = table[i >> 1 & 3];
})

YK_KERNEL(sparse_product, (row),
    ((in, int32_t, starts), (in, int32_t, columns), (in, double, values), (in, double, x), (out, double, y)), {
    double sum = 0;
    for (int32_t entry = YK_AT(starts, row); entry < YK_AT(starts, row + 1); entry++)
        sum += YK_AT(values, entry) * YK_AT(x, YK_AT(columns, entry));
    YK_AT(y, row) = sum;
})

#define FIVE_INPUTS(p) (in, int32_t, p##0), (in, int32_t, p##1), (in, int32_t, p##2), (in, int32_t, p##3), (in, int32_t, p##4)
#define FOLD(a) hash = hash * 2 + YK_AT(a, i, j, k);
#define FOLD_FIVE(p) FOLD(p##0) FOLD(p##1) FOLD(p##2) FOLD(p##3) FOLD(p##4)
YK_KERNEL(widest, (i, j, k),
    (FIVE_INPUTS(a), FIVE_INPUTS(b), FIVE_INPUTS(c), FIVE_INPUTS(d), FIVE_INPUTS(e), FIVE_INPUTS(f),
     (value, int64_t, start), (out, int64_t, result)), {
    int64_t hash = start;
    FOLD_FIVE(a) FOLD_FIVE(b) FOLD_FIVE(c) FOLD_FIVE(d) FOLD_FIVE(e) FOLD_FIVE(f)
    YK_AT(result, i, j, k) = hash;
})
// clang-format on

TEST_CASE(
    "a body has helpers, constants, macros and C's mathematics, with the same bits everywhere")
{
    constexpr int n = 1003;
    std::vector<double> u(n), v(n), expected(n);
    for (int i = 0; i < n; i++)
        u[i] = 3 * std::sin(i * 0.37);
    for (int i = 0; i < n; i++) {
        const double sum = 0.2 * u[(i + n - 1) % n] + 0.7 * u[i] + 0.1 * u[(i + 1) % n];
        expected[i] = 0.75 * sum + std::sqrt(i) / std::max(u[i], 2.0) + (std::abs(3 - i) - 5);
    }
    Runtime runtime;
    yk_array *ring = runtime.wrap(u);
    REQUIRE_OK(yk_array_set_periodic(ring, 0));
    REQUIRE_OK(YK_FOR(runtime, &smooth, YK_BOX({0, n}), yk_halo(ring, 1), yk_own(runtime.wrap(v))));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(v == expected);
}

TEST_CASE("where OpenCL C differs from the host's language, a body means what it does on the host")
{
    constexpr int n = 50;
    std::vector<double> x(n * 5), expected;
    for (int64_t i = 0; i < n; i++)
        expected.insert(expected.end(),
                        {double(uint32_t((uint64_t(i) * 0x9E3779B97F4A7C15U) >> 32)),
                         5000000002.5 * double(i), std::sqrt(float(i) / 3), float(i) / 3 - 6,
                         double(i) * 0x1p200 + DBL_MAX * DBL_MIN * FLT_EPSILON});
    Runtime runtime("static");
    REQUIRE_OK(
        YK_FOR(runtime, &pitfalls, YK_BOX({0, n}), yk_rows(runtime.wrap(x, YK_SHAPE(n, 5)))));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(x == expected);
}

TEST_CASE("scalar reductions")
{
    constexpr float infinity = std::numeric_limits<float>::infinity();
    std::vector<float> x(2000);
    for (size_t i = 0; i < x.size(); i++)
        x[i] = float(i * 37 % 1001) - 300;
    x[7] = infinity;
    Runtime runtime("static");
    yk_array *array = runtime.wrap(x), *total = runtime.scalar<double>(),
             *least = runtime.scalar<float>(), *most = runtime.scalar<float>(),
             *first = runtime.scalar<int16_t>(), *negative = runtime.scalar<int8_t>(),
             *factor = runtime.scalar<uint64_t>();
    const auto reduce = [&](int64_t begin, int64_t end, yk_arg sum) {
        REQUIRE_OK(YK_FOR(runtime, &extremes, YK_BOX({begin, end}), yk_own(array), sum,
                          yk_all(least), yk_all(most), yk_all(first), yk_all(negative),
                          yk_all(factor)));
    };
    const double sum = std::accumulate(x.begin() + 8, x.end(), 0.0);
    reduce(7, 2000, yk_all(total));
    CHECK(get<double>(total) == sum);
    CHECK(get<float>(least) == -300);
    CHECK(get<float>(most) == 700);
    CHECK(get<int16_t>(first) == 8);
    CHECK(get<int8_t>(negative) == -5);
    CHECK(get<uint64_t>(factor) == 42);

    // They accumulate only when asked to, and an empty range gives the identity.
    reduce(7, 2000, yk_accumulate(yk_all(total)));
    reduce(5, 5, yk_accumulate(yk_all(total)));
    CHECK(get<double>(total) == 2 * sum);
    reduce(5, 5, yk_all(total));
    CHECK(get<double>(total) == 0);
    CHECK(get<float>(least) == infinity);
    CHECK(get<float>(most) == -infinity);
    CHECK(get<int16_t>(first) == INT16_MAX);
    CHECK(get<int8_t>(negative) == INT8_MIN);

    for (const size_t place : {8, 900, 1999}) {
        REQUIRE_OK(yk_wait(runtime));
        x[place] = NAN;
        reduce(8, 2000, yk_all(total));
        CHECK(std::isnan(get<float>(least)));
        CHECK(std::isnan(get<float>(most)));
        REQUIRE_OK(yk_wait(runtime));
        x[place] = 0;
    }
}

TEST_CASE("array reductions lose no update to a repeated index")
{
    std::vector<uint8_t> bins(50000);
    std::vector<int32_t> counts(12, 99), expected_counts(12);
    std::vector<float> firsts(12), expected_firsts(12, INFINITY);
    for (size_t i = bins.size(); i-- > 0;) {
        bins[i] = i * i / 97 % 11;
        expected_counts[bins[i]]++;
        expected_firsts[bins[i]] = float(i);
    }
    Runtime runtime;
    REQUIRE_OK(YK_FOR(runtime, &histogram, YK_BOX({0, bins.size()}), yk_own(runtime.wrap(bins)),
                      yk_all(runtime.wrap(counts)), yk_all(runtime.wrap(firsts, YK_SHAPE(3, 4)))));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(counts == expected_counts);
    CHECK(firsts == expected_firsts);
}

TEST_CASE("a kernel reads a reduction's result with no wait between them")
{
    std::vector<double> x(100), expected(100);
    for (int i = 0; i < 100; i++)
        expected[i] = (x[i] = i + 1) / 5050;
    Runtime runtime;
    yk_array *array = runtime.wrap(x), *total = runtime.scalar<double>();
    REQUIRE_OK(YK_FOR(runtime, &add_up, YK_BOX({0, 100}), yk_own(array), yk_all(total)));
    REQUIRE_OK(YK_FOR(runtime, &normalise, YK_BOX({0, 100}), yk_own(array), yk_all(total)));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(x == expected);
}

TEST_CASE("a recurrence down the columns, with scratch")
{
    constexpr int rows = 13, columns = 301;
    std::vector<int32_t> grid(rows * columns), expected(grid.size());
    for (int at = 0; at < rows * columns; at++)
        expected[(rows - 1 - at / columns) * columns + at % columns] = grid[at] = at;
    Runtime runtime;
    REQUIRE_OK(YK_FOR(runtime, &reverse_columns, YK_BOX({0, columns}),
                      yk_columns(runtime.wrap(grid, YK_SHAPE(rows, columns))), yk_int(rows),
                      yk_scratch(rows)));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(grid == expected);
}

TEST_CASE("vectorising does not make iterations share a local array")
{
    std::vector<int32_t> x(999), expected(999);
    for (int i = 0; i < 999; i++)
        expected[i] = (i % 4 == i / 2 % 4 ? i : 0) + (i / 4 % 4 == i / 2 % 4);
    Runtime runtime;
    REQUIRE_OK(YK_FOR(runtime, &own_table, YK_BOX({0, 999}), yk_own(runtime.wrap(x))));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(x == expected);
}

TEST_CASE("CSR rows, empty ones included")
{
    constexpr int n = 200;
    std::vector<int32_t> starts = {0}, columns;
    std::vector<double> values, x(n), y(n, -1), expected(n);
    std::iota(x.begin(), x.end(), 3);
    for (int row = 0; row < n; row++) {
        for (int entry = 0; entry < (row < 120 ? row % 5 : 0); entry++) {
            columns.push_back((row * 7 + entry * 31) % n);
            values.push_back(row - 2 * entry);
            expected[row] += values.back() * x[columns.back()];
        }
        starts.push_back(int32_t(columns.size()));
    }
    Runtime runtime("static");
    yk_array *rows = runtime.wrap(starts);
    const std::vector<yk_arg> args = {
        YK_MAP(rows, yk_window(0, 0, 1)), yk_csr_rows(runtime.wrap(columns), rows),
        yk_csr_rows(runtime.wrap(values), rows), yk_all(runtime.wrap(x)), yk_own(runtime.wrap(y))};
    REQUIRE_OK(yk_for(runtime, &sparse_product, YK_BOX({0, n}), int(args.size()), args.data()));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(y == expected);

    starts[50] = 0;
    CHECK(yk_for(runtime, &sparse_product, YK_BOX({0, n}), int(args.size()), args.data()) ==
          YK_ERROR_ACCESS);
    CHECK_THAT(yk_error_message(), Mentions("row start 50 is 0, less than the one before"));
}

TEST_CASE("a 3-D kernel with 32 parameters")
{
    constexpr int inputs = 30, size = 6 * 5 * 19;
    std::vector<std::vector<int32_t>> data(inputs, std::vector<int32_t>(size));
    std::vector<int64_t> result(size), expected(size, 3);
    Runtime runtime;
    std::vector<yk_arg> args;
    for (int input = 0; input < inputs; input++) {
        for (int at = 0; at < size; at++)
            expected[at] = expected[at] * 2 + (data[input][at] = (at + 1) * (input + 2) % 97);
        args.push_back(yk_own(runtime.wrap(data[input], YK_SHAPE(6, 5, 19))));
    }
    args.insert(args.end(), {yk_int(3), yk_own(runtime.wrap(result, YK_SHAPE(6, 5, 19)))});
    REQUIRE_OK(
        yk_for(runtime, &widest, YK_BOX({0, 6}, {0, 5}, {0, 19}), int(args.size()), args.data()));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(result == expected);
}
