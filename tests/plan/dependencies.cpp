// Which commands wait for which.
#include "plan/planning.hpp"

using namespace test;

TEST_CASE("a chunk waits for the chunks that its boxes meet, and for no others")
{
    Planning plan(made_up_machine(4, {}));
    yk_array *u = plan.array(YK_SHAPE(42)), *v = plan.array(YK_SHAPE(42));
    const Slices even(4, 10);
    const bool in_place = GENERATE(false, true);
    const auto sweep = [&] {
        if (in_place)
            plan.pass({inout}, YK_BOX({1, 41}), {yk_in_place(yk_halo(u, 1))}, even);
        else
            plan.pass({in, out}, YK_BOX({1, 41}), {yk_halo(u, 1), yk_own(v)}, even);
        return plan.commands(YK_COMMAND_RUN);
    };
    const auto first = sweep();
    if (!in_place)
        std::swap(u, v);
    const auto second = sweep();
    for (int chunk = 0; chunk < 4; chunk++)
        for (int other = 0; other < 4; other++) {
            CHECK(waits_for(second[chunk], first[other]) == (std::abs(chunk - other) <= 1));
            CHECK_FALSE(waits_for(second[chunk], second[other]));
        }
}

TEST_CASE("a pass does not wait for the last one's reduction, unless it reads it")
{
    Planning plan(made_up_machine(2, {}));
    yk_array *x = plan.array(YK_SHAPE(10)), *total = plan.array(YK_SHAPE(1));
    plan.pass({inout, YK_PARAM_REDUCTION}, YK_BOX({0, 10}), {yk_own(x), yk_all(total)}, {5, 5});
    const yk_command *combine = plan.commands(YK_COMMAND_COMBINE).at(0);
    CHECK(combine->after.count == 2);
    plan.pass({inout}, YK_BOX({0, 10}), {yk_own(x)}, {5, 5});
    CHECK_FALSE(waits_for(plan.commands(YK_COMMAND_RUN).at(0), combine));
    plan.pass({inout, YK_PARAM_VALUE}, YK_BOX({0, 10}), {yk_own(x), yk_all(total)}, {5, 5});
    CHECK(waits_for(plan.commands(YK_COMMAND_RUN).at(0), combine));
}

TEST_CASE("no core runs ahead of the merge that another's update in place waits for")
{
    Planning plan(made_up_machine(2, {}));
    yk_array *x = plan.array(YK_SHAPE(200000)), *bins = plan.array(YK_SHAPE(100000));
    const auto count = [&] {
        plan.pass({in, atomic}, YK_BOX({0, 200000}), {yk_own(x), yk_all(bins)}, {100000, 100000});
    };
    count();
    const auto merges = plan.commands(YK_COMMAND_COMBINE);
    REQUIRE(merges.size() == 2);
    count();
    for (const yk_command *run : plan.commands(YK_COMMAND_RUN))
        for (const yk_command *merge : merges)
            CHECK(waits_for(run, merge));
}

TEST_CASE("a task's path is the longest chain that starts with it")
{
    Planning plan(made_up_machine(2, {}));
    yk_array *x = plan.array(YK_SHAPE(4)), *y = plan.array(YK_SHAPE(4));
    yk_times_record(&plan.task({out}, {yk_all(x)})->run.placement->times, 1, YK_HOST, 2);
    plan.task({out}, {yk_all(y)});
    yk_times_record(&plan.task({in}, {yk_all(x)})->run.placement->times, 1, YK_HOST, 5);
    plan.task({out}, {yk_all(x)});
    CHECK(plan.paths() == std::vector<double>{9, 2, 7, 2});
}

TEST_CASE("tasks are ordered by their boxes, partial overlaps included")
{
    Planning plan(made_up_machine(2, GENERATE(std::vector<int>{}, std::vector<int>{8})));
    yk_array *x = plan.array(YK_SHAPE(100));
    const auto part = [&](int begin, int end) { return yk_tile(x, YK_BOX({begin, end})); };
    const yk_command *left = plan.task({out}, {part(0, 50)}),
                     *right = plan.task({out}, {part(50, 100)});
    const yk_command *middle = plan.task({in}, {part(40, 60)}),
                     *edge = plan.task({in}, {part(0, 10)});
    const yk_command *overwrite = plan.task({inout}, {part(55, 70)});
    CHECK_FALSE(waits_for(right, left));
    CHECK((waits_for(middle, left) && waits_for(middle, right)));
    CHECK((waits_for(edge, left) && !waits_for(edge, right) && !waits_for(edge, middle)));
    CHECK((waits_for(overwrite, middle) && !waits_for(overwrite, edge)));
}

TEST_CASE("a task on part of a loop's output waits for that chunk alone")
{
    Planning plan(made_up_machine(2, {8}));
    yk_array *x = plan.array(YK_SHAPE(90));
    plan.pass({out}, YK_BOX({0, 90}), {yk_own(x)}, {30, 30, 30});
    const auto chunks = plan.commands(YK_COMMAND_RUN);
    const yk_command *task = plan.task({in}, {yk_tile(x, YK_BOX({70, 80}))});
    CHECK(plan.copies() == Copies{"1>0 [70, 80)"});
    for (int chunk = 0; chunk < 3; chunk++)
        CHECK(waits_for(task, chunks[chunk]) == (chunk == 2));
}

TEST_CASE("a label orders tasks that share no array")
{
    Planning plan(made_up_machine(2, {}));
    const char file = 0;
    const auto task = [&](yk_mode mode) {
        return plan.task({YK_PARAM_VALUE}, {yk_real(1), yk_depend(mode, &file)});
    };
    const yk_command *writer = task(YK_OUT), *one = task(YK_IN), *other = task(YK_IN),
                     *last = task(YK_INOUT);
    CHECK((waits_for(one, writer) && waits_for(other, writer) && !waits_for(other, one)));
    CHECK((waits_for(last, one) && waits_for(last, other)));
}

TEST_CASE("a task with an empty range passes its labels' order on")
{
    Planning plan(made_up_machine(2, {}));
    const char labels[2] = {};
    const yk_command *first =
        plan.task({YK_PARAM_VALUE}, {yk_real(1), yk_depend(YK_OUT, &labels[0])});
    plan.pass({YK_PARAM_VALUE}, YK_BOX({0, 0}),
              {yk_real(1), yk_depend(YK_IN, &labels[0]), yk_depend(YK_OUT, &labels[1])}, {});
    CHECK(
        waits_for(plan.task({YK_PARAM_VALUE}, {yk_real(1), yk_depend(YK_IN, &labels[1])}), first));
}
