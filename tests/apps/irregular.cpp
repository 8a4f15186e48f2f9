// The apps on graphs and meshes, against answers that are known beforehand, on the suite's devices.
#include "irregular/collide_query.h"
#include "scratch_file.hpp"
#include "steps.hpp"

#include <array>
#include <random>
#include <set>

using test::Json;
using test::ScratchFile;
using test::Steps;
using test::verified_result;

namespace
{

std::string matrix(const std::string &kind, const std::string &rest)
{
    return "%%MatrixMarket matrix " + kind + "\n" + rest;
}

std::string search(const std::string &path, const std::string &source)
{
    return "bfs --input " + test::shell_word(path) + " --source " + source;
}

void check_search(const std::string &path, int source, int reached, int depth)
{
    CAPTURE(source);
    const Json result = verified_result(search(path, std::to_string(source)));
    CHECK(result["reached"].number() == reached);
    CHECK(result["depth"].number() == depth);
}

using Corners = std::array<collide_point, 3>;
using PairSet = std::set<std::pair<int, int>>;

struct Mesh : collide_mesh {
    explicit Mesh(const std::vector<Corners> &corners) : collide_mesh{}
    {
        REQUIRE_OK(collide_mesh_allocate(this, static_cast<int32_t>(corners.size())));
        for (size_t at = 0; at < corners.size(); at++)
            triangles[at] = {{}, corners[at][0], corners[at][1], corners[at][2], 0};
        collide_mesh_build_tree(this);
    }

    ~Mesh()
    {
        collide_mesh_free(this);
    }

    Mesh(const Mesh &) = delete;
    Mesh &operator=(const Mesh &) = delete;
};

PairSet take(const collide_pairs &pairs)
{
    PairSet set;
    for (int64_t at = 0; at < pairs.count; at++)
        set.emplace(pairs.items[at].first, pairs.items[at].second);
    std::free(pairs.items);
    CHECK(static_cast<int64_t>(set.size()) == pairs.count);
    return set;
}

// By the tasks and the kernel, which must agree with the test of all pairs.
PairSet intersections(const Mesh &first, const Mesh &second, int64_t cutoff)
{
    const test::Runtime runtime;
    collide_query query{};
    collide_pairs found{}, expected{};
    query.meshes[0] = &first;
    query.meshes[1] = &second;
    query.cutoff = cutoff;
    REQUIRE_OK(collide_query_set_up(&query, runtime));
    REQUIRE_OK(collide_query_run(&query));
    REQUIRE_OK(collide_query_list(&query, &found));
    REQUIRE_OK(collide_all_pairs(&first, &second, &expected));
    PairSet pairs = take(found);
    CHECK(pairs == take(expected));
    return pairs;
}

// On a lattice of 5 by 5 by 5 points, where many touch or lie in one plane.
std::vector<Corners> lattice_triangles(size_t count, int32_t spacing, unsigned seed)
{
    std::mt19937 random(seed);
    const auto coordinate = [&] { return static_cast<int32_t>(random() % 5) * spacing; };
    std::vector<Corners> triangles;
    while (triangles.size() < count) {
        Corners c;
        for (collide_point &corner : c)
            corner = {coordinate(), triangles.size() % 3 == 0 ? spacing : coordinate(),
                      coordinate()};
        const collide_vector n = collide_cross(collide_edge(c[0], c[1]), collide_edge(c[0], c[2]));
        if (n.x != 0 || n.y != 0 || n.z != 0)
            triangles.push_back(c);
    }
    return triangles;
}

} // namespace

TEST_CASE("bfs searches a Kronecker graph in both directions", "[apps]")
{
    const Json result = verified_result("bfs --size 20001 --steps 3");
    CHECK(result["reached"].number() > 10000);
    CHECK(result["bottom_up_steps"].number() > 0);
    CHECK(result["bottom_up_steps"].number() < result["depth"].number());
}

TEST_CASE("bfs's verification finds a wrong level", "[apps]")
{
    Steps steps(&app_bfs, {2, {{"size", "300"}, {"steps", "1"}}});
    steps.run();
    CHECK(steps.verify() == test::outcome(YK_OK));
    steps.add_to_output<int32_t>(41, 1);
    CHECK_THAT(steps.verify(), Mentions("the level of vertex 42"));
}

TEST_CASE("bfs follows a general file's edges from row to column", "[apps]")
{
    // Vertex 1 leads to 2 to 41, and those lead to 42. The others only lead into that part.
    std::string entries = "43 1\n43 44\n44 42\n42 42\n";
    for (int middle = 2; middle <= 41; middle++)
        entries += "1 " + std::to_string(middle) + "\n" + std::to_string(middle) + " 42\n";
    const ScratchFile file(matrix("coordinate pattern general", "45 45 84\n" + entries));
    CHECK(verified_result(search(file.path(), "1"))["bottom_up_steps"].number() > 0);
    check_search(file.path(), 1, 42, 2);
    check_search(file.path(), 43, 44, 2);
    check_search(file.path(), 42, 1, 0);
    check_search(file.path(), 45, 1, 0);
}

TEST_CASE("bfs crosses a grid by many small steps", "[apps]")
{
    const int rows = 9, columns = 70, count = rows * columns;
    std::string entries;
    for (int vertex = 1; vertex <= count; vertex++) {
        if (vertex % columns != 0)
            entries += std::to_string(vertex + 1) + " " + std::to_string(vertex) + "\n";
        if (vertex + columns <= count)
            entries += std::to_string(vertex + columns) + " " + std::to_string(vertex) + "\n";
    }
    const ScratchFile file(matrix("coordinate pattern symmetric", "630 630 1181\n" + entries));
    check_search(file.path(), 3, count, rows - 1 + columns - 3);
}

TEST_CASE("bfs takes any kind of matrix as a graph", "[command-line]")
{
    const auto [kind, rest, reached, depth] = GENERATE(table<const char *, const char *, int, int>({
        {"coordinate real general", "3 3 0\n", 1, 0},
        {"coordinate real general", "3 3 2\n1 2 0\n2 3 -1.5\n", 3, 2},
        {"coordinate pattern general", "2 2 5\n1 2\n1 2\n1 2\n1 1\n1 2\n", 2, 1},
        {"coordinate integer symmetric", "3 3 3\n2 1 4\n1 2 4\n3 2 1\n", 3, 2},
        {"coordinate real skew-symmetric", "3 3 1\n3 1 2\n", 2, 1},
        {"coordinate complex hermitian", "3 3 2\n2 1 0 1\n3 2 1 0\n", 3, 2},
        {"array real general", "3 3\n0\n0\n1\n1\n0\n0\n0\n0\n0\n", 2, 1},
    }));
    CAPTURE(kind, rest);
    const ScratchFile file(matrix(kind, rest));
    const test::Outcome run = test::yoke("run " + search(file.path(), "1") + " --json");
    REQUIRE(run.exit_code == 0);
    CHECK(Json(run.out)["result"]["reached"].number() == reached);
    CHECK(Json(run.out)["result"]["depth"].number() == depth);
    const bool has_zero = std::string(rest).find("\n1 2 0\n") != std::string::npos;
    CHECK((run.err.find(":3: an entry that is zero") != std::string::npos) == has_zero);
}

TEST_CASE("bfs refuses what is not a graph or a vertex", "[command-line]")
{
    const auto [sizes, source, message] = GENERATE(table<std::string, const char *, const char *>({
        {"3 4", "1", ":2: the matrix is not square"},
        {"3 3", "0", "from 1 to 3"},
        {"3 3", "4", "from 1 to 3"},
        {"3 3", "1 --size 5", "cannot go with --input"},
        {"2147483647 2147483647", "1", "vertices at most"},
    }));
    const ScratchFile file(matrix("coordinate pattern general", sizes + " 1\n1 2\n"));
    const test::Outcome run = test::yoke("run " + search(file.path(), source));
    CHECK(run.exit_code == 2);
    CHECK_THAT(run.err, Mentions(message));
}

// The answers are SciPy's.
TEST_CASE("bfs searches matrices of the SuiteSparse collection", "[data]")
{
    const auto [name, source, reached, depth] = GENERATE(table<const char *, int, int, int>({
        {"494_bus.mtx", 100, 494, 17},
        {"west0067.mtx", 3, 67, 5},
        {"LFAT5.mtx", 3, 3, 2},
        {"pts5ldd03.mtx", 1, 161, 28},
    }));
    const std::string path = test::required_variable("TEST_DATA") + "/" + name;
    if (std::filesystem::exists(path))
        check_search(path, source, reached, depth);
    else
        test::skip(path + " is not there");
}

TEST_CASE("collide finds the same pairs with any cut-off", "[apps]")
{
    const Json many_tasks = verified_result("collide --size 1501 --steps 2 --cutoff 1");
    CHECK(many_tasks["pairs"].number() > 500);
    CHECK(many_tasks.dump() == verified_result("collide --size 1501 --steps 1").dump());
}

TEST_CASE("collide counts triangles that only touch", "[apps]")
{
    const Mesh floor({Corners{{{0, 0, 5}, {8, 0, 5}, {0, 8, 5}}}});
    const Mesh others({
        {{{1, 1, 0}, {2, 1, 9}, {1, 2, 9}}}, // passes through it
        {{{2, 2, 5}, {2, 1, 9}, {1, 2, 9}}}, // stands on it
        {{{2, 2, 6}, {2, 1, 9}, {1, 2, 9}}}, // is above it
        {{{4, 4, 0}, {4, 4, 9}, {9, 9, 5}}}, // touches its long edge
        {{{5, 4, 0}, {5, 4, 9}, {9, 9, 5}}}, // just misses that
        {{{1, 1, 5}, {2, 1, 5}, {1, 2, 5}}}, // lies inside it
        {{{5, 4, 5}, {8, 4, 5}, {5, 8, 5}}}, // lies beside it
    });
    CHECK(intersections(floor, others, 1) == PairSet{{0, 0}, {0, 1}, {0, 3}, {0, 5}});
    const Mesh far({Corners{{{20, 0, 5}, {28, 0, 5}, {20, 8, 5}}}});
    CHECK(intersections(far, others, 1).empty());
}

TEST_CASE("collide is exact on crowded triangles, which outgrow its first list", "[apps]")
{
    const PairSet small =
        intersections(Mesh(lattice_triangles(150, 1, 1)), Mesh(lattice_triangles(133, 1, 2)), 40);
    CHECK(small.size() > 2000);
    CHECK(small.size() < 15000);
    CHECK(small == intersections(Mesh(lattice_triangles(150, COLLIDE_EXTENT / 4, 1)),
                                 Mesh(lattice_triangles(133, COLLIDE_EXTENT / 4, 2)), 40));
}

TEST_CASE("collide's verification compares the pairs, not just their number", "[command-line]")
{
    std::array<collide_pair, 2> some = {{{4, 2}, {1, 7}}}, others = {{{1, 7}, {4, 3}}};
    collide_pairs first = {some.data(), 2, 2}, second = {others.data(), 2, 2};
    CHECK_THAT(test::outcome(collide_pairs_compare(&first, &second)),
               Mentions("(4, 2) was found once too often"));
    CHECK_THAT(test::outcome(collide_pairs_compare(&second, &first)),
               Mentions("(4, 2) intersects, but was not found"));
}
