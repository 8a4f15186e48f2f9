#include "irregular/bfs_graph.h"

#include "common.h"
#include "io/matrix.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    /* At the peak, which is while the lists are built or a search is checked. */
    BYTES_PER_VERTEX = 48,
    BYTES_PER_EDGE = 12
};

typedef struct edge {
    int32_t from, to;
} edge;

static yk_status fail_memory(const bfs_graph *graph)
{
    return yk_fail(YK_ERROR_MEMORY, "no memory for a graph of %" PRId64 " vertices",
                   graph->vertices);
}

static yk_status start_graph(bfs_graph *graph, int64_t vertices, int64_t most_edges)
{
    *graph = (bfs_graph){.vertices = vertices, .words = (vertices + BFS_WORD - 1) / BFS_WORD};
    return app_require_memory("bfs", (double)vertices * BYTES_PER_VERTEX +
                                         (double)most_edges * BYTES_PER_EDGE);
}

/* ---- Lists are built in two passes over the edges: one counts them, and one appends them ---- */

/* A search jumps all over the lists, so they ask for huge pages, as Yoke's own arrays do. */
static void *allocate_zeros(size_t bytes)
{
    const size_t huge_page = 2 << 20;
    void *memory = NULL;
    if (bytes < huge_page)
        return calloc(bytes, 1);
    if (posix_memalign(&memory, huge_page, bytes) != 0)
        return NULL;
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memset(memory, 0, bytes);
}

/* While the edges are appended, starts[v + 1] is where the next of v's goes. So the counts lie one
 * place further still. */
static bool allocate_lists(const bfs_graph *graph, bfs_lists *lists)
{
    lists->starts = allocate_zeros(((size_t)graph->words * BFS_WORD + 2) * sizeof *lists->starts);
    lists->neighbours = allocate_zeros(((size_t)graph->edges + 1) * sizeof *lists->neighbours);
    return lists->starts != NULL && lists->neighbours != NULL;
}

static void count_edge(const bfs_lists *lists, int32_t vertex)
{
    lists->starts[vertex + 2]++;
}

static void end_counting(const bfs_graph *graph, const bfs_lists *lists)
{
    for (int64_t vertex = 0; vertex < graph->words * BFS_WORD; vertex++)
        lists->starts[vertex + 2] += lists->starts[vertex + 1];
}

static void append_edge(const bfs_lists *lists, int32_t vertex, int32_t neighbour)
{
    lists->neighbours[lists->starts[vertex + 1]++] = neighbour;
}

static void free_lists(const bfs_lists *lists)
{
    free(lists->starts);
    free(lists->neighbours);
}

/* ---- What the bottom-up step needs ---- */

typedef struct ranked_vertex {
    int64_t degree;
    int32_t vertex;
} ranked_vertex;

static int by_descending_degree(const void *first, const void *second)
{
    const ranked_vertex *a = first, *b = second;
    return a->degree != b->degree ? (a->degree < b->degree) - (a->degree > b->degree)
                                  : a->vertex - b->vertex;
}

/* A vertex with many edges is reached early, so a bottom-up step that tries those first stops
 * soonest: the paper's degree-aware order. */
static yk_status transpose(bfs_graph *graph)
{
    const bfs_lists *forward = &graph->forward, *backward = &graph->backward;
    if (!allocate_lists(graph, &graph->backward))
        return fail_memory(graph);
    ranked_vertex *order = calloc((size_t)graph->vertices, sizeof *order);
    if (order == NULL)
        return fail_memory(graph);
    for (int32_t vertex = 0; vertex < graph->vertices; vertex++)
        order[vertex] = (ranked_vertex){bfs_degree(forward, vertex), vertex};
    qsort(order, (size_t)graph->vertices, sizeof *order, by_descending_degree);

    for (int64_t at = 0; at < graph->edges; at++)
        count_edge(backward, forward->neighbours[at]);
    end_counting(graph, backward);
    for (int64_t place = 0; place < graph->vertices; place++) {
        const int32_t from = order[place].vertex;
        for (int64_t at = forward->starts[from]; at < forward->starts[from + 1]; at++)
            append_edge(backward, forward->neighbours[at], from);
    }
    free(order);
    return YK_OK;
}

static yk_status index_words(bfs_graph *graph)
{
    graph->word_starts = calloc((size_t)graph->words + 1, sizeof *graph->word_starts);
    graph->has_parent = calloc((size_t)graph->words, sizeof *graph->has_parent);
    if (graph->word_starts == NULL || graph->has_parent == NULL)
        return fail_memory(graph);
    for (int64_t word = 0; word <= graph->words; word++)
        graph->word_starts[word] = graph->backward.starts[word * BFS_WORD];
    for (int64_t vertex = 0; vertex < graph->vertices; vertex++)
        if (bfs_degree(&graph->backward, vertex) > 0)
            graph->has_parent[vertex / BFS_WORD] |= 1U << vertex % BFS_WORD;
    return YK_OK;
}

/* ---- Kronecker graphs ---- */

/* SplitMix64. */
static uint64_t next_random(uint64_t *state)
{
    uint64_t bits = *state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31);
}

/* Each bit of the two ends picks a quarter of the adjacency matrix, with the probabilities 0.57,
 * 0.19, 0.19 and 0.05. An end may be past the last vertex, unless their number is a power of two.
 */
static edge draw_edge(int64_t vertices, uint64_t *state)
{
    const int a = 57 * 65536 / 100, ab = 76 * 65536 / 100, abc = 95 * 65536 / 100;
    edge drawn = {0, 0};
    uint64_t bits = 0;
    for (int bit = 0; INT64_C(1) << bit < vertices; bit++) {
        bits = bit % 4 == 0 ? next_random(state) : bits >> 16;
        const int draw = (uint16_t)bits;
        drawn.from |= (draw >= ab) << bit;
        drawn.to |= ((draw >= a) ^ (draw >= ab) ^ (draw >= abc)) << bit;
    }
    return drawn;
}

/* The vertices are then shuffled, since the first ones get most edges. Returns how many edges are
 * not self-loops. */
static int64_t draw_edges(int64_t vertices, int32_t *shuffled, edge *edges)
{
    uint64_t state = 0;
    for (int32_t vertex = 0; vertex < vertices; vertex++) {
        const uint64_t other = next_random(&state) % ((uint64_t)vertex + 1);
        shuffled[vertex] = shuffled[other];
        shuffled[other] = vertex;
    }
    int64_t count = 0;
    for (int64_t left = BFS_EDGE_FACTOR * vertices; left > 0;) {
        const edge drawn = draw_edge(vertices, &state);
        if (drawn.from >= vertices || drawn.to >= vertices)
            continue;
        left--;
        if (drawn.from != drawn.to)
            edges[count++] = drawn;
    }
    for (int64_t at = 0; at < count; at++)
        edges[at] = (edge){shuffled[edges[at].from], shuffled[edges[at].to]};
    return count;
}

static yk_status list_both_ways(bfs_graph *graph, const edge *edges, int64_t count)
{
    const bfs_lists *lists = &graph->forward;
    graph->edges = 2 * count;
    if (!allocate_lists(graph, &graph->forward))
        return fail_memory(graph);
    for (int64_t at = 0; at < count; at++) {
        count_edge(lists, edges[at].from);
        count_edge(lists, edges[at].to);
    }
    end_counting(graph, lists);
    for (int64_t at = 0; at < count; at++) {
        append_edge(lists, edges[at].from, edges[at].to);
        append_edge(lists, edges[at].to, edges[at].from);
    }
    return YK_OK;
}

yk_status bfs_graph_kronecker(bfs_graph *graph, int64_t vertices)
{
    YK_TRY(start_graph(graph, vertices, vertices * 2 * BFS_EDGE_FACTOR));
    int32_t *shuffled = calloc((size_t)vertices, sizeof *shuffled);
    edge *edges = calloc((size_t)vertices * BFS_EDGE_FACTOR, sizeof *edges);
    const yk_status status =
        shuffled != NULL && edges != NULL
            ? list_both_ways(graph, edges, draw_edges(vertices, shuffled, edges))
            : fail_memory(graph);
    free(shuffled);
    free(edges);
    YK_TRY(status);
    YK_TRY(transpose(graph));
    free_lists(&graph->forward);
    graph->forward = graph->backward;
    return index_words(graph);
}

/* ---- Files ---- */

/* A self-loop leads nowhere new. */
static void drop_self_loops(io_matrix *matrix)
{
    int64_t kept = 0;
    for (int64_t at = 0; at < matrix->count; at++)
        if (matrix->entries[at].row != matrix->entries[at].column)
            matrix->entries[kept++] = matrix->entries[at];
    matrix->count = kept;
}

static void note_a_zero(const io_source *source, const io_matrix *matrix)
{
    for (int64_t at = 0; at < matrix->count; at++)
        if (matrix->entries[at].value == 0) {
            io_note(source, matrix->entries[at].line,
                    "an entry that is zero counts as an edge; delete it if it is none");
            return;
        }
}

static yk_status list_entries(bfs_graph *graph, const io_source *source, io_matrix *matrix)
{
    const bfs_lists *lists = &graph->forward;
    YK_TRY(io_matrix_require_square(source, matrix));
    if (matrix->rows > BFS_MAX_VERTICES)
        return io_fail(source, matrix->size_line, "a graph may have %d vertices at most",
                       BFS_MAX_VERTICES);
    drop_self_loops(matrix);
    note_a_zero(source, matrix);
    YK_TRY(start_graph(graph, matrix->rows, matrix->count));
    graph->edges = matrix->count;
    if (!allocate_lists(graph, &graph->forward))
        return fail_memory(graph);
    for (int64_t at = 0; at < matrix->count; at++)
        count_edge(lists, matrix->entries[at].row);
    end_counting(graph, lists);
    for (int64_t at = 0; at < matrix->count; at++)
        append_edge(lists, matrix->entries[at].row, matrix->entries[at].column);
    return YK_OK;
}

yk_status bfs_graph_read(bfs_graph *graph, const io_source *source)
{
    io_matrix matrix = {0};
    YK_TRY(io_read_matrix_market_graph(source, &matrix));
    const yk_status status = list_entries(graph, source, &matrix);
    free(matrix.entries);
    YK_TRY(status);
    YK_TRY(transpose(graph));
    return index_words(graph);
}

void bfs_graph_free(bfs_graph *graph)
{
    if (graph->forward.starts != graph->backward.starts || graph->forward.starts == NULL)
        free_lists(&graph->forward);
    free_lists(&graph->backward);
    free(graph->word_starts);
    free(graph->has_parent);
}

/* ---- The reference ---- */

yk_status bfs_serial_search(const bfs_graph *graph, int64_t source, int32_t *level)
{
    const bfs_lists *lists = &graph->forward;
    int32_t *queue = calloc((size_t)graph->vertices, sizeof *queue);
    if (queue == NULL)
        return fail_memory(graph);
    for (int64_t vertex = 0; vertex < graph->vertices; vertex++)
        level[vertex] = BFS_UNREACHED;
    level[source] = 0;
    queue[0] = (int32_t)source;
    for (int64_t head = 0, tail = 1; head < tail; head++) {
        const int32_t from = queue[head];
        for (int64_t at = lists->starts[from]; at < lists->starts[from + 1]; at++) {
            const int32_t to = lists->neighbours[at];
            if (level[to] == BFS_UNREACHED) {
                level[to] = level[from] + 1;
                queue[tail++] = to;
            }
        }
    }
    free(queue);
    return YK_OK;
}
