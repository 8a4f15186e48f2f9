// The command line that the benchmarks share: [--pairs N] [--tasks N] [APP]..., or --list
#pragma once

#include <string>
#include <vector>

namespace bench
{

struct Command {
    int pairs; // 0 for a benchmark that has no use for pairs
    std::vector<std::string> apps;
    int tasks = 0; // 0 for a benchmark of a fixed size

    bool has(const std::string &app) const;
};

// Runs `benchmark` on `defaults` as the arguments change them; apps are chosen among the default
// ones, which --list prints. Returns the exit code: 1 if it throws, and 2 for bad usage.
int run_command(int argc, char **argv, const Command &defaults, void (*benchmark)(const Command &));

} // namespace bench
