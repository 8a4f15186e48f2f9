// What Yoke asks of CUDA once a program has settled down, counted by the stand-in.
#include "stand_in/look_up.hpp"
#include "support/runtime.hpp"

#include <cmath>
#include <utility>

using test::Runtime;

namespace
{

// clang-format off
YK_KERNEL(jacobi, (i, j), ((in, float, u), (out, float, next)), {
    YK_AT(next, i, j) = 0.25F * (YK_AT(u, i - 1, j) + YK_AT(u, i + 1, j) + YK_AT(u, i, j - 1) + YK_AT(u, i, j + 1));
})
YK_KERNEL(multiply, (i), ((in, double, p), (out, double, q), (sum, double, pq)), {
    YK_AT(q, i) = 2.125 * YK_AT(p, i) - YK_AT(p, i - 1) - YK_AT(p, i + 1);
    pq += YK_AT(p, i) * YK_AT(q, i);
})
YK_KERNEL(descend, (i), ((value, double, rr), (value, double, pq), (in, double, p), (in, double, q),
                         (inout, double, x), (inout, double, r), (sum, double, next_rr)), {
    YK_AT(x, i) += rr / pq * YK_AT(p, i);
    YK_AT(r, i) -= rr / pq * YK_AT(q, i);
    next_rr += YK_AT(r, i) * YK_AT(r, i);
})
YK_KERNEL(turn, (i), ((value, double, rr), (value, double, next_rr), (in, double, r), (inout, double, p)), {
    YK_AT(p, i) = YK_AT(r, i) + next_rr / rr * YK_AT(p, i);
})
YK_KERNEL(double_it, (i), ((inout, int32_t, x)), { YK_AT(x, i) *= 2; })
// clang-format on

// Conjugate gradients on a tridiagonal system. The vectors have a zero at each end.
struct Solver {
    static constexpr int64_t n = 3000;
    std::vector<double> x, r, p, q;
    double rr = 0;

    Solver() : x(n + 2), r(n + 2), q(n + 2)
    {
        for (int64_t i = 1; i <= n; i++) {
            r[i] = double(i * i % 17) - 8;
            rr += r[i] * r[i];
        }
        p = r;
    }

    void iterate_serially()
    {
        double pq = 0, next_rr = 0;
        for (int64_t i = 1; i <= n; i++) {
            q[i] = 2.125 * p[i] - p[i - 1] - p[i + 1];
            pq += p[i] * q[i];
        }
        for (int64_t i = 1; i <= n; i++) {
            x[i] += rr / pq * p[i];
            r[i] -= rr / pq * q[i];
            next_rr += r[i] * r[i];
        }
        for (int64_t i = 1; i <= n; i++)
            p[i] = r[i] + next_rr / rr * p[i];
        rr = next_rr;
    }
};

} // namespace

TEST_CASE("steady Jacobi sweeps make no blocking call", "[.stand-in]")
{
    const int gpus = GENERATE(1, 4);
    // The smaller arrays are not pinned, so their halos are staged if they pass through the host.
    const int64_t side = GENERATE(66, 258);
    const char *scheduler = GENERATE("static", "auto");
    CAPTURE(gpus, side, scheduler);
    constexpr int sweeps = 60;
    std::vector<float> field(size_t(side * side));
    for (size_t at = 0; at < field.size(); at++)
        field[at] = float(at * at % 1021);
    std::vector<float> spare = field, expected = field, expected_spare = field;
    const auto sweep_serially = [&] {
        for (int64_t i = 1; i < side - 1; i++)
            for (int64_t at = i * side + 1; at < (i + 1) * side - 1; at++)
                expected_spare[at] = 0.25F * (expected[at - side] + expected[at + side] +
                                              expected[at - 1] + expected[at + 1]);
        expected.swap(expected_spare);
    };

    Runtime runtime(scheduler, "cuda:" + std::to_string(gpus));
    yk_array *u = runtime.wrap(field, YK_SHAPE(side, side));
    yk_array *next = runtime.wrap(spare, YK_SHAPE(side, side));
    const auto run_sweeps = [&] {
        for (int sweep = 0; sweep < sweeps; sweep++, std::swap(u, next))
            REQUIRE_OK(YK_FOR(runtime, &jacobi, YK_BOX({1, side - 1}, {1, side - 1}),
                              yk_without_corners(yk_halo(u, 1)), yk_own(next)));
        REQUIRE_OK(yk_wait_without_copying(runtime));
        for (int sweep = 0; sweep < sweeps; sweep++)
            sweep_serially();
        return counts();
    };
    const StandInCounts warm = run_sweeps();
    CHECK(warm.blocking_calls > 0);
    if (gpus == 1 || scheduler == std::string("static")) {
        const StandInCounts steady = run_sweeps();
        CHECK(steady.blocking_calls == warm.blocking_calls);
        CHECK(steady.downloads == warm.downloads);
        CHECK(steady.launches - warm.launches == gpus * sweeps);
    } else {
        // auto starts so short a loop on one GPU. It allocates when it tries another, or moves
        // rows.
        int blocking_runs = 0;
        for (int64_t run = 0, calls = warm.blocking_calls; run < 10; run++) {
            const int64_t before = std::exchange(calls, run_sweeps().blocking_calls);
            blocking_runs += calls > before ? 1 : 0;
        }
        CHECK(blocking_runs <= 5);
    }
    REQUIRE_OK(yk_wait(runtime));
    CHECK((field == expected));
}

TEST_CASE("CG makes no blocking call between reads of its residual", "[.stand-in]")
{
    const int gpus = GENERATE(1, 4);
    const bool reproducible = GENERATE(false, true);
    CAPTURE(gpus, reproducible);
    Solver solver, serial;
    std::vector<double> rr_value = {solver.rr}, next_rr_value = {0};
    const std::string devices = "cuda:" + std::to_string(gpus);
    yk_config config = YK_CONFIG_INIT;
    config.devices = devices.c_str();
    config.scheduler = "static";
    config.reproducible = reproducible;
    Runtime runtime(config);
    yk_array *x = runtime.wrap(solver.x), *r = runtime.wrap(solver.r), *p = runtime.wrap(solver.p);
    yk_array *q = runtime.wrap(solver.q), *pq = runtime.scalar<double>();
    yk_array *rr = runtime.wrap(rr_value), *next_rr = runtime.wrap(next_rr_value);
    const yk_box range = YK_BOX({1, Solver::n + 1});
    for (int read = 0; read < 3; read++) {
        const StandInCounts before = counts();
        for (int step = 0; step < (reproducible ? 2 : 8); step++, std::swap(rr, next_rr)) {
            REQUIRE_OK(YK_FOR(runtime, &multiply, range, yk_halo(p, 1), yk_own(q), yk_all(pq)));
            REQUIRE_OK(YK_FOR(runtime, &descend, range, yk_all(rr), yk_all(pq), yk_own(p),
                              yk_own(q), yk_own(x), yk_own(r), yk_all(next_rr)));
            REQUIRE_OK(
                YK_FOR(runtime, &turn, range, yk_all(rr), yk_all(next_rr), yk_own(r), yk_own(p)));
            serial.iterate_serially();
        }
        REQUIRE_OK(yk_wait_without_copying(runtime));
        if (gpus == 1)
            CHECK(counts().downloads == before.downloads);
        CHECK(std::abs(test::get<double>(rr) - serial.rr) < 1e-9 * serial.rr);
        if (read > 0)
            CHECK(counts().blocking_calls == before.blocking_calls);
    }
    REQUIRE_OK(yk_wait(runtime));
    for (size_t i = 0; i < serial.x.size(); i++)
        REQUIRE(std::abs(solver.x[i] - serial.x[i]) < 1e-9);
}

TEST_CASE("the next kernel's input is copied while a kernel runs", "[.stand-in]")
{
    constexpr int64_t n = 100000;
    const auto submit = GENERATE(yk_for, yk_task);
    std::vector<int32_t> first(n, 1), second(n, 1);
    Runtime runtime("static", "cuda:1");
    yk_array *resident = runtime.wrap(first), *on_host = runtime.wrap(second);
    const auto run_on = [&](yk_array *array) {
        const yk_arg arg = yk_own(array);
        REQUIRE_OK(submit(runtime, &double_it, YK_BOX({0, n}), 1, &arg));
    };
    run_on(resident);
    REQUIRE_OK(yk_wait_without_copying(runtime));
    const StandInCounts before = counts();
    find<decltype(stand_in_hold_next_kernel)>("stand_in_hold_next_kernel")();
    run_on(resident);
    run_on(on_host);
    REQUIRE_OK(yk_wait_without_copying(runtime));
    CHECK(counts().overlaps == before.overlaps + 1);
    REQUIRE_OK(yk_wait(runtime));
    CHECK((first == std::vector<int32_t>(n, 4) && second == std::vector<int32_t>(n, 2)));
}
