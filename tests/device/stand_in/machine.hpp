// A stand-in for CUDA's runtime, driver and NVRTC, to be preloaded. With it, Yoke's CUDA back end
// and StarPU's CUDA driver run on a machine with no GPU. It shows that the calls are in order and
// that the right bytes move. It says nothing of how a real GPU or driver behaves, or of speed.
//
// It is as strict as it can be: work is put off until someone waits for it, the host cannot touch
// device memory, and a call that breaks one of CUDA's rules ends the process.
#pragma once

#include "counts.hpp"

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <deque>
#include <functional>
#include <mutex>

struct CUstream_st {
    int device;
    std::deque<std::function<void()>> work;

    void drain();
};

namespace stand_in
{

constexpr int device_count = 4;

// Every call holds this.
using Guard = std::lock_guard<std::recursive_mutex>;
extern std::recursive_mutex mutex;

extern StandInCounts counts;

// For stand_in_hold_next_kernel: a kernel is about to be enqueued, or a copy has run.
void note_launch(cudaStream_t stream);
void note_copy(cudaStream_t stream);

[[noreturn]] void break_rule(const char *rule);
inline void require(bool condition, const char *rule)
{
    if (!condition)
        break_rule(rule);
}

// The calling thread's. Asking before one was selected breaks a rule of Yoke's own.
int current_device();
void push_device(int device);
int pop_device();

void drain_device(int device);
void drop_all_work();

// For stand_in_arm: how a call is to end, and whether a context or memory can be had.
cudaError_t refusal(const char *call);
cudaError_t make_context(int device);
size_t capacity_of(int device);
bool has_room(size_t bytes_in_all);

// With STAND_IN_NODE, the processes that name that file share a node's GPUs, and each sees those
// in its CUDA_VISIBLE_DEVICES. This takes some of a device's memory, or gives it back.
bool take_memory(int device, int64_t bytes);
size_t free_memory(int device);

// The address at which the stand-in itself reaches a pointer that a kernel on `device` was given.
void *reach(const void *pointer, int device);

} // namespace stand_in

// The runtime's errors and the driver's have the same numbers.
#define RETURN_ON_ERROR(type, error)                                 \
    if (const cudaError_t failure = (error); failure != cudaSuccess) \
    return static_cast<type>(failure)
#define MAY_BE_REFUSED(type) RETURN_ON_ERROR(type, stand_in::refusal(__func__))
