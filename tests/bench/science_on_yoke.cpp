#include "science_on_yoke.hpp"

#include <yoke/cluster_codelets.h>
#include <yoke/codelets.h>

#include <utility>

namespace bench
{
namespace
{

class Cg : public YokeWorkload
{
  public:
    explicit Cg(const SparseMatrix &matrix) : YokeWorkload(start_yoke("cpu"))
    {
        const yk_shape vector = YK_SHAPE(matrix.order);
        const yk_shape entries = YK_SHAPE(matrix.starts[matrix.order]);
        arrays_.row_starts = create<int64_t>(YK_SHAPE(matrix.order + 1), copy_of(matrix.starts));
        arrays_.columns = create<int32_t>(entries, copy_of(matrix.columns));
        arrays_.values = create<double>(entries, copy_of(matrix.values));
        for (yk_array **array :
             {&x_, &arrays_.solution, &arrays_.residual, &arrays_.direction, &arrays_.product})
            *array = create<double>(vector, constant(1.0));
        for (yk_array **scalar :
             {&arrays_.rho, &arrays_.old_rho, &arrays_.curvature, &overlap_, &squares_})
            *scalar = create_scalar(YK_F64);
    }

    Result result() override
    {
        return {read<double>(overlap_), read<double>(x_)};
    }

  private:
    void submit_pass() override
    {
        check(yk_cg_start(runtime(), &arrays_, x_));
        for (int step = 0; step < cg::steps; step++)
            check(yk_cg_step(runtime(), &arrays_));
        check(yk_cg_dot(runtime(), x_, arrays_.solution, overlap_));
        check(yk_cg_normalise(runtime(), arrays_.solution, x_, squares_));
    }

    yk_cg_arrays arrays_{};
    yk_array *x_ = nullptr, *overlap_ = nullptr, *squares_ = nullptr;
};

class Corr : public YokeWorkload
{
  public:
    Corr() : YokeWorkload(start_yoke("cpu"))
    {
    }

    Result result() override
    {
        return {read<float>(correlations_)};
    }

  private:
    void submit_pass() override
    {
        check(yk_corr_standardise(runtime(), table_, scores_));
        check(yk_corr_correlate(runtime(), scores_, correlations_));
    }

    yk_array *table_ = create<float>(YK_SHAPE(corr::n, corr::n), corr::table);
    yk_array *scores_ = create<float>(yk_corr_scores_shape(corr::n, corr::n), constant(0.0F));
    yk_array *correlations_ = create<float>(YK_SHAPE(corr::n, corr::n), constant(0.0F));
};

class Gem : public YokeWorkload
{
  public:
    Gem() : YokeWorkload(start_yoke("cpu"))
    {
    }

    Result result() override
    {
        return {read<double>(potentials_)};
    }

  private:
    void submit_pass() override
    {
        const yk_gem_model model = {gem::size, 1, gem::dielectric, 0, 2, 0};
        check(yk_gem(runtime(), &model, atoms_, vertices_, potentials_));
    }

    yk_array *atoms_ = create<double>(YK_SHAPE(gem::atoms, gem::atom_columns), gem::atom);
    yk_array *vertices_ = create<double>(YK_SHAPE(gem::vertices, gem::vertex_columns), gem::vertex);
    yk_array *potentials_ = create<double>(YK_SHAPE(gem::vertices), constant(0.0));
};

class Cavity : public YokeWorkload
{
  public:
    Cavity() : YokeWorkload(start_yoke("cpu"))
    {
        measures_.change = create_scalar(YK_F64);
        for (yk_array *&speed : measures_.speed)
            speed = create_scalar(YK_F64);
        for (yk_array *&total : measures_.total)
            total = create_scalar(YK_F64);
    }

    // As one output, so that the change is judged by the velocities' size as it dies away.
    Result result() override
    {
        std::vector<double> values = read<double>(measures_.change);
        for (yk_array *velocity : now_.velocity) {
            const std::vector<double> component = read<double>(velocity);
            values.insert(values.end(), component.begin(), component.end());
        }
        return {values};
    }

  private:
    yk_cavity_fields create_fields()
    {
        const auto cube = [this] {
            return create<double>(YK_SHAPE(cavity::side, cavity::side, cavity::side),
                                  constant(0.0));
        };
        const yk_cavity_fields fields = {cube(), cube(), {cube(), cube(), cube()}};
        check(yk_cavity_start(runtime(), &fields));
        return fields;
    }

    void submit_pass() override
    {
        const yk_cavity_model model = {cavity::viscosity, cavity::diffusivity, cavity::dt};
        for (int step = 0; step < cavity::steps_per_check; step++) {
            check(yk_cavity_step(runtime(), &model, &now_, &other_));
            std::swap(now_, other_);
        }
        double change = 0;
        check(yk_cavity_measure(runtime(), &other_, &now_, &measures_));
        check(yk_scalar_get(measures_.change, &change));
    }

    yk_cavity_fields now_ = create_fields(), other_ = create_fields();
    yk_cavity_measures measures_{};
};

class Dstar : public YokeWorkload
{
  public:
    explicit Dstar(const std::vector<double> &scheme) : YokeWorkload(start_yoke("cpu"))
    {
        const yk_shape cube = YK_SHAPE(dstar::n, dstar::n, dstar::n);
        const auto zeros = [&] { return create<double>(cube, constant(0.0)); };
        scheme_ = create<double>(YK_SHAPE(dstar::n, YK_COMPACT_COLUMNS), copy_of(scheme.data()));
        for (int index = 0; index < dstar::fields; index++) {
            const auto initial = [index](int64_t at) { return dstar::initial(index, at); };
            fields_.push_back(
                {create<double>(cube, initial), zeros(), {zeros(), zeros(), zeros()}});
        }
    }

    Result result() override
    {
        Result values;
        for (const yk_dstar_field &field : fields_)
            values.push_back(read<double>(field.value));
        return values;
    }

  private:
    void submit_pass() override
    {
        for (int stage = 0; stage < YK_RK3_STAGES; stage++)
            for (const yk_dstar_field &field : fields_) {
                for (int axis = 0; axis < 3; axis++)
                    check(yk_compact_derivative(runtime(), scheme_, axis, field.value,
                                                field.slope[axis]));
                check(
                    yk_dstar_update(runtime(), stage, dstar::dt, dstar::velocity, nullptr, &field));
            }
    }

    yk_array *scheme_;
    std::vector<yk_dstar_field> fields_;
};

} // namespace

std::unique_ptr<YokeWorkload> cg_on_yoke(const Problem &problem)
{
    return std::make_unique<Cg>(problem.matrix);
}

std::unique_ptr<YokeWorkload> corr_on_yoke(const Problem & /*problem*/)
{
    return std::make_unique<Corr>();
}

std::unique_ptr<YokeWorkload> gem_on_yoke(const Problem & /*problem*/)
{
    return std::make_unique<Gem>();
}

std::unique_ptr<YokeWorkload> cavity_on_yoke(const Problem & /*problem*/)
{
    return std::make_unique<Cavity>();
}

std::unique_ptr<YokeWorkload> dstar_on_yoke(const Problem &problem)
{
    return std::make_unique<Dstar>(problem.scheme);
}

} // namespace bench
