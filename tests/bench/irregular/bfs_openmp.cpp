// It uses what OpenMP and the compiler offer and a Yoke body lacks: compare-and-swap, the
// processor's bit counts, and a buffer for each thread in front of the queue.
#include "bfs_openmp.hpp"

#include <omp.h>

#include <algorithm>
#include <array>

namespace bench
{

namespace
{

class QueueBuffer
{
  public:
    QueueBuffer(int32_t *queue, int64_t &length) : queue_(queue), length_(length)
    {
    }

    void push(int32_t vertex)
    {
        vertices_[count_++] = vertex;
        if (count_ == vertices_.size())
            flush();
    }

    void flush()
    {
        const int64_t slot = __atomic_fetch_add(&length_, int64_t(count_), __ATOMIC_RELAXED);
        std::copy_n(vertices_.begin(), count_, queue_ + slot);
        count_ = 0;
    }

  private:
    int32_t *queue_;
    int64_t &length_;
    size_t count_ = 0;
    std::array<int32_t, 2048> vertices_;
};

bool claim(int32_t &level, int32_t depth)
{
    int32_t unreached = BFS_UNREACHED;
    return __atomic_load_n(&level, __ATOMIC_RELAXED) == unreached &&
           __atomic_compare_exchange_n(&level, &unreached, depth, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
}

void choose_schedule(bool dynamic)
{
    omp_set_schedule(dynamic ? omp_sched_dynamic : omp_sched_static, dynamic ? 64 : 0);
}

int zero(int64_t /* index */)
{
    return 0;
}

} // namespace

OpenmpSearch::OpenmpSearch(const bfs_graph &graph)
    : graph_(graph), level_(graph.words * BFS_WORD, 0, zero),
      queue_(graph.words * BFS_WORD, 1, zero), next_queue_(graph.words * BFS_WORD, 2, zero),
      visited_(graph.words, 3, zero), visited_before_(graph.words, 4, zero)
{
}

bfs_frontier OpenmpSearch::step_top_down(int64_t frontier, int32_t depth)
{
    const int64_t *starts = graph_.forward.starts;
    const int32_t *children = graph_.forward.neighbours, *queue = queue_.data();
    int32_t *level = level_.data(), *next = next_queue_.data();
    int64_t found = 0, edges = 0;
#pragma omp parallel
    {
        QueueBuffer buffer(next, found);
#pragma omp for schedule(runtime) nowait
        for (int64_t i = 0; i < frontier; i++)
            for (int64_t edge = starts[queue[i]], end = starts[queue[i] + 1]; edge < end; edge++)
                if (claim(level[children[edge]], depth))
                    buffer.push(children[edge]);
        buffer.flush();
        // In a loop of their own, the cache misses on the degrees overlap.
#pragma omp barrier
#pragma omp for reduction(+ : edges) nowait
        for (int64_t i = 0; i < (found > frontier ? found : 0); i++)
            edges += starts[next[i] + 1] - starts[next[i]];
    }
    std::swap(queue_, next_queue_);
    return {found, edges};
}

bfs_frontier OpenmpSearch::step_bottom_up(int32_t depth)
{
    std::swap(visited_, visited_before_);
    const int64_t *starts = graph_.backward.starts;
    const int32_t *parents = graph_.backward.neighbours;
    const uint32_t *before = visited_before_.data(), *has_parent = graph_.has_parent;
    uint32_t *visited = visited_.data();
    int32_t *level = level_.data();
    int64_t found = 0;
#pragma omp parallel for schedule(runtime) reduction(+ : found)
    for (int64_t word = 0; word < graph_.words; word++) {
        uint32_t reached = 0;
        for (uint32_t left = has_parent[word] & ~before[word]; left != 0; left &= left - 1) {
            const int64_t w = BFS_WORD * word + __builtin_ctz(left);
            for (int64_t edge = starts[w], end = starts[w + 1]; edge < end; edge++) {
                const uint32_t v = parents[edge];
                if (before[v / BFS_WORD] >> v % BFS_WORD & 1) {
                    level[w] = depth;
                    reached |= left & -left;
                    break;
                }
            }
        }
        visited[word] = before[word] | reached;
        found += __builtin_popcount(reached);
    }
    return {found, 0};
}

void OpenmpSearch::queue_from_bitmaps()
{
    const uint32_t *visited = visited_.data(), *before = visited_before_.data();
    int64_t found = 0;
#pragma omp parallel
    {
        QueueBuffer buffer(queue_.data(), found);
#pragma omp for nowait
        for (int64_t word = 0; word < graph_.words; word++)
            for (uint32_t left = visited[word] & ~before[word]; left; left &= left - 1)
                buffer.push(static_cast<int32_t>(BFS_WORD * word + __builtin_ctz(left)));
        buffer.flush();
    }
}

void OpenmpSearch::bitmap_from_levels()
{
    const int32_t *level = level_.data();
    uint32_t *visited = visited_.data();
#pragma omp parallel for
    for (int64_t word = 0; word < graph_.words; word++) {
        uint32_t bits = 0;
#pragma omp simd reduction(| : bits)
        for (int bit = 0; bit < BFS_WORD; bit++)
            bits |= static_cast<uint32_t>(level[BFS_WORD * word + bit] != BFS_UNREACHED) << bit;
        visited[word] = bits;
    }
}

void OpenmpSearch::search_from(int64_t source, bool dynamic)
{
    choose_schedule(dynamic);
    int32_t *level = level_.data();
    const int64_t vertices = graph_.words * BFS_WORD;
#pragma omp parallel for
    for (int64_t vertex = 0; vertex < vertices; vertex++)
        level[vertex] = BFS_UNREACHED;
    level[source] = 0;
    *queue_.data() = static_cast<int32_t>(source);

    bfs_progress progress = bfs_progress_at_source(&graph_, source);
    for (bool goes_on = true; goes_on;) {
        const bool bottom_up = bfs_prefers_bottom_up(&graph_, &progress);
        const auto depth = static_cast<int32_t>(progress.depth + 1);
        if (bottom_up != progress.bottom_up)
            bottom_up ? bitmap_from_levels() : queue_from_bitmaps();
        goes_on = bfs_advance(&progress, bottom_up,
                              bottom_up ? step_bottom_up(depth)
                                        : step_top_down(progress.frontier.vertices, depth));
    }
}

} // namespace bench
