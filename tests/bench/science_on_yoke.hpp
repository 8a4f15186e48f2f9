// The timed loops of five more apps on Yoke, at their usual sizes.
#pragma once

#include "on_yoke.hpp"
#include "problems.hpp"

namespace bench
{

// A pass is a solve of 25 steps.
std::unique_ptr<YokeWorkload> cg_on_yoke(const Problem &problem);
// A pass standardises the table and correlates it.
std::unique_ptr<YokeWorkload> corr_on_yoke(const Problem &problem);
std::unique_ptr<YokeWorkload> gem_on_yoke(const Problem &problem);
// A pass is the steps between two looks at the residual, and one look.
std::unique_ptr<YokeWorkload> cavity_on_yoke(const Problem &problem);
// A pass is a step of three stages.
std::unique_ptr<YokeWorkload> dstar_on_yoke(const Problem &problem);

} // namespace bench
