// `auto` with no history, on a core and an OpenCL device: against the better of them alone, and the
// sum of their rates; and against the best of its rivals, unless apps are named without `rivals`.
#include "command.hpp"
#include "measure.hpp"
#include "on_yoke.hpp"

extern "C" {
#include "../../tools/measure.h"
}

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <stdexcept>

using namespace bench;

namespace
{

constexpr const char *both = "cpu:1,opencl:1";

struct Contest {
    const char *app;
    app_settings settings;
    bool has_loops;
    std::optional<double> sum_target;
};

// Those with a target for the sum run at their usual sizes. The others are cut to about a quarter
// of a second, since each meets a score of rivals.
const std::vector<Contest> contests = {
    {"gemm", {}, true, 0.92},
    {"gem", {}, true, 0.92},
    {"corr", {}, true, 0.92},
    {"nbody", {1, {{"blocks", "16"}}}, false, 0.92},
    {"himeno", {}, true, 0.70},
    {"helmholtz", {2, {{"size", "2000"}, {"steps", "100"}}}, true, {}},
    {"kmeans", {2, {{"size", "400000"}, {"steps", "40"}}}, true, {}},
    {"cg", {1, {{"steps", "6"}}}, true, {}},
    {"advect", {2, {{"size", "128"}, {"steps", "60"}}}, true, {}},
    {"cavity", {2, {{"size", "49"}, {"steps", "200"}}}, true, {}},
    {"dstar", {1, {{"size", "32"}}}, true, {}},
    {"matmul", {1, {{"steps", "3"}}}, false, {}},
    {"blackscholes", {1, {{"steps", "3"}}}, false, {}},
    {"stream", {1, {{"size", "4000000"}}}, false, {}},
    {"transpose", {1, {{"steps", "20"}}}, false, {}},
    {"bitonic", {1, {{"size", "1048576"}}}, false, {}},
    {"convolution", {1, {{"steps", "10"}}}, false, {}},
    {"reduction", {1, {{"steps", "40"}}}, false, {}},
    {"mix", {1, {{"size", "1"}}}, false, {}},
    {"cholesky", {1, {{"size", "2560"}}}, false, {}},
    {"sparselu", {1, {{"size", "28"}}}, false, {}},
    {"taskbench", {1, {{"steps", "300"}}}, false, {}},
    {"trisolve", {1, {{"steps", "20"}}}, false, {}},
    {"dag", {1, {{"duration", "0.4"}}}, false, {}},
};

struct Entrant {
    const char *devices, *scheduler;
    double ratio = YK_DEFAULT_RATIO;

    std::string name() const
    {
        if (devices != both)
            return std::string(devices) + " alone";
        return ratio < 0 ? scheduler : "static at " + std::to_string(ratio).substr(0, 3);
    }
};

const Entrant automatic = {both, "auto"}, core = {"cpu:1", "static"},
              device = {"opencl:1", "static"};

class Runner
{
  public:
    explicit Runner(const Contest &contest)
    {
        trial_.app = app_find(contest.app);
        check(app_state_create(trial_.app, &contest.settings, &trial_.state));
    }

    ~Runner()
    {
        app_state_destroy(trial_.app, trial_.state);
    }

    Runner(const Runner &) = delete;
    Runner &operator=(const Runner &) = delete;

    // Infinite if the app has no version for those devices.
    double seconds(const Entrant &entrant, bool verify = false)
    {
        trial_.config = YK_CONFIG_INIT;
        trial_.config.devices = entrant.devices;
        trial_.config.scheduler = entrant.scheduler;
        trial_.config.ratio = entrant.ratio;
        trial_.config.history = false;
        trial_.verify = verify;
        json_t *made = nullptr;
        const yk_status status = measure(&trial_, &made);
        if (status == YK_ERROR_DEVICE && entrant.devices == device.devices)
            return INFINITY;
        check(status);
        const std::unique_ptr<json_t, void (*)(json_t *)> record(made, json_decref);
        if (record_failed(made))
            throw std::runtime_error("the verification failed");
        if (&entrant == &automatic)
            note_share(json_object_get(made, "devices"));
        return record_number(made, "seconds");
    }

    std::vector<double> device_shares; // under auto

  private:
    void note_share(const json_t *devices)
    {
        for (size_t index = 0; index < json_array_size(devices); index++)
            if (std::string(record_text(json_array_get(devices, index), "kind")) == "opencl")
                device_shares.push_back(record_number(json_array_get(devices, index), "share"));
    }

    experiment trial_ = {};
};

std::vector<Entrant> rivals_of(const Contest &contest)
{
    std::vector<Entrant> rivals = {core, device};
    for (const char *scheduler :
         {"static", "lp", "ws", "hpiww", "icount", "starpu:lws", "starpu:dmda"})
        rivals.push_back({both, scheduler});
    if (!contest.has_loops)
        return rivals;
    rivals.insert(rivals.end(), {{both, "lp-split"}, {both, "lp-quick"}});
    for (const double ratio : {0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8})
        rivals.push_back({both, "static", ratio});
    return rivals;
}

// Each round times the field again and keeps its better part, so that luck counts for little.
Entrant best_rival(Runner &runner, const Contest &contest)
{
    std::vector<std::pair<double, Entrant>> field;
    for (const Entrant &rival : rivals_of(contest))
        field.emplace_back(0, rival);
    for (const size_t kept : {5, 3, 1}) {
        for (auto &[seconds, rival] : field)
            seconds += runner.seconds(rival);
        std::sort(field.begin(), field.end(),
                  [](const auto &one, const auto &other) { return one.first < other.first; });
        field.resize(kept, field[0]);
    }
    return field[0].second;
}

void compete(const Contest &contest, int rounds, bool with_rivals)
{
    Runner runner(contest);
    runner.seconds(automatic, true); // this also fills the OpenCL compiler's cache
    const Entrant rival = with_rivals ? best_rival(runner, contest) : core;
    std::vector<const Entrant *> order = {&core, &automatic, &device};
    if (with_rivals)
        order.push_back(&rival);
    std::map<const Entrant *, std::vector<double>> seconds;
    for (int round = 0; round < rounds; round++) {
        for (const Entrant *entrant : order)
            seconds[entrant].push_back(runner.seconds(*entrant));
        std::reverse(order.begin(), order.end());
    }
    const std::vector<double> &own = seconds[&automatic];
    const auto print_against = [&](const std::string &name, std::vector<double> theirs,
                                   std::optional<double> target) {
        std::transform(theirs.begin(), theirs.end(), own.begin(), theirs.begin(), std::divides<>());
        std::printf("  against %-17s %s\n", name.c_str(), describe_ratios(theirs, target).c_str());
    };
    std::printf("\n%s: %.3f s, with %.0f%% of the iterations on the device\n", contest.app,
                median(own), 100 * median(runner.device_shares));
    const Entrant &single = median(seconds[&core]) < median(seconds[&device]) ? core : device;
    print_against(single.name(), seconds[&single], 0.95);
    if (with_rivals)
        print_against(rival.name(), seconds[&rival], 0.95);
    std::vector<double> together(rounds);
    for (int round = 0; round < rounds; round++)
        together[round] = 1 / (1 / seconds[&core][round] + 1 / seconds[&device][round]);
    if (contest.sum_target)
        print_against("the sum alone", together, contest.sum_target);
}

void compare_all(const Command &command)
{
    std::printf(
        "auto's speed, with no history, over the best single device's, its best rival's and the\n"
        "sum alone: the median of %d fresh rounds, with its 95%% interval. Builds are not timed.\n",
        command.pairs);
    const auto is_chosen = [&](const char *name) {
        return std::count(command.apps.begin(), command.apps.end(), name) > 0;
    };
    for (const Contest &contest : contests)
        if (is_chosen(contest.app))
            compete(contest, command.pairs, is_chosen("rivals"));
}

} // namespace

int main(int argc, char **argv)
{
    Command defaults = {15, {"rivals"}};
    for (const Contest &contest : contests)
        defaults.apps.emplace_back(contest.app);
    return run_command(argc, argv, defaults, compare_all);
}
