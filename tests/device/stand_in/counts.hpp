// What a test can ask of the stand-in. The test looks these up with dlsym, since they are there
// only if the stand-in is preloaded.
#pragma once

#include <cstdint>

struct StandInCounts {
    int64_t blocking_calls; // those that may make the host wait for a device
    int64_t launches;
    int64_t downloads; // copies to the host, and kernels that are given host memory
    int64_t overlaps;  // held kernels that a copy on another stream has overtaken
};

extern "C" {
void stand_in_count(StandInCounts *counts);
// The next kernel stays under way until its device has run a copy on another stream, until a call
// waits for the kernel, or for five seconds.
void stand_in_hold_next_kernel();
}
