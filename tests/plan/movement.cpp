// Which bytes move.
#include "plan/planning.hpp"

using namespace test;

namespace
{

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
        CHECK(jacobi.driver.allocations == 0);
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
    SECTION("towards the device, within its allocation's slack")
    {
        jacobi.sweep({57, 43});
        // Three rows of u and of f, u's new halo row, and the boundary at the ends of u's rows.
        CHECK(jacobi.bytes_moved() == (3 + 3 + 1) * Jacobi::row_bytes + 3 * 2 * 8);
        CHECK(jacobi.driver.allocations == 0);
    }
    SECTION("towards the device, into larger allocations that are filled within the device")
    {
        jacobi.sweep({20, 80});
        CHECK(jacobi.bytes_moved() == (40 + 40 + 1) * Jacobi::row_bytes + 40 * 2 * 8);
        CHECK(jacobi.driver.allocations == 3);
        CHECK(jacobi.driver.frees == 3);
    }
}

TEST_CASE("an array that is small for its device gets room for any split at once")
{
    Jacobi jacobi({64}, 1 << 30);
    jacobi.sweep({90, 10}, 2);
    jacobi.sweep({5, 95});
    CHECK(jacobi.driver.allocations == 0);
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

TEST_CASE("periodic ghosts are made on the device, and only when they are out of date")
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

TEST_CASE("what the planner keeps stays small under a split that never settles")
{
    Jacobi jacobi({8, 8});
    int allocations = 0;
    for (int pass = 0; pass < 3000; pass++) {
        const int64_t first = 20 + pass * 7 % 23, second = 20 + pass * 11 % 19;
        jacobi.sweep({first, second, 100 - first - second});
        allocations += jacobi.driver.allocations;
        jacobi.retire_all();
        REQUIRE(jacobi.u->holders.count < 40);
        REQUIRE(jacobi.f->uses.all.count < 10);
    }
    CHECK(allocations < 40);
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
    CHECK(plan.task({in, inout}, {square(0, 3), square(3, 6)})->run.loop->variant == 0);
}

TEST_CASE("a task on a device reads what is there in place, and gets only what is missing")
{
    Planning plan(made_up_machine(1, {8}));
    yk_array *x = plan.array(YK_SHAPE(100));
    const auto part = [&](int begin, int end) { return yk_tile(x, YK_BOX({begin, end})); };
    plan.pass({out}, YK_BOX({0, 100}), {yk_own(x)}, {50, 50});
    plan.task({inout}, {part(60, 70)}, 1);
    CHECK(plan.copies().empty());
    plan.task({in}, {part(40, 65)}, 1);
    CHECK(plan.copies() == Copies{"0>1 [40, 50)"});
    CHECK(plan.driver.allocations == 0);
    plan.task({in}, {part(45, 55)});
    CHECK(plan.copies() == Copies{"1>0 [50, 55)"});
}

TEST_CASE("a reduction on one device stays there for the next loop to read")
{
    Planning plan(made_up_machine(0, {8}));
    yk_array *x = plan.array(YK_SHAPE(10)), *total = plan.array(YK_SHAPE(1));
    plan.pass({out, YK_PARAM_REDUCTION}, YK_BOX({0, 10}), {yk_own(x), yk_all(total)}, {10});
    CHECK(plan.commands(YK_COMMAND_COMBINE).empty());
    plan.pass({inout, YK_PARAM_VALUE}, YK_BOX({0, 10}), {yk_own(x), yk_all(total)}, {10});
    CHECK(plan.copies().empty());
    plan.acquire(total, YK_BOX({0, 1}), YK_IN);
    CHECK(plan.copies() == Copies{"1>0 [0, 1)"});
}
