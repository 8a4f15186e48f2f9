// One of the program's threads blocks in Yoke, and the others go on.
#include "nested/kernels.h"
#include "support/random.hpp"
#include "support/runtime.hpp"

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <numeric>
#include <thread>

using test::Runtime;

namespace
{

const yk_box cell = YK_BOX({0, 1}, {0, 1});

yk_status wait_for_flag(const yk_view * /*views*/, void *flag)
{
    while (!*static_cast<std::atomic<bool> *>(flag))
        std::this_thread::sleep_for(std::chrono::microseconds(100));
    return YK_OK;
}

yk_status set_flag(const yk_view * /*views*/, void *flag)
{
    *static_cast<std::atomic<bool> *>(flag) = true;
    return YK_OK;
}

yk_status mix(yk_runtime *runtime, yk_array *from, yk_array *to, uint32_t salt,
              bool is_loop = false)
{
    const yk_shape shape = yk_array_shape(to);
    const yk_arg args[] = {yk_own(from), yk_own(to), yk_int(0), yk_int(0), yk_uint(salt)};
    return (is_loop ? yk_for : yk_task)(
        runtime, for_children.mix, YK_BOX({0, shape.extent[0]}, {0, shape.extent[1]}), 5, args);
}

yk_array *make_cell(yk_runtime *runtime)
{
    yk_array *array = nullptr;
    REQUIRE_OK(yk_array_create(runtime, &array, YK_U32, YK_SHAPE(1, 1)));
    return array;
}

// It only makes it likely that the other thread has blocked. The tests hold either way.
void give_a_head_start()
{
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

// Works on arrays of its own, waits in every way, and checks what it reads.
yk_status work_alone(yk_runtime *runtime, uint64_t seed)
{
    constexpr int64_t n = 16;
    test::Random random(seed);
    std::vector<uint32_t> x(n * n), y(n * n), expected(n * n);
    for (uint32_t &value : x)
        value = random.bits();
    yk_array *from = nullptr, *to = nullptr;
    YK_TRY(yk_array_wrap(runtime, &from, x.data(), YK_U32, YK_SHAPE(n, n)));
    YK_TRY(yk_array_wrap(runtime, &to, y.data(), YK_U32, YK_SHAPE(n, n)));
    const std::vector<uint32_t> added = x;
    bool is_right = true;
    for (int round = 0; round < 12; round++) {
        const bool is_loop = random.one_in(2);
        for (int count = random.below(60); count >= 0; count--) {
            const uint32_t salt = random.bits();
            YK_TRY(mix(runtime, from, to, salt, is_loop));
            for (size_t index = 0; index < expected.size(); index++)
                expected[index] = 3 * expected[index] + added[index] + salt;
        }
        YK_TRY(random.one_in(2) ? yk_wait(runtime) : yk_wait_for_box(to, YK_BOX({0, n}, {0, n})));
        is_right &= y == expected;
    }
    YK_TRY(yk_array_destroy(from));
    YK_TRY(yk_array_destroy(to));
    return is_right ? YK_OK : yk_fail(YK_ERROR_KERNEL, "a wrong value");
}

} // namespace

TEST_CASE("a thread that waits holds up no other", "[threads]")
{
    Runtime runtime(nullptr, "cpu:2");
    yk_array *held = make_cell(runtime), *zero = make_cell(runtime), *other = make_cell(runtime);
    uint32_t value = 0;
    yk_view view;
    const auto flood = [&](bool is_loop) {
        for (uint32_t count = 0; count < (is_loop ? 100 : 1500); count++)
            YK_TRY(mix(runtime, zero, held, count, is_loop));
        return YK_OK;
    };
    const std::map<std::string, std::function<yk_status()>> ways = {
        {"yk_wait", [&] { return yk_wait(runtime); }},
        {"yk_wait_for_box", [&] { return yk_wait_for_box(held, cell); }},
        {"an acquire", [&] { return yk_array_acquire(held, nullptr, YK_IN, &view); }},
        {"yk_scalar_get", [&] { return yk_scalar_get(held, &value); }},
        {"a destroy", [&] { return yk_array_destroy(held); }},
        {"many tasks", [&] { return flood(false); }},
        {"many loops", [&] { return flood(true); }}};
    const std::string way = GENERATE("yk_wait", "yk_wait_for_box", "an acquire", "yk_scalar_get",
                                     "a destroy", "many tasks", "many loops");
    CAPTURE(way);
    std::atomic<bool> flag = false;
    yk_status waited = YK_ERROR_STATE;
    std::thread waiter([&] {
        waited = YK_CALL(runtime, wait_for_flag, &flag, yk_inout(yk_all(held)));
        waited = waited == YK_OK ? ways.at(way)() : waited;
    });
    give_a_head_start();
    uint32_t own = 0;
    const yk_status statuses[] = {mix(runtime, zero, other, 7), yk_scalar_get(other, &own),
                                  yk_array_destroy(other),
                                  YK_CALL(runtime, set_flag, &flag, yk_name("opener"))};
    waiter.join();
    for (const yk_status status : statuses)
        CHECK(status == YK_OK);
    CHECK(waited == YK_OK);
    CHECK(own == 7);
}

TEST_CASE("thousands of tasks pass a thread that waits for a wrapped array")
{
    const std::string devices = test::suite_devices();
    Runtime runtime(nullptr, devices.find("opencl") == 0 ? "cpu:2,opencl:1" : "cpu:2");
    std::vector<uint32_t> memory(1);
    yk_array *held = runtime.wrap(memory, YK_SHAPE(1, 1)), *zero = make_cell(runtime),
             *other = make_cell(runtime);
    std::atomic<bool> flag = false;
    yk_status waited = YK_ERROR_STATE, status = YK_OK;
    std::thread waiter([&] {
        waited = YK_CALL(runtime, wait_for_flag, &flag, yk_inout(yk_all(held)));
        waited = waited == YK_OK ? yk_wait(runtime) : waited;
    });
    give_a_head_start();
    uint32_t own = 0, expected = 0;
    for (uint32_t count = 0; status == YK_OK && count < 5000; count++) {
        status = YK_TASK(runtime, for_children.mix, cell, yk_own(zero), yk_own(other), yk_int(0),
                         yk_int(0), yk_uint(count), yk_devices("cpu"));
        expected = 3 * expected + count;
    }
    status = status == YK_OK ? yk_scalar_get(other, &own) : status;
    flag = true;
    waiter.join();
    CHECK(status == YK_OK);
    CHECK(waited == YK_OK);
    CHECK(own == expected);
}

TEST_CASE("a thread that is held back after reading an index holds up no other", "[threads]")
{
    constexpr int64_t n = 1 << 17;
    Runtime runtime(nullptr, "cpu:2");
    std::vector<int32_t> starts(n + 1), forward(n), backward(n);
    std::iota(starts.begin(), starts.end(), 0);
    std::iota(forward.begin(), forward.end(), 0);
    std::iota(backward.rbegin(), backward.rend(), 0);
    std::vector<uint32_t> xs(forward.begin(), forward.end()), ys(n);
    yk_array *rows = runtime.wrap(starts), *x = runtime.wrap(xs), *y = runtime.wrap(ys),
             *indices[] = {runtime.wrap(forward), runtime.wrap(backward)},
             *other = make_cell(runtime);
    std::atomic<bool> flag = false;
    yk_status status = YK_OK;
    std::thread submitter([&] {
        status = YK_CALL(runtime, wait_for_flag, &flag, yk_inout(yk_all(y)));
        for (int step = 0; status == YK_OK && step < 5; step++) {
            yk_array *index = indices[step / 4];
            status = YK_FOR(runtime, for_children.gather, YK_BOX({0, n}),
                            YK_MAP(rows, yk_window(0, 0, 1)), yk_csr_rows(index, rows),
                            YK_INDEXED(x, index), yk_own(y));
        }
    });
    for (int count = 0; count < 10; count++)
        give_a_head_start();
    CHECK(yk_array_set_name(other, "other") == YK_OK);
    flag = true;
    submitter.join();
    CHECK(status == YK_OK);
    REQUIRE_OK(yk_wait(runtime));
    CHECK(std::equal(ys.rbegin(), ys.rend(), xs.begin()));
}

TEST_CASE("threads that submit and wait side by side each get their own results")
{
    const Runtime runtime;
    std::string outcomes[3];
    std::vector<std::thread> threads;
    threads.reserve(3);
    for (uint64_t seed = 0; seed < 3; seed++)
        threads.emplace_back(
            [&, seed] { outcomes[seed] = test::outcome(work_alone(runtime, seed)); });
    for (std::thread &thread : threads)
        thread.join();
    for (const std::string &outcome : outcomes)
        CHECK(outcome == "success");
}
