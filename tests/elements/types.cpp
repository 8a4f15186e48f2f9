#include "elements/kernels.h"
#include "support/random.hpp"
#include "support/runtime.hpp"

#include <complex>
#include <cstring>
#include <tuple>

using test::Random;
using test::Runtime;

namespace
{

constexpr int64_t count = 3001;
constexpr int kinds = 7;
constexpr place nowhere = {INFINITY, INT32_MAX, 0, 0};

using c32 = std::complex<float>;
using c64 = std::complex<double>;

double random_real(Random &random)
{
    return double(random.between(-1000000, 1000000)) / 700001;
}

bool operator==(const place &a, const place &b)
{
    return a.value == b.value && a.at == b.at && a.ties == b.ties;
}

// What `push` reads and writes. The padding differs between processes, as it may in any program.
struct Swarm {
    Swarm() : all(count), records(count), is_heavy(count), lightest(kinds)
    {
        Random random(1);
        std::memset(all.data(), int(reinterpret_cast<uintptr_t>(&random) >> 12),
                    count * sizeof(particle));
        for (int64_t i = 0; i < count; i++) {
            for (double &x : all[i].x)
                x = random_real(random);
            all[i].mass = float(random.below(12));
            all[i].kind = int16_t(random.below(kinds));
            all[i].is_alive = i != 1234;
            records[i] = {i * 3, -1};
        }
    }

    void step(const forces &by, bool moves, int32_t shift)
    {
        lowest = nowhere;
        std::fill(lightest.begin(), lightest.end(), nowhere);
        for (int32_t i = 0; i < count; i++) {
            particle &own = all[i];
            for (int axis = 0; axis < 3 && moves && own.kind != by.kind; axis++)
                own.x[axis] -= by.dt * by.pull[axis];
            own.mass += 1;
            records[i].kind = own.kind + shift;
            is_heavy[i] = own.mass > 9;
            lowest = lower(lowest, {own.x[2], i, 1, 0});
            lightest[own.kind] = lower(lightest[own.kind], {own.mass, i, 1, 0});
        }
    }

    auto at(int64_t i) const
    {
        const particle &own = all[i];
        return std::tie(own.x[0], own.x[1], own.x[2], own.mass, own.kind, own.is_alive,
                        records[i].kept, records[i].kind, is_heavy[i]);
    }

    std::vector<particle> all;
    std::vector<record> records;
    std::vector<uint8_t> is_heavy;
    std::vector<place> lightest;
    place lowest = nowhere;
};

// A product that no compiler can fuse.
template <class T> std::complex<T> times(std::complex<T> a, std::complex<T> b)
{
    const volatile T parts[] = {a.real() * b.real(), a.imag() * b.imag(), a.real() * b.imag(),
                                a.imag() * b.real()};
    return {parts[0] - parts[1], parts[2] + parts[3]};
}

YK_KERNEL(scale_in_cpp, (i), ((value, c64, w), (inout, c64, z), (sum, c64, total)), {
    YK_AT(z, i) *= w;
    total += YK_AT(z, i);
})

YK_KERNEL(modulus_in_cpp, (i), ((inout, c64, z)), { YK_AT(z, i) = std::abs(YK_AT(z, i)); })

// A colour whose assignment keeps two members.
struct shade {
    uint8_t red, green, blue;

    shade &operator=(int64_t level)
    {
        blue = uint8_t(level);
        return *this;
    }
};

YK_KERNEL(shade_in_cpp, (i), ((out, shade, to)), { YK_AT(to, i) = 7 * i; })

} // namespace

TEST_CASE("structs and bool are elements, values and reductions")
{
    Swarm got, expected;
    Runtime runtime;
    yk_array *all = runtime.wrap(got.all), *records = runtime.wrap(got.records),
             *lightest = runtime.wrap(got.lightest), *lowest = runtime.scalar<place>(),
             *any_dead = runtime.scalar<bool>(), *stored = runtime.scalar<forces>(),
             *is_heavy = nullptr;
    REQUIRE_OK(yk_array_wrap(runtime, &is_heavy, got.is_heavy.data(), YK_BOOL, YK_SHAPE(count)));
    const auto push = [&](yk_arg by, bool moves, int32_t shift) {
        return YK_FOR(runtime, push_kernel, YK_BOX({0, count}), by, YK_VALUE(moves), yk_int(shift),
                      yk_own(all), yk_own(records), yk_own(is_heavy), yk_all(lowest),
                      yk_all(lightest), yk_all(any_dead));
    };
    forces by = {2, 0.125, {0.3F, -1.7F, 0.9F}};
    for (int step = 0; step < 12; step++) {
        by.pull[step % 3] += 0.37F;
        REQUIRE_OK(push(YK_VALUE(by), step != 4, step));
        expected.step(by, step != 4, step);
    }
    yk_sequence *sequence = nullptr;
    REQUIRE_OK(yk_record_begin(runtime));
    REQUIRE_OK(push(YK_VALUE(by), true, 1));
    REQUIRE_OK(yk_record_end(runtime, &sequence));
    expected.step(by, true, 1);
    by = {5, -0.5, {1.1F, 0.2F, -2.3F}};
    REQUIRE_OK(yk_replay(sequence));
    REQUIRE_OK(yk_scalar_set(stored, &by));
    REQUIRE_OK(push(yk_all(stored), true, 9));
    expected.step(by, true, 9);

    CHECK(push(yk_real(1), true, 0) == YK_ERROR_ARGUMENT);
    CHECK_THAT(yk_error_message(), Mentions("use YK_VALUE"));
    CHECK(push(YK_VALUE(nowhere), true, 0) == YK_ERROR_ARGUMENT);
    CHECK_THAT(yk_error_message(),
               Mentions("a struct of 32 bytes") && Mentions("a struct of 24 bytes"));

    REQUIRE_OK(yk_wait(runtime));
    CHECK((test::get<place>(lowest) == expected.lowest));
    CHECK(test::get<bool>(any_dead));
    for (int kind = 0; kind < kinds; kind++)
        CHECK((got.lightest[kind] == expected.lightest[kind]));
    int64_t wrong = 0;
    for (int64_t i = 0; i < count; i++)
        wrong += got.at(i) != expected.at(i);
    CHECK(wrong == 0);
}

TEST_CASE("an output that is read through a member's address has its old values")
{
    std::vector<colour> all(count);
    for (int64_t i = 0; i < count; i++)
        all[i] = {1, uint8_t(3 * i + 1), 2};
    Runtime runtime;
    REQUIRE_OK(YK_FOR(runtime, recolour_kernel, YK_BOX({0, count}), yk_own(runtime.wrap(all))));
    REQUIRE_OK(yk_wait(runtime));
    int64_t wrong = 0;
    for (int64_t i = 0; i < count; i++)
        wrong += all[i].red != uint8_t(3 * i + 1) || all[i].green != uint8_t(i) || all[i].blue != 5;
    CHECK(wrong == 0);
}

TEST_CASE("an output keeps the members that its C++ assignment leaves alone")
{
    std::vector<colour> all(count);
    for (int64_t i = 0; i < count; i++)
        all[i] = {1, uint8_t(3 * i + 1), 2};
    const std::string devices = test::suite_devices();
    Runtime runtime("static", devices.rfind("cpu", 0) == 0 ? devices : "cpu:1," + devices);
    yk_array *array = runtime.wrap(all);
    REQUIRE_OK(YK_FOR(runtime, recolour_kernel, YK_BOX({0, count}), yk_own(array)));
    REQUIRE_OK(
        YK_FOR(runtime, &shade_in_cpp, YK_BOX({0, count}), yk_own(array), yk_devices("cpu")));
    REQUIRE_OK(yk_wait(runtime));
    int64_t wrong = 0;
    for (int64_t i = 0; i < count; i++)
        wrong += all[i].red != uint8_t(3 * i + 1) || all[i].green != uint8_t(i) ||
                 all[i].blue != uint8_t(7 * i);
    CHECK(wrong == 0);
}

TEST_CASE("elements of three bytes pass periodic ends and cuts between columns")
{
    constexpr int rows = 37, columns = 53;
    std::vector<colour> one(size_t{rows} * columns), other = one;
    Random random(2);
    for (colour &each : one)
        each = {uint8_t(random.bits()), uint8_t(random.bits()), uint8_t(random.bits())};
    std::vector<colour> expected = one;
    Runtime runtime;
    yk_array *from = runtime.wrap(one, YK_SHAPE(rows, columns)),
             *to = runtime.wrap(other, YK_SHAPE(rows, columns));
    for (int axis = 0; axis < 2; axis++) {
        REQUIRE_OK(yk_array_set_periodic(from, axis));
        REQUIRE_OK(yk_array_set_periodic(to, axis));
    }
    for (uint8_t step = 0; step < 20; step++, std::swap(from, to)) {
        const colour tint = {step, 3, uint8_t(7 * step)};
        REQUIRE_OK(YK_FOR(runtime, blend_kernel, YK_BOX({0, rows}, {0, columns}), YK_VALUE(tint),
                          yk_halo(from, 1), yk_own(to), yk_split_axis(1)));
        const auto at = [old = expected](int i, int j) {
            return old[(i + rows) % rows * columns + (j + columns) % columns];
        };
        for (int i = 0; i < rows; i++)
            for (int j = 0; j < columns; j++)
                expected[i * columns + j] = {uint8_t(at(i - 1, j).blue + tint.red),
                                             uint8_t(at(i, j + 1).red - tint.green),
                                             uint8_t(at(i + 1, j - 1).green ^ tint.blue)};
    }
    REQUIRE_OK(yk_wait(runtime));
    CHECK(std::memcmp(one.data(), expected.data(), one.size() * sizeof(colour)) == 0);
}

TEST_CASE("complex sums, differences and products have the same bits everywhere")
{
    std::vector<c64> z(count), others(4 * count), bins(5), expected_bins(5);
    std::vector<c32> f(count);
    Random random(5);
    for (int64_t i = 0; i < count; i++) {
        z[i] = {random_real(random), random_real(random)};
        f[i] = {float(random_real(random)), float(random_real(random))};
    }
    const std::vector<c64> old = z;
    const std::vector<c32> old_f = f;
    Runtime runtime;
    yk_array *total = runtime.scalar<c32>();
    const yk_arg args[] = {yk_own(runtime.wrap(z)), yk_own(runtime.wrap(f)),
                           yk_own(runtime.wrap(others, YK_SHAPE(count, 4))), yk_all(total),
                           yk_all(runtime.wrap(bins))};
    REQUIRE_OK(rotate_from_c(runtime, count, 0.3F, args));
    REQUIRE_OK(yk_wait(runtime));
    const c64 w(0.3F, -0.75);
    c64 expected_total;
    int64_t wrong = 0, far = 0;
    for (int64_t i = 0; i < count; i++) {
        const c64 x = old[i], near[] = {exp(x) + sin(x) * cos(w) + pow(x, w),
                                        {abs(x), arg(x)},
                                        w / x,
                                        sqrt(x) + log(x)};
        wrong += z[i] != times(w, x) - times(conj(x), c64(0.3)) + c64(0, w.imag());
        wrong += f[i] != times(old_f[i], conj(old_f[i]) + c32(x) - 2.0F);
        for (int each = 0; each < 4; each++)
            far += !(abs(others[4 * i + each] - near[each]) < 1e-13 * (1 + abs(near[each])));
        expected_total += c64(f[i].real(), 2);
        expected_bins[i % 5] += x;
    }
    CHECK(wrong == 0);
    CHECK(far == 0);
    CHECK(abs(c64(test::get<c32>(total)) - expected_total) < 1e-5 * abs(expected_total));
    for (int bin = 0; bin < 5; bin++)
        CHECK(abs(bins[bin] - expected_bins[bin]) < 1e-10);
}

TEST_CASE("std::complex is an element, and a real converts to it")
{
    std::vector<c64> z = {{1, 2}, {-3, 0.5}, {0.25, 7}};
    Runtime runtime;
    yk_array *array = runtime.wrap(z), *total = runtime.scalar<c64>();
    CHECK(yk_array_type(array) == YK_C64);
    for (const yk_arg &w : {yk_real(2), YK_VALUE(z[0])})
        REQUIRE_OK(YK_FOR(runtime, &scale_in_cpp, YK_BOX({1, 3}), w, yk_own(array), yk_all(total)));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(z == std::vector<c64>{{1, 2}, {-8, -11}, {-27.5, 15}});
    CHECK(test::get<c64>(total) == c64(-35.5, 4));
}

TEST_CASE("a kernel may have 64 parameters")
{
    constexpr int64_t length = 501;
    std::vector<std::vector<int64_t>> inputs(30, std::vector<int64_t>(length));
    std::vector<int64_t> y(length), expected(length, 11), odd = {0};
    Random random(6);
    Runtime runtime;
    std::vector<yk_arg> args;
    for (std::vector<int64_t> &input : inputs) {
        const int64_t factor = random.between(-999, 999);
        for (int64_t i = 0; i < length; i++)
            expected[i] += factor * (input[i] = random.between(-999, 999));
        args.insert(args.end(), {yk_own(runtime.wrap(input)), yk_int(factor)});
    }
    yk_array *total = runtime.scalar<int64_t>();
    args.insert(args.end(),
                {yk_int(11), yk_all(runtime.wrap(odd)), yk_all(total), yk_own(runtime.wrap(y))});
    for (int pass = 0; pass < 4; pass++)
        REQUIRE_OK(
            yk_for(runtime, many_kernel, YK_BOX({0, length}), int(args.size()), args.data()));
    REQUIRE_OK(yk_wait(runtime));
    int64_t expected_total = 0, expected_odd = 0;
    for (const int64_t each : expected) {
        expected_total += each;
        expected_odd += 4 * (each & 1);
    }
    CHECK(y == expected);
    CHECK(odd[0] == expected_odd);
    CHECK(test::get<int64_t>(total) == expected_total);
}

TEST_CASE("a device refuses what it would get wrong")
{
    Runtime runtime;
    const std::string devices = test::suite_devices();
    const bool has_device =
        devices.find("opencl") != std::string::npos || devices.find("cuda") != std::string::npos;
    CHECK(yk_kernel_prepare(runtime, packed_kernel) == (has_device ? YK_ERROR_BUILD : YK_OK));
    if (has_device)
        CHECK_THAT(yk_error_message(), Mentions("type of 't'") && Mentions("another layout"));
    CHECK(yk_kernel_prepare(runtime, &modulus_in_cpp) == (has_device ? YK_ERROR_BUILD : YK_OK));
    if (has_device)
        CHECK_THAT(yk_error_message(), Mentions("std::complex"));
}

TEST_CASE("a write to a member of another iteration's element is refused")
{
    struct nine {
        char bytes[9];
    };
    std::vector<nine> elements(100);
    Runtime runtime(nullptr, "cpu:1");
    CHECK(YK_FOR(runtime, packed_kernel, YK_BOX({0, 99}), yk_own(runtime.wrap(elements))) ==
          YK_ERROR_ACCESS);
    CHECK_THAT(yk_error_message(), Mentions("outside its access"));
}

TEST_CASE("a struct that is too large or too aligned is refused")
{
    struct large {
        char bytes[65537];
    };
    struct alignas(256) aligned {
        char byte;
    };
    Runtime runtime;
    yk_array *array = nullptr;
    for (const yk_type type : {YK_STRUCT(large), YK_STRUCT(aligned)}) {
        CHECK(yk_scalar_create(runtime, &array, type) == YK_ERROR_ARGUMENT);
        CHECK_THAT(yk_error_message(), Mentions("a struct may have"));
    }
}
