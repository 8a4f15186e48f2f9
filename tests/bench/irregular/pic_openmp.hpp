// The `pic` app's current deposit under OpenMP.
#pragma once

#include "irregular/pic_method.h"

#include <array>
#include <vector>

namespace bench
{

struct Plasma {
    std::array<int32_t, 3> side;
    double charge;
    std::vector<pic_particle> particles;
};

// Each adds the particles' current to `current`, which has three components at each node.
void deposit_with_atomics(const Plasma &plasma, std::vector<double> &current);
// The first thread adds to `current` itself. The others keep their copies from call to call, and
// all threads share the merging. That beats an array reduction, whose copies overflow the stack.
void deposit_with_copies(const Plasma &plasma, std::vector<double> &current);

} // namespace bench
