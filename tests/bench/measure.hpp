// Timing, and the statistics of paired ratios.
#pragma once

#include "workload.hpp"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace bench
{

// Waits until no thread of this process is spinning, so that one side's idle threads do not run on
// the other's time. Throws if they never stop.
void await_quiet();

double seconds_for(const std::function<void()> &work);
double seconds_to_run(Workload &workload, int passes);

double median(std::vector<double> samples);

// The median, its 95% confidence interval, and whether the median meets `target`.
std::string describe_ratios(std::vector<double> ratios, std::optional<double> target = {});

const char *verdict(bool met);

// Prints a row of a Markdown table, and before the first its heading.
void print_row(const std::string &measure, const std::string &target, const std::string &figure,
               bool met);
// As printf would print it.
std::string formatted(const char *format, ...) __attribute__((format(printf, 1, 2)));

} // namespace bench
