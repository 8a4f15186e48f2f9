// The peers' arrays and vectors.
#pragma once

#include "peers/parallel.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <vector>

namespace bench
{

// An array on huge pages, first touched by the threads that will use it.
template <class T> class Field
{
  public:
    // Arrays that are read together need different `slot`s. Each slot starts 320 bytes later in its
    // page, so that their elements do not compete for the same cache sets.
    template <class Input> Field(int64_t count, int slot, Input input) : count_(count)
    {
        constexpr size_t huge_page = 2 << 20;
        const size_t stagger = 320 * slot;
        const size_t bytes = ((stagger + count * sizeof(T)) / huge_page + 1) * huge_page;
        memory_.reset(std::aligned_alloc(huge_page, bytes));
        if (!memory_)
            throw std::bad_alloc();
        madvise(memory_.get(), bytes, MADV_HUGEPAGE);
        data_ = static_cast<T *>(memory_.get()) + stagger / sizeof(T);
        parallel_for(0, count, [&](int64_t index) { data_[index] = input(index); });
    }

    T *data() const
    {
        return data_;
    }

    std::vector<double> values() const
    {
        return std::vector<double>(data_, data_ + count_);
    }

    // The first `width` elements of each of `count` rows that are `pitch` apart.
    std::vector<double> rows(int64_t count, int64_t width, int64_t pitch) const
    {
        std::vector<double> dense;
        for (const T *row = data_; row < data_ + count * pitch; row += pitch)
            dense.insert(dense.end(), row, row + width);
        return dense;
    }

  private:
    std::unique_ptr<void, void (*)(void *)> memory_{nullptr, std::free};
    T *data_;
    int64_t count_;
};

#if defined(__AVX512F__)
constexpr int lanes = 16;
#elif defined(__AVX__)
constexpr int lanes = 8;
#else
constexpr int lanes = 4;
#endif
using Floats = float __attribute__((vector_size(lanes * sizeof(float))));

inline Floats load(const float *from)
{
    Floats vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
}

inline void store(float *to, Floats vector)
{
    std::memcpy(to, &vector, sizeof vector);
}

} // namespace bench
