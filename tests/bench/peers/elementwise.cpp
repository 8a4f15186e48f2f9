// STREAM's four kernels, and a chain of four loops, which by hand is one.
#include "peers/field.hpp"
#include "peers/peers.hpp"

namespace bench
{
namespace
{

template <int64_t n, class Body> void for_each(Body body)
{
#pragma omp parallel for simd schedule(static) firstprivate(body)
    for (int64_t i = 0; i < n; i++)
        body(i);
}

template <int64_t n> class Stream : public Workload
{
  public:
    void run(int passes) override
    {
        double *a = a_.data(), *b = b_.data(), *c = c_.data();
        for (int pass = 0; pass < passes; pass++) {
            for_each<n>([=](int64_t i) { c[i] = a[i]; });
            for_each<n>([=](int64_t i) { b[i] = stream::scalar * c[i]; });
            for_each<n>([=](int64_t i) { c[i] = a[i] + b[i]; });
            for_each<n>([=](int64_t i) { a[i] = b[i] + stream::scalar * c[i]; });
        }
    }

    Result result() override
    {
        return outputs(a_.values());
    }

  private:
    Field<double> a_{n, 0, operand(0)}, b_{n, 1, operand(1)}, c_{n, 2, operand(2)};
};

template <bool fused, bool keeps_temporaries> class Chain : public Workload
{
  public:
    void run(int passes) override
    {
        for (int pass = 0; pass < passes; pass++)
            fused ? one_loop() : four_loops();
    }

    Result result() override
    {
        if (keeps_temporaries)
            return outputs(d_.values(), p_.values(), q_.values(), r_.values());
        return outputs(d_.values());
    }

  private:
    static constexpr int64_t n = chain::n;

    void four_loops() const
    {
        const double *a = a_.data(), *b = b_.data(), *c = c_.data();
        double *p = p_.data(), *q = q_.data(), *r = r_.data(), *d = d_.data();
        for_each<n>([=](int64_t i) { p[i] = a[i] * b[i] + c[i]; });
        for_each<n>([=](int64_t i) { q[i] = p[i] * p[i] + a[i]; });
        for_each<n>([=](int64_t i) { r[i] = 0.5 * q[i] - b[i] * p[i]; });
        for_each<n>([=](int64_t i) { d[i] = r[i] * q[i] + c[i]; });
    }

    void one_loop() const
    {
        const double *a = a_.data(), *b = b_.data(), *c = c_.data();
        double *ps = p_.data(), *qs = q_.data(), *rs = r_.data(), *d = d_.data();
        for_each<n>([=](int64_t i) {
            const double p = a[i] * b[i] + c[i], q = p * p + a[i], r = 0.5 * q - b[i] * p;
            d[i] = r * q + c[i];
            if (keeps_temporaries) {
                ps[i] = p;
                qs[i] = q;
                rs[i] = r;
            }
        });
    }

    Field<double> a_{n, 0, operand(0)}, b_{n, 1, operand(1)}, c_{n, 2, operand(2)};
    Field<double> p_{n, 3, constant(0.0)}, q_{n, 4, constant(0.0)}, r_{n, 5, constant(0.0)};
    Field<double> d_{n, 6, constant(0.0)};
};

} // namespace

PEER_EXPORT Workload *peer_stream_25(const Problem & /*problem*/)
{
    return new Stream<1 << 25>;
}

PEER_EXPORT Workload *peer_stream_19(const Problem & /*problem*/)
{
    return new Stream<1 << 19>;
}

PEER_EXPORT Workload *peer_stream_15(const Problem & /*problem*/)
{
    return new Stream<1 << 15>;
}

PEER_EXPORT Workload *peer_chain(const Problem & /*problem*/)
{
    return new Chain<false, true>;
}

PEER_EXPORT Workload *peer_chain_by_hand(const Problem & /*problem*/)
{
    return new Chain<true, true>;
}

PEER_EXPORT Workload *peer_discard(const Problem & /*problem*/)
{
    return new Chain<false, false>;
}

PEER_EXPORT Workload *peer_discard_by_hand(const Problem & /*problem*/)
{
    return new Chain<true, false>;
}

} // namespace bench
