// Jacobi sweeps over a square field of floats, on Yoke.
#pragma once

#include "on_yoke.hpp"

#include <functional>
#include <vector>

namespace bench
{

// Every side works on these, and must leave the same bits.
class JacobiFields
{
  public:
    explicit JacobiFields(int64_t interior);

    // Fills the fields, and throws if `work` does not leave what the first work left.
    double milliseconds_for(const std::function<void()> &work);
    // Wraps the fields, and gives the work of so many sweeps and a wait.
    std::function<void()> sweeps_on(const Runtime &runtime, int sweeps);
    // The sweeps run twice, and the first time builds the kernel and teaches the scheduler.
    double milliseconds_on(const Runtime &runtime, int sweeps);

    std::vector<float> field, spare;

  private:
    int64_t side_;
    std::vector<float> start_, first_result_;
};

} // namespace bench
