// Recording and replaying: what is kept, what is read afresh, and what is refused.
#include "support/runtime.hpp"

#include <atomic>
#include <chrono>
#include <thread>

using test::outcome;
using test::Runtime;

namespace
{

std::atomic<int> launches, failing_launch;
std::atomic<bool> on_caller;
std::thread::id caller;

yk_status count_launch(const yk_launch * /*launch*/)
{
    on_caller = on_caller || std::this_thread::get_id() == caller;
    return ++launches == failing_launch ? yk_fail(YK_ERROR_KERNEL, "as planned") : YK_OK;
}

yk_status count_call(const yk_view * /*views*/, void * /*context*/)
{
    return count_launch(nullptr);
}

// clang-format off
YK_KERNEL(grow, (i), ((inout, int64_t, x), (value, int64_t, factor)), { YK_AT(x, i) = factor * YK_AT(x, i) + i; })
YK_KERNEL(row_sums, (i), ((in, int64_t, starts), (in, int64_t, values), (out, int64_t, sums)), {
    int64_t sum = 0;
    for (int64_t at = YK_AT(starts, i); at < YK_AT(starts, i + 1); at++)
        sum += YK_AT(values, at);
    YK_AT(sums, i) = sum;
})
YK_NATIVE_KERNEL(counter, (i), ((inout, int64_t, x)), ((cpu, count_launch)))
// clang-format on

using Numbers = std::vector<int64_t>;

template <class Submit> yk_sequence *record(Runtime &runtime, Submit submit)
{
    yk_sequence *sequence = nullptr;
    REQUIRE_OK(yk_record_begin(runtime));
    submit();
    REQUIRE_OK(yk_record_end(runtime, &sequence));
    return sequence;
}

yk_sequence *record_growth(Runtime &runtime, yk_array *x, const yk_arg &factor)
{
    return record(runtime, [&] {
        REQUIRE_OK(YK_FOR(runtime, &grow, YK_BOX({0, 3}), yk_own(x), factor));
    });
}

void reset_counts(int failing = 0)
{
    launches = 0;
    failing_launch = failing;
    on_caller = false;
    caller = std::this_thread::get_id();
}

bool reaches(int count)
{
    const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(20);
    while (launches < count && std::chrono::steady_clock::now() < limit)
        std::this_thread::sleep_for(std::chrono::microseconds(100));
    return launches == count;
}

} // namespace

TEST_CASE("a recording runs nothing, and each replay reads arrays and scalars afresh")
{
    Numbers x = {1, 2, 3, 4};
    Runtime runtime(GENERATE("auto", "static"));
    yk_array *array = runtime.wrap(x), *factor = runtime.scalar<int64_t>();
    yk_sequence *sequence = record_growth(runtime, array, yk_all(factor));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(x == Numbers{1, 2, 3, 4});
    for (const int64_t value : {2, 10, -1, 1}) {
        REQUIRE_OK(yk_scalar_set(factor, &value));
        REQUIRE_OK(yk_replay(sequence));
        REQUIRE_OK(yk_wait(runtime));
        x[0] += 100;
    }
    CHECK(x == Numbers{-920, -49, -78, 4});
    uint64_t iterations = 0;
    for (int device = 0; device < yk_device_count(runtime); device++)
        iterations += yk_device_usage(runtime, device)->iterations +
                      yk_device_usage(runtime, device)->host_iterations;
    CHECK(iterations == 12);
}

TEST_CASE("a replay follows CSR rows that have changed, and keeps its options' text")
{
    Numbers starts = {0, 1, 4}, values = {1, 20, 300, 4000}, sums(2);
    Runtime runtime;
    yk_array *rows = runtime.wrap(starts), *all = runtime.wrap(values), *out = runtime.wrap(sums);
    std::string devices = test::suite_devices(), scheduler = "static";
    yk_sequence *sequence = record(runtime, [&] {
        REQUIRE_OK(YK_FOR(runtime, &row_sums, YK_BOX({0, 2}), YK_MAP(rows, yk_window(0, 0, 1)),
                          yk_csr_rows(all, rows), yk_own(out), yk_devices(devices.c_str()),
                          yk_sched(scheduler.c_str())));
    });
    devices[0] = scheduler[0] = '?';
    REQUIRE_OK(yk_wait(runtime));
    starts[1] = 3;
    REQUIRE_OK(yk_replay(sequence));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(sums == Numbers{321, 4000});
}

TEST_CASE("what cannot be recorded is refused, and the recording goes on")
{
    Numbers x = {1, 2, 3};
    Runtime runtime;
    yk_array *array = runtime.wrap(x), *scalar = runtime.scalar<int64_t>();
    yk_sequence *empty = record(runtime, [] {}), *none = empty;
    CHECK_THAT(outcome(yk_record_end(runtime, &none)), Mentions("not recording"));
    CHECK(none == nullptr);
    yk_sequence *sequence = record(runtime, [&] {
        yk_view view;
        int64_t value = 0;
        for (const yk_status status :
             {yk_record_begin(runtime), yk_wait(runtime), yk_wait_without_copying(runtime),
              yk_wait_for_box(array, YK_BOX({0, 1})),
              yk_array_acquire(array, nullptr, YK_IN, &view), yk_scalar_get(scalar, &value),
              yk_scalar_set(scalar, &value), yk_replay(empty)})
            CHECK(status == YK_ERROR_STATE);
        CHECK(YK_FOR(runtime, &grow, YK_BOX({0, 4}), yk_own(array), yk_int(5)) == YK_ERROR_ACCESS);
        REQUIRE_OK(YK_FOR(runtime, &grow, YK_BOX({0, 3}), yk_own(array), yk_int(2)));
        // Another thread's work is not part of it.
        yk_status other = YK_ERROR_STATE;
        std::thread([&] {
            other = YK_FOR(runtime, &grow, YK_BOX({0, 1}), yk_own(array), yk_int(7));
        }).join();
        REQUIRE_OK(other);
    });
    REQUIRE_OK(yk_replay(empty));
    REQUIRE_OK(yk_replay(sequence));
    REQUIRE_OK(yk_replay(sequence));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(x == Numbers{28, 11, 18});
    CHECK(yk_replay(nullptr) == YK_ERROR_ARGUMENT);
    REQUIRE_OK(yk_sequence_destroy(nullptr));
    REQUIRE_OK(yk_record_begin(runtime)); // shutting down ends it
}

TEST_CASE("a replay on an acquired box, or on an array that has changed, runs nothing")
{
    Numbers x = {1, 2, 3}, y = {4, 5, 6};
    Runtime runtime(GENERATE("auto", "static"));
    yk_array *first = runtime.wrap(x), *second = runtime.wrap(y);
    yk_sequence *sequence = record(runtime, [&] {
        for (yk_array *array : {first, second})
            REQUIRE_OK(YK_FOR(runtime, &grow, YK_BOX({0, 3}), yk_own(array), yk_int(2)));
    });
    yk_view view;
    REQUIRE_OK(yk_array_acquire(second, nullptr, YK_IN, &view));
    CHECK_THAT(outcome(yk_replay(sequence)), Mentions("is acquired"));
    REQUIRE_OK(yk_array_release(second, &view));
    REQUIRE_OK(yk_replay(sequence));
    const bool destroy = GENERATE(true, false);
    REQUIRE_OK(destroy ? yk_array_destroy(second) : yk_array_set_periodic(second, 0));
    CHECK_THAT(outcome(yk_replay(sequence)), Mentions(destroy ? "destroyed" : "periodic"));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(x == Numbers{2, 5, 8});
    CHECK(y == Numbers{8, 11, 14});
}

TEST_CASE("a failure in a replay comes back from the next wait, and later replays work", "[cpu]")
{
    Numbers x(2);
    Runtime runtime;
    yk_array *array = runtime.wrap(x);
    yk_sequence *sequence = record(runtime, [&] {
        for (int loop = 0; loop < 5; loop++) {
            REQUIRE_OK(YK_FOR(runtime, &counter, YK_BOX({0, 2}), yk_own(array)));
            REQUIRE_OK(YK_TASK(runtime, &counter, YK_BOX({0, 2}), yk_own(array)));
        }
    });
    for (int replay = 0; replay < 4; replay++) {
        reset_counts(3);
        REQUIRE_OK(yk_replay(sequence));
        CHECK_THAT(outcome(yk_wait(runtime)),
                   Mentions("kernel 'counter' failed") && Mentions("as planned"));
        CHECK(launches == 3);
    }
    reset_counts();
    REQUIRE_OK(yk_replay(sequence));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(launches >= 10);
}

TEST_CASE("brief work finishes even if the caller, who stands in for a worker, never waits",
          "[cpu]")
{
    Numbers x(64);
    Runtime runtime("static", "cpu");
    const int cores = yk_device_count(runtime);
    const yk_arg own = yk_own(runtime.wrap(x));
    reset_counts();
    for (int round = 1; round <= 20; round++) {
        for (int loop = 0; loop < 10; loop++) {
            REQUIRE_OK(YK_FOR(runtime, &counter, YK_BOX({0, 64}), own));
            REQUIRE_OK(loop < 9 ? yk_wait(runtime) : YK_OK);
        }
        REQUIRE(reaches(10 * round * std::min(cores, 64)));
    }
}

TEST_CASE("the caller runs no host function while it waits", "[cpu]")
{
    Runtime runtime(nullptr, "cpu");
    reset_counts();
    const auto submit = [&] { REQUIRE_OK(YK_CALL(runtime, count_call, nullptr, yk_int(0))); };
    yk_sequence *sequence = record(runtime, submit);
    for (int round = 0; round < 100; round++) {
        submit();
        REQUIRE_OK(yk_wait(runtime));
        REQUIRE_OK(yk_replay(sequence));
        REQUIRE_OK(yk_wait(runtime));
    }
    CHECK(launches == 200);
    CHECK_FALSE(on_caller);
}

TEST_CASE("a recorded loop may write the row starts of a later one")
{
    Numbers starts = {0, 1, -1}, values = {1, 20, 300, 4000}, sums(2);
    Runtime runtime;
    yk_array *rows = runtime.wrap(starts), *all = runtime.wrap(values), *out = runtime.wrap(sums);
    REQUIRE_OK(yk_replay(record(runtime, [&] {
        REQUIRE_OK(YK_FOR(runtime, &grow, YK_BOX({0, 3}), yk_own(rows), yk_int(0)));
        REQUIRE_OK(YK_FOR(runtime, &row_sums, YK_BOX({0, 2}), YK_MAP(rows, yk_window(0, 0, 1)),
                          yk_csr_rows(all, rows), yk_own(out)));
    })));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(sums == Numbers{1, 20});
}
