// Loops with too few planes for their workers, which are shared out in rows.
#include "support/runtime.hpp"

#include <set>

using test::get;
using test::Runtime;

namespace
{

// clang-format off
YK_KERNEL(mix, (i, j, k), ((in, int64_t, u), (out, int64_t, v), (sum, int64_t, total)), {
    YK_AT(v, i, j, k) = (YK_AT(u, i - 1, j, k) + 2 * YK_AT(u, i + 1, j, k) + 3 * YK_AT(u, i, j - 1, k) +
                         4 * YK_AT(u, i, j + 1, k) + 5 * YK_AT(u, i, j, k - 1)) % 1009;
    total += YK_AT(v, i, j, k);
})
YK_KERNEL(harmonic, (i, j, k), ((sum, float, total)), {
    total += 1.0f / (float)(1 + i + 3 * j + 7 * k);
})
// clang-format on

constexpr int64_t rows = 52, columns = 42, plane = rows * columns;

int64_t mix_serially(const std::vector<int64_t> &u, std::vector<int64_t> &v)
{
    int64_t total = 0;
    for (int64_t at = plane; at < int64_t(u.size()) - plane; at++) {
        const int64_t j = at / columns % rows, k = at % columns;
        if (j == 0 || j == rows - 1 || k == 0 || k == columns - 1)
            continue;
        total += v[at] = (u[at - plane] + 2 * u[at + plane] + 3 * u[at - columns] +
                          4 * u[at + columns] + 5 * u[at - 1]) %
                         1009;
    }
    return total;
}

} // namespace

TEST_CASE("a stencil with few planes gives the serial values, pass after pass")
{
    const char *scheduler = GENERATE("auto", "static", "lp", "lp-split", "box", "ws");
    const int64_t planes = GENERATE(3, 17);
    CAPTURE(scheduler, planes);
    std::vector<int64_t> serial[2], data[2];
    for (int64_t at = 0; at < (planes + 2) * plane; at++)
        serial[0].push_back(at * at % 1009);
    data[0] = data[1] = serial[1] = serial[0];
    int64_t expected = 0;
    {
        Runtime runtime(scheduler);
        const yk_shape shape = YK_SHAPE(planes + 2, rows, columns);
        yk_array *u[2] = {runtime.wrap(data[0], shape), runtime.wrap(data[1], shape)};
        yk_array *total = runtime.scalar<int64_t>();
        for (int pass = 0; pass < 150; pass++) {
            REQUIRE_OK(YK_FOR(runtime, &mix,
                              YK_BOX({1, planes + 1}, {1, rows - 1}, {1, columns - 1}),
                              yk_halo(u[pass % 2], 1), yk_own(u[1 - pass % 2]), yk_all(total)));
            expected = mix_serially(serial[pass % 2], serial[1 - pass % 2]);
        }
        CHECK(get<int64_t>(total) == expected);
    }
    CHECK((data[0] == serial[0] && data[1] == serial[1]));
}

TEST_CASE("a reproducible sum over few planes has the same bits on one core and on two", "[cpu]")
{
    yk_config config = YK_CONFIG_INIT;
    config.devices = "cpu:2";
    config.reproducible = true;
    Runtime runtime(config);
    yk_array *total = runtime.scalar<float>();
    std::set<float> sums;
    for (const char *scheduler : {"static", "auto", "ws"})
        for (const char *devices : {"cpu:1", "cpu:2"}) {
            REQUIRE_OK(YK_FOR(runtime, &harmonic, YK_BOX({0, 3}, {0, 500}, {0, 40}), yk_all(total),
                              yk_sched(scheduler), yk_devices(devices)));
            sums.insert(get<float>(total));
        }
    CHECK(sums.size() == 1);
}
