// A recursive merge sort on OpenMP tasks, and the serial steps that it shares with Yoke's.
#pragma once

#include <cstdint>

namespace bench
{

// Sorts `keys`, and leaves the result there or in `spare`.
void sort_serially(uint32_t *keys, uint32_t *spare, int64_t count, bool into_spare);
void merge_serially(const uint32_t *one, int64_t one_count, const uint32_t *other,
                    int64_t other_count, uint32_t *merged);

// Where a merge is cut in two: the middle of the longer run, and that key's place in the other.
struct MergeCut {
    int64_t one, other;
};

MergeCut cut_merge(const uint32_t *one, int64_t one_count, const uint32_t *other,
                   int64_t other_count);

enum class Halves {
    both_tasks,
    second_inline,
    untied // and the second inline
};

// Neither sorts nor merges of up to `cut_off` keys make tasks.
void merge_sort_with_openmp(uint32_t *keys, uint32_t *spare, int64_t count, int64_t cut_off,
                            Halves halves);

} // namespace bench
