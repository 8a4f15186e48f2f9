#include "api/inspect.h"

#include "api/runtime.h"
#include "plan/index/inspection.h"
#include "region/periodic.h"

static yk_status inspect(yk_runtime *runtime, const yk_loop *loop, yk_operand *indexed)
{
    YK_EACH_INDEX(index, loop, indexed) {
        const yk_box hull = yk_operand_hull(index, &loop->range);
        for (yk_periodic_part period = yk_periodic_parts_of(&hull, &index->array->info.shape);
             yk_periodic_part_next(&period);)
            YK_TRY(yk_array_settle(index->array, &period.source, YK_IN));
    }
    /* Signatures from before the index changed will never match again. */
    yk_array *keeper = loop->operands[__builtin_ctzll(indexed->indices)].array;
    if (keeper->inspections.count == 0) {
        runtime->window.signatures.outdated += keeper->signatures;
        keeper->signatures = 0;
    }
    /* In the simulator no kernel has written the indices. */
    const yk_status status = yk_inspect(loop, indexed, !yk_is_simulated());
    return status == YK_OK ? YK_OK : yk_operand_blame(indexed, status);
}

yk_status yk_inspect_operands(yk_loop *loop)
{
    if (!loop->has_function || yk_box_is_empty(&loop->range.box))
        return YK_OK;
    for (yk_operand *each = loop->operands; each < loop->operands + loop->operand_count; each++)
        if (each->is_indexed && !yk_inspection_find(loop, each))
            YK_TRY(inspect(each->array->runtime, loop, each));
    return YK_OK;
}

void yk_forget_inspected_values(const yk_loop *loop)
{
    for (const yk_operand *each = loop->operands; each < loop->operands + loop->operand_count;
         each++) {
        if (each->array && each->array->wrapped)
            yk_array_note_change(each->array);
        if (each->row_starts && each->row_starts->wrapped)
            yk_array_note_change(each->row_starts);
    }
}
