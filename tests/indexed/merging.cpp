// Targets that are large enough for the cores to share their merge.
#include "indexed/kernels.h"
#include "support/random.hpp"
#include "support/runtime.hpp"

TEST_CASE("a large array reduction and a large atomic parameter count every term")
{
    constexpr int bins = 70001, passes = 8;
    const int count = GENERATE(3000, 150000);
    const bool is_atomic = GENERATE(false, true);
    const char *scheduler = GENERATE("auto", "ws");
    test::Random random(count);
    std::vector<int32_t> ats(count), ys(bins), expected(bins);
    for (int bin = 0; bin < bins; bin++)
        expected[bin] = is_atomic ? ys[bin] = bin % 11 : 0;
    for (int32_t &at : ats) {
        at = random.below(bins);
        expected[at] += is_atomic ? passes : 1;
    }
    test::Runtime runtime(scheduler);
    yk_array *at = runtime.wrap(ats), *y = runtime.wrap(ys);
    for (int pass = 0; pass < passes; pass++)
        REQUIRE_OK(YK_FOR(runtime, is_atomic ? by_index.count_atomically : by_index.count,
                          YK_BOX({0, count}), yk_own(at),
                          is_atomic && pass % 2 == 0 ? YK_INDEXED(y, at) : yk_all(y)));
    REQUIRE_OK(yk_wait(runtime));
    CHECK((ys == expected));
}
