// The upper triangle of the correlation matrix: as a dot product for each element, and by hand as a
// blocked product of packed panels.
#include "peers/peers.hpp"
#include "peers/tile.hpp"

#include <algorithm>
#include <cmath>

namespace bench
{
namespace
{

using corr::n;

constexpr int64_t panels = (n + tile_columns - 1) / tile_columns, padded = panels * tile_columns;
// A slice of this many panels stays in the level 2 cache.
constexpr int64_t block_panels = 5, block_columns = block_panels * tile_columns;
static_assert(n % tile_depth == 0, "there is no code for a ragged slice");

// A whole block at once, so that the table is read in long runs. The scores go in panels of
// `panel_width` columns, each row after row. With a width of 1 they are the table transposed.
template <int64_t panel_width> void standardise(const float *table, int64_t left, float *scores)
{
    const int64_t width = std::min(block_columns, n - left);
    double mean[block_columns] = {}, scale[block_columns] = {};
    for (int64_t i = 0; i < n; i++)
        for (int64_t k = 0; k < width; k++)
            mean[k] += table[i * n + left + k] * (1.0 / n);
    for (int64_t i = 0; i < n; i++)
        for (int64_t k = 0; k < width; k++) {
            const double deviation = table[i * n + left + k] - mean[k];
            scale[k] += deviation * deviation;
        }
    for (int64_t k = 0; k < width; k++)
        scale[k] = scale[k] > 0 ? 1 / std::sqrt(scale[k]) : 0;
    for (int64_t i = 0; i < n; i++)
        for (int64_t first = 0; first < width; first += panel_width) {
            float *row = scores + (left + first) * n + i * panel_width - first;
            for (int64_t k = first; k < std::min(first + panel_width, width); k++)
                row[k] = static_cast<float>((table[i * n + left + k] - mean[k]) * scale[k]);
        }
}

void correlate(const float *scores, int64_t top, float *correlations)
{
    const int64_t bottom = std::min(top + block_columns, padded);
    for (int64_t i = 0; i < n; i += tile_depth) {
        const float *slice = scores + i * tile_columns;
        for (int64_t left = top; left < padded; left += tile_columns)
            for (int64_t j = top; j < std::min(bottom, left + tile_columns); j += tile_rows)
                multiply_tile(1, slice + (j - j % tile_columns) * n + j % tile_columns,
                              tile_columns, slice + left * n, i == 0 ? 0 : 1,
                              correlations + j * padded + left, padded);
    }
    for (int64_t j = top; j < bottom; j++) {
        std::fill_n(correlations + j * padded, j, 0.0F);
        correlations[j * padded + j] = 1;
    }
}

void correlate_row(const float *scores, int64_t j, float *correlations)
{
    std::fill_n(correlations, j, 0.0F);
    correlations[j] = 1;
    for (int64_t k = j + 1; k < n; k++) {
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t i = 0; i < n; i++)
            sum += scores[j * n + i] * scores[k * n + i];
        correlations[k] = sum;
    }
}

template <bool by_hand> class Corr : public Workload
{
  public:
    void run(int passes) override
    {
        constexpr int64_t blocks = (panels + block_panels - 1) / block_panels;
        for (int pass = 0; pass < passes; pass++) {
            parallel_for(0, blocks, [&](int64_t block) {
                standardise<by_hand ? tile_columns : 1>(table_.data(), block * block_columns,
                                                        scores_.data());
            });
            if (by_hand)
                parallel_for_dynamic(0, blocks, [&](int64_t block) {
                    correlate(scores_.data(), block * block_columns, correlations_.data());
                });
            else
                parallel_for_dynamic(0, n, [&](int64_t j) {
                    correlate_row(scores_.data(), j, correlations_.data() + j * padded);
                });
        }
    }

    Result result() override
    {
        return {correlations_.rows(n, n, padded)};
    }

  private:
    Field<float> table_{n * n, 0, corr::table};
    Field<float> scores_{padded * n, 1, constant(0.0F)};
    Field<float> correlations_{padded * padded, 2, constant(0.0F)};
};

} // namespace

PEER_EXPORT Workload *peer_corr(const Problem & /*problem*/)
{
    return new Corr<false>;
}

PEER_EXPORT Workload *peer_corr_by_hand(const Problem & /*problem*/)
{
    return new Corr<true>;
}

} // namespace bench
