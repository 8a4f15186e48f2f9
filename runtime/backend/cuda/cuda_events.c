/* The events that bracket each operation on a CUDA stream: whether it has ended, and when. */
#include "backend/cuda/cuda_backend.h"

static void destroy_event(cudaEvent_t event)
{
    if (event)
        yk_cuda_succeeded(cudaEventDestroy(event));
}

void yk_cuda_destroy_operation(yk_operation *operation)
{
    destroy_event(((yk_cuda_operation *)operation)->start);
    destroy_event(((yk_cuda_operation *)operation)->end);
}

static yk_status record(cudaEvent_t *event, cudaStream_t stream)
{
    if (!*event) {
        cudaEvent_t made = NULL;
        YK_TRY(YK_CUDA_CALL(cudaEventCreateWithFlags, &made, cudaEventDefault));
        *event = made;
    }
    return YK_CUDA_CALL(cudaEventRecord, *event, stream);
}

yk_status yk_cuda_finish(cudaStream_t stream, yk_status so_far)
{
    if (so_far == YK_OK)
        return YK_CUDA_CALL(cudaStreamSynchronize, stream);
    yk_cuda_succeeded(cudaStreamSynchronize(stream));
    return so_far;
}

yk_status yk_cuda_begin(yk_context *context, yk_operation *operation)
{
    if (!yk_cuda_of(context)->is_selected)
        YK_TRY(yk_cuda_select(context));
    return record(&((yk_cuda_operation *)operation)->start, yk_cuda_stream(context, operation));
}

yk_status yk_cuda_end(yk_context *context, yk_operation *operation, yk_status so_far)
{
    cudaStream_t stream = yk_cuda_stream(context, operation);
    const yk_status status =
        so_far == YK_OK ? record(&((yk_cuda_operation *)operation)->end, stream) : so_far;
    return status == YK_OK ? YK_OK : yk_cuda_finish(stream, status);
}

yk_status yk_cuda_await(yk_context *context, yk_operation *operation, const yk_operation *earlier)
{
    return YK_CUDA_CALL(cudaStreamWaitEvent, yk_cuda_stream(context, operation),
                        ((const yk_cuda_operation *)earlier)->end, cudaEventWaitDefault);
}

static bool measure(cudaEvent_t from, cudaEvent_t to, double *seconds)
{
    float milliseconds = 0;
    const bool measured = yk_cuda_succeeded(cudaEventElapsedTime(&milliseconds, from, to));
    *seconds = 1e-3 * milliseconds;
    return measured;
}

/* CUDA gives only differences, in a float. To keep those exact, an operation's first event becomes
 * the origin whenever the origin is a second old. */
static void read_time(yk_cuda *cuda, yk_cuda_operation *events, yk_interval *time)
{
    double since_origin = 0, length = 0;
    if (!measure(events->start, events->end, &length) ||
        (cuda->origin && !measure(cuda->origin, events->start, &since_origin)))
        return;
    time->start = cuda->origin_seconds + since_origin;
    time->end = time->start + length;
    if (cuda->origin && since_origin < 1)
        return;
    cudaEvent_t old = cuda->origin;
    cuda->origin = events->start;
    cuda->origin_seconds = time->start;
    events->start = old;
}

bool yk_cuda_poll(yk_context *context, yk_operation *operation, yk_interval *time,
                  yk_status *status)
{
    yk_cuda_operation *events = (yk_cuda_operation *)operation;
    const cudaError_t state = cudaEventQuery(events->end);
    if (state == cudaErrorNotReady)
        return false;
    if (state == cudaSuccess)
        read_time(yk_cuda_of(context), events, time);
    else
        *status = yk_cuda_finish(yk_cuda_stream(context, operation),
                                 yk_cuda_check(state, "the device ended a command with an error"));
    return true;
}
