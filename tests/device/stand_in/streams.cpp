// The current device, streams and events.
#include "machine.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <set>
#include <vector>

using stand_in::Guard;
using stand_in::mutex;
using stand_in::require;

struct CUevent_st {
    int device;
    cudaStream_t stream = nullptr;
    int polls = 0;
    std::shared_ptr<double> milliseconds; // negative until the stream gets there
};

namespace
{

thread_local int selected = -1;
thread_local std::vector<int> visiting;
std::set<cudaStream_t> streams;
std::map<cudaStream_t, int64_t> pending_events;
std::vector<cudaStream_t> launched; // those that have had a kernel, the latest last

// The kernel that stand_in_hold_next_kernel holds.
struct Hold {
    bool is_armed = false;
    cudaStream_t stream = nullptr;
    std::shared_ptr<bool> has_run;
    double until = 0;
} hold;
bool is_frozen;

double now()
{
    const auto time = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::milli>(time).count();
}

bool is_held(cudaStream_t stream)
{
    return hold.stream == stream && !*hold.has_run && now() < hold.until;
}

void forget_launches(cudaStream_t stream)
{
    launched.erase(std::remove(launched.begin(), launched.end(), stream), launched.end());
}

void run_next(cudaStream_t stream)
{
    const std::function<void()> work = std::move(stream->work.front());
    stream->work.pop_front();
    work();
}

void run_up_to(const CUevent_st &event)
{
    while (event.milliseconds && *event.milliseconds < 0 && !event.stream->work.empty())
        run_next(event.stream);
}

// Later kernels run first wherever no wait forbids that, so that a missing wait shows.
void let_others_overtake(cudaStream_t stream)
{
    if (hold.stream != nullptr && is_held(hold.stream))
        return;
    const std::vector<cudaStream_t> others(launched.rbegin(), launched.rend());
    for (cudaStream_t other : others)
        if (other != stream && other->device == stream->device)
            other->drain();
}

} // namespace

std::recursive_mutex stand_in::mutex;
StandInCounts stand_in::counts;

void stand_in_count(StandInCounts *counts)
{
    const Guard guard(mutex);
    *counts = stand_in::counts;
    counts->contexts_entered = int64_t(visiting.size());
    stand_in::counts.devices_used = 0;
    stand_in::counts.most_busy_streams = stand_in::counts.most_pending_events = 0;
}

void stand_in_hold_next_kernel()
{
    const Guard guard(mutex);
    hold.is_armed = true;
}

void stand_in_freeze(bool freezes)
{
    const Guard guard(mutex);
    is_frozen = freezes;
}

void stand_in::note_launch(cudaStream_t stream)
{
    counts.launches++;
    forget_launches(stream);
    const auto others = std::count_if(launched.begin(), launched.end(), [&](cudaStream_t other) {
        return other->device == stream->device && !other->work.empty();
    });
    counts.most_busy_streams = std::max(counts.most_busy_streams, others + 1);
    launched.push_back(stream);
    if (!hold.is_armed)
        return;
    hold = {false, stream, std::make_shared<bool>(false), now() + 5000};
    stream->work.emplace_back([has_run = hold.has_run] { *has_run = true; });
}

void stand_in::note_copy(cudaStream_t stream)
{
    if (hold.stream == nullptr || hold.stream == stream || !is_held(hold.stream) ||
        hold.stream->device != stream->device)
        return;
    counts.overlaps++;
    hold = {};
}

void stand_in::break_rule(const char *rule)
{
    std::fprintf(stderr, "CUDA stand-in: %s\n", rule);
    std::abort();
}

int stand_in::current_device()
{
    require(!visiting.empty() || selected >= 0, "a call would make a context on device 0 unasked");
    return visiting.empty() ? selected : visiting.back();
}

void stand_in::push_device(int device)
{
    visiting.push_back(device);
}

int stand_in::pop_device()
{
    require(!visiting.empty(), "a context was popped that was never pushed");
    const int device = visiting.back();
    visiting.pop_back();
    return device;
}

void stand_in::drain_device(int device)
{
    for (cudaStream_t stream : streams)
        if (stream->device == device)
            stream->drain();
}

void stand_in::drop_all_work()
{
    for (cudaStream_t stream : streams)
        stream->work.clear();
}

void CUstream_st::drain()
{
    while (!work.empty())
        run_next(this);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cudaError_t cudaSetDevice(int device)
{
    MAY_BE_REFUSED(cudaError_t);
    RETURN_ON_ERROR(cudaError_t, stand_in::make_context(device));
    selected = device;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device)
{
    *device = stand_in::current_device();
    return cudaSuccess;
}

cudaError_t cudaDeviceReset()
{
    const Guard guard(mutex);
    stand_in::counts.resets++;
    return cudaSuccess;
}

cudaError_t cudaGetLastError()
{
    return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize()
{
    const Guard guard(mutex);
    stand_in::counts.blocking_calls++;
    stand_in::drain_device(stand_in::current_device());
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned /*flags*/)
{
    const Guard guard(mutex);
    MAY_BE_REFUSED(cudaError_t);
    streams.insert(*stream = new CUstream_st{stand_in::current_device(), {}});
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    const Guard guard(mutex);
    stream->drain();
    streams.erase(stream);
    forget_launches(stream);
    pending_events.erase(stream);
    delete stream;
    return stand_in::refusal(__func__);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    const Guard guard(mutex);
    stand_in::counts.blocking_calls++;
    stream->drain();
    return stand_in::refusal(__func__);
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    const Guard guard(mutex);
    MAY_BE_REFUSED(cudaError_t);
    return stream->work.empty() ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned /*flags*/)
{
    MAY_BE_REFUSED(cudaError_t);
    *event = new CUevent_st{stand_in::current_device(), nullptr, 0, nullptr};
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    delete event;
    return stand_in::refusal(__func__);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    const Guard guard(mutex);
    MAY_BE_REFUSED(cudaError_t);
    require(event->device == stream->device, "an event was recorded on another device's stream");
    *event = {event->device, stream, 0, std::make_shared<double>(-1)};
    stand_in::counts.most_pending_events =
        std::max(stand_in::counts.most_pending_events, ++pending_events[stream]);
    stream->work.emplace_back([time = event->milliseconds, stream] {
        *time = now();
        pending_events[stream]--;
    });
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/)
{
    const Guard guard(mutex);
    MAY_BE_REFUSED(cudaError_t);
    require(event != nullptr && event->milliseconds, "a stream waits for an unrecorded event");
    stream->work.emplace_back([recorded = *event] { run_up_to(recorded); });
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    const Guard guard(mutex);
    MAY_BE_REFUSED(cudaError_t);
    stand_in::counts.blocking_calls++;
    run_up_to(*event);
    return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    const Guard guard(mutex);
    MAY_BE_REFUSED(cudaError_t);
    if (event->milliseconds && *event->milliseconds < 0 &&
        (++event->polls < 3 || is_frozen || is_held(event->stream)))
        return cudaErrorNotReady;
    if (event->milliseconds && *event->milliseconds < 0)
        let_others_overtake(event->stream);
    run_up_to(*event);
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t from, cudaEvent_t to)
{
    const Guard guard(mutex);
    MAY_BE_REFUSED(cudaError_t);
    require(from->device == to->device && *from->milliseconds >= 0 && *to->milliseconds >= 0,
            "a time was asked between unfinished events, or those of two devices");
    *milliseconds = static_cast<float>(*to->milliseconds - *from->milliseconds);
    return cudaSuccess;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
