// The search of the `bfs` app under OpenMP, on the same graph and with the same choice of
// directions.
#pragma once

#include "irregular/bfs_search.h"
#include "peers/field.hpp"

namespace bench
{

class OpenmpSearch
{
  public:
    // Call both while a Team exists.
    explicit OpenmpSearch(const bfs_graph &graph);
    // The loops' schedule is static, or else dynamic.
    void search_from(int64_t source, bool dynamic);

    const int32_t *levels() const
    {
        return level_.data();
    }

  private:
    bfs_frontier step_top_down(int64_t frontier, int32_t depth);
    bfs_frontier step_bottom_up(int32_t depth);
    void queue_from_bitmaps();
    void bitmap_from_levels();

    const bfs_graph &graph_;
    Field<int32_t> level_, queue_, next_queue_;
    Field<uint32_t> visited_, visited_before_;
};

} // namespace bench
