/* Copies a box to, from, within or between CUDA devices.
 *
 * The copy engines take what they are fast at: long rows, in device or pinned memory. A kernel
 * takes the rest. Between the host and a device, that kernel reads or writes a staging buffer, so
 * that a face with one element to a row still crosses the bus as one dense block. */
#include "backend/cuda/cuda_backend.h"
#include "backend/strides.h"

static bool suits_the_engines(const yk_cuda *cuda, const yk_strides *strides)
{
    /* Each plane takes a call, which a small one does not repay. */
    return strides->rank == 1 ||
           (!yk_has_short_rows(strides) &&
            (strides->rank == 2 || strides->length[0] * strides->length[1] >= 64 << 10) &&
            strides->from_pitch[1] <= cuda->largest_pitch &&
            strides->to_pitch[1] <= cuda->largest_pitch);
}

/* Under unified addressing, the pointers tell CUDA the direction, between two GPUs too. */
static yk_status enqueue_planes(cudaStream_t stream, const yk_strides *strides, int rank,
                                const char *from, char *to)
{
    if (rank == 1)
        return YK_CUDA_CALL(cudaMemcpyAsync, to, from, strides->length[0], cudaMemcpyDefault,
                            stream);
    if (rank == 2)
        return YK_CUDA_CALL(cudaMemcpy2DAsync, to, strides->to_pitch[1], from,
                            strides->from_pitch[1], strides->length[0], strides->length[1],
                            cudaMemcpyDefault, stream);
    const int last = rank - 1;
    for (size_t n = 0; n < strides->length[last]; n++)
        YK_TRY(enqueue_planes(stream, strides, last, from + n * strides->from_pitch[last],
                              to + n * strides->to_pitch[last]));
    return YK_OK;
}

bool yk_cuda_needs_staging(yk_context *context, const yk_copy *copy)
{
    const yk_strides strides = yk_strides_of(copy);
    const yk_place *host = copy->from.memory == YK_HOST ? &copy->from : &copy->to;
    return !suits_the_engines(yk_cuda_of(context), &strides) || !yk_cuda_is_pinned(host->view.data);
}

yk_status yk_cuda_enqueue_copy(yk_context *context, yk_operation *operation, const yk_copy *copy)
{
    const yk_cuda *cuda = yk_cuda_of(context);
    cudaStream_t stream = yk_cuda_stream(context, operation);
    const yk_strides strides = yk_strides_of(copy);
    const char *from = (char *)copy->from.view.data + strides.from_start;
    char *to = (char *)copy->to.view.data + strides.to_start;
    /* The engines refuse rectangles that interleave, as periodic ghosts and their source do. */
    const bool may_interleave = copy->from.view.data == copy->to.view.data && strides.rank > 1;
    return suits_the_engines(cuda, &strides) && !may_interleave
               ? enqueue_planes(stream, &strides, strides.rank, from, to)
               : yk_context_launch_copier(context, operation, copy);
}
