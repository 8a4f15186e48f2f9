// The apps' timed loops on Yoke. Every failure is thrown.
#pragma once

#include "workload.hpp"

#include <yoke.h>

#include <memory>
#include <string>

namespace bench
{

// A runtime of its own, with the app's arrays filled and its kernels built.
class YokeWorkload : public Workload
{
  public:
    void run(int passes) final;

    yk_runtime *runtime() const
    {
        return runtime_.get();
    }

    size_t array_bytes() const
    {
        return array_bytes_;
    }

  protected:
    explicit YokeWorkload(const yk_config &config);
    virtual void submit_pass() = 0;

    template <class T, class Input> yk_array *create(yk_shape shape, Input input);

  private:
    std::unique_ptr<yk_runtime, yk_status (*)(yk_runtime *)> runtime_{nullptr, yk_shutdown};
    size_t array_bytes_ = 0;
};

// A null `scheduler` is the default one.
std::unique_ptr<YokeWorkload> on_yoke(const std::string &app, const char *devices,
                                      const char *scheduler = nullptr);

} // namespace bench
