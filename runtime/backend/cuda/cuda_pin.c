/* Pins arrays' host memory, so that the GPU's copy engines reach it directly and beside kernels.
 * What is not pinned is staged, so pinning may fail without harm. */
#include "backend/cuda/cuda_backend.h"

#include <starpu.h>
#include <stdlib.h>
#include <string.h>

typedef struct pinned {
    uintptr_t begin, end;
    CUcontext context;
} pinned;

/* A process has one runtime. The lock guards this list. */
static YK_VECTOR(pinned) ranges;
static starpu_pthread_mutex_t lock = STARPU_PTHREAD_MUTEX_INITIALIZER;

static void unregister(void *data, CUcontext context)
{
    if (!yk_cuda_try_to_enter(context))
        return;
    yk_cuda_succeeded(cudaHostUnregister(data));
    yk_cuda_leave();
}

void yk_cuda_pin(yk_context *context, void *data, int64_t bytes)
{
    const pinned range = {(uintptr_t)data, (uintptr_t)data + (uintptr_t)bytes,
                          yk_cuda_of(context)->context};
    const char *wanted = getenv("YOKE_CUDA_PIN");
    if ((wanted && strcmp(wanted, "0") == 0) || !yk_cuda_try_to_enter(range.context))
        return;
    const bool registered =
        yk_cuda_succeeded(cudaHostRegister(data, (size_t)bytes, cudaHostRegisterPortable));
    yk_cuda_leave();
    if (!registered)
        return;
    starpu_pthread_mutex_lock(&lock);
    const yk_status status = YK_PUSH(ranges, range);
    starpu_pthread_mutex_unlock(&lock);
    if (status != YK_OK)
        unregister(data, range.context);
}

void yk_cuda_unpin(void *data)
{
    CUcontext context = NULL;
    starpu_pthread_mutex_lock(&lock);
    for (size_t index = 0; index < ranges.count && !context; index++)
        if (ranges.items[index].begin == (uintptr_t)data) {
            context = ranges.items[index].context;
            YK_REMOVE(ranges, index);
        }
    if (ranges.count == 0) {
        free(ranges.items);
        memset(&ranges, 0, sizeof ranges);
    }
    starpu_pthread_mutex_unlock(&lock);
    unregister(data, context);
}

bool yk_cuda_is_pinned(const void *address)
{
    bool found = false;
    starpu_pthread_mutex_lock(&lock);
    YK_EACH(const pinned, range, ranges)
        found |= range->begin <= (uintptr_t)address && (uintptr_t)address < range->end;
    starpu_pthread_mutex_unlock(&lock);
    return found;
}
