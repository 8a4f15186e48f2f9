// The task-graph apps against closed forms and independent implementations, on the suite's devices.
#include "app.h"
#include "apps/program.hpp"
#include "apps/scratch_file.hpp"
#include "graphs/blas.h"
#include "graphs/metg.h"
#include "sparse/levels.h"
#include "sparse/triangle.h"
#include "support/runtime.hpp"

#include <sched.h>

#include <cmath>
#include <functional>
#include <set>

namespace
{

using Text = std::string;

test::Json verified_result(const Text &arguments)
{
    const test::Json run =
        test::yoke_json("run " + arguments + " --devices " + test::suite_devices());
    CHECK(run["verified"].dump() == "true");
    return run["result"];
}

Text refusal(const Text &arguments)
{
    const test::Outcome outcome =
        test::yoke("run " + arguments + " --devices " + test::suite_devices());
    CAPTURE(arguments, outcome.err);
    CHECK(outcome.exit_code == 2);
    CHECK(outcome.out.empty());
    return outcome.err;
}

Text cholesky_of(const Text &path)
{
    return "cholesky --input " + test::shell_word(path);
}

// -1 beside the diagonal. With 2 all along the diagonal, the determinant is order + 1.
Text tridiagonal(int order, int odd_row, const Text &odd_value)
{
    Text text = "%%MatrixMarket matrix coordinate real symmetric\n" + std::to_string(order) + " " +
                std::to_string(order) + " " + std::to_string(2 * order - 1) + "\n";
    for (int row = 1; row <= order; row++) {
        const Text start = std::to_string(row) + " ";
        text += start + start + (row == odd_row ? odd_value : "2") + "\n";
        if (row > 1)
            text += start + std::to_string(row - 1) + " -1\n";
    }
    return text;
}

Text trisolve_of(const Text &path)
{
    return "trisolve --steps 3 --input " + test::shell_word(path);
}

// The verdict on a run, after `error` is added to one element of its output.
Text verdict_after(const app &subject, const app_settings &settings, int64_t element, double error)
{
    void *state = nullptr;
    REQUIRE_OK(app_state_create(&subject, &settings, &state));
    const std::unique_ptr<void, std::function<void(void *)>> owner(
        state, [&](void *owned) { app_state_destroy(&subject, owned); });
    const test::Runtime runtime;
    REQUIRE_OK(subject.set_up(state, runtime));
    REQUIRE_OK(subject.run(state, runtime));
    REQUIRE_OK(subject.verify(state));

    yk_view view;
    REQUIRE_OK(yk_array_acquire(subject.output(state), nullptr, YK_INOUT, &view));
    static_cast<double *>(view.data)[view.offset + element] += error;
    REQUIRE_OK(yk_array_release(subject.output(state), &view));
    return test::outcome(subject.verify(state));
}

// Empty, with the test skipped, if a matrix is missing.
Text suitesparse_folder()
{
    Text folder = test::required_variable("TEST_DATA") + "/";
    for (const char *name : {"pts5ldd03.mtx", "494_bus.mtx", "LFAT5.mtx", "west0067.mtx"})
        if (!std::filesystem::exists(folder + name)) {
            test::skip(name + (" from SuiteSparse is not in " + folder));
            return "";
        }
    return folder;
}

auto count_threads()
{
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

} // namespace

TEST_CASE("cholesky gives the closed forms, with ragged tiles", "[apps]")
{
    const test::Json ones = verified_result("cholesky --case minij --size 203 --tile 70");
    CHECK(ones["logdet"].number() == 0);
    CHECK(ones["tasks"].number() == 10);
    CHECK(ones["gflops"].number() > 0);
    CHECK(verified_result("cholesky --case kms --size 97 --tile 16")["logdet"].number() ==
          Approx(96 * std::log(1 - 0.99 * 0.99)).epsilon(1e-11));
}

TEST_CASE("cholesky's result does not depend on its tiles", "[apps]")
{
    const test::Json whole = verified_result("cholesky --size 150");
    CHECK(whole["tasks"].number() == 1);
    CHECK(verified_result("cholesky --size 150 --tile 10")["logdet"].number() ==
          Approx(whole["logdet"].number()).epsilon(1e-13));
}

TEST_CASE("cholesky factors a file, unless it is indefinite", "[apps]")
{
    const test::ScratchFile definite(tridiagonal(10, 0, "")), indefinite(tridiagonal(10, 6, "0.5"));
    CHECK(verified_result(cholesky_of(definite.path()) + " --tile 4")["logdet"].number() ==
          Approx(std::log(11)).epsilon(1e-13));
    CHECK_THAT(refusal(cholesky_of(indefinite.path()) + " --tile 4 --no-verify"),
               Mentions(indefinite.path() +
                        ":12: the matrix is not positive definite: the pivot in row 6 is"));
}

TEST_CASE("sparselu gives the known determinant", "[apps]")
{
    CHECK(verified_result("sparselu --size 16 --tile 32")["logdet"].number() ==
          Approx(3548.940414410).epsilon(1e-12));
}

TEST_CASE("sparselu takes wide blocks", "[apps]")
{
    CHECK(verified_result("sparselu --size 5 --tile 71")["gflops"].number() > 0);
}

TEST_CASE("sparselu fills in as BOTS does", "[apps]")
{
    const test::Json result = verified_result("sparselu --size 50 --tile 2");
    CHECK(result["blocks_before"].number() == 364);
    CHECK(result["blocks_after"].number() == 1300);
    CHECK(result["tasks"].dump() == R"({"lu0":50,"fwd":625,"bdiv":625,"bmod":10425})");
}

TEST_CASE("taskbench's graphs have the original's tasks and edges, also when replayed", "[apps]")
{
    const Text replay = GENERATE("", "--replay");
    const struct {
        const char *pattern;
        int tasks, edges;
    } graphs[] = {
        {"trivial", 128, 0},
        {"no_comm", 128, 120},
        {"stencil_1d", 128, 330},
        {"stencil_1d_periodic", 128, 360},
        {"dom", 72, 127},
        {"tree", 111, 110},
        {"fft", 128, 290},
        {"all_to_all", 128, 960},
        {"nearest", 128, 330},
        {"spread", 128, 360},
        {"nearest --radix 9", 128, 15 * (5 + 6 + 7 + 8 + 8 + 7 + 6 + 5)},
    };
    for (const auto &graph : graphs) {
        CAPTURE(graph.pattern, replay);
        const test::Json result = verified_result("taskbench --size 8 --steps 16 --iterations 50 " +
                                                  replay + " --pattern " + graph.pattern);
        CHECK(result["tasks"].number() == graph.tasks);
        CHECK(result["edges"].number() == graph.edges);
    }
}

TEST_CASE("random_nearest keeps each task's own point and a quarter of the others", "[apps]")
{
    const test::Json result =
        verified_result("taskbench --pattern random_nearest --size 20 --steps 41 --iterations 1");
    CHECK(result["edges"].number() - 40 * 20 == Approx(40 * 38 / 4.0).epsilon(0.15));
}

TEST_CASE("a narrow graph counts a repeated input once", "[apps]")
{
    CHECK(verified_result(
              "taskbench --pattern stencil_1d_periodic --size 2 --steps 3 --iterations 1")["edges"]
              .number() == 8);
}

TEST_CASE("a sweep halves the iterations down to none", "[apps]")
{
    std::vector<double> iterations;
    const Text replay = GENERATE("", "--replay");
    const test::Json result =
        verified_result("taskbench --metg --steps 3 --iterations 5 " + replay);
    for (const test::Json &point : result["sweep"].items()) {
        iterations.push_back(point["iterations"].number());
        CHECK(point["granularity_us"].number() > 0);
        CHECK(point["efficiency"].number() <= 1);
    }
    CHECK(iterations == std::vector<double>{5, 2, 1, 0});
    CHECK_THAT(result.dump(), Mentions("\"metg_us\":"));
}

TEST_CASE("a replayed taskbench runs each task once in the timed phase", "[apps]")
{
    const test::Json run =
        test::yoke_json("run taskbench --replay --size 4 --steps 5 --iterations 3 --devices " +
                        test::suite_devices());
    CHECK(run["verified"].dump() == "true");
    CHECK(run["kernels"].items().at(0)["launches"].number() == 20);
}

TEST_CASE("a grid's levels are its diagonals", "[apps]")
{
    const auto [size, rows, entries, levels] = GENERATE(table<Text, int, int, int>({
        {"1", 1, 1, 1},
        {"9x1", 9, 17, 9},
        {"30x7", 210, 3 * 210 - 30 - 7, 36},
        {"4x5x6", 120, 4 * 120 - 20 - 24 - 30, 13},
        {"7", 343, 4 * 343 - 3 * 49, 19},
    }));
    CAPTURE(size);
    const test::Json result = verified_result("trisolve --steps 3 --parts 1 --size " + size);
    CHECK(result["rows"].number() == rows);
    CHECK(result["entries"].number() == entries);
    CHECK(result["levels"].number() == levels);
    CHECK(result["tasks"].number() == levels);
}

TEST_CASE("trisolve's result depends neither on its parts nor on its steps", "[apps]")
{
    const test::Json whole = verified_result("trisolve --size 12x9 --steps 1 --parts 5");
    const test::Json cut = verified_result("trisolve --size 12x9 --steps 5 --parts 5 --grain 1");
    CHECK(whole["tasks"].number() == 20);
    CHECK(cut["tasks"].number() > 70);
    CHECK(cut["solution_norm"].number() == whole["solution_norm"].number());
}

TEST_CASE("trisolve takes a file's lower triangle, and b = 1, 2, 3, 4", "[apps]")
{
    // x = (1/2, -5/8, 3, 33/16), and rows 1 and 3 make up the first level.
    const test::ScratchFile general("%%MatrixMarket matrix coordinate real general\n4 4 9\n"
                                    "1 1 2\n2 1 9\n2 2 4\n3 3 1\n4 2 2\n4 3 -1\n4 4 4\n"
                                    "1 3 7\n2 4 7\n");
    const test::Json result = verified_result(trisolve_of(general.path()) + " --parts 2 --grain 1");
    CHECK(result["entries"].number() == 7);
    CHECK(result["levels"].number() == 3);
    CHECK(result["tasks"].number() == 4);
    CHECK(result["solution_norm"].number() ==
          Approx(std::sqrt(0.25 + 25.0 / 64 + 9 + 33.0 * 33 / 256)).epsilon(1e-14));

    const test::ScratchFile symmetric(tridiagonal(10, 0, ""));
    CHECK(verified_result(trisolve_of(symmetric.path()))["levels"].number() == 10);
}

TEST_CASE("a level's parts cover it evenly, and read only the span that they name", "[unit]")
{
    const int64_t sides[] = {11, 6, 9};
    csr_matrix triangle = {};
    levels found = {};
    REQUIRE_OK(triangle_of_grid(&triangle, sides));
    REQUIRE_OK(levels_find(&found, &triangle));
    const csr_matrix &matrix = found.matrix;
    for (int64_t level = 1; level < found.count; level++) {
        const int64_t first = found.starts[level], end = found.starts[level + 1];
        const int64_t parts = levels_part_count(&found, level, 3, 10);
        int64_t row = first;
        for (int64_t part = 0; part < parts; part++) {
            const yk_span rows = levels_part(&found, level, part, parts);
            const int64_t entries = matrix.starts[rows.end] - matrix.starts[rows.begin];
            CHECK(rows.begin == row);
            CHECK(std::abs(entries - (matrix.starts[end] - matrix.starts[first]) / parts) <= 4);
            std::set<int64_t> read;
            for (; row < rows.end; row++)
                read.insert(&matrix.columns[matrix.starts[row]],
                            &matrix.columns[matrix.starts[row + 1] - 1]);
            const yk_span inputs = levels_inputs(&found, rows);
            REQUIRE(!read.empty());
            CHECK(inputs.begin == *read.begin());
            CHECK(inputs.end == *read.rbegin() + 1);
            CHECK(inputs.end <= first);
        }
        CHECK(row == end);
    }
    levels_free(&found);
    csr_free(&triangle);
}

TEST_CASE("METG lies where the efficiency crosses a half", "[unit]")
{
    const metg_point points[] = {{8, 80, 100}, {4, 50, 80}, {2, 30, 40}, {1, 25, 24}};
    CHECK(metg_find(points, 4, 100) == Approx(35));
    CHECK(metg_find(points, 2, 100) == 50);
    CHECK(std::isnan(metg_find(points, 4, 201)));
}

TEST_CASE("loading BLAS starts no thread, and leaves affinity and environment alone", "[unit]")
{
    setenv("OPENBLAS_NUM_THREADS", "2", 1);
    unsetenv("OMP_NUM_THREADS");
    cpu_set_t before, after;
    REQUIRE(sched_getaffinity(0, sizeof before, &before) == 0);
    const auto threads = count_threads();
    REQUIRE_OK(blas_load());
    CHECK(count_threads() == threads);
    REQUIRE(sched_getaffinity(0, sizeof after, &after) == 0);
    CHECK(CPU_EQUAL(&before, &after));
    CHECK(test::required_variable("OPENBLAS_NUM_THREADS") == "2");
    CHECK(std::getenv("OMP_NUM_THREADS") == nullptr);
}

TEST_CASE("verification finds one wrong element of a factor, a record or a solution", "[bad]")
{
    const double error = GENERATE(1e-9, static_cast<double>(NAN));
    const int area = 8 * 8;
    const app_settings matrix = {2, {{"size", "20"}, {"tile", "8"}}};
    CHECK_THAT(verdict_after(app_cholesky, matrix, (2 * 3 + 1) * area + 7 * 8 + 3, error),
               Mentions("of A - L L^T, relative to A, is"));

    // One block that is given, one that fills in, and one that must stay zero.
    const app_settings blocks = {2, {{"size", "6"}, {"tile", "8"}}};
    for (const int block : {0 * 6 + 1, 2 * 6 + 4, 5 * 6 + 1})
        CHECK_THAT(verdict_after(app_sparselu, blocks, block * area + 9, error),
                   Mentions("the norm of A - L U, relative to A, is"));

    const app_settings graph = {2, {{"steps", "4"}, {"iterations", "3"}}};
    CHECK_THAT(verdict_after(app_taskbench, graph, (3 * 8 + 5) * 4 + 2, error),
               Mentions("the number of good inputs of task (3, 5) is"));
    CHECK_THAT(verdict_after(app_taskbench, graph, 3, error),
               Mentions("the sum of task (0, 0) is"));

    // The second level starts with row 1, and goes on with the first of the grid's next line.
    const app_settings grid = {2, {{"size", "4x5"}, {"steps", "2"}}};
    CHECK_THAT(verdict_after(app_trisolve, grid, 2, error), Mentions("x(5) is"));
}

TEST_CASE("cholesky refuses a file that it cannot factor", "[bad]")
{
    const Text banner = "%%MatrixMarket matrix coordinate real general\n";
    const std::pair<Text, Text> refusals[] = {
        {"2 2 3\n1 1 2\n2 2 2\n2 1 1\n", ":5: the matrix is not symmetric"},
        {"2 2 4\n1 1 1\n2 2 1\n2 1 1\n1 2 1\n",
         ":4: the matrix is not positive definite: the pivot in row 2 is"},
        {"2 2 4\n1 1 1\n2 1 3\n1 2 3\n2 2 2\n",
         ":6: the matrix is not positive definite: the pivot in row 2 is not above"},
        {"2 2 4\n1 1 1\n2 1 1\n1 2 1\n2 2 1.0000000000000002\n",
         "the pivot in row 2 is zero but for rounding"},
        {"2 2 2\n1 1 1\n2 2 -3\n",
         ":4: the matrix is not positive definite: diagonal entry 2 is -3"},
        {"3 3 2\n1 1 1\n3 3 2\n", ":2: the matrix is not positive definite: diagonal entry 2 is 0"},
        {"1 1 1\n1 1 nan\n", ":3: the value 'nan' is not a finite number"},
        {"2000000000 2000000000 1\n1 1 1\n", ":2: cholesky needs"},
    };
    for (const auto &[lines, message] : refusals)
        CHECK_THAT(refusal(cholesky_of(test::ScratchFile(banner + lines).path())),
                   Mentions(message));
}

TEST_CASE("trisolve refuses a file that it cannot solve", "[bad]")
{
    const Text banner = "%%MatrixMarket matrix coordinate real general\n";
    const std::pair<Text, Text> refusals[] = {
        {"2 3 2\n1 1 1\n2 2 1\n", ":2: the matrix is not square, but 2 by 3"},
        {"2 2 2\n1 1 1\n2 1 1\n", "diagonal entry 2 is zero or missing"},
        {"2 2 2\n1 1 0\n2 2 1\n",
         ":3: the lower triangle is singular: diagonal entry 1 is zero or missing"},
        {"2000000000 2000000000 1\n1 1 1\n", "diagonal entry 2 is zero or missing"},
        {"2 2 3\n1 1 1e-200\n2 1 1\n2 2 1e-200\n", "the solution overflows"},
    };
    for (const auto &[lines, message] : refusals)
        CHECK_THAT(refusal(trisolve_of(test::ScratchFile(banner + lines).path())),
                   Mentions(message));
}

TEST_CASE("the graph apps refuse bad options", "[bad]")
{
    CHECK_THAT(refusal("cholesky --tile 0"), Mentions("--tile is '0'"));
    CHECK_THAT(refusal("cholesky --size 9 --input any.mtx"), Mentions("cannot go with --input"));
    CHECK_THAT(refusal("sparselu --size 10000 --tile 10000"), Mentions("GB at this size"));
    CHECK_THAT(refusal("taskbench --pattern ring"), Mentions("one of trivial, no_comm"));
    CHECK_THAT(refusal("taskbench --radix 10"), Mentions("from 1 to 9"));
    for (const Text size : {"0", "3x", "3x3x3x3", "3,3", "1291"})
        CHECK_THAT(refusal("trisolve --size " + size), Mentions("it takes N for a cube"));
    CHECK_THAT(refusal("trisolve --size 9 --input any.mtx"), Mentions("cannot go with --input"));
    CHECK_THAT(refusal("trisolve --parts 0"), Mentions("--parts is '0'"));
}

TEST_CASE("cholesky gives the known determinants of SuiteSparse's matrices", "[data]")
{
    const Text folder = suitesparse_folder();
    if (folder.empty())
        return;
    const auto logdet = [&](const Text &name, const Text &tile) {
        return verified_result(cholesky_of(folder + name) + " --tile " + tile)["logdet"].number();
    };
    CHECK(logdet("pts5ldd03.mtx", "32") == Approx(864.2793103452).epsilon(1e-11));
    CHECK(logdet("494_bus.mtx", "100") == Approx(1628.4060326072).epsilon(1e-11));
    CHECK(logdet("LFAT5.mtx", "4") == Approx(73.5327761433).epsilon(1e-11));
    CHECK_THAT(refusal(cholesky_of(folder + "west0067.mtx")), Mentions("is not symmetric"));
}

// The figures are those of a separate forward substitution, with exactly rounded sums.
TEST_CASE("trisolve gives the known solutions for SuiteSparse's matrices", "[data]")
{
    const Text folder = suitesparse_folder();
    if (folder.empty())
        return;
    const auto [name, norm, levels] = GENERATE(table<Text, double, int>({
        {"pts5ldd03.mtx", 0.3859362625002, 29},
        {"494_bus.mtx", 44.50412883361, 11},
    }));
    const test::Json result = verified_result(trisolve_of(folder + name) + " --parts 3 --grain 4");
    CHECK(result["solution_norm"].number() == Approx(norm).epsilon(1e-11));
    CHECK(result["levels"].number() == levels);
    CHECK_THAT(refusal(trisolve_of(folder + "west0067.mtx")), Mentions("diagonal entry 1 is zero"));
}
