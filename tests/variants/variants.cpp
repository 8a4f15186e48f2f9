// Variants that are compiled at run time give a plain loop's bits, and the summary tells of them.
// TEST_SEED picks other shapes, and so other variants.
#include "backend/cpu/duel.h"
#include "support/runtime.hpp"
#include "support/variable.hpp"
#include "variants/kernels.h"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <random>

#include <unistd.h>

namespace
{

// clang-format off
YK_SHARED(overloads,
    static inline float scaled(const float &x) { return x * 0.3F; }
    YK_UNUSED_ static inline double scaled(double x) { return x * 0.7; }
)

YK_KERNEL_WITH(in_cpp, (i), ((in, float, x), (out, float, y), (max, float, most)),
               ((uses, overloads)), {
    const auto root = sqrt(std::abs(YK_AT(x, i)));
    YK_AT(y, i) = std::min(scaled(root), 0.2F) + std::fmax(YK_AT(x, i), 0) * root;
    YK_REDUCE(most, YK_AT(x, i));
})

YK_SHARED(cells, struct Cell { double &u; };)

// NOLINTNEXTLINE(readability-non-const-parameter): it misses the reference
YK_KERNEL_WITH(by_reference, (i), ((inout, double, u)), ((uses, cells)), {
    const Cell cell = {YK_AT(u, i)};
    cell.u += 1;
})

namespace own
{
inline double fmod(double x, double y) { return x - y * floor(x / y); }
YK_KERNEL(wrapped, (i), ((inout, double, u)), { YK_AT(u, i) = fmod(YK_AT(u, i), 4.0); })
} // namespace own
// clang-format on

int64_t seed()
{
    const char *text = std::getenv("TEST_SEED");
    return text != nullptr ? std::strtol(text, nullptr, 10) : 0;
}

template <class T> std::vector<T> noise(int64_t count, double low = -1, double high = 1)
{
    static std::mt19937 engine(seed());
    std::vector<T> values(count);
    for (T &value : values)
        value = static_cast<T>(std::uniform_real_distribution<double>(low, high)(engine));
    return values;
}

template <class T> bool same_bits(const std::vector<T> &one, const std::vector<T> &other)
{
    return one.size() == other.size() &&
           std::memcmp(one.data(), other.data(), one.size() * sizeof(T)) == 0;
}

// An empty cache folder of its own.
class Cache
{
  public:
    Cache() : variable_("XDG_CACHE_HOME", path_.string())
    {
        std::filesystem::create_directory(path_);
    }
    ~Cache()
    {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }
    Cache(const Cache &) = delete;
    Cache &operator=(const Cache &) = delete;

    const std::filesystem::path &path() const
    {
        return path_;
    }

    int libraries() const
    {
        std::error_code missing;
        int count = 0;
        for (const auto &entry :
             std::filesystem::directory_iterator(path_ / "yoke/kernels", missing))
            count += entry.file_size() > 1000 ? 1 : 0;
        return count;
    }

  private:
    std::filesystem::path path_ =
        std::filesystem::temp_directory_path() / ("yoke-variants-" + std::to_string(getpid()));
    Variable variable_;
};

// Runs `program` under a setting of YOKE_COMPILE, and returns the summary.
template <class Program>
std::string summary_of(const char *mode, Program program, const char *devices = "cpu:2")
{
    const Variable compile("YOKE_COMPILE", mode);
    yk_config config = YK_CONFIG_INIT;
    config.devices = devices;
    config.report = true;

    std::optional<test::Runtime> runtime(config);
    program(*runtime);
    FILE *file = std::tmpfile();
    REQUIRE(file != nullptr);
    const int kept = dup(STDERR_FILENO);
    dup2(fileno(file), STDERR_FILENO);
    runtime.reset();
    dup2(kept, STDERR_FILENO);
    close(kept);
    std::string text(1 << 16, '\0');
    std::rewind(file);
    text.resize(std::fread(text.data(), 1, text.size(), file));
    std::fclose(file);
    return text;
}

template <class Program> void run_variants(Program program)
{
    const std::string summary = summary_of("always", program);
    CHECK_THAT(summary, Mentions("specialised: by") && !Mentions("not specialised"));
}

std::string summary_of_loops(const char *mode, const char *kernel, int64_t count, int repeats)
{
    std::vector<double> x = noise<double>(count);
    return summary_of(
        mode,
        [&](test::Runtime &runtime) {
            yk_array *array = runtime.wrap(x);
            for (int repeat = 0; repeat < repeats; repeat++) {
                REQUIRE_OK(YK_FOR(runtime, c_kernel(kernel), YK_BOX({0, count}), yk_own(array)));
                REQUIRE_OK(yk_wait(runtime));
            }
        },
        "cpu:1");
}

} // namespace

TEST_CASE("A masked stencil with reductions, on rows and values that change", "[bits]")
{
    const int64_t rows = 7, length = 150 + seed() % 50, size = 4 * rows * length;
    auto u = noise<float>(size), v = noise<float>(size), expected = v;
    auto wall = noise<uint8_t>(size, 0, 200);
    run_variants([&](test::Runtime &runtime) {
        const yk_shape shape = YK_SHAPE(4, rows, length);
        yk_array *us = runtime.wrap(u, shape), *vs = runtime.wrap(v, shape);
        yk_array *walls = runtime.wrap(wall, shape), *total = runtime.scalar<float>();
        yk_array *most = runtime.scalar<float>(), *first = runtime.scalar<int64_t>();
        int level = 100;
        for (const int64_t end : {length - 1, length - 1, length - 1 - seed() % 9, 66 + seed() % 17,
                                  int64_t{18}, int64_t{17}, int64_t{11}}) {
            level += end < length - 1 ? 7 : 0;
            REQUIRE_OK(YK_FOR(runtime, c_kernel("stencil"), YK_BOX({1, 3}, {1, rows - 1}, {1, end}),
                              yk_halo(us, 1), yk_own(vs), yk_own(walls), yk_int(level),
                              yk_all(total), yk_all(most), yk_all(first)));
            double sum = 0;
            float highest = -INFINITY;
            int64_t lowest = INT64_MAX;
            for (int64_t at = rows * length; at < 3 * rows * length; at++) {
                const int64_t i = at / length / rows, j = at / length % rows, k = at % length;
                if (j < 1 || j >= rows - 1 || k < 1 || k >= end || wall[at] > level)
                    continue;
                expected[at] =
                    0.3F * expected[at] + u[at - rows * length] * u[at + length] - u[at - 1];
                sum += std::fabs(expected[at]);
                highest = std::max(highest, expected[at]);
                lowest = std::min(lowest, i * 10000 + j * 100 + k);
            }
            CHECK(test::get<float>(total) == Approx(sum).epsilon(1e-6));
            CHECK(test::get<float>(most) == highest);
            CHECK(test::get<int64_t>(first) == lowest);
        }
    });
    CHECK(same_bits(v, expected));
}

TEST_CASE("Outputs that are written in part, across a periodic end and with steps", "[bits]")
{
    const int64_t rows = 11, length = 131 + seed() % 200, step = GENERATE(1, 3);
    auto u = noise<float>(rows * length), v = noise<float>(rows * length), expected_v = v;
    auto w = noise<double>(rows * length), expected_w = w;
    run_variants([&](test::Runtime &runtime) {
        yk_array *us = runtime.wrap(u, YK_SHAPE(rows, length));
        yk_array *vs = runtime.wrap(v, YK_SHAPE(rows, length));
        yk_array *ws = runtime.wrap(w, YK_SHAPE(rows, length));
        REQUIRE_OK(yk_array_set_periodic(us, 1));
        REQUIRE_OK(YK_FOR(runtime, c_kernel("smooth"), YK_BOX({0, rows}, {0, length}),
                          YK_MAP(us, yk_follow(0), yk_window(1, -1, 1)), yk_own(vs), yk_own(ws),
                          YK_STEP(1, step)));
    });
    for (int64_t row = 0; row < rows * length; row += length)
        for (int64_t j = 0; j < length; j += step) {
            const float left = u[row + (j + length - 1) % length],
                        right = u[row + (j + 1) % length];
            expected_v[row + j] = 0.3F * left + 0.5F * u[row + j] - 0.7F * right;
            if (u[row + j] > 0)
                expected_w[row + j] = right > 0.25 ? right : 0.25;
        }
    CHECK(same_bits(v, expected_v));
    CHECK(same_bits(w, expected_w));
}

TEST_CASE("Planes of one array, in shapes that keep changing, take few compilations", "[bits]")
{
    const Cache cache;
    run_variants([&](test::Runtime &runtime) {
        for (int64_t length = 200 + seed() % 17; length > 10; length -= 9) {
            const int64_t plane = 5 * length;
            auto f = noise<double>(3 * plane), g = noise<double>(3 * plane), expected = g;
            yk_array *from = runtime.wrap(f, YK_SHAPE(3, 5, length));
            yk_array *to = runtime.wrap(g, YK_SHAPE(3, 5, length));
            REQUIRE_OK(YK_FOR(runtime, c_kernel("planes"), YK_BOX({0, 5}, {1, length - 1}),
                              YK_MAP(from, yk_whole(), yk_follow(0), yk_window(1, -1, 1)),
                              YK_MAP(to, yk_whole(), yk_follow(0), yk_follow(1)), yk_int(length)));
            REQUIRE_OK(yk_array_destroy(to));
            REQUIRE_OK(yk_array_destroy(from));
            for (int64_t at = 0; at < 3 * plane; at++) {
                const int64_t q = at / plane, other = (q + length) % 3, j = at % length;
                if (j > 0 && j < length - 1)
                    expected[at] = f[other * plane + at % plane + other - 1] * f[at + q - 1] +
                                   static_cast<double>(j);
            }
            CHECK(same_bits(g, expected));
        }
    });
    CHECK(cache.libraries() <= 6);
}

TEST_CASE("An output's box may end before the range does", "[bits]")
{
    const int64_t count = 900 + seed();
    auto x = noise<double>(count + 200), expected = x;
    run_variants([&](test::Runtime &runtime) {
        yk_array *array = runtime.wrap(x);
        for (int64_t end = count; end < count + 2; end++)
            for (int repeat = 0; repeat < 2; repeat++)
                REQUIRE_OK(YK_TASK(runtime, c_kernel("guarded"), YK_BOX({0, 1 << 20}),
                                   yk_tile(array, YK_BOX({0, end})), yk_int(end)));
    });
    for (int64_t at = 0; at <= count; at++)
        expected[at] = static_cast<double>(at * at);
    CHECK(same_bits(x, expected));
}

TEST_CASE("Interleaved products are not contracted", "[bits]")
{
    const int64_t count = 500;
    auto x = noise<double>(2 * count), y = noise<double>(2 * count), z = x, expected = x;
    run_variants([&](test::Runtime &runtime) {
        REQUIRE_OK(YK_FOR(runtime, c_kernel("complex_product"), YK_BOX({0, count}),
                          YK_MAP(runtime.wrap(z), yk_tiles(0, 2)),
                          YK_MAP(runtime.wrap(x), yk_tiles(0, 2)),
                          YK_MAP(runtime.wrap(y), yk_tiles(0, 2))));
    });
    for (int64_t at = 0; at < 2 * count; at += 2) {
        expected[at] = x[at] * y[at] - x[at + 1] * y[at + 1];
        expected[at + 1] = x[at] * y[at + 1] + x[at + 1] * y[at];
    }
    CHECK(same_bits(z, expected));
}

TEST_CASE("Nor are those of a row of two", "[bits]")
{
    const int64_t count = 500 + seed();
    auto x = noise<double>(2 * count), z = x, expected = x;
    run_variants([&](test::Runtime &runtime) {
        yk_array *xs = runtime.wrap(x, YK_SHAPE(count, 2)),
                 *zs = runtime.wrap(z, YK_SHAPE(count, 2));
        for (int turn = 0; turn < 2; turn++) {
            REQUIRE_OK(YK_FOR(runtime, c_kernel("by_parts"), YK_BOX({0, count}, {0, 2}), yk_own(zs),
                              yk_rows(xs)));
            REQUIRE_OK(yk_wait(runtime));
            for (int64_t at = 0; at < 2 * count; at++)
                expected[at] = at % 2 == 0 ? x[at] * 0.3 - x[at + 1] : x[at] * 0.3 + x[at - 1];
            CHECK(same_bits(z, expected));
        }
    });
}

TEST_CASE("References in a struct, and a namespace's own fmod, keep their meaning", "[bits]")
{
    const int64_t count = 501;
    auto u = noise<double>(count, -9, 9), expected = u;
    const std::string summary = summary_of("always", [&](test::Runtime &runtime) {
        yk_array *us = runtime.wrap(u);
        for (const yk_kernel *kernel : {&by_reference, &own::wrapped}) {
            REQUIRE_OK(YK_FOR(runtime, kernel, YK_BOX({0, count}), yk_own(us)));
            REQUIRE_OK(yk_wait(runtime));
        }
    });
    for (double &value : expected)
        value = own::fmod(value + 1, 4);
    CHECK(same_bits(u, expected));
    CHECK_THAT(summary, Mentions("specialised: by") && Mentions("hides a function"));
}

TEST_CASE("Tests for the edges hold in the interior's code, and just inside it", "[bits]")
{
    const int64_t rows = 12, length = 200 + seed() % 20, last = length - 1;
    const int64_t step = GENERATE(1, 2);
    auto u = noise<float>(rows * length), v = noise<float>(rows * length), expected = v;
    run_variants([&](test::Runtime &runtime) {
        yk_array *us = runtime.wrap(u, YK_SHAPE(rows, length));
        yk_array *vs = runtime.wrap(v, YK_SHAPE(rows, length));
        for (int turn = 0; turn < 3; turn++)
            REQUIRE_OK(YK_FOR(runtime, c_kernel("edged"), YK_BOX({0, rows}, {0, length}),
                              yk_clipped(yk_halo(us, 1)), yk_own(vs), yk_int(last),
                              yk_steps(YK_SHAPE(step, 1))));
    });
    for (int turn = 0; turn < 3; turn++)
        for (int64_t i = 0; i < rows; i += step)
            for (int64_t j = 0; j < length; j++) {
                const bool is_edge = i < 2 || i == 7 || j == 2 || j >= last - 2;
                expected[i * length + j] += is_edge ? u[i * length + std::max<int64_t>(j - 1, 0)]
                                                    : 0.3F * u[i * length + std::min(j + 1, last)];
            }
    CHECK(same_bits(v, expected));
}

TEST_CASE("An array under two names, and a task's tiles of one", "[bits]")
{
    const int64_t count = 301 + seed();
    auto x = noise<double>(count), expected = x;
    run_variants([&](test::Runtime &runtime) {
        yk_array *array = runtime.wrap(x);
        const yk_kernel *kernel = c_kernel("two_names");
        REQUIRE_OK(YK_FOR(runtime, kernel, YK_BOX({0, count}), yk_own(array), yk_own(array)));
        REQUIRE_OK(YK_TASK(runtime, kernel, YK_BOX({0, 100}),
                           yk_relative(yk_tile(array, YK_BOX({3, 103}))),
                           yk_relative(yk_tile(array, YK_BOX({150, 250})))));
    });
    for (double &value : expected)
        value = value * 0.3 + value * 0.3;
    for (int64_t at = 0; at < 100; at++)
        expected[3 + at] = expected[150 + at] * 0.3 + expected[150 + at];
    CHECK(same_bits(x, expected));
}

TEST_CASE("Scratch, an array reduction and the program's own reduction", "[bits]")
{
    const int64_t count = 5003;
    auto bin = noise<int32_t>(count, 3, 20);
    auto x = noise<float>(count), sums = noise<float>(24);
    std::vector<double> expected(sums.size());
    uint32_t bins = 0;
    for (int64_t at = 0; at < count; at++) {
        expected[bin[at]] += x[at] * x[at];
        bins |= 1U << bin[at];
    }
    run_variants([&](test::Runtime &runtime) {
        yk_array *seen = runtime.scalar<uint32_t>();
        REQUIRE_OK(YK_FOR(runtime, c_kernel("histogram"), YK_BOX({0, count}),
                          yk_own(runtime.wrap(bin)), yk_own(runtime.wrap(x)), yk_scratch(2),
                          yk_all(runtime.wrap(sums)), yk_all(seen)));
        CHECK(test::get<uint32_t>(seen) == bins);
    });
    for (size_t at = 0; at < sums.size(); at++)
        CHECK(sums[at] == Approx(expected[at]).epsilon(1e-6));
}

TEST_CASE("A long float sum stays accurate", "[bits]")
{
    run_variants([&](test::Runtime &runtime) {
        yk_array *total = runtime.scalar<float>();
        REQUIRE_OK(YK_FOR(runtime, c_kernel("float_sum"), YK_BOX({0, 200000001}), yk_all(total)));
        CHECK(test::get<float>(total) == Approx(8e7).epsilon(2e-6));
    });
}

TEST_CASE("A body in C++ keeps its overloads, and a maximum keeps a NaN", "[bits]")
{
    const int64_t count = 1001;
    auto x = noise<float>(count), y = x, expected = x;
    x[77 + seed() % 900] = NAN;
    run_variants([&](test::Runtime &runtime) {
        yk_array *most = runtime.scalar<float>();
        REQUIRE_OK(YK_FOR(runtime, &in_cpp, YK_BOX({0, count}), yk_own(runtime.wrap(x)),
                          yk_own(runtime.wrap(y)), yk_all(most)));
        CHECK(std::isnan(test::get<float>(most)));
    });
    for (int64_t at = 0; at < count; at++) {
        const float root = std::sqrt(std::abs(x[at]));
        const double positive = x[at] > 0 ? x[at] : 0;
        expected[at] = std::isnan(x[at]) && std::isnan(y[at])
                           ? y[at]
                           : static_cast<float>(std::min(root * 0.3F, 0.2F) + positive * root);
    }
    CHECK(same_bits(y, expected));
}

TEST_CASE("Fused loops keep a dead array in a register", "[bits]")
{
    const int64_t rows = 60, length = 300 + seed();
    const Variable small("YOKE_CACHE_BYTES", "20000");
    const bool is_dead = GENERATE(false, true);
    const bool has_compiler = GENERATE(true, false);
    std::optional<Variable> failing;
    if (!has_compiler)
        failing.emplace("YOKE_COMPILER", "false");
    auto a = noise<double>(rows * length), p = a, expected_a = a, expected_p = a;
    const std::string summary = summary_of(
        "always",
        [&](test::Runtime &runtime) {
            yk_array *as = runtime.wrap(a, YK_SHAPE(rows, length));
            yk_array *ps = runtime.wrap(p, YK_SHAPE(rows, length));
            yk_array *positive = runtime.scalar<int64_t>();
            const yk_box all = YK_BOX({0, rows}, {0, length});
            for (int step = 0; step < 20; step++) {
                REQUIRE_OK(YK_FOR(runtime, c_kernel("square"), all, yk_own(ps), yk_own(as)));
                REQUIRE_OK(YK_FOR(runtime, c_kernel("limit"), all, yk_own(ps), yk_real(0.6)));
                REQUIRE_OK(YK_FOR(runtime, c_kernel("mix"), all, yk_own(as), yk_own(ps),
                                  yk_all(positive)));
                if (is_dead)
                    REQUIRE_OK(yk_array_discard(ps));
                int64_t count = 0;
                for (size_t at = 0; at < a.size(); at++) {
                    expected_p[at] = std::min(expected_a[at] * expected_a[at] + 0.1, 0.6);
                    expected_a[at] = expected_p[at] - 0.7 * expected_a[at];
                    count += expected_a[at] > 0 ? 1 : 0;
                }
                CHECK(test::get<int64_t>(positive) == count);
            }
        },
        "cpu:1");
    CHECK(same_bits(a, expected_a));
    CHECK((is_dead || same_bits(p, expected_p)));
    if (has_compiler)
        CHECK_THAT(summary, Mentions(is_dead ? "with 1 array never stored"
                                             : "fused: 3 loops in one body\n"));
}

TEST_CASE("The summary says why a loop was not specialised", "[policy]")
{
    CHECK_THAT(summary_of_loops("always", "sine", 100, 1), Mentions("it uses sin,"));
    CHECK_THAT(summary_of_loops("always", "outside", 100, 1), Mentions("name 'gain'"));
    CHECK_THAT(summary_of_loops("always", "by_hand", 100, 1), Mentions("hand-written"));
    CHECK_THAT(summary_of_loops("always", "with_pragma", 100, 1), Mentions("a pragma"));
    CHECK_THAT(summary_of_loops("always", "unrolled", 100, 1), Mentions("specialised: by"));
    CHECK_THAT(summary_of_loops("off", "roots", 100, 1), Mentions("compilation is off"));
    std::fesetround(FE_UPWARD);
    const std::string upward = summary_of_loops("always", "roots", 100, 1);
    std::fesetround(FE_TONEAREST);
    CHECK_THAT(upward, Mentions("another direction"));
    const Variable failing("YOKE_COMPILER", "false");
    CHECK_THAT(summary_of_loops("always", "roots", 100, 1), Mentions("the compiler failed"));
}

TEST_CASE("A reproducible sum of reals keeps the compiled-in body", "[policy]")
{
    const Variable reproducible("YOKE_REPRODUCIBLE", "1");
    const std::string summary = summary_of("always", [&](test::Runtime &runtime) {
        REQUIRE_OK(YK_FOR(runtime, c_kernel("float_sum"), YK_BOX({0, 5000}),
                          yk_all(runtime.scalar<float>())));
    });
    CHECK_THAT(summary, Mentions("not specialised: a reproducible"));
}

TEST_CASE("Only a long loop is compiled, and a later run starts from its winner", "[policy]")
{
    const Cache cache;
    const Variable history("YOKE_HISTORY", "1");
    CHECK_THAT(summary_of_loops("wait", "roots", 1000, 3), Mentions("too short"));
    CHECK(cache.libraries() == 0);
    const std::string first = summary_of_loops("wait", "roots", 200000, 200);
    const int compiled = cache.libraries();
    CHECK(compiled > 0);
    const std::string later = summary_of_loops("wait", "roots", 200000, 1);
    CHECK_THAT(later, !Mentions("too short"));
    CAPTURE(first, later);
    CHECK((first.find("not specialised") == std::string::npos) ==
          (later.find("not specialised") == std::string::npos));
}

TEST_CASE("Short runs pay together for a compilation that none of them lives to see", "[policy]")
{
    const Cache cache;
    const std::string script = cache.path() / "compiler";
    std::ofstream(script) << "#!/bin/sh\n[ $(nice) = " << nice(0)
                          << " ] || sleep 100\nexec cc \"$@\"\n";
    std::filesystem::permissions(script, std::filesystem::perms::owner_all);
    const Variable history("YOKE_HISTORY", "1"), compiler("YOKE_COMPILER", script);
    for (int run = 0; run < 300 && cache.libraries() == 0; run++)
        summary_of_loops("background", "roots", 200000, 60);
    CHECK(cache.libraries() > 0);
}

TEST_CASE("A duel finds the faster side through drift and interruptions", "[duel]")
{
    const double ratio = GENERATE(0.3, 0.9, 1.1, 5.0);
    std::mt19937 engine(1);
    for (int repeat = 0; repeat < 100; repeat++) {
        yk_duel duel{};
        double verdict = 0;
        int launches = 0;
        for (; verdict == 0; launches++) {
            const yk_duel_side side = yk_duel_turn(&duel);
            const double iterations = 1e5 + static_cast<double>(engine() % 50000);
            const double pace = (1 + 0.002 * launches) * (engine() % 40 == 0 ? 20 : 1);
            verdict = yk_duel_record(&duel, side,
                                     iterations * 3e-9 * pace * (side == YK_CHALLENGER ? ratio : 1),
                                     iterations);
        }
        CHECK((verdict < 1) == (ratio < 1));
        CHECK(launches < (ratio > 2 ? 60 : 250));
    }
}
