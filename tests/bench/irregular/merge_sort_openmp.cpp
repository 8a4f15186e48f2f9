#include "merge_sort_openmp.hpp"

#include <algorithm>

using namespace bench;

// Neither side may have a copy of its own, which could lie better in the caches.
__attribute__((noinline)) void bench::merge_serially(const uint32_t *one, int64_t one_count,
                                                     const uint32_t *other, int64_t other_count,
                                                     uint32_t *merged)
{
    const uint32_t *one_end = one + one_count, *other_end = other + other_count;
    while (one < one_end && other < other_end) {
        const bool takes_other = *other < *one;
        *merged++ = takes_other ? *other : *one;
        other += takes_other ? 1 : 0;
        one += takes_other ? 0 : 1;
    }
    std::copy(other, other_end, std::copy(one, one_end, merged));
}

__attribute__((noinline)) void bench::sort_serially(uint32_t *keys, uint32_t *spare, int64_t count,
                                                    bool into_spare)
{
    uint32_t *to = into_spare ? spare : keys, *from = into_spare ? keys : spare;
    if (count <= 2) {
        const uint32_t first = keys[0], last = keys[count - 1];
        to[0] = std::min(first, last);
        to[count - 1] = std::max(first, last);
        return;
    }
    const int64_t half = count / 2;
    sort_serially(keys, spare, half, !into_spare);
    sort_serially(keys + half, spare + half, count - half, !into_spare);
    merge_serially(from, half, from + half, count - half, to);
}

MergeCut bench::cut_merge(const uint32_t *one, int64_t one_count, const uint32_t *other,
                          int64_t other_count)
{
    if (one_count >= other_count)
        return {one_count / 2,
                std::lower_bound(other, other + other_count, one[one_count / 2]) - other};
    return {std::upper_bound(one, one + one_count, other[other_count / 2]) - one, other_count / 2};
}

namespace
{

template <Halves halves, class First, class Second> void side_by_side(First first, Second second)
{
    if constexpr (halves == Halves::untied) { // NOLINT(bugprone-branch-clone): the pragmas differ
#pragma omp task untied firstprivate(first)
        first();
    } else {
#pragma omp task firstprivate(first)
        first();
    }
    if constexpr (halves == Halves::both_tasks) {
#pragma omp task firstprivate(second)
        second();
    } else {
        second();
    }
#pragma omp taskwait
}

template <Halves halves>
void merge(const uint32_t *one, int64_t one_count, const uint32_t *other, int64_t other_count,
           uint32_t *merged, int64_t cut_off)
{
    if (one_count + other_count <= cut_off) {
        merge_serially(one, one_count, other, other_count, merged);
        return;
    }
    const MergeCut cut = cut_merge(one, one_count, other, other_count);
    side_by_side<halves>([=] { merge<halves>(one, cut.one, other, cut.other, merged, cut_off); },
                         [=] {
                             merge<halves>(one + cut.one, one_count - cut.one, other + cut.other,
                                           other_count - cut.other, merged + cut.one + cut.other,
                                           cut_off);
                         });
}

template <Halves halves>
void sort(uint32_t *keys, uint32_t *spare, int64_t count, bool into_spare, int64_t cut_off)
{
    if (count <= cut_off) {
        sort_serially(keys, spare, count, into_spare);
        return;
    }
    const int64_t half = count / 2;
    side_by_side<halves>(
        [=] { sort<halves>(keys, spare, half, !into_spare, cut_off); },
        [=] { sort<halves>(keys + half, spare + half, count - half, !into_spare, cut_off); });
    const uint32_t *from = into_spare ? keys : spare;
    merge<halves>(from, half, from + half, count - half, into_spare ? spare : keys, cut_off);
}

} // namespace

void bench::merge_sort_with_openmp(uint32_t *keys, uint32_t *spare, int64_t count, int64_t cut_off,
                                   Halves halves)
{
#pragma omp parallel
#pragma omp single
    {
        if (halves == Halves::both_tasks)
            sort<Halves::both_tasks>(keys, spare, count, false, cut_off);
        else if (halves == Halves::second_inline)
            sort<Halves::second_inline>(keys, spare, count, false, cut_off);
        else
            sort<Halves::untied>(keys, spare, count, false, cut_off);
    }
}
