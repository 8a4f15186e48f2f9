#include "api/inspect.h"

#include "api/runtime.h"
#include "plan/index/inspection.h"
#include "region/periodic.h"

#include <sched.h>

/* From this size on, waking the cores takes less time than they save. */
enum {
    LEAST_SHARED_INDICES = 1 << 17
};

static yk_status read_on_core(const yk_launch *launch)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    yk_inspection_read((yk_inspection *)(uintptr_t) * (const uint64_t *)launch->views[0].data);
    return YK_OK;
}

static bool is_worth_sharing(const yk_runtime *runtime, const yk_loop *loop,
                             const yk_operand *indexed)
{
    int64_t count = 0;
    YK_EACH_INDEX(index, loop, indexed) {
        const yk_box hull = yk_operand_hull(index, &loop->range);
        if (index->access.function && !index->row_starts)
            return false;
        count += yk_box_volume(&hull);
    }
    return count >= LEAST_SHARED_INDICES && runtime->machine.core_count > 1 && !yk_is_simulated();
}

/* Nothing waits for this loop. A core that is busy finds all read when it comes to it. */
static yk_status ask_cores_to_read(yk_runtime *runtime, yk_inspection *inspection)
{
    static const yk_param param = {"inspection", YK_PARAM_VALUE, YK_U64, NULL};
    static const yk_part part = {.kind = YK_PART_CPU, .function = read_on_core};
    static const yk_kernel kernel = {sizeof kernel, "yk_indexed", 1, false, {"core"}, 1, &param, 1,
                                     &part};
    const yk_box cores = YK_BOX({0, runtime->machine.core_count});
    const yk_arg args[] = {yk_uint((uintptr_t)inspection), yk_sched("static")};
    yk_loop *loop = NULL;
    YK_TRY(yk_submission_create_loop(
        runtime, &(yk_submission_args){YK_SUBMIT_LOOP, &kernel, &cores, 2, args}, &loop));
    loop->operands[0].inspection = yk_inspection_retain(inspection);
    loop->options.is_step = true;
    /* The call's waiter stands for the program's loop. */
    yk_waiter *waiter = runtime->waiter;
    runtime->waiter = NULL;
    const yk_status status = yk_submit_unchecked(runtime, loop, NULL);
    runtime->waiter = waiter;
    return status;
}

static yk_status read_indices(yk_runtime *runtime, const yk_loop *loop, yk_operand *indexed)
{
    yk_inspection *inspection = NULL;
    YK_TRY(yk_inspection_begin(loop, indexed, &inspection));
    const yk_status asked =
        is_worth_sharing(runtime, loop, indexed) ? ask_cores_to_read(runtime, inspection) : YK_OK;
    while (!yk_inspection_read(inspection))
        sched_yield();
    /* In the simulator no kernel has written the indices. */
    const yk_status status = yk_inspection_end(inspection, indexed, !yk_is_simulated());
    return status == YK_OK ? asked : yk_operand_blame(indexed, status);
}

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
    if (keeper->inspections.count == 0 && !runtime->scope) {
        runtime->window.signatures.outdated += keeper->signatures;
        keeper->signatures = 0;
    }
    return read_indices(runtime, loop, indexed);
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
