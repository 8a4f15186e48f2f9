// The decisions of `auto` on tasks.
#include "pool.hpp"

using namespace pool_test;

// Lets every worker time the kind.
static Kind &timed_kind(Pool &pool, const std::vector<double> &seconds)
{
    Kind &kind = pool.kind(seconds);
    pool.add_many(kind, int(seconds.size()));
    pool.run();
    return kind;
}

TEST_CASE("auto runs the critical path first, but a priority before that")
{
    Pool pool(yk_sched_auto, 1, GENERATE(0, 1));
    Kind &kind = pool.kind(std::vector<double>(pool.pool.worker_count, 1));
    std::vector<Task *> tasks;
    for (const double path : {1, 5, 3, 5, 2}) {
        tasks.push_back(pool.submit(kind));
        tasks.back()->path = path;
        tasks.back()->priority = path == 2;
        pool.ready(tasks.back());
    }
    tasks[0]->path = 4;
    pool.pool.revision++;
    for (const int expected : {4, 1, 3, 0, 2}) {
        REQUIRE(pool.next(0) == tasks[expected]);
        pool.done(0, 0);
    }
}

TEST_CASE("auto stays with a warm chain, unless the critical path is what limits the run")
{
    Pool pool(yk_sched_auto, 2, 0);
    Kind &kind = pool.kind({1, 1});
    pool.pool.pending_work = GENERATE(20, 200);
    Task *critical = pool.submit(kind), *warm = pool.submit(kind);
    critical->path = 10;
    warm->path = 3;
    warm->waker = 0;
    pool.ready(critical);
    pool.ready(warm);
    CHECK(pool.next(0) == (pool.pool.pending_work < 100 ? critical : warm));
}

TEST_CASE("auto rests a device whose data stalls the cores for longer than it saves them")
{
    Pool pool(yk_sched_auto, 1, 1);
    Kind &kind = timed_kind(pool, {1, 1});
    const double stall = GENERATE(0.5, 30.0);
    pool.add_many(kind, 8, &Task::producer, 1);
    REQUIRE(pool.next(0) != nullptr);
    pool.pool.now += 1 + stall;
    pool.done(0, 1);
    Task *fresh = pool.add(kind, &Task::priority, 1);
    const Task *taken = pool.next(1);
    REQUIRE(taken != nullptr);
    CHECK((taken == fresh) == (stall < 1));
}

TEST_CASE("auto gives a task to the worker that will finish it first, even a busy one")
{
    Pool pool(yk_sched_auto, 1, 1);
    Kind &kind = timed_kind(pool, {10, 1});
    pool.add_many(kind, 5);
    CHECK(pool.run() == 5);
    CHECK(kind.ran == Counts{0, 5});
}

TEST_CASE("under auto a slow worker helps with a long backlog, and does not hold up its end")
{
    Pool pool(yk_sched_auto, 1, 1);
    Kind &kind = timed_kind(pool, {40, 1});
    pool.add_many(kind, 410);
    CHECK(pool.run() <= 402);
}

TEST_CASE("auto gives each kind to the device that is best at it")
{
    Pool pool(yk_sched_auto, 1, 1);
    Kind &for_core = timed_kind(pool, {1, 20}), &for_device = timed_kind(pool, {20, 1});
    for (int task = 0; task < 50; task++) {
        pool.add(for_core);
        pool.add(for_device);
    }
    // One task may be spent on finding that out.
    CHECK(pool.run() <= 70);
}

TEST_CASE("auto spends no urgent task on timing a core beside a far wider device")
{
    Pool pool(yk_sched_auto, 1, 1, 128);
    Kind &kind = pool.kind({8, 1});
    kind.cost = {15.36e10, 1e6, GENERATE(1.0, double(INFINITY))};
    kind.declares_cost = true;
    pool.add_many(kind, 3, &Task::followers, 2);
    pool.ask();
    // A kernel of one thread would leave the device's lanes idle.
    CHECK((pool.drain() == Counts{0, 1}) == std::isinf(kind.cost.threads));
}

TEST_CASE("auto moves data to a faster device if the tasks that follow will repay it")
{
    Pool pool(yk_sched_auto, 1, 1);
    Kind &kind = timed_kind(pool, {0.25, 0.05});
    Task *task = pool.submit(kind);
    task->producer = 0;
    task->followers = GENERATE(0, 1, 20);
    pool.ready(task);
    pool.run();
    CHECK(kind.ran == (task->followers < 20 ? Counts{1, 0} : Counts{0, 1}));
}

TEST_CASE("auto prefetches for what will come to a device, a little ahead")
{
    static std::vector<int> prefetched;
    prefetched.clear();
    Pool pool(yk_sched_auto, 1, 1);
    Kind &kind = timed_kind(pool, {100, 1});
    pool.pool.prefetch = [](Task * /*task*/, int worker) { prefetched.push_back(worker); };
    pool.add_many(kind, 12, &Task::producer, 0);
    REQUIRE(pool.next(1) != nullptr);
    // The link has until the task after this one ends: 2.5 s, and 0.5 s for each, this one's
    // included.
    CHECK(prefetched == Counts(4, 1));
}

TEST_CASE("auto counts transfers")
{
    Pool pool(yk_sched_auto, 1, 1);
    // The device saves less than the second that the data takes there and back, or more.
    const double saving = GENERATE(0.8, 1.2);
    Kind &kind = timed_kind(pool, {2, 2 - saving});
    pool.add(kind, &Task::producer, 0);
    pool.run();
    CHECK(kind.ran == (saving < 1 ? Counts{1, 0} : Counts{0, 1}));
}

TEST_CASE("auto prefers a task whose data is here, among equally urgent ones")
{
    Pool pool(yk_sched_auto, 1, 1);
    Kind &kind = timed_kind(pool, {10, 1});
    pool.add(kind, &Task::producer, 0);
    const Task *local = pool.add(kind, &Task::producer, 1);
    CHECK(pool.next(1) == local);
}

TEST_CASE("auto spreads one root's consumers over the devices")
{
    Pool pool(yk_sched_auto, 1, 1);
    Kind &kind = pool.kind({1, 1});
    pool.add_many(kind, 20, &Task::producer, GENERATE(0, 1));
    CHECK(pool.run() <= 13);
}

TEST_CASE("auto tries a slow device again, and so finds that it has recovered")
{
    Pool pool(yk_sched_auto, 1, 1);
    Kind &kind = timed_kind(pool, {1, 5});
    kind.seconds[1] = 0.2;
    for (int link = 0; link < 300; link++) {
        pool.add(kind);
        pool.run();
    }
    CHECK(kind.ran == Counts{0, 1});
}

TEST_CASE("under auto, workers that each leave a task to the other do not leave it for good")
{
    Pool pool(yk_sched_auto, 1, 1);
    Kind &kind = timed_kind(pool, {1, 1});
    Task *task = pool.add(kind, &Task::producer, 1);
    REQUIRE(pool.next(0) == nullptr);
    task->producer = 0;
    CHECK(pool.next(1) == task);
}

TEST_CASE("a slow worker is not charged for a delay that the fast one's queue would cause anyway")
{
    Pool pool(yk_sched_auto, 1, 1);
    Kind &kind = timed_kind(pool, {4, 1});
    const int count = GENERATE(2, 6);
    pool.add_many(kind, count, &Task::followers, 10);
    CHECK((pool.next(0) != nullptr) == (count == 6));
}
