// The timed loops of plain_loops.h, with their arrays.
#pragma once

#include "on_yoke.hpp"

namespace bench
{

std::unique_ptr<YokeWorkload> jacobi_on_yoke(Runtime runtime, int64_t side);
// A pass changes an array of so many bytes on the device, and then claims it for the host.
std::unique_ptr<YokeWorkload> round_trip_on_yoke(Runtime runtime, int64_t bytes);
// The small Jacobi, whose residual is read after each sweep.
std::unique_ptr<YokeWorkload> residual_on_yoke(Runtime runtime);
std::unique_ptr<YokeWorkload> wave_on_yoke(Runtime runtime, int scale);
std::unique_ptr<YokeWorkload> lattice_on_yoke(Runtime runtime);
std::unique_ptr<YokeWorkload> stream_on_yoke(Runtime runtime, int64_t n);
std::unique_ptr<YokeWorkload> chain_on_yoke(Runtime runtime, bool discards_temporaries);

} // namespace bench
