// The `bfs` app's search on every core, beside the same search under OpenMP.
#include "bfs_openmp.hpp"
#include "command.hpp"
#include "measure.hpp"
#include "on_yoke.hpp"
#include "peers/team.hpp"
#include "sides.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <stdexcept>

using namespace bench;

namespace
{

constexpr double target = 0.9;
constexpr size_t source_count = 16;
constexpr int untimed_rounds = 2;

class Problem
{
  public:
    explicit Problem(int64_t vertices) : expected_(vertices)
    {
        check(bfs_graph_kronecker(&graph_, vertices));
        // The vertices are shuffled, so these are as good as random ones.
        for (int64_t vertex = 0; sources_.size() < source_count; vertex++)
            if (bfs_degree(&graph_.forward, vertex) > 0)
                sources_.push_back(vertex);
        check(bfs_serial_search(&graph_, sources_.back(), expected_.data()));
    }

    ~Problem()
    {
        bfs_graph_free(&graph_);
    }

    Problem(const Problem &) = delete;
    Problem &operator=(const Problem &) = delete;

    const bfs_graph &graph() const
    {
        return graph_;
    }

    double seconds_per_search(const std::function<void(int64_t)> &search_from) const
    {
        return seconds_for([&] { std::for_each(sources_.begin(), sources_.end(), search_from); }) /
               source_count;
    }

    void check_last_search(const int32_t *level) const
    {
        if (!std::equal(expected_.begin(), expected_.end(), level))
            throw std::runtime_error("a search's levels differ from the serial ones");
    }

  private:
    bfs_graph graph_{};
    std::vector<int64_t> sources_;
    std::vector<int32_t> expected_;
};

double sample_yoke(const Problem &problem, bfs_search &search)
{
    const double seconds = problem.seconds_per_search(
        [&](int64_t source) { check(bfs_search_from(&search, source)); });
    yk_view view;
    check(yk_array_acquire(search.level, nullptr, YK_IN, &view));
    problem.check_last_search(&YK_VIEW_AT(int32_t, view, 0));
    check(yk_array_release(search.level, &view));
    return seconds;
}

double sample_openmp(const Problem &problem, OpenmpSearch &search, bool dynamic)
{
    const Team team;
    const double seconds =
        problem.seconds_per_search([&](int64_t source) { search.search_from(source, dynamic); });
    problem.check_last_search(search.levels());
    return seconds;
}

void race(int64_t vertices, int pairs)
{
    const Problem problem(vertices);
    const Runtime runtime = start_yoke("cpu");
    if (yk_device_count(runtime.get()) != Team::size())
        throw std::runtime_error("Yoke and OpenMP see different numbers of cores");
    bfs_search search{};
    search.graph = &problem.graph();
    check(bfs_search_set_up(&search, runtime.get()));
    OpenmpSearch peer = [&] {
        const Team team;
        return OpenmpSearch(problem.graph());
    }();

    Sides sides = {{"OpenMP", "static", [&] { return sample_openmp(problem, peer, false); }},
                   {"Yoke", "", [&] { return sample_yoke(problem, search); }},
                   {"OpenMP", "dynamic", [&] { return sample_openmp(problem, peer, true); }}};
    take_turns(sides, untimed_rounds);
    for (Side &side : sides)
        side.figures.clear();
    take_turns(sides, pairs);

    std::printf("\n%" PRId64 " vertices\n", vertices);
    for (const Side &side : sides)
        std::printf("  %-18s %8.3f ms\n", side.name().c_str(), 1e3 * side.typical());
    const std::vector<double> speeds = ratios(best(sides, "OpenMP"), best(sides, "Yoke"));
    std::printf("  Yoke's speed over OpenMP's best: %s\n", describe_ratios(speeds, target).c_str());
}

void compare(const Command &command)
{
    std::printf("Searches of a Kronecker graph from %zu sources, on %d cores: the medians of %d\n"
                "rounds, with a 95%% interval. Each sample's last search equals a serial one.\n",
                source_count, Team::size(), command.pairs);
    if (command.has("usual"))
        race(BFS_DEFAULT_VERTICES, command.pairs);
    if (command.has("tenfold"))
        race(10 * BFS_DEFAULT_VERTICES, command.pairs);
}

} // namespace

int main(int argc, char **argv)
{
    return run_command(argc, argv, {21, {"usual", "tenfold"}}, compare);
}
