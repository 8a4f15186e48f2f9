// What a kernel's text means on the accelerator in TEST_DEVICES, beside what it means on a core.
#include "bodies.h"
#include "support/runtime.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <fstream>

using test::Runtime;

namespace
{

// clang-format off
// NOLINTBEGIN: every oddity here is meant
YK_SHARED(modern,
    constexpr double gravity = 9.75;
    struct point { double x, y; };
    static constexpr double steps[2] = {0.5, 1'000};
    constexpr double second(const double *pair) { return pair[1]; }
)
YK_KERNEL_WITH(overloads, (i), TEST_PARAMS, ((uses, modern)), {
    int n = 0, exponent = 0;
    const float a = static_cast<float>(YK_AT(x, i));
    float whole = 0;
    const point p = {gravity, second(steps)};
    const double (*pair)[2] = nullptr;
    PUT(std::sqrt(a)) PUT(::sqrt(i)) PUT(sizeof(pow(a, 2))) PUT(sizeof(fmax(a, a))) PUT(fma(a, a, 1))
    PUT(std::frexp(a, &exponent)) PUT(modf(a, &whole)) PUT(ilogb(a)) PUT(std::abs(a)) PUT(abs(-i))
    PUT(isnan(a)) PUT(std::isinf(a)) PUT(isfinite(i)) PUT(isnormal(a)) PUT(signbit(a)) PUT(fpclassify(a))
    PUT(isless(a, 2)) PUT(isunordered(a, i)) PUT(islessgreater(a, 2.5)) PUT(nexttoward(a, 9.0))
    PUT(lround(float(i) / 2)) PUT(DBL_MAX) PUT(HUGE_VAL) PUT(p.x + p.y) PUT(std::size_t(2))
    PUT(pair == NULL and not (i > 3))
})

YK_SHARED(references,
    static inline void halve(double &value) { value /= 2; }
)
YK_KERNEL_WITH(by_reference, (i), TEST_PARAMS, ((uses, references)), { halve(YK_AT(y, i, 0)); })
YK_KERNEL(from_the_library, (i), TEST_PARAMS, { YK_AT(y, i, 0) = std::min(1.0, YK_AT(x, i)); })

#define FLOATS(name, ...) YK_KERNEL(name, (i), ((inout, float, x)), { const float a = YK_AT(x, i); const int two = 2; YK_AT(x, i) = float(__VA_ARGS__) * two; })
FLOATS(of_floats, sqrt(fabs(YK_AT(x, i)) * two) + fmax(a, 1.0F) + floor(a / 3))
FLOATS(of_an_index, sqrt(i) * a)
FLOATS(of_both, pow(a, two) / 3)

YK_KERNEL(short_rows, (i, j), ((sum, float, total)), { total += 0.1F; })
YK_KERNEL(long_iterations, (i), ((value, int, terms), (sum, float, total)), {
    for (int n = 0; n < terms; n++)
        total += 0.1F;
})
// The first terms are so large that a float would drop each of the others.
YK_KERNEL(binned, (i), ((value, float, first), (array_sum, float, bins)), {
    YK_REDUCE_AT(bins, (i % 16 == 0), i < 4096 ? first : 1);
})
// NOLINTEND
// clang-format on

std::string accelerator()
{
    return test::suite_devices().find("cuda") != std::string::npos ? "cuda" : "opencl";
}

bool agree(double a, double b, double tolerance)
{
    return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a / b - 1) <= tolerance;
}

void compare_with_a_core(Runtime &runtime, const test_body &body)
{
    std::vector<double> x = {-2.5, -0.0, 0.375, 2.5, 7.25, 11.5, HUGE_VAL, -HUGE_VAL, std::nan("")};
    std::vector<double> on_core(x.size() * TEST_ROW_LENGTH), on_device = on_core;
    const std::string device = accelerator();
    yk_array *input = runtime.wrap(x);
    for (auto [y, devices] : {std::pair{&on_core, "cpu"}, std::pair{&on_device, device.c_str()}}) {
        yk_array *output = runtime.wrap(*y, YK_SHAPE(x.size(), TEST_ROW_LENGTH));
        REQUIRE_OK(YK_FOR(runtime, body.kernel, YK_BOX({0, x.size()}), yk_own(input),
                          yk_rows(output), yk_devices(devices)));
        REQUIRE_OK(yk_array_destroy(output));
    }
    REQUIRE_OK(yk_array_destroy(input));
    CHECK(on_core != std::vector<double>(on_core.size()));
    for (size_t at = 0; at < on_core.size(); at++)
        if (!agree(on_core[at], on_device[at], body.tolerance))
            FAIL_CHECK(body.kernel->name << ", result " << at % TEST_ROW_LENGTH << " of "
                                         << x[at / TEST_ROW_LENGTH] << ": " << on_device[at]
                                         << " and not " << on_core[at]);
}

std::vector<test_body> all_bodies()
{
    std::vector<test_body> bodies = {{&overloads, 0}};
    for (const test_body *body : {test_math_bodies, test_small_math_bodies, test_c_bodies})
        for (; body->kernel != nullptr; body++)
            bodies.push_back(*body);
    return bodies;
}

int line_with(const char *file, const char *text)
{
    std::ifstream source(file);
    std::string line;
    for (int number = 1; std::getline(source, line); number++)
        if (line.find(text) != std::string::npos)
            return number;
    return 0;
}

void check_mistake(Runtime &runtime, const test_mistake &mistake, const char *file)
{
    CHECK(yk_kernel_prepare(runtime, mistake.kernel) == YK_ERROR_BUILD);
    const std::string said = yk_error_message();
    CHECK_THAT(said,
               Mentions(std::string(file) + ":" + std::to_string(line_with(file, mistake.line)) +
                        ": in " + mistake.place + ": ") &&
                   Mentions(mistake.line) && Mentions(mistake.cure) && !Mentions("yku_"));
    // A heading, the error, its line, and one cure.
    CHECK(std::count(said.begin(), said.end(), '\n') == 3);
}

} // namespace

TEST_CASE("plain C gives on a device what it gives on a core", "[runs]")
{
    Runtime runtime("static");
    for (const test_body &body : all_bodies())
        compare_with_a_core(runtime, body);
}

TEST_CASE("NVRTC takes plain C", "[nvrtc]")
{
    Runtime runtime("static");
    for (const test_body &body : all_bodies())
        REQUIRE_OK(yk_kernel_prepare(runtime, body.kernel));
    for (const yk_kernel *kernel : {&by_reference, &long_iterations, &binned})
        REQUIRE_OK(yk_kernel_prepare(runtime, kernel));
}

TEST_CASE("a build error has the user's line, and the cure that applies", "[opencl][nvrtc]")
{
    const bool on_opencl = test::suite_devices().find("opencl") != std::string::npos;
    Runtime runtime("static");
    for (const test_mistake *mistake = test_mistakes; mistake->kernel != nullptr; mistake++)
        if (on_opencl || !mistake->opencl_only)
            check_mistake(runtime, *mistake, test_mistakes_file);
    check_mistake(runtime, {&from_the_library, "std::min", "the body", "Of C++'s library", false},
                  __FILE__);
    if (on_opencl)
        check_mistake(runtime,
                      {&by_reference, "double &value", "the shared block 'references'",
                       "use pointers for references", true},
                      __FILE__);
}

TEST_CASE("odd names and a missing source file spoil neither a build nor its error", "[opencl]")
{
    yk_kernel kernel = *test_mistakes[0].kernel;
    std::vector<yk_part> parts(kernel.parts, kernel.parts + kernel.part_count);
    for (yk_part &part : parts)
        if (part.kind == YK_PART_ORIGIN)
            part.text = "no \"such\"\\file.c:12";
    kernel.parts = parts.data();
    yk_kernel renamed = overloads;
    renamed.name = "a \"quoted\"\n#error name\\";
    Runtime runtime("static");
    REQUIRE_OK(yk_kernel_prepare(runtime, &renamed));
    CHECK_THAT(test::outcome(yk_kernel_prepare(runtime, &kernel)),
               Mentions("no \"such\"\\file.c:12: in the body that starts or ends here") &&
                   Mentions("YK_AT(y, i, 2) = YK_AT(x, i) + (time_step * (YK_AT(x, i)))"));
}

TEST_CASE("float sums stay accurate", "[sums]")
{
    constexpr int64_t count = 6000000;
    std::vector<float> bins(2);
    yk_config config = YK_CONFIG_INIT;
    const std::string device = accelerator() + ":1";
    config.devices = device.c_str();
    config.reproducible = GENERATE(false, true);
    Runtime runtime(config);
    yk_array *total = runtime.scalar<float>(), *array = runtime.wrap(bins);
    REQUIRE_OK(YK_FOR(runtime, &short_rows, YK_BOX({0, count}, {0, 2}), yk_all(total)));
    CHECK(test::get<float>(total) == Approx(0.2 * count).epsilon(1e-4));
    REQUIRE_OK(YK_FOR(runtime, &long_iterations, YK_BOX({0, 20000}), yk_int(1000), yk_all(total)));
    CHECK(test::get<float>(total) == Approx(2e6).epsilon(1e-4));
    for (const auto submit : {yk_for, yk_task})
        for (const double first : {0x1p20, HUGE_VAL}) {
            const yk_arg args[] = {yk_real(first), yk_all(array)};
            REQUIRE_OK(submit(runtime, &binned, YK_BOX({0, count}), 2, args));
            REQUIRE_OK(yk_wait(runtime));
            const double sum = 4096 * first + (count - 4096);
            CHECK(agree(bins[0], sum / 16 * 15, 1e-5));
            CHECK(agree(bins[1], sum / 16, 1e-5));
        }
}

#ifdef TEST_FAULTY_DRIVER
#include "faults/faulty_driver.h"

TEST_CASE("a device without double runs only what computes in float", "[opencl]")
{
    std::vector<test_precision> cases = {
        {&of_floats, false}, {&of_an_index, true}, {&of_both, true}};
    for (const test_precision *each = test_precisions; each->kernel != nullptr; each++)
        cases.push_back(*each);
    std::vector<float> on_core = {0.25F, 3, 70}, on_device = on_core, bins(2);
    fault_arm(FAULT_NO_DOUBLES, 0);
    Runtime runtime("static");
    yk_array *expected = runtime.wrap(on_core), *x = runtime.wrap(on_device);
    for (const auto [kernel, needs_doubles] : cases) {
        INFO(kernel->name);
        CHECK_THAT(
            test::outcome(YK_FOR(runtime, kernel, YK_BOX({0, 3}), yk_own(x), yk_devices("opencl"))),
            Mentions(needs_doubles ? "it uses double" : "success"));
        if (needs_doubles)
            REQUIRE_OK(YK_FOR(runtime, kernel, YK_BOX({0, 3}), yk_own(x), yk_ratio(0.5)));
        REQUIRE_OK(YK_FOR(runtime, kernel, YK_BOX({0, 3}), yk_own(expected), yk_devices("cpu")));
        REQUIRE_OK(yk_wait(runtime));
        CHECK(on_device == on_core);
    }
    REQUIRE_OK(YK_FOR(runtime, &binned, YK_BOX({0, 1 << 20}), yk_real(0x1p16),
                      yk_all(runtime.wrap(bins)), yk_devices("opencl")));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(bins[1] == 0x1p24 + 0x1p16 - 256);
    fault_arm(FAULT_NONE, 0);
}
#endif
