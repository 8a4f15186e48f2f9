#include "tiled_matrix.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <random>
#include <stdexcept>
#include <string>

namespace bench
{

constexpr int area = TiledMatrix::size * TiledMatrix::size;

static double *allocate_on_huge_pages(size_t bytes)
{
    void *memory = std::aligned_alloc(2 << 20, bytes);
    if (memory == nullptr)
        throw std::bad_alloc();
    madvise(memory, bytes, MADV_HUGEPAGE);
    return static_cast<double *>(memory);
}

TiledMatrix::TiledMatrix()
    : values_(allocate_on_huge_pages(sizeof(double) * order * order), std::free)
{
    std::mt19937_64 engine;
    std::uniform_real_distribution<double> uniform(-1, 1);
    for (int i = 0; i < count; i++) {
        for (int j = 0; j <= i; j++)
            std::generate_n(tile(i, j).first, area, [&] { return uniform(engine); });
        for (int row = 0; row < size; row++)
            tile(i, i).first[row * size + row] = order;
    }
}

blas_tile TiledMatrix::tile(int i, int j) const
{
    return {values_.get() + (i * count + j) * area, size};
}

void TiledMatrix::assign(const TiledMatrix &other) const
{
    for (int i = 0; i < count; i++)
        std::copy_n(other.tile(i, 0).first, (i + 1) * area, tile(i, 0).first);
}

void TiledMatrix::factor_serially() const
{
    for (int k = 0; k < count; k++) {
        blas_factor(size, tile(k, k));
        for (int i = k + 1; i < count; i++) {
            blas_solve(size, size, tile(k, k), tile(i, k));
            for (int j = k + 1; j < i; j++)
                blas_update(size, size, size, tile(i, k), tile(j, k), tile(i, j));
            blas_update_diagonal(size, size, tile(i, k), tile(i, i));
        }
    }
}

void TiledMatrix::require_equal(const TiledMatrix &expected) const
{
    for (int i = 0; i < count; i++)
        for (int j = 0; j <= i; j++)
            if (!std::equal(tile(i, j).first, tile(i, j).first + area, expected.tile(i, j).first))
                throw std::runtime_error("wrong result in tile (" + std::to_string(i) + ", " +
                                         std::to_string(j) + ")");
}

} // namespace bench
