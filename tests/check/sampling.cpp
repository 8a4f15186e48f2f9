// The check that is on by default.
#include "support/runtime.hpp"

#include <cstring>
#include <numeric>

using test::Runtime;

// clang-format off
YK_SHARED(neighbours,
    static const int shifts[3][2] = {{0, 0}, {0, 1}, {-2, 0}};
    static inline int64_t before(int64_t i) { return i > 0 ? i - 1 : i; }
    static inline int sides(YK_GLOBAL const int *x) { return x[-1] + *(x + 1); }
)

#define READING(name, ...) \
    YK_KERNEL_WITH(name, (i, j), ((in, int, u), (out, int, v), (value, int, n)), ((uses, neighbours)), \
                   { int total = 0; __VA_ARGS__; YK_AT(v, i, j) = total; })
READING(by_function, total = YK_AT(u, before(i), j))
READING(by_pointer, total = sides(&YK_AT(u, i, j)))
READING(by_table, for (int q = 0; q < 3; q++) total += YK_AT(u, i + shifts[q][0], j + shifts[q][1]))
READING(by_radius, for (int k = -n; k <= n; k++) total += YK_AT(u, i, j + k))
READING(in_one_corner, if (i == 2 && j == 37) total = YK_AT(u, i, j - 1))
READING(by_data, total = YK_AT(u, i + YK_AT(u, i, j) % 2, j))
READING(if_odd, if (YK_AT(u, i, j) % 2) total = YK_AT(u, i + 1, j))
READING(by_copy, int three[3]; memcpy(three, &YK_AT(u, i, j - 1), sizeof three); total = three[0] + three[2])
READING(along_row, for (int k = 0; k <= n; k++) total += YK_AT(u, i, k))
READING(until_one, for (int x = YK_AT(u, i, j); x != 1; total++) x = x % 2 ? 3 * x + 1 : x / 2)

YK_KERNEL(relax, (i), ((inout, int, u), (value, int, colours)), {
    if (i % colours == 0)
        YK_AT(u, i) = YK_AT(u, i - 1) + YK_AT(u, i + 1);
})
YK_KERNEL(in_tiles, (a, b), ((in, int, u), (out, int, v)), {
    for (int64_t i = 32 * a; i < 32 * a + 32; i++)
        for (int64_t j = 32 * b; j < 32 * b + 32; j++)
            YK_AT(v, i, j) = YK_AT(u, i + 1, j) - YK_AT(u, i, j);
})
YK_KERNEL(with_scratch, (i), ((out, int, v), (scratch, int, work)), {
    for (int k = 0; k < 100; k++)
        work[k] = k;
    YK_AT(v, i) = work[i];
})
// clang-format on

namespace
{

constexpr int64_t side = 40;

struct Grid {
    // The values are all even, or all odd.
    explicit Grid(int first = 1) : u(side * side), v(side * side, -1)
    {
        for (size_t at = 0; at < u.size(); at++)
            u[at] = first + 2 * int(at);
        from = runtime.wrap(u, YK_SHAPE(side, side));
        to = runtime.wrap(v, YK_SHAPE(side, side));
    }

    std::string run(const yk_kernel &kernel, yk_arg access, int n = 1) const
    {
        return test::outcome(YK_FOR(runtime, &kernel, YK_BOX({2, side - 2}, {2, side - 2}), access,
                                    yk_own(to), yk_int(n)));
    }

    std::vector<int> u, v;
    Runtime runtime;
    yk_array *from, *to;
};

} // namespace

TEST_CASE("an access that is too small is refused by default, and changes nothing")
{
    const auto [kernel, halo] = GENERATE(table<const yk_kernel *, int>({{&by_function, 1},
                                                                        {&by_pointer, 1},
                                                                        {&by_table, 2},
                                                                        {&by_radius, 1},
                                                                        {&in_one_corner, 1},
                                                                        {&by_data, 1},
                                                                        {&by_copy, 1},
                                                                        {&if_odd, 1}}));
    CAPTURE(kernel->name);
    Grid grid;
    for (int attempt = 0; attempt < 3; attempt++)
        REQUIRE_THAT(grid.run(*kernel, yk_halo(grid.from, halo - 1)),
                     Mentions("parameter 'u'") && Mentions("outside its access"));
    REQUIRE_OK(yk_wait(grid.runtime));
    REQUIRE(grid.v == std::vector<int>(side * side, -1));
    REQUIRE(grid.run(*kernel, yk_halo(grid.from, halo)) == "success");
    REQUIRE_THAT(grid.run(*kernel, yk_halo(grid.from, halo - 1)), Mentions("outside its access"));
}

TEST_CASE("an access that the data keeps the body within raises no alarm")
{
    Grid grid(2);
    for (const yk_kernel *kernel : {&by_data, &if_odd, &until_one})
        REQUIRE(grid.run(*kernel, yk_own(grid.from)) == "success");
}

TEST_CASE("the end of a long inner loop is checked")
{
    Grid grid;
    REQUIRE(grid.run(along_row, yk_rows(grid.from), side - 1) == "success");
    REQUIRE_THAT(grid.run(along_row, yk_rows(grid.from), side), Mentions("reads u[19, 40]"));
}

TEST_CASE("the far edge of a tile is checked")
{
    Grid grid;
    const yk_axis rows = yk_tiles(0, 32), columns = yk_tiles(1, 32);
    REQUIRE(YK_FOR(grid.runtime, &in_tiles, YK_BOX({0, 1}, {0, 1}),
                   YK_MAP(grid.from, rows, columns),
                   YK_MAP(grid.to, rows, columns)) == YK_ERROR_ACCESS);
    REQUIRE_THAT(yk_error_message(), Mentions("reads u[32, 0]"));
}

TEST_CASE("a repeat is checked again when an integer changes")
{
    Grid grid;
    for (int pass = 0; pass < 100; pass++)
        REQUIRE(grid.run(by_radius, yk_halo(grid.from, 1), 1) == "success");
    REQUIRE_THAT(grid.run(by_radius, yk_halo(grid.from, 1), 2), Mentions("yk_halo(array, 2)"));
}

TEST_CASE("neighbouring iterations that depend on each other are refused by default")
{
    std::vector<int> u(100);
    std::iota(u.begin(), u.end(), 0);
    Runtime runtime;
    yk_array *array = runtime.wrap(u);
    const auto both = [&](int colours) {
        const yk_box inside = YK_BOX({1, 99});
        const std::string loop = test::outcome(
            YK_FOR(runtime, &relax, inside, yk_in_place(yk_halo(array, 1)), yk_int(colours)));
        return loop +
               test::outcome(YK_TASK(runtime, &relax, inside, yk_all(array), yk_int(colours)));
    };
    REQUIRE(both(2) == "successsuccess");
    REQUIRE_THAT(both(1), Mentions("yk_in_place promises") && Mentions("must be independent"));
}

TEST_CASE("too little scratch is refused by default")
{
    std::vector<int> v(50);
    Runtime runtime;
    yk_array *array = runtime.wrap(v);
    REQUIRE_OK(YK_FOR(runtime, &with_scratch, YK_BOX({0, 50}), yk_own(array), yk_scratch(100)));
    REQUIRE(YK_FOR(runtime, &with_scratch, YK_BOX({0, 50}), yk_own(array), yk_scratch(99)) ==
            YK_ERROR_ACCESS);
    REQUIRE_THAT(yk_error_message(), Mentions("yk_scratch(99)"));
}
