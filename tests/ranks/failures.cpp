// A mistake or a fault on one rank reaches them all.
#include "programs.hpp"

using namespace ranks_test;

namespace
{

// An argument would have to be the same on every rank.
bool fails_here;

yk_status fail_on_cpu(const yk_launch * /*launch*/)
{
    return fails_here ? yk_fail(YK_ERROR_KERNEL, "out of luck") : YK_OK;
}

YK_NATIVE_KERNEL(fallible, (i, j, k), ((inout, uint32_t, u)), ((cpu, fail_on_cpu)))

const std::string between_ranks = yk_status_text(YK_ERROR_RANKS);

} // namespace

TEST_CASE("ranks that submit different programs all fail", "[failures]")
{
    const auto [mistake, program] =
        GENERATE(table<std::string, yk_status (*)(yk_runtime *, yk_array *)>({
            {"a loop more",
             [](yk_runtime *runtime, yk_array *u) {
                 return is_last_rank() ? YK_FOR(runtime, &increment, whole(uneven), yk_own(u))
                                       : YK_OK;
             }},
            {"more loops than the log of calls holds",
             [](yk_runtime *runtime, yk_array *u) {
                 for (int loop = 0; rank_in() == 0 && loop < 40000; loop++)
                     YK_TRY(YK_FOR(runtime, &increment, YK_BOX({12, 13}, {9, 10}, {8, 9}), yk_own(u)));
                 return YK_OK;
             }},
            {"another kernel",
             [](yk_runtime *runtime, yk_array *u) {
                 fails_here = false;
                 return YK_FOR(runtime, is_last_rank() ? &fallible : &increment, whole(uneven),
                               yk_own(u));
             }},
            {"another range",
             [](yk_runtime *runtime, yk_array *u) {
                 return YK_FOR(runtime, &increment, whole(YK_SHAPE(13, 10, 9 - is_last_rank())),
                               yk_own(u));
             }},
            {"another shape",
             [](yk_runtime *runtime, yk_array *u) {
                 return yk_array_create(runtime, &u, YK_U32, YK_SHAPE(20 + is_last_rank()));
             }},
            {"a gather that awaits messages which nobody sends",
             [](yk_runtime * /*runtime*/, yk_array *u) {
                 Values block(13 * 10 * 9);
                 return is_last_rank()
                            ? yk_array_gather(u, whole(uneven), size_of() - 1, block.data())
                            : YK_OK;
             }},
            {"gathers whose messages differ in size",
             [](yk_runtime * /*runtime*/, yk_array *u) {
                 Values block(13 * 10 * 9);
                 return yk_array_gather(u, whole(YK_SHAPE(13, 10, is_last_rank() ? 9 : 6)),
                                        YK_ALL_RANKS, block.data());
             }},
        }));
    CAPTURE(mistake, rank_in());
    CHECK_THAT(failure_by_wait(program), Mentions(between_ranks));
}

TEST_CASE("a grid that only one rank is given fails them all", "[failures]")
{
    if (is_last_rank())
        setenv("YOKE_GRID", "1x1x0", 1);
    yk_runtime *runtime = nullptr;
    yk_array *u = nullptr;
    REQUIRE_OK(start(&runtime, test::suite_devices()));
    unsetenv("YOKE_GRID");
    const yk_status status = increment_new_array(runtime, uneven, &u);
    CHECK((status != YK_OK ? status : yk_wait(runtime)) == YK_ERROR_RANKS);
    yk_shutdown(runtime);
}

TEST_CASE("a kernel that fails on one rank fails them all", "[failures]")
{
    fails_here = is_last_rank();
    const std::string failure = failure_by_wait([](yk_runtime *runtime, yk_array *u) {
        yk_array *total = nullptr;
        YK_TRY(yk_scalar_create(runtime, &total, YK_U32));
        // The other ranks run ahead, and await sums that the failed one never computes.
        for (int pass = 0; pass < 50; pass++) {
            YK_TRY(YK_FOR(runtime, &fallible, whole(uneven), yk_own(u)));
            YK_TRY(YK_FOR(runtime, &add_up, whole(uneven), yk_own(u), yk_all(total)));
        }
        return YK_OK;
    });
    CHECK(failure != "success");
    if (fails_here)
        CHECK_THAT(failure, Mentions("out of luck"));
}

TEST_CASE("a rank that shuts down early fails them all", "[failures]")
{
    const std::string failure = failure_of([](yk_runtime *runtime, yk_array *u) {
        if (is_last_rank())
            return YK_OK;
        yk_array *total = nullptr;
        uint32_t value = 0;
        YK_TRY(yk_scalar_create(runtime, &total, YK_U32));
        YK_TRY(YK_FOR(runtime, &add_up, whole(uneven), yk_own(u), yk_all(total)));
        return yk_scalar_get(total, &value);
    });
    CHECK_THAT(failure, Mentions(between_ranks));
}

TEST_CASE("a bad list of devices on one rank stops them all from starting", "[failures]")
{
    const std::string bad = GENERATE("abacus:1", "cuda:99");
    yk_runtime *runtime = nullptr;
    CHECK(start(&runtime, is_last_rank() ? bad : "cpu:1") != YK_OK);
    CHECK(runtime == nullptr);

    const Ranks ranks;
    CHECK_SAME(gathered(labelled(ranks.create(uneven))), labels(whole(uneven)));
}
