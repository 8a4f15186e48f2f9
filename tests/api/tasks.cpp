// Tasks: their order, their data, their waits and their edge cases.
#include "support/runtime.hpp"

#include <atomic>
#include <numeric>
#include <thread>

using test::Runtime;

namespace
{

// clang-format off
YK_KERNEL(copy, (i), ((in, double, from), (out, double, to), (value, double, factor)), {
    YK_AT(to, i) = factor * YK_AT(from, i);
})
YK_KERNEL(add, (i), ((in, double, x), (in, double, y), (out, double, to), (value, double, factor)), {
    YK_AT(to, i) = YK_AT(x, i) + factor * YK_AT(y, i);
})
YK_KERNEL(transpose, (i, j), ((in, double, from), (out, double, to)), { YK_AT(to, j, i) = YK_AT(from, i, j); })
// clang-format on

std::vector<double> counting(size_t count)
{
    std::vector<double> values(count);
    std::iota(values.begin(), values.end(), 1);
    return values;
}

double &at(const yk_view &view, int64_t i)
{
    return static_cast<double *>(view.data)[view.offset + i];
}

std::atomic<bool> gate_open;

yk_status wait_at_gate(const yk_view * /*views*/, void * /*context*/)
{
    while (!gate_open)
        std::this_thread::yield();
    return YK_OK;
}

yk_status append(const yk_view *views, void *log)
{
    static_cast<std::vector<int64_t> *>(log)->push_back(*static_cast<int64_t *>(views[0].data));
    return YK_OK;
}

yk_status scale_box(const yk_view *views, void * /*context*/)
{
    for (int64_t i = views[0].box.axis[0].begin; i < views[0].box.axis[0].end; i++)
        at(views[0], i) *= *static_cast<double *>(views[1].data);
    return YK_OK;
}

// Its last chunk waits at the gate.
yk_status fill_slowly(const yk_launch *launch)
{
    if (launch->range.axis[0].begin > 0)
        YK_TRY(wait_at_gate(nullptr, nullptr));
    for (int64_t i = launch->range.axis[0].begin; i < launch->range.axis[0].end; i++)
        at(launch->views[0], i) = double(i);
    return YK_OK;
}

// clang-format off
YK_NATIVE_KERNEL(slow_fill, (i), ((out, double, x)), ((cpu, fill_slowly)))
// clang-format on

} // namespace

// The count is from section 3.2 of the OmpSs-OpenCL paper.
TEST_CASE("STREAM's four tasks move one array in and three out, against ten transfers uncached",
          "[opencl]")
{
    constexpr int n = 1000;
    std::vector<double> a = counting(n), b(n), c(n);
    const bool cached = GENERATE(true, false);
    Runtime runtime(GENERATE("static", "starpu:dmda"), "opencl:1");
    const yk_arg x = yk_own(runtime.wrap(a)), y = yk_own(runtime.wrap(b)),
                 z = yk_own(runtime.wrap(c));
    // A wait hands the arrays back, and so empties the cache.
    const auto then = [&](yk_status status) {
        REQUIRE_OK(status);
        REQUIRE_OK(cached ? yk_wait_without_copying(runtime) : yk_wait(runtime));
    };
    then(YK_TASK(runtime, &copy, YK_BOX({0, n}), x, z, yk_real(1)));
    then(YK_TASK(runtime, &copy, YK_BOX({0, n}), z, y, yk_real(3)));
    then(YK_TASK(runtime, &add, YK_BOX({0, n}), x, y, z, yk_real(1)));
    then(YK_TASK(runtime, &add, YK_BOX({0, n}), y, z, x, yk_real(3)));
    CHECK((a == counting(n)) == cached);
    REQUIRE_OK(yk_wait(runtime));
    for (int i = 0; i < n; i++)
        REQUIRE((a[i] == 15 * (i + 1) && b[i] == 3 * (i + 1) && c[i] == 4 * (i + 1)));
    const yk_usage *usage = yk_device_usage(runtime, 0);
    CHECK(usage->uploads == (cached ? 1 : 6));
    CHECK(usage->downloads == (cached ? 3 : 4));
    CHECK(usage->bytes_moved == (cached ? 4 : 10) * sizeof(double) * n);
}

// If the task or the wait needed the whole loop, this would hang and time out.
TEST_CASE("a task and a wait use part of a loop's output while the rest still runs", "[cpu]")
{
    std::vector<double> x(100);
    Runtime runtime("static", "cpu:2");
    yk_array *array = runtime.wrap(x);
    gate_open = false;
    REQUIRE_OK(YK_FOR(runtime, &slow_fill, YK_BOX({0, 100}), yk_own(array)));
    REQUIRE_OK(YK_CALL(runtime, scale_box, nullptr, yk_inout(yk_tile(array, YK_BOX({10, 20}))),
                       yk_real(-2), yk_devices("cpu:1")));
    REQUIRE_OK(yk_wait_for_box(array, YK_BOX({15, 25})));
    CHECK((x[19] == -38 && x[20] == 20));
    gate_open = true;
}

TEST_CASE("ready tasks go by priority, and labels keep an order", "[cpu]")
{
    std::vector<int64_t> log;
    Runtime runtime(GENERATE("auto", "static", "ws", "lp", "starpu:prio"), "cpu:1");
    const char start = 0;
    const bool labelled = GENERATE(false, true);
    gate_open = false;
    REQUIRE_OK(YK_CALL(runtime, wait_at_gate, nullptr, yk_depend(YK_OUT, &start)));
    for (const int priority : {1, 3, 0, 2})
        REQUIRE_OK(YK_CALL(runtime, append, &log, yk_int(priority), yk_priority(priority),
                           yk_depend(labelled ? YK_INOUT : YK_IN, &start)));
    gate_open = true;
    REQUIRE_OK(yk_wait(runtime));
    CHECK(log == (labelled ? std::vector<int64_t>{1, 3, 0, 2} : std::vector<int64_t>{3, 2, 1, 0}));
}

TEST_CASE("static runs a task on its target", "[opencl]")
{
    std::vector<double> x = counting(30), y(30);
    Runtime runtime("static", "cpu:1,opencl:1");
    yk_array *from = runtime.wrap(x), *to = runtime.wrap(y);
    for (int i = 0; i < 30; i++)
        REQUIRE_OK(YK_TASK(runtime, &copy, YK_BOX({i, i + 1}), yk_own(from), yk_own(to), yk_real(1),
                           yk_target(i < 7 ? YK_CPU : YK_OPENCL)));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(y == x);
    CHECK(yk_device_usage(runtime, 0)->launches == 7);
    CHECK(yk_device_usage(runtime, 1)->launches == 23);
}

TEST_CASE("a task may index from its boxes' corners")
{
    constexpr int rows = 10, columns = 7, tile = 4;
    std::vector<double> x = counting(rows * columns), y(x.size());
    Runtime runtime;
    yk_array *from = runtime.wrap(x, YK_SHAPE(rows, columns)),
             *to = runtime.wrap(y, YK_SHAPE(columns, rows));
    for (int top = 0; top < rows; top += tile)
        for (int left = 0; left < columns; left += tile) {
            const int bottom = std::min(rows, top + tile), right = std::min(columns, left + tile);
            REQUIRE_OK(YK_TASK(runtime, &transpose, YK_BOX({0, bottom - top}, {0, right - left}),
                               yk_relative(yk_tile(from, YK_BOX({top, bottom}, {left, right}))),
                               yk_relative(yk_tile(to, YK_BOX({left, right}, {top, bottom})))));
        }
    REQUIRE_OK(yk_wait(runtime));
    for (int at = 0; at < rows * columns; at++)
        REQUIRE(y[at % columns * rows + at / columns] == x[at]);
}

TEST_CASE("several threads submit at once")
{
    constexpr int threads = 4, rounds = 300, n = 16;
    std::vector<double> x(threads * n), ones(threads * n, 1), shared(1);
    Runtime runtime;
    yk_array *own = runtime.wrap(x), *steps = runtime.wrap(ones), *common = runtime.wrap(shared);
    std::atomic<int> failures = 0;
    std::vector<std::thread> team(threads);
    for (int thread = 0; thread < threads; thread++)
        team[thread] = std::thread([&, thread] {
            const yk_box part = YK_BOX({thread * n, thread * n + n});
            for (int round = 0; round < rounds; round++) {
                failures += (round % 2 ? YK_FOR(runtime, &add, part, yk_own(own), yk_own(steps),
                                                yk_own(own), yk_real(thread))
                                       : YK_TASK(runtime, &add, part, yk_own(own), yk_own(steps),
                                                 yk_own(own), yk_real(1))) != YK_OK;
                failures += YK_TASK(runtime, &add, YK_BOX({0, 1}), yk_own(common), yk_own(steps),
                                    yk_own(common), yk_real(1)) != YK_OK;
                failures += round % 50 == 0 && yk_wait_for_box(own, part) != YK_OK;
            }
        });
    for (std::thread &thread : team)
        thread.join();
    REQUIRE_OK(yk_wait(runtime));
    CHECK(failures == 0);
    CHECK(shared[0] == threads * rounds);
    for (int i = 0; i < threads * n; i++)
        REQUIRE(int(x[i]) == rounds / 2 * (1 + i / n));
}

TEST_CASE("tasks' edge cases each have a result or an error")
{
    std::vector<double> x = counting(20);
    Runtime runtime;
    yk_array *array = runtime.wrap(x);
    SECTION("waiting with nothing submitted")
    {
        REQUIRE_OK(yk_wait(runtime));
        REQUIRE_OK(yk_wait_without_copying(runtime));
        REQUIRE_OK(yk_wait_for_box(array, YK_BOX({3, 3})));
        CHECK(x == counting(20));
    }
    SECTION("the same array twice, in boxes that partly overlap, is the same memory")
    {
        REQUIRE_OK(YK_TASK(runtime, &copy, YK_BOX({0, 5}),
                           yk_relative(yk_tile(array, YK_BOX({2, 12}))),
                           yk_relative(yk_tile(array, YK_BOX({10, 15}))), yk_real(-1)));
        REQUIRE_OK(yk_wait(runtime));
        CHECK(x == std::vector<double>{1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                       -3, -4, -5, -6, -7, 16, 17, 18, 19, 20});
    }
    SECTION("an empty box is no dependency, and an empty range runs nothing")
    {
        REQUIRE_OK(
            YK_TASK(runtime, &copy, YK_BOX({4, 4}), yk_own(array), yk_own(array), yk_real(0)));
        REQUIRE_OK(YK_TASK(runtime, &add, YK_BOX({7, 7}), yk_tile(array, YK_BOX({5, 5})),
                           yk_all(array), yk_own(array), yk_real(0)));
        REQUIRE_OK(yk_wait(runtime));
        CHECK(x == counting(20));
    }
    SECTION("mistakes")
    {
        CHECK_THAT(test::outcome(YK_TASK(runtime, &slow_fill, YK_BOX({0, 1}), yk_own(array),
                                         yk_devices("opencl"), yk_name("filler"))),
                   Mentions("kernel 'slow_fill' (filler): the runtime has no device in 'opencl' "
                            "that it has a version for"));
        CHECK_THAT(test::outcome(YK_TASK(runtime, &copy, YK_BOX({0, 1}), yk_all(array),
                                         yk_tile(array, YK_BOX({15, 21})), yk_real(0))),
                   Mentions("it writes [15, 21), outside"));
        CHECK_THAT(test::outcome(YK_CALL(runtime, scale_box, nullptr, yk_all(array))),
                   Mentions("argument 0 is neither"));
        CHECK_THAT(test::outcome(YK_FOR(runtime, &copy, YK_BOX({0, 1}), yk_relative(yk_own(array)),
                                        yk_own(array), yk_real(0))),
                   Mentions("yk_relative is for tasks"));
        CHECK_THAT(test::outcome(YK_TASK(runtime, &copy, YK_BOX({0, 1}), yk_own(array),
                                         yk_own(array), yk_real(0), yk_sched("starpu:dmda"))),
                   Mentions("only for the whole runtime"));
    }
}

TEST_CASE("a host task with an empty box runs", "[cpu]")
{
    std::vector<int64_t> log;
    Runtime runtime;
    REQUIRE_OK(YK_CALL(runtime, append, &log, yk_int(5),
                       yk_out(yk_tile(runtime.scalar<double>(), YK_BOX({1, 1})))));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(log == std::vector<int64_t>{5});
}

TEST_CASE("a wait from inside a task is for its children, and does not hang", "[cpu]")
{
    Runtime runtime;
    const yk_host_function waits = [](const yk_view * /*views*/, void *own) {
        return yk_wait(static_cast<yk_runtime *>(own));
    };
    REQUIRE_OK(YK_CALL(runtime, waits, static_cast<yk_runtime *>(runtime), yk_name("patient")));
    REQUIRE_OK(yk_wait(runtime));
}

TEST_CASE("a host function that blocks holds up no repeated task that does not need it", "[cpu]")
{
    constexpr int rounds = 40;
    std::vector<double> held = counting(8), other = counting(8), steps = counting(8);
    Runtime runtime;
    yk_array *arrays[] = {runtime.wrap(held), runtime.wrap(other)}, *step = runtime.wrap(steps);
    const auto submit_rounds = [&] {
        for (int round = 0; round < rounds; round++)
            for (yk_array *array : arrays)
                REQUIRE_OK(YK_TASK(runtime, &add, YK_BOX({0, 8}), yk_own(array), yk_own(step),
                                   yk_own(array), yk_real(round)));
    };
    for (int time = 0; time < 2; time++) {
        submit_rounds();
        REQUIRE_OK(yk_wait(runtime));
    }
    gate_open = false;
    submit_rounds();
    REQUIRE_OK(YK_CALL(runtime, wait_at_gate, nullptr, yk_inout(yk_all(arrays[0]))));
    submit_rounds();
    const yk_status waited = yk_wait_for_box(arrays[1], YK_BOX({0, 8}));
    const double last = other[7];
    gate_open = true;
    REQUIRE_OK(waited);
    CHECK(last == 8 * (1 + 2 * rounds * (rounds - 1)));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(held == other);
}

TEST_CASE("a task that writes its own scalar sees the value from before")
{
    constexpr int64_t n = 100000;
    std::vector<double> x = counting(n);
    Runtime runtime;
    yk_array *array = runtime.wrap(x);
    REQUIRE_OK(YK_TASK(runtime, &copy, YK_BOX({0, n}), yk_own(array), yk_own(array), yk_real(3)));
    REQUIRE_OK(YK_TASK(runtime, &copy, YK_BOX({0, n}), yk_own(array), yk_own(array),
                       YK_MAP(array, yk_fixed(0, 1))));
    REQUIRE_OK(yk_wait(runtime));
    std::vector<double> expected = counting(n);
    for (double &value : expected)
        value *= 9;
    CHECK(x == expected);
}
