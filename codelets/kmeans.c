/* The two steps of Lloyd's algorithm, by the rules of Rodinia's kmeans. */
#include "costs.h"
#include "shapes.h"

#include <yoke/codelets.h>

static void distances(const yk_launch *launch, yk_cost *cost)
{
    cost->flop = cost_elements(launch, 2) * (3 * cost_extent(launch, 3, 0) + 1);
}

/* clang-format off */
/* Centre 0 starts the search, and a tie keeps the earlier centre. */
YK_KERNEL_WITH(kmeans_assign, (p),
               ((value, int64_t, features), (value, int32_t, clusters), (in, float, points),
                (in, float, centres), (inout, int32_t, labels), (array_sum, double, sums),
                (array_sum, int64_t, sizes), (sum, int64_t, moved), (sum, double, inertia)),
               ((cost, distances)), {
    float least = 0;
    int32_t nearest = 0;
    for (int32_t centre = 0; centre < clusters; centre++) {
        float distance = 0;
        for (int64_t f = 0; f < features; f++) {
            const float gap = YK_AT(points, f, p) - YK_AT(centres, centre, f);
            distance = fmaf(gap, gap, distance);
        }
        if (centre == 0 || distance < least) {
            least = distance;
            nearest = centre;
        }
    }

    moved += YK_AT(labels, p) != nearest;
    inertia += (double)least;
    YK_AT(labels, p) = nearest;
    YK_REDUCE_AT(sizes, (nearest), 1);
    for (int64_t f = 0; f < features; f++)
        YK_REDUCE_AT(sums, (nearest, f), (double)YK_AT(points, f, p));
})

YK_KERNEL(kmeans_update, (cluster, f),
          ((in, double, sums), (in, int64_t, sizes), (inout, float, centres)), {
    if (YK_AT(sizes, cluster) > 0)
        YK_AT(centres, cluster, f) =
            (float)(YK_AT(sums, cluster, f) / (double)YK_AT(sizes, cluster));
})
/* clang-format on */

const yk_kernel *yk_kmeans_assign_kernel(void)
{
    return &kmeans_assign;
}

const yk_kernel *yk_kmeans_update_kernel(void)
{
    return &kmeans_update;
}

/* Checks the arrays that both steps use, and gets their shape: clusters by features. */
static yk_status check_clusters(const char *codelet, const yk_kmeans_arrays *arrays,
                                yk_shape *centres)
{
    if (!arrays)
        return yk_fail(YK_ERROR_ARGUMENT, "%s: `arrays` is NULL", codelet);
    YK_TRY(shape_get(codelet, "centres", arrays->centres, 2, centres));
    YK_TRY(shape_require(codelet, "sums", arrays->sums, *centres));
    return shape_require(codelet, "sizes", arrays->sizes, YK_SHAPE(centres->extent[0]));
}

yk_status yk_kmeans_assign(yk_runtime *runtime, const yk_kmeans_arrays *arrays)
{
    yk_shape centres = {0};
    yk_shape points = {0};
    YK_TRY(check_clusters(__func__, arrays, &centres));
    YK_TRY(shape_get(__func__, "points", arrays->points, 2, &points));
    const int64_t clusters = centres.extent[0];
    const int64_t features = centres.extent[1];
    const int64_t point_count = points.extent[1];
    YK_TRY(shape_require(__func__, "points", arrays->points, YK_SHAPE(features, point_count)));
    YK_TRY(shape_require(__func__, "labels", arrays->labels, YK_SHAPE(point_count)));

    return YK_FOR(runtime, &kmeans_assign, YK_BOX({0, point_count}), yk_int(features),
                  yk_int(clusters), yk_columns(arrays->points), yk_all(arrays->centres),
                  yk_own(arrays->labels), yk_all(arrays->sums), yk_all(arrays->sizes),
                  yk_all(arrays->moved), yk_all(arrays->inertia));
}

yk_status yk_kmeans_update(yk_runtime *runtime, const yk_kmeans_arrays *arrays)
{
    yk_shape centres = {0};
    YK_TRY(check_clusters(__func__, arrays, &centres));
    return YK_FOR(runtime, &kmeans_update, YK_BOX({0, centres.extent[0]}, {0, centres.extent[1]}),
                  yk_own(arrays->sums), yk_rows(arrays->sizes), yk_own(arrays->centres));
}
