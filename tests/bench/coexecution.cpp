// One core and one OpenCL device together under `lp`, against the sum of their rates alone.
#include "command.hpp"
#include "measure.hpp"
#include "on_yoke.hpp"

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>

using namespace bench;

namespace
{

enum Setting {
    together,
    core_alone,
    device_alone,
    setting_count
};
constexpr const char *devices_of[setting_count] = {"cpu:1,opencl:1", "cpu:1", "opencl:1"};

struct Contest {
    const char *title;
    int training_passes, steady_passes;
    std::optional<double> target;
};

Contest contest_for(const std::string &app)
{
    return app == "gemm" ? Contest{"gemm 1024", 3, 6, 0.90}
                         : Contest{"himeno M", 6, 12, std::nullopt};
}

struct Sample {
    double steady_seconds, whole_seconds;
    // Of the steady passes
    uint64_t core_iterations, device_iterations, host_iterations;
    double busy_seconds; // the devices' mean
};
using Round = std::array<Sample, setting_count>;

void count_iterations(const yk_runtime *runtime, Sample &sample)
{
    for (int device = 0; device < yk_device_count(runtime); device++) {
        const yk_usage *usage = yk_device_usage(runtime, device);
        const bool is_core = yk_device_describe(runtime, device)->kind == YK_CPU;
        (is_core ? sample.core_iterations : sample.device_iterations) += usage->iterations;
        sample.host_iterations += usage->host_iterations;
        sample.busy_seconds +=
            (usage->busy_seconds + usage->host_seconds) / yk_device_count(runtime);
    }
}

// A process has one runtime at a time, so each sample starts its own and trains it afresh.
Sample take_sample(const std::string &app, int setting, Result &result)
{
    const Contest contest = contest_for(app);
    const auto yoke = on_yoke(app, devices_of[setting], "lp");
    Sample sample{};
    const double training_seconds = seconds_to_run(*yoke, contest.training_passes);
    yk_usage_reset(yoke->runtime());
    sample.steady_seconds = seconds_to_run(*yoke, contest.steady_passes);
    sample.whole_seconds = training_seconds + sample.steady_seconds;
    count_iterations(yoke->runtime(), sample);
    result = yoke->result();
    return sample;
}

Round take_round(const std::string &app, bool reversed)
{
    Round round{};
    Result results[setting_count];
    for (int turn = 0; turn < setting_count; turn++) {
        const int setting = reversed ? setting_count - 1 - turn : turn;
        round[setting] = take_sample(app, setting, results[setting]);
    }
    // Only the order of a sum may differ.
    require_agreement(results[together], results[core_alone], 1e-10);
    require_agreement(results[device_alone], results[core_alone], 1e-10);
    return round;
}

template <class Figure> std::vector<double> each(const std::vector<Round> &rounds, Figure figure)
{
    std::vector<double> figures(rounds.size());
    std::transform(rounds.begin(), rounds.end(), figures.begin(), figure);
    return figures;
}

std::vector<double> ratios(const std::vector<Round> &rounds, double Sample::*seconds)
{
    return each(rounds, [seconds](const Round &round) {
        const auto rate = [&](Setting setting) { return 1 / (round[setting].*seconds); };
        return rate(together) / (rate(core_alone) + rate(device_alone));
    });
}

void report_shares(const std::vector<Round> &rounds)
{
    const std::vector<double> shares = each(rounds, [](const Round &round) {
        const Sample &sample = round[together];
        const uint64_t all =
            sample.core_iterations + sample.device_iterations + sample.host_iterations;
        return static_cast<double>(sample.device_iterations) / static_cast<double>(all);
    });
    std::printf("  OpenCL's share of the iterations  %.3f (least %.3f)\n", median(shares),
                *std::min_element(shares.begin(), shares.end()));

    uint64_t host_iterations = 0;
    int rounds_on_host = 0;
    for (const Round &round : rounds) {
        const uint64_t count =
            round[together].host_iterations + round[device_alone].host_iterations;
        host_iterations += count;
        rounds_on_host += count > 0;
    }
    std::printf("  run on the host in its place      %" PRIu64 " iterations, in %d of %zu rounds\n",
                host_iterations, rounds_on_host, rounds.size());
}

void report(const Contest &contest, const std::vector<Round> &rounds)
{
    std::printf("\n%s: %d training passes, then %d steady ones\n", contest.title,
                contest.training_passes, contest.steady_passes);
    for (int setting = 0; setting < setting_count; setting++) {
        const double seconds = median(
            each(rounds, [setting](const Round &round) { return round[setting].steady_seconds; }));
        std::printf("  %-33s %.2f ms per steady pass\n", devices_of[setting],
                    1e3 * seconds / contest.steady_passes);
    }
    report_shares(rounds);
    // Beyond what this leaves idle, a low ratio means that the devices slow each other down.
    std::printf("  time that the two were busy       %.3f\n",
                median(each(rounds, [](const Round &round) {
                    return round[together].busy_seconds / round[together].steady_seconds;
                })));
    std::printf("  ratio, steady passes only         %s\n",
                describe_ratios(ratios(rounds, &Sample::steady_seconds), contest.target).c_str());
    std::printf("  ratio, with training and uploads  %s\n",
                describe_ratios(ratios(rounds, &Sample::whole_seconds)).c_str());
}

void compare_all(const Command &command)
{
    std::printf("The rate together under lp over the sum of the rates alone: the median of %d\n"
                "rounds in ABCCBA order, with its 95%% interval. Kernel builds are not timed.\n",
                command.pairs);
    for (const std::string &app : command.apps) {
        // An untimed round fills the OpenCL compiler's cache.
        take_round(app, false);
        std::vector<Round> rounds(command.pairs);
        for (int round = 0; round < command.pairs; round++)
            rounds[round] = take_round(app, round % 2 == 0);
        report(contest_for(app), rounds);
    }
}

} // namespace

int main(int argc, char **argv)
{
    return run_command(argc, argv, {31, {"gemm", "himeno"}}, compare_all);
}
