#include "race.hpp"

#include "measure.hpp"
#include "peers/peers.hpp"

#include <cstdlib>
#include <stdexcept>
#include <utility>

namespace bench
{

Race::Race(Loop loop) : loop_(std::move(loop))
{
}

void Race::add(const std::string &family, const std::string &variant,
               std::shared_ptr<Workload> workload, const PeerModule *module)
{
    const auto sample = [&work = *workload, module, passes = loop_.passes] {
        double seconds = 0;
        const auto run = [&] { seconds = seconds_to_run(work, passes); };
        if (module != nullptr)
            module->with_team(run);
        else
            run();
        return seconds / passes;
    };
    sides_.push_back({family, variant, sample});
    workloads_.push_back(std::move(workload));
}

void Race::add_openmp(const std::string &family, const std::string &name, const Problem &problem,
                      const std::string &compiler)
{
    static const std::vector<PeerModule> modules = PeerModule::load("loop_peers");
    for (const PeerModule &module : modules) {
        if (!compiler.empty() && module.name() != compiler)
            continue;
        MakePeer *make = module.function<MakePeer>(("peer_" + name).c_str());
        std::shared_ptr<Workload> workload;
        module.with_team([&] { workload.reset(make(problem)); });
        add(family, module.name(), workload, &module);
    }
}

void Race::run(int rounds, int untimed)
{
    take_turns(sides_, untimed);
    for (Side &side : sides_)
        side.figures.clear();
    take_turns(sides_, rounds);
}

void Race::compare_results() const
{
    const Result expected = workloads_.front()->result();
    for (size_t index = 1; index < sides_.size(); index++)
        try {
            require_agreement(workloads_[index]->result(), expected, loop_.tolerance);
        } catch (const std::exception &error) {
            throw std::runtime_error(sides_[index].name() + " against " + sides_.front().name() +
                                     ": " + error.what());
        }
}

std::vector<double> Race::speeds(const std::string &family, const std::string &other) const
{
    return ratios(best(sides_, other), best(sides_, family));
}

std::string Race::describe_times() const
{
    std::string text = "ms a pass:";
    for (const Side &side : sides_)
        text += formatted("%s %s %.4g", &side == &sides_.front() ? "" : ",", side.name().c_str(),
                          1e3 * side.typical());
    return text;
}

namespace
{

struct ScratchFolder {
    ScratchFolder()
    {
        std::string name = std::filesystem::temp_directory_path() / "yoke-bench-XXXXXX";
        if (mkdtemp(name.data()) == nullptr)
            throw std::runtime_error("cannot make " + name);
        path = name;
    }

    ~ScratchFolder()
    {
        std::error_code ignored;
        std::filesystem::remove_all(path, ignored);
    }

    std::filesystem::path path;
};

} // namespace

const std::filesystem::path &scratch_folder()
{
    static const ScratchFolder folder;
    return folder.path;
}

void use_fresh_cache()
{
    unsetenv("YOKE_HISTORY");
    setenv("XDG_CACHE_HOME", scratch_folder().c_str(), 1);
}

static ptrdiff_t cached_kernels()
{
    std::error_code absent;
    return std::distance(
        std::filesystem::directory_iterator(scratch_folder() / "yoke" / "kernels", absent), {});
}

void fill_cache(const Loop &loop, const std::function<std::shared_ptr<Workload>()> &make)
{
    const bool is_default = std::getenv("YOKE_COMPILE") == nullptr;
    if (is_default)
        setenv("YOKE_COMPILE", "wait", 1);
    const std::shared_ptr<Workload> workload = make();
    if (is_default)
        unsetenv("YOKE_COMPILE");
    constexpr double most_seconds = 15;
    double seconds = 0, last_compiled = 0;
    for (int sample = 0; seconds < most_seconds && (sample < 3 || seconds < last_compiled + 1);
         sample++) {
        const ptrdiff_t before = cached_kernels();
        seconds += seconds_to_run(*workload, loop.passes);
        if (cached_kernels() != before)
            last_compiled = seconds;
    }
}

std::string figure_cell(const std::string &figure, bool met)
{
    return met ? figure : "**" + figure + "**";
}

} // namespace bench
