/* The direction-optimising search of Beamer et al., as Yasui, Fujisawa and Sato give it in "Fast
 * and Energy-efficient Breadth-First Search on a Single NUMA System". */
#ifndef YOKE_APPS_IRREGULAR_BFS_SEARCH_H
#define YOKE_APPS_IRREGULAR_BFS_SEARCH_H

#include "irregular/bfs_graph.h"

#include <yoke.h>

YK_BEGIN_DECLS

/* The vertices at one distance from the source. */
typedef struct bfs_frontier {
    int64_t vertices;
    int64_t edges; /* that leave them; counted only while top-down steps grow */
} bfs_frontier;

/* How far a search has come. */
typedef struct bfs_progress {
    int64_t depth, reached;
    int64_t bottom_up_steps;
    bool bottom_up; /* the direction of the last step */
    bfs_frontier frontier, previous;
} bfs_progress;

static inline bfs_progress bfs_progress_at_source(const bfs_graph *graph, int64_t source)
{
    const bfs_progress progress = {0,     1, 0, false, {1, bfs_degree(&graph->forward, source)},
                                   {0, 0}};
    return progress;
}

/* The paper's table 2, which compares the edges that a step in each direction would follow. */
static inline bool bfs_prefers_bottom_up(const bfs_graph *graph, const bfs_progress *progress)
{
    const double alpha = 16, beta = 16, vertices = (double)graph->vertices;
    const double edge_factor = (double)graph->edges / vertices / 2;
    const double upward = (vertices - (double)progress->reached) * edge_factor + vertices;
    if (progress->frontier.vertices > progress->previous.vertices)
        return progress->bottom_up || (double)progress->frontier.edges * alpha >= upward;
    return (double)progress->frontier.vertices * edge_factor * beta >= upward;
}

/* Takes in what a step has found. Returns whether the search goes on. */
static inline bool bfs_advance(bfs_progress *progress, bool bottom_up, bfs_frontier found)
{
    progress->bottom_up = bottom_up;
    progress->bottom_up_steps += bottom_up;
    progress->previous = progress->frontier;
    progress->frontier = found;
    progress->reached += found.vertices;
    progress->depth += found.vertices > 0;
    return found.vertices > 0;
}

typedef struct bfs_search {
    const bfs_graph *graph;
    /* The simulator runs no kernel, so there the caller gives each level's frontier, up to the
     * first empty one. Otherwise NULL. */
    const bfs_frontier *known_frontiers;

    /* The results: each vertex's distance or BFS_UNREACHED, in whole words of vertices. */
    yk_array *level;
    bfs_progress progress;

    yk_runtime *runtime;
    yk_array *forward_starts, *children, *backward_starts, *parents, *word_starts, *has_parent;
    yk_array *visited, *visited_before; /* bitmaps */
    yk_array *queue, *next_queue;
    yk_array *found, *found_edges; /* scalars */
} bfs_search;

/* Makes the arrays for `search->graph`, and builds the kernels. */
yk_status bfs_search_set_up(bfs_search *search, yk_runtime *runtime);
/* `source` counts from 0. */
yk_status bfs_search_from(bfs_search *search, int64_t source);

YK_END_DECLS

#endif
