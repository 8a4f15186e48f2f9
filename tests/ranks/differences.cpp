// What differs between ranks gives the serial answer or an error that names it, and what may differ
// raises no alarm.
#include "programs.hpp"

#include <cmath>
#include <cstring>
#include <thread>

using namespace ranks_test;

namespace
{

/* clang-format off */
YK_KERNEL(blend, (i, j, k), ((inout, uint32_t, u), (value, int16_t, shift), (value, double, weight)), {
    YK_AT(u, i, j, k) += weight > 1 ? (uint32_t)shift : 1U;
})

YK_KERNEL(paint, (i, j, k), ((out, uint32_t, u), (value, uint64_t, seed)), {
    YK_AT(u, i, j, k) = (uint32_t)seed;
})

YK_KERNEL(copy_to, (i, j, k), ((out, uint32_t, to), (in, uint32_t, from)), {
    YK_AT(to, i, j, k) = YK_AT(from, i, j, k);
})

YK_KERNEL(add_faces, (i, j, k), ((in, uint32_t, u), (sum, uint32_t, total)), {
    total += YK_AT(u, i - 1, j, k) + YK_AT(u, i, j + 1, k) + YK_AT(u, i, j, k - 1);
})

YK_KERNEL(add_row, (i), ((in, uint32_t, entries), (sum, uint32_t, total)), {
    total += 1;
})
/* clang-format on */

using Program = std::function<yk_status(yk_runtime *, yk_array *)>;
using Words = std::vector<std::string>;

const yk_box all = whole(uneven);
const Point first_point = {0, 0, 0}, last_point = {12, 9, 8};
const uint32_t cells = 13 * 10 * 9;

// One on the last rank, and else zero.
int odd()
{
    return is_last_rank();
}

yk_box around(const Point &point)
{
    return YK_BOX({point[0], point[0] + 1}, {point[1], point[1] + 1}, {point[2], point[2] + 1});
}

yk_arg cell(yk_array *array, const Point &point)
{
    return yk_tile(array, around(point));
}

uint32_t &corner_of(const yk_view &view)
{
    return element(view, points_of(view.box).front());
}

yk_status wrap(yk_runtime *runtime, Values &memory, yk_array **array)
{
    YK_TRY(yk_array_wrap(runtime, array, memory.data(), YK_U32, uneven));
    return yk_array_set_name(*array, "field");
}

yk_status total_of(yk_runtime *runtime, const yk_kernel *kernel, yk_box range, yk_arg access,
                   uint32_t *total, yk_shape steps = YK_SHAPE(1, 1, 1))
{
    yk_array *scalar = nullptr;
    YK_TRY(yk_scalar_create(runtime, &scalar, YK_U32));
    YK_TRY(YK_FOR(runtime, kernel, range, access, yk_all(scalar), yk_steps(steps)));
    return yk_scalar_get(scalar, total);
}

// Every rank must get the error in place of the sum of `u`.
void check_no_sum_after(const Program &program, const Words &words)
{
    std::string outcome;
    failure_of([&](yk_runtime *runtime, yk_array *u) {
        uint32_t total = 0;
        const yk_status status = program(runtime, u);
        outcome = test::outcome(
            status != YK_OK ? status : total_of(runtime, &add_up, all, yk_own(u), &total));
        return YK_OK;
    });
    CAPTURE(rank_in());
    CHECK_THAT(outcome, Mentions(yk_status_text(YK_ERROR_RANKS)));
    for (const std::string &word : words)
        CHECK_THAT(outcome, Mentions(word));
}

yk_status store_real(const yk_view *views, void * /*context*/)
{
    corner_of(views[0]) = static_cast<uint32_t>(*static_cast<const double *>(views[1].data));
    return YK_OK;
}

yk_status store_from_addresses(const yk_view *views, void *context)
{
    const uint32_t *number = nullptr;
    std::memcpy(static_cast<void *>(&number), views[1].data, sizeof number);
    corner_of(views[0]) = *number + *static_cast<const uint32_t *>(context);
    return YK_OK;
}

uint32_t tickets;

yk_status take_ticket(const yk_view *views, void * /*context*/)
{
    corner_of(views[0]) = ++tickets;
    return YK_OK;
}

yk_status take_ticket_on_cpu(const yk_launch *launch)
{
    return take_ticket(launch->views, nullptr);
}

YK_NATIVE_KERNEL(ticket, (i, j, k), ((out, uint32_t, u)), ((cpu, take_ticket_on_cpu)))

yk_status take_ticket_slowly(const yk_view *views, void *context)
{
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    return take_ticket(views, context);
}

// The ranks agree on the whole range's box, but not on a part's.
yk_box own_or_all(const yk_box *range, void * /*context*/)
{
    return is_last_rank() ? all : *range;
}

} // namespace

TEST_CASE("a value that differs is named", "[differences]")
{
    SECTION("in the middle of many repeats")
    {
        check_no_sum_after(
            [](yk_runtime *runtime, yk_array *u) {
                for (int step = 0; step < 300; step++)
                    YK_TRY(YK_FOR(runtime, &blend, all, yk_own(u),
                                  yk_int(-step - (step == 200) * odd()), yk_real(2)));
                return YK_OK;
            },
            {"'shift' of kernel 'blend'", "-200", "-201", "same value on every rank"});
    }

    SECTION("in its last bit, in a task")
    {
        check_no_sum_after(
            [](yk_runtime *runtime, yk_array *u) {
                return YK_TASK(runtime, &blend, around(last_point), yk_own(u), yk_int(3),
                               yk_real(odd() ? std::nextafter(1.0, 2.0) : 1));
            },
            {"'weight' of kernel 'blend'", "1.0000000000000002"});
    }

    SECTION("in a replay, even if it looks like an address")
    {
        check_no_sum_after(
            [](yk_runtime *runtime, yk_array *u) {
                yk_sequence *sequence = nullptr;
                YK_TRY(yk_record_begin(runtime));
                YK_TRY(YK_FOR(runtime, &paint, all, yk_own(u), yk_uint(0x7f0000000000 + odd())));
                YK_TRY(yk_record_end(runtime, &sequence));
                return yk_replay(sequence);
            },
            {"'seed' of kernel 'paint'"});
    }

    SECTION("in a host task away from rank 0")
    {
        check_no_sum_after(
            [](yk_runtime *runtime, yk_array *u) {
                return YK_CALL(runtime, store_real, nullptr, yk_out(cell(u, last_point)),
                               yk_real(5 + odd()));
            },
            {"parameter '1' of kernel 'yk_call'"});
    }

    SECTION("in a scalar")
    {
        check_no_sum_after(
            [](yk_runtime *runtime, yk_array * /*u*/) {
                yk_array *scalar = nullptr;
                const double value = odd();
                YK_TRY(yk_scalar_create(runtime, &scalar, YK_F64));
                YK_TRY(yk_array_set_name(scalar, "dt"));
                return yk_scalar_set(scalar, &value);
            },
            {"array 'dt'", "yk_scalar_set"});
    }
}

TEST_CASE("values that may differ raise no alarm", "[differences]")
{
    const Ranks ranks;
    yk_array *u = ranks.create(uneven);
    // Each rank has its numbers at another address.
    Values numbers(64, 20);
    uint32_t *own = &numbers[rank_in()];
    REQUIRE_OK(YK_FOR(ranks, &blend, all, yk_own(u), yk_int(5), yk_real(NAN)));
    REQUIRE_OK(
        YK_CALL(ranks, store_real, nullptr, yk_out(cell(u, first_point)), yk_real(7 + rank_in())));
    REQUIRE_OK(YK_CALL(ranks, store_from_addresses, own, yk_out(cell(u, last_point)),
                       yk_uint(reinterpret_cast<uintptr_t>(own))));
    Values expected(cells, 1);
    expected.front() = 7;
    expected.back() = 40;
    CHECK_SAME(gathered(u), expected);
}

TEST_CASE("one element that differs in host memory is named", "[differences]")
{
    Values memory(cells, 1);
    yk_array *field = nullptr;
    const Words in_field = {"array 'field'", "kernel 'copy_to'", "'from'", "yk_array_scatter"};
    const auto read = [&](yk_runtime *runtime, yk_array *u, yk_box range = all, int step = 1) {
        return YK_FOR(runtime, &copy_to, range, yk_own(u), yk_own(field),
                      YK_STEP(step, step, step));
    };

    SECTION(
        "in a part of a wrapped array that the odd rank never reads, after a part that is equal")
    {
        check_no_sum_after(
            [&](yk_runtime *runtime, yk_array *u) {
                memory.front() += odd();
                YK_TRY(wrap(runtime, memory, &field));
                YK_TRY(read(runtime, u, YK_BOX({1, 13}, {0, 10}, {0, 9})));
                return read(runtime, u);
            },
            in_field);
    }

    SECTION("after many waits, whether the read has gaps or not")
    {
        const int step = GENERATE(1, 2);
        check_no_sum_after(
            [&](yk_runtime *runtime, yk_array *u) {
                YK_TRY(wrap(runtime, memory, &field));
                for (int pass = 0; pass < 20; pass++) {
                    YK_TRY(read(runtime, u, all, step));
                    YK_TRY(yk_wait(runtime));
                }
                memory[index_in(all, {6, 4, 8})] += odd();
                return read(runtime, u, all, step);
            },
            in_field);
    }

    SECTION("in a box of a persistent array that was acquired")
    {
        check_no_sum_after(
            [&](yk_runtime *runtime, yk_array *u) {
                const yk_box box = around(last_point);
                yk_view view;
                YK_TRY(wrap(runtime, memory, &field));
                YK_TRY(yk_array_set_persistent(field, true));
                YK_TRY(read(runtime, u));
                YK_TRY(yk_array_acquire(field, &box, YK_INOUT, &view));
                corner_of(view) += odd();
                YK_TRY(yk_array_release(field, &view));
                return read(runtime, u);
            },
            in_field);
    }

    SECTION("past a periodic end")
    {
        check_no_sum_after(
            [&](yk_runtime *runtime, yk_array * /*u*/) {
                uint32_t total = 0;
                memory[index_in(all, {12, 3, 3})] += odd();
                YK_TRY(wrap(runtime, memory, &field));
                YK_TRY(yk_array_set_periodic(field, 0));
                return total_of(runtime, &add_faces, YK_BOX({0, 4}, {1, 9}, {1, 8}),
                                yk_halo(field, 1), &total);
            },
            {"array 'field'", "kernel 'add_faces'"});
    }

    SECTION("in what a reduction adds to")
    {
        check_no_sum_after(
            [&](yk_runtime *runtime, yk_array *u) {
                memory.front() += odd();
                YK_TRY(yk_array_wrap(runtime, &field, memory.data(), YK_U32, YK_SHAPE(1)));
                return YK_FOR(runtime, &add_up, all, yk_own(u), yk_accumulate(yk_all(field)));
            },
            {"array number 2", "'total'"});
    }

    SECTION("in row starts")
    {
        check_no_sum_after(
            [&](yk_runtime *runtime, yk_array * /*u*/) {
                yk_array *entries = nullptr, *total = nullptr;
                memory = {0, 2, 3U + odd(), 6, 8};
                YK_TRY(yk_array_wrap(runtime, &field, memory.data(), YK_U32, YK_SHAPE(5)));
                YK_TRY(yk_array_create(runtime, &entries, YK_U32, YK_SHAPE(8)));
                YK_TRY(yk_scalar_create(runtime, &total, YK_U32));
                return YK_FOR(runtime, &add_row, YK_BOX({0, 4}), yk_csr_rows(entries, field),
                              yk_all(total));
            },
            {"array number 2", "row starts"});
    }

    SECTION("in an acquired box of a created array")
    {
        check_no_sum_after(
            [](yk_runtime * /*runtime*/, yk_array *u) {
                yk_view view;
                YK_TRY(yk_array_acquire(u, nullptr, YK_INOUT, &view));
                element(view, first_point) += odd();
                return yk_array_release(u, &view);
            },
            {"array number 1", "acquired box", "yk_array_acquire_owned"});
    }
}

TEST_CASE("wrapped memory may differ where nothing reads it", "[differences]")
{
    const yk_box inner = YK_BOX({1, 12}, {1, 9}, {1, 8});
    Values memory(13 * 10 * 20, 1000 + rank_in());
    const Ranks ranks;
    // Even the padding's width differs.
    const int64_t row = 10 + odd();
    const yk_view view = {memory.data(), 0, {10 * row, row, 1}, all};
    const auto define = [&](const std::function<bool(int64_t, int64_t, int64_t)> &is_read) {
        for (const auto &[i, j, k] : points_of(all))
            if (is_read(i, j, k))
                element(view, {i, j, k}) = 1;
    };
    yk_array *field = nullptr;
    uint32_t total = 0;
    REQUIRE_OK(yk_array_wrap_strided(ranks, &field, memory.data(), YK_U32, uneven,
                                     YK_SHAPE(10 * row, row, 1)));

    SECTION("in what is written first, and outside the range")
    {
        REQUIRE_OK(YK_FOR(ranks, &paint, inner, yk_own(field), yk_uint(2)));
        REQUIRE_OK(yk_wait(ranks));
        REQUIRE_OK(total_of(ranks, &add_up, inner, yk_own(field), &total));
        CHECK(total == 2 * yk_box_volume(&inner));
    }
    SECTION("in the edges and corners around a stencil")
    {
        define([](int64_t i, int64_t j, int64_t k) {
            return (i % 12 == 0) + (j % 9 == 0) + (k % 8 == 0) <= 1;
        });
        REQUIRE_OK(total_of(ranks, &add_faces, inner, yk_halo(field, 1), &total));
        CHECK(total == 3 * yk_box_volume(&inner));
    }
    SECTION("between the steps")
    {
        define([](int64_t i, int64_t /*j*/, int64_t k) { return i % 2 == 1 && k % 3 == 1; });
        REQUIRE_OK(total_of(ranks, &add_up, inner, yk_own(field), &total, YK_SHAPE(2, 1, 3)));
        CHECK(total == 6 * 8 * 3);
    }
}

TEST_CASE("calls that differ are named", "[differences]")
{
    SECTION("a call that only one rank makes")
    {
        check_no_sum_after(
            [](yk_runtime *runtime, yk_array * /*u*/) { return odd() ? yk_wait(runtime) : YK_OK; },
            {"a wait", "the making of an array"});
    }

    SECTION("an access function")
    {
        check_no_sum_after(
            [](yk_runtime *runtime, yk_array *u) {
                uint32_t total = 0;
                return total_of(runtime, &add_up, all, yk_custom(u, own_or_all, nullptr), &total);
            },
            {"kernel 'add_up'"});
    }
}

TEST_CASE("a local block that is refused on one rank is refused on all", "[differences]")
{
    const yk_box owned = YK_BOX({2 * rank_in(), 2 * rank_in() + 2});
    const yk_shape shape = YK_SHAPE(2 * size_of());
    Values block(2);
    const Ranks ranks;
    yk_array *u = nullptr;
    const std::string outcome = test::outcome(yk_array_wrap_local(
        ranks, &u, odd() ? nullptr : block.data(), YK_U32, shape, owned, owned));
    // The program's own messages would now wait for ever for a rank that is still in that call.
    MPI_Barrier(world());
    CHECK_THAT(outcome, Mentions(odd() ? "NULL" : "rank " + std::to_string(size_of() - 1)));
    REQUIRE_OK(yk_array_wrap_local(ranks, &u, block.data(), YK_U32, shape, owned, owned));
}

TEST_CASE("a root without a block does not leave the others waiting", "[differences]")
{
    const std::string outcome = failure_of([](yk_runtime * /*runtime*/, yk_array *u) {
        const yk_status status = yk_array_scatter(u, all, 0, nullptr);
        MPI_Barrier(world());
        return status;
    });
    CHECK_THAT(outcome, Mentions("the root's block is NULL"));
}

TEST_CASE("a box within an acquired box is the same memory", "[differences]")
{
    const bool outer_goes_first = GENERATE(false, true);
    const yk_mode outer_mode = GENERATE(YK_IN, YK_INOUT);
    const yk_box box = GENERATE(YK_BOX({5, 13}, {2, 10}, {1, 9}), all);
    const Ranks ranks;
    yk_array *u = labelled(ranks.create(uneven));
    yk_view outer, inner;
    REQUIRE_OK(yk_array_acquire(u, nullptr, outer_mode, &outer));
    REQUIRE_OK(yk_array_acquire(u, &box, YK_INOUT, &inner));
    element(inner, last_point)++;
    CHECK(element(outer, last_point) == label(last_point) + 1);
    if (outer_goes_first)
        REQUIRE_OK(yk_array_release(u, &outer));
    element(inner, last_point)++;
    REQUIRE_OK(yk_array_release(u, &inner));
    if (!outer_goes_first)
        REQUIRE_OK(yk_array_release(u, &outer));
    Values expected = labels(all);
    expected.back() += 2;
    CHECK_SAME(gathered(u), expected);
}

TEST_CASE("overlapping copies are refused if either may be written", "[differences]")
{
    const yk_box low = YK_BOX({0, 8}, {0, 10}, {0, 9}), high = YK_BOX({7, 13}, {0, 10}, {0, 9});
    const Ranks ranks;
    yk_array *u = labelled(ranks.create(uneven));
    REQUIRE_OK(yk_array_set_name(u, "grid"));
    yk_view held, other;
    REQUIRE_OK(yk_array_acquire(u, &low, YK_IN, &held));
    CHECK_THAT(test::outcome(yk_array_acquire(u, &high, YK_OUT, &other)),
               Mentions("array grid") && Mentions("release that box first"));
    CHECK(yk_array_acquire_owned(u, YK_INOUT, &other) == YK_ERROR_STATE);
    REQUIRE_OK(yk_array_acquire(u, &high, YK_IN, &other));
    CHECK(element(other, {7, 1, 1}) == element(held, {7, 1, 1}));
    REQUIRE_OK(yk_array_release(u, &other));
    REQUIRE_OK(yk_array_release(u, &held));

    REQUIRE_OK(yk_array_acquire_owned(u, YK_INOUT, &held));
    CHECK(yk_array_acquire(u, &high, YK_IN, &other) == YK_ERROR_STATE);
    REQUIRE_OK(yk_array_release(u, &held));
    CHECK_SAME(gathered(u), labels(all));
}

TEST_CASE("tasks with a yk_depend share one process's memory, in order", "[differences]")
{
    const Ranks ranks;
    yk_array *u = ranks.create(uneven, slabs);
    const std::vector<char> places(64);
    const yk_arg in_turn = yk_depend(YK_INOUT, &places[rank_in()]);
    Values expected(cells);
    tickets = 0;
    for (int64_t plane = 12; plane >= 0; plane--) {
        const Point point = {plane, 0, 0};
        if (plane % 2)
            REQUIRE_OK(YK_TASK(ranks, &ticket, around(point), cell(u, point), in_turn));
        else
            REQUIRE_OK(YK_CALL(ranks, take_ticket, nullptr, yk_out(cell(u, point)), in_turn));
        expected[index_in(all, point)] = 13 - plane;
    }
    CHECK_SAME(gathered(u), expected);
}

TEST_CASE("a task with no iterations passes on the order of its labels", "[differences]")
{
    const Ranks runtime;
    yk_array *u = runtime.create(uneven);
    const char before = 0, after = 0;
    tickets = 0;
    // The second task awaits a message from the first, and the last nothing but its label.
    REQUIRE_OK(YK_CALL(runtime, take_ticket_slowly, nullptr, yk_out(cell(u, last_point))));
    REQUIRE_OK(YK_CALL(runtime, take_ticket, nullptr, yk_inout(cell(u, last_point)),
                       yk_depend(YK_OUT, &before)));
    REQUIRE_OK(YK_TASK(runtime, &increment, YK_BOX({0, 0}, {0, 0}, {0, 0}), yk_own(u),
                       yk_depend(YK_IN, &before), yk_depend(YK_OUT, &after)));
    REQUIRE_OK(YK_CALL(runtime, take_ticket, nullptr, yk_out(cell(u, first_point)),
                       yk_depend(YK_IN, &after)));
    const Values values = gathered(u);
    CHECK(values.back() == 1);
    CHECK(values.front() == 2);
}
