// GEMM a row at a time, and by hand as BLAS libraries do it: packed panels, in slices that fit the
// caches.
#include "peers/peers.hpp"
#include "peers/tile.hpp"

namespace bench
{
namespace
{

constexpr int64_t n = gemm::usual_n;
// This many packed rows of a stay in the level 2 cache.
constexpr int block_rows = 100;
static_assert(n % block_rows == 0 && n % tile_columns == 0 && n % tile_depth == 0,
              "there is no code for ragged tiles");

void pack_row_of_b(const float *b, int64_t k, float *panels)
{
    for (int64_t left = 0; left < n; left += tile_columns)
        std::memcpy(panels + left * n + k * tile_columns, b + k * n + left,
                    tile_columns * sizeof(float));
}

void pack_rows(const float *a, float *panel)
{
    for (int64_t k = 0; k < tile_depth; k++)
        for (int i = 0; i < tile_rows; i++)
            panel[k * tile_rows + i] = a[i * n + k];
}

void multiply_row(const float *__restrict a, const float *__restrict b, float *__restrict c)
{
    alignas(64) float sums[n] = {};
    for (int64_t k = 0; k < n; k++) {
#pragma omp simd
        for (int64_t j = 0; j < n; j++)
            sums[j] += a[k] * b[k * n + j];
    }
#pragma omp simd
    for (int64_t j = 0; j < n; j++)
        c[j] = gemm::alpha * sums[j] + gemm::beta * c[j];
}

class Gemm : public Workload
{
  public:
    void run(int passes) override
    {
        for (int pass = 0; pass < passes; pass++)
            parallel_for(0, n, [&](int64_t i) {
                multiply_row(a_.data() + i * n, b_.data(), c_.data() + i * n);
            });
    }

    Result result() override
    {
        return {c_.values()};
    }

  protected:
    Field<float> a_{n * n, 0, gemm::a};
    Field<float> b_{n * n, 1, gemm::b};
    Field<float> c_{n * n, 2, gemm::c};
};

class PackedGemm : public Gemm
{
  public:
    void run(int passes) override
    {
        for (int pass = 0; pass < passes; pass++) {
            parallel_for(0, n, [&](int64_t k) { pack_row_of_b(b_.data(), k, b_panels_.data()); });
            parallel_for_dynamic(0, n / block_rows, [&](int64_t block) {
                for (int64_t k = 0; k < n; k += tile_depth)
                    multiply_slice(block * block_rows, k);
            });
        }
    }

  private:
    void multiply_slice(int64_t top, int64_t k) const
    {
        float a_panels[block_rows * tile_depth];
        for (int i = 0; i < block_rows; i += tile_rows)
            pack_rows(a_.data() + (top + i) * n + k, a_panels + i * tile_depth);
        for (int64_t left = 0; left < n; left += tile_columns)
            for (int i = 0; i < block_rows; i += tile_rows)
                multiply_tile(gemm::alpha, a_panels + i * tile_depth, tile_rows,
                              b_panels_.data() + left * n + k * tile_columns,
                              k == 0 ? gemm::beta : 1, c_.data() + (top + i) * n + left, n);
    }

    Field<float> b_panels_{n * n, 3, constant(0.0F)};
};

} // namespace

PEER_EXPORT Workload *peer_gemm(const Problem & /*problem*/)
{
    return new Gemm;
}

PEER_EXPORT Workload *peer_gemm_by_hand(const Problem & /*problem*/)
{
    return new PackedGemm;
}

} // namespace bench
