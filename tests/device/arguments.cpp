// How values reach a generated kernel, and how its reductions reach their targets.
#include "support/runtime.hpp"

#include <utility>

using test::Runtime;

namespace
{

// clang-format off
#define EIGHT(f, x) f(x##0) f(x##1) f(x##2) f(x##3) f(x##4) f(x##5) f(x##6) f(x##7)
#define THIRTY_ONE(f) EIGHT(f, a) EIGHT(f, b) EIGHT(f, c) f(d0) f(d1) f(d2) f(d3) f(d4) f(d5) f(d6)
#define BINS(name) , (array_sum, int32_t, name)
#define COUNT_IN(name) YK_REDUCE_AT(name, (i % 2, i % 3, i % 2, i % 5), step); step++;
YK_KERNEL(count_in_many, (i), ((value, int32_t, first) THIRTY_ONE(BINS)), {
    int32_t step = first;
    THIRTY_ONE(COUNT_IN)
})
YK_KERNEL(add_ratios, (i, j), ((value, float, top), (sum, float, total), (max, int16_t, most)), {
    total += top / (float)(1 + i * 7 + j);
    YK_REDUCE(most, (int16_t)(i - j));
})
// clang-format on

// Each pass reads the total that it adds to.
std::pair<float, int16_t> add_ratios_on(const std::string &devices)
{
    std::vector<float> totals = {0, 0.1F, 0};
    yk_config config = YK_CONFIG_INIT;
    config.devices = devices.c_str();
    config.scheduler = "static";
    config.reproducible = true;
    Runtime runtime(config);
    const yk_arg total = YK_MAP(runtime.wrap(totals), yk_fixed(1, 2));
    yk_array *most = runtime.scalar<int16_t>();
    for (int pass = 0; pass < 3; pass++)
        REQUIRE_OK(YK_FOR(runtime, &add_ratios, YK_BOX({0, 37}, {0, 1001}), total,
                          yk_accumulate(total), yk_all(most)));
    REQUIRE_OK(yk_wait(runtime));
    CHECK((totals[0] == 0 && totals[2] == 0));
    return {totals[1], test::get<int16_t>(most)};
}

} // namespace

TEST_CASE("32 parameters, whose tables pass OpenCL's limit, reduce into strided boxes",
          "[arguments]")
{
    constexpr int64_t iterations = 100, plane = 4 * 3 * 7, elements = 3 * plane;
    std::vector<std::vector<int32_t>> bins(31, std::vector<int32_t>(elements, 1000));
    std::vector<std::vector<int32_t>> expected = bins;
    Runtime runtime("static");
    std::vector<yk_arg> args = {yk_int(5)};
    for (size_t which = 0; which < bins.size(); which++) {
        const yk_arg box = yk_tile(runtime.wrap(bins[which], YK_SHAPE(3, 4, 3, 7)),
                                   YK_BOX({0, 2}, {0, 3}, {0, 2}, {0, 5}));
        const bool accumulates = which % 2 == 0;
        args.push_back(accumulates ? yk_accumulate(box) : box);
        for (int64_t at = 0; at < 2 * plane && !accumulates; at++)
            if (at / 21 % 4 < 3 && at / 7 % 3 < 2 && at % 7 < 5)
                expected[which][at] = 0;
        for (int64_t i = 0; i < iterations; i++)
            expected[which][i % 2 * plane + i % 3 * 21 + i % 2 * 7 + i % 5] += 5 + int32_t(which);
    }
    REQUIRE_OK(yk_for(runtime, &count_in_many, YK_BOX({0, iterations}), 32, args.data()));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(bins == expected);
}

// One device finishes the reduction by itself. With two, the host combines the blocks' results.
TEST_CASE("a reproducible sum has the same bits on one device as on two", "[.pair]")
{
    const std::string devices = test::suite_devices(), kind = devices.substr(0, devices.find(':'));
    const auto alone = add_ratios_on(kind + ":1");
    CHECK(alone == add_ratios_on(kind + ":2"));
    CHECK(alone.first > 1000);
    CHECK(alone.second == 36);
}
