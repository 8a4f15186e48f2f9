/* Reduce, then scan: the sums of the blocks are scanned, and each block goes on from its own. */
#include "algorithms/generic_kernel.h"
#include "algorithms/steps.h"

#include <stdlib.h>

/* X(name, element, sum). Signed integers wrap as the unsigned do. */
#define EACH_TYPE(X)           \
    X(u8, uint8_t, uint8_t)    \
    X(u16, uint16_t, uint16_t) \
    X(u32, uint32_t, uint32_t) \
    X(u64, uint64_t, uint64_t) \
    X(f32, float, double)      \
    X(f64, double, double)

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types */
#define DEFINE_FOR_TYPE(name, T, Sum)                                                   \
    static void sum_##name(const void *in, yk_span span, void *result)                  \
    {                                                                                   \
        const T *x = in;                                                                \
        Sum sums[4] = {0};                                                              \
        int64_t row = span.begin;                                                       \
        for (; row + 4 <= span.end; row += 4)                                           \
            for (int lane = 0; lane < 4; lane++)                                        \
                sums[lane] += x[row + lane];                                            \
        for (; row < span.end; row++)                                                   \
            sums[0] += x[row];                                                          \
        *(T *)result = (T)(sums[0] + sums[1] + sums[2] + sums[3]);                      \
    }                                                                                   \
    static void scan_##name(const void *in, void *out, yk_span span, bool is_inclusive, \
                            void *carry)                                                \
    {                                                                                   \
        Sum sum = *(T *)carry;                                                          \
        for (int64_t row = span.begin; row < span.end; row++) {                         \
            const Sum before = sum;                                                     \
            sum += ((const T *)in)[row];                                                \
            ((T *)out)[row] = (T)(is_inclusive ? sum : before);                         \
        }                                                                               \
        *(T *)carry = (T)sum;                                                           \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
EACH_TYPE(DEFINE_FOR_TYPE)

typedef struct arithmetic {
    void (*sum)(const void *in, yk_span span, void *result);
    void (*scan)(const void *in, void *out, yk_span span, bool is_inclusive, void *carry);
} arithmetic;

static arithmetic arithmetic_of(yk_type type)
{
#define FUNCTIONS(name, T, Sum) {sum_##name, scan_##name},
    static const arithmetic from_u8[] = {EACH_TYPE(FUNCTIONS)};
    return from_u8[type < YK_U8 ? type - YK_I8 : type - YK_U8];
}

/* ---- Kernels ---- */

static yk_status sum_on_cores(const yk_launch *launch)
{
    const int64_t rows = yk_launch_value(launch, 2), block = yk_launch_value(launch, 3);
    const yk_type type = (yk_type)yk_launch_value(launch, 4);
    const int64_t size = yk_type_size(type);
    char *sums = yk_launch_elements(launch, 1, size);
    for (int64_t i = launch->range.axis[0].begin; i < launch->range.axis[0].end; i++)
        arithmetic_of(type).sum(yk_launch_elements(launch, 0, size), yk_block_span(i, block, rows),
                                sums + i * size);
    return YK_OK;
}

static const yk_generic_kernel sum_blocks = {
    .name = "yk_scan_sum",
    .params = {YK_GENERIC_PARAM(IN, terms), YK_GENERIC_PARAM(OUT, sums),
               YK_GENERIC_PARAM(VALUE, rows), YK_GENERIC_PARAM(VALUE, block),
               YK_GENERIC_PARAM(VALUE, type)},
    .cpu = sum_on_cores,
    .body = YK_GENERIC_BODY({
        wrapping sum = 0;
        for (int64_t row = i * block; row < (i + 1) * block && row < rows; row++)
            sum += (wrapping)YK_AT(terms, row);
        YK_AT(sums, i) = (number)sum;
    })};

static yk_status scan_on_cores(const yk_launch *launch)
{
    const int64_t rows = yk_launch_value(launch, 4), block = yk_launch_value(launch, 5);
    const yk_type type = (yk_type)yk_launch_value(launch, 6);
    const int64_t size = yk_type_size(type);
    for (int64_t i = launch->range.axis[0].begin; i < launch->range.axis[0].end; i++) {
        yk_value carry = {.u64 = 0};
        if (yk_launch_value(launch, 8))
            memcpy(&carry, (char *)yk_launch_elements(launch, 2, size) + i * size, (size_t)size);
        arithmetic_of(type).scan(yk_launch_elements(launch, 0, size),
                                 yk_launch_elements(launch, 1, size), yk_block_span(i, block, rows),
                                 yk_launch_value(launch, 7), &carry);
        if (yk_launch_value(launch, 9) && (i + 1) * block >= rows)
            memcpy(yk_launch_elements(launch, 3, size), &carry, (size_t)size);
    }
    return YK_OK;
}

static const yk_generic_kernel scan_blocks = {
    .name = "yk_scan",
    .params = {YK_GENERIC_PARAM(IN, terms), YK_GENERIC_PARAM(OUT, sums),
               YK_GENERIC_PARAM(IN, starts), YK_GENERIC_PARAM(OUT, total),
               YK_GENERIC_PARAM(VALUE, rows), YK_GENERIC_PARAM(VALUE, block),
               YK_GENERIC_PARAM(VALUE, type), YK_GENERIC_PARAM(VALUE, is_inclusive),
               YK_GENERIC_PARAM(VALUE, has_starts), YK_GENERIC_PARAM(VALUE, has_total)},
    .cpu = scan_on_cores,
    .body = YK_GENERIC_BODY({
        wrapping sum = 0;
        if (has_starts)
            sum = (wrapping)YK_AT(starts, i);
        for (int64_t row = i * block; row < (i + 1) * block && row < rows; row++) {
            const wrapping before = sum;
            sum += (wrapping)YK_AT(terms, row);
            YK_AT(sums, row) = (number)(is_inclusive ? sum : before);
        }
        if (has_total && (i + 1) * block >= rows)
            YK_AT(total, 0) = (number)sum;
    })};

/* ---- Steps ---- */

/* Replaces this rank's sum by that of the ranks before it. */
static yk_status scan_ranks(const yk_job *job, yk_slice sum)
{
    int64_t own = 0, *all = NULL;
    yk_value carry = {.u64 = 0}, unused;
    YK_TRY(yk_slice_read(sum, &own));
    YK_TRY(yk_all_gather(job, &own, 1, &all));
    for (int rank = 0; rank < job->rank; rank++) {
        yk_value term;
        memcpy(&term, &all[rank], sizeof *all);
        arithmetic_of(yk_slice_type(sum)).scan(&term, &unused, (yk_span){0, 1}, true, &carry);
    }
    free(all);
    return yk_slice_write(sum, &carry);
}

/* NOLINTNEXTLINE(misc-no-recursion): each level has a 32nd of the rows, or fewer */
yk_status yk_prefix_sums(const yk_job *job, yk_slice in, yk_slice out, yk_scan_kind kind,
                         yk_slice total, bool across_ranks)
{
    const yk_type type = yk_slice_type(in);
    const int64_t rows = yk_slice_rows(in), blocks = yk_job_blocks(job, rows);
    const bool has_starts = blocks > 1 || across_ranks;
    const int64_t values[] = {rows,       yk_job_block_rows(job),  type, kind == YK_INCLUSIVE,
                              has_starts, yk_slice_rows(total) > 0};
    yk_slice starts = yk_slice_emptied(in);
    if (has_starts) {
        YK_TRY(yk_job_take(job, type, blocks, &starts));
        YK_TRY(yk_job_launch(job, &sum_blocks, blocks,
                             (yk_slice[]){in, yk_slice_overwritten(starts)}, values));
        YK_TRY(blocks == 1 ? scan_ranks(job, starts)
                           : yk_prefix_sums(job, starts, starts, YK_EXCLUSIVE,
                                            yk_slice_emptied(starts), across_ranks));
    }
    YK_TRY(yk_job_launch(
        job, &scan_blocks, blocks,
        (yk_slice[]){in, yk_slice_overwritten(out), starts, yk_slice_overwritten(total)}, values));
    if (has_starts)
        yk_job_give_back(job, starts);
    return YK_OK;
}
