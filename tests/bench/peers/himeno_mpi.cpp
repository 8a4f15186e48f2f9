// Himeno on slabs, with the OpenMP peer's rows.
#include "peers/himeno_row.hpp"
#include "peers/slabs.hpp"

#include <utility>

namespace bench
{
namespace
{

using himeno::coefficient_count, himeno::columns, himeno::rows;

class Himeno : public Slabs
{
  public:
    Himeno() : Slabs({himeno::planes, rows, columns * sizeof(float), false, true})
    {
        for (int slot = 0; slot < coefficient_count; slot++)
            fields_.emplace_back(points(), slot, constant(himeno::coefficients[slot]));
    }

    Result result() override
    {
        return {{sum()}, gather<float>()};
    }

  private:
    int64_t points() const
    {
        return (planes() + 2) * rows * columns;
    }

    Field<float> initial_pressure(int slot) const
    {
        const int64_t first = origin() * rows * columns;
        return {points(), slot,
                [first](int64_t index) { return himeno::pressure(rows)(first + index); }};
    }

    void *input_plane(int64_t plane) override
    {
        return pressure_.data() + plane * rows * columns;
    }

    double sweep(int64_t begin_row, int64_t end_row) override
    {
        double gosa = 0;
        for (int64_t row = begin_row; row < end_row; row++)
            if (row % rows != 0 && row % rows != rows - 1)
                gosa += himeno::sweep_row(fields_, pressure_.data(), next_.data(), row * columns);
        return gosa;
    }

    void swap_buffers() override
    {
        std::swap(pressure_, next_);
    }

    std::vector<Field<float>> fields_;
    Field<float> pressure_ = initial_pressure(coefficient_count);
    Field<float> next_ = initial_pressure(coefficient_count + 1);
};

} // namespace

std::unique_ptr<Slabs> mpi_himeno()
{
    return std::make_unique<Himeno>();
}

} // namespace bench
