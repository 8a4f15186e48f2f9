// The critical path, the losses, Tareador's costs and the advice, on traces worked out on paper.
#include "made_up.hpp"
#include "report/shares.h"

#include <cmath>
#include <map>
#include <random>

using test::Analysed;
using test::MadeUp;
using Ids = std::vector<int>;

namespace
{

// The paper's Figure 1, with lengths in the proportions of its Table 2.
MadeUp figure_1()
{
    MadeUp run({"cpu0", "cpu1"});
    const int init = run.task(0, "init", {0, 3});
    const int a = run.task(0, "comp_A", {3, 42, {init}}),
              b = run.task(1, "comp_B", {3, 57, {init}});
    run.task(0, "sum", {57, 61, {a, b}});
    return run;
}

std::vector<long> hundredths(const tareador_cost &cost)
{
    return {std::lround(100 * cost.normalised[COST_LENGTH]),
            std::lround(100 * cost.normalised[COST_DEPENDENCY]),
            std::lround(100 * cost.normalised[COST_CONCURRENCY]), std::lround(100 * cost.total)};
}

// Passes of a loop on two workers, with a barrier after each.
MadeUp loop(const std::string &scheduler, double first_time, double second_time, double gap)
{
    MadeUp run({"cpu0", "cpu1"}, scheduler);
    Ids before;
    for (int pass = 0; pass < 20; pass++) {
        const double start = pass * (std::max(first_time, second_time) + gap) + gap;
        before = {run.chunk(0, "relax", pass, 50, {start, start + first_time, before}),
                  run.chunk(1, "relax", pass, 50, {start, start + second_time, before})};
    }
    return run;
}

void check_only_finding(const MadeUp &run, cause cause, const std::string &kernel,
                        const std::vector<std::string> &words)
{
    const Analysed analysed(run.text());
    const std::string printed = analysed.printed();
    CAPTURE(printed);
    REQUIRE(analysed.finding_count == 1);
    CHECK(analysed.findings[0].cause == cause);
    CHECK(analysed.name_of(analysed.findings[0].kernel) == kernel);
    for (const std::string &word : words)
        CHECK_THAT(printed, Mentions(word));
}

} // namespace

TEST_CASE("Tareador's costs are those of the paper's Table 2", "[made-up]")
{
    const Analysed run(figure_1().text());
    std::map<std::string, std::vector<long>> costs;
    for (int place = 0; place < run.ranking.count; place++)
        costs[run.name_of(run.ranking.items[place].kernel)] = hundredths(run.ranking.items[place]);
    CHECK(costs == decltype(costs){{"init", {3, 25, 42, 70}},
                                   {"comp_A", {39, 25, 5, 69}},
                                   {"comp_B", {54, 25, 11, 90}},
                                   {"sum", {4, 25, 42, 71}}});
    CHECK(run.name_of(run.ranking.items[0].kernel) == "comp_B");
}

TEST_CASE("The control parameter acts as in the paper's section 3.1", "[made-up]")
{
    MadeUp made({"cpu0"});
    made.task(0, "A", {0, 200});
    made.task(0, "B", {200, 300});
    const Analysed run(made.text());
    for (const auto &[power, longer] :
         std::map<double, long>{{0, 50}, {1, 67}, {2, 80}, {INFINITY, 100}}) {
        const double powers[COSTS] = {power, 1, 3};
        tareador_ranking ranking;
        REQUIRE(tareador_rank(run.trace, powers, &ranking) == YK_OK);
        CHECK(hundredths(ranking.items[0])[COST_LENGTH] == longer);
        CHECK(hundredths(ranking.items[1])[COST_LENGTH] == 100 - longer);
        free(ranking.items);
    }
}

TEST_CASE("One task costs 3, as decomposition D1 of the paper's Table 3", "[made-up]")
{
    MadeUp made({"cpu0", "cpu1", "cpu2", "cpu3"});
    made.task(0, "main", {0, 100});
    CHECK(hundredths(Analysed(made.text()).ranking.items[0]) ==
          std::vector<long>{100, 100, 100, 300});
}

TEST_CASE("A kernel's costs take its longest and best connected instances", "[made-up]")
{
    MadeUp made({"cpu0", "cpu1"});
    const int root = made.task(0, "fan", {0, 10});
    made.task(0, "fan", {10, 40, {root}});
    made.task(1, "leaf", {10, 15, {root}});
    made.task(1, "leaf", {15, 20, {root}});
    const Analysed run(made.text());
    const tareador_cost &fan = run.ranking.items[0];
    CHECK(fan.raw[COST_LENGTH] == 30000);
    CHECK(fan.raw[COST_DEPENDENCY] == 3);
    CHECK(fan.raw[COST_CONCURRENCY] == Approx((30 + 10 / 2.0) / 40));
}

TEST_CASE("The critical path takes the dependency that ended last", "[made-up]")
{
    const Analysed run(figure_1().text());
    CHECK(run.path_ids() == Ids{1, 3, 4});
    CHECK(run.lost_to(USE_WORK) == 100);
    CHECK(run.lost_to(USE_IMBALANCE) == 22);
    CHECK(run.graph.longest_chain == 61000);

    const int64_t weights[] = {1, 50, 7, 2};
    graph_size size;
    REQUIRE(graph_measure(run.trace, weights, &size) == YK_OK);
    CHECK(size.work == 60);
    CHECK(size.longest_chain == 53);
}

TEST_CASE("The critical path goes through a busy worker, and the longest chain does not",
          "[made-up]")
{
    MadeUp made({"cpu0", "cpu1"});
    made.task(0, "first", {0, 40});
    made.task(0, "second", {42, 70});
    const Analysed run(made.text());
    CHECK(run.path_ids() == Ids{1, 2});
    CHECK(run.graph.longest_chain == 40000);
    CHECK(run.lost_to(USE_OVERHEAD) == 2 * 2);
    CHECK(run.lost_to(USE_IMBALANCE) == 68);
}

TEST_CASE("An idle worker's time goes to what its next step waits for", "[made-up]")
{
    MadeUp made({"cpu0", "opencl0"});
    const int upload = made.copy(1, "far", {0, 30});
    const int far = made.chunk(1, "far", 0, 1, {31, 50, {upload}});
    const int merged = made.combine({50, 54, {far}});
    made.task(0, "near", {0, 10});
    made.chunk(0, "last", 0, 1, {56, 60, {merged}});
    const Analysed run(made.text());
    const ledger &core = run.losses.workers[0].spent;
    CHECK(core.of[USE_WORK] == 14000);
    CHECK(core.of[USE_TRANSFERS] == 20000);
    CHECK(core.of[USE_IMBALANCE] == 19000);
    CHECK(core.of[USE_OVERHEAD] == 1000 + 4000 + 2000);
    CHECK(run.losses.workers[1].awaited == 19000);
}

TEST_CASE("A sync that is timed after its successor's start still links the chain", "[made-up]")
{
    MadeUp made({"cpu0", "cpu1"});
    const int first = made.task(0, "first", {0, 90});
    made.chunk(1, "second", 0, 1, {92, 100, {made.combine({93, 93, {first}})}});
    const Analysed run(test::replaced(made.text(), "combine", "sync"));
    CHECK(run.path_ids() == Ids{1, 3});
    CHECK(run.lost_to(USE_OVERHEAD) == 2 * 2);
}

TEST_CASE("A transfer beside kernels costs only its exposed part", "[made-up]")
{
    MadeUp made({"opencl0"});
    made.task(0, "one", {0, 50});
    made.transfer(0, 10, 70);
    made.task(0, "two", {73, 100});
    const Analysed run(made.text());
    CHECK(run.lost_to(USE_TRANSFERS) == 20);
    CHECK(run.lost_to(USE_OVERHEAD) == 3);
}

TEST_CASE("A task that its scheduler kept for a busy worker is not overhead", "[made-up]")
{
    MadeUp made({"cpu0", "opencl0"});
    for (int task = 0; task < 4; task++)
        made.task(0, "tile", {task * 1000.0, task * 1000.0 + 1000});
    made.transfer(1, 3010, 4500);
    made.task(1, "tile", {4500, 5000});
    const Analysed run(made.text());
    const ledger &rested = run.losses.workers[1].spent;
    CHECK(rested.of[USE_IMBALANCE] == 3000000);
    CHECK(rested.of[USE_TRANSFERS] == 1490000);
    CHECK(rested.of[USE_OVERHEAD] == 10000);
}

TEST_CASE("Nor is one whose data stayed on a busy device", "[made-up]")
{
    MadeUp made({"cpu0", "opencl0"});
    const int producer = made.task(1, "tile", {0, 1000});
    made.task(1, "tile", {1000, 5000});
    made.transfer(1, 4800, 4900);
    made.task(0, "tile", {4910, 5000, {producer}});
    const Analysed run(made.text());
    CHECK(run.lost_to(USE_IMBALANCE) == 4800);
    CHECK(run.lost_to(USE_TRANSFERS) == 100);
    CHECK(run.lost_to(USE_OVERHEAD) == 10);
}

TEST_CASE("Waiting for halos is exposed transfers, though their device runs a kernel", "[made-up]")
{
    MadeUp made({"cpu0", "opencl0"});
    made.chunk(0, "sweep", 0, 1, {0, 1000});
    const int neighbour = made.chunk(1, "sweep", 0, 1, {0, 1000});
    made.chunk(1, "sweep", 1, 1, {1000, 5000, {neighbour}});
    for (const double start : {1000, 2000, 3000})
        made.transfer(1, start, start + 1000, "sweep");
    made.chunk(0, "sweep", 1, 1, {4000, 5000, {neighbour}});
    const Analysed run(made.text());
    CHECK(run.lost_to(USE_TRANSFERS) == 3000);
    CHECK(run.lost_to(USE_IMBALANCE) == 0);
}

TEST_CASE("Waiting for a late sender is imbalance, and only the rest is the message", "[made-up]")
{
    MadeUp made({"0:cpu0", "1:cpu0"});
    const int slow = made.task(0, "slow", {0, 80});
    const int send = made.message({80, 82, {slow}}, {80, 90});
    made.chunk(1, "next", 0, 1, {90, 100, {send + 1}});
    const Analysed run(made.text());
    CHECK(run.losses.workers[1].spent.of[USE_IMBALANCE] == 80000);
    CHECK(run.losses.workers[1].spent.of[USE_MESSAGES] == 10000);
    CHECK(run.path_ids() == Ids{1, 3, 4});
}

TEST_CASE("So is a send's wait for a late receiver", "[made-up]")
{
    MadeUp made({"0:cpu0", "1:cpu0"});
    const int slow = made.task(1, "slow", {0, 80});
    const int send = made.message({0, 90}, {80, 90, {slow}});
    made.chunk(0, "next", 0, 1, {90, 100, {send}});
    const Analysed run(made.text());
    CHECK(run.losses.workers[0].spent.of[USE_IMBALANCE] == 80000);
    CHECK(run.losses.workers[0].spent.of[USE_MESSAGES] == 10000);
}

TEST_CASE("Before a submission, time goes to what the program was doing", "[made-up]")
{
    MadeUp made({"cpu0", "cpu1"});
    made.task(0, "first", {0, 100});
    made.wait(1, 105);
    made.build("second", 130, 190);
    made.task(1, "second", {200, 210, {}, 198, R"(,"called":125,"returned":199)"});
    const Analysed run(made.text());
    const ledger &idle = run.losses.workers[1].spent;
    CHECK(idle.of[USE_IMBALANCE] == 100000);
    CHECK(idle.of[USE_PROGRAM] == 20000);
    CHECK(idle.of[USE_BUILDS] == 60000);
    CHECK(idle.of[USE_OVERHEAD] == 5000 + 5000 + 8000 + 2000);
    CHECK(run.path_ids() == Ids{1, 2});
}

TEST_CASE("An accelerator's worker and its core count once", "[made-up]")
{
    MadeUp made({"opencl0", "opencl0-core"});
    made.task(0, "one", {0, 10});
    made.task(1, "one", {10, 30});
    const Analysed run(made.text());
    CHECK(run.losses.worker_count == 1);
    CHECK(ledger_share(&run.losses.total, USE_WORK) == 1);
}

// Analysed requires the sums. These times contradict the links at will, as skewed clocks may.
TEST_CASE("The ledgers add up for random traces", "[made-up]")
{
    for (unsigned seed = 0; seed < 300; seed++) {
        std::mt19937 random(seed);
        const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
        MadeUp made({"0:cpu0", "0:opencl0", "0:opencl0-core", "1:cpu0"});
        double free_from[8] = {};
        int steps = 0;
        const auto next = [&](int lane) {
            const double start = free_from[lane] + below(3) * below(9);
            free_from[lane] = start + below(3) * below(9);
            return test::Step{start, free_from[lane],
                              steps > 0 ? Ids{1 + below(steps), 1 + below(steps)} : Ids{},
                              start - below(20) + 2};
        };
        for (int round = 0; round < 30; round++) {
            const int worker = below(4);
            made.chunk(worker, "work", round, 1, next(worker));
            const double start = free_from[worker] + (below(4) == 0 ? 600 : 0);
            steps = made.task(worker, "other", {start, free_from[worker] = start + 1});
            if (below(3) == 0)
                steps = made.message(next(4), next(5)) + 1;
            const test::Step wait = next(6), transfer = next(7);
            made.wait(wait.start, wait.end);
            made.transfer(1, transfer.start, transfer.end);
        }
        CAPTURE(seed);
        CHECK(Analysed(made.text()).lost_to(USE_WORK) > 0);
    }
}

TEST_CASE("Shares follow the passes, which are merged when there are too many", "[made-up]")
{
    MadeUp made({"cpu0", "cpu1"});
    for (int pass = 0; pass < 4; pass++) {
        made.chunk(0, "loop", pass, 25 * pass, {1.0 * pass, pass + 1.0});
        made.chunk(1, "loop", pass, 100 - 25 * pass, {1.0 * pass, pass + 1.0});
    }
    const Analysed run(made.text());
    const auto shares = [&](int most_columns) {
        loop_shares loop;
        REQUIRE(shares_find(run.trace, 0, most_columns, &loop) == YK_OK);
        std::vector<double> found(loop.shares, loop.shares + 2 * loop.column_count);
        free(loop.shares);
        return found;
    };
    CHECK(shares(10) == std::vector<double>{0, 1, 0.25, 0.75, 0.5, 0.5, 0.75, 0.25});
    CHECK(shares(2) == std::vector<double>{0.125, 0.875, 0.625, 0.375});
}

TEST_CASE("The advice names the planted cause", "[made-up]")
{
    MadeUp made({"cpu0", "opencl0"}, "ws");
    SECTION("an uneven split")
    check_only_finding(loop("static", 1000, 9000, 10), CAUSE_UNEVEN_SPLIT, "relax",
                       {"44% of the workers' time went to imbalance", "cpu0 most of all",
                        "--sched auto", "--ratio"});
    SECTION("chunks that are too small")
    check_only_finding(loop("auto", 2, 2, 10), CAUSE_SMALL_TASKS, "relax",
                       {"40 chunks take 2.0 µs", "10.0 µs on each"});
    SECTION("overhead around long chunks")
    check_only_finding(loop("auto", 5000, 5000, 5000), CAUSE_LATE_STARTS, "relax",
                       {"started late"});
    SECTION("long pauses between short chunks, as on a loaded machine")
    check_only_finding(loop("auto", 20, 20, 3000), CAUSE_LATE_STARTS, "relax",
                       {"nothing else uses"});
    SECTION("tasks that are too small")
    {
        for (int task = 0; task < 200; task++)
            made.task(task % 2, "speck", {task * 5.0 + 4, task * 5.0 + 5});
        check_only_finding(made, CAUSE_SMALL_TASKS, "speck", {"larger tiles", "YK_FOR"});
    }
    SECTION("a transfer-bound loop, with a wait's download")
    {
        for (int pass = 0; pass < 10; pass++) {
            const double start = pass * 1000;
            made.transfer(1, start, start + 950, pass == 9 ? "" : "scale");
            made.chunk(1, "scale", pass, 9, {start + 950, start + 1000});
        }
        check_only_finding(made, CAUSE_TRANSFERS, "scale", {"yk_array_set_persistent"});
        const Analysed run(made.text());
        CHECK_THAT(run.findings[0].detail, Mentions("5.0 kB moved") && Mentions("500 B came back"));
    }
    SECTION("a transfer-bound loop whose worker makes the copies")
    {
        for (int pass = 0; pass < 10; pass++) {
            const double start = pass * 1000;
            const int upload = made.copy(1, "scale", {start, start + 950});
            made.chunk(1, "scale", pass, 9, {start + 950, start + 1000, {upload}});
        }
        check_only_finding(made, CAUSE_TRANSFERS, "scale", {"10.0 MB", "yk_array_set_persistent"});
    }
    SECTION("a chain of tasks")
    {
        made.task(1, "solve", {500, 2000, {made.task(0, "prepare", {0, 500})}});
        check_only_finding(made, CAUSE_LONG_CHAIN, "solve", {"1.0 of the 2", "'solve' first"});
    }
    SECTION("independent tasks on one worker")
    {
        for (int task = 0; task < 8; task++)
            made.task(0, "tile", {task * 500.0, task * 500.0 + 500});
        check_only_finding(made, CAUSE_UNEVEN_TASKS, "tile", {"yk_target"});
    }
    SECTION("slow messages")
    {
        MadeUp ranks({"0:cpu0", "1:cpu0"});
        const int send = ranks.message({0, 900}, {0, 900});
        ranks.chunk(0, "sweep", 0, 1, {900, 1000, {send}});
        ranks.chunk(1, "sweep", 0, 1, {900, 1000, {send + 1}});
        check_only_finding(ranks, CAUSE_MESSAGES, "", {"800 B", "--overlap on"});
    }
    SECTION("a build")
    {
        made.task(0, "first", {0, 10});
        made.build("second", 10, 9000);
        made.task(1, "second", {9000, 9010, {}, 9000});
        check_only_finding(made, CAUSE_BUILDS, "second", {"yk_kernel_prepare"});
    }
    SECTION("serial code")
    {
        made.task(0, "first", {0, 10});
        made.task(1, "second", {9000, 9010, {}, 9000});
        check_only_finding(made, CAUSE_PROGRAM, "", {"YK_CALL"});
    }
}

TEST_CASE("Several losses are given in order of size", "[made-up]")
{
    const Analysed run(loop("auto", 10, 50, 30).text());
    REQUIRE(run.finding_count == 2);
    CHECK(run.findings[0].cause == CAUSE_SMALL_TASKS);
    CHECK(run.findings[1].cause == CAUSE_UNEVEN_SPLIT);
    CHECK_THAT(run.printed(), !Mentions("--sched auto"));
}

TEST_CASE("A healthy run and an empty one get no advice", "[made-up]")
{
    const Analysed healthy(loop("auto", 950, 1000, 20).text()), empty(MadeUp({"cpu0"}).text());
    CHECK(healthy.finding_count == 0);
    CHECK_THAT(healthy.printed(), Mentions("Healthy: the workers spent 96%"));
    CHECK(empty.finding_count == 0);
    CHECK_THAT(empty.printed(), Mentions("No work was recorded"));
}
