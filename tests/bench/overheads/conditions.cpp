#include "conditions.hpp"

#include "measure.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

namespace bench
{
namespace
{

const std::pair<Condition, const char *> conditions[] = {
    {Condition::plain, "Yoke"},
    {Condition::trace, "with a trace"},
    {Condition::summary, "with a summary"},
    {Condition::unused_accelerator, "with an unused accelerator"}};

std::string trace_path()
{
    return std::filesystem::temp_directory_path() / formatted("yoke-bench-%d.prv", getpid());
}

// Leaves neither a summary on the terminal nor a trace on the disk.
yk_status stop_quietly(yk_runtime *runtime)
{
    const int terminal = dup(STDERR_FILENO), nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDERR_FILENO);
    const yk_status status = yk_shutdown(runtime);
    dup2(terminal, STDERR_FILENO);
    close(terminal);
    close(nowhere);
    for (const char *extension : {".prv", ".pcf", ".row"})
        std::filesystem::remove(std::filesystem::path(trace_path()).replace_extension(extension));
    return status;
}

} // namespace

Runtime start_under(Condition condition, const std::string &devices, yk_config config)
{
    const std::string trace = trace_path();
    const std::string all = condition == Condition::unused_accelerator
                                ? formatted("cpu:%d,opencl:1", worker_count())
                                : devices;
    config.devices = all.c_str();
    config.trace = condition == Condition::trace ? trace.c_str() : nullptr;
    config.report = condition == Condition::summary;
    yk_runtime *runtime = nullptr;
    check(yk_init(&runtime, &config));
    return {runtime, stop_quietly};
}

Sides yoke_sides(const std::function<double(Condition)> &sample, bool with_accelerator)
{
    Sides sides;
    for (const auto &each : conditions)
        if (each.first != Condition::unused_accelerator ||
            (with_accelerator && has_opencl_device()))
            sides.push_back({each.second, "", [=] { return sample(each.first); }});
    return sides;
}

void print_conditions_row(const Sides &sides, const std::string &measure)
{
    std::string figure;
    bool met = true;
    for (const auto &[condition, name] : conditions) {
        const Side *side = find_best(sides, name);
        if (condition == Condition::plain || side == nullptr)
            continue;
        const std::vector<double> kept = ratios(sides[0], *side);
        figure += (figure.empty() ? "" : "; ") + describe_ratios(kept) + " " + name;
        met = met && median(kept) >= 0.9;
    }
    print_row(measure, "keeps 0.9 of its speed", figure, met);
}

} // namespace bench
