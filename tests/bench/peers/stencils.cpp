// The stencils that swap two buffers. By hand they are tiled across sweeps.
#include "peers/field.hpp"
#include "peers/himeno_row.hpp"
#include "peers/peers.hpp"
#include "peers/sweeps.hpp"

namespace bench
{
namespace
{

template <class T> struct Buffers {
    template <class Input>
    Buffers(int64_t count, int slot, Input input)
        : both{{count, slot, input}, {count, slot + 1, input}}
    {
    }

    Field<T> both[2];
};

template <int64_t n, bool with_residual = false> struct Jacobi {
    static constexpr int64_t side = n, radius = 1;

    double sweep(int parity, int64_t i, int64_t begin, int64_t end) const
    {
        const double *u = field.both[parity].data() + i * n;
        double *next = field.both[1 - parity].data() + i * n, squares = 0;
        const auto mean = [u](int64_t j) {
            return 0.25 * (u[j - n] + u[j + n] + u[j - 1] + u[j + 1]);
        };
        if constexpr (with_residual) {
#pragma omp simd reduction(+ : squares)
            for (int64_t j = begin; j < end; j++) {
                const double value = mean(j), change = value - u[j];
                next[j] = value;
                squares += change * change;
            }
        } else {
#pragma omp simd
            for (int64_t j = begin; j < end; j++)
                next[j] = mean(j);
        }
        return squares;
    }

    Result result(int parity, double squares) const
    {
        if (with_residual)
            return outputs(squares, field.both[parity].values());
        return outputs(field.both[parity].values());
    }

    Buffers<double> field{n * n, 0, jacobi::initial};
};

template <int scale> struct Helmholtz {
    static constexpr int64_t side = scaled(helmholtz::n, 2, scale), radius = 1;

    double sweep(int parity, int64_t i, int64_t begin, int64_t end) const
    {
        constexpr double weight = 1 / (helmholtz::spacing * helmholtz::spacing);
        constexpr double diagonal = -4 * weight - helmholtz::alpha;
        const double *f = source.data() + i * side, *u = field.both[parity].data() + i * side;
        double *next = field.both[1 - parity].data() + i * side, squares = 0;
#pragma omp simd reduction(+ : squares)
        for (int64_t j = begin; j < end; j++) {
            const double neighbours = u[j - side] + u[j + side] + u[j - 1] + u[j + 1];
            const double correction =
                (neighbours * weight + diagonal * u[j] - f[j]) * (1 / diagonal);
            next[j] = u[j] - correction;
            squares += correction * correction;
        }
        return squares;
    }

    Result result(int parity, double squares) const
    {
        return outputs(squares, field.both[parity].values());
    }

    Field<double> source{side * side, 0, helmholtz::source(side)};
    Buffers<double> field{side * side, 1, constant(0.0)};
};

// Its sums are in float along a row only.
template <int scale> struct Himeno {
    static constexpr int64_t side = scaled(himeno::rows, 3, scale), radius = 1;
    static constexpr int64_t points = 2 * side * side * side;

    Himeno()
    {
        for (int slot = 0; slot < himeno::coefficient_count; slot++)
            coefficients.emplace_back(points, slot, constant(himeno::coefficients[slot]));
    }

    double sweep(int parity, int64_t i, int64_t begin, int64_t end) const
    {
        double gosa = 0;
        for (int64_t j = begin; j < end; j++)
            gosa += himeno::sweep_row<side>(coefficients, pressure.both[parity].data(),
                                            pressure.both[1 - parity].data(),
                                            (i * side + j) * 2 * side);
        return gosa;
    }

    Result result(int parity, double gosa) const
    {
        return outputs(gosa, pressure.both[parity].values());
    }

    std::vector<Field<float>> coefficients;
    Buffers<float> pressure{points, himeno::coefficient_count, himeno::pressure(side)};
};

template <int scale> struct Wave {
    static constexpr int64_t radius = wave::radius, side = scaled(wave::n, 3, scale) + 2 * radius;
    static constexpr int64_t plane = side * side;

    static float ring(const float *u, int64_t by)
    {
        return u[-by * plane] + u[by * plane] + u[-by * side] + u[by * side] + u[-by] + u[by];
    }

    double sweep(int parity, int64_t i, int64_t begin, int64_t end) const
    {
        for (int64_t j = begin; j < end; j++) {
            const int64_t start = i * plane + j * side;
            const float *now = field.both[parity].data() + start, *speed = speeds.data() + start;
            float *other = field.both[1 - parity].data() + start;
#pragma omp simd
            for (int64_t k = radius; k < side - radius; k++) {
                const float *u = now + k;
                const float laplacian = -205.0F / 24 * *u + 8.0F / 5 * ring(u, 1) -
                                        1.0F / 5 * ring(u, 2) + 8.0F / 315 * ring(u, 3) -
                                        1.0F / 560 * ring(u, 4);
                other[k] = 2 * *u - other[k] + speed[k] * laplacian;
            }
        }
        return 0;
    }

    Result result(int parity, double /*sum*/) const
    {
        return outputs(field.both[parity].values());
    }

    Buffers<float> field{side * plane, 0, wave::initial};
    Field<float> speeds{side * plane, 2, wave::speed};
};

// A cell pulls its values from its neighbours. They then collide, or at a wall turn back.
struct Lattice {
    static constexpr int64_t side = lattice::side, cells = lattice::cells, radius = 1;

    double sweep(int parity, int64_t i, int64_t begin, int64_t end) const
    {
        const float *from = planes.both[parity].data() + i * side;
        float *to = planes.both[1 - parity].data() + i * side;
        const int32_t *walls = mask.data() + i * side;
#pragma omp simd
        for (int64_t j = begin; j < end; j++) {
            const float *f = from + j;
            const float rest = f[0], e = f[cells - 1], n = f[2 * cells - side];
            const float w = f[3 * cells + 1], s = f[4 * cells + side];
            const float ne = f[5 * cells - side - 1], nw = f[6 * cells - side + 1];
            const float sw = f[7 * cells + side + 1], se = f[8 * cells + side - 1];
            const float density = rest + e + n + w + s + ne + nw + sw + se, inverse = 1 / density;
            const float x = (e + ne + se - w - nw - sw) * inverse;
            const float y = (n + ne + nw - s - sw - se) * inverse;
            const float still = 1 - 1.5F * (x * x + y * y);
            const bool is_wall = walls[j] != 0;
            const auto next = [=](float value, float opposite, float weight, float along) {
                const float equilibrium = weight * density * (still + along * (3 + 4.5F * along));
                const float relaxed = value + lattice::omega * (equilibrium - value);
                return is_wall ? opposite : relaxed;
            };
            to[j] = next(rest, rest, 4.0F / 9, 0);
            to[cells + j] = next(e, w, 1.0F / 9, x);
            to[2 * cells + j] = next(n, s, 1.0F / 9, y);
            to[3 * cells + j] = next(w, e, 1.0F / 9, -x);
            to[4 * cells + j] = next(s, n, 1.0F / 9, -y);
            to[5 * cells + j] = next(ne, sw, 1.0F / 36, x + y);
            to[6 * cells + j] = next(nw, se, 1.0F / 36, y - x);
            to[7 * cells + j] = next(sw, ne, 1.0F / 36, -x - y);
            to[8 * cells + j] = next(se, nw, 1.0F / 36, x - y);
        }
        return 0;
    }

    Result result(int parity, double /*sum*/) const
    {
        return outputs(planes.both[parity].values());
    }

    Buffers<float> planes{lattice::directions * cells, 0, lattice::initial};
    Field<int32_t> mask{cells, 2, lattice::is_wall};
};

template <int scale> using LargeJacobi = Jacobi<scaled(jacobi::n, 2, scale)>;

template <template <int> class Stencil> Workload *sweeps_at(int scale)
{
    if (scale == 1)
        return new Sweeps<Stencil<1>>;
    return new Sweeps<Stencil<large_scale>>;
}

} // namespace

PEER_EXPORT Workload *peer_jacobi(const Problem &problem)
{
    return sweeps_at<LargeJacobi>(problem.scale);
}

PEER_EXPORT Workload *peer_helmholtz(const Problem &problem)
{
    return sweeps_at<Helmholtz>(problem.scale);
}

PEER_EXPORT Workload *peer_himeno(const Problem &problem)
{
    return sweeps_at<Himeno>(problem.scale);
}

PEER_EXPORT Workload *peer_wave(const Problem &problem)
{
    return sweeps_at<Wave>(problem.scale);
}

PEER_EXPORT Workload *peer_lattice(const Problem & /*problem*/)
{
    return new Sweeps<Lattice>;
}

PEER_EXPORT Workload *peer_residual(const Problem & /*problem*/)
{
    return new Sweeps<Jacobi<jacobi::small_n + 2, true>>;
}

// These tiles were the fastest of a search on Zen 5.

PEER_EXPORT Workload *peer_jacobi_by_hand(const Problem & /*problem*/)
{
    return new TiledSweeps<LargeJacobi<1>>({20, 4, 1040, 8});
}

PEER_EXPORT Workload *peer_helmholtz_by_hand(const Problem & /*problem*/)
{
    return new TiledSweeps<Helmholtz<1>>({20, 2, 1040, 8});
}

PEER_EXPORT Workload *peer_himeno_by_hand(const Problem & /*problem*/)
{
    return new TiledSweeps<Himeno<1>>({20, 2, 25, 1});
}

PEER_EXPORT Workload *peer_wave_by_hand(const Problem & /*problem*/)
{
    return new TiledSweeps<Wave<1>>({10, 4, 50, 4});
}

PEER_EXPORT Workload *peer_lattice_by_hand(const Problem & /*problem*/)
{
    return new TiledSweeps<Lattice>({20, 4, 256, 16});
}

} // namespace bench
