// What users turn on or have plugged in, and which should cost a program next to nothing.
#pragma once

#include "on_yoke.hpp"
#include "sides.hpp"

namespace bench
{

enum class Condition {
    plain,
    trace,
    summary,
    unused_accelerator
};

// The unused accelerator is an OpenCL device beside `devices`.
Runtime start_under(Condition condition, const std::string &devices,
                    yk_config config = YK_CONFIG_INIT);

// The plain side comes first, and its family is "Yoke".
Sides yoke_sides(const std::function<double(Condition)> &sample, bool with_accelerator = true);

// How much of its plain speed Yoke keeps under each of the other conditions.
void print_conditions_row(const Sides &sides, const std::string &measure = "The same");

} // namespace bench
