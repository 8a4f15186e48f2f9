#include "model/kernel.h"

#include "base/status.h"
#include "model/token.h"
#include "model/type.h"

#include <stdio.h>

static bool param_is_valid(const yk_param *param)
{
    if (!param->name || !yk_type_is_valid(param->type) || param->kind < YK_PARAM_IN ||
        param->kind > YK_PARAM_ARRAY_REDUCTION)
        return false;
    const yk_reduction *reduction = param->reduction;
    return !yk_param_reduces(param) ||
           (reduction && reduction->fill && reduction->merge && reduction->text);
}

static yk_status check_signature(const yk_kernel *kernel)
{
    if (kernel->rank < 1 || kernel->rank > YK_MAX_LOOP_AXES)
        return YK_FAIL(YK_ERROR_ARGUMENT, "it has %d indices, not 1 to 3", kernel->rank);
    for (int axis = 0; axis < kernel->rank; axis++)
        if (!kernel->indices[axis])
            return YK_FAIL(YK_ERROR_ARGUMENT, "index %d has no name", axis);
    if (kernel->param_count < 1 || kernel->param_count > YK_MAX_PARAMS || !kernel->params)
        return YK_FAIL(YK_ERROR_ARGUMENT, "it needs 1 to %d parameters", YK_MAX_PARAMS);
    for (int param = 0; param < kernel->param_count; param++)
        if (!param_is_valid(&kernel->params[param]))
            return YK_FAIL(YK_ERROR_ARGUMENT, "parameter %d is not fully described", param);
    return YK_OK;
}

static bool part_is_valid(const yk_part *part)
{
    switch (part->kind) {
    case YK_PART_BODY:
    case YK_PART_SHARED:
        return part->text;
    case YK_PART_CPU:
    case YK_PART_OPENCL:
        return part->function;
    case YK_PART_OPENCL_FILE:
        return part->text && part->entry;
    }
    return false;
}

static yk_status pick_versions(yk_kernel_info *info)
{
    for (int index = 0; info->source.parts && index < info->source.part_count; index++) {
        const yk_part *part = &info->source.parts[index];
        if (!part_is_valid(part))
            return YK_FAIL(YK_ERROR_ARGUMENT, "part %d is not fully described", index);
        if (part->kind == YK_PART_BODY)
            info->body = part->text;
        if (part->kind == YK_PART_CPU || (part->kind == YK_PART_BODY && !info->cpu))
            info->cpu = part->function;
        if (part->kind == YK_PART_OPENCL || part->kind == YK_PART_OPENCL_FILE)
            info->opencl = part;
    }
    if (!info->cpu && !info->body && !info->opencl)
        return YK_FAIL(YK_ERROR_ARGUMENT, "it has neither a body nor a hand-written version");
    for (int index = 0; yk_kernel_is_from_file(info) && index < info->source.param_count; index++)
        if (info->source.params[index].kind > YK_PARAM_VALUE)
            return YK_FAIL(YK_ERROR_ARGUMENT, "a kernel from a file takes arrays and values only");
    return YK_OK;
}

/* Finds the mistakes that would compile and then give wrong answers. */
static yk_status read_body(yk_kernel_info *info)
{
    if (yk_tokens_occur(info->body, "return"))
        return YK_FAIL(YK_ERROR_ARGUMENT, "`return` in its body would skip other iterations; "
                                          "end an iteration with `continue`");
    for (int param = 0; param < info->source.param_count; param++)
        for (int count = 1; count <= YK_MAX_AXES; count++) {
            char call[256];
            snprintf(call, sizeof call, "yk_index%d ( %s_yk_layout", count,
                     info->source.params[param].name);
            if (yk_tokens_occur(info->body, call))
                info->index_counts[param] |= 1U << count;
        }
    return YK_OK;
}

yk_status yk_kernel_describe(const yk_kernel *kernel, yk_kernel_info *info)
{
    if (kernel->size != sizeof *kernel || !kernel->name)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the kernel's description has the wrong size or no name");
    *info = (yk_kernel_info){.source = *kernel};
    if (check_signature(kernel) != YK_OK || pick_versions(info) != YK_OK ||
        (info->body && read_body(info) != YK_OK))
        return YK_FAIL(YK_ERROR_ARGUMENT, "kernel '%s': %s", kernel->name, yk_error_message());
    return YK_OK;
}

bool yk_kernel_is(const yk_kernel_info *info, const yk_kernel *kernel)
{
    const yk_kernel *known = &info->source;
    return known->size == kernel->size && known->parts == kernel->parts &&
           known->part_count == kernel->part_count && known->params == kernel->params &&
           known->param_count == kernel->param_count && known->name == kernel->name &&
           known->rank == kernel->rank;
}

bool yk_kernel_runs_on(const yk_kernel_info *info, yk_device_kind kind)
{
    if (kind == YK_CPU)
        return info->cpu != NULL;
    return kind == YK_OPENCL && (info->opencl || info->body);
}
