// One side of a comparison: an app's timed loop, with its data in place.
#pragma once

#include <utility>
#include <vector>

namespace bench
{

// Each output of a workload, with a scalar as an array of one.
using Result = std::vector<std::vector<double>>;

inline std::vector<double> output(double scalar)
{
    return {scalar};
}

inline std::vector<double> output(std::vector<double> values)
{
    return values;
}

// A list in braces would copy each, and one can take a gigabyte.
template <class... Outputs> Result outputs(Outputs... each)
{
    Result result;
    (result.push_back(output(std::move(each))), ...);
    return result;
}

class Workload
{
  public:
    Workload() = default;
    virtual ~Workload() = default;
    Workload(const Workload &) = delete;
    Workload &operator=(const Workload &) = delete;

    // Returns when the passes are complete.
    virtual void run(int passes) = 0;
    virtual Result result() = 0;
};

// Throws unless each output agrees, to `tolerance` times its largest magnitude.
void require_agreement(const Result &actual, const Result &expected, double tolerance);

} // namespace bench
