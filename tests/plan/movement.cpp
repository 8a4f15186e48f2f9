// Which bytes move, and what waits for what.
#include "plan/planning.hpp"

using test::made_up_machine;
using test::Planning;
using test::waits_for;
using Copies = std::vector<std::string>;
using Slices = std::vector<int64_t>;

namespace
{

constexpr yk_param_kind in = YK_PARAM_IN, out = YK_PARAM_OUT, inout = YK_PARAM_INOUT;

// A 5-point Jacobi sweep over the interior of 102 by 52 points, with a read-only right-hand side.
struct Jacobi : Planning {
    explicit Jacobi(const std::vector<int> &accelerators = {8}, uint64_t memory_bytes = 1 << 21)
        : Planning(made_up_machine(1, accelerators, memory_bytes))
    {
    }

    void sweep(const Slices &slices, int times = 1)
    {
        for (; times > 0; times--) {
            pass({in, in, out}, YK_BOX({1, 101}, {1, 51}),
                 {yk_without_corners(yk_halo(u, 1)), yk_own(f), yk_own(v)}, slices);
            std::swap(u, v);
        }
    }

    yk_array *u = array(YK_SHAPE(102, 52)), *v = array(YK_SHAPE(102, 52)),
             *f = array(YK_SHAPE(102, 52));
    static constexpr int64_t row_bytes = 50 * sizeof(double);
};

} // namespace

TEST_CASE("a first pass gives a device its share of the inputs, and none of the output")
{
    Jacobi jacobi;
    jacobi.sweep({60, 40});
    CHECK(jacobi.bytes_moved() == (2 * 40 + 2) * Jacobi::row_bytes + 2 * 40 * 8);
}

TEST_CASE("a steady stencil pass moves only its halos, with one launch per device")
{
    Jacobi jacobi({8, 8});
    jacobi.sweep({30, 30, 40}, 2);
    for (int pass = 0; pass < 3; pass++) {
        jacobi.sweep({30, 30, 40});
        CHECK(jacobi.copies() == Copies{"0>1 [30, 31) x [1, 51)", "0>1 [61, 62) x [1, 51)",
                                        "0>2 [60, 61) x [1, 51)", "1>0 [31, 32) x [1, 51)",
                                        "1>0 [60, 61) x [1, 51)", "2>0 [61, 62) x [1, 51)"});
        CHECK(jacobi.commands(YK_COMMAND_RUN).size() == 3);
        CHECK(jacobi.commands(YK_COMMAND_ALLOCATE).empty());
    }
}

TEST_CASE("a shifted split moves only the difference")
{
    Jacobi jacobi;
    jacobi.sweep({60, 40}, 3);
    SECTION("towards the host, which still has the read-only array")
    {
        jacobi.sweep({65, 35});
        CHECK(jacobi.copies() == Copies{"1>0 [61, 66) x [1, 51)", "1>0 [66, 67) x [1, 51)"});
    }
    SECTION("towards the device, within its piece's slack")
    {
        jacobi.sweep({57, 43});
        // Three rows of u and of f, u's new halo row, and the boundary at the ends of u's rows.
        CHECK(jacobi.bytes_moved() == (3 + 3 + 1) * Jacobi::row_bytes + 3 * 2 * 8);
        CHECK(jacobi.commands(YK_COMMAND_ALLOCATE).empty());
    }
    SECTION("towards the device, into larger pieces that are filled within the device")
    {
        jacobi.sweep({20, 80});
        CHECK(jacobi.bytes_moved() == (40 + 40 + 1) * Jacobi::row_bytes + 40 * 2 * 8);
        CHECK(jacobi.commands(YK_COMMAND_ALLOCATE).size() == 3);
        CHECK(jacobi.commands(YK_COMMAND_FREE).size() == 3);
    }
}

TEST_CASE("an array that is small for its device gets room for any split at once")
{
    Jacobi jacobi({64}, 1 << 30);
    jacobi.sweep({90, 10}, 2);
    jacobi.sweep({5, 95});
    CHECK(jacobi.commands(YK_COMMAND_ALLOCATE).empty());
}

TEST_CASE("cores compute in place")
{
    Jacobi jacobi;
    jacobi.sweep({100, 0}, 2);
    CHECK(jacobi.copies().empty());
}

TEST_CASE("schedulers hear of recurring copies, and not of one-time ones")
{
    Jacobi jacobi;
    jacobi.sweep({60, 40});
    CHECK(jacobi.timings() == std::vector<double>{1, 1});
    jacobi.sweep({60, 40}, 2);
    CHECK(jacobi.timings() == std::vector<double>{1, 3});
    // Five rows come home in one copy. One of them is the halo that came home before.
    jacobi.sweep({65, 35});
    CHECK(jacobi.timings()[1] == Approx(1 + 1.0 / 5));
    // Handing results to the caller counts from its second time in a row.
    jacobi.sweep({65, 35});
    CHECK(jacobi.timings(10)[1] == 3);
    jacobi.sweep({65, 35});
    CHECK(jacobi.timings(12)[1] == 13);
}

TEST_CASE("reading on the host costs no upload later, and writing costs that box")
{
    Planning plan(made_up_machine(0, {8}));
    yk_array *x = plan.array(YK_SHAPE(100));
    plan.pass({inout}, YK_BOX({0, 100}), {yk_own(x)}, {100});
    plan.acquire(x, YK_BOX({10, 30}), YK_IN);
    CHECK(plan.copies() == Copies{"1>0 [10, 30)"});
    plan.acquire(x, YK_BOX({50, 55}), YK_OUT);
    CHECK(plan.copies().empty());
    plan.pass({inout}, YK_BOX({0, 100}), {yk_own(x)}, {100});
    CHECK(plan.copies() == Copies{"0>1 [50, 55)"});
}

TEST_CASE("a device gets just its columns, CSR rows or coarse cells")
{
    Planning plan(made_up_machine(1, {8}));
    SECTION("columns")
    {
        plan.pass({in}, YK_BOX({0, 10}), {yk_columns(plan.array(YK_SHAPE(7, 10)))}, {6, 4});
        CHECK(plan.copies() == Copies{"0>1 [0, 7) x [6, 10)"});
    }
    SECTION("CSR rows")
    {
        int64_t starts[] = {0, 2, 2, 7, 11, 12};
        plan.pass({in}, YK_BOX({0, 4}),
                  {yk_csr_rows(plan.array(YK_SHAPE(12)), plan.array(YK_SHAPE(6), starts))}, {2, 2});
        CHECK(plan.copies() == Copies{"0>1 [2, 11)"});
    }
    SECTION("coarse cells")
    {
        plan.pass({in}, YK_BOX({0, 19}),
                  {YK_MAP(plan.array(YK_SHAPE(10)), yk_affine(0, 1, 0, 1, 2))}, {7, 12});
        CHECK(plan.copies() == Copies{"0>1 [3, 10)"});
    }
    SECTION("the gaps in a strided output")
    {
        plan.pass({out}, YK_BOX({0, 10}), {yk_own(plan.array(YK_SHAPE(10))), YK_STEP(2)}, {2, 3});
        CHECK(plan.copies() == Copies{"0>1 [4, 9)"});
    }
}

TEST_CASE("periodic images are made on the device, and only when they are out of date")
{
    Planning plan(made_up_machine(0, {8}));
    yk_array *u = plan.array(YK_SHAPE(100)), *v = plan.array(YK_SHAPE(100));
    REQUIRE(yk_array_make_periodic(u, 0) == YK_OK);
    const auto smooth = [&] {
        plan.pass({in, out}, YK_BOX({0, 100}), {yk_halo(u, 2), yk_own(v)}, {100});
    };
    smooth();
    CHECK(plan.copies() == Copies{"0>1 [0, 100)", "1>1 [-2, 0)", "1>1 [100, 102)"});
    smooth();
    CHECK(plan.copies().empty());
    plan.pass({out}, YK_BOX({99, 100}), {yk_own(u)}, {1});
    smooth();
    CHECK(plan.copies() == Copies{"1>1 [-1, 0)"});
}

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

TEST_CASE("what the planner keeps stays small under a split that never settles")
{
    Jacobi jacobi({8, 8});
    size_t allocations = 0;
    for (int pass = 0; pass < 3000; pass++) {
        const int64_t first = 20 + pass * 7 % 23, second = 20 + pass * 11 % 19;
        jacobi.sweep({first, second, 100 - first - second});
        allocations += jacobi.commands(YK_COMMAND_ALLOCATE).size();
        jacobi.retire_all();
        REQUIRE(jacobi.u->holders.count < 40);
        for (int memory = 0; memory < 3; memory++)
            REQUIRE(jacobi.f->pieces[memory]->uses.all.count < 10);
    }
    CHECK(allocations < 40);
}

TEST_CASE("no piece outgrows its device")
{
    constexpr uint64_t room = 100 * sizeof(double);
    SECTION("a tight fit gets no slack, and what only the old piece held goes home")
    {
        Planning plan(made_up_machine(0, {8}, room));
        yk_array *x = plan.array(YK_SHAPE(300));
        plan.pass({out}, YK_BOX({0, 100}), {yk_own(x)}, {100});
        plan.pass({out}, YK_BOX({200, 300}), {yk_own(x)}, {100});
        CHECK(plan.copies() == Copies{"1>0 [0, 100)"});
        CHECK(x->pieces[1]->bytes == room);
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
    SECTION("with no core it runs in parts, which take turns in one piece")
    {
        Planning plan(made_up_machine(0, {8}, room));
        plan.pass({inout}, YK_BOX({0, 400}), {yk_own(plan.array(YK_SHAPE(400)))}, {400});
        const auto runs = plan.commands(YK_COMMAND_RUN);
        REQUIRE(runs.size() == 4);
        for (size_t part = 1; part < runs.size(); part++) {
            CHECK(runs[part]->run.places[0].piece == runs[0]->run.places[0].piece);
            CHECK(waits_for(runs[part], runs[part - 1]));
        }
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

TEST_CASE("a scheduler is told what moves with a slice, and which loop it comes from")
{
    Planning plan(made_up_machine(1, {8}));
    yk_array *x = plan.array(YK_SHAPE(100, 3)), *y = plan.array(YK_SHAPE(100)),
             *all = plan.array(YK_SHAPE(7));
    const auto read = [&] {
        plan.pass({in, in, out}, YK_BOX({0, 100}), {yk_own(x), yk_all(all), yk_own(y)}, {50, 50});
        return plan.info().supplier_count;
    };
    plan.pass({out}, YK_BOX({0, 100}), {yk_own(x)}, {50, 50});
    REQUIRE(read() == 1);
    CHECK(plan.info().suppliers[0].slice_bytes == 24);
    CHECK(plan.info().slice_bytes_read == 24);
    CHECK(plan.info().slice_bytes_written == 8);
    CHECK(read() == 0);
}

TEST_CASE("a halo goes straight between devices that are peers")
{
    auto machine = made_up_machine(0, {8, 8, 8});
    machine->devices[0].peer_memories = 1 << 2;
    machine->devices[1].peer_memories = 1 << 1;
    Planning plan(std::move(machine));
    yk_array *x = plan.array(YK_SHAPE(90)), *y = plan.array(YK_SHAPE(90));
    plan.pass({out}, YK_BOX({0, 90}), {yk_own(x)}, {30, 30, 30});
    plan.pass({in, out}, YK_BOX({0, 90}), {yk_clipped(yk_halo(x, 1)), yk_own(y)}, {30, 30, 30});
    CHECK(plan.copies() == Copies{"0>2 [60, 61)", "0>3 [59, 60)", "1>2 [29, 30)", "2>0 [59, 60)",
                                  "2>1 [30, 31)", "3>0 [60, 61)"});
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

TEST_CASE("the same box again keeps its roaming piece, and a partial overlap goes through the host")
{
    Planning plan(made_up_machine(1, {8}));
    yk_array *x = plan.array(YK_SHAPE(100));
    const auto part = [&](int begin, int end) { return yk_tile(x, YK_BOX({begin, end})); };
    const yk_piece *piece = plan.task({out}, {part(0, 50)})->run.places[0].piece;
    const yk_command *reader = plan.task({in}, {part(0, 50)});
    CHECK(reader->run.places[0].piece == piece);
    CHECK(plan.commands(YK_COMMAND_FLUSH).empty());

    plan.task({in}, {part(40, 60)});
    CHECK(waits_for(plan.commands(YK_COMMAND_FLUSH).at(0), reader));
    CHECK(plan.commands(YK_COMMAND_FREE).empty());
    plan.task({out}, {part(45, 46)});
    CHECK(plan.commands(YK_COMMAND_FREE).size() == 2);
}

TEST_CASE("an array keeps a bounded number of roaming pieces")
{
    Planning plan(made_up_machine(1, {8}));
    yk_array *x = plan.array(YK_SHAPE(6000));
    for (int at = 0; at < 6000; at++) {
        plan.task({out}, {yk_tile(x, YK_BOX({at, at + 1}))});
        plan.retire_all();
    }
    CHECK(x->roaming.count < 4200);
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

TEST_CASE("a task's tiles of one array are aliased only if they meet, and no corner between them "
          "is written")
{
    Planning plan(made_up_machine(0, {8}));
    yk_array *x = plan.array(YK_SHAPE(6, 6));
    const auto square = [&](int begin, int end) {
        return yk_tile(x, YK_BOX({begin, end}, {begin, end}));
    };
    CHECK(plan.task({in, inout}, {square(0, 3), square(1, 4)})->run.loop->variant == YK_ALIASED);
    plan.acquire(x, YK_BOX({0, 1}, {3, 4}), YK_IN);
    CHECK(plan.copies().empty());
    CHECK(plan.commands(YK_COMMAND_FLUSH).empty());
    CHECK(plan.task({in, inout}, {square(0, 3), square(3, 6)})->run.loop->variant == 0);
}
