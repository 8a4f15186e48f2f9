/* CUDA's events, as the meter's marks. */
#include "backend/cuda/cuda_backend.h"

static void destroy(void *event)
{
    if (event)
        yk_cuda_succeeded(cudaEventDestroy(event));
}

void *yk_cuda_mark(cudaStream_t stream)
{
    cudaEvent_t event = NULL;
    if (!yk_cuda_succeeded(cudaEventCreateWithFlags(&event, cudaEventDefault)))
        return NULL;
    if (yk_cuda_succeeded(cudaEventRecord(event, stream)))
        return event;
    destroy(event);
    return NULL;
}

static bool measure(void *from, void *to, int64_t *nanoseconds)
{
    float milliseconds = 0;
    if (!from || !to || !yk_cuda_succeeded(cudaEventElapsedTime(&milliseconds, from, to)))
        return false;
    *nanoseconds = (int64_t)(1e6 * milliseconds);
    return true;
}

/* CUDA gives only differences, in a float. The length is asked for by itself, so that it stays
 * exact however far off the origin is. */
static bool read_marks(const yk_meter *meter, yk_marks marks, yk_interval *time)
{
    const cudaError_t state = marks.last ? cudaEventQuery(marks.last) : cudaErrorInvalidValue;
    int64_t start = 0, length = 0;
    const bool timed = yk_cuda_succeeded(state) && measure(meter->origin, marks.first, &start) &&
                       measure(marks.first, marks.last, &length);
    *time = timed ? (yk_interval){start, start + length} : (yk_interval){0, 0};
    return state != cudaErrorNotReady;
}

static void release_marks(yk_marks marks)
{
    destroy(marks.first);
    destroy(marks.last);
}

const yk_mark_reader yk_cuda_mark_reader = {read_marks, release_marks};
