// The solvers and simulations against published values and closed forms, on the suite's devices.
#include "scratch_file.hpp"
#include "steps.hpp"

#include <endian.h>

#include <cmath>
#include <cstring>

using test::Json;
using test::ScratchFile;
using test::Steps;
using test::verified_result;

namespace
{

std::string input(const std::string &path)
{
    return " --input " + test::shell_word(path);
}

// For runs of thousands of tiny loops, which every suite need not repeat. It fails unless verified.
Json result_on_one_core(const std::string &arguments)
{
    return test::yoke_json("run " + arguments + " --devices cpu:1")["result"];
}

// Empty, after saying so, if the file is not there.
std::string data_file(const char *name)
{
    std::string path = test::required_variable("TEST_DATA") + "/" + name;
    if (std::filesystem::exists(path))
        return path;
    test::skip(path + " is not there");
    return "";
}

// The big-endian doubles that follow `heading` in a VTK file.
std::vector<double> vtk_values(const std::string &file, const std::string &heading, size_t count)
{
    const size_t start = file.find(heading);
    REQUIRE(start != std::string::npos);
    REQUIRE(file.at(start + heading.size() + 8 * count) == '\n');
    std::vector<double> values(count);
    for (size_t index = 0; index < count; index++) {
        uint64_t bits = 0;
        std::memcpy(&bits, &file[start + heading.size() + 8 * index], sizeof bits);
        bits = be64toh(bits);
        std::memcpy(&values[index], &bits, sizeof bits);
    }
    return values;
}

} // namespace

TEST_CASE("cg gives the published zeta", "[apps]")
{
    const auto [size, zeta] = GENERATE(table<std::string, double>(
        {{"S", 8.5971775078648}, {"W", 10.362595087124}, {"A", 17.130235054029}}));
    // The published value is check enough, so the serial reference is spared.
    const Json run = test::yoke_json("run cg --no-verify --sched static --size " + size +
                                     " --devices " + test::suite_devices());
    CHECK(run["result"]["zeta"].number() == Approx(zeta).epsilon(1e-10));
    for (const Json &device : run["devices"].items())
        CHECK(device["share"].number() > 0);
}

TEST_CASE("cg's first solve gives the known zeta, and its verification finds an error", "[apps]")
{
    Steps steps(&app_cg, {2, {{"size", "S"}, {"steps", "1"}}});
    steps.run();
    CHECK(steps.report()["zeta"].number() == Approx(9.9986441579140).epsilon(1e-10));
    REQUIRE(steps.verify() == "success");
    steps.add_to_output(1399, 1e-9);
    CHECK_THAT(steps.verify(), Mentions("x(1399) is"));
}

TEST_CASE("cg solves a file's system, and stays put once it is exact", "[apps]")
{
    // The solutions are (-2, -3, -3, -2) and (0.25).
    const auto [entries, norm] = GENERATE(table<std::string, double>(
        {{"4 4 7\n1 1 -2\n2 2 -2\n3 3 -2\n4 4 -2\n2 1 1\n3 2 1\n4 3 1\n", std::sqrt(26)},
         {"1 1 1\n1 1 4\n", 0.25}}));
    const ScratchFile file("%%MatrixMarket matrix coordinate real symmetric\n" + entries);
    Steps steps(&app_cg, {1, {{"input", file.path().c_str()}}});
    steps.run();
    CHECK(steps.report()["solution_norm"].number() == Approx(norm).epsilon(1e-12));
    REQUIRE(steps.verify() == "success");
    steps.add_to_output(0, 1e-8);
    CHECK_THAT(steps.verify(), Mentions("the true residual is"));
}

TEST_CASE("corr gives the cosines on ragged blocks, and on tall and narrow tables", "[apps]")
{
    const std::string size = GENERATE("263x135", "3x2", "200001x5");
    CHECK(verified_result("corr --steps 2 --size " + size)["correlation"].number() ==
          Approx(std::cos(0.3)).epsilon(1e-5));
}

TEST_CASE("corr reads a table with a tiny spread and a constant column", "[apps]")
{
    const ScratchFile file("1,0.001,7,5\n2,0.003,7,3\n3,0.002,7,1\n");
    Steps steps(&app_corr, {1, {{"input", file.path().c_str()}}});
    steps.run();
    const double expected[4][4] = {
        {1, 0.5, 0, -1}, {0.5, 1, 0, -0.5}, {0, 0, 1, 0}, {-1, -0.5, 0, 1}};
    const std::vector<Json> rows = steps.report()["matrix"].items();
    for (size_t j = 0; j < 4; j++)
        for (size_t k = 0; k < 4; k++)
            CHECK(rows.at(j).items().at(k).number() == Approx(expected[j][k]).margin(1e-6));
    REQUIRE(steps.verify() == "success");
    steps.add_to_output(1 * 4 + 3, 1e-3f);
    CHECK_THAT(steps.verify(), Mentions("the weighted sum of row 1 is"));
}

TEST_CASE("corr and nbody keep the digits that a float would lose", "[command-line]")
{
    const ScratchFile times("1700000001.5,1e-60\n1700000002.5,3e-60\n1700000003.5,2e-60\n");
    CHECK(verified_result("corr" + input(times.path()))["correlation"].number() == Approx(0.5));
    const ScratchFile pair("1000000000.25,0,0,0,0,0,1\n1000000100.25,0,0,0,0,0,1\n");
    CHECK(verified_result("nbody --steps 1" + input(pair.path()))["initial_energy"].number() ==
          Approx(-0.01).epsilon(1e-12));
}

TEST_CASE("gem is exact for one central charge", "[apps]")
{
    const ScratchFile ion("ATOM 1 I ION 1 1 2 3 1.0 3.0\n", ".pqr");
    const ScratchFile surface("4 2 3 1 0 0\n1 3.8 0.6 0 0.6 -0.8\n", ".vert");
    const auto [salt, projection, potential] = GENERATE(table<const char *, const char *, double>(
        {{"0", "0", 1.0 / 240}, {"0.1", "0", 3.333733573529e-3}, {"0", "1", 1.0 / 320}}));
    const Json result = verified_result("gem" + input(surface.path()) + input(ion.path()) +
                                        " --salt " + salt + " --projection " + projection);
    CHECK(result["electrostatic_size"].number() == Approx(3).epsilon(1e-12));
    CHECK(result["min_potential"].number() == Approx(potential).epsilon(1e-11));
    CHECK(result["max_potential"].number() == Approx(potential).epsilon(1e-11));
}

TEST_CASE("the verification of corr and gem finds one wrong element", "[apps]")
{
    SECTION("corr")
    {
        Steps steps(&app_corr, {1, {{"size", "9x70"}}});
        steps.run();
        REQUIRE(steps.verify() == "success");
        steps.add_to_output(3 * 70 + 69, 1e-4f);
        CHECK_THAT(steps.verify(), Mentions("correlation(3, 69) is"));
    }
    SECTION("gem")
    {
        Steps steps(
            &app_gem,
            {4, {{"size", "333"}, {"atoms", "41"}, {"salt", "0.15"}, {"projection", "0.5"}}});
        steps.run();
        REQUIRE(steps.verify() == "success");
        steps.add_to_output(64, 1e-11);
        CHECK_THAT(steps.verify(), Mentions("the potential at vertex 64 is"));
    }
}

TEST_CASE("advect gives the known errors, and none when it moves by whole cells", "[apps]")
{
    const Json result = verified_result("advect --size 32");
    CHECK(result["rms_error"].number() == Approx(8.984596354e-3).epsilon(1e-8));
    CHECK(result["max_error"].number() == Approx(1.786978323e-1).epsilon(1e-8));
    CHECK(result["gflops"].number() > 0);
    CHECK(verified_result("advect --size 13 --steps 18 --courant -1,0,1")["max_error"].number() <
          1e-14);
}

TEST_CASE("dstar gives the known errors with either boundary", "[command-line]")
{
    CHECK(result_on_one_core("dstar --size 16")["max_error"].number() ==
          Approx(2.367482e-3).epsilon(1e-5));
    CHECK(result_on_one_core("dstar --size 17 --boundary closure")["max_error"].number() ==
          Approx(6.523237e-2).epsilon(1e-5));
}

TEST_CASE("dstar's closures give one core's error on any devices", "[apps]")
{
    const std::string problem = "dstar --size 11 --steps 2 --boundary closure";
    CHECK(verified_result(problem)["max_error"].number() ==
          Approx(result_on_one_core(problem)["max_error"].number()).epsilon(1e-12));
}

TEST_CASE("cavity gives the known Nusselt number, and writes its flow", "[apps]")
{
    const ScratchFile file("", ".vtk");
    const Json result = verified_result("cavity --size 17 --rayleigh 1e4 --steps 200 --output " +
                                        test::shell_word(file.path()));
    CHECK(result["nusselt"].number() == Approx(2.2157441610).epsilon(1e-9));
    CHECK(result["ssspnt"].number() > 0);

    constexpr size_t row = 17, plane = row * row, count = plane * row, centre = count / 2;
    const std::string vtk = file.content(), table = " double 1\nLOOKUP_TABLE default\n";
    CHECK(vtk.find("\nDIMENSIONS 17 17 17\n") != std::string::npos);
    const auto temperature = vtk_values(vtk, "SCALARS temperature" + table, count);
    const auto velocity = vtk_values(vtk, "VECTORS velocity double\n", 3 * count);
    CHECK(vtk_values(vtk, "SCALARS pressure" + table, count)[centre] == 0);
    CHECK(temperature[0] == Approx(0.5));
    CHECK(temperature[count - 1] == Approx(-0.5));
    // Warm air rises at the hot wall, and flows along the top to the cold one.
    CHECK(velocity[3 * (centre - 6) + 2] > 0.1);
    CHECK(velocity[3 * (centre + 6 * plane)] > 0.1);
    CHECK(temperature[centre + 6 * plane] == Approx(-temperature[centre - 6 * plane]));
    CHECK(temperature[centre + 6 * plane] > 0.1);
}

TEST_CASE("cavity stops when the flow is steady, and only conducts at a low Rayleigh number",
          "[command-line]")
{
    const Json result = result_on_one_core("cavity --size 6 --rayleigh 10");
    CHECK(result["residual"].number() < 1e-6);
    CHECK(result["steps"].number() < 5000);
    CHECK(result["nusselt"].number() == Approx(1).epsilon(1e-4));
    CHECK(result["max_w"].number() > 1e-3);
}

TEST_CASE("the verification of advect and dstar finds a step too many", "[apps]")
{
    Steps steps(GENERATE(&app_advect, &app_dstar), {2, {{"size", "9"}, {"steps", "1"}}});
    steps.run();
    REQUIRE(steps.verify() == "success");
    steps.run();
    CHECK_THAT(steps.verify(), Mentions("the largest difference from the"));
}

TEST_CASE("cg gives the known solutions of SuiteSparse's matrices", "[data]")
{
    const auto [name, norm] = GENERATE(table<const char *, double>({{"pts5ldd03.mtx", 1.1324827839},
                                                                    {"494_bus.mtx", 1752.6208579},
                                                                    {"LFAT5.mtx", 9.7018822471}}));
    const std::string path = data_file(name);
    if (!path.empty())
        CHECK(verified_result("cg" + input(path))["solution_norm"].number() ==
              Approx(norm).epsilon(1e-9));
}

TEST_CASE("corr gives the known correlation of Old Faithful's eruptions and waits", "[data]")
{
    const std::string path = data_file("geyser.csv");
    if (!path.empty())
        CHECK(verified_result("corr" + input(path))["correlation"].number() ==
              Approx(0.900811168).epsilon(1e-6));
}

TEST_CASE("gem gives the known potentials of APBS's example molecule", "[data]")
{
    const std::string atoms = data_file("gly.pqr"), surface = data_file("gly.vert");
    if (atoms.empty() || surface.empty())
        return;
    const Json result = verified_result("gem" + input(atoms) + input(surface));
    CHECK(result["electrostatic_size"].number() == Approx(4.258542273).epsilon(1e-9));
    CHECK(result["min_potential"].number() == Approx(-2.136633183e-3).epsilon(1e-9));
    CHECK(result["max_potential"].number() == Approx(1.838569124e-3).epsilon(1e-9));
}
