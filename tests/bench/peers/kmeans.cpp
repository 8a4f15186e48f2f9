// k-means as a loop that labels and one that tallies. By hand both run on a block of points while
// it is in the cache.
#include "peers/field.hpp"
#include "peers/peers.hpp"
#include "problems.hpp"

#include <limits>

namespace bench
{
namespace
{

using namespace kmeans;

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

// The inner loops are unrolled so that the one over points vectorises.
template <int64_t count>
void label_points(const float *data, const float *centres, int32_t *labels, int64_t length,
                  Tally &tally)
{
    int64_t moved = 0;
    double inertia = 0;
#pragma omp simd reduction(+ : moved, inertia)
    for (int64_t point = 0; point < length; point++) {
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
    tally.moved += moved;
    tally.inertia += inertia;
}

template <int64_t count>
void tally_points(const float *data, const int32_t *labels, int64_t length, Tally &tally)
{
    for (int64_t point = 0; point < length; point++) {
        const int32_t label = labels[point];
        tally.sizes[label]++;
        for (int64_t f = 0; f < features; f++)
            tally.sums[label * features + f] += data[f * count + point];
    }
}

template <int64_t count, bool fused>
Tally assign(const float *data, const float *centres, int32_t *labels)
{
    constexpr int64_t block = 1600;
    static_assert(count % block == 0, "there is no code for a ragged block");
    const auto label = [=](int64_t at, Tally &tally) {
        label_points<count>(data + at * block, centres, labels + at * block, block, tally);
    };
    const auto add = [=](int64_t at, Tally &tally) {
        tally_points<count>(data + at * block, labels + at * block, block, tally);
    };
    if (fused)
        return parallel_sum<Tally>(0, count / block, [=](int64_t at, Tally &tally) {
            label(at, tally);
            add(at, tally);
        });
    auto tally = parallel_sum<Tally>(0, count / block, label);
    return tally += parallel_sum<Tally>(0, count / block, add);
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
        const Tally tally = assign<count, by_hand>(data, centres, labels);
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
