// Devices whose memory is too small for the data.
#include "plan/planning.hpp"

using namespace test;

constexpr int64_t room = 100 * sizeof(double);

TEST_CASE("no allocation outgrows its device")
{
    SECTION("a tight fit gets no slack, and what only the old allocation held goes home")
    {
        Planning plan(made_up_machine(0, {8}, room));
        yk_array *x = plan.array(YK_SHAPE(300));
        plan.pass({out}, YK_BOX({0, 100}), {yk_own(x)}, {100});
        plan.pass({out}, YK_BOX({200, 300}), {yk_own(x)}, {100});
        CHECK(plan.copies() == Copies{"1>0 [0, 100)"});
        CHECK(plan.driver.most_bytes == room);
        CHECK(plan.try_pass({in}, YK_BOX({0, 9}), {yk_tile(x, YK_BOX({0, 101}))}, {9}) ==
              YK_ERROR_MEMORY);
        CHECK_THAT(yk_error_message(),
                   Mentions("even for one iteration, opencl0 would need 808 bytes"));
    }
    SECTION("a work-group's partial results count too")
    {
        Planning plan(made_up_machine(0, {8}, room));
        const yk_arg bins = yk_all(plan.array(YK_SHAPE(26)));
        CHECK(plan.try_pass({YK_PARAM_ARRAY_REDUCTION}, YK_BOX({0, 9}), {bins}, {9}) ==
              YK_ERROR_MEMORY);
    }
    SECTION("a share is capped, and the worker's core runs the rest")
    {
        Planning plan(made_up_machine(1, {8}, room));
        plan.pass({out}, YK_BOX({0, 300}), {yk_own(plan.array(YK_SHAPE(300)))}, {50, 250});
        CHECK(plan.info().capacity[1] == 100);
        const auto runs = plan.commands(YK_COMMAND_RUN);
        REQUIRE(runs.size() == 3);
        CHECK((runs[1]->run.memory == 1 && runs[1]->run.range.box.axis[0].begin == 200));
        CHECK((runs[2]->run.memory == YK_HOST && runs[2]->worker == 1));
        CHECK(yk_box_volume(&runs[2]->run.range.box) == 150);
    }
    SECTION("with no core it runs in parts, which take turns in its memory")
    {
        Planning plan(made_up_machine(0, {8}, room));
        plan.pass({inout}, YK_BOX({0, 400}), {yk_own(plan.array(YK_SHAPE(400)))}, {400});
        const auto runs = plan.commands(YK_COMMAND_RUN);
        REQUIRE(runs.size() == 4);
        CHECK(plan.driver.most_bytes == room);
        CHECK(plan.bytes_moved() == 7 * room);
    }
    SECTION("a matrix product is cut along both axes")
    {
        Planning plan(made_up_machine(0, {8}, 3 * 16 * 16 * 8 / 4));
        const yk_shape square = YK_SHAPE(16, 16);
        plan.pass({in, in, inout}, YK_BOX({0, 16}, {0, 16}),
                  {yk_rows(plan.array(square)),
                   YK_MAP(plan.array(square), yk_whole(), yk_follow(1)),
                   yk_own(plan.array(square))},
                  {16});
        CHECK(plan.commands(YK_COMMAND_RUN).size() == 16);
    }
}

TEST_CASE("a full device evicts what was used least recently, and sends home only what it changed")
{
    Planning plan(made_up_machine(1, {8}, room));
    yk_array *kept = plan.array(YK_SHAPE(40)), *old = plan.array(YK_SHAPE(41));
    const bool changes = GENERATE(false, true);
    plan.task({in}, {yk_all(kept)}, 1);
    plan.task({changes ? inout : in}, {yk_all(old)}, 1);
    plan.task({in}, {yk_all(kept)}, 1);
    plan.task({out}, {yk_all(plan.array(YK_SHAPE(42)))}, 1);
    CHECK(plan.copies() == (changes ? Copies{"1>0 [0, 41)"} : Copies{}));
    CHECK(plan.driver.frees == 1);
    plan.task({in}, {yk_all(kept)}, 1);
    CHECK(plan.copies().empty());
    plan.acquire(old, YK_BOX({0, 41}), YK_IN);
    CHECK(plan.copies().empty());
    CHECK(plan.driver.most_bytes <= room);
}

TEST_CASE("a driver with less memory than it claims makes the device evict, or else fails the run")
{
    Planning plan(made_up_machine(0, {8}));
    plan.driver.limit = room;
    const auto fill = [&](int64_t count) {
        return plan.try_pass({out}, YK_BOX({0, count}), {yk_own(plan.array(YK_SHAPE(count)))},
                             {count});
    };
    REQUIRE(fill(70) == YK_OK);
    REQUIRE(fill(80) == YK_OK);
    CHECK(plan.copies() == Copies{"1>0 [0, 70)"});
    CHECK(fill(101) == YK_ERROR_MEMORY);
    CHECK_THAT(yk_error_message(), Mentions("allocating 808 bytes on opencl0"));
}

TEST_CASE("tasks on thousands of tiles leave a small device few allocations")
{
    Planning plan(made_up_machine(1, {8}, room));
    yk_array *x = plan.array(YK_SHAPE(3000));
    for (int at = 0; at < 3000; at++) {
        plan.task({out}, {yk_tile(x, YK_BOX({at, at + 1}))}, 1);
        plan.retire_all();
    }
    CHECK(x->allocations.count <= 100);
    CHECK(x->holders.count < 10);
    CHECK(plan.driver.most_bytes <= room);
}
