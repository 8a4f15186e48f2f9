// Makes random fields and loops.
#pragma once

#include "property/serial.hpp"
#include "support/random.hpp"

namespace property
{

Field random_field(test::Random &random, int rank);

// Most are valid. The others test that the runtime refuses them.
Loop random_loop(test::Random &random, int loop_rank, const std::vector<Field> &fields);

} // namespace property
