// GEM without salt: a sum over the atoms for each vertex, and by hand each atom against a block of
// vertices, which is a few vectors long.
#include "peers/field.hpp"
#include "peers/peers.hpp"

#include <cmath>

namespace bench
{
namespace
{

using namespace gem;

constexpr int block = 16;
static_assert(vertices % block == 0, "there is no code for a ragged block");

double potential(double sum, double net_charge)
{
    constexpr double alpha = 0.571412, beta = 1 / dielectric;
    return ((1 + alpha) * sum - alpha * (1 - beta) * net_charge / size) /
           (dielectric * (1 + alpha * beta));
}

void sum_vertex(const double *atom_rows, const double *place, double *result)
{
    double sum = 0, net_charge = 0;
#pragma omp simd reduction(+ : sum, net_charge)
    for (int64_t index = 0; index < atoms; index++) {
        const double *row = atom_rows + index * atom_columns;
        const double x = place[0] - row[0], y = place[1] - row[1], z = place[2] - row[2];
        sum += row[3] / std::sqrt(x * x + y * y + z * z);
        net_charge += row[3];
    }
    *result = potential(sum, net_charge);
}

void sum_block(const double *atom_rows, const double *vertex_rows, double *potentials)
{
    double place[3][block], sums[block] = {}, net_charge = 0;
    for (int axis = 0; axis < 3; axis++)
        for (int v = 0; v < block; v++)
            place[axis][v] = vertex_rows[v * vertex_columns + axis];
    for (int64_t index = 0; index < atoms; index++) {
        const double *row = atom_rows + index * atom_columns;
        net_charge += row[3];
#pragma omp simd
        for (int v = 0; v < block; v++) {
            const double x = place[0][v] - row[0], y = place[1][v] - row[1];
            const double z = place[2][v] - row[2];
            sums[v] += row[3] / std::sqrt(x * x + y * y + z * z);
        }
    }
    for (int v = 0; v < block; v++)
        potentials[v] = potential(sums[v], net_charge);
}

// A call of `sum` does `count` vertices.
template <auto sum, int count> class Gem : public Workload
{
  public:
    void run(int passes) override
    {
        for (int pass = 0; pass < passes; pass++)
            parallel_for(0, vertices / count, [&](int64_t at) {
                sum(atoms_.data(), vertices_.data() + at * count * vertex_columns,
                    potentials_.data() + at * count);
            });
    }

    Result result() override
    {
        return {potentials_.values()};
    }

  private:
    Field<double> atoms_{atoms * atom_columns, 0, atom};
    Field<double> vertices_{vertices * vertex_columns, 1, vertex};
    Field<double> potentials_{vertices, 2, constant(0.0)};
};

} // namespace

PEER_EXPORT Workload *peer_gem(const Problem & /*problem*/)
{
    return new Gem<sum_vertex, 1>;
}

PEER_EXPORT Workload *peer_gem_by_hand(const Problem & /*problem*/)
{
    return new Gem<sum_block, block>;
}

} // namespace bench
