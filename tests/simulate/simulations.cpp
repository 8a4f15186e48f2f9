// `yoke run --machine`, against times that are worked out by hand.
#include "apps/program.hpp"
#include "apps/scratch_file.hpp"

#include "app.h"

#include <sys/resource.h>

using test::Json;

namespace
{

bool is_built()
{
    static const bool built =
        test::yoke("run gemm --size 8 --machine dna2").err.find("is not built") ==
        std::string::npos;
    if (!built)
        test::skip("the simulator is not built; .ci/run and tools/run --machine build it");
    return built;
}

// Nothing but kernels and bytes takes time here.
Json on_bare_machine(const std::string &arguments, const std::string &more = "",
                     const std::string &of_accelerators = "")
{
    const test::ScratchFile machine(R"({"submit_us": 0, )" + more + R"(
      "cpu": {"cores": 4, "gflops_single": 2, "gflops_double": 1, "gb_per_second": 2, "memory_gb": 64,
              "launch_us": 0},
      "accelerators": [{"count": 2, "gflops_single": 40, "gflops_double": 10, "gb_per_second": 50, )" +
                                    of_accelerators + R"(
                        "memory_gb": 16, "launch_us": 0, "link": {"gb_per_second": 0.5, "latency_us": 0}}]})");
    return test::yoke_json("run " + arguments + " --machine " + machine.path());
}

Approx about(double seconds)
{
    return Approx(seconds).margin(1e-3);
}

const std::string gemm = "gemm --size 4000 --steps 3 --sched static ";
constexpr double gemm_flop = 3 * 2 * 64e9, matrix_bytes = 64e6;

} // namespace

TEST_CASE("a kernel takes the longer of its arithmetic and its memory traffic", "[simulations]")
{
    if (!is_built())
        return;
    CHECK(on_bare_machine(gemm + "--devices cpu:1")["seconds"].number() == about(gemm_flop / 2e9));
    CHECK(on_bare_machine(gemm + "--devices cpu:4")["seconds"].number() == about(gemm_flop / 8e9));
    // A round moves ten doubles for each element, and a core has a quarter of the bandwidth.
    CHECK(on_bare_machine("stream --size 10000000 --steps 2 --devices cpu:1")["seconds"].number() ==
          about(2 * 80 * 1e7 / 0.5e9));
}

TEST_CASE("a device's data crosses its link, and the bus that the links share", "[simulations]")
{
    if (!is_built())
        return;
    const Json one = on_bare_machine(gemm + "--devices cuda:1");
    CHECK(one["bytes_moved"].number() == 4 * matrix_bytes);
    CHECK(one["seconds"].number() == about(gemm_flop / 40e9 + 4 * matrix_bytes / 0.5e9));
    // Each takes all of b, and half of the others.
    CHECK(on_bare_machine(gemm + "--devices cuda:2")["seconds"].number() ==
          about(gemm_flop / 80e9 + 2.5 * matrix_bytes / 0.5e9));
    CHECK(on_bare_machine(gemm + "--devices cuda:2", R"("bus_gb_per_second": 0.25,)")["seconds"]
              .number() == about(gemm_flop / 80e9 + 5 * matrix_bytes / 0.25e9));
}

TEST_CASE("tasks' transfers are counted, and prefetch hides them", "[simulations]")
{
    if (!is_built())
        return;
    const std::string matmul =
        "matmul --size 4000 --blocks 2 --steps 1 --devices cuda:1 --sched static";
    const double kernels = 2 * 64e9 / 40e9, transfers = 4 * matrix_bytes / 0.5e9;
    const Json in_turn = on_bare_machine(matmul + " --no-prefetch"),
               ahead = on_bare_machine(matmul);
    CHECK(in_turn["bytes_moved"].number() == 4 * matrix_bytes);
    // Of 16 blocks, three come before the first task, and the last of c goes back after all.
    CHECK(ahead["hidden_transfer_share"].number() == Approx(12.0 / 16).margin(0.01));
    CHECK(ahead["seconds"].number() == about(kernels + transfers * 4 / 16));
    CHECK(in_turn["seconds"].number() > kernels + transfers * 12 / 16);
}

TEST_CASE("a measured rate replaces the model, and a slowdown lasts as long as it says",
          "[simulations]")
{
    if (!is_built())
        return;
    CHECK(on_bare_machine(gemm + "--devices cuda:1", "",
                          R"("kernel_gflops": {"gemm": 8},)")["seconds"]
              .number() == about(gemm_flop / 8e9 + 4 * matrix_bytes / 0.5e9));
    const std::string slowdowns =
        R"("slowdowns": [{"device": "cpu0", "from": 10, "until": 90, "factor": 4},
                                                   {"device": "cpu1", "factor": 100}],)";
    CHECK(on_bare_machine(gemm + "--devices cpu:1", slowdowns)["seconds"].number() ==
          about(gemm_flop / 2e9 + 60));
}

TEST_CASE("ranks send their halos across the network", "[simulations]")
{
    if (!is_built())
        return;
    const auto run = [](const std::string &gb_per_second) {
        return on_bare_machine(
            "helmholtz --size 1002 --steps 10 --devices cpu:1 --ranks 2 --overlap off",
            R"("nodes": 2, "network": {"latency_us": 0, "gb_per_second": )" + gb_per_second + "},");
    };
    const Json fast = run("1000"), slow = run("0.0001");
    CHECK(fast["ranks"].number() == 2);
    CHECK(fast["devices"].items().at(0)["share"].number() == 0.5);
    CHECK(fast["devices"].items().at(1)["name"].text() == "1:cpu0");
    // A row and a sum each way, in each sweep.
    CHECK(fast["message_bytes"].number() == 10 * 2 * (8000 + 8));
    CHECK(slow["seconds"].number() - fast["seconds"].number() ==
          Approx(10 * 8008 / 1e5).epsilon(0.01));
}

TEST_CASE("every app is simulated the same way twice, and is never called verified",
          "[simulations]")
{
    if (!is_built())
        return;
    for (int index = 0; app_at(index) != nullptr; index++) {
        const std::string name = app_at(index)->name;
        const bool has_steps = app_option_find(app_at(index)->options, "steps") != nullptr;
        const std::string command = "run " + name + " --machine minotauro --devices cpu:2,cuda:2" +
                                    (has_steps ? " --steps 2" : "") +
                                    (name == "sparselu" ? " --size 8" : "");
        CAPTURE(command);
        const Json first = test::yoke_json(command);
        CHECK(first.dump() == test::yoke_json(command).dump());
        CHECK(first["seconds"].number() > 0);
        CHECK(first["simulated"].dump() == "true");
        CHECK(first["machine"].text() == "minotauro");
        CHECK(first["verified"].dump() == "null");
    }
}

TEST_CASE("any scheduler runs on many ranks, a loaded one too", "[simulations]")
{
    if (!is_built())
        return;
    const std::string scheduler = GENERATE("lp", "ws", "hpiww", "starpu:dmdas", "central");
    const std::string command =
        "run cholesky --size 2048 --machine yona --ranks 4 --devices cpu:2,cuda:1 --sched " +
        scheduler + " --load " + test::shell_word(test::required_variable("TEST_SCHEDULER"));
    const Json first = test::yoke_json(command);
    CHECK(first["scheduler"].text() == scheduler);
    CHECK(first["messages"].number() > 0);
    CHECK(first.dump() == test::yoke_json(command).dump());
}

TEST_CASE("the arrays of a simulation take no memory", "[simulations]")
{
    if (!is_built())
        return;
    // Each has 15 GB or more.
    for (const char *problem :
         {"himeno --size XL --ranks 8", "matmul --size 36000", "helmholtz --size 26000"})
        test::yoke_json(std::string("run ") + problem +
                        " --steps 1 --machine h100x4 --devices cpu:1,cuda:4");
    rusage children = {};
    getrusage(RUSAGE_CHILDREN, &children);
    CHECK(children.ru_maxrss < 500 * 1024);
}

TEST_CASE("devices whose memory is nearly all needed do not hang", "[simulations]")
{
    if (!is_built())
        return;
    const auto [gigabytes, scale] = GENERATE(
        table<std::string, std::string>({{"0.15", "3000"}, {"0.03", "300"}, {"1", "15000"}}));
    const test::ScratchFile machine(R"({
      "cpu": {"cores": 8, "gflops_single": 10, "gflops_double": 5, "gb_per_second": 45, "memory_gb": 64},
      "accelerators": [{"count": 2, "gflops_single": 500, "gflops_double": 250, "gb_per_second": 100,
                        "link": {"gb_per_second": 5.6, "latency_us": 10}, "memory_gb": )" +
                                    gigabytes + "}]}");
    for (const char *seed : {"2", "3"})
        CHECK(test::yoke_json("run dag --size 200 --devices cpu:1,cuda:2 --data-scale " + scale +
                              " --seed " + seed + " --machine " + machine.path())["result"]["tasks"]
                  .number() == 200);
}

TEST_CASE("a simulation that cannot be is refused", "[simulations]")
{
    if (!is_built())
        return;
    const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
        {"--machine escaflown", "neither a file nor a machine"},
        {"--machine yona --ranks 17", "yona takes from 1 to 16"},
        {"--ranks 2", "--ranks is for --machine"},
        {"--machine yona --ranks 2 --devices cuda:2", "this machine has 1 cuda device"},
        {"--machine yona --devices opencl:1", "the simulated machine has no opencl device"},
        {"--machine yona --ranks 2 --size Q", "--size"},
    }));
    const test::Outcome outcome = test::yoke("run himeno " + arguments);
    CHECK(outcome.exit_code == 2);
    CHECK_THAT(outcome.err, Mentions(cause));
}

TEST_CASE("a cube's periodic ghosts take a GPU one launch", "[simulations]")
{
    if (!is_built())
        return;
    const auto seconds = [](int steps) {
        const test::ScratchFile machine(R"({"submit_us": 0,
          "cpu": {"cores": 2, "gflops_single": 1, "gflops_double": 1, "gb_per_second": 1, "memory_gb": 1},
          "accelerators": [{"gflops_single": 1e6, "gflops_double": 1e6, "gb_per_second": 1e6,
                            "memory_gb": 1, "launch_us": 1000,
                            "link": {"gb_per_second": 1e6, "latency_us": 0}}]})");
        return test::yoke_json("run advect --size 16 --devices cuda:1 --steps " +
                               std::to_string(steps) + " --machine " + machine.path())["seconds"]
            .number();
    };
    CHECK(seconds(20) - seconds(10) == about(10 * (1 + 1) * 1e-3));
}

TEST_CASE("a stencil's chunks stay with their data under a policy for tasks", "[simulations]")
{
    if (!is_built())
        return;
    const std::string scheduler = GENERATE("ws", "hpiww", "icount", "starpu:eager");
    CAPTURE(scheduler);
    const Json run = test::yoke_json(
        "run helmholtz --steps 40 --machine escaflowne --devices cuda:2 --sched " + scheduler);
    // A chunk on a random device would move half of the data in each of the 40 sweeps.
    CHECK(run["bytes_moved"].number() < 5 * 24 * 4000.0 * 4000);
}

TEST_CASE("a short loop is cut into fewer tasks for a GPU than a long one", "[simulations]")
{
    if (!is_built())
        return;
    const auto launches = [](const std::string &size) {
        const Json run =
            test::yoke_json("run helmholtz --steps 1 --machine yona --sched ws --size " + size);
        return run["kernels"].items().at(0)["launches"].number();
    };
    CHECK(launches("200") < 12);
    CHECK(launches("8000") == 8 * 12);
}

TEST_CASE("auto loses little to a fixed split on a short run beside wide GPUs", "[simulations]")
{
    if (!is_built())
        return;
    const std::string app = GENERATE("himeno", "gem", "cavity --steps 20", "dstar --steps 1");
    CAPTURE(app);
    const auto seconds = [&](const std::string &scheduler) {
        return test::yoke_json("run " + app + " --machine h100x4 --sched " + scheduler)["seconds"]
            .number();
    };
    CHECK(seconds("auto") < 1.1 * seconds("static"));
}

TEST_CASE("a worker that polls its device does not stop the clock", "[simulations]")
{
    if (!is_built())
        return;
    CHECK(test::yoke_json("run reduction --machine yona --sched auto")["seconds"].number() > 0);
}
