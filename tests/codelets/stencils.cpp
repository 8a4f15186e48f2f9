#include "codelets/wrapped.hpp"

#include <yoke/codelets.h>

#include <deque>

using test::Wrapped;

namespace
{

// Enough for each array to be read with halos that another device wrote.
constexpr int sweeps = 3;

struct Coefficients {
    Coefficients(test::Runtime &runtime, yk_shape grid, std::mt19937 &random)
    {
        for (int field = 0; field < 12; field++)
            fields.emplace_back(runtime, grid, random);
        arrays = {{fields[0], fields[1], fields[2], fields[3]},
                  {fields[4], fields[5], fields[6]},
                  {fields[7], fields[8], fields[9]},
                  fields[10],
                  fields[11]};
    }

    std::deque<Wrapped<float>> fields;
    yk_himeno_coefficients arrays{};
};

float himeno_residual(const Coefficients &coefficients, const std::vector<float> &p, int64_t at,
                      int64_t plane, int64_t row)
{
    const auto field = [&](int index) { return coefficients.fields[index].values[at]; };
    const auto cross = [&](int64_t x, int64_t y) {
        return p[at + x + y] - p[at + x - y] - p[at - x + y] + p[at - x - y];
    };
    const float total = field(0) * p[at + plane] + field(1) * p[at + row] + field(2) * p[at + 1] +
                        field(4) * cross(plane, row) + field(5) * cross(row, 1) +
                        field(6) * cross(plane, 1) + field(7) * p[at - plane] +
                        field(8) * p[at - row] + field(9) * p[at - 1] + field(11);
    return (total * field(3) - p[at]) * field(10);
}

double serial_himeno(const Coefficients &coefficients, yk_shape grid, float omega,
                     const std::vector<float> &p, std::vector<float> &next)
{
    const int64_t row = grid.extent[2];
    const int64_t plane = grid.extent[1] * row;
    double gosa = 0;
    for (int64_t i = 1; i < grid.extent[0] - 1; i++)
        for (int64_t j = 1; j < grid.extent[1] - 1; j++)
            for (int64_t k = 1; k < grid.extent[2] - 1; k++) {
                const int64_t at = i * plane + j * row + k;
                const float residual = himeno_residual(coefficients, p, at, plane, row);
                next[at] = p[at] + omega * residual;
                gosa += residual * residual;
            }
    return gosa;
}

void check_himeno(test::Runtime &runtime, yk_shape grid, std::mt19937 &random)
{
    CAPTURE(grid.extent[0], grid.extent[1], grid.extent[2]);
    constexpr float omega = 0.8F;
    const Coefficients coefficients(runtime, grid, random);
    const Wrapped<float> p[] = {{runtime, grid, random}, {runtime, grid, random}};
    std::vector<float> expected[] = {p[0].values, p[1].values};
    yk_array *gosa = runtime.scalar<double>();

    for (int sweep = 0; sweep < sweeps; sweep++) {
        const int from = sweep % 2;
        const double expected_gosa =
            serial_himeno(coefficients, grid, omega, expected[from], expected[1 - from]);
        REQUIRE_OK(
            yk_himeno_sweep(runtime, &coefficients.arrays, omega, p[from], p[1 - from], gosa));
        REQUIRE(test::get<double>(gosa) == Approx(expected_gosa).epsilon(1e-11));
    }
    REQUIRE_OK(yk_wait(runtime));
    test::require_same(p[0].values, expected[0]);
    test::require_same(p[1].values, expected[1]);
}

double serial_helmholtz(yk_shape grid, double alpha, double spacing, const std::vector<double> &f,
                        const std::vector<double> &u, std::vector<double> &next)
{
    const int64_t row = grid.extent[1];
    const double weight = 1 / (spacing * spacing);
    const double diagonal = -4 * weight - alpha;
    double squares = 0;
    for (int64_t i = 1; i < grid.extent[0] - 1; i++)
        for (int64_t j = 1; j < row - 1; j++) {
            const int64_t at = i * row + j;
            const double neighbours = u[at - row] + u[at + row] + u[at - 1] + u[at + 1];
            const double correction =
                (neighbours * weight + diagonal * u[at] - f[at]) * (1 / diagonal);
            next[at] = u[at] - correction;
            squares += correction * correction;
        }
    return squares;
}

void check_helmholtz(test::Runtime &runtime, yk_shape grid, std::mt19937 &random)
{
    CAPTURE(grid.extent[0], grid.extent[1]);
    constexpr double alpha = 0.0543;
    constexpr double spacing = 0.3;
    const Wrapped<double> f(runtime, grid, random);
    const Wrapped<double> u[] = {{runtime, grid, random}, {runtime, grid, random}};
    std::vector<double> expected[] = {u[0].values, u[1].values};
    yk_array *squares = runtime.scalar<double>();

    for (int sweep = 0; sweep < sweeps; sweep++) {
        const int from = sweep % 2;
        const double expected_squares =
            serial_helmholtz(grid, alpha, spacing, f.values, expected[from], expected[1 - from]);
        REQUIRE_OK(yk_helmholtz_sweep(runtime, alpha, spacing, f, u[from], u[1 - from], squares));
        REQUIRE(test::get<double>(squares) == Approx(expected_squares).epsilon(1e-11));
    }
    REQUIRE_OK(yk_wait(runtime));
    test::require_same(u[0].values, expected[0]);
    test::require_same(u[1].values, expected[1]);
}

} // namespace

TEST_CASE("Himeno matches serial sweeps bit for bit, with random coefficients")
{
    test::Runtime runtime(GENERATE("static", "lp-split"));
    std::mt19937 random(1);
    for (const yk_shape grid : {YK_SHAPE(37, 11, 29), YK_SHAPE(3, 23, 301), YK_SHAPE(3, 3, 3)})
        check_himeno(runtime, grid, random);
    test::require_every_device_worked(runtime);
}

TEST_CASE("Himeno refuses arrays that do not fit")
{
    test::Runtime runtime;
    std::mt19937 random(2);
    const yk_shape grid = YK_SHAPE(4, 5, 6);
    const Coefficients coefficients(runtime, grid, random);
    const Wrapped<float> p(runtime, grid, random);
    const Wrapped<float> next(runtime, grid);
    const Wrapped<float> larger(runtime, YK_SHAPE(4, 5, 7));
    const Wrapped<float> flat(runtime, YK_SHAPE(20, 6));
    const Wrapped<float> thin(runtime, YK_SHAPE(4, 2, 6));
    yk_array *gosa = runtime.scalar<double>();
    yk_himeno_coefficients arrays = coefficients.arrays;

    test::require_refused(yk_himeno_sweep(runtime, &arrays, 1, p, larger, gosa), "`next`");
    test::require_refused(yk_himeno_sweep(runtime, &arrays, 1, flat, next, gosa), "rank 2");
    test::require_refused(yk_himeno_sweep(runtime, &arrays, 1, thin, next, gosa), "no interior");
    test::require_refused(yk_himeno_sweep(runtime, nullptr, 1, p, next, gosa), "`coefficients`");
    arrays.source = nullptr;
    test::require_refused(yk_himeno_sweep(runtime, &arrays, 1, p, next, gosa), "`source`");
    arrays.b[2] = larger;
    test::require_refused(yk_himeno_sweep(runtime, &arrays, 1, p, next, gosa), "`b[2]`");
    REQUIRE(yk_himeno_sweep(runtime, &coefficients.arrays, 1, p, p, gosa) == YK_ERROR_ACCESS);

    REQUIRE_OK(yk_wait(runtime));
    test::require_same(next.values, std::vector<float>(next.values.size()));
}

TEST_CASE("Helmholtz matches serial sweeps bit for bit")
{
    test::Runtime runtime(GENERATE("static", "lp-split"));
    std::mt19937 random(3);
    for (const yk_shape grid : {YK_SHAPE(101, 43), YK_SHAPE(3, 777), YK_SHAPE(3, 3)})
        check_helmholtz(runtime, grid, random);
    test::require_every_device_worked(runtime);
}

TEST_CASE("Helmholtz refuses arrays that do not fit, and an equation that it cannot relax")
{
    test::Runtime runtime;
    const Wrapped<double> f(runtime, YK_SHAPE(5, 6));
    const Wrapped<double> u(runtime, YK_SHAPE(5, 6));
    const Wrapped<double> next(runtime, YK_SHAPE(5, 6));
    const Wrapped<double> larger(runtime, YK_SHAPE(6, 6));
    const Wrapped<double> line(runtime, YK_SHAPE(30));
    yk_array *squares = runtime.scalar<double>();

    test::require_refused(yk_helmholtz_sweep(runtime, 1, 1, larger, u, next, squares), "`f`");
    test::require_refused(yk_helmholtz_sweep(runtime, 1, 1, f, line, next, squares), "`u`");
    test::require_refused(yk_helmholtz_sweep(runtime, 1, 1, f, u, larger, squares), "`next`");
    test::require_refused(yk_helmholtz_sweep(runtime, 1, 0, f, u, next, squares), "`spacing` is 0");
    test::require_refused(yk_helmholtz_sweep(runtime, -4, 1, f, u, next, squares), "`alpha` is -4");
}
