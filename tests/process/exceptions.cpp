// A C++ exception from any of the user's functions becomes a status, and the runtime goes on.
#include "support/runtime.hpp"

#include <yoke/scheduler.h>

#include <atomic>
#include <filesystem>
#include <stdexcept>
#include <thread>

#include <unistd.h>

using test::outcome;
using test::Runtime;

namespace
{

// The function named `culprit` throws once, after `calls_to_spare` calls.
std::string culprit;
std::atomic<int> calls_to_spare;

void arm(const std::string &name, int calls = 0)
{
    culprit = name;
    calls_to_spare = calls;
}

void maybe_throw(const char *name)
{
    if (culprit == name && calls_to_spare-- == 0)
        throw std::runtime_error(std::string("trouble in ") + name);
}

yk_status version(const yk_launch *launch)
{
    maybe_throw("version");
    for (int64_t i = launch->range.axis[0].begin; i < launch->range.axis[0].end; i++)
        YK_VIEW_AT(int32_t, launch->views[0], i) += 1;
    return YK_OK;
}

void cost(const yk_launch * /*launch*/, yk_cost * /*cost*/)
{
    maybe_throw("cost");
}

yk_box same_box(const yk_box *range, void * /*context*/)
{
    maybe_throw("access");
    return *range;
}

// clang-format off
YK_NATIVE_KERNEL(count, (i), ((inout, int32_t, x)), ((cpu, version), (cost, cost)))
YK_KERNEL(strict, (i), ((in, int32_t, x)), {
    if (YK_AT(x, i) == 0)
        throw std::domain_error("a zero");
})
// clang-format on

constexpr int n = 64;

yk_task_queue *queue_of(void *state)
{
    return static_cast<yk_task_queue *>(state);
}

const yk_task_policy policy = {
    sizeof(yk_task_queue),
    0,
    [](void *state, const yk_pool *, yk_ready_task *task) {
        maybe_throw("ready");
        yk_task_queue_push(queue_of(state), task);
    },
    [](void *state, const yk_pool *, int worker) {
        yk_ready_task *task = yk_task_queue_take(queue_of(state), worker);
        maybe_throw("next");
        return task;
    },
    [](void *, const yk_pool *, const yk_ready_task *, int, double) { maybe_throw("done"); },
    [](void *) { maybe_throw("the policy's finish"); }};

const yk_scheduler thrower = {
    sizeof(yk_scheduler),
    "thrower",
    nullptr,
    0,
    0,
    [](void *, const yk_loop_info *, yk_round *round) {
        maybe_throw("split");
        return yk_round_add(round, yk_chunk{round->remaining, 0, false, {}});
    },
    [](void *, const yk_loop_info *, const yk_timing *, int) { maybe_throw("observe"); },
    [](void *) { maybe_throw("finish"); },
    &policy,
    [](void *, const yk_loop_info *, double *values, size_t) {
        maybe_throw("save");
        values[0] = 1;
        return size_t{1};
    },
    [](void *, const yk_loop_info *, const double *, size_t) { maybe_throw("restore"); }};

// Adds 3 to each element. Returns the first failure.
std::string add_three(yk_runtime *runtime, yk_array *x)
{
    yk_status status = YK_FOR(runtime, &count, YK_BOX({0, n}), yk_own(x));
    if (status == YK_OK)
        status = YK_FOR(runtime, &count, YK_BOX({0, n}), yk_custom(x, same_box, nullptr));
    for (int i = 0; status == YK_OK && i < n; i++)
        status = YK_TASK(runtime, &count, YK_BOX({i, i + 1}), yk_own(x));
    const std::string submitted = outcome(status), waited = outcome(yk_wait(runtime));
    return waited != "success" ? waited : submitted;
}

} // namespace

TEST_CASE("an exception is reported once, and later work is right")
{
    REQUIRE_OK(yk_scheduler_register(&thrower));
    std::vector<int32_t> values(n);
    for (const std::string name :
         {"version", "cost", "access", "split", "observe", "ready", "next", "done"})
        for (const int spared : {0, 1, 3, 40}) {
            CAPTURE(name, spared);
            arm(name, spared);
            Runtime runtime("thrower");
            yk_array *x = runtime.wrap(values);
            std::string first = "success";
            for (int round = 0; round < 100 && first == "success"; round++)
                first = add_three(runtime, x);
            CHECK_THAT(first, Mentions("it threw an exception: trouble in " + name));
            std::fill(values.begin(), values.end(), 0);
            CHECK(add_three(runtime, x) == "success");
            CHECK(values == std::vector<int32_t>(n, 3));
        }
}

TEST_CASE("an access function that throws at once has its submission refused")
{
    std::vector<int32_t> values(n);
    arm("access");
    Runtime runtime;
    yk_array *x = runtime.wrap(values);
    REQUIRE_OK(YK_FOR(runtime, &count, YK_BOX({0, n}), yk_own(x)));
    CHECK_THAT(outcome(YK_FOR(runtime, &count, YK_BOX({0, n}), yk_custom(x, same_box, nullptr))),
               Mentions("kernel 'count'") && Mentions("trouble in access"));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(values == std::vector<int32_t>(n, 1));
}

TEST_CASE("a body or a host task may throw anything")
{
    std::vector<int32_t> values(n);
    yk_config config = YK_CONFIG_INIT;
    config.devices = "cpu:2";
    config.check = GENERATE(false, true);
    Runtime runtime(config);
    yk_array *x = runtime.wrap(values);
    REQUIRE_OK(YK_FOR(runtime, &strict, YK_BOX({0, n}), yk_own(x)));
    CHECK_THAT(outcome(yk_wait(runtime)), Mentions("kernel 'strict'") && Mentions("a zero"));
    const yk_arg number = yk_int(0);
    const auto throw_number = [](const yk_view *, void *) -> yk_status { throw 7; };
    REQUIRE_OK(yk_call(runtime, throw_number, nullptr, 1, &number));
    CHECK_THAT(outcome(yk_wait(runtime)), Mentions("not a std::exception"));
    REQUIRE_OK(yk_wait(runtime));
}

TEST_CASE("a thread whose work was cancelled hears of it, though another has waited first")
{
    std::vector<int32_t> values(n);
    Runtime runtime;
    yk_array *x = runtime.wrap(values);
    const auto wait_elsewhere = [&] {
        std::string heard;
        std::thread([&] { heard = outcome(yk_wait(runtime)); }).join();
        return heard;
    };
    arm("version");
    REQUIRE_OK(YK_TASK(runtime, &count, YK_BOX({0, n}), yk_own(x)));
    CHECK_THAT(wait_elsewhere(), Mentions("trouble in version"));
    CHECK(wait_elsewhere() == "success");
    const bool acquires = GENERATE(false, true);
    yk_view view;
    CHECK_THAT(outcome(acquires ? yk_array_acquire(x, nullptr, YK_IN, &view) : yk_wait(runtime)),
               Mentions("trouble in version"));
    REQUIRE_OK(yk_wait(runtime));

    arm("version");
    std::thread([&] { YK_TASK(runtime, &count, YK_BOX({0, n}), yk_own(x)); }).join();
    CHECK_THAT(wait_elsewhere(), Mentions("trouble in version"));
    REQUIRE_OK(yk_wait(runtime));
}

TEST_CASE("a scheduler may throw while its state is restored, saved or freed")
{
    REQUIRE_OK(yk_scheduler_register(&thrower));
    std::string cache = std::filesystem::temp_directory_path() / "yoke-test-XXXXXX";
    REQUIRE(mkdtemp(cache.data()) != nullptr);
    setenv("XDG_CACHE_HOME", cache.c_str(), 1);
    setenv("YOKE_HISTORY", "1", 1);
    for (const std::string name : {"save", "finish", "the policy's finish", "restore"}) {
        std::vector<int32_t> values(n);
        yk_config config = YK_CONFIG_INIT;
        config.devices = "cpu:2";
        config.scheduler = "thrower";
        yk_runtime *runtime = nullptr;
        yk_array *x = nullptr;
        arm(name);
        REQUIRE_OK(yk_init(&runtime, &config));
        REQUIRE_OK(yk_array_wrap(runtime, &x, values.data(), YK_I32, YK_SHAPE(n)));
        const std::string ran = add_three(runtime, x), stopped = outcome(yk_shutdown(runtime));
        CHECK_THAT(name == "restore" ? ran : stopped, Mentions("trouble in " + name));
    }
    setenv("YOKE_HISTORY", "0", 1);
    std::filesystem::remove_all(cache);
}
