// k-means as a loop that labels and one that tallies. By hand they are one, and a vector of points
// is measured against eight centres at a time, all in registers.
#include "peers/field.hpp"
#include "peers/peers.hpp"
#include "problems.hpp"

#include <limits>

namespace bench
{
namespace
{

using namespace kmeans;

constexpr int group_centres = 8;
static_assert(points % lanes == 0 && clusters % group_centres == 0, "there is no ragged code");

struct Nearest {
    Integers centre;
    Floats distance;
};

template <int64_t count> Nearest find_nearest(const float *first_point, const float *centres)
{
    Nearest nearest = {Integers{}, Floats{} + std::numeric_limits<float>::infinity()};
    for (int32_t group = 0; group < clusters; group += group_centres) {
        Floats distance[group_centres] = {};
        for (int64_t f = 0; f < features; f++)
            for (int c = 0; c < group_centres; c++) {
                const Floats gap =
                    load(first_point + f * count) - centres[(group + c) * features + f];
                distance[c] += gap * gap;
            }
        for (int c = 0; c < group_centres; c++) {
            const Integers nearer = distance[c] < nearest.distance;
            nearest.centre = nearer ? Integers{} + (group + c) : nearest.centre;
            nearest.distance = nearer ? distance[c] : nearest.distance;
        }
    }
    return nearest;
}

struct Tally {
    double sums[clusters * features] = {};
    int64_t sizes[clusters] = {};
    int64_t moved = 0;
    double inertia = 0;

    Tally &operator+=(const Tally &other)
    {
        for (int64_t at = 0; at < clusters * features; at++)
            sums[at] += other.sums[at];
        for (int64_t cluster = 0; cluster < clusters; cluster++)
            sizes[cluster] += other.sizes[cluster];
        moved += other.moved;
        inertia += other.inertia;
        return *this;
    }
};

template <int64_t count>
void assign(const float *__restrict data, const float *centres, int32_t *__restrict labels,
            Tally &__restrict tally)
{
    const Nearest nearest = find_nearest<count>(data, centres);
    for (int lane = 0; lane < lanes; lane++) {
        const int32_t label = nearest.centre[lane];
        tally.moved += labels[lane] != label;
        labels[lane] = label;
        tally.inertia += nearest.distance[lane];
        tally.sizes[label]++;
        for (int64_t f = 0; f < features; f++)
            tally.sums[label * features + f] += data[f * count + lane];
    }
}

template <int64_t count>
Tally assign_in_one_loop(const float *data, const float *centres, int32_t *labels)
{
    return parallel_sum<Tally>(0, count / lanes, [=](int64_t at, Tally &partial) {
        assign<count>(data + at * lanes, centres, labels + at * lanes, partial);
    });
}

template <int64_t count>
Tally assign_in_two_loops(const float *data, const float *centres, int32_t *labels)
{
    int64_t moved = 0;
    double inertia = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : moved, inertia)
    for (int64_t point = 0; point < count; point++) {
        float least = std::numeric_limits<float>::infinity();
        int32_t label = 0;
#pragma GCC unroll 8
        for (int32_t cluster = 0; cluster < clusters; cluster++) {
            float distance = 0;
#pragma GCC unroll 16
            for (int64_t f = 0; f < features; f++) {
                const float gap = data[f * count + point] - centres[cluster * features + f];
                distance += gap * gap;
            }
            label = distance < least ? cluster : label;
            least = distance < least ? distance : least;
        }
        moved += labels[point] != label;
        labels[point] = label;
        inertia += least;
    }
    auto tally = parallel_sum<Tally>(0, count, [=](int64_t point, Tally &partial) {
        const int32_t label = labels[point];
        partial.sizes[label]++;
        for (int64_t f = 0; f < features; f++)
            partial.sums[label * features + f] += data[f * count + point];
    });
    tally.moved = moved;
    tally.inertia = inertia;
    return tally;
}

template <int64_t count, bool by_hand> class Kmeans : public Workload
{
  public:
    void run(int passes) override
    {
        for (int pass = 0; pass < passes; pass++)
            assign_and_update();
    }

    Result result() override
    {
        return {{inertia_}, {static_cast<double>(moved_)}, centres_.values(), labels_.values()};
    }

  private:
    void assign_and_update()
    {
        const float *data = points_.data();
        float *centres = centres_.data();
        int32_t *labels = labels_.data();
        const Tally tally = by_hand ? assign_in_one_loop<count>(data, centres, labels)
                                    : assign_in_two_loops<count>(data, centres, labels);
        for (int64_t at = 0; at < clusters * features; at++)
            if (const int64_t members = tally.sizes[at / features]; members > 0)
                centres[at] = static_cast<float>(tally.sums[at] / static_cast<double>(members));
        moved_ = tally.moved;
        inertia_ = tally.inertia;
    }

    Field<float> points_{features * count, 0, point(count)};
    Field<float> centres_{clusters * features, 1, centre};
    Field<int32_t> labels_{count, 2, constant(-1)};
    int64_t moved_ = 0;
    double inertia_ = 0;
};

} // namespace

PEER_EXPORT Workload *peer_kmeans(const Problem &problem)
{
    if (problem.scale == 1)
        return new Kmeans<points, false>;
    return new Kmeans<large_scale * points, false>;
}

PEER_EXPORT Workload *peer_kmeans_by_hand(const Problem & /*problem*/)
{
    return new Kmeans<points, true>;
}

} // namespace bench
