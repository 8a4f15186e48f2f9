#include "measure.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <ctime>
#include <iomanip>
#include <sstream>
#include <stdexcept>
#include <thread>
#include <utility>

namespace bench
{

void await_quiet()
{
    // Longer than a scheduler tick, at which the kernel accounts for other threads' time.
    constexpr std::chrono::duration<double> window(0.012);
    for (int attempt = 0; attempt < 500; attempt++) {
        const std::clock_t before = std::clock();
        std::this_thread::sleep_for(window);
        const double busy = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
        if (busy < 0.05 * window.count())
            return;
    }
    throw std::runtime_error("idle threads keep spinning; is OMP_WAIT_POLICY set to active?");
}

double seconds_for(const std::function<void()> &work)
{
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double seconds_to_run(Workload &workload, int passes)
{
    return seconds_for([&] { workload.run(passes); });
}

double median(std::vector<double> samples)
{
    std::sort(samples.begin(), samples.end());
    return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

// The number of samples below the true median is binomial, whatever their distribution. So the
// median lies between the r-th smallest and the r-th largest unless fewer than r fall on one side.
// This is the largest r that leaves at most 5% for that, or 0 if there are too few samples.
static size_t interval_rank(size_t count)
{
    const auto n = static_cast<double>(count);
    double tail = 0;
    for (size_t rank = 0;; rank++) {
        const auto r = static_cast<double>(rank);
        tail += std::exp(std::lgamma(n + 1) - std::lgamma(r + 1) - std::lgamma(n - r + 1) -
                         n * std::log(2));
        if (tail > 0.025)
            return rank;
    }
}

std::string describe_ratios(std::vector<double> ratios, std::optional<double> target)
{
    std::sort(ratios.begin(), ratios.end());
    std::ostringstream text;
    text << std::fixed << std::setprecision(3) << median(ratios);
    if (const size_t rank = interval_rank(ratios.size()); rank > 0)
        text << " (" << ratios[rank - 1] << " to " << ratios[ratios.size() - rank] << ")";
    else
        text << " (too few samples for an interval)";
    if (target)
        text << std::setprecision(2) << "  target " << *target << ' '
             << verdict(median(ratios) >= *target);
    return text.str();
}

const char *verdict(bool met)
{
    return met ? "met" : "MISSED";
}

void print_row(const std::string &measure, const std::string &target, const std::string &figure,
               bool met)
{
    static bool has_heading = false;
    if (!std::exchange(has_heading, true))
        std::puts("| Measure | Target | Figure | |\n|---|---|---|---|");
    std::printf("| %s | %s | %s | %s |\n", measure.c_str(), target.c_str(), figure.c_str(),
                met ? "met" : "**missed**");
}

std::string formatted(const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return text;
}

} // namespace bench
