/* Pins arrays' host memory, so that the GPU's copy engines reach it directly and beside kernels.
 * What is not pinned is staged, so pinning may fail without harm. */
#include "backend/cuda/cuda_backend.h"
#include "base/address_ranges.h"

#include <starpu.h>
#include <stdlib.h>
#include <string.h>

/* A process has one runtime. The lock guards this set, whose owners are contexts. */
static yk_address_ranges ranges;
static starpu_pthread_mutex_t lock = STARPU_PTHREAD_MUTEX_INITIALIZER;

static void unregister(void *data, CUcontext context)
{
    if (!yk_cuda_try_to_enter(context))
        return;
    yk_cuda_succeeded(cudaHostUnregister(data));
    yk_cuda_leave();
}

static bool remember(void *data, int64_t bytes, CUcontext context)
{
    yk_address_range *range = malloc(sizeof *range);
    if (!range)
        return false;
    *range = (yk_address_range){(uintptr_t)data, (uintptr_t)data + (uintptr_t)bytes, context};
    starpu_pthread_mutex_lock(&lock);
    const bool is_added = yk_address_ranges_add(&ranges, range) == YK_OK;
    starpu_pthread_mutex_unlock(&lock);
    if (!is_added)
        free(range);
    return is_added;
}

void yk_cuda_pin(yk_context *context, void *data, int64_t bytes)
{
    CUcontext own = yk_cuda_of(context)->context;
    const char *wanted = getenv("YOKE_CUDA_PIN");
    if ((wanted && strcmp(wanted, "0") == 0) || !yk_cuda_try_to_enter(own))
        return;
    const bool registered =
        yk_cuda_succeeded(cudaHostRegister(data, (size_t)bytes, cudaHostRegisterPortable));
    yk_cuda_leave();
    if (registered && !remember(data, bytes, own))
        unregister(data, own);
}

static yk_address_range *range_at(const void *address)
{
    const uintptr_t at = (uintptr_t)address;
    return (yk_address_range *)yk_address_ranges_find(&ranges, at, at + 1);
}

void yk_cuda_unpin(void *data)
{
    starpu_pthread_mutex_lock(&lock);
    yk_address_range *range = range_at(data);
    const bool is_own = range && range->begin == (uintptr_t)data;
    if (is_own)
        yk_address_ranges_remove(&ranges, range);
    starpu_pthread_mutex_unlock(&lock);
    if (!is_own)
        return;
    unregister(data, range->owner);
    free(range);
}

bool yk_cuda_is_pinned(const void *address)
{
    starpu_pthread_mutex_lock(&lock);
    const bool found = range_at(address);
    starpu_pthread_mutex_unlock(&lock);
    return found;
}
