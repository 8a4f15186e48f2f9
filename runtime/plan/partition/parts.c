#include "plan/partition/parts.h"

#include "base/status.h"
#include "plan/memory/footprint.h"
#include "plan/partition/reduction_blocks.h"

/* Ordering a part's commands takes time in proportion to the parts in flight. */
enum {
    MOST_PARTS = 4096
};

static int64_t bytes_of(const yk_loop *loop, const yk_box *box, const yk_device *device)
{
    const yk_footprint needs = yk_footprint_of_part(loop, box);
    return yk_footprint_bytes(&needs, device);
}

/* Along the axis that saves the most memory. A matrix product needs both of its axes cut, since
 * every row reads all of the second factor. Returns false if no axis saves any. */
static bool halve(const yk_loop *loop, const yk_box *box, const yk_device *device, yk_box best[2])
{
    const int64_t uncut = bytes_of(loop, box, device);
    int64_t least = uncut;
    for (int axis = 0; axis < box->rank; axis++) {
        const yk_span span = box->axis[axis];
        if (yk_span_length(span) < 2)
            continue;
        yk_box low = *box, high = *box;
        low.axis[axis].end = high.axis[axis].begin = span.end - yk_span_length(span) / 2;
        const int64_t bytes = yk_max(bytes_of(loop, &low, device), bytes_of(loop, &high, device));
        /* A later axis cuts rows short, so it must do clearly better. */
        if (bytes < (least < uncut ? least - (uncut - least) / 8 : uncut)) {
            least = bytes;
            best[0] = low;
            best[1] = high;
        }
    }
    return least < uncut;
}

/* No single cut may help where several would, as when one CSR row holds most of the data. */
static bool halve_longest(const yk_box *box, yk_box halves[2])
{
    int longest = 0;
    for (int axis = 1; axis < box->rank; axis++)
        if (yk_span_length(box->axis[axis]) > yk_span_length(box->axis[longest]))
            longest = axis;
    const yk_span span = box->axis[longest];
    halves[0] = halves[1] = *box;
    halves[0].axis[longest].end = halves[1].axis[longest].begin =
        span.begin + yk_span_length(span) / 2;
    return yk_span_length(span) > 1;
}

static yk_status cut(const yk_loop *loop, const yk_box *box, const yk_device *device,
                     yk_boxes *parts)
{
    const yk_footprint needs = yk_footprint_of_part(loop, box);
    const yk_status status = yk_footprint_check(&needs, device);
    if (status == YK_OK && parts->count == MOST_PARTS)
        return YK_FAIL(YK_ERROR_MEMORY, "it would take over %d parts to fit the memory of %s",
                       MOST_PARTS, device->name);
    if (status == YK_OK)
        return YK_PUSH(*parts, *box);
    if (loop->options.is_task)
        return status;
    yk_box halves[2];
    if (!halve(loop, box, device, halves) && !halve_longest(box, halves))
        return YK_FAIL(status, "even for one iteration, %s", yk_error_message());
    YK_TRY(cut(loop, &halves[0], device, parts));
    return cut(loop, &halves[1], device, parts);
}

yk_status yk_cut_to_fit(const yk_loop *loop, const yk_box *chunk, const yk_device *device,
                        yk_boxes *parts)
{
    for (yk_reduction_block block = yk_reduction_blocks_of(loop, chunk);
         yk_reduction_block_next(&block);)
        YK_TRY(cut(loop, &block.box, device, parts));
    return YK_OK;
}
