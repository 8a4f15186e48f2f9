// Schedulers that split loops and place tasks at random.
#pragma once

#include <cstdint>

namespace property
{

// Cuts each pass anew, into random rounds and boxes.
constexpr const char *erratic_scheduler = "random";
// Cuts a loop into random boxes, and mostly keeps to them, so that its plans are cached.
constexpr const char *steady_scheduler = "random-steady";

// Registers both as well.
void seed_schedulers(uint64_t seed);

// How many passes have had the steady scheduler's split from a cached plan, in this process.
int64_t cached_steady_passes();

} // namespace property
