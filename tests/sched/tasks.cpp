// The task policies' decisions on made-up timings.
#include "builtin.h"
#include "ratios.h"
#include "support/catch.hpp"
#include "support/machine.hpp"
#include "support/random.hpp"
#include "weights.h"

#include <glpk.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <numeric>
#include <thread>

namespace
{

using Counts = std::vector<int>;
using Task = yk_ready_task;

struct Kind : yk_task_kind {
    uint64_t allowed[YK_MAX_WORKERS / 64];
    std::vector<double> seconds; // on each worker
    Counts ran;
};

// One policy on a made-up machine, with the test in the runtime's place.
class Pool
{
  public:
    Pool(const yk_scheduler &scheduler, int cores, int accelerators)
        : policy_(*scheduler.tasks),
          machine_(test::made_up_machine(cores, std::vector<int>(accelerators, 64))),
          state_(policy_.state_size + machine_->device_count * policy_.worker_state_size),
          held_(machine_->device_count), finish_(machine_->device_count)
    {
        for (int device = 0; device < machine_->device_count; device++)
            workers_.push_back(&machine_->devices[device].info);
        pool = {machine_->device_count, workers_.data(), 0, INFINITY};
    }

    ~Pool()
    {
        if (policy_.finish != nullptr)
            policy_.finish(state_.data());
    }

    // A negative time bars that worker.
    Kind &kind(const std::vector<double> &seconds)
    {
        Kind &made = kinds_.emplace_back(
            Kind{{"made up", 3 * int(kinds_.size()), 0}, {}, seconds, Counts(seconds.size())});
        for (size_t worker = 0; worker < seconds.size(); worker++)
            made.allowed[worker / 64] |= uint64_t{seconds[worker] >= 0} << worker % 64;
        return made;
    }

    Task *submit(Kind &kind)
    {
        kind.pending++;
        return &tasks_.emplace_back(
            Task{&kind, "", 0, -1, -1, -1, kind.allowed, nullptr, nullptr, 0});
    }

    Task *ready(Task *task)
    {
        policy_.ready(state_.data(), &pool, task);
        return task;
    }

    Task *add(Kind &kind, int Task::*member = &Task::priority, int value = 0)
    {
        Task *task = submit(kind);
        task->*member = value;
        return ready(task);
    }

    void add_many(Kind &kind, int count, int Task::*member = &Task::priority, int value = 0)
    {
        while (count-- > 0)
            add(kind, member, value);
    }

    Task *next(int worker)
    {
        Task *task = policy_.next(state_.data(), &pool, worker);
        if (task == nullptr)
            return nullptr;
        if (!yk_task_allows(task, worker))
            FAIL("worker " << worker << " got a task that does not allow it");
        if (held_[worker].empty())
            finish_[worker] = pool.now + kind_of(task).seconds[worker];
        held_[worker].push_back(task);
        return task;
    }

    // Completes the worker's oldest task.
    Task *done(int worker, double seconds = 1)
    {
        Task *task = held_[worker].front();
        held_[worker].pop_front();
        if (!held_[worker].empty())
            finish_[worker] = pool.now + kind_of(held_[worker].front()).seconds[worker];
        kind_of(task).pending--;
        kind_of(task).ran[worker]++;
        policy_.done(state_.data(), &pool, task, worker, seconds);
        return task;
    }

    // Each worker with room asks once, and an accelerator then asks ahead.
    void ask(int first = 0)
    {
        for (int step = 0; step < pool.worker_count; step++) {
            const int worker = (first + step) % pool.worker_count;
            const size_t room = workers_[worker]->kind == YK_CPU ? 1 : 2;
            while (held_[worker].size() < room && next(worker) != nullptr)
                continue;
        }
    }

    // Moves the clock to the next completion, and gives its worker, or -1 if all are idle.
    int advance()
    {
        int first = -1;
        for (int worker = 0; worker < pool.worker_count; worker++)
            if (!held_[worker].empty() && (first < 0 || finish_[worker] < finish_[first]))
                first = worker;
        if (first >= 0)
            pool.now = finish_[first];
        return first;
    }

    // Runs everything that is ready, and gives the time that it took.
    double run()
    {
        const double start = pool.now;
        for (Kind &kind : kinds_)
            kind.ran.assign(kind.ran.size(), 0);
        ask();
        for (int worker = advance(); worker >= 0; worker = advance()) {
            const double seconds = kind_of(running(worker)).seconds[worker];
            done(worker, misreport(worker, seconds));
            ask();
        }
        for (const Kind &kind : kinds_)
            REQUIRE(kind.pending == 0);
        return pool.now - start;
    }

    // Hands out all that the policy will, without completing any.
    Counts drain()
    {
        Counts counts(workers_.size());
        for (int worker = 0; worker < pool.worker_count; worker++)
            while (next(worker) != nullptr)
                counts[worker]++;
        return counts;
    }

    Task *running(int worker) const
    {
        return held_[worker].front();
    }

    size_t place_of(const Task *task) const
    {
        const auto same = [task](const Task &other) { return &other == task; };
        return std::find_if(tasks_.begin(), tasks_.end(), same) - tasks_.begin();
    }

    yk_pool pool = {};
    std::function<double(int, double)> misreport = [](int, double seconds) { return seconds; };

  private:
    Kind &kind_of(const Task *task)
    {
        return kinds_[task->kind->index / 3];
    }

    const yk_task_policy &policy_;
    std::unique_ptr<yk_machine> machine_;
    std::vector<const yk_device_info *> workers_;
    std::vector<char> state_;
    std::deque<Kind> kinds_;
    std::deque<Task> tasks_;
    std::vector<std::deque<Task *>> held_;
    std::vector<double> finish_;
};

// Fills each worker's history with its weight.
void warm_up(Pool &pool, const std::vector<double> &weights)
{
    for (size_t worker = 0; worker < weights.size(); worker++) {
        std::vector<double> only(weights.size(), -1);
        only[worker] = weights[worker];
        Kind &kind = pool.kind(only);
        for (int task = 0; task < YK_WINDOW_DEPTH; task++) {
            pool.add(kind);
            pool.run();
        }
    }
}

} // namespace

// ---- The queue ----

TEST_CASE("a task queue is a stable sort by priority")
{
    test::Random random(1);
    const uint64_t masks[] = {1, 2, 3};
    std::deque<Task> tasks;
    std::vector<Task *> model;
    yk_task_queue queue = {};
    for (int step = 0; step < 3000; step++) {
        if (random.below(5) < 3) {
            Task &task = tasks.emplace_back();
            task.priority = random.below(5) - 2;
            task.workers = &masks[random.below(3)];
            yk_task_queue_push(&queue, &task);
            model.push_back(&task);
            std::stable_sort(model.begin(), model.end(),
                             [](Task *a, Task *b) { return a->priority > b->priority; });
        } else if (!model.empty() && random.one_in(2)) {
            const auto victim = model.begin() + random.below(int(model.size()));
            yk_task_queue_remove(&queue, *victim);
            model.erase(victim);
        } else {
            const int worker = random.below(2);
            const auto first = std::find_if(model.begin(), model.end(), [=](Task *task) {
                return yk_task_allows(task, worker);
            });
            REQUIRE(yk_task_queue_take(&queue, worker) ==
                    (first == model.end() ? nullptr : *first));
            if (first != model.end())
                model.erase(first);
        }
        std::vector<Task *> backwards;
        for (Task *task = queue.last; task != nullptr; task = task->previous)
            backwards.push_back(task);
        REQUIRE(std::equal(model.rbegin(), model.rend(), backwards.begin(), backwards.end()));
        REQUIRE(queue.length == int64_t(model.size()));
    }
}

// ---- static ----

TEST_CASE("static keeps tasks on their target kind, and balances its workers")
{
    Pool pool(yk_sched_static, 2, 2);
    Kind &for_cores = pool.kind({1, 3, 0.1, 0.1}), &for_devices = pool.kind({0.1, 0.1, 1, 1});
    pool.add_many(for_cores, 40, &Task::target, YK_CPU);
    pool.add_many(for_devices, 10, &Task::target, YK_OPENCL);
    pool.run();
    CHECK(for_cores.ran == Counts{30, 10, 0, 0});
    CHECK(for_devices.ran == Counts{0, 0, 5, 5});
}

TEST_CASE("static gives a task with no target to any allowed worker, by priority")
{
    Pool pool(yk_sched_static, 1, 1);
    Kind &kind = pool.kind({1, 1});
    const Task *targeted = pool.add(kind, &Task::target, YK_OPENCL);
    const Task *plain = pool.add(kind), *urgent = pool.add(kind, &Task::priority, 1);
    CHECK(pool.next(1) == urgent);
    CHECK(pool.next(0) == plain);
    CHECK(pool.next(1) == targeted);
}

TEST_CASE("an accelerator that asks ahead leaves a task for each idle worker")
{
    Pool pool(*GENERATE(&yk_sched_static, &yk_sched_ws, &yk_sched_auto), 1, 1);
    Kind &kind = pool.kind({1, 1});
    pool.add_many(kind, 2);
    CHECK(pool.next(1) != nullptr);
    CHECK(pool.next(1) == nullptr);
    pool.add(kind);
    CHECK(pool.next(1) != nullptr);
    CHECK(pool.next(0) != nullptr);
}

// ---- ws and auto ----

TEST_CASE("ws gives a task to the first idle worker, whatever its target or waker")
{
    Pool pool(*GENERATE(&yk_sched_ws, &yk_sched_auto), 2, 1);
    Kind &kind = pool.kind({1, 1, 1});
    const Task *for_device = pool.add(kind, &Task::target, YK_OPENCL);
    CHECK(pool.next(0) == for_device);
    const Task *woken = pool.add(kind, &Task::waker, 0);
    CHECK(pool.next(2) == woken);
}

TEST_CASE("ws keeps a consumer on its producer's device")
{
    Pool pool(yk_sched_ws, 2, 2);
    Kind &kind = pool.kind({1, 1, 1, 1});
    pool.add_many(kind, 6, &Task::producer, 3);
    pool.run();
    CHECK(kind.ran == Counts{0, 0, 0, 6});
    pool.add_many(kind, 6, &Task::producer, 0);
    pool.run();
    CHECK(kind.ran == Counts{3, 3, 0, 0});
}

TEST_CASE("ws lets a consumer go where its producer's device cannot run it")
{
    Pool pool(yk_sched_ws, 2, 1);
    Kind &kind = pool.kind({1, 1, -1});
    pool.add_many(kind, 4, &Task::producer, 2);
    pool.run();
    CHECK(kind.ran == Counts{2, 2, 0});
}

TEST_CASE("a worker prefers the tasks that it woke, unless another's is more urgent")
{
    Pool pool(*GENERATE(&yk_sched_ws, &yk_sched_auto), 2, 0);
    Kind &kind = pool.kind({1, 1});
    const Task *other = pool.add(kind, &Task::waker, 0), *own = pool.add(kind, &Task::waker, 1);
    Task *urgent = pool.submit(kind);
    urgent->priority = 1;
    urgent->producer = 0;
    pool.ready(urgent);
    for (const Task *expected : std::vector<const Task *>{urgent, own, other}) {
        REQUIRE(pool.next(1) == expected);
        pool.done(1);
    }
}

TEST_CASE("auto spreads one root's consumers over the devices")
{
    Pool pool(yk_sched_auto, 1, 1);
    Kind &kind = pool.kind({1, 1});
    pool.add_many(kind, 20, &Task::producer, GENERATE(0, 1));
    CHECK(pool.run() <= 11);
}

TEST_CASE("auto takes from another device only when idle, and with nothing else to do")
{
    Pool pool(yk_sched_auto, 1, 1);
    Kind &kind = pool.kind({1, 1});
    pool.add_many(kind, 5, &Task::producer, 0);
    const Task *free = pool.add(kind, &Task::priority, -1);
    REQUIRE(pool.next(1) == free);
    CHECK(pool.next(1) == nullptr);
    pool.done(1);
    CHECK(pool.next(1) != nullptr);
}

TEST_CASE("auto keeps a chain on one device")
{
    const bool ready_before_done = GENERATE(false, true);
    Pool pool(yk_sched_auto, 2, 1);
    Kind &kind = pool.kind({1, 1, 1});
    pool.add(kind);
    REQUIRE(pool.next(0) != nullptr);
    Task *link = pool.submit(kind);
    link->producer = link->waker = 0;
    if (!ready_before_done)
        pool.done(0);
    pool.ready(link);
    CHECK(pool.next(2) == nullptr);
    if (ready_before_done)
        pool.done(0);
    CHECK(pool.next(0) == link);
}

// ---- lp ----

TEST_CASE("the program gives each kind to the device that is best at it")
{
    std::vector<double> ratios(4);
    const double unit = GENERATE(1e-9, 1.0, 1e9);
    // The second device is 10 and 2 times as fast. It ends at 1 + 10 (1 - x) = 20 x.
    const double loads[] = {10 * unit, unit, 20 * unit, 10 * unit};
    REQUIRE(yk_ratios_solve(2, 2, loads, ratios.data()));
    CHECK_THAT(ratios, Catch::Matchers::Approx(std::vector<double>{0, 1, 11.0 / 30, 19.0 / 30}));

    const double barred[] = {unit, 0, unit, 3 * unit};
    REQUIRE(yk_ratios_solve(2, 2, barred, ratios.data()));
    CHECK_THAT(ratios, Catch::Matchers::Approx(std::vector<double>{1, 0, 0.5, 0.5}));
}

TEST_CASE("the program leaves a thread's GLPK environment as it found it")
{
    const double loads[] = {1, 2, 2, 1};
    double ratios[4];
    bool solved = false, freed = false, kept = false;
    std::thread([&] {
        solved = yk_ratios_solve(2, 2, loads, ratios);
        freed = glp_init_env() == 0;
        glp_prob *users = glp_create_prob();
        solved &= yk_ratios_solve(2, 2, loads, ratios);
        kept = glp_init_env() == 1 && glp_get_num_rows(users) == 0;
        glp_free_env();
    }).join();
    CHECK(solved);
    CHECK(freed);
    CHECK(kept);
}

TEST_CASE("lp shares one kind by speed, with the cores as one device")
{
    Pool pool(*GENERATE(&yk_sched_lp, &yk_sched_lp_split, &yk_sched_lp_quick), 2, 1);
    Kind &kind = pool.kind({6, 6, 1});
    pool.add_many(kind, 400);
    CHECK(pool.run() == Approx(300).epsilon(0.04));
    pool.add_many(kind, 80);
    CHECK(pool.drain()[2] == Approx(60).margin(1));
}

TEST_CASE("lp finishes a mix sooner than any one ratio could")
{
    Pool pool(yk_sched_lp, 1, 1);
    Kind &regular = pool.kind({10, 1}), &branchy = pool.kind({1, 10});
    for (int task = 0; task < 500; task++) {
        pool.add(regular);
        pool.add(branchy);
    }
    // Sharing each kind by speed would take 909.
    CHECK(pool.run() < 600);
    CHECK(regular.ran[0] < 15);
    CHECK(branchy.ran[1] < 15);
}

TEST_CASE("lp counts the work that only one device can do")
{
    Pool pool(yk_sched_lp, 1, 1);
    Kind &on_host = pool.kind({1, -1}), &anywhere = pool.kind({1, 1});
    for (int task = 0; task < 100; task++) {
        pool.add(on_host);
        pool.add_many(anywhere, 3);
    }
    CHECK(pool.run() == Approx(200).epsilon(0.05));

    INFO("and solves again when that work is gone");
    pool.add_many(anywhere, 200);
    CHECK(pool.run() == Approx(100).epsilon(0.05));
}

TEST_CASE("lp follows a marked change of speed, and ignores a slight one")
{
    const auto [seconds, share] = GENERATE(table<double, int>({{1.1, 150}, {4, 60}}));
    Pool pool(yk_sched_lp, 1, 1);
    Kind &kind = pool.kind({1, 1});
    for (const double time : {1.0, seconds}) {
        kind.seconds[1] = time;
        pool.add_many(kind, 100);
        pool.run();
    }
    pool.add_many(kind, 300);
    CHECK(pool.drain()[1] == Approx(share).margin(seconds > 2 ? 10 : 1));
}

TEST_CASE("lp probes a device that has no timing with one task")
{
    Pool pool(yk_sched_lp, 1, 2);
    Kind &kind = pool.kind({1, 1, 1});
    pool.add_many(kind, 20);
    REQUIRE(pool.next(0) != nullptr);
    pool.done(0);
    CHECK(pool.drain() == Counts{17, 1, 1});
}

TEST_CASE("one bad timing starves no device under lp")
{
    const double bad = GENERATE(0.0, -1.0, 1e-12, 1e9, double(NAN), double(INFINITY));
    const int victim = GENERATE(0, 1), when = GENERATE(0, 1, 2, 10);
    CAPTURE(bad, victim, when);
    Pool pool(yk_sched_lp, 1, 1);
    Kind &kind = pool.kind({1, 1});
    int timings = 0;
    pool.misreport = [&](int worker, double seconds) {
        return worker == victim && timings++ == when ? bad : seconds;
    };
    pool.add_many(kind, 400);
    CHECK(pool.run() < 220);
}

TEST_CASE("lp tries a device again that it had left out")
{
    Pool pool(yk_sched_lp, 1, 1);
    Kind &changing = pool.kind({1, 5}), &other = pool.kind({5, 1});
    const auto run_both = [&] {
        for (int task = 0; task < 1000; task++) {
            pool.add(changing);
            pool.add(other);
        }
        pool.run();
    };
    run_both();
    CHECK(changing.ran[1] < 30);
    changing.seconds[1] = 0.01;
    run_both();
    CHECK(changing.ran[1] > 300);
}

TEST_CASE("lp keeps the order of tasks that it deals again")
{
    Pool pool(yk_sched_lp, 1, 1);
    Kind &kind = pool.kind({1, 2});
    pool.add_many(kind, 60);
    pool.ask();
    std::vector<size_t> places[2];
    for (int worker = pool.advance(); worker >= 0; worker = pool.advance()) {
        places[worker].push_back(pool.place_of(pool.done(worker, kind.seconds[worker])));
        pool.ask();
    }
    CHECK(places[0].size() + places[1].size() == 60);
    CHECK(std::is_sorted(places[0].begin(), places[0].end()));
    CHECK(std::is_sorted(places[1].begin(), places[1].end()));
}

// ---- hpiww and icount ----

TEST_CASE("the running weight is the plain sum of the newest")
{
    test::Random random(2);
    yk_weights weights = {};
    std::deque<int64_t> newest_first(YK_WINDOW_DEPTH);
    int tasks = 0;
    for (int step = 0; step < 5000; step++) {
        if (tasks == 0 || (tasks < YK_WINDOW_DEPTH && random.one_in(2))) {
            yk_weights_enter(&weights);
            tasks++;
        } else {
            newest_first.push_front(random.between(0, int64_t{1} << random.below(45)));
            yk_weights_leave(&weights, double(newest_first.front()) / 1e9);
            tasks--;
        }
        REQUIRE(weights.cumulative ==
                std::accumulate(newest_first.begin(), newest_first.begin() + tasks, int64_t{0}));
    }
}

TEST_CASE("icount goes by the number of tasks alone, and holds back what no window takes")
{
    Pool pool(yk_sched_icount, 1, 1);
    pool.pool.weight_limit = 0;
    warm_up(pool, {1, 100});
    Kind &kind = pool.kind({1, 100});
    pool.add_many(pool.kind({1, -1}), 2);
    pool.add_many(kind, 4);
    CHECK(pool.drain() == Counts{3, 3});
    pool.add_many(kind, 10);
    CHECK(pool.drain() == Counts{YK_WINDOW_DEPTH - 3, YK_WINDOW_DEPTH - 3});
    pool.done(1);
    CHECK(pool.drain() == Counts{0, 1});
}

TEST_CASE("hpiww gives a task to the least cumulative weight")
{
    Pool pool(yk_sched_hpiww, 1, 1);
    warm_up(pool, {2.5, 1});
    Kind &kind = pool.kind({1, 1});
    Counts chosen;
    for (int task = 0; task < 6; task++) {
        pool.add(kind);
        chosen.push_back(pool.drain()[1]);
    }
    CHECK(chosen == Counts{1, 0, 1, 1, 0, 1});
}

TEST_CASE("hpiww is ICOUNT until the candidates' histories are full")
{
    Pool pool(yk_sched_hpiww, 2, 1);
    warm_up(pool, {1, 100});
    const bool cold_one_allowed = GENERATE(false, true);
    pool.add_many(pool.kind({1, 1, cold_one_allowed ? 1.0 : -1.0}), cold_one_allowed ? 6 : 4);
    CHECK(pool.drain() == (cold_one_allowed ? Counts{2, 2, 2} : Counts{3, 1, 0}));
}

TEST_CASE("hpiww gates a worker above the limit, and the task waits")
{
    Pool pool(yk_sched_hpiww, 1, 1);
    pool.pool.weight_limit = 2;
    warm_up(pool, {1, 5});
    Kind &kind = pool.kind({1, 5});
    pool.add_many(kind, 10);
    const Task *urgent = pool.add(kind, &Task::priority, 1);
    CHECK(pool.drain() == Counts{3, 1});
    pool.pool.now += 5;
    pool.done(1);
    CHECK(pool.next(1) == urgent);
    CHECK(pool.drain() == Counts{0, 0});
}

TEST_CASE("a weight runs from queue entry to completion, not from the kernel's time")
{
    Pool pool(yk_sched_hpiww, 1, 0);
    pool.pool.weight_limit = 10;
    warm_up(pool, {1});
    Kind &kind = pool.kind({1});
    pool.add(kind);
    pool.pool.now += 6;
    REQUIRE(pool.next(0) != nullptr);
    pool.pool.now += 6;
    pool.done(0, 1e-3);
    pool.add_many(kind, 4);
    CHECK(pool.drain() == Counts{1});
}

TEST_CASE("hpiww leaves less with a slow worker than icount does")
{
    double seconds[2] = {};
    for (const bool weighted : {false, true}) {
        Pool pool(weighted ? yk_sched_hpiww : yk_sched_icount, 1, 1);
        pool.pool.weight_limit = 10;
        warm_up(pool, {20, 1});
        pool.add_many(pool.kind({20, 1}), 100);
        seconds[weighted] = pool.run();
    }
    CHECK(seconds[1] < 0.75 * seconds[0]);
}

// ---- All of them ----

static Kind &random_kind(Pool &pool, test::Random &random)
{
    std::vector<double> seconds(pool.pool.worker_count);
    const int surely_allowed = random.below(pool.pool.worker_count);
    for (int worker = 0; worker < pool.pool.worker_count; worker++)
        seconds[worker] = worker != surely_allowed && random.one_in(3)
                              ? -1
                              : std::pow(10.0, double(random.between(-50, 10)) / 10);
    return pool.kind(seconds);
}

static Task *random_task(Pool &pool, Kind &kind, test::Random &random)
{
    Task *task = pool.submit(kind);
    const int worker = random.below(pool.pool.worker_count);
    task->priority = random.one_in(3) ? random.below(5) - 2 : 0;
    task->producer = random.one_in(2) ? random.below(pool.pool.worker_count) : -1;
    if (yk_task_allows(task, worker) && random.one_in(2))
        task->target = pool.pool.workers[worker]->kind;
    return task;
}

// A random forest: each task but the roots is made ready by one earlier task.
static void simulate(Pool &pool, test::Random &random)
{
    std::vector<Kind *> kinds(random.between(1, 5));
    for (Kind *&kind : kinds)
        kind = &random_kind(pool, random);
    const int count = 150, workers = pool.pool.worker_count;
    std::vector<std::vector<Task *>> successors(count);
    for (int place = 0; place < count; place++) {
        Task *task = random_task(pool, *kinds[random.below(int(kinds.size()))], random);
        if (place > 0 && !random.one_in(4)) {
            successors[random.between(std::max(0, place - 6), place - 1)].push_back(task);
            continue;
        }
        pool.ready(task);
        pool.ask(random.below(workers));
    }

    const double timings[] = {0, 1e-300, 1e-6, 1e-3, 1, 1e300, NAN};
    Counts runs(count);
    for (int worker = pool.advance(); worker >= 0; worker = pool.advance()) {
        const size_t place = pool.place_of(pool.running(worker));
        const bool done_first = random.one_in(2);
        const double seconds = timings[random.below(7)];
        if (done_first)
            pool.done(worker, seconds);
        for (Task *task : successors[place]) {
            task->waker = worker;
            pool.ready(task);
            pool.ask(random.below(workers));
        }
        if (!done_first)
            pool.done(worker, seconds);
        runs[place]++;
        pool.ask(random.below(workers));
    }
    REQUIRE(runs == Counts(count, 1));
}

TEST_CASE("every task runs once, on a worker that it allows")
{
    const yk_scheduler *scheduler = GENERATE(&yk_sched_static, &yk_sched_ws, &yk_sched_auto,
                                             &yk_sched_lp, &yk_sched_hpiww, &yk_sched_icount);
    for (int seed = 0; seed < 200; seed++) {
        CAPTURE(scheduler->name, seed);
        test::Random random(seed);
        const int cores = random.one_in(20) ? 70 : random.below(4);
        Pool pool(*scheduler, cores, int(random.between(cores == 0, 3)));
        const double limits[] = {-1, 0, 1e-3, 1, INFINITY};
        pool.pool.weight_limit = limits[random.below(5)];
        simulate(pool, random);
    }
}
