#include "plan/validate/csr.h"

#include "base/status.h"

#include <inttypes.h>

static int64_t row_start(const yk_array *row_starts, int64_t row)
{
    const void *data = row_starts->host.data;
    switch (row_starts->info.type) {
    case YK_I32:
        return ((const int32_t *)data)[row];
    case YK_U32:
        return ((const uint32_t *)data)[row];
    default:
        return ((const int64_t *)data)[row];
    }
}

static yk_box rows_of(const yk_box *range, void *row_starts)
{
    const yk_span rows = range->axis[0];
    if (rows.end <= rows.begin)
        return YK_BOX({0, 0});
    return YK_BOX({row_start(row_starts, rows.begin), row_start(row_starts, rows.end)});
}

yk_status yk_csr_bind(yk_operand *operand, yk_array *row_starts, const yk_range *range)
{
    if (!row_starts || row_starts->info.shape.rank != 1 || operand->array->info.shape.rank != 1)
        return YK_FAIL(YK_ERROR_ARGUMENT, "CSR rows need a 1-D array and 1-D row starts");
    const yk_type type = row_starts->info.type;
    if (type != YK_I32 && type != YK_U32 && type != YK_I64 && type != YK_U64)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the row starts hold %s, not 32- or 64-bit integers",
                       yk_type_name(type));
    const yk_span rows = range->box.axis[0];
    const int64_t count = row_starts->info.shape.extent[0];
    if (rows.end > rows.begin && (rows.begin < 0 || rows.end >= count))
        return YK_FAIL(YK_ERROR_ACCESS,
                       "rows [%" PRId64 ", %" PRId64 ") are outside the %" PRId64
                       " row starts, which need one more entry than there are rows",
                       rows.begin, rows.end, count);
    operand->row_starts = row_starts;
    operand->access.function = rows_of;
    operand->access.context = row_starts;
    return YK_OK;
}

yk_status yk_csr_check_released(const yk_operand *operand)
{
    if (operand->row_starts->acquired.count > 0)
        return YK_FAIL(YK_ERROR_STATE, "its row starts are acquired; release them first");
    return operand->array->acquired.count > 0
               ? YK_FAIL(YK_ERROR_STATE, "part of it is acquired; release it first")
               : YK_OK;
}

yk_status yk_csr_check(const yk_loop *loop, const yk_operand *operand)
{
    yk_array *starts = operand->row_starts;
    for (const yk_operand *other = loop->operands; other < loop->operands + loop->operand_count;
         other++)
        if (other->array == starts &&
            (yk_param_writes(other->param) || yk_param_reduces(other->param)))
            return YK_FAIL(YK_ERROR_ACCESS, "the same loop writes its row starts");
    if (starts->acquired.count > 0)
        return yk_csr_check_released(operand);
    for (int64_t row = 1; !starts->known_sorted && row < starts->info.shape.extent[0]; row++)
        if (row_start(starts, row) < row_start(starts, row - 1))
            return YK_FAIL(YK_ERROR_ACCESS,
                           "row start %" PRId64 " is %" PRId64 ", less than the one before", row,
                           row_start(starts, row));
    starts->known_sorted = true;
    return YK_OK;
}
