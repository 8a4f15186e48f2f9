#include "backend/kernel_streams.h"

#include "backend/operation.h"

static bool writes(const yk_run *run, int index)
{
    const yk_param *param = run->loop->operands[index].param;
    return yk_param_writes(param) || yk_param_reduces(param);
}

static bool conflict(const yk_run *one, const yk_run *other)
{
    if (!one || !other)
        return true;
    for (int a = 0; a < one->loop->operand_count; a++)
        for (int b = 0; one->places[a].allocation && b < other->loop->operand_count; b++)
            if (one->places[a].allocation == other->places[b].allocation &&
                (writes(one, a) || writes(other, b)) &&
                yk_box_overlaps(&one->places[a].view.box, &other->places[b].view.box))
                return true;
    return false;
}

/* The stream's newest operation has age 0. */
static const yk_enqueued *of_age(const yk_kernel_streams *streams, int stream, uint64_t age)
{
    return &streams->recent[stream][(streams->counts[stream] - 1 - age) % YK_EXAMINED_DEPTH];
}

/* The newest unfinished operation of the stream that the run must follow, or NULL. */
static const yk_enqueued *find_conflict(const yk_kernel_streams *streams, int stream,
                                        const yk_run *run)
{
    for (uint64_t age = 0;; age++) {
        const yk_enqueued *earlier = of_age(streams, stream, age);
        if (earlier->number <= streams->ended)
            return NULL;
        if (age == YK_EXAMINED_DEPTH - 1 || conflict(run, earlier->run))
            return earlier;
    }
}

/* A chain stays in its stream. Anything else takes the first stream that is idle, or the one that
 * will be soonest. */
static int choose_stream(const yk_kernel_streams *streams, const yk_enqueued *const *conflicts)
{
    int chosen = 0;
    uint64_t least = UINT64_MAX;
    for (int stream = 0; stream < YK_KERNEL_STREAMS; stream++) {
        const yk_enqueued *newest = of_age(streams, stream, 0);
        const uint64_t number = newest->number > streams->ended ? newest->number : 0;
        if (conflicts[stream] == newest)
            return stream;
        chosen = number < least ? stream : chosen;
        least = number < least ? number : least;
    }
    return chosen;
}

yk_status yk_kernel_streams_place(yk_context *context, yk_operation *operation, bool uses_workspace)
{
    yk_kernel_streams *streams = &context->kernel_streams;
    if (!context->backend->await)
        return YK_OK;
    const yk_enqueued *conflicts[YK_KERNEL_STREAMS];
    for (int stream = 0; stream < YK_KERNEL_STREAMS; stream++)
        conflicts[stream] = find_conflict(streams, stream, operation->small_run);
    const int own = operation->kernel_stream =
        operation->small_run && !uses_workspace ? choose_stream(streams, conflicts) : 0;
    for (int stream = 0; stream < YK_KERNEL_STREAMS; stream++) {
        const yk_enqueued *earlier = conflicts[stream];
        if (stream == own || !earlier || earlier->number <= streams->awaited[own][stream])
            continue;
        YK_TRY(context->backend->await(context, operation, earlier->operation));
        streams->awaited[own][stream] = earlier->number;
    }
    return YK_OK;
}

void yk_kernel_streams_add(yk_kernel_streams *streams, yk_operation *operation)
{
    const int stream = operation->kernel_stream;
    operation->number = ++streams->enqueued;
    streams->recent[stream][streams->counts[stream]++ % YK_EXAMINED_DEPTH] =
        (yk_enqueued){operation->number, operation, operation->small_run};
}
