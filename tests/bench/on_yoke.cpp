#include "on_yoke.hpp"

#include "problems.hpp"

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
    for (int pass = 0; pass < passes; pass++)
        submit_pass();
    check(yk_wait(runtime()));
}

// Zeros are written too: untouched pages would all be one cached page, and cost no bandwidth.
template <class T, class Input> yk_array *YokeWorkload::create(yk_shape shape, Input input)
{
    yk_array *array = nullptr;
    yk_view view;
    check(yk_array_create(runtime(), &array, YK_TYPE_OF_(T), shape));
    check(yk_array_acquire(array, nullptr, YK_OUT, &view));
    const int64_t count = yk_box_volume(&view.box);
    for (int64_t index = 0; index < count; index++)
        static_cast<T *>(view.data)[view.offset + index] = input(index);
    check(yk_array_release(array, &view));
    array_bytes_ += count * sizeof(T);
    return array;
}

namespace
{

template <class T> std::vector<double> read(yk_array *array)
{
    yk_view view;
    check(yk_array_acquire(array, nullptr, YK_IN, &view));
    const T *first = static_cast<const T *>(view.data) + view.offset;
    std::vector<double> values(first, first + yk_box_volume(&view.box));
    check(yk_array_release(array, &view));
    return values;
}

yk_array *create_scalar(yk_runtime *runtime, yk_type type)
{
    yk_array *scalar = nullptr;
    check(yk_scalar_create(runtime, &scalar, type));
    return scalar;
}

class Himeno : public YokeWorkload
{
  public:
    explicit Himeno(Runtime started) : YokeWorkload(std::move(started))
    {
        const yk_shape grid = YK_SHAPE(himeno::planes, himeno::rows, himeno::columns);
        std::vector<yk_array *> fields;
        for (const float value : himeno::coefficients)
            fields.push_back(create<float>(grid, constant(value)));
        coefficients_ = {{fields[0], fields[1], fields[2], fields[3]},
                         {fields[4], fields[5], fields[6]},
                         {fields[7], fields[8], fields[9]},
                         fields[10],
                         fields[11]};
        pressure_ = create<float>(grid, himeno::pressure);
        next_ = create<float>(grid, himeno::pressure);
        gosa_ = create_scalar(runtime(), YK_F64);
        check(yk_kernel_prepare(runtime(), yk_himeno_kernel()));
    }

    Result result() override
    {
        return {read<double>(gosa_), read<float>(pressure_)};
    }

  private:
    void submit_pass() override
    {
        check(yk_himeno_sweep(runtime(), &coefficients_, himeno::omega, pressure_, next_, gosa_));
        std::swap(pressure_, next_);
    }

    yk_himeno_coefficients coefficients_{};
    yk_array *pressure_, *next_, *gosa_;
};

class Helmholtz : public YokeWorkload
{
  public:
    explicit Helmholtz(Runtime started) : YokeWorkload(std::move(started))
    {
        const yk_shape grid = YK_SHAPE(helmholtz::n, helmholtz::n);
        f_ = create<double>(grid, helmholtz::source);
        u_ = create<double>(grid, constant(0.0));
        next_ = create<double>(grid, constant(0.0));
        squares_ = create_scalar(runtime(), YK_F64);
        check(yk_kernel_prepare(runtime(), yk_helmholtz_kernel()));
    }

    Result result() override
    {
        return {read<double>(squares_), read<double>(u_)};
    }

  private:
    void submit_pass() override
    {
        check(yk_helmholtz_sweep(runtime(), helmholtz::alpha, helmholtz::spacing, f_, u_, next_,
                                 squares_));
        std::swap(u_, next_);
    }

    yk_array *f_, *u_, *next_, *squares_;
};

class Gemm : public YokeWorkload
{
  public:
    explicit Gemm(Runtime started) : YokeWorkload(std::move(started))
    {
        const yk_shape square = YK_SHAPE(gemm::n, gemm::n);
        a_ = create<float>(square, gemm::a);
        b_ = create<float>(square, gemm::b);
        c_ = create<float>(square, gemm::c);
        check(yk_kernel_prepare(runtime(), yk_gemm_kernel()));
    }

    Result result() override
    {
        return {read<float>(c_)};
    }

  private:
    void submit_pass() override
    {
        check(yk_gemm(runtime(), gemm::alpha, a_, b_, gemm::beta, c_));
    }

    yk_array *a_, *b_, *c_;
};

class Kmeans : public YokeWorkload
{
  public:
    explicit Kmeans(Runtime started) : YokeWorkload(std::move(started))
    {
        const yk_shape centres = YK_SHAPE(kmeans::clusters, kmeans::features);
        arrays_.points = create<float>(YK_SHAPE(kmeans::features, kmeans::points), kmeans::point);
        arrays_.centres = create<float>(centres, kmeans::centre);
        arrays_.labels = create<int32_t>(YK_SHAPE(kmeans::points), constant(-1));
        arrays_.sums = create<double>(centres, constant(0.0));
        arrays_.sizes = create<int64_t>(YK_SHAPE(kmeans::clusters), constant(0));
        arrays_.moved = create_scalar(runtime(), YK_I64);
        arrays_.inertia = create_scalar(runtime(), YK_F64);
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

std::unique_ptr<YokeWorkload> on_yoke(const std::string &app, const char *devices,
                                      const char *scheduler)
{
    Runtime runtime = start_yoke(devices, scheduler);
    if (app == "himeno")
        return std::make_unique<Himeno>(std::move(runtime));
    if (app == "helmholtz")
        return std::make_unique<Helmholtz>(std::move(runtime));
    if (app == "gemm")
        return std::make_unique<Gemm>(std::move(runtime));
    if (app == "kmeans")
        return std::make_unique<Kmeans>(std::move(runtime));
    throw std::invalid_argument("no app is named " + app);
}

} // namespace bench
