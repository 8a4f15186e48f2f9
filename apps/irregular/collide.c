/* Collision detection between two triangle meshes. */
#include "common.h"
#include "irregular/collide_query.h"

#include <stdlib.h>

enum {
    /* One of each mesh, with their nodes and pairs. */
    BYTES_PER_TRIANGLE = 256
};

typedef struct collide {
    collide_mesh meshes[2];
    int64_t steps;
    collide_query query;
    bool has_expected;
    collide_pairs expected; /* kept for later runs */
} collide;

static yk_status configure(void *state, const app_settings *settings)
{
    collide *c = state;
    int64_t triangles = COLLIDE_DEFAULT_TRIANGLES;
    c->steps = 50;
    c->query.cutoff = COLLIDE_DEFAULT_CUTOFF;
    YK_TRY(app_settings_integer(settings, "size", 1, COLLIDE_MAX_TRIANGLES, &triangles));
    YK_TRY(app_settings_integer(settings, "steps", 1, APP_MAX_STEPS, &c->steps));
    YK_TRY(app_settings_integer(settings, "cutoff", 1, INT32_MAX, &c->query.cutoff));
    YK_TRY(app_require_memory("collide", (double)triangles * BYTES_PER_TRIANGLE));
    for (int which = 0; which < 2; which++) {
        YK_TRY(collide_mesh_torus(&c->meshes[which], (int32_t)triangles, which));
        c->query.meshes[which] = &c->meshes[which];
    }
    return YK_OK;
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    return collide_query_set_up(&((collide *)state)->query, runtime);
}

static yk_status run(void *state, yk_runtime *runtime)
{
    (void)runtime;
    collide *c = state;
    for (int64_t step = 0; step < c->steps; step++)
        YK_TRY(collide_query_run(&c->query));
    return YK_OK;
}

static yk_array *output(const void *state)
{
    return ((const collide *)state)->query.intersections;
}

static yk_status report(void *state, double seconds, json_t *result)
{
    (void)seconds;
    const collide *c = state;
    int64_t pairs = 0;
    YK_TRY(yk_scalar_get(c->query.intersections, &pairs));
    YK_TRY(app_result_set(result, "pairs", json_integer(pairs)));
    return app_result_set(result, "leaf_pairs", json_integer(c->query.leaf_pair_count));
}

static yk_status check_pairs(collide *c, collide_pairs *found)
{
    int64_t count = 0;
    YK_TRY(collide_query_list(&c->query, found));
    YK_TRY(collide_pairs_compare(found, &c->expected));
    YK_TRY(yk_scalar_get(c->query.intersections, &count));
    if (count != c->expected.count)
        return app_mismatch((double)count, (double)c->expected.count, "the number of pairs");
    return YK_OK;
}

static yk_status verify(void *state)
{
    collide *c = state;
    if (!c->has_expected) {
        c->expected.count = 0;
        YK_TRY(collide_all_pairs(&c->meshes[0], &c->meshes[1], &c->expected));
        c->has_expected = true;
    }
    collide_pairs found = {0};
    const yk_status status = check_pairs(c, &found);
    free(found.items);
    return status;
}

static void release(void *state)
{
    collide *c = state;
    collide_mesh_free(&c->meshes[0]);
    collide_mesh_free(&c->meshes[1]);
    free(c->expected.items);
}

static const app_option options[] = {
    {"size", "N", "triangles in each mesh (default 65536)"},
    {"steps", "N", "times that the query is run (default 50)"},
    {"cutoff", "N", "two nodes with at most N triangles make no further tasks (default 4096)"},
    {0},
};

const app app_collide = {
    .name = "collide",
    .summary = "the intersecting triangles of two meshes: recursive tasks down their trees",
    .options = options,
    .state_size = sizeof(collide),
    .configure = configure,
    .set_up = set_up,
    .run = run,
    .output = output,
    .report = report,
    .verify = verify,
    .release = release,
};
