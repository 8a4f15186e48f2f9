#include "on_yoke.hpp"

#include "loops_on_yoke.hpp"
#include "problems.hpp"

#include <yoke/cluster_codelets.h>
#include <yoke/codelets.h>

#include <stdexcept>
#include <utility>

namespace bench
{

void check(yk_status status)
{
    if (status != YK_OK)
        throw std::runtime_error(std::string(yk_status_text(status)) + ": " + yk_error_message());
}

Runtime start_yoke(const char *devices, const char *scheduler)
{
    yk_config config = YK_CONFIG_INIT;
    config.devices = devices;
    config.scheduler = scheduler;
    yk_runtime *runtime = nullptr;
    check(yk_init(&runtime, &config));
    return {runtime, yk_shutdown};
}

YokeWorkload::YokeWorkload(Runtime runtime) : runtime_(std::move(runtime))
{
}

void YokeWorkload::run(int passes)
{
    for (int pass = 0; pass < passes; pass++) {
        submit_pass();
        advance();
    }
    check(yk_wait(runtime()));
}

void YokeWorkload::repeat(int passes)
{
    for (int pass = 0; pass < passes; pass++)
        submit_pass();
    check(yk_wait(runtime()));
}

yk_array *YokeWorkload::create_scalar(yk_type type) const
{
    yk_array *scalar = nullptr;
    check(yk_scalar_create(runtime(), &scalar, type));
    return scalar;
}

namespace
{

class Himeno : public YokeWorkload
{
  public:
    Himeno(Runtime started, int scale) : YokeWorkload(std::move(started))
    {
        const int64_t side = scaled(himeno::rows, 3, scale);
        const yk_shape grid = YK_SHAPE(side, side, 2 * side);
        std::vector<yk_array *> fields;
        for (const float value : himeno::coefficients)
            fields.push_back(create<float>(grid, constant(value)));
        coefficients_ = {{fields[0], fields[1], fields[2], fields[3]},
                         {fields[4], fields[5], fields[6]},
                         {fields[7], fields[8], fields[9]},
                         fields[10],
                         fields[11]};
        pressure_ = create<float>(grid, himeno::pressure(side));
        next_ = create<float>(grid, himeno::pressure(side));
        gosa_ = create_scalar(YK_F64);
        check(yk_kernel_prepare(runtime(), yk_himeno_kernel()));
    }

    Result result() override
    {
        return outputs(read<double>(gosa_), read<float>(pressure_));
    }

  private:
    void submit_pass() override
    {
        check(yk_himeno_sweep(runtime(), &coefficients_, himeno::omega, pressure_, next_, gosa_));
    }

    void advance() override
    {
        std::swap(pressure_, next_);
    }

    yk_himeno_coefficients coefficients_{};
    yk_array *pressure_, *next_, *gosa_;
};

class Advect : public YokeWorkload
{
  public:
    Advect(Runtime started, int64_t n, int scale) : YokeWorkload(std::move(started))
    {
        const yk_shape grid = YK_SHAPE(scale * n, n, n);
        u_ = create<double>(grid, advect::initial, true);
        next_ = create<double>(grid, advect::initial, true);
        check(yk_kernel_prepare(runtime(), yk_advect_kernel(0)));
    }

    Result result() override
    {
        return {read<double>(u_)};
    }

  private:
    void submit_pass() override
    {
        check(yk_advect_step(runtime(), advect::courant, u_, next_));
    }

    void advance() override
    {
        std::swap(u_, next_);
    }

    yk_array *u_, *next_;
};

class Helmholtz : public YokeWorkload
{
  public:
    Helmholtz(Runtime started, int scale) : YokeWorkload(std::move(started))
    {
        const int64_t side = scaled(helmholtz::n, 2, scale);
        const yk_shape grid = YK_SHAPE(side, side);
        f_ = create<double>(grid, helmholtz::source(side));
        u_ = create<double>(grid, constant(0.0));
        next_ = create<double>(grid, constant(0.0));
        squares_ = create_scalar(YK_F64);
        check(yk_kernel_prepare(runtime(), yk_helmholtz_kernel()));
    }

    Result result() override
    {
        return outputs(read<double>(squares_), read<double>(u_));
    }

  private:
    void submit_pass() override
    {
        check(yk_helmholtz_sweep(runtime(), helmholtz::alpha, helmholtz::spacing, f_, u_, next_,
                                 squares_));
    }

    void advance() override
    {
        std::swap(u_, next_);
    }

    yk_array *f_, *u_, *next_, *squares_;
};

class Gemm : public YokeWorkload
{
  public:
    Gemm(Runtime started, int64_t n, const yk_kernel *kernel)
        : YokeWorkload(std::move(started)), kernel_(kernel)
    {
        const yk_shape square = YK_SHAPE(n, n);
        a_ = create<float>(square, gemm::a);
        b_ = create<float>(square, gemm::b);
        c_ = create<float>(square, gemm::c);
        check(yk_kernel_prepare(runtime(), kernel));
    }

    Result result() override
    {
        return {read<float>(c_)};
    }

  private:
    void submit_pass() override
    {
        check(yk_gemm_with(runtime(), kernel_, gemm::alpha, a_, b_, gemm::beta, c_));
    }

    const yk_kernel *kernel_;
    yk_array *a_, *b_, *c_;
};

class Kmeans : public YokeWorkload
{
  public:
    Kmeans(Runtime started, int scale) : YokeWorkload(std::move(started))
    {
        const int64_t count = scale * kmeans::points;
        const yk_shape centres = YK_SHAPE(kmeans::clusters, kmeans::features);
        arrays_.points = create<float>(YK_SHAPE(kmeans::features, count), kmeans::point(count));
        arrays_.centres = create<float>(centres, kmeans::centre);
        arrays_.labels = create<int32_t>(YK_SHAPE(count), constant(-1));
        arrays_.sums = create<double>(centres, constant(0.0));
        arrays_.sizes = create<int64_t>(YK_SHAPE(kmeans::clusters), constant(0));
        arrays_.moved = create_scalar(YK_I64);
        arrays_.inertia = create_scalar(YK_F64);
        check(yk_kernel_prepare(runtime(), yk_kmeans_assign_kernel()));
        check(yk_kernel_prepare(runtime(), yk_kmeans_update_kernel()));
    }

    Result result() override
    {
        return {read<double>(arrays_.inertia), read<int64_t>(arrays_.moved),
                read<float>(arrays_.centres), read<int32_t>(arrays_.labels)};
    }

  private:
    void submit_pass() override
    {
        check(yk_kmeans_assign(runtime(), &arrays_));
        // A real run waits for this on every pass, to know when to stop.
        int64_t moved = 0;
        check(yk_scalar_get(arrays_.moved, &moved));
        check(yk_kmeans_update(runtime(), &arrays_));
    }

    yk_kmeans_arrays arrays_{};
};

} // namespace

std::unique_ptr<YokeWorkload> advect_on_yoke(Runtime runtime, int64_t n, int scale)
{
    return std::make_unique<Advect>(std::move(runtime), n, scale);
}

std::unique_ptr<YokeWorkload> gemm_on_yoke(Runtime runtime, int64_t n, const yk_kernel *kernel)
{
    return std::make_unique<Gemm>(std::move(runtime), n, kernel);
}

std::unique_ptr<YokeWorkload> on_yoke(const std::string &app, const char *devices,
                                      const char *scheduler)
{
    return on_yoke(app, start_yoke(devices, scheduler));
}

std::unique_ptr<YokeWorkload> on_yoke(const std::string &app, Runtime runtime, int scale)
{
    if (app == "advect")
        return advect_on_yoke(std::move(runtime), advect::n, scale);
    if (app == "himeno")
        return std::make_unique<Himeno>(std::move(runtime), scale);
    if (app == "helmholtz")
        return std::make_unique<Helmholtz>(std::move(runtime), scale);
    if (app == "jacobi")
        return jacobi_on_yoke(std::move(runtime), scaled(jacobi::n, 2, scale));
    if (app == "wave")
        return wave_on_yoke(std::move(runtime), scale);
    if (app == "gemm")
        return gemm_on_yoke(std::move(runtime), gemm::n, yk_gemm_kernel());
    if (app == "kmeans")
        return std::make_unique<Kmeans>(std::move(runtime), scale);
    throw std::invalid_argument("no app is named " + app);
}

} // namespace bench
