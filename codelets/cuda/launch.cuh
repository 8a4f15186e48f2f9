// What a launcher takes from a yk_launch, in forms that a kernel can be passed.
#pragma once

#include "versions.h"

#include <cuda_runtime.h>

// An array of two or three axes, by global indices.
template <class T> struct Array {
    T *data;
    int64_t offset, stride0, stride1;

    __device__ T &operator()(int64_t i, int64_t j) const
    {
        return data[offset + i * stride0 + j];
    }

    __device__ T &operator()(int64_t i, int64_t j, int64_t k) const
    {
        return data[offset + i * stride0 + j * stride1 + k];
    }
};

template <class T> static Array<T> array_in(const yk_launch *launch, int position)
{
    const yk_view &view = launch->views[position];
    return {static_cast<T *>(view.data), view.offset, view.stride[0], view.stride[1]};
}

template <class T> static T value_in(const yk_launch *launch, int position)
{
    return *static_cast<const T *>(launch->views[position].data);
}

static inline yk_status require_unit_steps(const yk_launch *launch)
{
    for (int axis = 0; axis < launch->range.rank; axis++)
        if (launch->step[axis] != 1)
            return yk_fail(YK_ERROR_KERNEL, "the range has a step");
    return YK_OK;
}

// Unlike <<< >>>, this is plain C++, so the tests can compile the same files for the host.
template <class... T>
static yk_status enqueue(const yk_launch *launch, void (*kernel)(T...), unsigned blocks,
                         unsigned threads, T... arguments)
{
    void *addresses[] = {&arguments...};
    const cudaError_t error =
        cudaLaunchKernel(reinterpret_cast<const void *>(kernel), blocks, threads, addresses, 0,
                         static_cast<cudaStream_t>(launch->queue));
    return error == cudaSuccess
               ? YK_OK
               : yk_fail(YK_ERROR_DEVICE, "cudaLaunchKernel: %s", cudaGetErrorString(error));
}

static inline int64_t parts_of(yk_span span, int64_t length)
{
    return (span.end - span.begin + length - 1) / length;
}
