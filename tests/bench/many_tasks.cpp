// Time per task and resident memory over a very long stream of small tasks, on every core.
#include "command.hpp"
#include "measure.hpp"
#include "on_yoke.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <fstream>
#include <numeric>
#include <stdexcept>

using namespace bench;

namespace
{

constexpr int width = 256, short_run = 100000, short_runs_each_side = 5, checkpoints = 10;
constexpr double time_target = 1.2, growth_target_megabytes = 2;

// Every task reads `weights` and none writes it, so a runtime that remembers all readers will grow.
// clang-format off
YK_KERNEL(blend, (i), ((in, uint64_t, weights), (in, uint64_t, u), (out, uint64_t, v)), {
    YK_AT(v, i) = YK_AT(weights, 0) * YK_AT(u, i - 1) + YK_AT(weights, 1) * YK_AT(u, i) +
                  YK_AT(weights, 2) * YK_AT(u, i + 1);
})
// clang-format on

// A 3-point stencil with a task for each element of each sweep.
struct Stencil {
    // One odd weight keeps a sweep invertible, so that an early error is still there at the end.
    std::array<uint64_t, 3> weights = {2, 3, 4};
    std::array<std::array<uint64_t, width + 2>, 2> rows{};

    Stencil()
    {
        std::iota(rows[0].begin(), rows[0].end(), 1);
    }

    void run_serially(int tasks)
    {
        for (int task = 0; task < tasks; task++) {
            const int from = task / width % 2, i = 1 + task % width;
            rows[1 - from][i] =
                std::inner_product(weights.begin(), weights.end(), &rows[from][i - 1], uint64_t{0});
        }
    }
};

template <size_t Length>
yk_array *wrap(const Runtime &runtime, std::array<uint64_t, Length> &values)
{
    yk_array *array = nullptr;
    check(yk_array_wrap(runtime.get(), &array, values.data(), YK_U64, YK_SHAPE(Length)));
    return array;
}

// Returns the seconds per task. `observe` gets the count so far after each tenth, with no wait.
double run_tasks(int tasks, const std::function<void(int)> &observe)
{
    Stencil stencil, expected;
    const Runtime runtime = start_yoke("cpu");
    yk_array *weights = wrap(runtime, stencil.weights);
    yk_array *rows[] = {wrap(runtime, stencil.rows[0]), wrap(runtime, stencil.rows[1])};
    const double seconds = seconds_for([&] {
        int task = 0;
        for (int64_t checkpoint = 1; checkpoint <= checkpoints; checkpoint++) {
            for (; task < tasks * checkpoint / checkpoints; task++) {
                const int from = task / width % 2, i = 1 + task % width;
                check(YK_TASK(runtime.get(), &blend, YK_BOX({i, i + 1}), yk_all(weights),
                              yk_halo(rows[from], 1), yk_own(rows[1 - from])));
            }
            observe(task);
        }
        check(yk_wait(runtime.get()));
    });
    expected.run_serially(tasks);
    if (stencil.rows != expected.rows)
        throw std::runtime_error("wrong result after " + std::to_string(tasks) + " tasks");
    return seconds / tasks;
}

double resident_megabytes()
{
    double total_pages = 0, resident_pages = 0;
    if (!(std::ifstream("/proc/self/statm") >> total_pages >> resident_pages))
        throw std::runtime_error("cannot read the resident memory");
    return resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e6;
}

void add_short_runs(std::vector<double> &per_task)
{
    for (int run = 0; run < short_runs_each_side; run++)
        per_task.push_back(run_tasks(short_run, [](int /*tasks*/) {}));
}

void compare(const Command &command)
{
    std::printf("A stencil of width %d with a task per element, on every core. Each run has a\n"
                "runtime of its own, and its result equals a serial run's.\n\n%12s %12s\n",
                width, "submitted", "resident MB");
    std::vector<double> short_times, resident;
    add_short_runs(short_times);
    const double long_time = run_tasks(command.tasks, [&](int tasks) {
        resident.push_back(resident_megabytes());
        std::printf("%12d %12.2f\n", tasks, resident.back());
    });
    add_short_runs(short_times);

    const double growth = *std::max_element(resident.begin(), resident.end()) - resident.front();
    std::printf("\ngrowth from the first line: %.2f MB  target %.0f %s\n\n", growth,
                growth_target_megabytes, verdict(growth <= growth_target_megabytes));
    const auto [least, most] = std::minmax_element(short_times.begin(), short_times.end());
    std::printf(
        "%12d tasks: %.2f us each, the median of %zu runs before and after (%.2f to %.2f)\n",
        short_run, 1e6 * median(short_times), short_times.size(), 1e6 * *least, 1e6 * *most);
    const double ratio = long_time / median(short_times);
    std::printf("%12d tasks: %.2f us each, %.3f times that  target %.2f %s\n", command.tasks,
                1e6 * long_time, ratio, time_target, verdict(ratio <= time_target));
}

} // namespace

int main(int argc, char **argv)
{
    return run_command(argc, argv, {0, {}, 10000000}, compare);
}
