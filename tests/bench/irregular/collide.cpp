// The `collide` app's query on every core, beside OpenMP tasks with the same cut-off.
#include "collide_openmp.hpp"
#include "command.hpp"
#include "irregular/collide_query.h"
#include "measure.hpp"
#include "on_yoke.hpp"
#include "peers/team.hpp"
#include "sides.hpp"

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

using namespace bench;

namespace
{

constexpr double target = 0.9;
constexpr int queries = 10, untimed_rounds = 2;

struct Torus : collide_mesh {
    explicit Torus(int which) : collide_mesh{}
    {
        check(collide_mesh_torus(this, COLLIDE_DEFAULT_TRIANGLES, which));
    }

    ~Torus()
    {
        collide_mesh_free(this);
    }

    Torus(const Torus &) = delete;
    Torus &operator=(const Torus &) = delete;
};

struct Pairs : collide_pairs {
    Pairs() : collide_pairs{}
    {
    }

    ~Pairs()
    {
        std::free(items);
    }

    Pairs(const Pairs &) = delete;
    Pairs &operator=(const Pairs &) = delete;
};

double seconds_per_query(const std::function<void()> &query)
{
    return seconds_for([&] {
               for (int done = 0; done < queries; done++)
                   query();
           }) /
           queries;
}

double sample_yoke(collide_query &query, Pairs &expected)
{
    const double seconds = seconds_per_query([&] {
        check(collide_query_run(&query));
        check(yk_wait(query.runtime));
    });
    Pairs found;
    check(collide_query_list(&query, &found));
    check(collide_pairs_compare(&found, &expected));
    return seconds;
}

double sample_openmp(const collide_query &query, std::vector<ThreadPairs> &lists, Pairs &expected)
{
    const Team team;
    const double seconds = seconds_per_query(
        [&] { openmp_collide(*query.meshes[0], *query.meshes[1], query.cutoff, lists); });
    Pairs found;
    for (const ThreadPairs &list : lists)
        for (const collide_pair pair : list.pairs)
            check(collide_pairs_add(&found, pair));
    check(collide_pairs_compare(&found, &expected));
    return seconds;
}

void compare(const Command &command)
{
    const Torus first(0), second(1);
    Pairs expected;
    check(collide_all_pairs(&first, &second, &expected));
    const Runtime runtime = start_yoke("cpu");
    if (yk_device_count(runtime.get()) != Team::size())
        throw std::runtime_error("Yoke and OpenMP see different numbers of cores");
    collide_query query{};
    query.meshes[0] = &first;
    query.meshes[1] = &second;
    query.cutoff = COLLIDE_DEFAULT_CUTOFF;
    check(collide_query_set_up(&query, runtime.get()));
    std::vector<ThreadPairs> lists(Team::size());

    Sides sides = {{"OpenMP", "", [&] { return sample_openmp(query, lists, expected); }},
                   {"Yoke", "", [&] { return sample_yoke(query, expected); }}};
    take_turns(sides, untimed_rounds);
    for (Side &side : sides)
        side.figures.clear();
    take_turns(sides, command.pairs);

    std::printf(
        "Two meshes of %d triangles, with a cut-off of %d, on %d cores: the medians of %d\n"
        "rounds, with a 95%% interval. Each sample's pairs equal those of a test of all.\n\n",
        COLLIDE_DEFAULT_TRIANGLES, COLLIDE_DEFAULT_CUTOFF, Team::size(), command.pairs);
    for (const Side &side : sides)
        std::printf("  %-8s %8.3f ms\n", side.name().c_str(), 1e3 * side.typical());
    const std::vector<double> speeds = ratios(best(sides, "OpenMP"), best(sides, "Yoke"));
    std::printf("  Yoke's speed over OpenMP's: %s\n", describe_ratios(speeds, target).c_str());
}

} // namespace

int main(int argc, char **argv)
{
    return run_command(argc, argv, {41, {}}, compare);
}
