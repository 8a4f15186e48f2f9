/* Copies a box to, from, within or between CUDA devices.
 *
 * The copy engines take what they are fast at: long rows, in device or pinned memory. A kernel
 * takes the rest. Between the host and a device, it packs or unpacks through the staging buffer, so
 * that a face with one element to a row still crosses the bus as one dense block. */
#include "backend/cuda/cuda_backend.h"
#include "backend/strides.h"
#include "base/numbers.h"

#include <starpu.h>
#include <string.h>

enum {
    COPIER_GROUP = 256,
    SHORTEST_FAST_ROW = 256 /* in bytes */
};

/* Some consecutive elements of a box. A packed side holds just those, densely. */
typedef struct walk {
    uint64_t length[YK_MAX_AXES + 1], from_pitch[YK_MAX_AXES + 1], to_pitch[YK_MAX_AXES + 1];
    uint64_t rank, element_size, first, count, from_packed, to_packed;
} walk;

_Static_assert(YK_MAX_AXES == 4 && sizeof(unsigned long) == sizeof(uint64_t),
               "the copier's walk must match");

static const char copier_text[] =
    "typedef unsigned long word;\n"
    "struct walk { word length[5], from_pitch[5], to_pitch[5];\n"
    "              word rank, element_size, first, count, from_packed, to_packed; };\n"
    "extern \"C\" __global__ void " YK_ENTRY_NAME "(const walk box, const char *from, char *to)\n"
    "{\n"
    "    for (word n = blockIdx.x * blockDim.x + threadIdx.x; n < box.count;\n"
    "         n += gridDim.x * blockDim.x) {\n"
    "        word rest = box.first + n, read = 0, write = 0;\n"
    "#pragma unroll\n"
    "        for (word axis = 0; axis < 5; axis++)\n"
    "            if (axis < box.rank) {\n"
    "                read += rest % box.length[axis] * box.from_pitch[axis];\n"
    "                write += rest % box.length[axis] * box.to_pitch[axis];\n"
    "                rest /= box.length[axis];\n"
    "            }\n"
    "        const char *source = from + (box.from_packed ? n * box.element_size : read);\n"
    "        char *target = to + (box.to_packed ? n * box.element_size : write);\n"
    "        if (box.element_size == 8) *(long *)target = *(const long *)source;\n"
    "        else if (box.element_size == 4) *(int *)target = *(const int *)source;\n"
    "        else if (box.element_size == 2) *(short *)target = *(const short *)source;\n"
    "        else *target = *source;\n"
    "    }\n"
    "}\n";

yk_status yk_cuda_load_copier(yk_cuda *cuda)
{
    return yk_cuda_load(cuda, copier_text, COPIER_GROUP, &cuda->copier);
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

static yk_status launch_copier(const yk_cuda *cuda, cudaStream_t stream, walk part,
                               const char *from,
                               char *to) /* NOLINT(readability-non-const-parameter) */
{
    void *arguments[] = {&part, &from, &to};
    const int64_t groups = yk_ceil_div((int64_t)part.count, COPIER_GROUP);
    return yk_cuda_launch(&cuda->copier, yk_min(groups, cuda->copier.most_groups), COPIER_GROUP,
                          stream, arguments);
}

/* The host's half of a staged copy, a row at a time. */
static void move_on_host(const walk *part, char *host, char *staging)
{
    const uint64_t *pitch = part->from_packed ? part->from_pitch : part->to_pitch;
    for (uint64_t done = 0, run = 0; done < part->count; done += run) {
        uint64_t rest = part->first + done;
        run = (uint64_t)yk_min((int64_t)(part->length[0] - rest % part->length[0]),
                               (int64_t)(part->count - done));
        char *row = host, *packed = staging + done * part->element_size;
        for (uint64_t axis = 0; axis < part->rank; rest /= part->length[axis++])
            row += rest % part->length[axis] * pitch[axis];
        memcpy(part->from_packed ? packed : row, part->from_packed ? row : packed,
               run * part->element_size);
    }
}

/* This blocks, so the one buffer is free again for whichever stream wants it next. */
static yk_status copy_through_staging(const yk_cuda *cuda, cudaStream_t stream, walk whole,
                                      bool upload, char *from, char *to)
{
    const uint64_t most = YK_STAGING_BYTES / whole.element_size;
    walk part = whole;
    part.from_packed = upload;
    part.to_packed = !upload;
    for (; part.first < whole.count; part.first += most) {
        part.count = whole.count - part.first < most ? whole.count - part.first : most;
        if (upload)
            move_on_host(&part, from, cuda->staging);
        YK_TRY(
            yk_cuda_finish(stream, launch_copier(cuda, stream, part, upload ? cuda->staging : from,
                                                 upload ? to : cuda->staging)));
        if (!upload)
            move_on_host(&part, to, cuda->staging);
    }
    return YK_OK;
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

static yk_status enqueue_box(const yk_cuda *cuda, cudaStream_t stream, const yk_copy *copy)
{
    const yk_strides strides = yk_strides_of(copy);
    char *from = (char *)copy->from.view.data + strides.from_start;
    char *to = (char *)copy->to.view.data + strides.to_start;
    const bool upload = !copy->from.piece;
    /* The engines refuse rectangles that interleave, as a periodic seam and its source do. Between
     * GPUs that are not peers there are only roaming pieces, which are dense. */
    if (copy->from.piece && copy->to.piece)
        return strides.rank == 1 ? enqueue_planes(stream, &strides, 1, from, to)
                                 : launch_copier(cuda, stream, walk_of(copy, &strides), from, to);
    if (suits_the_engines(cuda, &strides) && yk_cuda_is_pinned(upload ? from : to))
        return enqueue_planes(stream, &strides, strides.rank, from, to);
    return copy_through_staging(cuda, stream, walk_of(copy, &strides), upload, from, to);
}

yk_status yk_cuda_copy(yk_context *context, const yk_copy *copy)
{
    cudaStream_t stream = starpu_cuda_get_local_stream();
    return yk_cuda_finish(stream, enqueue_box(yk_cuda_of(context), stream, copy));
}

yk_status yk_cuda_transfer(yk_context *context, const yk_copy *copy, void **stream)
{
    const yk_cuda *cuda = yk_cuda_of(context);
    cudaStream_t used = stream ? *stream : cuda->spare_stream;
    yk_marks marks = {.first = yk_cuda_mark(used)};
    const yk_status status = enqueue_box(cuda, used, copy);
    marks.last = yk_cuda_mark(used);
    yk_meter_add_transfer(&context->meter, marks, copy->to.piece != NULL,
                          (uint64_t)yk_copy_bytes(copy));
    return stream && status == YK_OK ? YK_OK : yk_cuda_finish(used, status);
}
