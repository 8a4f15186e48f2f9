// `pic` and `fft` on the suite's devices. The references here share no code with the apps.
#include "irregular/pic_diagnostics.h"
#include "irregular/pic_method.h"
#include "steps.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <random>

using test::Json;
using test::Steps;
using test::verified_result;

namespace
{

using Vector = std::array<double, 3>;
using Node = std::array<int, 3>;
using Field = std::vector<Vector>;

struct Particle {
    Vector position, momentum;
};

constexpr Node sides = {5, 4, 7};
constexpr int node_count = sides[0] * sides[1] * sides[2];

Node node_at(int number)
{
    return {number / sides[2] / sides[1], number / sides[2] % sides[1], number % sides[2]};
}

int neighbour(int number, int axis, int step)
{
    Node node = node_at(number);
    node[axis] = (node[axis] + step + sides[axis]) % sides[axis];
    return (node[0] * sides[1] + node[1]) * sides[2] + node[2];
}

// The part of a cloud at `position` that belongs to a point which is `shift` past a node.
double overlap(const Vector &position, int number, const Vector &shift = {})
{
    double part = 1;
    for (int axis = 0; axis < 3; axis++) {
        const double distance = position[axis] - node_at(number)[axis] - shift[axis];
        part *= std::max(0.0, 1 - std::abs(std::remainder(distance, sides[axis])));
    }
    return part;
}

Vector gather(const Field &field, const Vector &position, bool is_on_edges)
{
    Vector value = {};
    for (int c = 0; c < 3; c++) {
        Vector shift;
        for (int axis = 0; axis < 3; axis++)
            shift[axis] = (axis == c) == is_on_edges ? 0.5 : 0;
        for (int number = 0; number < node_count; number++)
            value[c] += field[number][c] * overlap(position, number, shift);
    }
    return value;
}

double lorentz_factor(const Vector &u)
{
    return std::sqrt(1 + u[0] * u[0] + u[1] * u[1] + u[2] * u[2]);
}

// Adds `factor` times the curl of `field`, by differences towards `step`.
void add_curl(Field &target, double factor, const Field &field, int step)
{
    for (int number = 0; number < node_count; number++)
        for (int c = 0; c < 3; c++) {
            const auto slope = [&](int of, int along) {
                return step * (field[neighbour(number, along, step)][of] - field[number][of]);
            };
            const int next = (c + 1) % 3, last = (c + 2) % 3;
            target[number][c] += factor * (slope(last, next) - slope(next, last));
        }
}

double distance(const Field &one, const Field &other)
{
    double total = 0;
    for (int number = 0; number < node_count; number++)
        for (int c = 0; c < 3; c++)
            total += std::abs(one[number][c] - other[number][c]);
    return total;
}

// Strong random fields, and particles so fast that most of them change their cells.
class HotPlasma
{
  public:
    HotPlasma()
    {
        std::copy(sides.begin(), sides.end(), plasma.side);
        plasma.per_cell = 3;
        REQUIRE_OK(pic_create(&plasma, runtime_));
        std::vector<Particle> loaded(pic_particle_count(&plasma));
        for (Particle &particle : loaded)
            for (int axis = 0; axis < 3; axis++) {
                particle.position[axis] = uniform(0, sides[axis]);
                particle.momentum[axis] = uniform(-3, 3);
            }
        loaded[0].position = {0, 0.5, std::nextafter(sides[2], 0)};
        loaded[1].position = {sides[0] - 0.5, 1, 0};
        REQUIRE_OK(yk_array_scatter(plasma.particles, all_particles(), 0, loaded.data()));
        REQUIRE_OK(pic_locate(&plasma));
        for (yk_array *array : {plasma.electric, plasma.magnetic}) {
            Field values(node_count);
            for (Vector &value : values)
                value = {uniform(-2, 2), uniform(-2, 2), uniform(-2, 2)};
            REQUIRE_OK(yk_array_scatter(array, all_components(), 0, values.data()));
        }
    }

    std::vector<Particle> particles() const
    {
        std::vector<Particle> values(pic_particle_count(&plasma));
        REQUIRE_OK(yk_array_gather(plasma.particles, all_particles(), 0, values.data()));
        return values;
    }

    static Field field(yk_array *array)
    {
        Field values(node_count);
        REQUIRE_OK(yk_array_gather(array, all_components(), 0, values.data()));
        return values;
    }

    pic_plasma plasma = {};

  private:
    double uniform(double low, double high)
    {
        return std::uniform_real_distribution<>(low, high)(random_);
    }

    yk_box all_particles() const
    {
        return YK_BOX({0, pic_particle_count(&plasma)});
    }

    static yk_box all_components()
    {
        return YK_BOX({0, sides[0]}, {0, sides[1]}, {0, sides[2]}, {0, 3});
    }

    test::Runtime runtime_;
    std::mt19937_64 random_{7};
};

// Boris's rotation solves (after - before) / dt = -(after + before) x B / (2 gamma).
void check_push(const Particle &old, const Particle &now, const Vector &e, const Vector &b)
{
    Vector before, after;
    for (int c = 0; c < 3; c++) {
        before[c] = old.momentum[c] - PIC_DT / 2 * e[c];
        after[c] = now.momentum[c] + PIC_DT / 2 * e[c];
    }
    for (int c = 0; c < 3; c++) {
        const int next = (c + 1) % 3, last = (c + 2) % 3;
        const double turn =
            (after[next] + before[next]) * b[last] - (after[last] + before[last]) * b[next];
        REQUIRE((after[c] - before[c]) / PIC_DT ==
                Approx(-turn / (2 * lorentz_factor(before))).epsilon(0).margin(1e-12));
        REQUIRE(std::remainder(now.position[c] - old.position[c], sides[c]) ==
                Approx(PIC_DT * now.momentum[c] / lorentz_factor(now.momentum))
                    .epsilon(0)
                    .margin(1e-12));
        REQUIRE((now.position[c] >= 0 && now.position[c] < sides[c]));
    }
}

uint64_t bytes_moved_by_pic(const char *steps)
{
    Steps run(&app_pic,
              {4, {{"size", "12"}, {"particles", "2"}, {"steps", steps}, {"sort-every", "5"}}});
    run.run();
    return run.total(&yk_usage::bytes_moved);
}

} // namespace

TEST_CASE("pic's sort keeps the particles, in the order of their cells", "[apps]")
{
    const HotPlasma hot;
    std::vector<Particle> expected = hot.particles();
    const auto cell = [](const Particle &particle) {
        const Vector &at = particle.position;
        return Vector{std::floor(at[0]), std::floor(at[1]), std::floor(at[2])};
    };
    std::stable_sort(expected.begin(), expected.end(),
                     [&](const Particle &a, const Particle &b) { return cell(a) < cell(b); });
    REQUIRE_OK(pic_sort(&hot.plasma));
    const std::vector<Particle> sorted = hot.particles();
    for (size_t p = 0; p < sorted.size(); p++)
        REQUIRE((sorted[p].position == expected[p].position &&
                 sorted[p].momentum == expected[p].momentum));
}

TEST_CASE("a step of pic solves the equations of motion, of continuity and of Maxwell", "[apps]")
{
    const HotPlasma hot;
    const pic_plasma *plasma = &hot.plasma;
    REQUIRE_OK(pic_sort(plasma));
    const std::vector<Particle> old = hot.particles();
    Field e = HotPlasma::field(plasma->electric), b = HotPlasma::field(plasma->magnetic);
    REQUIRE_OK(pic_push(plasma));
    REQUIRE_OK(pic_deposit(plasma));
    const std::vector<Particle> now = hot.particles();
    const Field current = HotPlasma::field(plasma->current);
    for (size_t p = 0; p < now.size(); p++)
        check_push(old[p], now[p], gather(e, old[p].position, true),
                   gather(b, old[p].position, false));

    for (int number = 0; number < node_count; number++) {
        double outflow = 0, gain = 0;
        for (int c = 0; c < 3; c++)
            outflow += current[number][c] - current[neighbour(number, c, -1)][c];
        for (size_t p = 0; p < now.size(); p++)
            gain += overlap(now[p].position, number) - overlap(old[p].position, number);
        REQUIRE(outflow * PIC_DT == Approx(-gain * pic_charge(plasma)).epsilon(0).margin(1e-14));
    }

    add_curl(b, -PIC_DT / 2, e, 1);
    add_curl(e, PIC_DT, b, -1);
    for (int number = 0; number < node_count; number++)
        for (int c = 0; c < 3; c++)
            e[number][c] -= PIC_DT * current[number][c];
    add_curl(b, -PIC_DT / 2, e, 1);
    REQUIRE_OK(pic_advance_fields(plasma));
    CHECK(distance(HotPlasma::field(plasma->electric), e) < 1e-12);
    CHECK(distance(HotPlasma::field(plasma->magnetic), b) < 1e-12);
    CHECK(distance(HotPlasma::field(plasma->current), Field(node_count)) == 0);
}

TEST_CASE("pic's measure of Gauss's law finds a move whose current is missing", "[apps]")
{
    const test::Runtime runtime;
    pic_plasma plasma = {};
    std::copy(sides.begin(), sides.end(), plasma.side);
    plasma.per_cell = 2;
    pic_diagnostics diagnostics = {};
    pic_totals totals = {};
    REQUIRE_OK(pic_create(&plasma, runtime));
    REQUIRE_OK(pic_diagnostics_create(&diagnostics, &plasma));
    REQUIRE_OK(pic_measure_totals(&diagnostics, &totals));
    CHECK(totals.gauss_error < 1e-14);
    REQUIRE_OK(pic_push(&plasma));
    REQUIRE_OK(pic_measure_totals(&diagnostics, &totals));
    CHECK(totals.gauss_error > 1e-3);
    REQUIRE_OK(pic_deposit(&plasma));
    REQUIRE_OK(pic_advance_fields(&plasma));
    REQUIRE_OK(pic_measure_totals(&diagnostics, &totals));
    CHECK(totals.gauss_error < 1e-14);
}

TEST_CASE("pic's longest wave has the plasma frequency, and charge is conserved", "[apps]")
{
    const Json result = verified_result("pic --size 64x5x6 --particles 8 --steps 60");
    CHECK(result["frequency"].number() == Approx(1).epsilon(0.003));
    CHECK(result["gauss_error"].number() < 1e-12);
}

TEST_CASE("pic's verification finds a wrong frequency", "[apps]")
{
    Steps steps(&app_pic, {3, {{"size", "32x4x4"}, {"particles", "4"}, {"steps", "25"}}});
    steps.run();
    REQUIRE(steps.verify() == "success");
    steps.add_to_output(5, 0.1);
    CHECK_THAT(steps.verify(), Mentions("the frequency of the wave along x"));
}

TEST_CASE("on a lone device, pic moves no grid between steps", "[apps]")
{
    if (test::suite_devices() != "opencl:1")
        return;
    // Twenty more steps and four more sorts move less than one component of one field.
    const uint64_t few = bytes_moved_by_pic("6"), many = bytes_moved_by_pic("26");
    CHECK(many < few + 12 * 12 * 12 * sizeof(double));
}

TEST_CASE("fft agrees with FFTW for any sides, by either version", "[apps]")
{
    const auto [size, by_body] = GENERATE(table<const char *, bool>(
        {{"12x35x16", false}, {"12x35x16", true}, {"37x1x18", false}, {"2x27x23", true}}));
    CAPTURE(size, by_body);
    Steps steps(&app_fft, {by_body ? 3 : 2, {{"size", size}, {"steps", "2"}, {"no-fftw", ""}}});
    steps.run();
    CHECK(steps.verify() == "success");
}

TEST_CASE("fft's verification finds one wrong element", "[apps]")
{
    const auto [size, element, message] = GENERATE(table<const char *, int, const char *>(
        {{"6x5x9", 269, "against FFTW, the imaginary part of X(5, 4, 8)"},
         {"1", 0, "against the plain sum, the imaginary part of X(0, 0, 0)"}}));
    Steps steps(&app_fft, {2, {{"size", size}, {"steps", "1"}}});
    steps.run();
    REQUIRE(steps.verify() == "success");
    steps.add_to_output(element, std::complex<double>(0, 1e-10));
    CHECK_THAT(steps.verify(), Mentions(message));
}

TEST_CASE("pic and fft name what is wrong with a size", "[command-line]")
{
    const auto [arguments, message] = GENERATE(table<std::string, std::string>({
        {"pic --size 3", "N or AxBxC, each from 4 to"},
        {"pic --size 8x8", "--size is '8x8'"},
        {"pic --size 2000", "pic takes up to"},
        {"pic --size 1000 --particles 1000", "the machine has"},
        {"fft --size 8x0x8", "--size is '8x0x8'"},
        {"fft --size 8x8x8x8", "--size is '8x8x8x8'"},
        {"fft --size 1000000", "the machine has"},
    }));
    const test::Outcome outcome = test::yoke("run " + arguments);
    CHECK(outcome.exit_code == 2);
    CHECK_THAT(outcome.err, Mentions(message));
}
