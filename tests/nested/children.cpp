// What a host task may do with its children, and what it is refused.
#include "nested/kernels.h"
#include "support/runtime.hpp"

#include <yoke/algorithms.h>

#include <algorithm>
#include <atomic>
#include <complex>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <thread>
#include <unistd.h>

using test::Runtime;

namespace
{

using Body = std::function<yk_status(const yk_view *)>;

yk_status call_body(const yk_view *views, void *body)
{
    return (*static_cast<Body *>(body))(views);
}

yk_status do_nothing(const yk_view * /*views*/, void * /*context*/)
{
    return YK_OK;
}

int64_t integer(const yk_view &view)
{
    return *static_cast<const int64_t *>(view.data);
}

std::vector<uint32_t> squares(size_t count)
{
    std::vector<uint32_t> values(count);
    for (uint32_t index = 0; index < count; index++)
        values[index] = index * index + 1;
    return values;
}

yk_status mix(yk_runtime *runtime, yk_array *from, yk_array *to, yk_box box, uint32_t salt)
{
    return YK_FOR(runtime, for_children.mix, box, yk_own(from), yk_own(to), yk_int(0), yk_int(0),
                  yk_uint(salt));
}

struct Fibonacci {
    yk_runtime *runtime;
    int64_t result;
};

yk_status fibonacci(const yk_view *views, void *context)
{
    auto &own = *static_cast<Fibonacci *>(context);
    own.result = integer(views[0]);
    if (own.result < 2)
        return YK_OK;
    Fibonacci one = own, other = own;
    YK_TRY(YK_CALL(own.runtime, fibonacci, &one, yk_int(own.result - 1)));
    const yk_status second = YK_CALL(own.runtime, fibonacci, &other, yk_int(own.result - 2));
    YK_TRY(yk_wait(own.runtime));
    own.result = one.result + other.result;
    return second;
}

} // namespace

TEST_CASE("host tasks recurse, and each counts once in the usage")
{
    Runtime runtime;
    Fibonacci top = {runtime, 0};
    REQUIRE_OK(YK_CALL(runtime, fibonacci, &top, yk_int(18)));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(top.result == 2584);
    CHECK(yk_kernel_usage_at(runtime, 0)->launches == 2 * 4181 - 1);
}

TEST_CASE("a chain of host tasks is as deep as the stack allows, and then refused", "[cpu]")
{
    Runtime runtime;
    std::atomic<int64_t> reached = 0;
    bool waits = true;
    Body link = [&](const yk_view *views) {
        reached++;
        if (integer(views[0]) > 1)
            YK_TRY(YK_CALL(runtime, call_body, &link, yk_int(integer(views[0]) - 1)));
        return waits ? yk_wait(runtime) : YK_OK;
    };
    SECTION("parents that wait")
    {
        REQUIRE_OK(YK_CALL(runtime, call_body, &link, yk_int(1000)));
        REQUIRE_OK(yk_wait(runtime));
        CHECK(reached == 1000);
    }
    SECTION("parents that return take no stack")
    {
        waits = false;
        REQUIRE_OK(YK_CALL(runtime, call_body, &link, yk_int(50000)));
        REQUIRE_OK(yk_wait(runtime));
        CHECK(reached == 50000);
    }
    SECTION("frames that fill the stack")
    {
        link = [&](const yk_view * /*views*/) {
            volatile char frame[64 << 10];
            frame[0] = 1;
            YK_TRY(YK_CALL(runtime, call_body, &link, yk_int(frame[0])));
            YK_TRY(yk_wait(runtime)); // a tail call would give the frame up
            return frame[0] == 1 ? YK_OK : yk_fail(YK_ERROR_KERNEL, "the frame was overwritten");
        };
        REQUIRE_OK(YK_CALL(runtime, call_body, &link, yk_int(0)));
        CHECK(yk_wait(runtime) == YK_ERROR_MEMORY);
        CHECK_THAT(yk_error_message(), Mentions("nest too deeply"));
    }
}

TEST_CASE("thousands of children keep the order of their labels", "[cpu]")
{
    Runtime runtime;
    std::vector<int64_t> logs[3], expected[3];
    Body append = [&](const yk_view *views) {
        logs[integer(views[0]) % 3].push_back(integer(views[0]));
        return YK_OK;
    };
    Body parent = [&](const yk_view * /*views*/) {
        for (int64_t number = 0; number < 5000; number++) {
            expected[number % 3].push_back(number);
            YK_TRY(YK_CALL(runtime, call_body, &append, yk_int(number),
                           yk_depend(YK_INOUT, &logs[number % 3])));
        }
        return YK_OK;
    };
    REQUIRE_OK(YK_CALL(runtime, call_body, &parent, yk_name("parent")));
    REQUIRE_OK(yk_wait(runtime));
    for (int log = 0; log < 3; log++)
        CHECK(logs[log] == expected[log]);
}

TEST_CASE("a loop does not hold its parent up for the sibling that it follows")
{
    std::vector<uint32_t> x = squares(64), y(64);
    Runtime runtime("static");
    yk_array *from = runtime.wrap(x, YK_SHAPE(8, 8)), *to = runtime.wrap(y, YK_SHAPE(8, 8));
    const yk_box box = YK_BOX({0, 8}, {0, 8});
    // The first loop of a kernel is checked, which may wait for its data.
    REQUIRE_OK(mix(runtime, from, to, box, 0));
    std::atomic<bool> is_submitted = false;
    Body clear = [&](const yk_view *views) {
        while (!is_submitted)
            std::this_thread::yield();
        std::fill_n(static_cast<uint32_t *>(views[0].data), 64, 2);
        return YK_OK;
    };
    Body parent = [&](const yk_view * /*views*/) {
        is_submitted = std::getenv("YOKE_CHECK") != nullptr;
        YK_TRY(YK_CALL(runtime, call_body, &clear, yk_out(yk_all(to))));
        const yk_status status = mix(runtime, from, to, box, 5);
        is_submitted = true;
        return status;
    };
    REQUIRE_OK(YK_CALL(runtime, call_body, &parent, yk_in(yk_all(from)), yk_inout(yk_all(to))));
    REQUIRE_OK(yk_wait(runtime));
    for (size_t index = 0; index < 64; index++)
        CHECK(y[index] == 3 * 2 + x[index] + 5);
}

TEST_CASE("a recorded host task has children at each replay, which use every device")
{
    constexpr int64_t n = 64, steps = 40;
    std::vector<uint32_t> x = squares(n * n), y(n * n), expected(n * n);
    Runtime runtime("static");
    yk_array *from = runtime.wrap(x, YK_SHAPE(n, n)), *to = runtime.wrap(y, YK_SHAPE(n, n));
    Body parent = [&](const yk_view * /*views*/) {
        for (uint32_t step = 0; step < steps; step++)
            YK_TRY(mix(runtime, from, to, YK_BOX({0, n}, {0, n}), step));
        return YK_OK;
    };
    yk_sequence *sequence = nullptr;
    REQUIRE_OK(yk_record_begin(runtime));
    REQUIRE_OK(YK_CALL(runtime, call_body, &parent, yk_in(yk_all(from)), yk_inout(yk_all(to))));
    REQUIRE_OK(yk_record_end(runtime, &sequence));
    for (uint32_t step = 0; step < 3 * steps; step++) {
        if (step % steps == 0)
            REQUIRE_OK(yk_replay(sequence));
        for (size_t index = 0; index < expected.size(); index++)
            expected[index] = 3 * expected[index] + static_cast<uint32_t>(index * index) + 1 +
                              step % static_cast<uint32_t>(steps);
    }
    REQUIRE_OK(yk_wait(runtime));
    CHECK(y == expected);
    for (int device = 0; device < yk_device_count(runtime); device++)
        if (yk_device_describe(runtime, device)->kind != YK_CPU)
            CHECK(yk_device_usage(runtime, device)->launches >= 3 * steps);
}

TEST_CASE("a child goes through CSR rows and an index that its parent has changed", "[ranks]")
{
    std::vector<int32_t> starts = {0, 2, 2, 5, 6}, index = {7, 4, 5, 5, 6, 4};
    std::vector<uint32_t> x = squares(12), y(4);
    Runtime runtime;
    yk_array *rows = runtime.wrap(starts), *columns = runtime.wrap(index), *from = runtime.wrap(x),
             *to = runtime.wrap(y);
    const auto gather = [&] {
        return YK_FOR(runtime, for_children.gather, YK_BOX({0, 4}),
                      YK_MAP(rows, yk_window(0, 0, 1)), yk_csr_rows(columns, rows),
                      YK_INDEXED(from, columns), yk_own(to));
    };
    Body parent = [&](const yk_view *views) {
        YK_TRY(gather());
        YK_TRY(yk_wait(runtime));
        static_cast<int32_t *>(views[1].data)[views[1].offset + 5] = 9;
        return gather();
    };
    REQUIRE_OK(YK_CALL(runtime, call_body, &parent, yk_in(yk_all(rows)), yk_inout(yk_all(columns)),
                       yk_in(yk_tile(from, YK_BOX({4, 10}))), yk_out(yk_all(to))));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(y == std::vector<uint32_t>{x[7] + x[4], 0, 2 * x[5] + x[6], x[9]});
}

TEST_CASE("a host task sorts, scans and compacts whole arrays", "[ranks]")
{
    constexpr int64_t n = 40000;
    std::vector<uint32_t> given(n), sorted, sums(n), found(n);
    for (uint32_t index = 0; index < n; index++)
        given[index] = index * 2654435761U % 1000;
    sorted = given;
    std::sort(sorted.begin(), sorted.end());
    std::partial_sum(sorted.begin(), sorted.end(), sums.begin());
    Runtime runtime;
    yk_array *keys = nullptr, *kept = runtime.scalar<int32_t>();
    REQUIRE_OK(yk_array_create(runtime, &keys, YK_U32, YK_SHAPE(n)));
    REQUIRE_OK(yk_array_scatter(keys, YK_BOX({0, n}), 0, given.data()));
    Body parent = [&](const yk_view * /*views*/) {
        yk_array *copy = nullptr;
        YK_TRY(yk_array_create(runtime, &copy, YK_U32, YK_SHAPE(n)));
        YK_TRY(yk_sort(keys, 0, nullptr));
        YK_TRY(yk_compact(keys, 1, &keys, &copy, kept));
        return yk_scan(keys, keys, YK_INCLUSIVE, nullptr);
    };
    REQUIRE_OK(YK_CALL(runtime, call_body, &parent, yk_inout(yk_all(keys)), yk_out(yk_all(kept))));
    REQUIRE_OK(yk_array_gather(keys, YK_BOX({0, n}), YK_ALL_RANKS, found.data()));
    CHECK(found == sums);
    CHECK(test::get<int32_t>(kept) == n - std::count(given.begin(), given.end(), 0));
}

TEST_CASE("a child loop reads past the periodic end of an array that its parent has whole",
          "[ranks]")
{
    std::vector<uint32_t> x = squares(64), y(64);
    Runtime runtime;
    yk_array *from = runtime.wrap(x, YK_SHAPE(8, 8)), *to = runtime.wrap(y, YK_SHAPE(8, 8));
    REQUIRE_OK(yk_array_set_periodic(from, 0));
    Body parent = [&](const yk_view * /*views*/) {
        return YK_FOR(runtime, for_children.mix, YK_BOX({0, 8}, {0, 8}),
                      YK_MAP(from, yk_window(0, 1, 1), yk_follow(1)), yk_own(to), yk_int(1),
                      yk_int(0), yk_uint(0));
    };
    REQUIRE_OK(YK_CALL(runtime, call_body, &parent, yk_in(yk_all(from)), yk_inout(yk_all(to))));
    REQUIRE_OK(yk_wait(runtime));
    std::rotate(x.begin(), x.begin() + 8, x.end());
    CHECK(y == x);
}

TEST_CASE("a trace has every child")
{
    const std::string path = std::filesystem::temp_directory_path() /
                             ("yoke-nested-" + std::to_string(getpid()) + ".json");
    const std::string devices = test::suite_devices();
    std::vector<uint32_t> x = squares(64), y(64);
    {
        yk_config config = YK_CONFIG_INIT;
        config.devices = devices.c_str();
        config.trace = path.c_str();
        Runtime runtime(config);
        yk_array *from = runtime.wrap(x, YK_SHAPE(8, 8)), *to = runtime.wrap(y, YK_SHAPE(8, 8));
        Body parent = [&](const yk_view * /*views*/) {
            for (int count = 0; count < 3000; count++)
                YK_TRY(YK_CALL(runtime, do_nothing, nullptr, yk_name("leaf")));
            return YK_TASK(runtime, for_children.mix, YK_BOX({0, 8}, {0, 8}), yk_own(from),
                           yk_own(to), yk_int(0), yk_int(0), yk_uint(0), yk_name("mixer"));
        };
        REQUIRE_OK(YK_CALL(runtime, call_body, &parent, yk_in(yk_all(from)), yk_inout(yk_all(to))));
        REQUIRE_OK(yk_wait(runtime));
    }
    std::ifstream file(path);
    int leaves = 0, mixers = 0;
    for (std::string line; std::getline(file, line);) {
        leaves += static_cast<int>(line.find("\"leaf\"") != std::string::npos);
        mixers += static_cast<int>(line.find("\"mixer\"") != std::string::npos);
    }
    std::filesystem::remove(path);
    CHECK(leaves == 3000);
    CHECK(mixers == 1);
}

TEST_CASE("a child's failure reaches its parent's wait and the program's")
{
    Runtime runtime;
    yk_status heard = YK_OK;
    std::atomic<bool> follower_ran = false;
    const bool throws = GENERATE(false, true);
    Body fails = [&](const yk_view * /*views*/) {
        if (throws)
            throw std::runtime_error("no disk");
        return yk_fail(YK_ERROR_KERNEL, "no disk");
    };
    Body follower = [&](const yk_view * /*views*/) {
        follower_ran = true;
        return YK_OK;
    };
    Body parent = [&](const yk_view * /*views*/) {
        YK_TRY(YK_CALL(runtime, call_body, &fails, yk_name("saver"), yk_depend(YK_OUT, &heard)));
        YK_TRY(YK_CALL(runtime, call_body, &follower, yk_depend(YK_IN, &heard)));
        heard = yk_wait(runtime);
        return YK_OK;
    };
    REQUIRE_OK(YK_CALL(runtime, call_body, &parent, yk_name("parent")));
    CHECK(yk_wait(runtime) == YK_ERROR_KERNEL);
    CHECK_THAT(yk_error_message(), Mentions("(saver) failed") && Mentions("no disk"));
    CHECK(heard == YK_ERROR_KERNEL);
    CHECK_FALSE(follower_ran);
    REQUIRE_OK(YK_CALL(runtime, call_body, &follower, yk_name("again")));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(follower_ran);
}

TEST_CASE("a child stays within its parent's boxes and modes", "[ranks]")
{
    std::vector<uint32_t> x = squares(64), y = squares(64), z(64);
    Runtime runtime;
    yk_array *read = runtime.wrap(x, YK_SHAPE(8, 8)), *written = runtime.wrap(y, YK_SHAPE(8, 8)),
             *other = runtime.wrap(z, YK_SHAPE(8, 8));
    const yk_box top = YK_BOX({0, 4}, {0, 8}), more = YK_BOX({0, 5}, {0, 8});
    const auto call = [&](yk_arg access) { return YK_CALL(runtime, do_nothing, nullptr, access); };
    yk_view view;
    const std::vector<std::pair<std::function<yk_status()>, std::string>> cases = {
        {[&] { return call(yk_inout(yk_tile(written, more))); }, "outside the parent"},
        {[&] { return call(yk_out(yk_tile(read, top))); }, "may only read"},
        {[&] { return call(yk_in(yk_all(other))); }, "no access to the array"},
        {[&] {
             return call(yk_in(yk_tile(read, YK_BOX({0, 9}, {0, 8}))));
         },
         "outside the array"},
        {[&] { return call(yk_all(read)); }, "neither a number"},
        {[&] { return mix(runtime, read, written, more, 0); }, "outside the parent"},
        {[&] { return mix(runtime, written, read, top, 0); }, "may only read"},
        {[&] { return mix(runtime, other, written, top, 0); }, "no access to the array"},
        {[&] { return yk_array_acquire(read, &top, YK_INOUT, &view); }, "may only read"},
        {[&] { return yk_array_destroy(written); }, "made the array"},
        {[&] { return yk_array_set_periodic(written, 0); }, "made the array"},
        {[&] { return yk_record_begin(runtime); }, "only the program"},
        {[&] { return yk_shutdown(runtime); }, "only the program"},
        {[&] { return yk_wait(nullptr); }, "NULL"},
        {[&] { return yk_array_acquire(written, &top, YK_IN, &view); }, "success"},
        {[&] { return call(yk_out(yk_tile(written, top))); }, "is acquired"},
        {[&] { return yk_array_release(written, &view); }, "success"},
        {[&] {
             return call(yk_in(yk_tile(other, YK_BOX({2, 2}, {0, 8}))));
         },
         "success"},
    };
    std::vector<std::string> outcomes;
    Body parent = [&](const yk_view * /*views*/) {
        for (const auto &each : cases)
            outcomes.push_back(test::outcome(each.first()));
        return YK_OK;
    };
    REQUIRE_OK(YK_CALL(runtime, call_body, &parent, yk_in(yk_all(read)),
                       yk_inout(yk_tile(written, top)), yk_depend(YK_OUT, &outcomes)));
    REQUIRE_OK(yk_wait(runtime));
    REQUIRE(outcomes.size() == (yk_rank(runtime) == 0 ? cases.size() : 0));
    for (size_t index = 0; index < outcomes.size(); index++) {
        CAPTURE(index);
        CHECK_THAT(outcomes[index], Mentions(cases[index].second));
    }
    CHECK(y == x);
}

TEST_CASE("a child may span two boxes of its parent, and a wrapped temporary comes back")
{
    std::vector<uint32_t> x = squares(64), y(64);
    Runtime runtime;
    yk_array *from = runtime.wrap(x, YK_SHAPE(8, 8));
    std::vector<uint32_t> seen;
    Body parent = [&](const yk_view * /*views*/) {
        yk_array *to = nullptr;
        YK_TRY(yk_array_wrap(runtime, &to, y.data(), YK_U32, YK_SHAPE(8, 8)));
        YK_TRY(mix(runtime, from, to, YK_BOX({0, 8}, {0, 8}), 0));
        YK_TRY(yk_wait(runtime));
        seen = y;
        return YK_OK;
    };
    REQUIRE_OK(YK_CALL(runtime, call_body, &parent, yk_in(yk_tile(from, YK_BOX({0, 3}, {0, 8}))),
                       yk_in(yk_tile(from, YK_BOX({3, 8}, {0, 8})))));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(seen == x);
}

TEST_CASE("a child's mistake is found before it runs", "[check]")
{
    std::vector<uint32_t> x = squares(64), y(64);
    Runtime runtime;
    yk_array *from = runtime.wrap(x, YK_SHAPE(8, 8)), *to = runtime.wrap(y, YK_SHAPE(8, 8));
    Body parent = [&](const yk_view * /*views*/) {
        return YK_FOR(runtime, for_children.mix, YK_BOX({0, 7}, {0, 8}), yk_own(from), yk_own(to),
                      yk_int(1), yk_int(0), yk_uint(0));
    };
    REQUIRE_OK(YK_CALL(runtime, call_body, &parent, yk_in(yk_all(from)), yk_inout(yk_all(to))));
    CHECK(yk_wait(runtime) == YK_ERROR_ACCESS);
    CHECK_THAT(yk_error_message(), Mentions("kernel 'mix'") && Mentions("'from'"));
}

TEST_CASE("a child gets a copy of a variable", "[cpu]")
{
    Runtime runtime;
    std::complex<double> got;
    int64_t after = 0;
    std::string refusal;
    Body child = [&](const yk_view *views) {
        got = *static_cast<const std::complex<double> *>(views[0].data);
        after = integer(views[1]);
        return YK_OK;
    };
    Body parent = [&](const yk_view * /*views*/) {
        std::complex<double> value(3, -4);
        YK_TRY(YK_CALL(runtime, call_body, &child, yk_value_of(YK_C64, &value), yk_int(9)));
        value = 0;
        refusal = test::outcome(YK_CALL(runtime, call_body, &child, yk_value_of(YK_C64, nullptr)));
        return yk_wait(runtime);
    };
    REQUIRE_OK(YK_CALL(runtime, call_body, &parent, yk_int(0)));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(got == std::complex<double>(3, -4));
    CHECK(after == 9);
    CHECK_THAT(refusal, Mentions("address of its value is NULL"));
}

TEST_CASE("a wait for a box that spans two tiles waits for its readers")
{
    Runtime runtime;
    const std::vector<uint32_t> before = squares(60);
    std::vector<uint32_t> xs = before, ys(60);
    yk_array *x = runtime.wrap(xs, YK_SHAPE(6, 10)), *y = runtime.wrap(ys, YK_SHAPE(6, 10));
    const yk_box all = YK_BOX({0, 6}, {0, 10});
    Body parent = [&](const yk_view *views) {
        YK_TRY(YK_TASK(runtime, for_children.mix, all, yk_own(x), yk_own(y), yk_int(0), yk_int(0),
                       yk_uint(0)));
        YK_TRY(yk_wait_for_box(x, all));
        YK_VIEW_AT(uint32_t, views[0], 1, 2) = YK_VIEW_AT(uint32_t, views[1], 4, 5) = 0;
        return yk_wait(runtime);
    };
    REQUIRE_OK(YK_CALL(runtime, call_body, &parent, yk_inout(yk_tile(x, YK_BOX({0, 3}, {0, 10}))),
                       yk_inout(yk_tile(x, YK_BOX({3, 6}, {0, 10}))), yk_inout(yk_all(y))));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(ys == before);
    CHECK(xs[12] + xs[45] == 0);
}

TEST_CASE("a child may wrap the memory that its parent wrapped before returning", "[cpu]")
{
    Runtime runtime(nullptr, "cpu:1");
    uint32_t memory[4] = {};
    Body step = [&](const yk_view *views) {
        yk_array *array = nullptr;
        YK_TRY(yk_array_wrap(runtime, &array, memory, YK_U32, YK_SHAPE(2, 2)));
        YK_TRY(mix(runtime, array, array, YK_BOX({0, 2}, {0, 2}), 1));
        YK_TRY(yk_wait(runtime));
        const int64_t left = integer(views[0]);
        return left > 0 ? YK_CALL(runtime, call_body, &step, yk_int(left - 1)) : YK_OK;
    };
    REQUIRE_OK(YK_CALL(runtime, call_body, &step, yk_int(2)));
    REQUIRE_OK(yk_wait(runtime));
    CHECK(memory[3] == 21);
}
