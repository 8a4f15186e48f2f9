// Each app against values from independent implementations, on the suite's devices.
#include "scratch_file.hpp"
#include "steps.hpp"

#include <cmath>

using test::Steps;
using test::verified_result;

namespace
{

template <class T>
void check_error_is_found(const app *subject, const char *size, int64_t element, T error,
                          const char *message)
{
    Steps steps(subject, {3, {{"size", size}, {"steps", "1"}, {"blocks", "2"}}});
    steps.run();
    REQUIRE(steps.verify() == "success");
    steps.add_to_output(element, error);
    CHECK_THAT(steps.verify(), Mentions(message));
    if constexpr (std::is_floating_point_v<T>) {
        steps.add_to_output<T>(element, NAN);
        CHECK_THAT(steps.verify(), Mentions("nan, but should be"));
    }
}

} // namespace

TEST_CASE("himeno gives the known gosa", "[apps]")
{
    CHECK(verified_result("himeno --size XS --steps 3")["gosa"].number() ==
          Approx(6.229796e-3).epsilon(1e-5));
    const test::Json result = verified_result("himeno --size S --steps 200");
    CHECK(result["gosa"].number() == Approx(1.688480e-3).epsilon(1e-5));
    CHECK(result["mflops"].number() > 0);
}

TEST_CASE("helmholtz gives the known residual, and converges", "[apps]")
{
    CHECK(verified_result("helmholtz --size 33 --steps 100")["residual"].number() ==
          Approx(4.702662291e-5).epsilon(1e-9));
    CHECK(verified_result("helmholtz --size 33 --steps 100 --replay")["residual"].number() ==
          Approx(4.702662291e-5).epsilon(1e-9));
    CHECK(verified_result("helmholtz --size 9 --steps 600")["residual"].number() < 1e-15);
    CHECK(verified_result("helmholtz --size 3 --steps 1")["residual"].number() == Approx(1.0 / 9));
}

TEST_CASE("helmholtz gives the same bits when it replays, for any number of sweeps", "[apps]")
{
    const char *sweeps = GENERATE("1", "7", "20", "43");
    const auto field = [sweeps](int settings) {
        Steps steps(&app_helmholtz,
                    {settings, {{"size", "700"}, {"steps", sweeps}, {"replay", ""}}});
        steps.run();
        CHECK(steps.verify() == "success");
        return steps.output<double>(700 * 700);
    };
    CHECK((field(3) == field(2)));
}

TEST_CASE("gemm gives PolyBench's closed form", "[apps]")
{
    const double n = 200, index_sum = n * (n - 1) / 2;
    const double sum = index_sum * index_sum / n * (2123 + 32412 * (n - 1) * (2 * n - 1) / 6);
    CHECK(verified_result("gemm --case polybench --size 200")["checksum"].number() ==
          Approx(sum).epsilon(1e-5));
}

TEST_CASE("gemm takes any shape, and stays finite", "[apps]")
{
    const char *arguments = GENERATE("--size 67x131x45", "--size 1x1x3000", "--size 9 --steps 500");
    const test::Json result = verified_result(std::string("gemm ") + arguments);
    CHECK(result["checksum"].number() != 0);
    CHECK(result["gflops"].number() > 0);
}

TEST_CASE("gemm with BLAS gives the body's result, on ragged blocks too", "[apps]")
{
    const std::string problem = std::string("gemm --steps 3 --size ") +
                                GENERATE("67x131x45", "1x1000x3", "1x1x1", "200 --sched ws");
    CHECK(verified_result(problem + " --blas")["checksum"].number() ==
          Approx(verified_result(problem)["checksum"].number()).margin(0.05));
}

TEST_CASE("kmeans finds two plain clusters in either format", "[apps]")
{
    const test::ScratchFile csv("x,y,side\n0,0,l\n1,0,l\n10,1,r\n10,3,r\n2,0,l\n");
    const test::ScratchFile rodinia("1 0 0\n2 1 0\n3 10 1\n4 10 3\n5 2 0\n");
    const std::string input = GENERATE(false, true)
                                  ? test::shell_word(rodinia.path()) + " --format rodinia"
                                  : test::shell_word(csv.path());
    const test::Json result = verified_result("kmeans --clusters 2 --input " + input);
    CHECK(result["inertia"].number() == Approx(4));
    CHECK(result["sizes"].dump() == "[3,2]");
    CHECK(result["passes"].number() == 3);
}

TEST_CASE("kmeans gives a tie to the first centre, and keeps an empty cluster", "[apps]")
{
    const test::ScratchFile file("5\n5\n5\n");
    const test::Json result =
        verified_result("kmeans --clusters 2 --input " + test::shell_word(file.path()));
    CHECK(result["sizes"].dump() == "[3,0]");
    CHECK(result["inertia"].number() == 0);
}

TEST_CASE("kmeans on generated points improves until its passes run out", "[apps]")
{
    const std::string problem = "kmeans --size 5001 --features 3 --clusters 5";
    const test::Json capped = verified_result(problem + " --steps 2"),
                     full = verified_result(problem);
    CHECK(capped["passes"].number() == 2);
    CHECK(full["passes"].number() > 2);
    CHECK(full["inertia"].number() < capped["inertia"].number());
}

TEST_CASE("the shares follow the ratio, and only accelerators move bytes", "[apps]")
{
    const std::string devices = test::suite_devices();
    const bool cores = devices.find("cpu") != std::string::npos;
    const bool accelerators =
        devices.find("opencl") != std::string::npos || devices.find("cuda") != std::string::npos;
    const test::Json run =
        test::yoke_json("run helmholtz --size 82 --steps 4 --sched static --devices " + devices +
                        (cores && accelerators ? " --ratio 0.25" : ""));
    double on_cores = 0;
    for (const test::Json &device : run["devices"].items())
        on_cores += device["kind"].text() == "cpu" ? device["share"].number() : 0;
    CHECK(on_cores == Approx(cores && accelerators ? 0.25 : cores));
    CHECK((run["bytes_moved"].number() > 0) == accelerators);
}

TEST_CASE("verification finds one wrong element", "[apps]")
{
    const bool not_a_number = GENERATE(false, true);
    SECTION("himeno")
    {
        Steps steps(&app_himeno, {2, {{"size", "XS"}, {"steps", "2"}}});
        steps.run();
        steps.add_to_output((20 * 32 + 5) * 64 + 7, not_a_number ? NAN : 1e-7f);
        CHECK_THAT(steps.verify(), Mentions("pressure(20, 5, 7) is"));
    }
    SECTION("helmholtz")
    {
        Steps steps(&app_helmholtz, {2, {{"size", "20"}, {"steps", "5"}}});
        steps.run();
        steps.add_to_output<double>(19 * 20 + 3, not_a_number ? NAN : 1e-10);
        CHECK_THAT(steps.verify(), Mentions("u(19, 3) is"));
    }
    SECTION("gemm")
    {
        Steps steps(&app_gemm, {1, {{"size", "30x70x50"}}});
        steps.run();
        steps.add_to_output(29 * 70 + 69, not_a_number ? NAN : 0.01f);
        CHECK_THAT(steps.verify(), Mentions("row 29 of c"));
    }
    SECTION("gemm on PolyBench's inputs")
    {
        Steps steps(&app_gemm, {2, {{"size", "10"}, {"case", "polybench"}}});
        steps.run();
        steps.add_to_output(12, not_a_number ? NAN : 1000.0f);
        CHECK_THAT(steps.verify(), Mentions("c(1, 2) is"));
    }
}

TEST_CASE("verification finds one wrong label", "[apps]")
{
    Steps steps(&app_kmeans, {1, {{"size", "300"}}});
    steps.run();
    steps.add_to_output<int32_t>(299, 1);
    CHECK_THAT(steps.verify(), Mentions("the cluster of point 299 is"));
}

TEST_CASE("verification finds a pass too many", "[apps]")
{
    const app *subject = GENERATE(&app_himeno, &app_helmholtz, &app_gemm);
    Steps steps(subject, {2, {{"size", subject == &app_himeno ? "XS" : "40"}, {"steps", "1"}}});
    steps.run();
    steps.run();
    CHECK_THAT(steps.verify(), Mentions("but should be"));
}

TEST_CASE("the task apps verify on ragged blocks, and on more blocks than elements", "[apps]")
{
    const char *arguments =
        GENERATE("matmul --size 203 --blocks 3 --steps 2", "matmul --size 1 --steps 1",
                 "transpose --size 53x101 --blocks 3 --steps 2", "transpose --size 1x7 --steps 1",
                 "convolution --size 37x203 --mask 3x6 --blocks 3 --steps 2",
                 "convolution --size 2 --mask 9 --steps 1", "bitonic --size 512 --blocks 4",
                 "bitonic --size 4", "blackscholes --size 1001 --blocks 7 --steps 2");
    const test::Json result = verified_result(arguments);
    CHECK(result[result.keys().back().c_str()].number() > 0);
}

TEST_CASE("blackscholes gives the prices in Hull's and Haug's books", "[apps]")
{
    const test::Json hull = verified_result("blackscholes --size 1 --steps 1");
    CHECK(hull["calls"].number() == Approx(4.759422393).epsilon(1e-9));
    CHECK(hull["puts"].number() == Approx(0.808599373).epsilon(1e-9));
    const test::Json both = verified_result("blackscholes --size 2 --steps 1");
    CHECK(both["calls"].number() - hull["calls"].number() == Approx(2.133368445).epsilon(1e-9));
}

TEST_CASE("stream gives STREAM's closed form", "[apps]")
{
    const test::Json result = verified_result("stream --size 1003 --blocks 3");
    CHECK(result["a"].number() == Approx(2 * std::pow(15, 10)).epsilon(1e-13));
    CHECK(result["b"].number() == Approx(6 * std::pow(15, 9)).epsilon(1e-13));
    CHECK(result["c"].number() == Approx(8 * std::pow(15, 9)).epsilon(1e-13));
}

TEST_CASE("reduction gives Gauss's sum, beyond 32 bits", "[apps]")
{
    const std::string blocks = GENERATE("1", "7");
    CHECK(verified_result("reduction --size 100003 --steps 2 --blocks " + blocks)["sum"].dump() ==
          std::to_string(INT64_C(100003) * 100002 / 2));
}

TEST_CASE("nbody keeps the energy of a cloud, and of a circular orbit", "[apps]")
{
    const test::Json cloud = verified_result("nbody --size 101 --blocks 3 --steps 5 --dt 0.001");
    CHECK(cloud["energy"].number() == Approx(cloud["initial_energy"].number()).epsilon(1e-4));
    CHECK(cloud["energy"].number() != cloud["initial_energy"].number());

    // Masses 3 and 1, a distance of 1 apart, have the energy -3 / 2 when they move in circles.
    const test::ScratchFile file("-0.25,0,0,0,-0.5,0,3\n0.75,0,0,0,1.5,0,1\n");
    const test::Json orbit =
        verified_result("nbody --steps 50 --input " + test::shell_word(file.path()));
    CHECK(orbit["initial_energy"].number() == -1.5);
    CHECK(orbit["energy"].number() == Approx(-1.5).epsilon(1e-3));
}

TEST_CASE("mix reports its eight apps, and static runs them where they ask", "[apps]")
{
    const std::string devices = test::suite_devices(), target = GENERATE("", "cpu");
    const test::Json run = test::yoke_json("run mix --size 2 --sched static --devices " + devices +
                                           (target.empty() ? "" : " --target " + target));
    CHECK(run["verified"].dump() == "true");
    CHECK(run["result"].keys() == std::vector<std::string>{"matmul", "transpose", "blackscholes",
                                                           "bitonic", "convolution", "nbody",
                                                           "stream", "reduction"});
    CHECK(run["result"]["reduction"].number() == 1024 * 1023 / 2.0);

    const std::string kind = target.empty() ? "opencl" : target;
    double share = 0;
    for (const test::Json &device : run["devices"].items())
        share += device["kind"].text() == kind ? device["share"].number() : 0;
    CHECK(share == Approx(devices.find(kind) != std::string::npos));
}

TEST_CASE("mix has the paper's tasks, and verifies its first app and its last", "[apps]")
{
    Steps steps(&app_mix, {1, {{"size", "2"}}});
    CHECK_THAT(steps.verify(), Mentions("matmul: c(0, "));
    steps.run();
    // Of the 45 passes over 512 keys, all but one stay inside each of the two blocks.
    CHECK(steps.total(&yk_usage::launches) == 8 + 4 + (44 * 2 + 1) + 5);
    CHECK(steps.verify() == "success");
    steps.add_to_output<int64_t>(0, 1);
    CHECK_THAT(steps.verify(), Mentions("reduction: the sum is 523777, but should be 523776"));
}

TEST_CASE("a task app's verification finds one wrong element", "[apps]")
{
    SECTION("matmul")
    {
        check_error_is_found(&app_matmul, "9", 8 * 9 + 7, 1.0f, "c(8, 7) is");
    }
    SECTION("transpose")
    {
        check_error_is_found(&app_transpose, "5x9", 4 * 9 + 8, 1e-6f, "out(4, 8) is");
    }
    SECTION("convolution")
    {
        check_error_is_found(&app_convolution, "5x9", 4 * 9 + 8, 1e-6f, "out(4, 8) is");
    }
    SECTION("blackscholes")
    {
        check_error_is_found(&app_blackscholes, "9", 8 * 2 + 1, 1e-10, "prices(8, 1) is");
    }
    SECTION("nbody")
    {
        check_error_is_found(&app_nbody, "9", 8 * 4 + 2, 1e-15, "bodies(8, 2) is");
    }
    SECTION("stream")
    {
        check_error_is_found(&app_stream, "9", 8, 1e-13, "a(8) is");
    }
    SECTION("bitonic")
    {
        check_error_is_found<int32_t>(&app_bitonic, "16", 15, 1, "keys(15) is");
    }
    SECTION("reduction")
    {
        check_error_is_found<int64_t>(&app_reduction, "9", 0, 1, "the sum is 37");
    }
}

TEST_CASE("nbody gives the Benchmarks Game's energies of the outer planets", "[data]")
{
    const std::string path = test::required_variable("TEST_DATA") + "/nbody_jovian.csv";
    if (!std::filesystem::exists(path)) {
        test::skip(path + " is not there");
        return;
    }
    // The steps move the fifth digit.
    const test::Json result =
        verified_result("nbody --steps 1000 --blocks 2 --input " + test::shell_word(path));
    CHECK(result["initial_energy"].number() == Approx(-0.169075164).epsilon(5e-9));
    CHECK(result["energy"].number() == Approx(-0.169087605).epsilon(5e-9));
}

TEST_CASE("kmeans gives the known clusters of iris and Old Faithful", "[data]")
{
    const std::string folder = test::required_variable("TEST_DATA");
    const std::string iris = folder + "/iris.csv", geyser = folder + "/geyser.csv";
    if (!std::filesystem::exists(iris) || !std::filesystem::exists(geyser)) {
        test::skip("iris.csv and geyser.csv from seaborn-data are not in " + folder);
        return;
    }
    const test::Json flowers =
        verified_result("kmeans --clusters 3 --input " + test::shell_word(iris));
    CHECK(flowers["inertia"].number() == Approx(78.855665826).epsilon(1e-6));
    CHECK(flowers["sizes"].dump() == "[39,61,50]");
    const test::Json eruptions =
        verified_result("kmeans --clusters 2 --input " + test::shell_word(geyser));
    CHECK(eruptions["inertia"].number() == Approx(8901.768720947).epsilon(1e-6));
}

TEST_CASE("arrays four times the size of a device's memory", "[memory]")
{
    // Each has 12 MB or more.
    const std::string app =
        GENERATE("helmholtz --size 730 --steps 5", "gemm --size 16x1536x2048 --steps 2",
                 "gemm --size 1760x1760x8 --steps 2");
    const std::string scheduler = GENERATE("auto", "static --ratio 0", "ws");
    const test::Json run = test::yoke_json("run " + app + " --sched " + scheduler + " --devices " +
                                               test::required_variable("TEST_DEVICES"),
                                           "STARPU_LIMIT_OPENCL_MEM=3");
    CHECK(run["verified"].dump() == "true");
}
