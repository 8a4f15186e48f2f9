// Peak resident memory on CPU workers, against the arrays' own size.
#include "command.hpp"
#include "measure.hpp"
#include "on_yoke.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <stdexcept>

using namespace bench;

namespace
{

constexpr int passes = 100;
constexpr double allowance_megabytes = 100;

void report_peak(const std::string &app)
{
    const auto yoke = on_yoke(app, "cpu");
    yoke->run(passes);

    rusage usage{};
    if (getrusage(RUSAGE_SELF, &usage) != 0)
        throw std::runtime_error("cannot read the peak resident memory");
    const double peak = static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
    const double arrays = static_cast<double>(yoke->array_bytes()) / 1e6;
    std::printf("%-10s %8.1f %8.1f %8.1f  target %.0f %s\n", app.c_str(), arrays, peak,
                peak - arrays, allowance_megabytes, verdict(peak <= arrays + allowance_megabytes));
}

// A peak never falls, so each app gets a process of its own.
void report_peaks(const Command &command)
{
    std::printf("Peak resident memory over %d passes on every core, in MB.\n\n", passes);
    std::printf("%-10s %8s %8s %8s\n", "app", "arrays", "peak", "excess");
    for (const std::string &app : command.apps) {
        const pid_t child = fork();
        if (child == 0) {
            report_peak(app);
            return;
        }
        int status = 0;
        if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
            throw std::runtime_error("the run of " + app + " failed");
    }
}

} // namespace

int main(int argc, char **argv)
{
    return run_command(argc, argv, {0, {"himeno", "helmholtz"}}, report_peaks);
}
