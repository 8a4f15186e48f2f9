// What a test can ask of the stand-in. The test looks these up with dlsym, since they are there
// only if the stand-in is preloaded.
#pragma once

#include <cstdint>

struct StandInCounts {
    int64_t blocking_calls; // those that may make the host wait for a device
    int64_t compilations;
    int64_t launches;
    int64_t most_busy_streams;   // of one device, with kernels enqueued, since the last count
    int64_t most_pending_events; // in one stream, since the last count
    int64_t downloads;           // copies to the host, and kernels that are given host memory
    int64_t overlaps;            // held kernels that a copy on another stream has overtaken
    int64_t resets;
    int64_t contexts_held;    // retained and not yet released
    int64_t contexts_entered; // pushed and not yet popped, by the thread that asks
    unsigned devices_used;    // a bit for each that has had a context, since the last count
};

enum class StandInFault {
    none,
    call,   // the call that has `number` others before it is refused
    sticky, // so is every call after it, and the devices stop, as when a kernel has faulted
    taken,  // no context can be made on the devices whose bits are set in `number`
    full,   // those devices have a megabyte free
    memory, // each device's allocations get `number` bytes in all, whatever it says is free
};

extern "C" {
void stand_in_count(StandInCounts *counts);
// The next kernel stays under way until its device has run a copy on another stream, until a call
// waits for the kernel, or for five seconds.
void stand_in_hold_next_kernel();
// Meanwhile no event that is asked about has been reached.
void stand_in_freeze(bool freezes);
void stand_in_arm(StandInFault fault, int64_t number);
// The function that the fault has struck first, or null.
const char *stand_in_victim();
}
