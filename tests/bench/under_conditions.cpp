// What a loop keeps of its speed on two ranks, with a trace, at ten times the size and so on.
// Prints the second table of speed.sh, and after it, on stderr, the times. LOOP-COLUMN names a
// cell.
#include "command.hpp"
#include "measure.hpp"
#include "race.hpp"
#include "remote.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <stdexcept>

using namespace bench;

namespace
{

const Loop *const loops[] = {&jacobi_loop, &helmholtz_loop, &himeno_loop, &wave_loop, &kmeans_loop};

const struct {
    const char *name, *title, *target;
} columns[] = {
    {"ranks", "On two ranks", "0.90"},
    {"trace", "With a trace", "0.90"},
    {"summary", "With a summary", "0.90"},
    {"accelerator", "With an unused accelerator", "0.90"},
    {"large", "At ten times the size, against OpenMP", "the loop's"},
    {"cold", "A first run's time", "1.05"},
    {"memory", "Own MB, and at ten times the size", "flat"},
};

using Words = std::vector<std::string>;

struct Launch {
    Words prefix; // of the command
    int processes = 1;
    int scale = 1;
};

// Those that this machine allows.
std::map<std::string, Launch> conditions()
{
    std::map<std::string, Launch> launches = {
        {"trace", {{"env", "YOKE_TRACE=" + (scratch_folder() / "trace.json").string()}}},
        {"summary", {{"env", "YOKE_REPORT=1"}}}};
#ifdef MPIRUN
    launches["ranks"] = {{"env", "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                          MPIRUN, "-np", "2", "--bind-to", "none"},
                         2};
#endif
    if (has_opencl_device())
        launches["accelerator"] = {
            {"env", formatted("YOKE_DEVICES=cpu:%d,opencl:1", worker_count())}};
    return launches;
}

class Row
{
  public:
    Row(const Loop &loop, const Command &command) : loop_(loop), command_(command)
    {
    }

    bool is_wanted() const
    {
        return std::any_of(std::begin(columns), std::end(columns),
                           [this](const auto &column) { return wants(column.name); });
    }

    // Returns the times behind the figures.
    std::string print()
    {
        const std::string compiler = run_usual_size();
        if (wants("cold"))
            run_cold();
        if (wants("large") || wants("memory"))
            run_large(compiler);
        std::printf("| %s |", loop_.title.c_str());
        for (const auto &column : columns)
            std::printf(" %s |", cells_[column.name].c_str());
        std::puts("");
        return details_;
    }

  private:
    bool wants(const std::string &column) const
    {
        return command_.has(loop_.name + "-" + column);
    }

    std::shared_ptr<RemoteWorkload> start(Launch launch) const
    {
        launch.prefix.insert(launch.prefix.end(),
                             {YOKE_SIDE, loop_.name, std::to_string(launch.scale)});
        return std::make_shared<RemoteWorkload>(launch.prefix, launch.processes);
    }

    std::shared_ptr<RemoteWorkload> start_warm(const Launch &launch) const
    {
        fill_cache(loop_, [&] { return start(launch); });
        return start(launch);
    }

    // Returns the compiler of the faster OpenMP.
    std::string run_usual_size()
    {
        Race race(loop_);
        race.add_openmp("OpenMP", loop_.name, {1, {}, {}});
        const auto yoke = start_warm({});
        race.add("Yoke", "", yoke);
        for (const auto &[name, launch] : conditions())
            if (wants(name))
                race.add(name, "", start_warm(launch));
        race.run(command_.pairs);
        megabytes_ = yoke->own_megabytes();
        race.compare_results();
        for (const auto &column : columns)
            if (find_best(race.sides(), column.name) != nullptr) {
                const double kept = median(race.speeds(column.name, "Yoke"));
                cells_[column.name] = figure_cell(formatted("%.2f", kept), kept >= 0.9);
            }
        details_ += loop_.name + ": " + race.describe_times() + "\n";
        speed_ = median(race.speeds("Yoke", "OpenMP"));
        sample_seconds_ = best(race.sides(), "Yoke").typical() * loop_.passes;
        return best(race.sides(), "OpenMP").variant;
    }

    // Whole processes, each with an empty cache folder.
    void run_cold()
    {
        const auto samples = static_cast<int>(std::ceil(2 / sample_seconds_));
        const auto seconds_under = [&](const std::string &setting) {
            const std::filesystem::path cache = scratch_folder() / "empty";
            std::filesystem::remove_all(cache);
            std::filesystem::create_directory(cache);
            return seconds_for([&] {
                const auto yoke = start({{"env", "XDG_CACHE_HOME=" + cache.string(), setting}});
                for (int sample = 0; sample < samples; sample++)
                    yoke->run(loop_.passes);
            });
        };
        Sides sides = {{"cold", "", [&] { return seconds_under("YOKE_COMPILE="); }},
                       {"off", "", [&] { return seconds_under("YOKE_COMPILE=off"); }}};
        take_turns(sides, few_rounds());
        const double time = median(ratios(sides[0], sides[1]));
        cells_["cold"] = figure_cell(formatted("%.2f", time), time <= 1.05);
        details_ += formatted("%s, s a process: cold %.2f, compiling nothing %.2f\n",
                              loop_.name.c_str(), sides[0].typical(), sides[1].typical());
    }

    // With one peer, since each side takes up to 4 GB.
    void run_large(const std::string &compiler)
    {
        if (sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) < (int64_t{14} << 30)) {
            cells_["large"] = cells_["memory"] = "needs 14 GB";
            return;
        }
        Race race(loop_);
        const auto yoke = start_warm({{}, 1, large_scale});
        race.add_openmp("OpenMP", loop_.name, {large_scale, {}, {}}, compiler);
        race.add("Yoke", "", yoke);
        race.run(few_rounds());
        const double megabytes = yoke->own_megabytes();
        race.compare_results();
        const double speed = median(race.speeds("Yoke", "OpenMP"));
        cells_["large"] =
            figure_cell(formatted("%.2f, from %.2f", speed, speed_), speed >= loop_.target);
        cells_["memory"] = figure_cell(formatted("%.0f, %.0f", megabytes_, megabytes),
                                       megabytes <= 1.2 * megabytes_);
        details_ += loop_.name + ", large: " + race.describe_times() + "\n";
    }

    int few_rounds() const
    {
        return (command_.pairs + 2) / 3;
    }

    const Loop &loop_;
    const Command &command_;
    std::map<std::string, std::string> cells_;
    std::string details_;
    double speed_ = 0, sample_seconds_ = 0, megabytes_ = 0; // at the usual size
};

void print_heading()
{
    std::string titles = "| Loop |", rule = "|---|", targets = "| Target |";
    for (const auto &column : columns) {
        titles += formatted(" %s |", column.title);
        rule += "---|";
        targets += formatted(" %s |", column.target);
    }
    std::printf("%s\n%s\n%s\n", titles.c_str(), rule.c_str(), targets.c_str());
}

void print_table(const Command &command)
{
    use_fresh_cache();
    print_heading();
    std::string details, failures;
    for (const Loop *loop : loops)
        try {
            if (Row row(*loop, command); row.is_wanted())
                details += row.print();
        } catch (const std::exception &error) {
            failures += "\n" + loop->name + ": " + error.what();
        }
    std::fprintf(stderr, "\n%s", details.c_str());
    if (!failures.empty())
        throw std::runtime_error(failures);
}

} // namespace

int main(int argc, char **argv)
{
    Command defaults = {9, {}};
    for (const Loop *loop : loops)
        for (const auto &column : columns)
            defaults.apps.push_back(loop->name + "-" + column.name);
    return run_command(argc, argv, defaults, print_table);
}
