// The sides of a comparison, which take turns in one process.
#pragma once

#include "peer_module.hpp"

#include <functional>
#include <string>
#include <vector>

namespace bench
{

// One way to do the work. Of several sides in a family, such as a runtime under each of its
// policies, the best speaks for it.
struct Side {
    std::string family, variant;
    // Returns a figure of which less is better, and throws if the work's result is wrong.
    std::function<double()> sample;
    std::vector<double> figures = {};

    // Such as "OpenMP (gcc)".
    std::string name() const;
    double typical() const;
};

using Sides = std::vector<Side>;

// Adds a side for each module of peers that has OpenMP, and for oneTBB's if `with_tbb`. It takes
// its samples with the module's team bound.
void add_peer_sides(Sides &sides, bool with_tbb,
                    const std::function<double(const PeerModule &)> &sample);

// Samples every side once a round, forwards and backwards by turns, each in a quiet process.
void take_turns(Sides &sides, int rounds);

// Null if the family has no side.
const Side *find_best(const Sides &sides, const std::string &family);
// Throws then.
const Side &best(const Sides &sides, const std::string &family);

// Round by round.
std::vector<double> ratios(const Side &numerator, const Side &denominator);

// The cores that this process may use. Every side has a worker on each.
int worker_count();
bool has_opencl_device();

// Repeats `work` for about that long, and returns the mean seconds of a repeat.
double seconds_each(double duration, const std::function<void()> &work);

} // namespace bench
