// The heap in use must not grow, however long a program goes on.
#include "property/interruptions.hpp"
#include "property/settings.hpp"

#include <malloc.h>

#include <algorithm>
#include <functional>

using namespace property;
using test::Random;

namespace
{

// clang-format off
YK_KERNEL(add, (i), ((inout, uint32_t, x), (value, uint32_t, amount)), { YK_AT(x, i) += amount; })
YK_KERNEL(fill, (i), ((out, uint32_t, x), (value, uint32_t, amount)), { YK_AT(x, i) = amount; })
YK_KERNEL(add_array, (i), ((in, uint32_t, from), (inout, uint32_t, x)), { YK_AT(x, i) += YK_AT(from, i); })
YK_KERNEL(add_up, (i), ((in, uint32_t, x), (sum, uint32_t, total)), { total += YK_AT(x, i); })
// clang-format on

constexpr int length = 16, laps = 200;

double heap_kilobytes()
{
    const struct mallinfo2 heap = mallinfo2();
    return double(heap.uordblks + heap.hblkhd) / 1e3;
}

// Caches fill and empty as windows are cut by chance, but a leak raises the least that is in use.
// So this compares the lowest figures of the second quarter of the laps and of the last.
void check_flat(yk_runtime *runtime, double allowed_kilobytes, const std::function<void()> &lap)
{
    std::vector<double> kilobytes(laps);
    for (double &in_use : kilobytes) {
        lap();
        REQUIRE_OK(yk_wait_without_copying(runtime));
        in_use = heap_kilobytes();
    }
    CAPTURE(kilobytes);
    const auto least_of_quarter = [&](int quarter) {
        const auto first = kilobytes.begin() + quarter * laps / 4;
        return *std::min_element(first, first + laps / 4);
    };
    CHECK(least_of_quarter(3) < least_of_quarter(1) + allowed_kilobytes);
}

// An array whose elements are all alike, with the value that they should have.
class Counters
{
  public:
    explicit Counters(test::Runtime &runtime)
        : runtime_(runtime), total_(runtime.scalar<uint32_t>())
    {
        REQUIRE_OK(yk_array_create(runtime, &array_, YK_U32, YK_SHAPE(length)));
    }

    // These return a status, since an assertion takes longer than a pass does.
    yk_status increase(uint32_t amount, bool as_task)
    {
        expected_ += amount;
        return as_task ? YK_TASK(runtime_, &add, all_, yk_own(array_), yk_uint(amount))
                       : YK_FOR(runtime_, &add, all_, yk_own(array_), yk_uint(amount));
    }

    yk_status sum()
    {
        return YK_FOR(runtime_, &add_up, all_, yk_own(array_), yk_all(total_));
    }

    yk_status increase_through_a_new_array(uint32_t amount, int64_t passes)
    {
        yk_array *amounts = nullptr;
        YK_TRY(yk_array_create(runtime_, &amounts, YK_U32, YK_SHAPE(length)));
        for (; passes > 0; passes--, amount++) {
            YK_TRY(YK_FOR(runtime_, &fill, all_, yk_own(amounts), yk_uint(amount)));
            YK_TRY(YK_FOR(runtime_, &add_array, all_, yk_own(amounts), yk_own(array_)));
            expected_ += amount;
        }
        return yk_array_destroy(amounts);
    }

    void check()
    {
        REQUIRE_OK(sum());
        REQUIRE(test::get<uint32_t>(total_) == length * expected_);
    }

  private:
    const yk_box all_ = YK_BOX({0, length});
    yk_runtime *runtime_;
    yk_array *total_, *array_ = nullptr;
    uint32_t expected_ = 0;
};

yk_status run_steadily(Counters &counters, Random &random, uint64_t passes, bool as_tasks)
{
    for (uint64_t pass = 0; pass < passes; pass++)
        YK_TRY(pass % 8 == 7 && !as_tasks ? counters.sum()
                                          : counters.increase(random.bits(), as_tasks));
    return YK_OK;
}

} // namespace

TEST_CASE("memory stays flat over a million passes", "[million]")
{
    const bool as_tasks = GENERATE(false, true);
    CAPTURE(as_tasks);
    test::Runtime runtime;
    Counters counters(runtime);
    Random random(0);
    // The smallest allocation for each pass would add 16 MB, and a chance plan takes half of one.
    check_flat(runtime, 12000, [&] {
        REQUIRE_OK(run_steadily(counters, random, 1000000 / laps, as_tasks));
        counters.check();
    });
}

TEST_CASE("it does with windows cut at random, and arrays that come and go", "[cuts]")
{
    test::Runtime runtime;
    Counters counters(runtime);
    Random random(setting("TEST_SEED", 0));
    check_flat(runtime, 1000, [&] {
        for (uint64_t round = 0; round < setting("TEST_ROUNDS", 2000) / laps; round++) {
            REQUIRE_OK(run_steadily(counters, random, random.between(1, 20), random.one_in(3)));
            if (random.one_in(2))
                REQUIRE_OK(
                    counters.increase_through_a_new_array(random.bits(), random.between(1, 5)));
            else if (random.one_in(2))
                interrupt(runtime, random);
            else
                counters.check();
        }
    });
    counters.check();
}
