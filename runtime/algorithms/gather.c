/* Copies chosen rows of any type and shape. A GPU's thread copies one element, and a core blocks of
 * rows. */
#include "algorithms/generic_kernel.h"
#include "algorithms/steps.h"
#include "backend/cpu/host_memory.h"

enum {
    ORDER,
    COUNT,
    FROM,
    TO,
    ROWS,
    HAS_ORDER,
    HAS_COUNT,
    ORDER_SIZE,
    ELEMENT_SIZE,
    ITERATIONS
};

/* ---- On cores ---- */

typedef struct row_copy {
    const void *order; /* or NULL */
    int64_t order_size;
    const char *from;
    char *to;
    int64_t from_pitch, to_pitch;
} row_copy;

YK_ALWAYS_INLINE int64_t source_of(const row_copy *copy, int64_t row)
{
    if (!copy->order)
        return row;
    return copy->order_size == 4 ? (int64_t)((const uint32_t *)copy->order)[row]
                                 : ((const int64_t *)copy->order)[row];
}

YK_ALWAYS_INLINE void copy_dense_rows(row_copy copy, yk_span span, size_t bytes)
{
    for (int64_t row = span.begin; row < span.end; row++)
        memcpy(copy.to + row * copy.to_pitch, copy.from + source_of(&copy, row) * copy.from_pitch,
               bytes);
}

static yk_view rows_of(const yk_view *view, int64_t first, int64_t count)
{
    yk_view rows = *view;
    rows.box.axis[0] = (yk_span){first, first + count};
    return rows;
}

static void copy_rows(const yk_launch *launch, yk_span span)
{
    const int64_t size = yk_launch_value(launch, ELEMENT_SIZE),
                  order_size = yk_launch_value(launch, ORDER_SIZE);
    const yk_view *from = &launch->views[FROM], *to = &launch->views[TO];
    const row_copy copy = {
        yk_launch_value(launch, HAS_ORDER) ? yk_launch_elements(launch, ORDER, order_size) : NULL,
        order_size,
        yk_launch_elements(launch, FROM, size),
        yk_launch_elements(launch, TO, size),
        from->stride[0] * size,
        to->stride[0] * size};
    yk_view source = rows_of(from, 0, 1), target = rows_of(to, 0, 1);
    const int64_t bytes = yk_box_volume(&source.box) * size;
    if (!copy.order || !yk_view_is_contiguous(&source) || !yk_view_is_contiguous(&target)) {
        const int64_t together = copy.order ? 1 : yk_span_length(span);
        for (int64_t row = span.begin; row < span.end; row += together) {
            source = rows_of(from, source_of(&copy, row), together);
            target = rows_of(to, row, together);
            yk_host_copy(&target, &source, size);
        }
    } else if (bytes == 4) {
        copy_dense_rows(copy, span, 4);
    } else if (bytes == 8) {
        copy_dense_rows(copy, span, 8);
    } else {
        copy_dense_rows(copy, span, (size_t)bytes);
    }
}

/* However few the rows turn out to be, the iterations share them evenly. */
static yk_status gather_on_cores(const yk_launch *launch)
{
    const int64_t rows = yk_launch_value(launch, HAS_COUNT)
                             ? *(const int64_t *)yk_launch_elements(launch, COUNT, 8)
                             : yk_launch_value(launch, ROWS);
    const int64_t each = yk_ceil_div(rows, yk_launch_value(launch, ITERATIONS));
    const yk_span span = {launch->range.axis[0].begin * each,
                          yk_min(rows, launch->range.axis[0].end * each)};
    if (span.begin < span.end)
        copy_rows(launch, span);
    return YK_OK;
}

/* ---- On accelerators, where the number of indices is part of the text ---- */

#define GATHER_KERNEL(...)                                                           \
    {                                                                                \
        .name = "yk_gather",                                                         \
        .params = {YK_GENERIC_PARAM(IN, order),                                      \
                   YK_GENERIC_PARAM(IN, count),                                      \
                   YK_GENERIC_PARAM(IN, from),                                       \
                   YK_GENERIC_PARAM(INOUT, to),                                      \
                   YK_GENERIC_PARAM(VALUE, rows),                                    \
                   YK_GENERIC_PARAM(VALUE, has_order),                               \
                   YK_GENERIC_PARAM(VALUE, has_count),                               \
                   YK_GENERIC_PARAM(VALUE, order_size),                              \
                   YK_GENERIC_PARAM(VALUE, element_size),                            \
                   YK_GENERIC_PARAM(VALUE, iterations),                              \
                   YK_GENERIC_PARAM(VALUE, width),                                   \
                   YK_GENERIC_PARAM(VALUE, extent2),                                 \
                   YK_GENERIC_PARAM(VALUE, extent3)},                                \
        .cpu = gather_on_cores,                                                      \
        .body = YK_GENERIC_BODY({                                                    \
            const int64_t row = width == 1 ? i : i / width, at = i - row * width;    \
            if (!has_count || row < YK_AT(count, 0)) {                               \
                const int64_t source = has_order ? (int64_t)YK_AT(order, row) : row; \
                __VA_ARGS__;                                                         \
            }                                                                        \
        })                                                                           \
    }
#define COPY_ELEMENT(...) YK_AT(to, row, __VA_ARGS__) = YK_AT(from, source, __VA_ARGS__)

static const yk_generic_kernel gather_by_axes[YK_MAX_AXES] = {
    GATHER_KERNEL(YK_AT(to, row) = YK_AT(from, source)), GATHER_KERNEL(COPY_ELEMENT(at)),
    GATHER_KERNEL(COPY_ELEMENT(at / extent2, at % extent2)),
    GATHER_KERNEL(COPY_ELEMENT(at / extent3 / extent2, at / extent3 % extent2, at % extent3))};

/* ---- Steps ---- */

yk_row_choice yk_row_choice_in_order(yk_row_choice choice)
{
    return (yk_row_choice){yk_slice_emptied(choice.rows), choice.count};
}

yk_row_choice yk_row_choice_of_all(yk_row_choice choice)
{
    return (yk_row_choice){yk_slice_emptied(choice.rows), yk_slice_emptied(choice.count)};
}

yk_status yk_gather_rows(const yk_job *job, yk_row_choice choice, yk_slice from, yk_slice to)
{
    const int64_t rows = yk_slice_rows(to), elements = yk_box_volume(&to.box);
    if (elements == 0)
        return YK_OK;
    const int64_t iterations =
        job->kind == YK_CPU ? yk_min(rows, yk_job_blocks(job, elements)) : elements;
    const bool has_count = yk_slice_rows(choice.count) > 0;
    to.is_overwritten |= !has_count;
    return yk_job_launch(job, &gather_by_axes[to.box.rank - 1], iterations,
                         (yk_slice[]){choice.rows, choice.count, from, to},
                         (int64_t[]){rows, yk_slice_rows(choice.rows) > 0, has_count,
                                     yk_type_size(yk_slice_type(choice.rows)),
                                     yk_type_size(yk_slice_type(to)), iterations, elements / rows,
                                     to.box.axis[2].end, to.box.axis[3].end});
}

yk_status yk_gather_in_place(const yk_job *job, yk_row_choice choice, yk_slice slice)
{
    yk_slice copy;
    YK_TRY(yk_job_take_like(job, slice, &copy));
    YK_TRY(yk_gather_rows(job, choice, slice, yk_slice_overwritten(copy)));
    YK_TRY(yk_gather_rows(job, yk_row_choice_in_order(choice), copy, slice));
    yk_job_give_back(job, copy);
    return YK_OK;
}
