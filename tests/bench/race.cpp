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

void Race::run(int rounds)
{
    take_turns(sides_, 1);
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

// The first sample mostly compiles. The others let Yoke time its variants and tiles.
void fill_cache(const Loop &loop, const std::function<std::shared_ptr<Workload>()> &make)
{
    const bool is_default = std::getenv("YOKE_COMPILE") == nullptr;
    if (is_default)
        setenv("YOKE_COMPILE", "wait", 1);
    const std::shared_ptr<Workload> workload = make();
    if (is_default)
        unsetenv("YOKE_COMPILE");
    workload->run(loop.passes);
    double seconds = 0;
    for (int sample = 0; sample < 3 || seconds < 1; sample++)
        seconds += seconds_to_run(*workload, loop.passes);
}

std::string figure_cell(const std::string &figure, bool met)
{
    return met ? figure : "**" + figure + "**";
}

} // namespace bench
