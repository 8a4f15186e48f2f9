// What a kernel's text needs to compile for the host. A block's threads take turns, each on a stack
// of its own, and a barrier ends a turn.
#pragma once

#include <math.h>   // NOLINT(modernize-deprecated-headers): the overloads must be global
#include <stdio.h>  // NOLINT(modernize-deprecated-headers)
#include <stdlib.h> // NOLINT(modernize-deprecated-headers)
#include <string.h> // NOLINT(modernize-deprecated-headers)

#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>

struct stand_in_index {
    unsigned x, y, z;
};

extern "C" {
extern stand_in_index stand_in_thread, stand_in_block, stand_in_block_size, stand_in_grid_size;
void stand_in_barrier();
void *stand_in_reach(const void *pointer);
}

// A launch copies its arguments.
using stand_in_binder = std::function<void()> (*)(void **arguments);

#ifdef STAND_IN_KERNEL
#define __global__
#define __device__
#define __launch_bounds__(threads)
#define __shared__ static
#define __syncthreads() stand_in_barrier()
#define __clzll(x) __builtin_clzll((unsigned long long)(x))
#define __popcll(x) __builtin_popcountll(x)

static const stand_in_index &threadIdx = stand_in_thread, &blockIdx = stand_in_block,
                            &blockDim = stand_in_block_size, &gridDim = stand_in_grid_size;

template <class T> T stand_in_argument(void *place)
{
    if constexpr (std::is_pointer_v<T>)
        return static_cast<T>(stand_in_reach(*static_cast<T *>(place)));
    else
        return *static_cast<T *>(place);
}

template <class... T> std::function<void()> stand_in_bind(void (*kernel)(T...), void **arguments)
{
    const std::tuple<T...> values{stand_in_argument<T>(*arguments++)...};
    return [=] { std::apply(kernel, values); };
}

using stand_in_call = std::function<void()>;
#endif
