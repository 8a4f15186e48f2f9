// GEMM as BLAS libraries do it: packed panels, and a tile of c held in vector registers.
#include "peers/field.hpp"
#include "peers/peers.hpp"
#include "problems.hpp"

namespace bench
{
namespace
{

using gemm::n;

constexpr int tile_rows = 4, tile_vectors = 2, tile_columns = tile_vectors * lanes;
// This many packed rows of a stay in the level 2 cache beside a panel of b.
constexpr int block_rows = 32;
static_assert(n % block_rows == 0 && n % tile_columns == 0, "there is no code for ragged tiles");

void pack_columns(const float *b, float *panel)
{
    for (int64_t k = 0; k < n; k++)
        std::memcpy(panel + k * tile_columns, b + k * n, tile_columns * sizeof(float));
}

void pack_rows(const float *a, float *panel)
{
    for (int64_t k = 0; k < n; k++)
        for (int i = 0; i < tile_rows; i++)
            panel[k * tile_rows + i] = a[i * n + k];
}

void multiply_tile(const float *a_panel, const float *b_panel, float *c)
{
    Floats tile[tile_rows][tile_vectors] = {};
    for (int64_t k = 0; k < n; k++)
        for (int i = 0; i < tile_rows; i++)
            for (int v = 0; v < tile_vectors; v++)
                tile[i][v] +=
                    a_panel[k * tile_rows + i] * load(b_panel + k * tile_columns + v * lanes);
    for (int i = 0; i < tile_rows; i++)
        for (int v = 0; v < tile_vectors; v++) {
            float *to = c + i * n + v * lanes;
            store(to, gemm::alpha * tile[i][v] + gemm::beta * load(to));
        }
}

class Gemm : public Workload
{
  public:
    void run(int passes) override
    {
        for (int pass = 0; pass < passes; pass++) {
#pragma omp parallel for schedule(static)
            for (int64_t left = 0; left < n; left += tile_columns)
                pack_columns(b_.data() + left, b_panels_.data() + left * n);
#pragma omp parallel for schedule(dynamic)
            for (int64_t top = 0; top < n; top += block_rows)
                multiply_block(top);
        }
    }

    Result result() override
    {
        return {c_.values()};
    }

  private:
    void multiply_block(int64_t top) const
    {
        float a_panels[block_rows * n];
        for (int i = 0; i < block_rows; i += tile_rows)
            pack_rows(a_.data() + (top + i) * n, a_panels + i * n);
        for (int64_t left = 0; left < n; left += tile_columns)
            for (int i = 0; i < block_rows; i += tile_rows)
                multiply_tile(a_panels + i * n, b_panels_.data() + left * n,
                              c_.data() + (top + i) * n + left);
    }

    Field<float> a_{n * n, 0, gemm::a};
    Field<float> b_{n * n, 1, gemm::b};
    Field<float> c_{n * n, 2, gemm::c};
    Field<float> b_panels_{n * n, 3, constant(0.0F)};
};

} // namespace

std::unique_ptr<Workload> openmp_gemm()
{
    return std::make_unique<Gemm>();
}

} // namespace bench
