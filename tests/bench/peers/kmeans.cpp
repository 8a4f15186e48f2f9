// k-means with a vector of points measured against eight centres at a time, all in registers.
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

Nearest find_nearest(const float *first_point, const float *centres)
{
    Nearest nearest = {Integers{}, Floats{} + std::numeric_limits<float>::infinity()};
    for (int32_t group = 0; group < clusters; group += group_centres) {
        Floats distance[group_centres] = {};
        for (int64_t f = 0; f < features; f++)
            for (int c = 0; c < group_centres; c++) {
                const Floats gap =
                    load(first_point + f * points) - centres[(group + c) * features + f];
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

class Kmeans : public Workload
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
        double sums[clusters * features] = {};
        int64_t sizes[clusters] = {};
        int64_t moved = 0;
        double inertia = 0;
#pragma omp parallel for schedule(static) reduction(+ : sums, sizes, moved, inertia)
        for (int64_t first = 0; first < points; first += lanes) {
            const Nearest nearest = find_nearest(data + first, centres);
            for (int lane = 0; lane < lanes; lane++) {
                const int32_t label = nearest.centre[lane];
                moved += labels[first + lane] != label;
                labels[first + lane] = label;
                inertia += nearest.distance[lane];
                sizes[label]++;
                for (int64_t f = 0; f < features; f++)
                    sums[label * features + f] += data[f * points + first + lane];
            }
        }
        for (int64_t at = 0; at < clusters * features; at++)
            if (const int64_t members = sizes[at / features]; members > 0)
                centres[at] = static_cast<float>(sums[at] / static_cast<double>(members));
        moved_ = moved;
        inertia_ = inertia;
    }

    Field<float> points_{features * points, 0, point};
    Field<float> centres_{clusters * features, 1, centre};
    Field<int32_t> labels_{points, 2, constant(-1)};
    int64_t moved_ = 0;
    double inertia_ = 0;
};

} // namespace

std::unique_ptr<Workload> openmp_kmeans()
{
    return std::make_unique<Kmeans>();
}

} // namespace bench
