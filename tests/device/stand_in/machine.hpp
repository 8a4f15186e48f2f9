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

void require(bool condition, const char *rule);

// The calling thread's. Asking before one was selected breaks a rule of Yoke's own.
int current_device();
void push_device(int device);
int pop_device();

void drain_device(int device);

// The address at which the stand-in itself reaches a pointer that a kernel on `device` was given.
void *reach(const void *pointer, int device);

} // namespace stand_in
