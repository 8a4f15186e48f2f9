#include "plan/loop.h"

#include "base/status.h"
#include "plan/index/inspection.h"
#include "plan/validate/csr.h"
#include "plan/validate/indexed.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

yk_title yk_loop_title(const yk_loop *loop)
{
    yk_title title;
    const char *name = loop->options.name;
    snprintf(title.text, sizeof title.text, "kernel '%s'%s%s%s", loop->kernel->source.name,
             *name ? " (" : "", name, *name ? ")" : "");
    return title;
}

yk_status yk_operand_blame(const yk_operand *operand, yk_status status)
{
    if (operand->array && operand->array->name[0])
        return YK_FAIL(status, "parameter '%s' (array '%s'): %s", operand->param->name,
                       operand->array->name, yk_error_message());
    return YK_FAIL(status, "parameter '%s': %s", operand->param->name, yk_error_message());
}

static bool only_writes(const yk_operand *operand)
{
    return operand->param->kind == YK_PARAM_OUT || yk_param_reduces(operand->param);
}

yk_box yk_operand_hull(const yk_operand *operand, const yk_range *range)
{
    return only_writes(operand) ? yk_access_written(&operand->access, range)
                                : yk_access_hull(&operand->access, range);
}

yk_reads yk_operand_reads(const yk_operand *operand, const yk_range *range)
{
    if (!operand->reads)
        return (yk_reads){0};
    if (only_writes(operand))
        return (yk_reads){1, {yk_access_written(&operand->access, range)}};
    return yk_access_reads(&operand->access, range);
}

static yk_status check_flags(const yk_operand *operand)
{
    const yk_param *param = operand->param;
    const bool can_read = param->kind == YK_PARAM_IN || param->kind == YK_PARAM_INOUT;
    if (!can_read && yk_access_has_halo(&operand->access))
        return YK_FAIL(YK_ERROR_ACCESS, "a halo widens the read, and this is not `in` or `inout`");
    if ((operand->access.flags & YK_ACCUMULATE) && !yk_param_reduces(param))
        return YK_FAIL(YK_ERROR_ARGUMENT, "only a reduction can accumulate");
    if ((operand->access.flags & YK_OVERWRITE) && param->kind != YK_PARAM_OUT)
        return YK_FAIL(YK_ERROR_ARGUMENT, "yk_overwrite is for an `out`");
    if ((operand->access.flags & YK_DISTINCT) && !yk_param_writes(param))
        return YK_FAIL(YK_ERROR_ARGUMENT, "yk_distinct is for an `out` or an `inout`");
    return YK_OK;
}

static yk_status check_indexing(const yk_operand *operand, unsigned index_counts, int rank)
{
    const unsigned wrong = index_counts & ~(1U << rank);
    if (wrong)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the body indexes it as %d-D, but it is %d-D",
                       __builtin_ctz(wrong), rank);
    const yk_param_kind kind = operand->param->kind;
    if (kind != YK_PARAM_VALUE && kind != YK_PARAM_REDUCTION)
        return YK_OK;
    const yk_access *access = &operand->access;
    const yk_axis *axis = &access->axis[0];
    const bool one_element = axis->kind == YK_AXIS_WHOLE
                                 ? access->array.shape.extent[0] == 1
                                 : axis->kind == YK_AXIS_FIXED && axis->high == axis->low + 1 &&
                                       axis->low >= 0 &&
                                       axis->high <= access->array.shape.extent[0];
    if (rank != 1 || access->function || !one_element)
        return YK_FAIL(YK_ERROR_ARGUMENT,
                       "it needs yk_all of a scalar, or one fixed element of a 1-D array");
    return YK_OK;
}

static yk_status bind_array(const yk_loop *loop, const yk_arg *arg, yk_operand *operand)
{
    const yk_param *param = operand->param;
    if (!yk_arg_is_access(arg) || !arg->array)
        return YK_FAIL(YK_ERROR_ARGUMENT, "it needs an array, but got %s",
                       yk_arg_is_access(arg) ? "NULL" : "a number or scratch");
    operand->array = operand->handle = arg->array;
    const yk_array_info *array = &arg->array->info;
    if (array->type != param->type)
        return YK_FAIL(YK_ERROR_ARGUMENT, "its type is %s, but the array holds %s",
                       yk_type_name(param->type), yk_type_name(array->type));
    YK_TRY(yk_access_make(arg, array, loop->range.box.rank, &operand->access));
    if (arg->kind == YK_ARG_CSR)
        YK_TRY(yk_csr_bind(operand, arg->as.row_starts, &loop->range));
    YK_TRY(check_flags(operand));
    if ((arg->flags & YK_RELATIVE) && !loop->options.is_task)
        return YK_FAIL(YK_ERROR_ARGUMENT,
                       "yk_relative is for tasks, since a loop's boxes follow its split");
    if (yk_param_is_atomic(param))
        operand->access.flags |= YK_ACCUMULATE;
    operand->is_indexed = arg->kind == YK_ARG_INDEXED;
    operand->is_shared =
        yk_param_writes(param) &&
        (operand->is_indexed || arg->flags & YK_DISTINCT || yk_param_is_counter(param));
    operand->reads = param->kind == YK_PARAM_OUT
                         ? operand->is_shared || !yk_access_is_dense(&operand->access, &loop->range)
                         : !yk_param_reduces(param);
    return YK_OK;
}

static yk_status bind_scratch(const yk_arg *arg, yk_operand *operand)
{
    const int64_t most = (int64_t)1 << 32;
    if (arg->kind != YK_ARG_SCRATCH)
        return YK_FAIL(YK_ERROR_ARGUMENT, "it needs yk_scratch");
    if (arg->as.integer < 0 || arg->as.integer > most)
        return YK_FAIL(YK_ERROR_ARGUMENT, "%" PRId64 " elements of scratch is not from 0 to 2^32",
                       arg->as.integer);
    operand->scratch_count = arg->as.integer;
    return YK_OK;
}

static yk_status bind_operand(yk_loop *loop, const yk_arg *arg, int index)
{
    yk_operand *operand = &loop->operands[index];
    const yk_param *param = operand->param = &loop->kernel->source.params[index];
    const unsigned index_counts = loop->kernel->index_counts[index];
    if (param->kind == YK_PARAM_SCRATCH) {
        YK_TRY(bind_scratch(arg, operand));
        return check_indexing(operand, index_counts, 1);
    }
    if (param->kind == YK_PARAM_VALUE && yk_arg_is_value(arg))
        return yk_value_convert(arg, param->type, operand->value);
    YK_TRY(bind_array(loop, arg, operand));
    loop->reads_scalar |= param->kind == YK_PARAM_VALUE;
    loop->reads_in_place |= (arg->flags & YK_IN_PLACE) != 0;
    return check_indexing(operand, index_counts, operand->access.array.shape.rank);
}

/* Tiles of one array that are apart are as good as separate arrays. */
static bool may_meet(const yk_operand *a, const yk_operand *b, const yk_range *range)
{
    if (a->access.function || b->access.function)
        return true;
    const yk_box array = yk_box_of_shape(&a->access.array.shape);
    const yk_box one = yk_operand_hull(a, range), other = yk_operand_hull(b, range);
    return !yk_box_contains(&array, &one) || !yk_box_contains(&array, &other) ||
           yk_box_overlaps(&one, &other);
}

static unsigned variant_of(const yk_loop *loop)
{
    unsigned variant = loop->range.step[loop->range.box.rank - 1] != 1 ? YK_STRIDED : 0;
    for (int one = 0; one < loop->operand_count; one++)
        for (int other = 0; other < loop->operand_count; other++) {
            const yk_operand *a = &loop->operands[one], *b = &loop->operands[other];
            if (a != b && a->array == b->array && yk_param_writes(a->param) &&
                yk_param_is_array(b->param) && may_meet(a, b, &loop->range))
                variant |= YK_ALIASED;
        }
    return variant;
}

static bool writes_scalar(const yk_loop *loop)
{
    const yk_operand *first = loop->operands, *end = first + loop->operand_count;
    for (const yk_operand *value = first; loop->reads_scalar && value < end; value++)
        for (const yk_operand *other = first; value->param->kind == YK_PARAM_VALUE && other < end;
             other++)
            if (other->array == value->array && yk_param_writes(other->param))
                return true;
    return false;
}

static yk_status take_option(yk_loop *loop, const yk_arg *arg)
{
    YK_TRY(yk_options_read(&loop->options, arg, loop->kernel->source.rank));
    if (arg->kind != YK_OPTION_DEPEND)
        return YK_OK;
    return YK_PUSH(loop->labels, ((yk_label){(int64_t)((uintptr_t)arg->as.address % INT64_MAX),
                                             arg->mode & YK_OUT}));
}

static yk_status check_work_group(const yk_loop *loop)
{
    const yk_shape *group = &loop->options.work_group;
    const yk_box *range = &loop->range.box;
    if (!yk_kernel_is_from_file(loop->kernel))
        return group->rank
                   ? YK_FAIL(YK_ERROR_ARGUMENT, "only a kernel from a file takes a work-group size")
                   : YK_OK;
    if (!loop->options.is_task)
        return YK_FAIL(YK_ERROR_ARGUMENT, "a kernel from a file runs as a task, not as a loop");
    if (group->rank != 0 && group->rank != range->rank)
        return YK_FAIL(YK_ERROR_ARGUMENT, "a %d-D work-group for a %d-D range", group->rank,
                       range->rank);
    for (int axis = 0; axis < range->rank; axis++) {
        if (range->axis[axis].begin < 0 || loop->range.step[axis] != 1)
            return YK_FAIL(YK_ERROR_ARGUMENT,
                           "OpenCL's global range has no negative index and no step");
        if (group->rank &&
            (group->extent[axis] < 1 || yk_span_length(range->axis[axis]) % group->extent[axis]))
            return YK_FAIL(YK_ERROR_ARGUMENT,
                           "work-groups of %" PRId64 " do not divide axis %d of the range %s",
                           group->extent[axis], axis, yk_box_format(range).text);
    }
    return YK_OK;
}

static yk_status bind_indices(yk_loop *loop, int arg_count, const yk_arg *args)
{
    yk_operand *operand = loop->operands;
    for (const yk_arg *arg = args; arg < args + arg_count; arg++) {
        if (yk_arg_is_option(arg))
            continue;
        const yk_status status = operand->is_indexed ? yk_indexed_bind(loop, arg, operand) : YK_OK;
        if (status != YK_OK)
            return yk_operand_blame(operand, status);
        loop->has_function |= operand->access.function || operand->is_indexed;
        loop->shares_writes |= operand->is_shared;
        operand++;
    }
    return YK_OK;
}

static yk_status fill_in(yk_loop *loop, const yk_box *range, int arg_count, const yk_arg *args)
{
    const yk_kernel *kernel = &loop->kernel->source;
    if (range->rank != kernel->rank)
        return YK_FAIL(YK_ERROR_ARGUMENT, "it is %d-D, but the range is %d-D", kernel->rank,
                       range->rank);
    int given = 0;
    for (int arg = 0; arg < arg_count; arg++)
        if (yk_arg_is_option(&args[arg]))
            YK_TRY(take_option(loop, &args[arg]));
        else
            given++;
    if (given != kernel->param_count)
        return YK_FAIL(YK_ERROR_ARGUMENT, "it takes %d argument%s, but got %d", kernel->param_count,
                       kernel->param_count == 1 ? "" : "s", given);
    YK_TRY(yk_range_make(range, &loop->options.steps, &loop->range));
    for (int arg = 0; arg < arg_count; arg++) {
        if (yk_arg_is_option(&args[arg]))
            continue;
        const yk_status status = bind_operand(loop, &args[arg], loop->operand_count);
        if (status != YK_OK)
            return yk_operand_blame(&loop->operands[loop->operand_count], status);
        loop->operand_count++;
    }
    YK_TRY(bind_indices(loop, arg_count, args));
    loop->variant = variant_of(loop);
    loop->writes_scalar = writes_scalar(loop);
    return check_work_group(loop);
}

static size_t bytes_of_loop(const yk_kernel_info *kernel)
{
    return sizeof(yk_loop) + (size_t)kernel->source.param_count * sizeof(yk_operand) +
           (size_t)kernel->value_words * sizeof(yk_value);
}

/* Gives each `value` its place, and what it is in `original`, if there is one. */
static void place_values(yk_loop *loop, const yk_loop *original)
{
    const yk_kernel *kernel = &loop->kernel->source;
    yk_value *next = (yk_value *)(loop->operands + kernel->param_count);
    for (int index = 0; index < kernel->param_count; index++) {
        if (kernel->params[index].kind != YK_PARAM_VALUE)
            continue;
        loop->operands[index].value = next;
        for (int word = 0; word < yk_type_words(kernel->params[index].type); word++)
            *next++ = original ? original->operands[index].value[word] : (yk_value){.u64 = 0};
    }
}

yk_status yk_loop_create(yk_kernel_info *kernel, const yk_box *range, int arg_count,
                         const yk_arg *args, const yk_options *defaults, yk_loop **loop)
{
    yk_loop *made = calloc(1, bytes_of_loop(kernel));
    if (!made)
        return YK_OUT_OF_MEMORY();
    made->kernel = kernel;
    made->options = *defaults;
    made->operands = (yk_operand *)(made + 1);
    place_values(made, NULL);
    const yk_status status = fill_in(made, range, arg_count, args);
    if (status == YK_OK)
        *loop = made;
    else
        yk_loop_destroy(made);
    return status;
}

yk_status yk_loop_copy(const yk_loop *loop, yk_loop **copy)
{
    const size_t operand_bytes = (size_t)loop->operand_count * sizeof(yk_operand);
    yk_loop *made = malloc(bytes_of_loop(loop->kernel));
    if (!made)
        return YK_OUT_OF_MEMORY();
    *made = *loop;
    made->operands = memcpy(made + 1, loop->operands, operand_bytes);
    for (yk_operand *each = made->operands; each < made->operands + made->operand_count; each++)
        yk_inspection_retain(each->inspection);
    place_values(made, loop);
    memset(&made->labels, 0, sizeof made->labels);
    YK_EACH(const yk_label, label, loop->labels)
        if (YK_PUSH(made->labels, *label) != YK_OK) {
            yk_loop_destroy(made);
            return YK_ERROR_MEMORY;
        }
    *copy = made;
    return YK_OK;
}

void yk_loop_destroy(yk_loop *loop)
{
    if (!loop)
        return;
    YK_EACH(yk_partial, partial, loop->partials)
        free(partial->view.data);
    for (int index = 0; index < loop->operand_count; index++)
        yk_inspection_release(loop->operands[index].inspection);
    free(loop->partials.items);
    free(loop->labels.items);
    free(loop);
}

uint64_t yk_loop_operands_on(const yk_loop *loop, const yk_array *array)
{
    uint64_t found = 0;
    for (int index = 0; index < loop->operand_count; index++)
        found |= (uint64_t)(loop->operands[index].array == array) << index;
    return found;
}

bool yk_loop_uses_result_of(const yk_loop *loop, const yk_loop *other)
{
    for (const yk_operand *result = other->operands;
         result < other->operands + other->operand_count; result++)
        for (int index = 0; yk_param_reduces(result->param) && index < loop->operand_count; index++)
            if (loop->operands[index].array == result->array &&
                !yk_param_reduces(loop->operands[index].param))
                return true;
    return false;
}

yk_status yk_loop_add_command(const yk_loop *loop, yk_batch *batch, yk_command_kind kind,
                              int worker, yk_command **command)
{
    YK_TRY(yk_batch_add(batch, kind, worker, command));
    (*command)->run.loop = loop;
    (*command)->run.places = calloc((size_t)loop->operand_count, sizeof(yk_place));
    (*command)->run.size = 1;
    return (*command)->run.places ? YK_OK : YK_OUT_OF_MEMORY();
}
