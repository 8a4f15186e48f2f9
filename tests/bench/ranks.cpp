// Stencils on ranks of one core each, beside hand-written MPI versions in the same processes.
// ranks.sh launches each part on the link that it needs.
#include "command.hpp"
#include "measure.hpp"
#include "on_yoke.hpp"
#include "peers/slabs.hpp"

#include <yoke/mpi.h>

#include <sys/resource.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <stdexcept>

using namespace bench;

namespace
{

struct Contest {
    const char *title;
    std::unique_ptr<Slabs> (*make_peer)();
    int passes_per_sample;
    double tolerance; // the peers fuse and order their operations differently
};

Contest contest_for(const std::string &app)
{
    const std::map<std::string, Contest> contests = {
        {"himeno", {"himeno M", mpi_himeno, 10, 2e-3}},
        {"advect", {"advect 256", mpi_advect, 6, 1e-11}},
    };
    return contests.at(app);
}

std::unique_ptr<YokeWorkload> on_all_ranks(const std::string &app, int scale = 1)
{
    yk_config config = YK_CONFIG_INIT;
    config.devices = "cpu:1";
    yk_runtime *runtime = nullptr;
    check(yk_init_mpi(&runtime, &config, MPI_COMM_WORLD));
    return on_yoke(app, Runtime(runtime, yk_shutdown), scale);
}

double over_ranks(MPI_Op operation, double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, operation, MPI_COMM_WORLD);
    return value;
}

// ---- Timing ----

using Side = std::function<void(int passes)>;
using Samples = std::vector<double>;

Side running(Workload &workload)
{
    return [&workload](int passes) { workload.run(passes); };
}

// A pass that is not timed comes first, so that no side finds halos or caches as another left them.
double seconds_per_pass(const Side &side, int passes)
{
    await_quiet();
    side(1);
    MPI_Barrier(MPI_COMM_WORLD);
    return over_ranks(MPI_MAX, seconds_for([&] { side(passes); })) / passes;
}

// Every other round goes backwards, so that any two sides run in ABBA order.
std::vector<Samples> interleave(const std::vector<Side> &sides, int rounds, int passes)
{
    std::vector<Samples> samples(sides.size());
    for (int round = 0; round < rounds; round++)
        for (size_t turn = 0; turn < sides.size(); turn++) {
            const size_t side = round % 2 == 0 ? turn : sides.size() - 1 - turn;
            samples[side].push_back(seconds_per_pass(sides[side], passes));
        }
    return samples;
}

bool is_faster(const Samples &first, const Samples &second)
{
    return median(first) < median(second);
}

Samples ratios(Samples numerators, const Samples &denominators)
{
    for (size_t index = 0; index < numerators.size(); index++)
        numerators[index] /= denominators[index];
    return numerators;
}

// All ranks see the same times, so they make the same choice.
Exchange fastest_exchange(const Contest &contest, int rounds)
{
    const auto peer = contest.make_peer();
    std::vector<Exchange> choices;
    std::vector<Side> sides;
    for (const bool small_messages : {false, true})
        for (const int polls : {0, 8, 32, 128}) {
            choices.push_back({true, polls, small_messages});
            sides.emplace_back([&peer, choice = choices.back()](int passes) {
                peer->exchange = choice;
                peer->run(passes);
            });
        }
    const auto samples = interleave(sides, rounds, contest.passes_per_sample);
    return choices[std::min_element(samples.begin(), samples.end(), is_faster) - samples.begin()];
}

// Yoke and its two peers, which all run the same number of passes.
struct Rivals {
    Rivals(const std::string &app, int pairs) : contest(contest_for(app))
    {
        const Exchange tuned = fastest_exchange(contest, std::min(pairs, 5));
        bulk = contest.make_peer();
        nonblocking = contest.make_peer();
        nonblocking->exchange = tuned;
        yoke = on_all_ranks(app);
    }

    // Yoke, the bulk-synchronous peer, the nonblocking one, and then `others`.
    std::vector<Samples> race(int pairs, const std::vector<Side> &others = {}) const
    {
        std::vector<Side> sides = {running(*yoke), running(*bulk), running(*nonblocking)};
        sides.insert(sides.end(), others.begin(), others.end());
        interleave(sides, 1, contest.passes_per_sample);
        std::vector<Samples> samples = interleave(sides, pairs, contest.passes_per_sample);
        const Result result = yoke->result();
        require_agreement(result, bulk->result(), contest.tolerance);
        require_agreement(result, nonblocking->result(), contest.tolerance);
        return samples;
    }

    Contest contest;
    std::unique_ptr<Slabs> bulk, nonblocking;
    std::unique_ptr<YokeWorkload> yoke;
};

enum {
    YOKE,
    BULK,
    NONBLOCKING,
    COMPUTATION,
    COMMUNICATION
};

void print_times(const Rivals &rivals, const std::vector<Samples> &samples)
{
    const Exchange &tuned = rivals.nonblocking->exchange;
    std::printf(
        "%s, ms a pass: Yoke %.2f, bulk-synchronous %.2f, nonblocking %.2f (%d polls, %s)\n",
        rivals.contest.title, 1e3 * median(samples[YOKE]), 1e3 * median(samples[BULK]),
        1e3 * median(samples[NONBLOCKING]), tuned.polls,
        tuned.small_messages ? "small messages" : "whole planes");
}

void print_figure(const char *name, const Samples &values, double target)
{
    std::printf("  %-34s %s\n", name, describe_ratios(values, target).c_str());
}

// ---- The parts ----

void compare_speed(const Command &command)
{
    for (const std::string &app : command.apps) {
        const Rivals rivals(app, command.pairs);
        const auto samples = rivals.race(command.pairs);
        const Samples &faster = std::min(samples[BULK], samples[NONBLOCKING], is_faster);
        print_times(rivals, samples);
        print_figure("speed over the faster peer's", ratios(faster, samples[YOKE]), 0.95);
    }
}

// The link's rate in Mbit/s at which the halos take a little less time than Yoke's computation.
// Were they to take longer, no overlap could hide them all.
void print_balanced_rate(const Command &command)
{
    // Headers and handshakes add up to a tenth to this.
    constexpr double communication_over_computation = 0.85;
    for (const std::string &app : command.apps) {
        const Contest contest = contest_for(app);
        // Both directions share the loopback's rate.
        const double bits =
            over_ranks(MPI_SUM, 8 * static_cast<double>(contest.make_peer()->halo_bytes()));
        const auto yoke = on_all_ranks(app);
        const Side computation = [&](int passes) { yoke->repeat(passes); };
        const double seconds = median(interleave({computation}, 9, contest.passes_per_sample)[0]);
        std::printf("%.0f\n", bits / (communication_over_computation * seconds) / 1e6);
    }
}

Samples hidden_shares(const std::vector<Samples> &samples)
{
    Samples shares;
    for (size_t round = 0; round < samples[YOKE].size(); round++) {
        const double exposed = samples[YOKE][round] - samples[COMPUTATION][round];
        shares.push_back(1 - exposed / samples[COMMUNICATION][round]);
    }
    return shares;
}

// For comparison: TCP's copies run on the ranks' own cores, so nothing hides that part of a
// message.
double hidden_by_peer(const std::vector<Samples> &samples)
{
    return (median(samples[BULK]) - median(samples[NONBLOCKING])) / median(samples[COMMUNICATION]);
}

void compare_overlap(const Command &command)
{
    for (const std::string &app : command.apps) {
        const Rivals rivals(app, command.pairs);
        const auto samples =
            rivals.race(command.pairs, {[&](int passes) { rivals.yoke->repeat(passes); },
                                        [&](int passes) { rivals.bulk->communicate(passes); }});
        print_times(rivals, samples);
        std::printf("  alone: Yoke's computation %.2f, the peers' messages %.2f\n",
                    1e3 * median(samples[COMPUTATION]), 1e3 * median(samples[COMMUNICATION]));
        if (is_faster(samples[COMPUTATION], samples[COMMUNICATION]))
            std::printf(
                "  the machine has sped up since the rate was set, so not all can be hidden\n");
        print_figure("share of communication hidden", hidden_shares(samples), 0.8);
        std::printf("  %-34s %.3f\n", "by the nonblocking peer", hidden_by_peer(samples));
        print_figure("speed over bulk-synchronous", ratios(samples[BULK], samples[YOKE]), 1);
        print_figure("speed over nonblocking", ratios(samples[NONBLOCKING], samples[YOKE]), 0.95);
    }
}

struct Megabytes {
    double share, peak;
};

Megabytes largest_use(const std::string &app, int scale)
{
    const auto yoke = on_all_ranks(app, scale);
    yoke->run(20);
    rusage usage{};
    if (getrusage(RUSAGE_SELF, &usage) != 0)
        throw std::runtime_error("cannot read the peak resident memory");
    return {over_ranks(MPI_MAX, static_cast<double>(yoke->array_bytes()) / 1e6),
            over_ranks(MPI_MAX, static_cast<double>(usage.ru_maxrss) * 1024 / 1e6)};
}

// A peak never falls, so the smaller size goes first, and each app needs processes of its own.
void report_memory(const Command &command)
{
    constexpr double target = 1.15;
    if (command.apps.size() != 1)
        throw std::invalid_argument("name one app for its memory");
    const std::string &app = command.apps[0];
    const Megabytes small = largest_use(app, 1), large = largest_use(app, 3);
    const double factor = (large.peak - small.peak) / (large.share - small.share);
    std::printf("%s: %.1f for a share of %.1f, and %.1f for %.1f with three times the points\n",
                contest_for(app).title, small.peak, small.share, large.peak, large.share);
    std::printf("  %.3f of the share, plus %.1f  target %.2f %s\n", factor,
                small.peak - factor * small.share, target, verdict(factor <= target));
}

int run_part(int argc, char **argv)
{
    const std::map<std::string, void (*)(const Command &)> parts = {{"speed", compare_speed},
                                                                    {"memory", report_memory},
                                                                    {"rate", print_balanced_rate},
                                                                    {"overlap", compare_overlap}};
    const auto part = parts.find(argc > 1 ? argv[1] : "");
    if (part != parts.end())
        return run_command(argc - 1, argv + 1, {31, {"himeno", "advect"}}, part->second);
    std::fprintf(stderr, "usage: %s speed|memory|rate|overlap [--pairs N] [APP]...\n", argv[0]);
    return 2;
}

} // namespace

int main(int argc, char **argv)
{
    int thread_level = 0, rank = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    // Every rank has the same figures, and one copy is enough.
    const bool ready = rank == 0 || std::freopen("/dev/null", "w", stdout) != nullptr;
    if (const int exit_code = ready ? run_part(argc, argv) : 1; exit_code != 0)
        MPI_Abort(MPI_COMM_WORLD, exit_code);
    MPI_Finalize();
    return 0;
}
