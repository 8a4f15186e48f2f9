#include "loops_on_yoke.hpp"

#include "plain_loops.h"
#include "problems.hpp"

#include <utility>

namespace bench
{
namespace
{

// A pass goes from one buffer into the other.
template <class T> class Swapping : public YokeWorkload
{
  public:
    Result result() override
    {
        return outputs(read<T>(now_));
    }

  protected:
    template <class Input>
    Swapping(Runtime started, yk_shape shape, Input input)
        : YokeWorkload(std::move(started)), now_(create<T>(shape, input)),
          next_(create<T>(shape, input))
    {
    }

    yk_array *now_, *next_;

  private:
    void advance() override
    {
        std::swap(now_, next_);
    }
};

class Jacobi : public Swapping<double>
{
  public:
    Jacobi(Runtime started, int64_t side)
        : Swapping(std::move(started), YK_SHAPE(side, side), jacobi::initial)
    {
    }

  private:
    void submit_pass() override
    {
        check(jacobi_sweep(runtime(), now_, next_));
    }
};

class JacobiWithResidual : public Jacobi
{
  public:
    using Jacobi::Jacobi;

    Result result() override
    {
        return outputs(residual_, read<double>(now_));
    }

  private:
    void submit_pass() override
    {
        check(jacobi_sweep_with_residual(runtime(), now_, next_, squares_));
        check(yk_scalar_get(squares_, &residual_));
    }

    yk_array *squares_ = create_scalar(YK_F64);
    double residual_ = 0;
};

class Wave : public Swapping<float>
{
  public:
    Wave(Runtime started, int64_t side)
        : Swapping(std::move(started), YK_SHAPE(side, side, side), wave::initial)
    {
    }

  private:
    void submit_pass() override
    {
        check(wave_step(runtime(), now_, next_, speed_));
    }

    yk_array *speed_ = create<float>(yk_array_shape(now_), wave::speed);
};

class Lattice : public Swapping<float>
{
  public:
    explicit Lattice(Runtime started)
        : Swapping(std::move(started), YK_SHAPE(lattice::directions, lattice::side, lattice::side),
                   lattice::initial)
    {
    }

  private:
    void submit_pass() override
    {
        check(lattice_step(runtime(), lattice::omega, walls_, now_, next_));
    }

    yk_array *walls_ = create<int32_t>(YK_SHAPE(lattice::side, lattice::side), lattice::is_wall);
};

class Stream : public YokeWorkload
{
  public:
    Stream(Runtime started, int64_t n)
        : YokeWorkload(std::move(started)), a_(create<double>(YK_SHAPE(n), operand(0))),
          b_(create<double>(YK_SHAPE(n), operand(1))), c_(create<double>(YK_SHAPE(n), operand(2)))
    {
    }

    Result result() override
    {
        return outputs(read<double>(a_));
    }

  private:
    void submit_pass() override
    {
        check(stream_pass(runtime(), stream::scalar, a_, b_, c_));
    }

    yk_array *a_, *b_, *c_;
};

class Chain : public YokeWorkload
{
  public:
    Chain(Runtime started, bool discards) : YokeWorkload(std::move(started)), discards_(discards)
    {
        uint64_t which = 0;
        for (yk_array **input : {&arrays_.a, &arrays_.b, &arrays_.c})
            *input = create<double>(YK_SHAPE(chain::n), operand(which++));
        for (yk_array **output : {&arrays_.p, &arrays_.q, &arrays_.r, &arrays_.d})
            *output = create<double>(YK_SHAPE(chain::n), constant(0.0));
    }

    Result result() override
    {
        if (discards_)
            return outputs(read<double>(arrays_.d));
        return outputs(read<double>(arrays_.d), read<double>(arrays_.p), read<double>(arrays_.q),
                       read<double>(arrays_.r));
    }

  private:
    void submit_pass() override
    {
        check(chain_pass(runtime(), &arrays_, discards_));
    }

    chain_arrays arrays_{};
    bool discards_;
};

class RoundTrip : public YokeWorkload
{
  public:
    RoundTrip(Runtime started, int64_t bytes)
        : YokeWorkload(std::move(started)),
          values_(create<double>(YK_SHAPE(bytes / 8), jacobi::initial))
    {
    }

    Result result() override
    {
        return outputs(read<double>(values_));
    }

  private:
    void submit_pass() override
    {
        yk_view view;
        check(negate_all(runtime(), values_));
        check(yk_array_acquire(values_, nullptr, YK_INOUT, &view));
        check(yk_array_release(values_, &view));
    }

    yk_array *values_;
};

} // namespace

std::unique_ptr<YokeWorkload> jacobi_on_yoke(Runtime runtime, int64_t side)
{
    return std::make_unique<Jacobi>(std::move(runtime), side);
}

std::unique_ptr<YokeWorkload> round_trip_on_yoke(Runtime runtime, int64_t bytes)
{
    return std::make_unique<RoundTrip>(std::move(runtime), bytes);
}

std::unique_ptr<YokeWorkload> residual_on_yoke(Runtime runtime)
{
    return std::make_unique<JacobiWithResidual>(std::move(runtime), jacobi::small_n + 2);
}

std::unique_ptr<YokeWorkload> wave_on_yoke(Runtime runtime, int scale)
{
    return std::make_unique<Wave>(std::move(runtime), scaled(wave::n, 3, scale) + 2 * wave::radius);
}

std::unique_ptr<YokeWorkload> lattice_on_yoke(Runtime runtime)
{
    return std::make_unique<Lattice>(std::move(runtime));
}

std::unique_ptr<YokeWorkload> stream_on_yoke(Runtime runtime, int64_t n)
{
    return std::make_unique<Stream>(std::move(runtime), n);
}

std::unique_ptr<YokeWorkload> chain_on_yoke(Runtime runtime, bool discards_temporaries)
{
    return std::make_unique<Chain>(std::move(runtime), discards_temporaries);
}

} // namespace bench
