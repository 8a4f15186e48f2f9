// The `yoke` program under mpirun, against itself in one process.
#include "apps/program.hpp"
#include "apps/scratch_file.hpp"

#include <endian.h>
#include <sched.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <map>

using test::Json;

namespace
{

struct App {
    const char *arguments;
    double tolerance; // relative, for sums in another order
};

// The sizes divide unevenly among most rank counts.
const std::map<std::string, App> apps = {
    {"himeno", {"--size XS --steps 4", 1e-9}},
    {"helmholtz", {"--size 45 --steps 10", 1e-11}},
    {"kmeans", {"--size 2001 --features 3 --clusters 5 --steps 6", 1e-6}},
    {"cg", {"--size S --steps 1", 1e-10}},
    {"cholesky", {"--size 150 --tile 32", 1e-11}},
    {"trisolve", {"--size 9x8x7 --steps 3 --parts 3 --grain 8", 1e-15}},
    {"bfs", {"--size 5001 --steps 2", 0}},
    {"collide", {"--size 1501 --cutoff 100 --steps 2", 0}},
    {"advect", {"--size 19 --steps 6", 1e-11}},
    {"cavity", {"--size 13 --rayleigh 1e4 --steps 12", 1e-9}},
    {"dstar", {"--size 11 --steps 1", 1e-9}},
    {"pic", {"--size 13x4x5 --particles 4 --steps 26 --sort-every 8", 1e-9}},
    {"fft", {"--size 10x9x14 --steps 2", 1e-11}},
};

const std::string core = "cpu:1", core_and_opencl = "cpu:1,opencl:1";

std::string mpirun(int ranks)
{
    return test::shell_word(test::required_variable("TEST_MPIRUN")) + " " + std::to_string(ranks);
}

// The launcher says why it cannot run.
bool can_launch()
{
    constexpr int skipped = 77;
    static const test::Outcome trial = test::yoke("list", mpirun(1));
    if (trial.exit_code == skipped)
        test::skip(trial.err);
    return trial.exit_code != skipped;
}

struct Run {
    Json json;
    std::string vtk;
};

Run run(const std::string &app, const std::string &options, const std::string &launcher)
{
    const test::ScratchFile file("", ".vtk");
    const std::string output = app == "cavity" ? " --output " + test::shell_word(file.path()) : "";
    const Json json = test::yoke_json(
        "run " + app + " " + apps.at(app).arguments + " " + options + output, launcher);
    CHECK(json["verified"].dump() == "true");
    return {json, file.content()};
}

const Run &in_one_process(const std::string &app)
{
    static std::map<std::string, Run> runs;
    if (runs.count(app) == 0)
        runs.emplace(app, run(app, "--devices " + core, ""));
    return runs.at(app);
}

void check_results(const Json &actual, const Json &expected, double tolerance)
{
    REQUIRE(actual.keys() == expected.keys());
    for (const std::string &key : expected.keys()) {
        CAPTURE(key);
        if (key == "sizes")
            CHECK(actual["sizes"].dump() == expected["sizes"].dump());
        else if (key != "mteps" && key != "mflops" && key != "gflops" && key != "ssspnt" &&
                 key != "ns_per_update" && key != "gauss_error")
            CHECK(actual[key.c_str()].number() ==
                  Approx(expected[key.c_str()].number()).epsilon(tolerance).margin(1e-14));
    }
}

double big_endian_double(const std::string &file, size_t position)
{
    uint64_t bits = 0;
    double value = 0;
    std::memcpy(&bits, &file.at(position), sizeof bits);
    bits = be64toh(bits);
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

void check_cavity_files(const std::string &actual, const std::string &expected)
{
    constexpr size_t nodes = 13 * 13 * 13;
    const std::string table = " double 1\nLOOKUP_TABLE default\n";
    const std::map<std::string, size_t> fields = {{"SCALARS temperature" + table, nodes},
                                                  {"SCALARS pressure" + table, nodes},
                                                  {"VECTORS velocity double\n", 3 * nodes}};
    REQUIRE(actual.size() == expected.size());
    for (const auto &[heading, count] : fields) {
        REQUIRE(expected.find(heading) != std::string::npos);
        REQUIRE(actual.find(heading) == expected.find(heading));
        const size_t first = expected.find(heading) + heading.size();
        for (size_t at = first; at < first + count * sizeof(double); at += sizeof(double))
            REQUIRE(big_endian_double(actual, at) ==
                    Approx(big_endian_double(expected, at)).epsilon(1e-11).margin(1e-13));
    }
}

void check_on_ranks(const std::string &app, int ranks, const std::string &devices,
                    const std::string &options)
{
    if (!can_launch())
        return;
    CAPTURE(app, ranks, devices, options);
    const Run &expected = in_one_process(app);
    const Run actual = run(app, "--devices " + devices + " " + options, mpirun(ranks));
    CHECK(actual.json["ranks"].number() == ranks);
    check_results(actual.json["result"], expected.json["result"], apps.at(app).tolerance);
    if (app == "cavity")
        check_cavity_files(actual.vtk, expected.vtk);
}

void check_everything(const std::string &devices)
{
    if (std::getenv("TEST_EVERYTHING") == nullptr) {
        test::skip("every app on every rank count and grid takes minutes; set TEST_EVERYTHING");
        return;
    }
    const std::string app = GENERATE("himeno", "helmholtz", "kmeans", "cg", "cholesky", "trisolve",
                                     "bfs", "collide", "advect", "cavity", "dstar", "pic", "fft");
    const int ranks = GENERATE(1, 2, 3, 4, 8);
    const std::string grid = GENERATE("slab", "pencil", "auto");
    check_on_ranks(app, ranks, devices, "--grid " + grid);
}

size_t occurrences(const std::string &text, const std::string &phrase)
{
    size_t count = 0;
    for (size_t at = text.find(phrase); at != std::string::npos; at = text.find(phrase, at + 1))
        count++;
    return count;
}

} // namespace

TEST_CASE("the apps give their one-process results on ranks", "[cores]")
{
    const auto [app, ranks, options] = GENERATE(table<std::string, int, std::string>({
        {"himeno", 2, "--overlap on"},
        {"himeno", 8, "--grid 2x2x2 --overlap off"},
        {"helmholtz", 3, "--grid slab --overlap off"},
        {"helmholtz", 4, "--grid pencil --overlap on"},
        {"kmeans", 3, ""},
        {"cg", 2, ""},
        {"cholesky", 4, ""},
        {"trisolve", 3, ""},
        {"bfs", 3, ""},
        {"collide", 3, ""},
        {"advect", 2, "--grid 1x1x0 --overlap on"},
        {"advect", 8, "--grid auto --overlap on"},
        {"cavity", 3, "--grid slab --overlap auto"},
        {"cavity", 4, "--grid pencil --overlap on"},
        {"dstar", 3, "--grid slab"},
        {"dstar", 4, "--grid pencil"},
        {"pic", 3, ""},
        {"fft", 3, ""},
        {"fft", 4, "--grid pencil"},
    }));
    check_on_ranks(app, ranks, core, options);
}

TEST_CASE("the apps give their one-process results on ranks with OpenCL", "[opencl]")
{
    const auto [app, ranks, options] = GENERATE(table<std::string, int, std::string>({
        {"himeno", 2, "--sched static --ratio 0.5 --partition slab --overlap on"},
        {"helmholtz", 3, "--overlap off"},
        {"advect", 2, "--partition box --thickness 2 --overlap on"},
        {"advect", 4, "--partition box --grid pencil"},
        {"cholesky", 2, "--sched ws"},
        {"trisolve", 2, "--sched ws"},
        {"bfs", 3, "--sched static"},
        {"collide", 3, "--sched static"},
    }));
    check_on_ranks(app, ranks, core_and_opencl, options);
}

TEST_CASE("pic's ranks exchange the planes next to their slabs, however thick those are", "[cores]")
{
    if (!can_launch())
        return;
    const auto bytes = [](const std::string &size) {
        const std::string arguments = "run pic --particles 2 --steps 6 --devices " + core;
        return test::yoke_json(arguments + " --size " + size, mpirun(3))["message_bytes"].number();
    };
    const double thin = bytes("24x8x8");
    CHECK(thin > 0);
    CHECK(bytes("96x8x8") < 1.1 * thin);
}

TEST_CASE("every app, rank count and grid", "[everything-cores]")
{
    check_everything(core);
}

TEST_CASE("every app, rank count and grid with OpenCL", "[everything-opencl]")
{
    check_everything(core_and_opencl);
}

TEST_CASE("more ranks than cores run, with one warning", "[cores]")
{
    if (!can_launch())
        return;
    const int ranks = GENERATE(1, 3);
    const std::string on_one_core = "taskset -c " + std::to_string(sched_getcpu()) + " ";
    const test::Outcome outcome =
        test::yoke("run helmholtz --size 20 --steps 2", on_one_core + mpirun(ranks));
    CAPTURE(ranks, outcome.err);
    CHECK(outcome.exit_code == 0);
    CHECK(occurrences(outcome.err, "more ranks than cores") == (ranks > 1 ? 1 : 0));
}

TEST_CASE("a grid that does not fit the ranks is bad usage", "[cores]")
{
    if (!can_launch())
        return;
    const test::Outcome outcome = test::yoke("run advect --size 8 --grid 3x1x1", mpirun(2));
    CHECK(outcome.exit_code == 2);
    CHECK_THAT(outcome.err, Mentions("grid"));
}
