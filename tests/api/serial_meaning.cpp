// Bodies whose meaning could differ from a serial loop's: each gives the serial answer, or is
// refused.
#include "support/runtime.hpp"

#include <algorithm>
#include <cerrno>
#include <cfenv>
#include <cmath>
#include <numeric>
#include <thread>

using test::Runtime;

namespace
{

double now;
struct {
    double dt;
} settings;
const double *const pointer_to_now = &now;
int visits;
enum {
    THIRD = 3
};

double current_time()
{
    return now;
}

struct Clock {
    double time = now;
};

} // namespace

// clang-format off
YK_SHARED(clocks,
    static double shared_now;
    static inline double through_shared_function() { return now; }
    static inline double through_shared_variable() { return shared_now; }
)

#define ADDING(name, term) \
    YK_KERNEL_WITH(name, (i), ((inout, double, u)), ((uses, clocks)), { YK_AT(u, i) += (term); })
ADDING(add_variable, now)
ADDING(add_member, settings.dt)
ADDING(add_pointee, *pointer_to_now * THIRD / 3)
ADDING(add_result, current_time())
ADDING(add_shared_result, through_shared_function())
ADDING(add_shared_variable, through_shared_variable())
YK_KERNEL(add_after_scope, (i), ((inout, double, u)), {
    for (int now = 0; now < 1; now++)
        YK_AT(u, i) += now;
    YK_AT(u, i) += now;
})
YK_KERNEL(add_constructed, (i), ((inout, double, u)), { const Clock clock; YK_AT(u, i) += clock.time; })
YK_KERNEL(count_visits, (i), ((inout, double, u)), { YK_AT(u, i) = ++visits; })
YK_KERNEL(draw, (i), ((out, double, u)), { YK_AT(u, i) = drand48(); })

#define WRITING(name, ...) \
    YK_KERNEL(name, (i), ((in, int, mask), (out, int, v), (value, int, n)), { __VA_ARGS__ })
WRITING(if_masked, if (YK_AT(mask, i)) for (int k = 0; k < 4; k++) YK_AT(v, i, k) = -1;)
WRITING(unless_masked, if (!YK_AT(mask, i)) continue; for (int k = 0; k < 4; k++) YK_AT(v, i, k) = -1;)
WRITING(all_but_one_row, for (int k = 0; k < 4; k++) if (i != 777) YK_AT(v, i, k) = -1;)
WRITING(until_masked, for (int k = 0; k < 4; k++) { if (k == 2 && YK_AT(mask, i)) break; YK_AT(v, i, k) = -1; })
WRITING(every_other, for (int k = 0; k < 4; k += 2) YK_AT(v, i, k) = -1;)
WRITING(from_both_ends, for (int k = 0; k < 4; k++) { if (k < YK_AT(mask, i)) YK_AT(v, i, k) = -1; else YK_AT(v, i, 3 - k) = -1; })
WRITING(without_default, for (int k = 0; k < 4; k++) switch (YK_AT(mask, i)) { case 0: case 2: YK_AT(v, i, k) = -1; })
WRITING(skipping_counter, for (int k = 0; k < 4; k++) { YK_AT(v, i, k) = -1; k += YK_AT(mask, i); })
WRITING(from_old_values, for (int k = 0; k < 4; k++) YK_AT(v, i, k) = YK_AT(v, i, k) + 1;)
WRITING(if_wrapped, for (int k = 0; k < 4; k++) if ((unsigned)n - 5 < 2) YK_AT(v, i, k) = -1;)
WRITING(first_n, for (int k = 0; k < n; k++) YK_AT(v, i, k) = -n;)
WRITING(either_way, for (int k = 3; k >= 0; --k) { if (YK_AT(mask, i)) { YK_AT(v, i, k) = 1; continue; } YK_AT(v, i, k) = 2; })
WRITING(through_pointer, YK_GLOBAL int *row = &YK_AT(v, i, 0); row[2] = row[3] = 5; *row = 6; *++row = 7;)
WRITING(by_cases, for (int k = 0; k < 4; k++) switch (YK_AT(mask, i)) { case 0: YK_AT(v, i, k) = 1; break; default: YK_AT(v, i, k) = 2; })

YK_KERNEL(quotients, (i), ((in, float, x), (out, float, y), (sum, float, total)), {
    YK_AT(y, i) = YK_AT(x, i) / 3;
    total += i == 0 ? 1.0f : 1e-20f;
})
YK_KERNEL(short_rows, (i, j), ((sum, float, total), (array_sum, float, columns)), {
    total += 0.1f * (float)(j + 1);
    YK_REDUCE_AT(columns, (j), 0.1f * (float)(j + 1));
})
// clang-format on

TEST_CASE("a body sees the program's variables as they were at its call", "[cpu]")
{
    const yk_kernel *kernel =
        GENERATE(&add_variable, &add_member, &add_pointee, &add_result, &add_shared_result,
                 &add_shared_variable, &add_after_scope, &add_constructed);
    CAPTURE(kernel->name);
    std::vector<double> u(20000);
    std::iota(u.begin(), u.end(), 0);
    std::vector<double> expected = u;
    Runtime runtime;
    yk_array *array = runtime.wrap(u);
    const yk_box all = YK_BOX({0, int64_t(u.size())});
    yk_sequence *once = nullptr;
    REQUIRE_OK(yk_record_begin(runtime));
    REQUIRE_OK(YK_FOR(runtime, kernel, all, yk_own(array)));
    REQUIRE_OK(yk_record_end(runtime, &once));
    for (int t = 1; t <= 60; t++) {
        now = settings.dt = shared_now = t;
        if (t % 3 == 0)
            REQUIRE_OK(yk_replay(once));
        else
            REQUIRE_OK(
                YK_SUBMIT_(t % 3 == 1 ? yk_for : yk_task, runtime, kernel, all, yk_own(array)));
    }
    now = settings.dt = shared_now = -1;
    REQUIRE_OK(yk_wait(runtime));
    for (double &each : expected)
        each += 60 * 61 / 2.0;
    REQUIRE(u == expected);
}

TEST_CASE("a body sees what an earlier host task did to a variable", "[cpu]")
{
    std::vector<double> u(100);
    Runtime runtime;
    const yk_host_function advance = [](const yk_view *, void *) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        now = 5;
        return YK_OK;
    };
    now = 0;
    REQUIRE_OK(YK_CALL(runtime, advance, nullptr, yk_int(0)));
    REQUIRE_OK(YK_FOR(runtime, &add_variable, YK_BOX({0, 100}), yk_own(runtime.wrap(u))));
    REQUIRE_OK(yk_wait(runtime));
    REQUIRE(u == std::vector<double>(100, 5));
}

TEST_CASE("a loop that changes the program's state is refused by name", "[cpu]")
{
    std::vector<double> u(100);
    Runtime runtime;
    yk_array *array = runtime.wrap(u);
    REQUIRE(YK_FOR(runtime, &count_visits, YK_BOX({0, 100}), yk_own(array)) == YK_ERROR_ARGUMENT);
    REQUIRE_THAT(yk_error_message(), Mentions("'visits'"));
    REQUIRE(YK_FOR(runtime, &draw, YK_BOX({0, 100}), yk_own(array)) == YK_ERROR_ARGUMENT);
    REQUIRE_THAT(yk_error_message(), Mentions("'drand48'"));
    REQUIRE(visits == 0);
}

TEST_CASE("an accelerator does not get its own copy of a variable", "[opencl]")
{
    Runtime runtime;
    REQUIRE(yk_kernel_prepare(runtime, &add_shared_variable) == YK_ERROR_BUILD);
    REQUIRE_THAT(yk_error_message(), Mentions("shared_now"));
}

// The statements are given as text, since one kernel each would take long to compile.
static std::string verdict_on(const yk_kernel &signature, const char *body)
{
    const yk_part part = {YK_PART_BODY, signature.parts[0].function, body, nullptr, 0, nullptr};
    yk_kernel kernel = signature;
    kernel.part_count = 1;
    kernel.parts = &part;
    Runtime runtime;
    return test::outcome(yk_kernel_prepare(runtime, &kernel));
}

// clang-format off
YK_KERNEL(reducing, (i), ((value, double, x), (sum, double, s), (max, double, most), (min, double, least)), {
    s += x;
    YK_REDUCE(most, x);
    YK_REDUCE(least, x);
})
// clang-format on

TEST_CASE("statements that would depend on the split are refused", "[cpu]")
{
    const auto [body, cause] = GENERATE(table<const char *, const char *>({
        {"if (i == 10) break;", "`break`"},
        {"for (int k = 0; k < 2; k++) {} { break; }", "`break`"},
        {"if (std::vector<int>(i).empty()) break;", "`break`"},
        {"s = x;", "s += x"},
        {"if (i == 3) s = 1;", "s += x"},
        {"s *= x;", "s += x"},
        {"s = 0.5 * s + x;", "s += x"},
        {"s = x - s;", "s += x"},
        {"s += s * x;", "s += x"},
        {"s = fmax(s, x);", "s += x"},
        {"if (s < 10) s += x;", "partial result"},
        {"s += x; most = fmax(most, s);", "partial result"},
        {"double k = s++;", "partial result"},
        {"most = x;", "YK_REDUCE(most, x)"},
        {"most += x;", "YK_REDUCE(most, x)"},
        {"most = fmin(most, x);", "YK_REDUCE(most, x)"},
        {"if (x > least) least = x;", "YK_REDUCE(least, x)"},
        {"least = least < x ? x : least;", "YK_REDUCE(least, x)"},
        {"if (x > most) { most = x; s += 1; }", "partial result"},
    }));
    CAPTURE(body);
    REQUIRE_THAT(verdict_on(reducing, body), Mentions(cause));
}

// clang-format off
#define REDUCING(name, function, identity) \
    YK_KERNEL(name, (i), ((reduce, double, r, function, identity)), { YK_REDUCE(r, (double)i); })
#define ADD_SQUARE(a, b) ((a) + (b) * (b))
#define MEAN(a, b) (((a) + (b)) / 2)
#define PRODUCT(a, b) ((a) * (b))
REDUCING(add_squares, ADD_SQUARE, 0)
REDUCING(average, MEAN, 0)
REDUCING(product_from_two, PRODUCT, 2)
REDUCING(norm, hypot, 0)
// clang-format on

TEST_CASE("a reduction's function must give one result in any order", "[cpu]")
{
    Runtime runtime;
    const auto verdict = [&](const yk_kernel &kernel) {
        return test::outcome(yk_kernel_prepare(runtime, &kernel));
    };
    CHECK_THAT(verdict(add_squares), Mentions("not commutative"));
    CHECK_THAT(verdict(average), Mentions("not associative"));
    CHECK_THAT(verdict(product_from_two), Mentions("identity"));
    CHECK(verdict(norm) == "success");
}

TEST_CASE("the usual ways to reduce and to break are accepted", "[cpu]")
{
    REQUIRE(
        verdict_on(
            reducing,
            "for (;;) break; while (x) { if (i) break; } do break; while (1);"
            "switch (i) { case 1: break; } for (int k : {1, 2}) { break; }"
            "s -= x; s++; --s; s = s + x - 1; s = x + (s); s = fma(x, x, s); (void)s;"
            "s = i ? s + x : s; add(&s, x); s = add(s, x); { double s = 1; s = 2 * s; }"
            "if (x > most) most = x; if (least >= x) { least = x; } else {}"
            "most = x > most ? x : most; least = least < x ? least : x;"
            "if (x <= most) continue; most = x; double l = fmin(least, x); least = l;"
            "double t = pick<2>(x); t *= 2; double u(0); u += x; std::array<int, 3> v; v[0] = 1;"
            "most = std::max(most, x); least = fminf(x, least);") == "success");
}

TEST_CASE("an `out` keeps what the body does not write, and is fetched only then")
{
    const auto [kernel, writes_all] =
        GENERATE(table<const yk_kernel *, bool>({{&if_masked, false},
                                                 {&unless_masked, false},
                                                 {&all_but_one_row, false},
                                                 {&until_masked, false},
                                                 {&every_other, false},
                                                 {&from_both_ends, false},
                                                 {&without_default, false},
                                                 {&skipping_counter, false},
                                                 {&from_old_values, false},
                                                 {&if_wrapped, false},
                                                 {&first_n, true},
                                                 {&either_way, true},
                                                 {&through_pointer, true},
                                                 {&by_cases, true}}));
    CAPTURE(kernel->name);
    constexpr int64_t rows = 2000;
    std::vector<int> mask(rows), v(4 * rows);
    for (int i = 0; i < rows; i++)
        mask[i] = i % 7 % 3;
    std::iota(v.begin(), v.end(), 100);
    std::vector<int> expected = v;
    Runtime runtime("static");
    yk_array *masks = runtime.wrap(mask), *values = runtime.wrap(v, YK_SHAPE(rows, 4));
    // The later passes are repeats, in which first_n comes to write less.
    for (int n : {4, 4, 4, 4, 3}) {
        const yk_view views[] = {{mask.data(), 0, {1}, YK_BOX({0, rows})},
                                 {expected.data(), 0, {4, 1}, YK_BOX({0, rows}, {0, 4})},
                                 {&n, 0, {1}, YK_BOX({0, 1})}};
        const yk_launch serial = {YK_BOX({0, rows}), {1},     views,   false,
                                  nullptr,           nullptr, nullptr, 0};
        for (std::vector<int> *each : {&v, &expected})
            for (int &element : *each)
                element += 10;
        REQUIRE_OK(kernel->parts[0].function(&serial));
        REQUIRE_OK(yk_usage_reset(runtime));
        REQUIRE_OK(
            YK_FOR(runtime, kernel, YK_BOX({0, rows}), yk_own(masks), yk_own(values), yk_int(n)));
        REQUIRE_OK(yk_wait(runtime));
        REQUIRE(v == expected);
        // A row of the mask goes up, and a row of `v` comes down.
        const yk_usage *last = yk_device_usage(runtime, yk_device_count(runtime) - 1);
        if (writes_all && n == 4)
            REQUIRE(last->bytes_moved <= last->iterations * 5 * sizeof(int));
    }
}

TEST_CASE("a host task or an acquire keeps what it does not write of an output")
{
    std::vector<int> mask(100, 1), v(400, 9);
    Runtime runtime;
    yk_array *masks = runtime.wrap(mask), *values = runtime.wrap(v, YK_SHAPE(100, 4));
    REQUIRE_OK(
        YK_FOR(runtime, &either_way, YK_BOX({0, 100}), yk_own(masks), yk_own(values), yk_int(0)));
    const yk_host_function write_one = [](const yk_view *views, void *) {
        YK_VIEW_AT(int, views[0], 50, 1) = 8;
        return YK_OK;
    };
    REQUIRE_OK(YK_CALL(runtime, write_one, nullptr, yk_out(yk_all(values))));
    REQUIRE_OK(yk_wait(runtime));
    std::vector<int> expected(400, 1);
    expected[201] = 8;
    REQUIRE(v == expected);

    yk_view view;
    REQUIRE_OK(
        YK_FOR(runtime, &first_n, YK_BOX({0, 100}), yk_own(masks), yk_own(values), yk_int(4)));
    REQUIRE_OK(yk_array_acquire(values, nullptr, YK_OUT, &view));
    REQUIRE_OK(write_one(&view, nullptr));
    REQUIRE_OK(yk_array_release(values, &view));
    std::replace(expected.begin(), expected.end(), 1, -4);
    REQUIRE(v == expected);
}

TEST_CASE("a loop rounds as the thread that submitted it did")
{
    std::vector<float> x(3000), y(x.size());
    std::iota(x.begin(), x.end(), 1.0F);
    Runtime runtime;
    yk_array *from = runtime.wrap(x), *to = runtime.wrap(y), *total = runtime.scalar<float>();
    for (int pass = 0; pass < 24; pass++) {
        const int mode = pass % 4 == 3 ? FE_DOWNWARD : FE_UPWARD;
        std::fesetround(mode);
        const yk_status status =
            YK_FOR(runtime, &quotients, YK_BOX({0, 3000}), yk_own(from), yk_own(to), yk_all(total));
        std::fesetround(FE_TONEAREST);
        if (yk_device_describe(runtime, 0)->kind != YK_CPU) {
            REQUIRE_THAT(test::outcome(status), Mentions("rounding"));
            return;
        }
        REQUIRE_OK(status);
        REQUIRE_OK(yk_wait(runtime));
        REQUIRE(std::fegetround() == FE_TONEAREST);
        REQUIRE((test::get<float>(total) > 1) == (mode == FE_UPWARD));
        int on_wrong_side = 0;
        for (size_t i = 0; i < x.size(); i++)
            on_wrong_side += mode == FE_UPWARD ? 3.0 * y[i] < x[i] : 3.0 * y[i] > x[i];
        REQUIRE(on_wrong_side == 0);
    }
}

TEST_CASE("float sums stay accurate over many short rows")
{
    constexpr int64_t rows = 10000000;
    std::vector<float> columns(3);
    Runtime runtime;
    yk_array *total = runtime.scalar<float>();
    REQUIRE_OK(YK_FOR(runtime, &short_rows, YK_BOX({0, rows}, {0, 3}), yk_all(total),
                      yk_all(runtime.wrap(columns))));
    REQUIRE(std::abs(test::get<float>(total) / (0.6 * rows) - 1) < 1e-4);
    REQUIRE_OK(yk_wait(runtime));
    for (int j = 0; j < 3; j++)
        REQUIRE(std::abs(columns[j] / (0.1 * (j + 1) * rows) - 1) < 1e-4);
}

TEST_CASE("an array is refused once its runtime has been shut down", "[cpu]")
{
    yk_array *scalar = Runtime().scalar<double>();
    double value = 0;
    REQUIRE(yk_scalar_get(scalar, &value) == YK_ERROR_STATE);
    REQUIRE(yk_array_destroy(scalar) == YK_ERROR_STATE);
}

TEST_CASE("sqrt outside a body still sets errno", "[cpu]")
{
    volatile double negative = -1;
    errno = 0;
    REQUIRE(std::isnan(sqrt(negative)));
    REQUIRE(*static_cast<volatile int *>(&errno) == EDOM);
    errno = 0;
    REQUIRE(std::isnan(std::sqrt(float(negative))));
    REQUIRE(*static_cast<volatile int *>(&errno) == EDOM);
}
