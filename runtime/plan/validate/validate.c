#include "plan/validate/validate.h"

#include "base/status.h"
#include "model/callbacks.h"
#include "plan/validate/csr.h"
#include "region/periodic.h"

static bool changes_array(const yk_operand *operand)
{
    return yk_param_writes(operand->param) || yk_param_reduces(operand->param);
}

static bool reads_in_place(const yk_operand *operand)
{
    return operand->access.flags & YK_IN_PLACE;
}

static bool touches(const yk_operand *operand, const yk_box *box, const yk_box *inside)
{
    return yk_periodic_overlap(box, inside, &operand->access.array.shape) > 0;
}

/* ---- One operand ---- */

static yk_status check_function(const yk_operand *operand, const yk_range *range)
{
    yk_box box;
    YK_TRY(
        yk_callback_access(operand->access.function, &range->box, operand->access.context, &box));
    const int rank = operand->access.array.shape.rank;
    if (box.rank != rank)
        return YK_FAIL(YK_ERROR_ACCESS, "the access function gave a %d-D box for a %d-D array",
                       box.rank, rank);
    for (int axis = 0; axis < rank; axis++)
        if (box.axis[axis].end < box.axis[axis].begin)
            return YK_FAIL(YK_ERROR_ACCESS, "the access function gave the reversed box %s",
                           yk_box_format(&box).text);
    return YK_OK;
}

static yk_status check_bounds(const yk_operand *operand, const yk_range *range)
{
    const yk_access *access = &operand->access;
    const yk_box array = yk_box_of_shape(&access->array.shape);
    if (changes_array(operand)) {
        const yk_box written = yk_access_written(access, range);
        if (!yk_box_contains(&array, &written))
            return YK_FAIL(YK_ERROR_ACCESS, "it writes %s, outside the array's %s",
                           yk_box_format(&written).text, yk_box_format(&array).text);
    }
    if (operand->param->kind == YK_PARAM_OUT || !operand->reads)
        return YK_OK;
    const yk_box read = yk_access_hull(access, range);
    if (yk_box_contains(&array, &read))
        return YK_OK;
    const yk_box reach = access->function ? array : yk_array_reach(&access->array);
    return yk_box_contains(&reach, &read)
               ? YK_OK
               : YK_FAIL(YK_ERROR_ACCESS, "it reads %s, outside the array's %s",
                         yk_box_format(&read).text, yk_box_format(&reach).text);
}

static yk_status check_not_acquired(const yk_operand *operand, const yk_range *range)
{
    YK_EACH(const yk_box, acquired, operand->array->acquired) {
        const yk_box box = yk_operand_hull(operand, range);
        if (touches(operand, &box, acquired))
            return YK_FAIL(YK_ERROR_STATE, "%s is acquired; release it first",
                           yk_box_format(acquired).text);
    }
    return YK_OK;
}

static yk_status check_target(const yk_operand *operand, const yk_range *range)
{
    const yk_access *access = &operand->access;
    if (!yk_param_reduces(operand->param) || (access->flags & YK_ACCUMULATE) ||
        (!operand->is_indexed && (access->function || yk_access_is_dense(access, range))))
        return YK_OK;
    return YK_FAIL(YK_ERROR_ACCESS,
                   "the reduction would also reset the gaps between its iterations' elements; "
                   "use yk_accumulate");
}

static yk_status check_own_writes(const yk_operand *operand, const yk_loop *loop)
{
    const yk_access *access = &operand->access;
    if (!yk_param_writes(operand->param) || access->function || operand->is_shared)
        return YK_OK;
    const yk_box written = yk_access_written(access, &loop->range);
    if (yk_box_is_empty(&written))
        return YK_OK;
    const int axis = yk_access_clashing_axis(access, &loop->range);
    if (axis >= 0)
        return YK_FAIL(
            YK_ERROR_ACCESS,
            "iterations that differ in '%s' write overlapping boxes, so the devices' writes "
            "would overlap; give each its own elements, use a reduction, or, if no two write one "
            "element, say so with yk_distinct or YK_INDEXED%s",
            loop->kernel->source.indices[axis],
            operand->param->kind == YK_PARAM_INOUT
                ? "; a yk_window is written too, and yk_widen adds a halo that is only read"
                : "");
    const yk_box read = yk_operand_hull(operand, &loop->range);
    if (!reads_in_place(operand) && (yk_access_has_halo(access) || !yk_box_equal(&read, &written)))
        return YK_FAIL(YK_ERROR_ACCESS,
                       "it reads around what it writes; if no iteration reads what "
                       "another writes, say so with yk_in_place");
    return YK_OK;
}

/* Periodic boundaries run on copies of parts of the boxes, which have other corners. */
static yk_status check_relative(const yk_operand *operand, const yk_loop *task)
{
    bool relative = false;
    for (int index = 0; index < task->operand_count; index++)
        relative |= (task->operands[index].access.flags & YK_RELATIVE) != 0;
    if (!relative)
        return YK_OK;
    const yk_box array = yk_box_of_shape(&operand->access.array.shape),
                 box = yk_operand_hull(operand, &task->range);
    return yk_box_contains(&array, &box)
               ? YK_OK
               : YK_FAIL(YK_ERROR_ACCESS,
                         "a task with yk_relative cannot read past a periodic end");
}

static yk_status check_operand(const yk_loop *loop, const yk_operand *operand)
{
    /* An empty loop touches nothing but its reductions' targets. */
    if (yk_box_is_empty(&loop->range.box) && !yk_param_reduces(operand->param))
        return YK_OK;
    if (operand->row_starts)
        YK_TRY(yk_csr_check(loop, operand));
    if (operand->access.function)
        YK_TRY(check_function(operand, &loop->range));
    YK_TRY(check_bounds(operand, &loop->range));
    YK_TRY(check_not_acquired(operand, &loop->range));
    YK_TRY(check_target(operand, &loop->range));
    return loop->options.is_task ? check_relative(operand, loop) : check_own_writes(operand, loop);
}

/* ---- Two operands on one array ---- */

/* The part of `other`'s access that a write by another iteration must keep clear of. */
static bool guarded_access(const yk_operand *other, yk_access *guarded)
{
    *guarded = reads_in_place(other) ? yk_access_without_halo(&other->access) : other->access;
    return !reads_in_place(other) || yk_param_writes(other->param);
}

static bool stay_apart(const yk_operand *writer, const yk_operand *other, const yk_range *range)
{
    const yk_access written = yk_access_without_halo(&writer->access);
    yk_access guarded, both;
    if (!guarded_access(other, &guarded))
        return true;
    const yk_box box = yk_access_written(&written, range);
    const yk_box touched = other->param->kind == YK_PARAM_OUT ? yk_access_written(&guarded, range)
                                                              : yk_access_hull(&guarded, range);
    if (!touches(writer, &touched, &box))
        return true;
    /* A value is read once per chunk, so a chunk must not see another's write. */
    if (other->param->kind == YK_PARAM_VALUE)
        return yk_box_volume(&range->box) == 1;
    if (writer->access.flags & YK_DISTINCT && !yk_param_writes(other->param))
        return true;
    if (writer->is_shared || other->is_shared || other->is_indexed)
        return false;
    if (written.function || guarded.function)
        return true; /* left to yk_loop_check_chunks */
    const yk_box array = yk_box_of_shape(&written.array.shape);
    yk_access_union(&written, &guarded, &both);
    return yk_box_contains(&array, &touched) && yk_access_clashing_axis(&both, range) < 0;
}

static yk_status conflict(const yk_operand *writer, const yk_operand *other)
{
    if (changes_array(other))
        return YK_FAIL(YK_ERROR_ACCESS, "its writes would overlap those of parameter '%s'",
                       other->param->name);
    return YK_FAIL(
        YK_ERROR_ACCESS,
        "it writes what other iterations read through '%s'; use a second array, or, if they "
        "never read what '%s' writes, say so with yk_in_place",
        other->param->name, writer->param->name);
}

static yk_status check_pair(const yk_loop *loop, const yk_operand *one, const yk_operand *other)
{
    if (yk_param_reduces(one->param) && changes_array(other)) {
        const yk_box target = yk_access_written(&one->access, &loop->range);
        const yk_box written = yk_access_written(&other->access, &loop->range);
        return yk_box_overlaps(&target, &written) ? conflict(one, other) : YK_OK;
    }
    /* A reduction's target changes only after the loop, so the loop may read it. */
    if (!yk_param_writes(one->param) || yk_param_reduces(other->param) || loop->options.is_task ||
        yk_box_is_empty(&loop->range.box))
        return YK_OK;
    return stay_apart(one, other, &loop->range) ? YK_OK : conflict(one, other);
}

/* ---- Access functions ---- */

static yk_status check_part_of_whole(const yk_loop *loop, const yk_operand *operand,
                                     const yk_range *part)
{
    YK_TRY(check_function(operand, part));
    const yk_box whole = yk_access_written(&operand->access, &loop->range);
    const yk_box box = yk_access_written(&operand->access, part);
    if (yk_box_contains(&whole, &box))
        return YK_OK;
    return YK_FAIL(
        YK_ERROR_ACCESS,
        "the access function gave %s for a part of the range, outside its %s for the whole",
        yk_box_format(&box).text, yk_box_format(&whole).text);
}

static yk_status check_chunks_apart(const yk_loop *loop, const yk_operand *writer,
                                    const yk_operand *other, const yk_chunk *chunks, int count)
{
    yk_access guarded;
    if (!guarded_access(other, &guarded))
        return YK_OK;
    for (int first = 0; first < count; first++) {
        const yk_range writing = yk_range_part(&loop->range, &chunks[first].box);
        const yk_box written = yk_access_written(&writer->access, &writing);
        for (int second = 0; second < count; second++) {
            const yk_range touching = yk_range_part(&loop->range, &chunks[second].box);
            const yk_box touched = yk_access_hull(&guarded, &touching);
            if (first == second || !touches(writer, &touched, &written))
                continue;
            if (writer != other)
                return conflict(writer, other);
            return YK_FAIL(
                YK_ERROR_ACCESS,
                "the devices' writes would overlap: iterations %s write %s, and %s write %s",
                yk_box_format(&writing.box).text, yk_box_format(&written).text,
                yk_box_format(&touching.box).text, yk_box_format(&touched).text);
        }
    }
    return YK_OK;
}

static yk_status check_operand_in_chunks(const yk_loop *loop, const yk_operand *operand,
                                         const yk_chunk *chunks, int count)
{
    for (int chunk = 0; operand->access.function && !operand->is_indexed && chunk < count;
         chunk++) {
        const yk_range part = yk_range_part(&loop->range, &chunks[chunk].box);
        YK_TRY(check_part_of_whole(loop, operand, &part));
    }
    for (int index = 0;
         yk_param_writes(operand->param) && !operand->is_shared && index < loop->operand_count;
         index++) {
        const yk_operand *other = &loop->operands[index];
        if (other->array == operand->array && yk_param_is_array(other->param) &&
            (operand->access.function || other->access.function))
            YK_TRY(check_chunks_apart(loop, operand, other, chunks, count));
    }
    return YK_OK;
}

yk_status yk_loop_check_chunks(const yk_loop *loop, const yk_chunk *chunks, int count)
{
    for (int index = 0; loop->has_function && index < loop->operand_count; index++) {
        const yk_status status =
            check_operand_in_chunks(loop, &loop->operands[index], chunks, count);
        if (status != YK_OK)
            return yk_operand_blame(&loop->operands[index], status);
    }
    return YK_OK;
}

/* Cutting each axis in two finds the usual mistakes whatever the scheduler would have done. */
static yk_status check_halves(const yk_loop *loop)
{
    const yk_box numbers = yk_range_numbers(&loop->range);
    for (int axis = 0; axis < numbers.rank && !yk_box_is_empty(&numbers); axis++) {
        yk_chunk halves[2] = {{.box = numbers}, {.box = numbers}};
        halves[0].box.axis[axis].end = halves[1].box.axis[axis].begin = numbers.axis[axis].end / 2;
        if (numbers.axis[axis].end > 1)
            YK_TRY(yk_loop_check_chunks(loop, halves, 2));
    }
    return YK_OK;
}

yk_status yk_loop_check(const yk_loop *loop)
{
    const yk_operand *first = loop->operands, *end = first + loop->operand_count;
    for (const yk_operand *one = first; one < end; one++) {
        const yk_status status = one->array ? check_operand(loop, one) : YK_OK;
        if (status != YK_OK)
            return yk_operand_blame(one, status);
    }
    for (const yk_operand *one = first; one < end; one++)
        for (const yk_operand *other = first; one->array && other < end; other++)
            if (other != one && other->array == one->array && check_pair(loop, one, other) != YK_OK)
                return yk_operand_blame(one, YK_ERROR_ACCESS);
    return loop->options.is_task || !loop->has_function ? YK_OK : check_halves(loop);
}

yk_status yk_loop_check_not_discarded(const yk_loop *loop)
{
    for (const yk_operand *one = loop->operands; one < loop->operands + loop->operand_count; one++)
        if (one->array && one->array->is_discarded && !yk_box_is_empty(&loop->range.box) &&
            (one->param->kind == YK_PARAM_IN || one->param->kind == YK_PARAM_VALUE))
            return yk_operand_blame(
                one, YK_FAIL(YK_ERROR_STATE, "it has been discarded, and not written since"));
    return YK_OK;
}

yk_status yk_loop_check_released(const yk_loop *loop)
{
    for (const yk_operand *one = loop->operands; one < loop->operands + loop->operand_count;
         one++) {
        if (!one->array || (yk_box_is_empty(&loop->range.box) && !yk_param_reduces(one->param)))
            continue;
        const yk_status status =
            one->row_starts ? yk_csr_check_released(one) : check_not_acquired(one, &loop->range);
        if (status != YK_OK)
            return yk_operand_blame(one, status);
    }
    return YK_OK;
}
