// The schedulers' decisions on made-up timings.
#include "builtin.h"
#include "support/catch.hpp"
#include "support/machine.hpp"

#include <cmath>
#include <cstdlib>

namespace
{

using Counts = std::vector<int64_t>;

// One loop under one scheduler, whose workers take `times` for an iteration.
class Trial
{
  public:
    Trial(const yk_scheduler &scheduler, int cores, const std::vector<int> &accelerator_lanes,
          int64_t iterations = 1000)
        : scheduler_(scheduler), machine_(test::made_up_machine(cores, accelerator_lanes)),
          iterations_(iterations),
          state_(scheduler.state_size + machine_->device_count * scheduler.worker_state_size)
    {
        for (int device = 0; device < machine_->device_count; device++)
            workers_.push_back(&machine_->devices[device].info);
        loop.worker_count = machine_->device_count;
        loop.workers = workers_.data();
        loop.cpu_lanes = machine_->cpu_lanes;
        loop.host_allowed = cores > 0;
        loop.ratio = -1;
        loop.div = 10;
        times.assign(workers_.size(), 1);
    }

    // Gives each worker's iterations. A chunk on the host takes the first core's time.
    Counts pass()
    {
        rounds.clear();
        awaited = 0;
        on_host = 0;
        Counts total(workers_.size());
        for (int64_t done = 0; done < iterations_;) {
            yk_round round = {YK_BOX({done, iterations_}),
                              0,
                              passes_,
                              int(rounds.size()),
                              false,
                              nullptr,
                              0,
                              0,
                              false};
            REQUIRE(scheduler_.split(state_.data(), &loop, &round) == YK_OK);
            std::vector<yk_timing> timings;
            rounds.emplace_back(workers_.size());
            for (const yk_chunk &chunk :
                 std::vector<yk_chunk>(round.chunks, round.chunks + round.chunk_count)) {
                const int64_t count = yk_box_volume(&chunk.box);
                const bool accelerated = workers_[chunk.worker]->kind != YK_CPU && !chunk.on_host;
                timings.emplace_back().chunk = chunk;
                timings.back().seconds = double(count) * times[chunk.on_host ? 0 : chunk.worker] +
                                         (accelerated ? launch : 0);
                total[chunk.worker] += rounds.back()[chunk.worker] = count;
                on_host += chunk.on_host ? count : 0;
                done += count;
            }
            std::free(round.chunks);
            awaited += round.await_timings;
            if (scheduler_.observe != nullptr)
                scheduler_.observe(state_.data(), &loop, timings.data(), int(timings.size()));
        }
        passes_++;
        return total;
    }

    Counts after(int passes)
    {
        while (passes-- > 0)
            pass();
        return pass();
    }

    yk_loop_info loop = {};
    std::vector<double> times;
    double launch = 0;
    std::vector<Counts> rounds; // these three are of the last pass
    int awaited = 0;
    int64_t on_host = 0;

  private:
    const yk_scheduler &scheduler_;
    std::unique_ptr<yk_machine> machine_;
    std::vector<const yk_device_info *> workers_;
    int64_t iterations_, passes_ = 0;
    std::vector<int64_t> state_;
};

} // namespace

TEST_CASE("static takes the user's ratio, whatever the timings")
{
    Trial trial(yk_sched_static, 2, {448, 224});
    trial.times = {1, 9, 3, 50};
    trial.loop.ratio = 0.4;
    CHECK(trial.after(3) == Counts{200, 200, 400, 200});
    trial.loop.ratio = 1;
    CHECK(trial.pass() == Counts{500, 500, 0, 0});
    trial.loop.ratio = 0;
    CHECK(trial.pass() == Counts{0, 0, 667, 333});
}

TEST_CASE("the default ratio is the paper's, clamped for a narrow device")
{
    // p = 8 / 80 for the accelerator and 0.9 for a core, so it is as fast as nine cores.
    CHECK(Trial(yk_sched_static, 1, {80}).pass() == Counts{100, 900});
    CHECK(Trial(yk_sched_static, 1, {8}).pass() == Counts{500, 500});
    CHECK(Trial(yk_sched_static, 1, {1}).pass() == Counts{500, 500});
    CHECK(Trial(yk_sched_static, 4, {}).pass() == Counts{250, 250, 250, 250});
}

TEST_CASE("leftovers go to the fastest workers")
{
    const double shares[] = {0.19, 0.42, 0.39, 0};
    Counts counts(4);
    yk_shares_round(4, shares, 10, counts.data());
    CHECK(counts == Counts{1, 5, 4, 0});
}

TEST_CASE("a rate is a weighted average of five samples at most")
{
    yk_rate rate = {};
    for (const double sample : {1000.0, 10.0, 11.0, 12.0, 13.0, 14.0})
        REQUIRE(yk_rate_record(&rate, sample));
    CHECK(yk_rate_average(&rate) == Approx((5 * 14 + 4 * 13 + 3 * 12 + 2 * 11 + 10) / 15.0));
}

TEST_CASE("lp starts as static, then balances, and soon stops waiting for timings")
{
    Trial trial(yk_sched_lp, 2, {16});
    trial.times = {4, 8, 1.6};
    trial.loop.ratio = 0.6;
    CHECK(trial.pass() == Counts{300, 300, 400});
    CHECK(trial.awaited == 1);
    CHECK(trial.pass() == Counts{250, 125, 625});
    CHECK(trial.pass() == Counts{250, 125, 625});
    CHECK(trial.awaited == 0);
    trial.times = {8, 4, 1.6};
    CHECK(trial.after(5) == Counts{125, 250, 625});
}

TEST_CASE("lp-quick trains on one part of the first pass only")
{
    Trial trial(yk_sched_lp_quick, 1, {8});
    trial.times = {2, 1};
    trial.pass();
    CHECK(trial.rounds == std::vector<Counts>{{50, 50}, {300, 600}});
    trial.pass();
    CHECK(trial.rounds == std::vector<Counts>{{333, 667}});
}

TEST_CASE("lp-split rebalances each part of every pass")
{
    Trial trial(yk_sched_lp_split, 1, {8}, 1200);
    trial.times = {2, 1};
    trial.loop.div = 4;
    trial.pass();
    CHECK(trial.rounds == std::vector<Counts>{{150, 150}, {100, 200}, {100, 200}, {100, 200}});
    trial.pass();
    CHECK(trial.rounds == std::vector<Counts>(4, {100, 200}));
}

TEST_CASE("an accelerator that loses twice in a row gives its worker to the CPU")
{
    Trial trial(yk_sched_lp, 2, {8}, 900);
    SECTION("slower than every core")
    {
        trial.times = {1, 1, 3};
        trial.after(1);
        CHECK(trial.on_host == 0);
        CHECK(trial.pass() == Counts{300, 300, 300});
        CHECK(trial.on_host == 300);
        // It is tried again ever more seldom, with a share that holds nobody up.
        int tries = 0;
        for (int pass = 0; pass < 1000; pass++) {
            const Counts counts = trial.pass();
            tries += trial.on_host == 0;
            REQUIRE(counts[2] == (trial.on_host == 0 ? 128 : 300));
        }
        CHECK(tries == 2 * 6);
    }
    SECTION("and takes it back once it is fast again")
    {
        trial.times = {1, 1, 3};
        trial.after(2);
        trial.times = {1, 1, 0.5};
        CHECK(trial.after(12) == Counts{225, 225, 450});
    }
    SECTION("but not if it beats the slowest core")
    {
        trial.times = {1, 4, 3};
        trial.after(10);
        CHECK(trial.on_host == 0);
    }
    SECTION("nor if it loses every other pass")
    {
        for (int pass = 0; pass < 10; pass++) {
            trial.times[2] = pass % 2 ? 1 : 1.5;
            trial.pass();
        }
        CHECK(trial.on_host == 0);
    }
}

TEST_CASE("one bad timing starves nobody")
{
    const double bad = GENERATE(0.0, -1.0, 1e-12, 500.0, 1e12, double(NAN), double(INFINITY));
    const int when = GENERATE(0, 1, 2, 8), victim = GENERATE(0, 1);
    CAPTURE(bad, when, victim);
    Trial trial(yk_sched_lp, 1, {8}, 1000000);
    // A launch costs as much as a thousand iterations, so a starved device looks slow.
    trial.launch = 1000;
    for (int pass = 0; pass < when + 8; pass++) {
        trial.times[victim] = pass == when ? bad : 1;
        const Counts counts = trial.pass();
        CHECK(std::min(counts[0], counts[1]) > (when < 3 ? 5000 : 400000));
    }
    CHECK(double(trial.pass()[1]) == Approx(500000).epsilon(0.01));
    CHECK(trial.on_host == 0);
}

TEST_CASE("a worker whose first guess is nothing still gets timed")
{
    Trial trial(yk_sched_lp, 1, {8}, 20);
    trial.loop.ratio = 1;
    CHECK(trial.pass() == Counts{19, 1});
    CHECK(trial.pass() == Counts{10, 10});
}
