// Yoke inside a program that has its own MPI.
#include "programs.hpp"
#include "stencil.hpp"

using namespace ranks_test;

TEST_CASE("an MPI code keeps its communicator, its blocks and its own messages", "[guest]")
{
    // The stencil needs two ghosts before and one after, so the last two choices have too few.
    const int ghosts = GENERATE(2, 1, 0);
    // With the first rank apart, two groups run different programs. The key reverses their order.
    MPI_Comm group = MPI_COMM_NULL;
    MPI_Comm_split(world(), rank_in() == 0 && size_of() > 2, -rank_in(), &group);
    const int rank = rank_in(group), size = size_of(group);
    const auto cut = [](int64_t index) { return index * (index + 5) / 2; };
    const yk_shape shape = YK_SHAPE(cut(size), 10, 9);
    const yk_box owned = YK_BOX({cut(rank), cut(rank + 1)}, {0, 10}, {0, 9});
    const yk_box stored = YK_BOX({cut(rank) - ghosts, cut(rank + 1) + ghosts},
                                 {-ghosts, 10 + ghosts}, {0, 9 + ghosts});
    CAPTURE(ghosts, rank, size);

    std::array<Values, 2> blocks = {labels(stored), labels(stored)};
    for (const Point &point : points_of(stored))
        if (!contains(owned, point))
            blocks[0][index_in(stored, point)] = blocks[1][index_in(stored, point)] = 0;
    {
        const Ranks ranks(group);
        CHECK(yk_rank(ranks) == rank);
        std::array<yk_array *, 2> arrays{};
        for (const int index : {0, 1})
            REQUIRE_OK(yk_array_wrap_local(ranks, &arrays[index], blocks[index].data(), YK_U32,
                                           shape, owned, stored));
        CHECK(points_of(yk_array_owned(arrays[0])) == points_of(owned));
        Stencil stencil(shape, lopsided_star);
        stencil.attach(ranks, arrays[0], arrays[1]);
        for (const int passes : {2, 4}) {
            stencil.submit(2);
            CHECK(rank_before(group) == (rank + size - 1) % size);
            REQUIRE_OK(yk_wait(ranks));
            CHECK_SAME(part_of(blocks[0], stored, owned),
                       part_of(stencil.serial_result(passes), whole(shape), owned));
        }
    }
    MPI_Comm_free(&group);
}

TEST_CASE("what an MPI code writes to its block after a wait reaches its neighbours", "[guest]")
{
    const yk_shape shape = YK_SHAPE(2 * size_of(), 4, 5);
    const yk_box owned = YK_BOX({2 * rank_in(), 2 * rank_in() + 2}, {0, 4}, {0, 5});
    const yk_box stored = YK_BOX({2 * rank_in() - 1, 2 * rank_in() + 3}, {-1, 5}, {-1, 6});
    Values block(yk_box_volume(&stored));
    const Ranks ranks;
    yk_array *u = nullptr;
    REQUIRE_OK(yk_array_wrap_local(ranks, &u, block.data(), YK_U32, shape, owned, stored));
    Stencil stencil(shape, periodic_cube);
    stencil.attach(ranks, u, ranks.create(shape, slabs));
    stencil.submit_without_swapping();
    REQUIRE_OK(yk_wait(ranks));
    for (const Point &point : points_of(owned))
        block[index_in(stored, point)] = label(point);
    stencil.submit(1);
    CHECK_SAME(gathered(stencil.newest()), stencil.serial_result(1));
}

TEST_CASE("local blocks that do not tile the array are an error on every rank", "[guest]")
{
    const int overhang = GENERATE(-1, 1);
    const yk_box owned =
        YK_BOX({2 * rank_in(), 2 * rank_in() + 2 + (rank_in() == 0 ? overhang : 0)}, {0, 4});
    Values block(yk_box_volume(&owned));
    const std::string failure = failure_by_wait([&](yk_runtime *runtime, yk_array *u) {
        return yk_array_wrap_local(runtime, &u, block.data(), YK_U32, YK_SHAPE(2 * size_of(), 4),
                                   owned, owned);
    });
    CHECK(failure != "success");
}

// Hidden, because it needs processes in which MPI has not yet started.
TEST_CASE("a thread level that is too low is refused", "[.thread-level]")
{
    // The program's own calls could not take turns with those of Yoke's threads.
    yk_runtime *runtime = nullptr;
    CHECK_THAT(test::outcome(start(&runtime, "cpu:1", world(MPI_THREAD_SERIALIZED))),
               Mentions("MPI_THREAD_MULTIPLE"));
    CHECK(runtime == nullptr);
    CHECK(rank_before(world()) == (rank_in() + size_of() - 1) % size_of());
}

TEST_CASE("an MPI code's thread gets its cores back after a shutdown", "[guest]")
{
    {
        const Ranks ranks;
        REQUIRE_OK(yk_wait(ranks));
    }
    const cpu_set_t cores = allowed_cores();
    CHECK(CPU_COUNT(&cores) > 0);
    CHECK(CPU_EQUAL(&cores, &cores_at_launch));
}

TEST_CASE("plain yk_init leaves the ranks of an MPI code apart", "[guest]")
{
    Values values(8, rank_in());
    test::Runtime runtime;
    CHECK(yk_rank_count(runtime) == 1);
    const yk_shape shape = YK_SHAPE(2, 2, 2);
    REQUIRE_OK(YK_FOR(runtime, &increment, whole(shape), yk_own(runtime.wrap(values, shape))));
    REQUIRE_OK(yk_wait(runtime));
    CHECK_SAME(values, Values(8, rank_in() + 1));
}
