// What a kernel's text needs to compile for the host. A block's threads take turns, each on a stack
// of its own, and a barrier ends a turn.
#pragma once

#include <cstddef>
#include <utility>

struct StandInIndex {
    unsigned x, y, z;
};

struct StandInParameter {
    size_t bytes;
    bool is_pointer;
};

struct StandInKernel {
    void (*call)(void **arguments);
    const StandInParameter *parameters;
    size_t parameter_count;
    bool has_barriers;
};

constexpr size_t stand_in_shared_bytes = 48 << 10;

extern "C" {
extern StandInIndex stand_in_thread, stand_in_block, stand_in_block_size, stand_in_grid_size;
extern long yk_local_words[];
void stand_in_barrier();
// Every thread of the block must call it.
unsigned long stand_in_exchange(unsigned mask, unsigned long bits, unsigned distance);
}

#ifdef STAND_IN_KERNEL
#include <math.h>   // NOLINT(modernize-deprecated-headers): the overloads must be global
#include <stdio.h>  // NOLINT(modernize-deprecated-headers)
#include <stdlib.h> // NOLINT(modernize-deprecated-headers)
#include <string.h> // NOLINT(modernize-deprecated-headers)

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's names
#undef __global__
#undef __device__
#undef __launch_bounds__
#undef __shared__
#define __global__
#define __device__
#define __launch_bounds__(threads)
#define __shared__ static
#define __syncthreads() stand_in_barrier()
#define __clzll(x) __builtin_clzll((unsigned long long)(x))
#define __popcll(x) __builtin_popcountll(x)
#define threadIdx stand_in_thread
#define blockIdx stand_in_block
#define blockDim stand_in_block_size
#define gridDim stand_in_grid_size

template <class T> T __shfl_xor_sync(unsigned mask, T value, int distance)
{
    unsigned long bits = 0;
    memcpy(&bits, &value, sizeof value);
    bits = stand_in_exchange(mask, bits, unsigned(distance));
    memcpy(&value, &bits, sizeof value);
    return value;
}
// NOLINTEND(bugprone-reserved-identifier)

template <class T> T atomicAdd(T *place, T term)
{
    return std::exchange(*place, *place + term);
}

template <class T> T atomicCAS(T *place, T expected, T value)
{
    return std::exchange(*place, *place == expected ? value : *place);
}

template <auto kernel, class... T, size_t... n>
static StandInKernel stand_in_describe(bool has_barriers, std::index_sequence<n...> /*positions*/)
{
    static const StandInParameter parameters[] = {{sizeof(T), std::is_pointer_v<T>}...};
    return {[](void **arguments) { kernel(*static_cast<T *>(arguments[n])...); }, parameters,
            sizeof...(T), has_barriers};
}

template <auto kernel, class... T>
static StandInKernel stand_in_describe(void (* /*kernel*/)(T...), bool has_barriers)
{
    return stand_in_describe<kernel, T...>(has_barriers, std::index_sequence_for<T...>());
}

#define STAND_IN_DESCRIBE(kernel, has_barriers) stand_in_describe<kernel>(kernel, has_barriers)
#endif
