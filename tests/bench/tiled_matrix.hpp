// The matrix that every side of the Cholesky benchmark factors, in the same memory.
#pragma once

#include "graphs/blas.h"
#include "graphs/cholesky_tasks.h"

#include <cstdlib>
#include <memory>

namespace bench
{

// As with a pointer, `const` does not reach the values.
class TiledMatrix
{
  public:
    static constexpr int order = 4096, size = 256, count = order / size;
    static constexpr cholesky_tiling tiling = {order, size, count};

    // Symmetric and positive definite.
    TiledMatrix();

    blas_tile tile(int i, int j) const;
    void assign(const TiledMatrix &other) const;
    void factor_serially() const;
    // Bit for bit: each tile goes through the same calls in the same order, whoever makes them.
    void require_equal(const TiledMatrix &expected) const;

  private:
    std::unique_ptr<double, void (*)(void *)> values_;
};

} // namespace bench
