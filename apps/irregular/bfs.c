/* Breadth-first search of a Kronecker graph, or of the user's. */
#include "common.h"
#include "irregular/bfs_search.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct bfs {
    io_source file;
    bfs_graph graph;
    int64_t source; /* from 0 */
    int64_t steps;
    bfs_search search;
    int32_t *expected;       /* the serial search's levels, kept for later runs */
    bfs_frontier *frontiers; /* and its frontiers, for the simulator */
} bfs;

static yk_status configure_file(bfs *b, const app_settings *settings)
{
    YK_TRY(app_settings_refuse(settings, (const char *[]){"size", NULL},
                               "is for the Kronecker graph, and cannot go with --input"));
    return bfs_graph_read(&b->graph, &b->file);
}

/* Many of its vertices have no edge, and Graph500 starts from none of those. */
static yk_status configure_kronecker(bfs *b, const app_settings *settings)
{
    int64_t vertices = BFS_DEFAULT_VERTICES;
    YK_TRY(app_settings_integer(settings, "size", 1, BFS_MAX_VERTICES, &vertices));
    YK_TRY(bfs_graph_kronecker(&b->graph, vertices));
    while (b->source + 1 < vertices && bfs_degree(&b->graph.forward, b->source) == 0)
        b->source++;
    return YK_OK;
}

static yk_status search_serially(bfs *b)
{
    if (b->expected != NULL)
        return YK_OK;
    b->expected = calloc((size_t)b->graph.vertices, sizeof *b->expected);
    if (b->expected == NULL)
        return yk_fail(YK_ERROR_MEMORY, "no memory for bfs's reference");
    return bfs_serial_search(&b->graph, b->source, b->expected);
}

static yk_status find_frontiers(bfs *b)
{
    YK_TRY(search_serially(b));
    b->frontiers = calloc((size_t)b->graph.vertices + 1, sizeof *b->frontiers);
    if (b->frontiers == NULL)
        return yk_fail(YK_ERROR_MEMORY, "no memory for bfs's frontiers");
    for (int64_t vertex = 0; vertex < b->graph.vertices; vertex++)
        if (b->expected[vertex] != BFS_UNREACHED) {
            b->frontiers[b->expected[vertex]].vertices++;
            b->frontiers[b->expected[vertex]].edges += bfs_degree(&b->graph.forward, vertex);
        }
    return YK_OK;
}

static yk_status configure(void *state, const app_settings *settings)
{
    bfs *b = state;
    b->file.notes = stderr;
    YK_TRY(app_settings_input(settings, &b->file.path));
    b->steps = b->file.path != NULL ? 1 : 64;
    YK_TRY(app_settings_integer(settings, "steps", 1, APP_MAX_STEPS, &b->steps));
    YK_TRY(b->file.path != NULL ? configure_file(b, settings) : configure_kronecker(b, settings));
    int64_t number = b->source + 1;
    YK_TRY(app_settings_integer(settings, "source", 1, b->graph.vertices, &number));
    b->source = number - 1;
    return yk_is_simulated() ? find_frontiers(b) : YK_OK;
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    bfs *b = state;
    b->search = (bfs_search){.graph = &b->graph, .known_frontiers = b->frontiers};
    return bfs_search_set_up(&b->search, runtime);
}

static yk_status run(void *state, yk_runtime *runtime)
{
    (void)runtime;
    bfs *b = state;
    for (int64_t step = 0; step < b->steps; step++)
        YK_TRY(bfs_search_from(&b->search, b->source));
    return YK_OK;
}

static yk_array *output(const void *state)
{
    return ((const bfs *)state)->search.level;
}

/* As in Graph500, all that leave a reached vertex, and an undirected one once. */
static yk_status count_traversed_edges(const bfs *b, double *edges)
{
    const bfs_graph *graph = &b->graph;
    yk_view view;
    YK_TRY(yk_array_acquire(b->search.level, NULL, YK_IN, &view));
    for (int64_t vertex = 0; vertex < graph->vertices; vertex++)
        if (YK_VIEW_AT(int32_t, view, vertex) != BFS_UNREACHED)
            *edges += (double)bfs_degree(&graph->forward, vertex);
    *edges /= b->file.path == NULL ? 2 : 1;
    return yk_array_release(b->search.level, &view);
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const bfs *b = state;
    const bfs_progress *progress = &b->search.progress;
    double edges = 0;
    YK_TRY(count_traversed_edges(b, &edges));
    YK_TRY(app_result_set(result, "reached", json_integer(progress->reached)));
    YK_TRY(app_result_set(result, "depth", json_integer(progress->depth)));
    YK_TRY(app_result_set(result, "source", json_integer(b->source + 1)));
    YK_TRY(app_result_set(result, "vertices", json_integer(b->graph.vertices)));
    YK_TRY(app_result_set(result, "bottom_up_steps", json_integer(progress->bottom_up_steps)));
    return app_result_set_real(result, "mteps", edges * (double)b->steps / seconds / 1e6);
}

static yk_status check_levels(const bfs *b, const int32_t *level)
{
    const bfs_progress *progress = &b->search.progress;
    int64_t reached = 0, depth = 0;
    for (int64_t vertex = 0; vertex < b->graph.vertices; vertex++) {
        if (level[vertex] != b->expected[vertex])
            return app_mismatch(level[vertex], b->expected[vertex], "the level of vertex %" PRId64,
                                vertex + 1);
        reached += level[vertex] != BFS_UNREACHED;
        depth = level[vertex] > depth ? level[vertex] : depth;
    }
    if (progress->reached != reached)
        return app_mismatch((double)progress->reached, (double)reached, "reached");
    if (progress->depth != depth)
        return app_mismatch((double)progress->depth, (double)depth, "depth");
    return YK_OK;
}

static yk_status verify(void *state)
{
    bfs *b = state;
    yk_view view;
    YK_TRY(search_serially(b));
    YK_TRY(yk_array_acquire(b->search.level, NULL, YK_IN, &view));
    YK_TRY(check_levels(b, APP_ELEMENTS(int32_t, view)));
    return yk_array_release(b->search.level, &view);
}

static void release(void *state)
{
    bfs *b = state;
    bfs_graph_free(&b->graph);
    free(b->expected);
    free(b->frontiers);
}

static const app_option options[] = {
    {"size", "N", "vertices of the Kronecker graph, with 16 edges for each (default 524288)"},
    {"steps", "N", "times that the search is run (default 64; with --input, 1)"},
    {"input", "FILE", "a square matrix in Matrix Market format; entry (i, j) leads from i to j"},
    {"source", "N", "the vertex to start from, counted from 1 as in a file"},
    {0},
};

const app app_bfs = {
    .name = "bfs",
    .summary = "breadth-first search of a graph: writes through an index, and atomics",
    .options = options,
    .state_size = sizeof(bfs),
    .configure = configure,
    .set_up = set_up,
    .run = run,
    .output = output,
    .report = report,
    .verify = verify,
    .release = release,
};
