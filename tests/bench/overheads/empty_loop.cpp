// A loop with one iteration for each worker and next to nothing in it, and the wait for its end.
#include "conditions.hpp"
#include "measure.hpp"
#include "plain_starpu.hpp"
#include "rows.hpp"
#include "sides.hpp"

#include <stdexcept>

namespace bench
{
namespace
{

using Counters = std::vector<Counter>;

YK_KERNEL(count, (i), ((inout, int64_t, counters)), { YK_AT(counters, i, 0) += 1; })

// The mean and not the median, since a program pays for the slow repeats too.
template <class Loop> double microseconds_for(const Counters &counters, Loop loop)
{
    int64_t repeats = 0;
    const std::function<void()> counted = [&] {
        loop();
        repeats++;
    };
    seconds_each(0.01, counted);
    const double seconds = seconds_each(0.04, counted);
    for (const Counter &counter : counters)
        if (counter.words[0] != repeats)
            throw std::runtime_error("an iteration of the empty loop was lost or repeated");
    return 1e6 * seconds;
}

void require_every_worker(const yk_runtime *runtime)
{
    for (int device = 0; device < yk_device_count(runtime); device++)
        if (yk_device_usage(runtime, device)->iterations == 0)
            throw std::runtime_error("a worker had no part in the empty loop");
}

double sample_yoke(Condition condition, const std::string &scheduler)
{
    const int workers = worker_count();
    Counters counters(workers);
    yk_config config = YK_CONFIG_INIT;
    config.scheduler = scheduler.c_str();
    const Runtime runtime = start_under(condition, "cpu", config);
    yk_array *array = nullptr;
    check(yk_array_wrap(runtime.get(), &array, counters.data(), YK_I64,
                        YK_SHAPE(workers, Counter::length)));
    const double microseconds = microseconds_for(counters, [&] {
        check(YK_FOR(runtime.get(), &count, YK_BOX({0, workers}), yk_own(array)));
        check(yk_wait(runtime.get()));
    });
    if (scheduler == "static")
        require_every_worker(runtime.get());
    return microseconds;
}

double sample_starpu(const char *policy, bool caller_works)
{
    Counters counters(worker_count());
    PlainStarpu starpu(policy, worker_count(), caller_works);
    return microseconds_for(counters, [&] { starpu.fork_join(counters.data()); });
}

double sample_peer(const PeerModule &module)
{
    const int workers = worker_count();
    Counters counters(workers);
    auto *loop = module.function<EmptyLoop>("peer_empty_loop");
    return microseconds_for(counters, [&] { loop(counters.data(), workers); });
}

} // namespace

void empty_loop_row(int rounds)
{
    const std::string measure = formatted("Empty loop plus wait, %d workers", worker_count());
    const char *const with_caller = "StarPU with the caller bound as a worker";
    // `auto` keeps such a loop on one core. Only `static` makes every worker take part.
    const char *const on_all = "Yoke under `static`";
    Sides sides = yoke_sides([](Condition condition) { return sample_yoke(condition, "auto"); });
    sides.push_back({on_all, "", [] { return sample_yoke(Condition::plain, "static"); }});
    sides.push_back({with_caller, "", [] { return sample_starpu("lws", true); }});
    add_peer_sides(sides, true, sample_peer);
    for (const char *policy : PlainStarpu::policies)
        sides.push_back({"StarPU", policy, [=] { return sample_starpu(policy, false); }});
    take_turns(sides, rounds);

    const auto of_openmp = ratios(best(sides, "Yoke"), best(sides, "OpenMP"));
    const auto of_starpu = ratios(best(sides, "Yoke"), best(sides, "StarPU"));
    std::string figure = describe_ratios(of_openmp) + " of OpenMP's, " +
                         describe_ratios(of_starpu) + " of StarPU's; under `static` " +
                         describe_ratios(ratios(best(sides, on_all), best(sides, "OpenMP"))) +
                         " of OpenMP's";
    for (const char *family : {"Yoke", on_all, "OpenMP", "oneTBB", "StarPU", with_caller})
        if (const Side *side = find_best(sides, family))
            figure += formatted("; %s %.2f µs", side->name().c_str(), side->typical());
    print_row(measure, "at most twice OpenMP's, and a quarter of plain StarPU's", figure,
              median(of_openmp) <= 2 && median(of_starpu) <= 0.25);
    print_conditions_row(sides);
}

} // namespace bench
