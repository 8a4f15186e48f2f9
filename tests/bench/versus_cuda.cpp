// Loops on the first GPU, beside hand-written CUDA in the best of several block shapes.
#include "command.hpp"
#include "loops_on_yoke.hpp"
#include "measure.hpp"
#include "peers/cuda_peers.hpp"
#include "race.hpp"

#include <cstdio>
#include <cstdlib>

using namespace bench;

namespace
{

constexpr Block blocks[] = {{32, 8}, {64, 4}, {256, 1}};
// For trying this program on the imitation of CUDA.
const bool is_small = std::getenv("BENCH_SMALL") != nullptr;
const int64_t copied_bytes = is_small ? 2 << 20 : 512 << 20; // far more than any cache

struct Contest {
    Loop loop;
    double bytes; // that a pass must read and write, if its target is a share of copy bandwidth
    std::function<std::unique_ptr<YokeWorkload>()> make_yoke;
    std::function<std::unique_ptr<Workload>(Block)> make_peer;
};

Contest jacobi_contest(int usual_side, int passes, double target, bool fills_memory)
{
    const int side = is_small ? usual_side / 61 : usual_side;
    return {{formatted("jacobi-%d", usual_side), formatted("Jacobi %d²", side),
             is_small ? 3 : passes, 1e-12, target},
            fills_memory ? 16.0 * side * side : 0,
            [=] { return jacobi_on_yoke(start_yoke("cuda:1"), side); },
            [=](Block block) { return jacobi_in_cuda(side, block); }};
}

Contest himeno_contest()
{
    const int scale = is_small ? 1 : 8, side = int(scaled(himeno::rows, 3, scale));
    return {{"himeno", is_small ? "Himeno M" : "Himeno L", is_small ? 1 : 100, 2e-3, 0.85},
            56.0 * (side - 2) * (side - 2) * (2 * side - 2),
            [=] { return on_yoke("himeno", start_yoke("cuda:1"), scale); },
            [=](Block block) { return himeno_in_cuda(side, block); }};
}

double copy_bytes_per_second()
{
    constexpr int passes = 20;
    const auto copy = copy_in_cuda(copied_bytes);
    copy->run(1);
    return double(2 * copied_bytes * passes) / seconds_to_run(*copy, passes);
}

void add_row(const Contest &contest, int rounds)
{
    Race race(contest.loop);
    for (const Block block : blocks)
        race.add("CUDA", formatted("%ux%u", block.width, block.height), contest.make_peer(block));
    fill_cache(contest.loop, contest.make_yoke);
    race.add("Yoke", "", contest.make_yoke());
    race.run(rounds);
    race.compare_results();
    const double speed = median(race.speeds("Yoke", "CUDA"));
    const double share = contest.bytes > 0 ? contest.bytes / best(race.sides(), "Yoke").typical() /
                                                 copy_bytes_per_second()
                                           : 0;
    const double target = contest.loop.target;
    std::printf("| %s | %s | %s | %s |\n", contest.loop.title.c_str(),
                figure_cell(formatted("%.2f", speed), share > 0 || speed >= target).c_str(),
                share > 0 ? figure_cell(formatted("%.2f", share), share >= target).c_str() : "",
                race.describe_times().c_str());
}

void add_transfer_row(int rounds)
{
    const int64_t bytes = copied_bytes / 2;
    Race race({"transfer", "", 2, 0, 0});
    race.add("CUDA", "pinned", round_trip_in_cuda(bytes));
    race.add("Yoke", "", round_trip_on_yoke(start_yoke("cuda:1"), bytes));
    race.run(rounds, 1);
    std::printf("| %d MB to the GPU and back | %.2f | | %s |\n", int(bytes >> 20),
                median(race.speeds("Yoke", "CUDA")), race.describe_times().c_str());
}

void print_table(const Command &command)
{
    use_fresh_cache();
    std::puts("| Loop | Yoke's speed over CUDA's | Share of copy bandwidth | Times |\n"
              "|---|---|---|---|");
    for (const Contest &contest : {jacobi_contest(4096, 500, 0.85, true),
                                   jacobi_contest(1024, 10000, 0.9, false), himeno_contest()})
        if (command.has(contest.loop.name))
            add_row(contest, command.pairs);
    if (command.has("transfer"))
        add_transfer_row(command.pairs);
}

} // namespace

int main(int argc, char **argv)
{
    return run_command(argc, argv, {5, {"jacobi-4096", "jacobi-1024", "himeno", "transfer"}},
                       print_table);
}
