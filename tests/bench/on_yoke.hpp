// The apps' timed loops on Yoke. Every failure is thrown.
#pragma once

#include "workload.hpp"

#include <yoke.h>

#include <memory>
#include <string>
#include <type_traits>

namespace bench
{

using Runtime = std::unique_ptr<yk_runtime, yk_status (*)(yk_runtime *)>;

void check(yk_status status);
// A null `scheduler` is the default one.
Runtime start_yoke(const char *devices, const char *scheduler = nullptr);

// A runtime of its own, with the app's arrays filled and its kernels built.
class YokeWorkload : public Workload
{
  public:
    void run(int passes) final;
    // Computes the coming pass that many times without moving on. A stencil's input then stays as
    // it is, so only the first of them needs halos.
    void repeat(int passes);

    yk_runtime *runtime() const
    {
        return runtime_.get();
    }

    // Of this rank's blocks.
    size_t array_bytes() const
    {
        return array_bytes_;
    }

  protected:
    explicit YokeWorkload(Runtime runtime);
    virtual void submit_pass() = 0;
    // Makes a pass's output the input of the next.
    virtual void advance()
    {
    }

    template <class T, class Input>
    yk_array *create(yk_shape shape, Input input, bool periodic = false);
    yk_array *create_scalar(yk_type type) const;

  private:
    Runtime runtime_;
    size_t array_bytes_ = 0;
};

std::unique_ptr<YokeWorkload> on_yoke(const std::string &app, const char *devices,
                                      const char *scheduler = nullptr);
// `scale` multiplies the points, but for gemm's.
std::unique_ptr<YokeWorkload> on_yoke(const std::string &app, Runtime runtime, int scale = 1);
std::unique_ptr<YokeWorkload> advect_on_yoke(Runtime runtime, int64_t n, int scale);
std::unique_ptr<YokeWorkload> gemm_on_yoke(Runtime runtime, int64_t n, const yk_kernel *kernel);

// `input` takes an element's index in the whole dense array, of which the view may be any box.
template <class T, class Input> void fill(const yk_view &view, yk_shape shape, Input input)
{
    const int last = shape.rank - 1;
    const yk_span row = view.box.axis[last];
    for (int64_t done = 0; done < yk_box_volume(&view.box); done += row.end - row.begin) {
        int64_t rest = done / (row.end - row.begin), dense_stride = 1, dense = 0, at = view.offset;
        for (int axis = last - 1; axis >= 0; axis--) {
            const yk_span span = view.box.axis[axis];
            const int64_t index = span.begin + rest % (span.end - span.begin);
            rest /= span.end - span.begin;
            dense_stride *= shape.extent[axis + 1];
            dense += index * dense_stride;
            at += index * view.stride[axis];
        }
        for (int64_t index = row.begin; index < row.end; index++)
            static_cast<T *>(view.data)[at + index] = input(dense + index);
    }
}

// Zeros are written too: untouched pages would all be one cached page, and cost no bandwidth.
template <class T, class Input>
yk_array *YokeWorkload::create(yk_shape shape, Input input, bool periodic)
{
    yk_array *array = nullptr;
    yk_view view;
    check(yk_array_create(runtime(), &array, YK_TYPE_OF_(T), shape));
    for (int axis = 0; periodic && axis < shape.rank; axis++)
        check(yk_array_set_periodic(array, axis));
    check(yk_array_acquire_owned(array, YK_OUT, &view));
    fill<T>(view, shape, input);
    array_bytes_ += yk_box_volume(&view.box) * sizeof(T);
    check(yk_array_release(array, &view));
    return array;
}

template <class T> std::vector<double> read(yk_array *array)
{
    const yk_shape shape = yk_array_shape(array);
    yk_box whole = {shape.rank, {}};
    for (int axis = 0; axis < shape.rank; axis++)
        whole.axis[axis].end = shape.extent[axis];
    std::vector<T> values(yk_box_volume(&whole));
    check(yk_array_gather(array, whole, YK_ALL_RANKS, values.data()));
    if constexpr (std::is_same_v<T, double>)
        return values;
    else
        return {values.begin(), values.end()};
}

} // namespace bench
