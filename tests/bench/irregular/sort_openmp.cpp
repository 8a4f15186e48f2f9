#include "sort_openmp.hpp"

#include <omp.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

using bench::Pairs;

namespace
{

constexpr int digits = 256;
constexpr int64_t buffer_rows = 32;
using Places = std::array<int64_t, digits>;

template <bool prefetches>
void permute(Pairs from, int64_t begin, int64_t end, int shift, Places places, Pairs to)
{
    for (int64_t i = begin; i < end; i++) {
        const uint64_t key = from.keys[i];
        const int64_t place = places[key >> shift & (digits - 1)]++;
        to.keys[place] = key;
        to.values[place] = from.values[i];
        if (prefetches) {
            __builtin_prefetch(to.keys + place + 8, 1);
            __builtin_prefetch(to.values + place + 16, 1);
        }
    }
}

template <class T> void stream(T *to, const T *from)
{
#ifdef __SSE2__
    for (size_t part = 0; part < buffer_rows * sizeof(T) / sizeof(__m128i); part++)
        _mm_stream_si128(reinterpret_cast<__m128i *>(to) + part,
                         reinterpret_cast<const __m128i *>(from)[part]);
#else
    std::memcpy(to, from, buffer_rows * sizeof(T));
#endif
}

void permute_streamed(Pairs from, int64_t begin, int64_t end, int shift, const Places &firsts,
                      Pairs to)
{
    alignas(64) uint64_t keys[digits][buffer_rows];
    alignas(64) uint32_t values[digits][buffer_rows];
    Places places = firsts;
    const auto flush = [&](size_t digit, int64_t start, int64_t stop) {
        for (int64_t place = std::max(start, firsts[digit]); place < stop; place++) {
            to.keys[place] = keys[digit][place % buffer_rows];
            to.values[place] = values[digit][place % buffer_rows];
        }
    };
    for (int64_t i = begin; i < end; i++) {
        const uint64_t key = from.keys[i];
        const size_t digit = key >> shift & (digits - 1);
        const int64_t place = places[digit]++, slot = place & (buffer_rows - 1);
        keys[digit][slot] = key;
        values[digit][slot] = from.values[i];
        if (slot < buffer_rows - 1)
            continue;
        if (place - slot < firsts[digit]) {
            flush(digit, place - slot, place + 1);
        } else {
            stream(to.keys + place - slot, keys[digit]);
            stream(to.values + place - slot, values[digit]);
        }
    }
    for (size_t digit = 0; digit < digits; digit++)
        flush(digit, places[digit] & -buffer_rows, places[digit]);
#ifdef __SSE2__
    _mm_sfence();
#endif
}

// After all smaller digits, and after the earlier threads' equal ones.
Places first_places(const std::vector<Places> &counts, int thread, int threads)
{
    Places places;
    int64_t sum = 0;
    for (int digit = 0; digit < digits; digit++)
        for (int other = 0; other < threads; other++) {
            if (other == thread)
                places[digit] = sum;
            sum += counts[other][digit];
        }
    return places;
}

} // namespace

void bench::sort_with_openmp(int64_t count, Pairs pairs, Pairs spare, Stores stores)
{
    std::vector<Places> counts(omp_get_max_threads());
#pragma omp parallel firstprivate(pairs, spare)
    for (int shift = 0; shift < 64; shift += 8) {
        const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
        const int64_t begin = count * thread / threads, end = count * (thread + 1) / threads;
        Places own = {};
        for (int64_t i = begin; i < end; i++)
            own[pairs.keys[i] >> shift & (digits - 1)]++;
        counts[thread] = own;
#pragma omp barrier
        const Places places = first_places(counts, thread, threads);
        if (stores == Stores::streamed)
            permute_streamed(pairs, begin, end, shift, places, spare);
        else if (stores == Stores::prefetched)
            permute<true>(pairs, begin, end, shift, places, spare);
        else
            permute<false>(pairs, begin, end, shift, places, spare);
        std::swap(pairs, spare);
#pragma omp barrier
    }
}
