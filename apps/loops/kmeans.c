/* Lloyd's algorithm by the rules of Rodinia's kmeans, from CoreTSAR's benchmarks. */
#include "common.h"
#include "io/points.h"

#include <yoke/codelets.h>

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    CSV,
    RODINIA
};

/* The serial reference's result. It is kept for later runs of the same problem. */
typedef struct solution {
    int64_t passes; /* 0 until it is solved */
    double inertia;
    int32_t *labels;
    float *centres;
    double *sums;
    int64_t *sizes;
} solution;

typedef struct kmeans {
    io_points points;
    int64_t clusters, most_passes, passes;
    yk_kmeans_arrays arrays;
    solution expected;
} kmeans;

static yk_status read_points(kmeans *k, const app_settings *settings, const char *path)
{
    const io_source source = {path, stderr};
    int format = CSV;
    YK_TRY(app_settings_refuse(settings, (const char *[]){"size", "features", NULL},
                               "is for generated points, and cannot go with --input"));
    YK_TRY(
        app_settings_choice(settings, "format", (const char *[]){"csv", "rodinia", NULL}, &format));
    io_csv_hints hints = {0};
    YK_TRY(app_settings_csv_hints(settings, &hints));
    return format == RODINIA ? io_read_rodinia(&source, hints, &k->points)
                             : io_read_csv(&source, hints, &k->points);
}

/* A cube of noise around each of `clusters` random places. The cubes overlap, so that points keep
 * moving for enough passes to teach a scheduler. */
static yk_status generate_points(kmeans *k, const app_settings *settings)
{
    enum {
        PLACE,
        CHOICE,
        NOISE
    };
    int64_t count = 1000000, features = 16;
    YK_TRY(app_settings_refuse(settings, (const char *[]){"format", "header", "decimal", NULL},
                               "needs --input"));
    YK_TRY(app_settings_integer(settings, "size", 1, INT64_C(1) << 32, &count));
    YK_TRY(app_settings_integer(settings, "features", 1, 1 << 16, &features));
    k->points = (io_points){count, (int)features, NULL};
    if (yk_is_simulated())
        return YK_OK;
    YK_TRY(app_require_memory("kmeans", (double)(count * (features + 1)) * 2 * sizeof(float)));

    float *values = malloc((size_t)(count * features) * sizeof *values);
    if (values == NULL)
        return yk_fail(YK_ERROR_MEMORY, "no memory for %" PRId64 " points", count);
    for (int64_t point = 0; point < count; point++) {
        const int64_t place =
            (int64_t)((app_random(CHOICE, point) + 1.0) / 2 * (double)k->clusters);
        for (int64_t f = 0; f < features; f++)
            values[point * features + f] = app_random(PLACE, place * features + f) +
                                           2 * app_random(NOISE, point * features + f);
    }
    k->points.values = values;
    return YK_OK;
}

/* Squared distances that overflowed or vanished would put every point in the first cluster. */
static yk_status check_spread(const io_points *points, const char *path)
{
    double farthest = 0;
    for (int64_t point = 1; point < points->count; point++) {
        double distance = 0;
        for (int f = 0; f < points->features; f++) {
            const double step =
                (double)points->values[point * points->features + f] - points->values[f];
            distance += step * step;
        }
        farthest = fmax(farthest, distance);
    }
    if (farthest == 0 || (farthest > FLT_MIN / FLT_EPSILON && 4 * farthest < FLT_MAX))
        return YK_OK;
    return yk_fail(YK_ERROR_ARGUMENT,
                   "%s: the points lie up to %.3g apart, and single precision cannot hold the "
                   "squares of such distances; rescale them",
                   path, sqrt(farthest));
}

static yk_status configure(void *state, const app_settings *settings)
{
    kmeans *k = state;
    *k = (kmeans){.clusters = 8, .most_passes = yk_is_simulated() ? APP_SIMULATED_STEPS : 500};
    YK_TRY(app_settings_integer(settings, "clusters", 1, INT32_MAX, &k->clusters));
    YK_TRY(app_settings_integer(settings, "steps", 1, APP_MAX_STEPS, &k->most_passes));
    const char *path = NULL;
    YK_TRY(app_settings_input(settings, &path));
    YK_TRY(path != NULL ? read_points(k, settings, path) : generate_points(k, settings));
    if (k->clusters > k->points.count)
        return yk_fail(YK_ERROR_ARGUMENT,
                       "%" PRId64 " clusters need as many points, and there are %" PRId64
                       "; set --clusters",
                       k->clusters, k->points.count);
    return path != NULL ? check_spread(&k->points, path) : YK_OK;
}

static void fill_points(const kmeans *k, yk_view view)
{
    float *by_feature = APP_ELEMENTS(float, view);
    const io_points *points = &k->points;
    for (int64_t point = 0; point < points->count; point++)
        for (int f = 0; f < points->features; f++)
            by_feature[f * points->count + point] = points->values[point * points->features + f];
}

static void fill_centres(const kmeans *k, yk_view view)
{
    memcpy(APP_ELEMENTS(float, view), k->points.values,
           (size_t)(k->clusters * k->points.features) * sizeof(float));
}

static void fill_labels(const kmeans *k, yk_view view)
{
    int32_t *labels = APP_ELEMENTS(int32_t, view);
    for (int64_t point = 0; point < k->points.count; point++)
        labels[point] = -1;
}

static yk_status fill(const kmeans *k, yk_array *array, void (*filler)(const kmeans *, yk_view))
{
    yk_view view;
    YK_TRY(yk_array_acquire(array, NULL, YK_OUT, &view));
    filler(k, view);
    return yk_array_release(array, &view);
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    kmeans *k = state;
    yk_kmeans_arrays *a = &k->arrays;
    const int64_t count = k->points.count, features = k->points.features;
    YK_TRY(app_array_create(runtime, &a->points, "points", YK_F32, YK_SHAPE(features, count)));
    YK_TRY(
        app_array_create(runtime, &a->centres, "centres", YK_F32, YK_SHAPE(k->clusters, features)));
    YK_TRY(app_array_create(runtime, &a->labels, "labels", YK_I32, YK_SHAPE(count)));
    YK_TRY(app_array_create(runtime, &a->sums, "sums", YK_F64, YK_SHAPE(k->clusters, features)));
    YK_TRY(app_array_create(runtime, &a->sizes, "sizes", YK_I64, YK_SHAPE(k->clusters)));
    YK_TRY(yk_scalar_create(runtime, &a->moved, YK_I64));
    YK_TRY(yk_scalar_create(runtime, &a->inertia, YK_F64));
    if (yk_is_simulated())
        return YK_OK;
    YK_TRY(fill(k, a->points, fill_points));
    YK_TRY(fill(k, a->centres, fill_centres));
    YK_TRY(fill(k, a->labels, fill_labels));
    YK_TRY(yk_kernel_prepare(runtime, yk_kmeans_assign_kernel()));
    return yk_kernel_prepare(runtime, yk_kmeans_update_kernel());
}

static yk_status run(void *state, yk_runtime *runtime)
{
    kmeans *k = state;
    for (k->passes = 1;; k->passes++) {
        int64_t moved = 0;
        YK_TRY(yk_kmeans_assign(runtime, &k->arrays));
        YK_TRY(yk_scalar_get(k->arrays.moved, &moved));
        if ((moved == 0 && !yk_is_simulated()) || k->passes == k->most_passes)
            return YK_OK;
        YK_TRY(yk_kmeans_update(runtime, &k->arrays));
    }
}

static yk_array *output(const void *state)
{
    return ((const kmeans *)state)->arrays.labels;
}

static yk_status report_sizes(const kmeans *k, json_t *result)
{
    yk_view view;
    json_t *list = json_array();
    YK_TRY(app_result_set(result, "sizes", list));
    YK_TRY(yk_array_acquire(k->arrays.sizes, NULL, YK_IN, &view));
    const int64_t *sizes = APP_ELEMENTS(int64_t, view);
    for (int64_t cluster = 0; cluster < k->clusters; cluster++)
        if (json_array_append_new(list, json_integer(sizes[cluster])) != 0)
            return yk_fail(YK_ERROR_MEMORY, "no memory for the result 'sizes'");
    return yk_array_release(k->arrays.sizes, &view);
}

static yk_status report(void *state, double seconds, json_t *result)
{
    (void)seconds;
    const kmeans *k = state;
    double inertia = 0;
    YK_TRY(yk_scalar_get(k->arrays.inertia, &inertia));
    YK_TRY(app_result_set_real(result, "inertia", inertia));
    YK_TRY(report_sizes(k, result));
    return app_result_set(result, "passes", json_integer(k->passes));
}

/* The serial reference. Its distances are floats, summed feature by feature like the kernel's: in
 * any other arithmetic a near tie could fall the other way, and the two runs drift apart. */

static int32_t reference_nearest(const kmeans *k, const float *point, float *least)
{
    int32_t nearest = 0;
    *least = INFINITY;
    for (int32_t cluster = 0; cluster < k->clusters; cluster++) {
        const float *centre = k->expected.centres + (int64_t)cluster * k->points.features;
        float distance = 0;
        for (int f = 0; f < k->points.features; f++)
            distance = fmaf(point[f] - centre[f], point[f] - centre[f], distance);
        if (distance < *least) {
            *least = distance;
            nearest = cluster;
        }
    }
    return nearest;
}

/* Returns whether any point moved. */
static bool reference_assign(const kmeans *k, solution *s)
{
    const int64_t features = k->points.features;
    bool moved = false;
    s->inertia = 0;
    memset(s->sums, 0, (size_t)(k->clusters * features) * sizeof *s->sums);
    memset(s->sizes, 0, (size_t)k->clusters * sizeof *s->sizes);
    for (int64_t index = 0; index < k->points.count; index++) {
        const float *point = k->points.values + index * features;
        float distance = 0;
        const int32_t cluster = reference_nearest(k, point, &distance);
        moved |= cluster != s->labels[index];
        s->labels[index] = cluster;
        s->inertia += distance;
        s->sizes[cluster]++;
        for (int64_t f = 0; f < features; f++)
            s->sums[cluster * features + f] += point[f];
    }
    return moved;
}

static void reference_update(const kmeans *k, solution *s)
{
    for (int64_t at = 0; at < k->clusters * k->points.features; at++) {
        const int64_t size = s->sizes[at / k->points.features];
        if (size > 0)
            s->centres[at] = (float)(s->sums[at] / (double)size);
    }
}

static yk_status reference_solve(kmeans *k)
{
    solution *s = &k->expected;
    const size_t coordinates = (size_t)(k->clusters * k->points.features);
    s->labels = calloc((size_t)k->points.count, sizeof *s->labels);
    s->centres = calloc(coordinates, sizeof *s->centres);
    s->sums = calloc(coordinates, sizeof *s->sums);
    s->sizes = calloc((size_t)k->clusters, sizeof *s->sizes);
    if (s->labels == NULL || s->centres == NULL || s->sums == NULL || s->sizes == NULL)
        return yk_fail(YK_ERROR_MEMORY, "no memory for kmeans' reference");

    fill_centres(k, (yk_view){.data = s->centres});
    fill_labels(k, (yk_view){.data = s->labels});
    for (s->passes = 1; reference_assign(k, s) && s->passes < k->most_passes; s->passes++)
        reference_update(k, s);
    return YK_OK;
}

static yk_status compare_labels(const kmeans *k, yk_view view)
{
    const int32_t *labels = APP_ELEMENTS(int32_t, view);
    for (int64_t point = 0; point < k->points.count; point++)
        if (labels[point] != k->expected.labels[point])
            return app_mismatch(labels[point], k->expected.labels[point],
                                "the cluster of point %" PRId64, point);
    return YK_OK;
}

static yk_status compare_sizes(const kmeans *k, yk_view view)
{
    const int64_t *sizes = APP_ELEMENTS(int64_t, view);
    for (int64_t cluster = 0; cluster < k->clusters; cluster++)
        if (sizes[cluster] != k->expected.sizes[cluster])
            return app_mismatch((double)sizes[cluster], (double)k->expected.sizes[cluster],
                                "the size of cluster %" PRId64, cluster);
    return YK_OK;
}

static yk_status compare_centres(const kmeans *k, yk_view view)
{
    const float *centres = APP_ELEMENTS(float, view), *expected = k->expected.centres;
    const double radius = sqrt(k->expected.inertia / (double)k->points.count);
    for (int64_t at = 0; at < k->clusters * k->points.features; at++)
        if (!app_is_close(centres[at], expected[at], 1e-6 * (fabsf(expected[at]) + radius)))
            return app_mismatch(centres[at], expected[at], "feature %" PRId64 " of centre %" PRId64,
                                at % k->points.features, at / k->points.features);
    return YK_OK;
}

static yk_status compare(const kmeans *k, yk_array *array,
                         yk_status (*comparer)(const kmeans *, yk_view))
{
    yk_view view;
    YK_TRY(yk_array_acquire(array, NULL, YK_IN, &view));
    YK_TRY(comparer(k, view));
    return yk_array_release(array, &view);
}

static yk_status verify(void *state)
{
    kmeans *k = state;
    if (k->expected.passes == 0)
        YK_TRY(reference_solve(k));
    YK_TRY(compare(k, k->arrays.labels, compare_labels));
    YK_TRY(compare(k, k->arrays.sizes, compare_sizes));
    YK_TRY(compare(k, k->arrays.centres, compare_centres));

    double inertia = 0;
    YK_TRY(yk_scalar_get(k->arrays.inertia, &inertia));
    if (!app_is_close(inertia, k->expected.inertia, 1e-6 * k->expected.inertia))
        return app_mismatch(inertia, k->expected.inertia, "the inertia");
    if (k->passes != k->expected.passes)
        return app_mismatch((double)k->passes, (double)k->expected.passes, "the number of passes");
    return YK_OK;
}

static void release(void *state)
{
    kmeans *k = state;
    free(k->points.values);
    free(k->expected.labels);
    free(k->expected.centres);
    free(k->expected.sums);
    free(k->expected.sizes);
}

static const app_option options[] = {
    {"clusters", "K", "the first K points are the first centres (default 8)"},
    {"steps", "N", "the most passes (default 500)"},
    {"input", "FILE", "the points, one to a row; without it they are generated"},
    {"format", "csv|rodinia", "of the input (default csv)"},
    {"header", "yes|no", "whether the first row names the columns (default: detect)"},
    {"decimal", "point|comma", "the input's decimal mark (default: detect)"},
    {"size", "N", "points to generate (default 1000000)"},
    {"features", "N", "of each generated point (default 16)"},
    {0},
};

const app app_kmeans = {
    .name = "kmeans",
    .summary = "k-means clustering of your points or generated ones, with array reductions",
    .options = options,
    .state_size = sizeof(kmeans),
    .configure = configure,
    .set_up = set_up,
    .run = run,
    .output = output,
    .report = report,
    .verify = verify,
    .release = release,
};
