// One side of a comparison: an app's timed loop, with its data in place.
#pragma once

#include <vector>

namespace bench
{

// Each output of a workload, with a scalar as an array of one.
using Result = std::vector<std::vector<double>>;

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
