#include "codelets/wrapped.hpp"

#include <yoke/codelets.h>

#include <algorithm>
#include <cmath>

using test::Wrapped;

namespace
{

struct Sizes {
    int64_t points, features, clusters;
};

struct Problem {
    Problem(test::Runtime &runtime, Sizes size)
        : points(runtime, YK_SHAPE(size.features, size.points)),
          centres(runtime, YK_SHAPE(size.clusters, size.features)),
          labels(runtime, YK_SHAPE(size.points), -1),
          sums(runtime, YK_SHAPE(size.clusters, size.features)),
          sizes(runtime, YK_SHAPE(size.clusters)), moved(runtime.scalar<int64_t>()),
          inertia(runtime.scalar<double>())
    {
    }

    yk_kmeans_arrays arrays() const
    {
        return {points, centres, labels, sums, sizes, moved, inertia};
    }

    Wrapped<float> points, centres;
    Wrapped<int32_t> labels;
    Wrapped<double> sums;
    Wrapped<int64_t> sizes;
    yk_array *moved, *inertia;
};

struct SerialLloyd {
    float distance(int64_t point, int64_t cluster) const
    {
        float total = 0;
        for (int64_t f = 0; f < size.features; f++) {
            const float gap =
                points[f * size.points + point] - centres[cluster * size.features + f];
            total = std::fma(gap, gap, total);
        }
        return total;
    }

    void assign()
    {
        sums.assign(centres.size(), 0);
        sizes.assign(size.clusters, 0);
        moved = 0;
        inertia = 0;
        for (int64_t point = 0; point < size.points; point++) {
            int32_t nearest = 0;
            for (int32_t cluster = 1; cluster < size.clusters; cluster++)
                if (distance(point, cluster) < distance(point, nearest))
                    nearest = cluster;
            moved += labels[point] != nearest;
            labels[point] = nearest;
            inertia += distance(point, nearest);
            sizes[nearest]++;
            for (int64_t f = 0; f < size.features; f++)
                sums[nearest * size.features + f] += points[f * size.points + point];
        }
    }

    void update()
    {
        for (size_t at = 0; at < centres.size(); at++)
            if (const auto members = static_cast<double>(sizes[at / size.features]); members > 0)
                centres[at] = static_cast<float>(sums[at] / members);
    }

    Sizes size;
    std::vector<float> points, centres;
    std::vector<int32_t> labels;
    std::vector<double> sums{};
    std::vector<int64_t> sizes{};
    int64_t moved = 0;
    double inertia = 0;
};

// Multiples of 1/256 add up exactly in any order, so no split can change a centre.
void fill_with_dyadics(std::vector<float> &values, std::mt19937 &random)
{
    std::uniform_int_distribution<int> numerator(-1000, 1000);
    for (float &value : values)
        value = static_cast<float>(numerator(random)) / 256;
}

void check_kmeans(test::Runtime &runtime, Sizes size, std::mt19937 &random)
{
    CAPTURE(size.points, size.features, size.clusters);
    Problem problem(runtime, size);
    fill_with_dyadics(problem.points.values, random);
    fill_with_dyadics(problem.centres.values, random);
    SerialLloyd serial{size, problem.points.values, problem.centres.values, problem.labels.values};
    const yk_kmeans_arrays arrays = problem.arrays();

    for (int pass = 0; pass < 3; pass++) {
        serial.assign();
        serial.update();
        REQUIRE_OK(yk_kmeans_assign(runtime, &arrays));
        REQUIRE_OK(yk_kmeans_update(runtime, &arrays));
        REQUIRE(test::get<int64_t>(arrays.moved) == serial.moved);
        REQUIRE(test::get<double>(arrays.inertia) == Approx(serial.inertia).epsilon(1e-11));
    }
    REQUIRE_OK(yk_wait(runtime));
    test::require_same(problem.labels.values, serial.labels);
    test::require_same(problem.sizes.values, serial.sizes);
    test::require_same(problem.sums.values, serial.sums);
    test::require_same(problem.centres.values, serial.centres);
}

} // namespace

TEST_CASE("k-means matches serial passes, on whole and ragged blocks")
{
    test::Runtime runtime(GENERATE("static", "lp-split"));
    std::mt19937 random(1);
    const Sizes cases[] = {{1024, 4, 8}, {3001, 7, 13}, {333, 1, 2}, {5, 34, 9}, {1, 1, 1}};
    for (const Sizes size : cases)
        check_kmeans(runtime, size, random);
    test::require_every_device_worked(runtime);
}

TEST_CASE("k-means gives a tie to the lowest centre, and an empty cluster keeps its centre")
{
    test::Runtime runtime;
    Problem problem(runtime, {3, 1, 6});
    const float points[] = {0, 10, 11};
    const float centres[] = {50, -1, 1, 12, 99, 12};
    std::copy(std::begin(points), std::end(points), problem.points.values.begin());
    std::copy(std::begin(centres), std::end(centres), problem.centres.values.begin());
    const yk_kmeans_arrays arrays = problem.arrays();

    REQUIRE_OK(yk_kmeans_assign(runtime, &arrays));
    REQUIRE_OK(yk_kmeans_update(runtime, &arrays));
    REQUIRE_OK(yk_wait(runtime));
    REQUIRE(problem.labels.values == std::vector<int32_t>{1, 3, 3});
    REQUIRE(problem.centres.values == std::vector<float>{50, 0, 1, 10.5, 99, 12});
    REQUIRE(test::get<double>(arrays.inertia) == 6);
}

TEST_CASE("k-means shows a NaN point in the inertia, and still labels it in range")
{
    test::Runtime runtime;
    Problem problem(runtime, {2, 1, 2});
    problem.points.values[1] = NAN;
    const yk_kmeans_arrays arrays = problem.arrays();

    REQUIRE_OK(yk_kmeans_assign(runtime, &arrays));
    REQUIRE_OK(yk_wait(runtime));
    REQUIRE(problem.labels.values == std::vector<int32_t>{0, 0});
    REQUIRE(std::isnan(test::get<double>(arrays.inertia)));
}

TEST_CASE("k-means refuses arrays that do not fit")
{
    test::Runtime runtime;
    const Problem problem(runtime, {10, 2, 3});
    const Problem larger(runtime, {11, 3, 4});
    const auto with_larger = [&](yk_array *yk_kmeans_arrays::*member, auto step) {
        yk_kmeans_arrays arrays = problem.arrays();
        arrays.*member = larger.arrays().*member;
        return step(runtime, &arrays);
    };

    test::require_refused(with_larger(&yk_kmeans_arrays::points, yk_kmeans_assign), "`points`");
    test::require_refused(with_larger(&yk_kmeans_arrays::labels, yk_kmeans_assign), "`labels`");
    for (const auto step : {yk_kmeans_assign, yk_kmeans_update}) {
        test::require_refused(with_larger(&yk_kmeans_arrays::sums, step), "`sums`");
        test::require_refused(with_larger(&yk_kmeans_arrays::sizes, step), "`sizes`");
        test::require_refused(step(runtime, nullptr), "`arrays`");
    }
}
