#include "trace/record/access_records.h"

#include "region/periodic.h"

static yk_status add_box(yk_access_records *accesses, const yk_operand *operand,
                         yk_access_record_kind kind, const yk_box *box)
{
    const yk_shape *shape = &operand->access.array.shape;
    const yk_box whole = yk_box_of_shape(shape);
    const uint64_t array = operand->array->number;
    if (yk_box_is_empty(box))
        return YK_OK;
    if (yk_box_contains(&whole, box))
        return YK_PUSH(*accesses, ((yk_access_record){array, kind, *box}));
    for (yk_periodic_part period = yk_periodic_parts_of(box, shape);
         yk_periodic_part_next(&period);)
        YK_TRY(YK_PUSH(*accesses, ((yk_access_record){array, kind, period.source})));
    return YK_OK;
}

static yk_access_record_kind kind_of_result(const yk_operand *operand)
{
    if (!yk_param_reduces(operand->param))
        return YK_RECORD_WRITE;
    return operand->access.flags & YK_ACCUMULATE ? YK_RECORD_ACCUMULATE : YK_RECORD_REDUCE;
}

static yk_status add_operand(yk_access_records *accesses, const yk_operand *operand,
                             const yk_range *range)
{
    yk_box written = {0};
    const bool writes = yk_param_writes(operand->param);
    if (writes || yk_param_reduces(operand->param)) {
        written = yk_access_written(&operand->access, range);
        YK_TRY(add_box(accesses, operand, kind_of_result(operand), &written));
    }
    if (yk_param_reduces(operand->param))
        return YK_OK;
    const yk_reads reads = yk_operand_reads(operand, range);
    /* A write is ordered against all that a read of its box would be. */
    for (const yk_box *box = reads.boxes; box < reads.boxes + reads.count; box++)
        if (!writes || !yk_box_contains(&written, box))
            YK_TRY(add_box(accesses, operand, YK_RECORD_READ, box));
    return YK_OK;
}

yk_status yk_access_records_add(yk_access_records *accesses, const yk_run *run,
                                const yk_loop *original)
{
    for (int index = 0; index < original->operand_count; index++)
        if (original->operands[index].array)
            YK_TRY(add_operand(accesses, &original->operands[index], &run->range));
    YK_EACH(const yk_label, label, original->labels) {
        const yk_access_record touch = {.kind = label->writes ? YK_RECORD_WRITE : YK_RECORD_READ,
                                        .box = YK_BOX({label->address, label->address + 1})};
        YK_TRY(YK_PUSH(*accesses, touch));
    }
    return YK_OK;
}
