/* Copies a box to, from, within or between CUDA devices.
 *
 * The copy engines take what they are fast at: long rows, in device or pinned memory. A kernel
 * takes the rest. Between the host and a device, that kernel reads or writes a staging buffer, so
 * that a face with one element to a row still crosses the bus as one dense block. */
#include "backend/cuda/cuda_backend.h"
#include "backend/strides.h"
#include "base/numbers.h"

enum {
    COPIER_GROUP = 256,
    SHORTEST_FAST_ROW = 256 /* in bytes */
};

/* The copier's argument. Lengths are in elements, and pitches in bytes. */
typedef struct walk {
    uint64_t length[YK_MAX_AXES + 1], from_pitch[YK_MAX_AXES + 1], to_pitch[YK_MAX_AXES + 1];
    uint64_t rank, element_size, count;
} walk;

_Static_assert(YK_MAX_AXES == 4 && sizeof(unsigned long) == sizeof(uint64_t),
               "the copier's walk must match");

static const char copier_text[] =
    "typedef unsigned long word;\n"
    "struct walk { word length[5], from_pitch[5], to_pitch[5];\n"
    "              word rank, element_size, count; };\n"
    "extern \"C\" __global__ void " YK_ENTRY_NAME "(const walk box, const char *from, char *to)\n"
    "{\n"
    "    for (word n = blockIdx.x * blockDim.x + threadIdx.x; n < box.count;\n"
    "         n += gridDim.x * blockDim.x) {\n"
    "        word rest = n, read = 0, write = 0;\n"
    "#pragma unroll\n"
    "        for (word axis = 0; axis < 5; axis++)\n"
    "            if (axis < box.rank) {\n"
    "                read += rest % box.length[axis] * box.from_pitch[axis];\n"
    "                write += rest % box.length[axis] * box.to_pitch[axis];\n"
    "                rest /= box.length[axis];\n"
    "            }\n"
    "        const char *source = from + read;\n"
    "        char *target = to + write;\n"
    "        if (box.element_size == 8) *(long *)target = *(const long *)source;\n"
    "        else if (box.element_size == 4) *(int *)target = *(const int *)source;\n"
    "        else if (box.element_size == 2) *(short *)target = *(const short *)source;\n"
    "        else *target = *source;\n"
    "    }\n"
    "}\n";

yk_status yk_cuda_load_copier(yk_cuda *cuda)
{
    return yk_cuda_load(cuda, copier_text, COPIER_GROUP, NULL, &cuda->copier);
}

/* ---- By a kernel ---- */

static walk walk_of(const yk_copy *copy, const yk_strides *strides)
{
    const uint64_t size = (uint64_t)copy->element_size;
    walk whole = {.length = {strides->length[0] / size},
                  .from_pitch = {size},
                  .to_pitch = {size},
                  .rank = (uint64_t)strides->rank,
                  .element_size = size,
                  .count = (uint64_t)yk_box_volume(&copy->to.view.box)};
    for (int axis = 1; axis < strides->rank; axis++) {
        whole.length[axis] = strides->length[axis];
        whole.from_pitch[axis] = strides->from_pitch[axis];
        whole.to_pitch[axis] = strides->to_pitch[axis];
    }
    return whole;
}

static yk_status launch_copier(const yk_cuda *cuda, cudaStream_t stream, walk box, const char *from,
                               char *to) /* NOLINT(readability-non-const-parameter) */
{
    void *arguments[] = {&box, &from, &to};
    const int64_t groups = yk_ceil_div((int64_t)box.count, COPIER_GROUP);
    return yk_cuda_enqueue_kernel(cuda->copier.function, yk_min(groups, cuda->copier.most_groups),
                                  COPIER_GROUP, stream, arguments);
}

/* ---- By the copy engines ---- */

static bool suits_the_engines(const yk_cuda *cuda, const yk_strides *strides)
{
    /* Each plane takes a call, which a small one does not repay. */
    return strides->rank == 1 ||
           (strides->length[0] >= SHORTEST_FAST_ROW &&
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

/* ---- Choosing ---- */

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
               : launch_copier(cuda, stream, walk_of(copy, &strides), from, to);
}
