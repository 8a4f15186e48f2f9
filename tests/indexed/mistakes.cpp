// A mistake with an index gets a message that names it, changes nothing, and may be mended.
#include "indexed/kernels.h"
#include "support/runtime.hpp"

#include <numeric>
#include <utility>

namespace
{

constexpr int n = 300;

yk_config config_for(bool check, const std::string &devices)
{
    yk_config config = YK_CONFIG_INIT;
    config.devices = devices.c_str();
    config.check = check;
    return config;
}

struct Scene {
    explicit Scene(bool check = false) : runtime(config_for(check, devices))
    {
        std::iota(xs.begin(), xs.end(), 1000);
        for (int i = 0; i < n; i++)
            ats[i] = (7 * i + 3) % n;
    }

    yk_status gather(yk_arg from, int shift = 0) const
    {
        return YK_FOR(runtime, by_index.gather, all, yk_own(at), from, yk_own(y), yk_int(shift));
    }

    yk_status scatter(yk_arg to) const
    {
        return YK_FOR(runtime, by_index.scatter, all, yk_own(at), yk_own(x), to);
    }

    void expect(yk_status found, yk_status wanted, const std::string &words) const
    {
        CHECK_THAT(yk_error_message(), Mentions(words));
        CHECK(found == wanted);
        REQUIRE_OK(yk_wait(runtime));
        CHECK(ys == std::vector<int32_t>(n, -7));
    }

    void require_gathered()
    {
        REQUIRE_OK(yk_wait(runtime));
        std::vector<int32_t> expected(n);
        for (int i = 0; i < n; i++)
            expected[i] = ats[i] < 0 ? 0 : xs[ats[i]];
        REQUIRE(ys == expected);
    }

    std::vector<int32_t> ats = std::vector<int32_t>(n), xs = ats, ys = std::vector<int32_t>(n, -7);
    std::string devices = test::suite_devices();
    test::Runtime runtime;
    yk_array *at = runtime.wrap(ats), *x = runtime.wrap(xs), *y = runtime.wrap(ys);
    yk_box all = YK_BOX({0, n});
};

} // namespace

TEST_CASE("an index outside the array is named")
{
    Scene s;
    s.ats[211] = GENERATE(+n, -1, INT32_MIN);
    s.expect(s.gather(YK_INDEXED(s.x, s.at)), YK_ERROR_ACCESS,
             "at[211] is " + std::to_string(s.ats[211]) + ", outside the array's rows [0, 300)");
    s.expect(s.scatter(yk_distinct(YK_INDEXED(s.y, s.at))), YK_ERROR_ACCESS, "at[211]");
    s.ats[211] = -1;
    REQUIRE_OK(s.gather(yk_clipped(YK_INDEXED(s.x, s.at))));
    s.require_gathered();
}

TEST_CASE("an index that goes wrong after many repeats is refused too")
{
    Scene s;
    REQUIRE_OK(yk_array_set_persistent(s.at, true));
    for (int pass = 0; pass < 50; pass++)
        REQUIRE_OK(s.gather(YK_INDEXED(s.x, s.at)));
    s.require_gathered();
    REQUIRE_OK(YK_FOR(s.runtime, by_index.chase, YK_BOX({5, 6}), yk_own(s.at), yk_all(s.x)));
    CHECK(s.gather(YK_INDEXED(s.x, s.at)) == YK_ERROR_ACCESS);
    CHECK_THAT(yk_error_message(), Mentions("at[5] is 1038"));
}

TEST_CASE("an index that is changed after a refusal is read again")
{
    Scene s;
    CHECK(YK_FOR(s.runtime, by_index.gather, s.all, yk_own(s.at), YK_INDEXED(s.x, s.at),
                 yk_own(s.y), yk_int(0), yk_sched("no such")) == YK_ERROR_ARGUMENT);
    s.ats[9] = n;
    s.expect(s.gather(YK_INDEXED(s.x, s.at)), YK_ERROR_ACCESS, "at[9] is 300");
}

TEST_CASE("two iterations may not write one row, but one may name it twice")
{
    Scene s;
    s.ats[290] = s.ats[4];
    s.expect(s.scatter(YK_INDEXED(s.y, s.at)), YK_ERROR_ACCESS, "31");

    std::vector<int32_t> pairs = {4, 4, 9, 2, 7, 0};
    yk_array *at = s.runtime.wrap(pairs, YK_SHAPE(3, 2));
    REQUIRE_OK(YK_FOR(s.runtime, by_index.scatter_pair, YK_BOX({0, 3}), yk_own(at), yk_own(s.x),
                      YK_INDEXED(s.y, at)));
    REQUIRE_OK(yk_array_destroy(at));
    REQUIRE_OK(yk_wait(s.runtime));
    s.ys.resize(10);
    CHECK(s.ys == std::vector<int32_t>{1002, -7, 1001, -7, 1000, -7, -7, 1002, -7, 1001});
    s.ys.resize(n);
}

TEST_CASE("accesses that cannot go through an index are refused")
{
    Scene s;
    s.expect(s.gather(YK_INDEXED(s.x, nullptr)), YK_ERROR_ARGUMENT, "must be an argument too");
    s.expect(s.gather(yk_indexed(s.x, 0, nullptr)), YK_ERROR_ARGUMENT, "1 to 8 index arrays");
    s.expect(s.gather(YK_INDEXED(s.x, s.x)), YK_ERROR_ARGUMENT, "itself read through an index");
    s.expect(s.gather(yk_distinct(yk_all(s.x))), YK_ERROR_ARGUMENT, "an `out` or an `inout`");
    s.expect(s.gather(YK_INDEXED(s.y, s.at)), YK_ERROR_ACCESS, "yk_in_place");
    s.expect(s.scatter(yk_all(s.y)), YK_ERROR_ACCESS, "yk_distinct");
    s.expect(YK_FOR(s.runtime, by_index.chase, s.all, yk_own(s.at), YK_INDEXED(s.x, s.at)),
             YK_ERROR_ACCESS, "must be an `in`");
    s.expect(YK_FOR(s.runtime, by_index.count, s.all, yk_own(s.at), YK_INDEXED(s.y, s.at)),
             YK_ERROR_ACCESS, "yk_accumulate");
}

TEST_CASE("a row that no index names is found by default")
{
    Scene s;
    s.expect(s.gather(YK_INDEXED(s.x, s.at), 1), YK_ERROR_ACCESS,
             "none of that iteration's indices");
}

TEST_CASE("YOKE_CHECK finds a broken yk_distinct")
{
    Scene s(true);
    s.ats[200] = s.ats[40];
    const yk_arg written = GENERATE(true, false) ? yk_all(s.y) : YK_INDEXED(s.y, s.at);
    s.expect(s.scatter(yk_distinct(written)), YK_ERROR_ACCESS,
             "iteration (i = 200) writes y[283], which iteration (i = 40) writes; yk_distinct");
}

TEST_CASE("YOKE_CHECK finds a named row that yk_overwrite leaves unwritten")
{
    Scene s(true);
    const yk_arg written = yk_overwrite(YK_INDEXED(s.y, s.at));
    s.expect(YK_FOR(s.runtime, by_index.scatter, YK_BOX({0, 9}), yk_all(s.at), yk_own(s.x),
                    yk_distinct(written)),
             YK_ERROR_ACCESS, "leaves y[66] unwritten");
    REQUIRE_OK(s.scatter(written));
}

TEST_CASE("a replay goes by the index as it is then")
{
    Scene s;
    yk_sequence *sequence = nullptr;
    REQUIRE_OK(yk_record_begin(s.runtime));
    REQUIRE_OK(s.gather(YK_INDEXED(s.x, s.at)));
    REQUIRE_OK(yk_record_end(s.runtime, &sequence));
    for (int round = 1; round < 4; round++) {
        for (int pass = 0; pass < 10; pass++)
            REQUIRE_OK(yk_replay(sequence));
        s.require_gathered();
        for (int i = 0; i < n; i++)
            s.ats[i] = (i * i + round) % (n / round);
    }
    s.ats[17] = n;
    CHECK(yk_replay(sequence) == YK_ERROR_ACCESS);
    CHECK_THAT(yk_error_message(), Mentions("at[17]"));
}

TEST_CASE("an index that is long enough for the cores to share is read whole")
{
    constexpr int count = 1 << 19;
    std::vector<int32_t> ats(count), xs(count), ys(count), expected(count);
    for (int i = 0; i < count; i++) {
        ats[i] = (i ^ 0x1234) + (i % 2 == 0 ? 1 : -1);
        expected[ats[i]] = xs[i] = 3 * i + 1;
    }
    test::Runtime runtime;
    yk_array *at = runtime.wrap(ats), *x = runtime.wrap(xs), *y = runtime.wrap(ys);
    const auto scatter = [&] {
        return YK_FOR(runtime, by_index.scatter, YK_BOX({0, count}), yk_own(at), yk_own(x),
                      YK_INDEXED(y, at));
    };
    for (const int place : {77777, count - 1}) {
        const int32_t right = std::exchange(ats[place], count);
        CHECK(scatter() == YK_ERROR_ACCESS);
        CHECK_THAT(yk_error_message(), Mentions("at[" + std::to_string(place) + "] is 524288"));
        ats[place] = ats[5];
        CHECK(scatter() == YK_ERROR_ACCESS);
        CHECK_THAT(yk_error_message(),
                   Mentions("at[" + std::to_string(place) + "] is 4656, a row"));
        ats[place] = right;
    }
    REQUIRE_OK(scatter());
    REQUIRE_OK(yk_wait(runtime));
    CHECK((ys == expected));
}
