// The apps' timed loops on Yoke. Every failure is thrown.
#pragma once

#include "workload.hpp"

#include <yoke.h>

#include <memory>
#include <string>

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

    yk_runtime *runtime() const
    {
        return runtime_.get();
    }

    size_t array_bytes() const
    {
        return array_bytes_;
    }

  protected:
    explicit YokeWorkload(Runtime runtime);
    virtual void submit_pass() = 0;

    template <class T, class Input> yk_array *create(yk_shape shape, Input input);

  private:
    Runtime runtime_;
    size_t array_bytes_ = 0;
};

std::unique_ptr<YokeWorkload> on_yoke(const std::string &app, const char *devices,
                                      const char *scheduler = nullptr);

} // namespace bench
