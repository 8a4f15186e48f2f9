// Generated kernels in a GPU's launch shapes: their grids, their reductions and their scratch.
#include "support/random.hpp"
#include "support/runtime.hpp"
#include "support/variable.hpp"

#include <algorithm>
#include <cmath>

using test::Runtime;

namespace
{

// clang-format off
YK_SHARED(mixing,
    static inline uint16_t either(uint16_t a, uint16_t b) { return a ^ b; }
    static inline void fill_from(YK_GLOBAL int32_t *line, int64_t count, int64_t first)
    {
        for (int64_t n = 0; n < count; n++)
            line[n] = (int32_t)(first + n * n);
    }
)
YK_KERNEL_WITH(tally, (i), ((value, int64_t, bins), (in, int32_t, keys), (array_sum, int8_t, bytes),
                            (array_reduce, uint16_t, parity, either, 0), (array_min, int32_t, least),
                            (array_sum, int64_t, longs), (array_sum, float, floats),
                            (array_max, double, most), (array_sum, double, doubles),
                            (min, int8_t, lowest)), ((uses, mixing)), {
    const int32_t key = YK_AT(keys, i), bin = (int32_t)(key % bins);
    YK_REDUCE_AT(bytes, (bin), (int8_t)(key & 1));
    YK_REDUCE_AT(parity, (bin), (uint16_t)key);
    YK_REDUCE_AT(least, (bin), key);
    YK_REDUCE_AT(longs, (bin), -(int64_t)key * key);
    YK_REDUCE_AT(floats, (bin), (float)(key % 64));
    YK_REDUCE_AT(most, (bin), 0.5 * key);
    YK_REDUCE_AT(doubles, (bin), 1 / (1.0 + key));
    YK_REDUCE(lowest, (int8_t)(key % 101 - 3));
})
YK_KERNEL_WITH(in_scratch, (i, j), ((value, int64_t, count), (scratch, int32_t, subscripted),
                                    (scratch, int32_t, pointed), (out, int32_t, result)),
               ((uses, mixing)), {
    fill_from(&pointed[0], count, i - j);
    for (int64_t n = 0; n < count; n++)
        subscripted[count - 1 - n] = pointed[n] * (int32_t)(j + 1);
    YK_AT(subscripted, 0) += subscripted[subscripted[1] & 1];
    int32_t total = 0;
    for (int64_t n = 0; n < count; n++)
        total += subscripted[n] * (int32_t)n + subscripted[0];
    YK_AT(result, i, j) = total;
})
YK_KERNEL(along_line, (i), ((in, int32_t, u), (inout, int32_t, v)), {
    if (i % 5 == 3)
        continue;
    YK_AT(v, 0, 0, i) += 3 * YK_AT(u, 0, 0, i - 1) - YK_AT(u, 0, 0, i + 1);
})
YK_KERNEL(over_plane, (j, k), ((in, int32_t, u), (inout, int32_t, v), (sum, int64_t, total)), {
    YK_AT(v, 0, j, k) += 3 * YK_AT(u, 0, j - 1, k) - YK_AT(u, 0, j + 1, k + 1);
    total += YK_AT(u, 0, j, k) * (j + 2 * k);
})
YK_KERNEL(through_box, (i, j, k), ((in, int32_t, u), (inout, int32_t, v)), {
    YK_AT(v, i, j, k) += 3 * YK_AT(u, i - 1, j + 1, k) - YK_AT(u, i + 1, j - 1, k + 1);
})
YK_KERNEL(number, (i, j), ((out, int32_t, x)), { YK_AT(x, i, j) = (int32_t)(3 * i - j); })
YK_KERNEL(add_indices, (i, j), ((sum, int64_t, total)), { total += i - 3 * j; })
// clang-format on

std::vector<int32_t> random_values(size_t count, uint64_t seed)
{
    test::Random random(seed);
    std::vector<int32_t> values(count);
    std::generate(values.begin(), values.end(), [&] { return random.below(1000000); });
    return values;
}

struct Tallies {
    std::vector<int8_t> bytes;
    std::vector<uint16_t> parity;
    std::vector<int32_t> least;
    std::vector<int64_t> longs;
    std::vector<float> floats;
    std::vector<double> most, doubles;
    int8_t lowest = INT8_MAX;

    explicit Tallies(size_t bins)
        : bytes(bins), parity(bins), least(bins, INT32_MAX), longs(bins), floats(bins),
          most(bins, -HUGE_VAL), doubles(bins)
    {
    }

    void add(int32_t key)
    {
        const size_t bin = size_t(key) % bytes.size();
        bytes[bin] = int8_t(bytes[bin] + (key & 1));
        parity[bin] ^= uint16_t(key);
        least[bin] = std::min(least[bin], key);
        longs[bin] -= int64_t{key} * key;
        floats[bin] += float(key % 64);
        most[bin] = std::max(most[bin], 0.5 * key);
        doubles[bin] += 1 / (1.0 + key);
        lowest = std::min(lowest, int8_t(key % 101 - 3));
    }

    void compute(std::vector<int32_t> keys, bool reproducible)
    {
        const std::string devices = test::suite_devices();
        yk_config config = YK_CONFIG_INIT;
        config.devices = devices.c_str();
        config.reproducible = reproducible;
        Runtime runtime(config);
        yk_array *scalar = runtime.scalar<int8_t>();
        const auto all = [&](auto &values) { return yk_all(runtime.wrap(values)); };
        REQUIRE_OK(YK_FOR(runtime, &tally, YK_BOX({0, int64_t(keys.size())}),
                          yk_int(int64_t(bytes.size())), yk_own(runtime.wrap(keys)), all(bytes),
                          all(parity), all(least), all(longs), all(floats), all(most), all(doubles),
                          yk_all(scalar)));
        lowest = test::get<int8_t>(scalar);
    }
};

void check_tallies(size_t bins, size_t count, bool reproducible)
{
    CAPTURE(bins, reproducible);
    const std::vector<int32_t> keys = random_values(count, bins);
    Tallies found(bins), expected(bins);
    for (const int32_t key : keys)
        expected.add(key);
    found.compute(keys, reproducible);
    CHECK((found.bytes == expected.bytes && found.parity == expected.parity));
    CHECK((found.least == expected.least && found.longs == expected.longs));
    CHECK((found.floats == expected.floats && found.most == expected.most));
    CHECK(found.lowest == expected.lowest);
    CHECK(
        std::equal(found.doubles.begin(), found.doubles.end(), expected.doubles.begin(),
                   [](double one, double other) { return std::abs(one - other) <= 1e-12 * one; }));
}

// Runs the stencil of the range's rank over two boxes of `shape`, and does the same serially.
void check_stencil(Runtime &runtime, yk_shape shape, yk_box range, int64_t step)
{
    const int64_t row = shape.extent[2], plane = row * shape.extent[1];
    std::vector<int32_t> u = random_values(size_t(plane * shape.extent[0]), 1);
    std::vector<int32_t> v = random_values(u.size(), 2), expected = v;
    int64_t expected_total = 0;
    const int missing = 3 - range.rank;
    const auto span = [&](int axis) {
        return axis < missing ? yk_span{0, 1} : range.axis[axis - missing];
    };
    for (int64_t i = span(0).begin; i < span(0).end; i += step)
        for (int64_t j = span(1).begin; j < span(1).end; j += step)
            for (int64_t k = span(2).begin; k < span(2).end; k += step) {
                const int64_t at = i * plane + j * row + k;
                if (range.rank == 3)
                    expected[at] += 3 * u[at - plane + row] - u[at + plane - row + 1];
                else if (range.rank == 2)
                    expected[at] += 3 * u[at - row] - u[at + row + 1];
                else if (k % 5 != 3)
                    expected[at] += 3 * u[at - 1] - u[at + 1];
                expected_total += u[at] * (j + 2 * k);
            }
    yk_array *from = runtime.wrap(u, shape), *to = runtime.wrap(v, shape);
    yk_array *total = runtime.scalar<int64_t>();
    yk_axis own[3];
    for (int axis = 0; axis < 3; axis++)
        own[axis] = axis < missing ? yk_fixed(0, 1) : yk_follow(axis - missing);
    std::vector<yk_arg> args = {yk_all(from), yk_map(to, 3, own)};
    if (range.rank == 2)
        args.push_back(yk_all(total));
    args.push_back(yk_steps({range.rank, {step, step, step}}));
    const yk_kernel *kernels[] = {&along_line, &over_plane, &through_box};
    REQUIRE_OK(yk_for(runtime, kernels[range.rank - 1], range, int(args.size()), args.data()));
    REQUIRE_OK(yk_wait(runtime));
    CHECK((v == expected));
    CHECK((range.rank != 2 || test::get<int64_t>(total) == expected_total));
    for (yk_array *array : {from, to, total})
        REQUIRE_OK(yk_array_destroy(array));
}

} // namespace

TEST_CASE("array reductions of every type agree with a serial loop", "[launches][storage]")
{
    check_tallies(7, 600, GENERATE(false, true));
}

// The first has one copy in local memory, and the second none.
TEST_CASE("so do larger array reductions", "[launches]")
{
    check_tallies(GENERATE(501, 3001), 5000, false);
    check_tallies(501, 300, true);
}

TEST_CASE("a large array reduction needs no copy for each work-item", "[launches]")
{
    const Variable cuda("STARPU_LIMIT_CUDA_MEM", "8"), opencl("STARPU_LIMIT_OPENCL_MEM", "8");
    check_tallies(40009, 5000, false);
}

TEST_CASE("each iteration has its own scratch, interleaved or not", "[launches][storage]")
{
    constexpr int64_t rows = 37, columns = 91, count = 6;
    std::vector<int32_t> found(rows * columns), expected;
    for (int32_t i = 0; i < rows; i++)
        for (int32_t j = 0; j < columns; j++) {
            int32_t line[count], total = 0;
            for (int32_t n = 0; n < count; n++)
                line[count - 1 - n] = (i - j + n * n) * (j + 1);
            line[0] += line[line[1] & 1];
            for (int32_t n = 0; n < count; n++)
                total += line[n] * n + line[0];
            expected.push_back(total);
        }
    Runtime runtime;
    REQUIRE_OK(YK_FOR(runtime, &in_scratch, YK_BOX({0, rows}, {0, columns}), yk_int(count),
                      yk_scratch(count), yk_scratch(count),
                      yk_own(runtime.wrap(found, YK_SHAPE(rows, columns)))));
    REQUIRE_OK(yk_wait(runtime));
    CHECK((found == expected));
}

TEST_CASE("code for constant strides, in every shape, agrees with a serial loop", "[launches]")
{
    const Variable always("YOKE_COMPILE", "always");
    Runtime runtime("static");
    test::Random random(5);
    for (int trial = 0; trial < 90; trial++) {
        const int rank = 1 + trial % 3;
        const int64_t more = trial / 45; // a second set of strides
        const yk_shape shapes[] = {YK_SHAPE(1, 1, 2500), YK_SHAPE(1, 45, 150 + more),
                                   YK_SHAPE(9, 19 + more, 23)};
        const yk_shape shape = shapes[rank - 1];
        yk_box interior = {rank, {}};
        for (int axis = 0; axis < rank; axis++)
            interior.axis[axis] = {1, shape.extent[axis + 3 - rank] - 1};
        CAPTURE(trial);
        check_stencil(runtime, shape, random.one_in(2) ? interior : random.box_within(interior),
                      rank == 3 && random.one_in(5) ? 2 : 1);
    }
}

TEST_CASE("a range with more rows than a grid may have is covered", "[launches]")
{
    const Variable cuda("YOKE_CUDA_GROUP", "2"), opencl("YOKE_OPENCL_GROUP", "2");
    constexpr int64_t rows = 140001;
    std::vector<int32_t> found(2 * rows), expected;
    for (int32_t at = 0; at < 2 * rows; at++)
        expected.push_back(3 * (at / 2) - at % 2);
    Runtime runtime("static");
    REQUIRE_OK(YK_FOR(runtime, &number, YK_BOX({0, rows}, {0, 2}),
                      yk_own(runtime.wrap(found, YK_SHAPE(rows, 2)))));
    REQUIRE_OK(yk_wait(runtime));
    CHECK((found == expected));
}

TEST_CASE("indices on either side of 32 bits keep their values", "[launches]")
{
    Runtime runtime("static");
    yk_array *total = runtime.scalar<int64_t>();
    for (const int64_t first : {INT64_C(-40), (INT64_C(1) << 30) - 60, (INT64_C(1) << 31) - 20,
                                -(INT64_C(1) << 31) - 20, INT64_C(1) << 40})
        for (const bool in_rows : {false, true}) {
            const yk_span far = {first, first + 50}, near = {2, 9};
            const yk_box range = {2, {in_rows ? far : near, in_rows ? near : far}};
            int64_t expected = 0;
            for (int64_t i = range.axis[0].begin; i < range.axis[0].end; i++)
                for (int64_t j = range.axis[1].begin; j < range.axis[1].end; j++)
                    expected += i - 3 * j;
            REQUIRE_OK(YK_FOR(runtime, &add_indices, range, yk_all(total)));
            CHECK(test::get<int64_t>(total) == expected);
        }
}
