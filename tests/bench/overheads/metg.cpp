// METG(50%) of Task Bench's stencil (Slaughter et al., SC20). A sample is a whole sweep.
#include "graphs/metg.h"
#include "conditions.hpp"
#include "graphs/taskbench_tasks.h"
#include "measure.hpp"
#include "plain_starpu.hpp"
#include "rows.hpp"
#include "sides.hpp"
#include "stencil.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <thread>

namespace bench
{
namespace
{

constexpr int64_t points_per_worker = 4, most_steps = 1000, most_iterations = 16384;
// Graphs of longer tasks have fewer steps, so that no run takes much over 20 ms.
constexpr int64_t iterations_in_a_column = most_steps * 2048;

constexpr int untimed_runs = 3; // of a repeated graph

// Runs a graph, checks it, and returns its seconds.
using Run = std::function<double(const StencilGraph &graph)>;

StencilGraph graph_for(int64_t iterations)
{
    const int64_t steps = std::min(most_steps, iterations_in_a_column / (iterations + 1));
    return make_stencil(steps, points_per_worker * worker_count(), iterations);
}

class Records
{
  public:
    Records() : whole_(graph_for(0)), memory_(whole_.steps * whole_.width * RECORD_LENGTH)
    {
        whole_.records = memory_.data();
    }

    const StencilGraph &whole() const
    {
        return whole_;
    }

    double time(StencilGraph graph, const std::function<void(const StencilGraph &)> &work) const
    {
        graph.records = whole_.records;
        erase_records(graph);
        const double seconds = seconds_for([&] { work(graph); });
        check_records(graph);
        return seconds;
    }

  private:
    StencilGraph whole_;
    std::vector<double> memory_;
};

// The rate of all cores together on long tasks, with no runtime. It is found anew before each side
// starts its threads, since the speed of a shared machine drifts.
double peak_rate;

double find_peak_rate()
{
    std::vector<double> rates(worker_count());
    std::vector<std::thread> threads;
    threads.reserve(rates.size());
    for (double &rate : rates)
        threads.emplace_back([&rate] {
            const Records records;
            const StencilGraph graph = make_stencil(16, records.whole().width, most_iterations);
            std::vector<double> seconds(9);
            for (double &each : seconds)
                each = records.time(graph, run_serially);
            rate = flop_of(graph) / median(seconds);
        });
    for (std::thread &thread : threads)
        thread.join();
    return std::accumulate(rates.begin(), rates.end(), 0.0);
}

// In microseconds. A side that never reaches half the peak is given its longest tasks' granularity.
double sweep(const Run &run)
{
    run(graph_for(0));
    std::vector<metg_point> points;
    int points_below_half = 0;
    for (int64_t iterations = most_iterations; iterations > 0 && points_below_half < 2;
         iterations /= 2) {
        const StencilGraph graph = graph_for(iterations);
        const double seconds = run(graph), tasks = static_cast<double>(graph.steps * graph.width);
        points.push_back({iterations, seconds * worker_count() / tasks, flop_of(graph) / seconds});
        points_below_half = points.back().flop_rate < peak_rate / 2 ? points_below_half + 1 : 0;
    }
    const double metg = metg_find(points.data(), static_cast<int>(points.size()), peak_rate);
    if (!std::isnan(metg))
        return 1e6 * metg;
    std::fputs(
        "A sweep never reached half the peak, so its METG is too low. Is the machine busy?\n",
        stderr);
    return 1e6 * points.front().granularity;
}

pattern pattern_of(const StencilGraph &graph)
{
    return {PATTERN_STENCIL, graph.steps, graph.width, 3, 3};
}

yk_array *wrap(yk_runtime *runtime, const Records &records)
{
    const StencilGraph &whole = records.whole();
    yk_array *array = nullptr;
    check(yk_array_wrap(runtime, &array, whole.records, YK_F64,
                        YK_SHAPE(whole.steps, whole.width, RECORD_LENGTH)));
    return array;
}

// A graph that is not to repeat gets a new array each time, so that Yoke cannot know it again.
double sample_yoke(Condition condition, bool repeats)
{
    const Records records;
    const Runtime runtime = start_under(condition, "cpu");
    yk_array *array = wrap(runtime.get(), records);
    const auto submit = [&](const StencilGraph &graph) {
        const pattern tasks = pattern_of(graph);
        check(taskbench_submit(runtime.get(), &tasks, graph.iterations, array));
        check(yk_wait(runtime.get()));
    };
    return sweep([&](const StencilGraph &graph) {
        if (!repeats) {
            check(yk_array_destroy(array));
            array = wrap(runtime.get(), records);
        }
        for (int run = 0; repeats && run < untimed_runs; run++)
            submit(graph);
        return records.time(graph, submit);
    });
}

double sample_starpu(const char *policy)
{
    const Records records;
    PlainStarpu starpu(policy, worker_count());
    starpu.register_records(records.whole());
    return sweep([&](const StencilGraph &graph) {
        return records.time(graph, [&](const StencilGraph &placed) { starpu.run_stencil(placed); });
    });
}

void add_openmp_sides(Sides &sides)
{
    add_peer_sides(sides, false, [=](const PeerModule &module) {
        const Records records;
        auto *tasks = module.function<StencilTasks>("peer_stencil_tasks");
        return sweep([&](const StencilGraph &graph) { return records.time(graph, tasks); });
    });
}

std::string describe(const Side &side)
{
    return formatted("; %s %.2f µs", side.name().c_str(), side.typical());
}

void compare(Sides &sides, int rounds, const char *measure, double of_starpu_at_most)
{
    add_openmp_sides(sides);
    for (const char *policy : PlainStarpu::policies)
        sides.push_back({"StarPU", policy, [=] { return sample_starpu(policy); }});
    for (Side &side : sides)
        side.sample = [sample = side.sample] {
            peak_rate = find_peak_rate();
            return sample();
        };
    take_turns(sides, rounds);

    const Side &yoke = sides[0], &starpu = best(sides, "StarPU"), &openmp = best(sides, "OpenMP");
    const auto of_starpu = ratios(yoke, starpu), of_openmp = ratios(yoke, openmp);
    print_row(measure, formatted("at most %g of plain StarPU's", of_starpu_at_most),
              describe_ratios(of_starpu) + " of StarPU's, " + describe_ratios(of_openmp) +
                  " of OpenMP's" + describe(yoke) + describe(starpu) + describe(openmp),
              median(of_starpu) <= of_starpu_at_most);
}

} // namespace

void metg_row(int rounds)
{
    Sides sides = {{"Yoke", "", [=] { return sample_yoke(Condition::plain, false); }}};
    compare(sides, rounds, "METG(50%) of a stencil graph that runs once", 0.5);
}

void repeated_metg_row(int rounds)
{
    Sides sides = yoke_sides([=](Condition condition) { return sample_yoke(condition, true); });
    compare(sides, rounds, "METG(50%) of a repeated stencil graph", 0.25);
    print_conditions_row(sides);
}

} // namespace bench
