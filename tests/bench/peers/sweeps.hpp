// Runs a stencil's sweeps one after the other, or in tiles that are skewed in time.
//
// A Stencil sweeps the indices from `radius` to `side - radius` on its first two axes. Its
// `sweep(parity, i, begin, end)` does a part of row or plane i, from the buffer that `parity` names
// into the other, and returns that part of the sweep's sum, if there is one. Its
// `result(parity, sum)` gives the outputs.
#pragma once

#include "peers/parallel.hpp"
#include "workload.hpp"

#include <algorithm>

namespace bench
{

template <class Stencil> class Sweeps : public Workload
{
  public:
    void run(int passes) override
    {
        for (int pass = 0; pass < passes; pass++) {
            sum_ = parallel_sum<double>(first, last, [this](int64_t i, double &sum) {
                sum += stencil_.sweep(parity_, i, first, last);
            });
            parity_ ^= 1;
        }
    }

    Result result() override
    {
        return stencil_.result(parity_, sum_);
    }

  protected:
    static constexpr int64_t first = Stencil::radius, last = Stencil::side - Stencil::radius;

    Stencil stencil_;
    int parity_ = 0;
    double sum_ = 0;
};

struct Tiles {
    int sweeps;
    int64_t height, width; // on the first axis and the second
    int64_t slant;         // how far back each sweep moves on the second: the radius or more
};

// Each thread takes a strip of tiles along the first axis, and stays behind the strip before it.
template <class Stencil> class TiledSweeps : public Sweeps<Stencil>
{
  public:
    explicit TiledSweeps(Tiles tiles) : tiles_(tiles)
    {
    }

    void run(int passes) override
    {
        for (int done = 0; done < passes; done += tiles_.sweeps)
            run_group(std::min(tiles_.sweeps, passes - done));
    }

  private:
    using Sweeps<Stencil>::first, Sweeps<Stencil>::last;

    void run_group(int sweeps)
    {
        const int64_t strips = (last + tiles_.slant * (sweeps - 1) - 1) / tiles_.width + 1;
        const int64_t length =
            (last - first + Stencil::radius * (sweeps - 1) - 1) / tiles_.height + 1;
        double sum = 0;
#pragma omp parallel for ordered(2) schedule(static, 1) reduction(+ : sum)
        for (int64_t strip = 0; strip < strips; strip++)
            for (int64_t tile = 0; tile < length; tile++) {
#pragma omp ordered depend(sink : strip - 1, tile)
                sum += run_tile(sweeps, first + tile * tiles_.height, strip * tiles_.width);
#pragma omp ordered depend(source)
            }
        this->sum_ = sum;
        this->parity_ ^= sweeps % 2;
    }

    // Returns the tile's part of the last sweep's sum.
    double run_tile(int sweeps, int64_t top, int64_t left)
    {
        const auto clamp = [](int64_t index) { return std::clamp(index, first, last); };
        double sum = 0;
        for (int sweep = 0; sweep < sweeps; sweep++) {
            const int64_t begin = clamp(left), end = clamp(left + tiles_.width);
            sum = 0;
            for (int64_t i = clamp(top); i < clamp(top + tiles_.height); i++)
                sum += this->stencil_.sweep(this->parity_ ^ (sweep % 2), i, begin, end);
            top -= Stencil::radius;
            left -= tiles_.slant;
        }
        return sum;
    }

    Tiles tiles_;
};

} // namespace bench
