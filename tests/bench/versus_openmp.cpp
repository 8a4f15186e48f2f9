// Each app on Yoke's CPU workers, beside a hand-written OpenMP version in the same process.
#include "command.hpp"
#include "measure.hpp"
#include "on_yoke.hpp"
#include "peers/peers.hpp"
#include "peers/team.hpp"

#include <cstdio>
#include <map>

using namespace bench;

namespace
{

struct Contest {
    const char *title;
    std::unique_ptr<Workload> (*make_peer)();
    int passes_per_sample;
    // The peers fuse multiplies with adds and Yoke does not, so they round differently.
    double tolerance;
    std::optional<double> target;
};

Contest contest_for(const std::string &app)
{
    const std::map<std::string, Contest> contests = {
        {"himeno", {"himeno M", openmp_himeno, 10, 2e-3, 0.95}},
        {"helmholtz", {"helmholtz 4000", openmp_helmholtz, 8, 1e-9, 0.95}},
        {"gemm", {"gemm 1024", openmp_gemm, 3, 1e-5, std::nullopt}},
        {"kmeans", {"kmeans 1210000", openmp_kmeans, 4, 1e-6, std::nullopt}},
    };
    return contests.at(app);
}

std::unique_ptr<Workload> make_peer(const Contest &contest)
{
    const Team team;
    return contest.make_peer();
}

double time_yoke(Workload &yoke, int passes)
{
    await_quiet();
    return seconds_to_run(yoke, passes) / passes;
}

double time_peer(Workload &peer, int passes)
{
    const Team team;
    await_quiet();
    return seconds_to_run(peer, passes) / passes;
}

void compare(const std::string &app, int pairs)
{
    const Contest contest = contest_for(app);
    const int passes = contest.passes_per_sample;
    const auto peer = make_peer(contest);
    const auto yoke = on_yoke(app, "cpu");
    time_yoke(*yoke, passes);
    time_peer(*peer, passes);

    std::vector<double> yoke_seconds, peer_seconds, ratios;
    for (int pair = 0; pair < pairs; pair++) {
        if (pair % 2 == 0)
            yoke_seconds.push_back(time_yoke(*yoke, passes));
        peer_seconds.push_back(time_peer(*peer, passes));
        if (pair % 2 == 1)
            yoke_seconds.push_back(time_yoke(*yoke, passes));
        ratios.push_back(peer_seconds.back() / yoke_seconds.back());
    }
    require_agreement(yoke->result(), peer->result(), contest.tolerance);

    std::printf("%-16s %6d %7.2f %5d %9.2f %7d  %s\n", contest.title, passes,
                1e3 * median(yoke_seconds), yk_device_count(yoke->runtime()),
                1e3 * median(peer_seconds), Team::size(),
                describe_ratios(ratios, contest.target).c_str());
}

void compare_all(const Command &command)
{
    std::printf(
        "Yoke's speed over OpenMP's: the median of %d pairs of samples in ABBA order, with\n"
        "its 95%% interval. A first pair is not timed. Times are per pass.\n\n",
        command.pairs);
    std::printf("%-16s %6s %7s %5s %9s %7s  %s\n", "app", "passes", "Yoke ms", "cores", "OpenMP ms",
                "threads", "ratio");
    for (const std::string &app : command.apps)
        compare(app, command.pairs);
}

} // namespace

int main(int argc, char **argv)
{
    return run_command(argc, argv, {101, {"himeno", "helmholtz", "gemm", "kmeans"}}, compare_all);
}
