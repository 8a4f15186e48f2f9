/* The graphs that bfs searches, and the serial search that checks it. */
#ifndef YOKE_APPS_IRREGULAR_BFS_GRAPH_H
#define YOKE_APPS_IRREGULAR_BFS_GRAPH_H

#include "io/text.h"

YK_BEGIN_DECLS

enum {
    BFS_WORD = 32, /* vertices in a word of a bitmap */
    BFS_UNREACHED = -1,
    BFS_MAX_VERTICES = INT32_MAX - BFS_WORD,
    BFS_DEFAULT_VERTICES = 1 << 19,
    BFS_EDGE_FACTOR = 16
};

/* Adjacency lists in compressed rows. Empty lists fill up the last word of vertices. */
typedef struct bfs_lists {
    int64_t *starts;
    int32_t *neighbours;
} bfs_lists;

typedef struct bfs_graph {
    int64_t vertices, words;
    int64_t edges; /* an undirected edge counts in each direction */
    /* Where a vertex's edges lead, and where those to it come from. An undirected graph has the
     * same lists for both. The backward lists have the vertices with most edges first. */
    bfs_lists forward, backward;
    int64_t *word_starts; /* of the backward lists of each word of vertices */
    uint32_t *has_parent; /* a bitmap of the vertices that an edge leads to */
} bfs_graph;

/* The undirected graph of Graph500, for any number of vertices. Free a graph even after a failure.
 */
yk_status bfs_graph_kronecker(bfs_graph *graph, int64_t vertices);
/* From a Matrix Market file, whose entry (i, j) is an edge from i to j. */
yk_status bfs_graph_read(bfs_graph *graph, const io_source *source);
void bfs_graph_free(bfs_graph *graph);

static inline int64_t bfs_degree(const bfs_lists *lists, int64_t vertex)
{
    return lists->starts[vertex + 1] - lists->starts[vertex];
}

/* Gives each vertex its distance from `source`, or BFS_UNREACHED. */
yk_status bfs_serial_search(const bfs_graph *graph, int64_t source, int32_t *level);

YK_END_DECLS

#endif
