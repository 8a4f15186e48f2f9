// A recursive merge sort with parallel merges, on nested host tasks, beside the same recursion on
// OpenMP tasks. Both sides call the same serial steps below the same cut-off.
#include "command.hpp"
#include "measure.hpp"
#include "merge_sort_openmp.hpp"
#include "on_yoke.hpp"
#include "peers/team.hpp"
#include "sides.hpp"

#include <algorithm>
#include <cstdio>
#include <random>
#include <stdexcept>

using namespace bench;

namespace
{

constexpr double target = 0.9;
constexpr int64_t count = 1 << 22;

struct Sorting {
    yk_runtime *runtime;
    yk_array *arrays[2]; // the keys, and the spare
    int64_t cut_off;
};

yk_arg part(const Sorting &sorting, int64_t array, int64_t begin, int64_t end)
{
    return yk_tile(sorting.arrays[array], YK_BOX({begin, end}));
}

// Takes so many keys off the front of a view.
yk_arg take(const Sorting &sorting, int64_t array, yk_view &view, int64_t keys)
{
    const int64_t begin = view.box.axis[0].begin;
    view.box.axis[0].begin += keys;
    return part(sorting, array, begin, begin + keys);
}

uint32_t *first_of(const yk_view &view)
{
    return static_cast<uint32_t *>(view.data) + view.offset + view.box.axis[0].begin;
}

int64_t length_of(const yk_view &view)
{
    return view.box.axis[0].end - view.box.axis[0].begin;
}

// The views are two sorted runs, their place in the other array, and that array's number. A child
// takes the first half of what is left, until the rest is short.
yk_status merge(const yk_view *views, void *context)
{
    const Sorting &sorting = *static_cast<const Sorting *>(context);
    const int64_t to = *static_cast<const int64_t *>(views[3].data), from = 1 - to;
    yk_view one = views[0], other = views[1], merged = views[2];
    while (length_of(merged) > sorting.cut_off) {
        const MergeCut cut =
            cut_merge(first_of(one), length_of(one), first_of(other), length_of(other));
        YK_TRY(YK_CALL(sorting.runtime, merge, context, yk_in(take(sorting, from, one, cut.one)),
                       yk_in(take(sorting, from, other, cut.other)),
                       yk_out(take(sorting, to, merged, cut.one + cut.other)), yk_int(to)));
    }
    merge_serially(first_of(one), length_of(one), first_of(other), length_of(other),
                   first_of(merged));
    return YK_OK;
}

// The views are the keys, as much of the spare, and the number of the array to sort them into. The
// merge follows the two sorts by its boxes, so nothing waits.
yk_status sort(const yk_view *views, void *context)
{
    const Sorting &sorting = *static_cast<const Sorting *>(context);
    const int64_t to = *static_cast<const int64_t *>(views[2].data), from = 1 - to;
    const auto [begin, end] = views[0].box.axis[0];
    if (end - begin <= sorting.cut_off) {
        sort_serially(first_of(views[0]), first_of(views[1]), end - begin, to == 1);
        return YK_OK;
    }
    const int64_t middle = begin + (end - begin) / 2;
    for (const yk_span half : {yk_span{begin, middle}, yk_span{middle, end}})
        YK_TRY(YK_CALL(sorting.runtime, sort, context,
                       yk_inout(part(sorting, 0, half.begin, half.end)),
                       yk_out(part(sorting, 1, half.begin, half.end)), yk_int(from)));
    return YK_CALL(sorting.runtime, merge, context, yk_in(part(sorting, from, begin, middle)),
                   yk_in(part(sorting, from, middle, end)), yk_out(part(sorting, to, begin, end)),
                   yk_int(to));
}

// Every side works on the same memory.
struct Problem {
    std::vector<uint32_t> unsorted = std::vector<uint32_t>(count), sorted, keys = unsorted,
                          spare = unsorted;

    Problem()
    {
        std::generate(unsorted.begin(), unsorted.end(), std::mt19937(count)); // NOLINT(cert-*)
        sorted = unsorted;
        std::sort(sorted.begin(), sorted.end());
    }

    double sample(const std::function<void()> &run)
    {
        std::copy(unsorted.begin(), unsorted.end(), keys.begin());
        const double seconds = seconds_for(run);
        if (keys != sorted)
            throw std::runtime_error("the keys are not sorted");
        return seconds;
    }
};

void race(Problem &problem, Sorting sorting, int pairs)
{
    const auto on_yoke = [&] {
        return problem.sample([&] {
            check(YK_CALL(sorting.runtime, sort, &sorting, yk_inout(yk_all(sorting.arrays[0])),
                          yk_out(yk_all(sorting.arrays[1])), yk_int(0)));
            check(yk_wait(sorting.runtime));
        });
    };
    const auto on_openmp = [&](Halves halves) {
        const Team team;
        return problem.sample([&] {
            merge_sort_with_openmp(problem.keys.data(), problem.spare.data(), count,
                                   sorting.cut_off, halves);
        });
    };
    Sides sides = {{"OpenMP", "two tasks", [&] { return on_openmp(Halves::both_tasks); }},
                   {"Yoke", "", on_yoke},
                   {"OpenMP", "one task", [&] { return on_openmp(Halves::second_inline); }},
                   {"OpenMP", "one untied task", [&] { return on_openmp(Halves::untied); }}};
    take_turns(sides, 1);
    for (Side &side : sides)
        side.figures.clear();
    take_turns(sides, pairs);
    const Side &peer = best(sides, "OpenMP");
    std::printf("%7lld %8.1f %9.1f  %s\n", static_cast<long long>(sorting.cut_off),
                1e3 * best(sides, "Yoke").typical(), 1e3 * peer.typical(),
                describe_ratios(ratios(peer, best(sides, "Yoke")), target).c_str());
}

void compare(const Command &command)
{
    Problem problem;
    const Runtime runtime = start_yoke("cpu");
    Sorting sorting = {runtime.get(), {}, 0};
    check(yk_array_wrap(runtime.get(), &sorting.arrays[0], problem.keys.data(), YK_U32,
                        YK_SHAPE(count)));
    check(yk_array_wrap(runtime.get(), &sorting.arrays[1], problem.spare.data(), YK_U32,
                        YK_SHAPE(count)));
    std::printf(
        "A merge sort of 2^22 random keys on %d cores: the medians of %d rounds, with a 95%% "
        "interval.\nOpenMP's figure is that of the best of three ways to make its tasks.\n\n"
        "%7s %8s %9s  %s\n",
        Team::size(), command.pairs, "cut-off", "Yoke ms", "OpenMP ms", "speed over OpenMP's");
    for (const int64_t cut_off : {1024, 4096, 32768}) {
        sorting.cut_off = cut_off;
        race(problem, sorting, command.pairs);
    }
}

} // namespace

int main(int argc, char **argv)
{
    return run_command(argc, argv, {21, {}}, compare);
}
