// Programs that strain the runtime's bookkeeping: arrays in thousands of pieces, tens of thousands
// of arrays, and more data than a device holds. Each must give the right values, and must end.
#include "support/random.hpp"
#include "support/runtime.hpp"

#include <array>
#include <cstdlib>
#include <numeric>

using test::Runtime;

namespace
{

// clang-format off
YK_KERNEL(raise_row, (i, j), ((inout, uint32_t, x), (value, uint32_t, amount)), { YK_AT(x, i, j) += amount; })
YK_KERNEL(raise_block, (i), ((inout, uint32_t, x), (value, uint32_t, amount)), { YK_AT(x, i) += amount; })
YK_KERNEL(blend, (i, j), ((in, uint32_t, from), (inout, uint32_t, to)), {
    YK_AT(to, i, j) = 3 * YK_AT(to, i, j) + YK_AT(from, i, j);
})
YK_KERNEL(blend_turned, (i, j), ((in, uint32_t, from), (inout, uint32_t, to)), {
    YK_AT(to, i, j) = 3 * YK_AT(to, i, j) + YK_AT(from, j, i);
})
// clang-format on

template <class Visit> void for_each_element(const yk_box &box, Visit visit)
{
    for (int64_t i = box.axis[0].begin; i < box.axis[0].end; i++)
        for (int64_t j = box.axis[1].begin; j < box.axis[1].end; j++)
            visit(i, j);
}

// Catch2 would print every element of two vectors that differ.
size_t differences(const std::vector<uint32_t> &found, const std::vector<uint32_t> &expected)
{
    return std::inner_product(found.begin(), found.end(), expected.begin(), size_t{0},
                              std::plus<>(), std::not_equal_to<>());
}

} // namespace

// Each row is split at another column, so no two rows' pieces can be joined.
TEST_CASE("the rows of a triangle may each be split between memories", "[growth]")
{
    const char *scheduler = GENERATE("static", "auto");
    const bool shrinks = GENERATE(false, true);
    CAPTURE(scheduler, shrinks);
    constexpr int64_t side = 3000;
    std::vector<uint32_t> found(side * side), expected(found.size());
    Runtime runtime(scheduler);
    yk_array *matrix = runtime.wrap(found, YK_SHAPE(side, side));
    for (int64_t row = -1; row < side; row++) {
        const yk_span columns = shrinks ? yk_span{row, side} : yk_span{0, row + 1};
        const yk_box box = row < 0 ? YK_BOX({0, side}, {0, side})
                                   : YK_BOX({row, row + 1}, {columns.begin, columns.end});
        REQUIRE_OK(YK_FOR(runtime, &raise_row, box, yk_own(matrix), yk_uint(row + 2)));
        for_each_element(box, [&](int64_t i, int64_t j) { expected[i * side + j] += row + 2; });
    }
    REQUIRE_OK(yk_wait(runtime));
    CHECK(differences(found, expected) == 0);
}

TEST_CASE("a hundred thousand arrays may be wrapped, and a few of them used", "[growth]")
{
    constexpr int64_t count = 100000, length = 8;
    std::vector<uint32_t> found(count * length), expected(found.size());
    std::vector<yk_array *> blocks(count);
    test::Random random(0);
    Runtime runtime;
    // The stride visits every block once, in no order of address.
    for (int64_t turn = 0; turn < count; turn++) {
        const int64_t block = turn * 7919 % count;
        REQUIRE_OK(yk_array_wrap(runtime, &blocks[block], &found[block * length], YK_U32,
                                 YK_SHAPE(length)));
    }
    yk_array *overlapping = nullptr;
    CHECK(yk_array_wrap(runtime, &overlapping, &found[count / 2 * length - 1], YK_U32,
                        YK_SHAPE(2)) == YK_ERROR_ARGUMENT);

    // The owner may write a block after each wait, so no device's copy may be used again.
    for (uint32_t turn = 0; turn < 3000; turn++) {
        const int64_t block = random.below(100) * (count / 100), first = block * length;
        REQUIRE_OK(YK_FOR(runtime, &raise_block, YK_BOX({0, length}), yk_own(blocks[block]),
                          yk_uint(turn)));
        REQUIRE_OK(yk_wait(runtime));
        for (int64_t at = first; at < first + length; at++) {
            found[at] *= 3;
            expected[at] = 3 * (expected[at] + turn);
        }
    }
    for (int64_t block = 0; block < count; block += 2)
        REQUIRE_OK(yk_array_destroy(blocks[block]));
    CHECK(differences(found, expected) == 0);
}

// One array takes two thirds of the device, so nearly every loop has to evict or to grow an
// allocation.
TEST_CASE("loops on arrays that do not fit a device together come to an end", "[growth]")
{
    constexpr int64_t side = 410;
    constexpr int arrays = 3;
    const char *scheduler = GENERATE("static", "box", "auto", "ws");
    const bool has_cores = GENERATE(true, false);
    CAPTURE(scheduler, has_cores);
    test::Random random(has_cores);
    std::array<std::vector<uint32_t>, arrays> found, expected;
    std::array<yk_array *, arrays> handles = {};
    const std::string devices = test::suite_devices();
    setenv("STARPU_LIMIT_OPENCL_MEM", "1", 1);
    Runtime runtime(scheduler, has_cores ? devices : devices.substr(devices.rfind(',') + 1));
    unsetenv("STARPU_LIMIT_OPENCL_MEM");
    const yk_device_info *last = yk_device_describe(runtime, yk_device_count(runtime) - 1);
    REQUIRE((last->kind != YK_OPENCL || last->memory_bytes <= 1 << 20));
    for (int index = 0; index < arrays; index++) {
        for (int64_t at = 0; at < side * side; at++)
            expected.at(index).push_back(random.bits());
        found.at(index) = expected.at(index);
        handles.at(index) = runtime.wrap(found.at(index), YK_SHAPE(side, side));
    }
    for (int loop = 0; loop < 60; loop++) {
        const int from = random.below(arrays), to = (from + 1 + random.below(arrays - 1)) % arrays;
        const bool turned = random.one_in(3);
        const yk_box nearly_all = YK_BOX({random.below(9), side - random.below(9)}, {0, side});
        const yk_box box = random.one_in(2) ? nearly_all : random.box_within(nearly_all);
        REQUIRE_OK(YK_FOR(runtime, turned ? &blend_turned : &blend, box,
                          turned ? YK_MAP(handles.at(from), yk_follow(1), yk_follow(0))
                                 : yk_own(handles.at(from)),
                          yk_own(handles.at(to)), yk_ratio(0.1 * double(random.between(1, 9)))));
        for_each_element(box, [&](int64_t i, int64_t j) {
            uint32_t &value = expected.at(to)[i * side + j];
            value = 3 * value + expected.at(from)[turned ? j * side + i : i * side + j];
        });
    }
    REQUIRE_OK(yk_wait(runtime));
    for (int index = 0; index < arrays; index++)
        CHECK(differences(found.at(index), expected.at(index)) == 0);
}
