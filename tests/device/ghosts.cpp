// Periodic ghosts, which a GPU fills in one launch.
#include "stand_in/look_up.hpp"
#include "support/runtime.hpp"

#include <array>
#include <utility>

using test::Runtime;

namespace
{

// clang-format off
YK_KERNEL(gather, (i, j, k), ((in, uint32_t, u), (out, uint32_t, next)), {
    uint32_t hash = 0;
    for (int a = -2; a <= 1; a++)
        for (int b = 0; b <= 1; b++)
            for (int c = -1; c <= 3; c++)
                hash = 31 * hash + YK_AT(u, i + a, j + b, k + c);
    YK_AT(next, i, j, k) = hash;
})
// clang-format on

// A box whose axes are periodic where `periodic` has their bits, and otherwise have a margin.
struct Torus {
    static constexpr std::array<int64_t, 3> extent = {7, 4, 9};
    std::vector<uint32_t> field, spare, expected, expected_spare;
    yk_array *u = nullptr, *next = nullptr;
    yk_box range = YK_BOX({2, extent[0] - 1}, {0, extent[1] - 1}, {1, extent[2] - 3});

    Torus() : field(size_t(extent[0] * extent[1] * extent[2]))
    {
        for (size_t at = 0; at < field.size(); at++)
            field[at] = uint32_t(at * at * 2654435761U);
        spare = expected = expected_spare = field;
    }

    void wrap(Runtime &runtime, int periodic)
    {
        u = runtime.wrap(field, YK_SHAPE(extent[0], extent[1], extent[2]));
        next = runtime.wrap(spare, YK_SHAPE(extent[0], extent[1], extent[2]));
        for (int axis = 0; axis < 3; axis++) {
            if ((periodic >> axis & 1) == 0)
                continue;
            REQUIRE_OK(yk_array_set_periodic(u, axis));
            REQUIRE_OK(yk_array_set_periodic(next, axis));
            range.axis[axis] = {0, extent[size_t(axis)]};
        }
    }

    static size_t position(int64_t i, int64_t j, int64_t k)
    {
        const auto wrapped = [](int64_t index, int64_t period) {
            return (index + period) % period;
        };
        return size_t((wrapped(i, extent[0]) * extent[1] + wrapped(j, extent[1])) * extent[2] +
                      wrapped(k, extent[2]));
    }

    uint32_t hash_at(int64_t i, int64_t j, int64_t k) const
    {
        uint32_t hash = 0;
        for (int term = 0; term < 4 * 2 * 5; term++)
            hash = 31 * hash +
                   expected[position(i + term / 10 - 2, j + term / 5 % 2, k + term % 5 - 1)];
        return hash;
    }

    void step(Runtime &runtime)
    {
        REQUIRE_OK(YK_FOR(runtime, &gather, range,
                          YK_MAP(u, yk_widen(yk_follow(0), 2, 1), yk_widen(yk_follow(1), 0, 1),
                                 yk_widen(yk_follow(2), 1, 3)),
                          yk_own(next)));
        std::swap(u, next);
        for (int64_t i = range.axis[0].begin; i < range.axis[0].end; i++)
            for (int64_t j = range.axis[1].begin; j < range.axis[1].end; j++)
                for (int64_t k = range.axis[2].begin; k < range.axis[2].end; k++)
                    expected_spare[position(i, j, k)] = hash_at(i, j, k);
        expected.swap(expected_spare);
    }
};

} // namespace

TEST_CASE("lopsided periodic ghosts are right along any axes", "[faces]")
{
    std::array<Torus, 7> toruses;
    Runtime runtime("static");
    for (size_t index = 0; index < toruses.size(); index++) {
        toruses[index].wrap(runtime, int(index) + 1);
        for (int step = 0; step < 4; step++)
            toruses[index].step(runtime);
    }
    REQUIRE_OK(yk_wait(runtime));
    for (const Torus &torus : toruses)
        CHECK(torus.field == torus.expected);
}

TEST_CASE("a step on a torus takes one launch for all of its ghosts", "[.stand-in]")
{
    Torus torus;
    Runtime runtime("static", "cuda:1");
    torus.wrap(runtime, 7);
    const auto two_steps = [&] {
        torus.step(runtime);
        torus.step(runtime);
        REQUIRE_OK(yk_wait_without_copying(runtime));
        return counts().launches;
    };
    const int64_t before = two_steps();
    CHECK(two_steps() - before == 4);
    REQUIRE_OK(yk_wait(runtime));
    CHECK(torus.field == torus.expected);
}
