#include "irregular/bfs_search.h"

#include "common.h"

/* ---- The kernels. A bitmap has 32 vertices in a word, and -1 is the level of none. ---- */

_Static_assert(BFS_WORD == 32 && BFS_UNREACHED == -1, "the bodies spell these out");

/* clang-format off */
YK_SHARED(bitmaps,
    static inline uint32_t bit_of(int64_t vertex)
    {
        return 1U << (vertex & 31);
    }
    static inline bool has_bit(uint32_t word, uint32_t vertex)
    {
        return (word >> (vertex & 31)) & 1;
    }
    static inline uint32_t count_bits(uint32_t word)
    {
        word -= (word >> 1) & 0x55555555U;
        word = (word & 0x33333333U) + ((word >> 2) & 0x33333333U);
        return (((word + (word >> 4)) & 0x0F0F0F0FU) * 0x01010101U) >> 24;
    }
)
/* clang-format on */

/* A step touches little of its arrays' boxes: a few cache lines for a vertex in the queue, and
 * about one for each vertex of a word. */
static void queue_cost(const yk_launch *launch, yk_cost *cost)
{
    cost->bytes = 4 * 64 * (double)yk_box_volume(&launch->range);
}

static void word_cost(const yk_launch *launch, yk_cost *cost)
{
    cost->bytes = BFS_WORD * 64 * (double)yk_box_volume(&launch->range);
}

YK_KERNEL_WITH(bfs_start, (word),
               ((value, int64_t, source), (out, int32_t, level), (out, uint32_t, visited),
                (out, uint32_t, visited_before)),
               ((uses, bitmaps)), {
                   for (int bit = 0; bit < 32; bit++)
                       YK_AT(level, 32 * word + bit) = -1;
                   if (word == source >> 5)
                       YK_AT(level, source) = 0;
                   YK_AT(visited, word) = word == source >> 5 ? bit_of(source) : 0;
                   YK_AT(visited_before, word) = 0;
               })

/* Of the edges that lead to a new vertex, the first to add to its level claims it; bfs_visit then
 * sets the level right. Adding 0 only reads, which is cheaper. Slots in the queue are taken for 32
 * edges at a time. */
YK_KERNEL_WITH(bfs_top_down, (i),
               ((in, int32_t, queue), (in, int64_t, starts), (in, int32_t, children),
                (in, uint32_t, visited), (fetch_add, int32_t, level), (fetch_add, int64_t, found),
                (out, int32_t, next_queue)),
               ((uses, bitmaps), (cost, queue_cost)), {
                   const int32_t v = YK_AT(queue, i);
                   const int64_t end = YK_AT(starts, v + 1);
                   for (int64_t first = YK_AT(starts, v); first < end; first += 32) {
                       uint32_t claimed = 0;
                       for (int bit = 0; bit < 32 && first + bit < end; bit++) {
                           const uint32_t w = YK_AT(children, first + bit);
                           if (!has_bit(YK_AT(visited, w >> 5), w) &&
                               YK_FETCH_ADD(level, (w), 0) == -1 &&
                               YK_FETCH_ADD(level, (w), 1) == -1)
                               claimed |= bit_of(bit);
                       }
                       int64_t slot = claimed ? YK_FETCH_ADD(found, (0), count_bits(claimed)) : 0;
                       for (; claimed != 0; claimed &= claimed - 1, slot++)
                           YK_AT(next_queue, slot) =
                               YK_AT(children, first + __builtin_ctz(claimed));
                   }
               })

/* The queue has each vertex once, so adding its bit sets it. */
YK_KERNEL_WITH(bfs_visit, (i),
               ((in, int32_t, queue), (value, int32_t, depth), (out, int32_t, level),
                (atomic_add, uint32_t, visited)),
               ((uses, bitmaps), (cost, queue_cost)), {
                   const int32_t w = YK_AT(queue, i);
                   YK_AT(level, w) = depth;
                   YK_ATOMIC_ADD(visited, (w >> 5), bit_of(w));
               })

YK_KERNEL_WITH(bfs_count_edges, (i),
               ((in, int32_t, queue), (in, int64_t, starts), (sum, int64_t, edges)),
               ((cost, queue_cost)),
               { edges += YK_AT(starts, YK_AT(queue, i) + 1) - YK_AT(starts, YK_AT(queue, i)); })

/* A visited parent of a vertex that is not visited can only be in the frontier. */
YK_KERNEL_WITH(bfs_bottom_up, (word),
               ((in, int64_t, starts), (in, int32_t, parents), (in, uint32_t, has_parent),
                (in, uint32_t, visited_before), (value, int32_t, depth), (inout, int32_t, level),
                (out, uint32_t, visited), (sum, int64_t, found)),
               ((uses, bitmaps), (cost, word_cost)), {
                   uint32_t reached = 0;
                   uint32_t left = YK_AT(has_parent, word) & ~YK_AT(visited_before, word);
                   for (; left != 0; left &= left - 1) {
                       const int64_t w = 32 * word + __builtin_ctz(left),
                                     end = YK_AT(starts, w + 1);
                       for (int64_t edge = YK_AT(starts, w); edge < end; edge++) {
                           const uint32_t v = YK_AT(parents, edge);
                           if (has_bit(YK_AT(visited_before, v >> 5), v)) {
                               YK_AT(level, w) = depth;
                               reached |= left & -left;
                               break;
                           }
                       }
                   }
                   YK_AT(visited, word) = YK_AT(visited_before, word) | reached;
                   found += count_bits(reached);
               })

YK_KERNEL_WITH(bfs_enqueue, (word),
               ((in, uint32_t, visited), (in, uint32_t, visited_before),
                (fetch_add, int64_t, found), (out, int32_t, queue)),
               ((uses, bitmaps)), {
                   uint32_t left = YK_AT(visited, word) & ~YK_AT(visited_before, word);
                   int64_t slot = left ? YK_FETCH_ADD(found, (0), count_bits(left)) : 0;
                   for (; left != 0; left &= left - 1, slot++)
                       YK_AT(queue, slot) = (int32_t)(32 * word + __builtin_ctz(left));
               })

static const yk_kernel *kernel_at(int index)
{
    static const yk_kernel *const kernels[] = {
        &bfs_start,     &bfs_top_down, &bfs_visit, &bfs_count_edges,
        &bfs_bottom_up, &bfs_enqueue,  NULL};
    return kernels[index];
}

/* ---- The arrays ---- */

static yk_status wrap_lists(const bfs_search *s, const bfs_lists *lists, yk_array **starts,
                            yk_array **neighbours)
{
    YK_TRY(app_array_wrap_input(s->runtime, starts, "starts", lists->starts, YK_I64,
                                YK_SHAPE(s->graph->words * BFS_WORD + 1)));
    return app_array_wrap_input(s->runtime, neighbours, "neighbours", lists->neighbours, YK_I32,
                                YK_SHAPE(s->graph->edges + 1));
}

static yk_status wrap_graph(bfs_search *s)
{
    const bfs_graph *graph = s->graph;
    YK_TRY(wrap_lists(s, &graph->backward, &s->backward_starts, &s->parents));
    s->forward_starts = s->backward_starts;
    s->children = s->parents;
    if (graph->forward.starts != graph->backward.starts)
        YK_TRY(wrap_lists(s, &graph->forward, &s->forward_starts, &s->children));
    YK_TRY(app_array_wrap_input(s->runtime, &s->word_starts, "word starts", graph->word_starts,
                                YK_I64, YK_SHAPE(graph->words + 1)));
    return app_array_wrap_input(s->runtime, &s->has_parent, "has parent", graph->has_parent, YK_U32,
                                YK_SHAPE(graph->words));
}

yk_status bfs_search_set_up(bfs_search *s, yk_runtime *runtime)
{
    const yk_shape words = YK_SHAPE(s->graph->words);
    const yk_shape vertices = YK_SHAPE(s->graph->words * BFS_WORD);
    s->runtime = runtime;
    YK_TRY(wrap_graph(s));
    YK_TRY(app_array_create(runtime, &s->level, "level", YK_I32, vertices));
    YK_TRY(app_array_create(runtime, &s->visited, "bitmap 1", YK_U32, words));
    YK_TRY(app_array_create(runtime, &s->visited_before, "bitmap 2", YK_U32, words));
    YK_TRY(app_array_create(runtime, &s->queue, "queue 1", YK_I32, vertices));
    YK_TRY(app_array_create(runtime, &s->next_queue, "queue 2", YK_I32, vertices));
    YK_TRY(yk_scalar_create(runtime, &s->found, YK_I64));
    YK_TRY(yk_scalar_create(runtime, &s->found_edges, YK_I64));
    return app_prepare_kernels(runtime, kernel_at);
}

/* ---- The steps ---- */

static void swap(yk_array **a, yk_array **b)
{
    yk_array *kept = *a;
    *a = *b;
    *b = kept;
}

static yk_arg by_words(yk_array *vertices)
{
    return YK_MAP(vertices, yk_tiles(0, BFS_WORD));
}

static yk_status get_count(yk_array *scalar, const int64_t *known, int64_t *count)
{
    YK_TRY(yk_scalar_get(scalar, count));
    if (known != NULL)
        *count = *known;
    return YK_OK;
}

/* Turns the difference of the two bitmaps into the queue. */
static yk_status enqueue_frontier(const bfs_search *s)
{
    const int64_t none = 0;
    YK_TRY(yk_scalar_set(s->found, &none));
    return YK_FOR(s->runtime, &bfs_enqueue, YK_BOX({0, s->graph->words}), yk_own(s->visited),
                  yk_own(s->visited_before), yk_all(s->found),
                  yk_distinct(yk_tile(s->queue, YK_BOX({0, s->progress.frontier.vertices}))));
}

static yk_status step_top_down(bfs_search *s, const bfs_frontier *known, bfs_frontier *found)
{
    const bfs_progress *progress = &s->progress;
    const int64_t none = 0;
    if (progress->depth == 0 || progress->bottom_up)
        YK_TRY(enqueue_frontier(s));
    YK_TRY(yk_scalar_set(s->found, &none));
    YK_TRY(YK_FOR(s->runtime, &bfs_top_down, YK_BOX({0, progress->frontier.vertices}),
                  yk_own(s->queue), yk_all(s->forward_starts), yk_all(s->children),
                  yk_all(s->visited), yk_all(s->level), yk_all(s->found),
                  yk_distinct(yk_all(s->next_queue))));
    YK_TRY(get_count(s->found, known ? &known->vertices : NULL, &found->vertices));
    swap(&s->queue, &s->next_queue);
    const yk_box queued = YK_BOX({0, found->vertices});
    YK_TRY(YK_FOR(s->runtime, &bfs_visit, queued, yk_own(s->queue), yk_int(progress->depth + 1),
                  yk_distinct(yk_all(s->level)), yk_all(s->visited)));
    if (found->vertices <= progress->frontier.vertices)
        return YK_OK;
    YK_TRY(YK_FOR(s->runtime, &bfs_count_edges, queued, yk_own(s->queue), yk_all(s->forward_starts),
                  yk_all(s->found_edges)));
    return get_count(s->found_edges, known ? &known->edges : NULL, &found->edges);
}

static yk_status step_bottom_up(bfs_search *s, const bfs_frontier *known, bfs_frontier *found)
{
    swap(&s->visited, &s->visited_before);
    YK_TRY(YK_FOR(s->runtime, &bfs_bottom_up, YK_BOX({0, s->graph->words}),
                  YK_MAP(s->backward_starts, yk_affine(0, BFS_WORD, 0, BFS_WORD, 1)),
                  yk_csr_rows(s->parents, s->word_starts), yk_own(s->has_parent),
                  yk_all(s->visited_before), yk_int(s->progress.depth + 1), by_words(s->level),
                  yk_own(s->visited), yk_all(s->found)));
    return get_count(s->found, known ? &known->vertices : NULL, &found->vertices);
}

yk_status bfs_search_from(bfs_search *s, int64_t source)
{
    s->progress = bfs_progress_at_source(s->graph, source);
    YK_TRY(YK_FOR(s->runtime, &bfs_start, YK_BOX({0, s->graph->words}), yk_int(source),
                  by_words(s->level), yk_own(s->visited), yk_own(s->visited_before)));
    for (;;) {
        const bfs_frontier *known =
            s->known_frontiers != NULL ? &s->known_frontiers[s->progress.depth + 1] : NULL;
        const bool bottom_up = bfs_prefers_bottom_up(s->graph, &s->progress);
        bfs_frontier found = {0, 0};
        YK_TRY(bottom_up ? step_bottom_up(s, known, &found) : step_top_down(s, known, &found));
        if (!bfs_advance(&s->progress, bottom_up, found))
            return YK_OK;
    }
}
