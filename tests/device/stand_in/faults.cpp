// Calls that fail on request.
#include "machine.hpp"

#include <cstring>

using stand_in::Guard;
using stand_in::mutex;

namespace
{

constexpr int64_t context_bytes = 4 << 20;

StandInFault armed = StandInFault::none;
int64_t argument;
const char *victim;

bool is_among(int device)
{
    return (argument >> device & 1) != 0;
}

// A context outlives a fault, so that it can be entered and released.
bool outlives_faults(const char *call)
{
    return std::strncmp(call, "cuCtx", 5) == 0 || std::strncmp(call, "cuDevice", 8) == 0;
}

} // namespace

void stand_in_arm(StandInFault fault, int64_t number)
{
    const Guard guard(mutex);
    armed = fault;
    argument = number;
    victim = nullptr;
}

const char *stand_in_victim()
{
    const Guard guard(mutex);
    return victim;
}

cudaError_t stand_in::refusal(const char *call)
{
    const Guard guard(mutex);
    if (armed == StandInFault::call && argument-- == 0) {
        victim = call;
        return cudaErrorUnknown;
    }
    if (armed != StandInFault::sticky || outlives_faults(call) || argument-- > 0)
        return cudaSuccess;
    victim = victim != nullptr ? victim : call;
    drop_all_work();
    return cudaErrorIllegalAddress;
}

cudaError_t stand_in::make_context(int device)
{
    const Guard guard(mutex);
    if (armed == StandInFault::taken && is_among(device))
        return cudaErrorDevicesUnavailable;
    static bool has_context[device_count];
    if (!has_context[device] && !take_memory(device, context_bytes))
        return cudaErrorMemoryAllocation;
    has_context[device] = true;
    counts.devices_used |= 1U << device;
    return cudaSuccess;
}

size_t stand_in::capacity_of(int device)
{
    return armed == StandInFault::full && is_among(device) ? size_t{1} << 20 : free_memory(device);
}

bool stand_in::has_room(size_t bytes_in_all)
{
    if (armed != StandInFault::memory || bytes_in_all <= size_t(argument))
        return true;
    victim = "cudaMalloc";
    return false;
}
