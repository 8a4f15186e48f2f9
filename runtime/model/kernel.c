#include "model/kernel.h"

#include "base/hash.h"
#include "base/status.h"
#include "model/doubles.h"
#include "model/literal.h"
#include "model/math_functions.h"
#include "model/token.h"

#include <math.h>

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
    for (int index = 0; index < kernel->param_count; index++) {
        const yk_param *param = &kernel->params[index];
        if (!param_is_valid(param))
            return yk_type_check(param->type) == YK_OK
                       ? YK_FAIL(YK_ERROR_ARGUMENT, "parameter %d is not fully described", index)
                       : YK_FAIL(YK_ERROR_ARGUMENT, "parameter %d is not fully described: %s",
                                 index, yk_error_message());
    }
    return YK_OK;
}

static bool part_is_valid(const yk_part *part)
{
    switch (part->kind) {
    case YK_PART_BODY:
    case YK_PART_SHARED:
    case YK_PART_TYPES:
        return part->text;
    case YK_PART_CPU:
    case YK_PART_CHECKED:
    case YK_PART_PERIODIC:
    case YK_PART_OPENCL:
        return part->function;
    case YK_PART_OPENCL_FILE:
    case YK_PART_ORIGIN:
        return part->text && part->entry;
    case YK_PART_CUDA:
    case YK_PART_CUDA_PREPARE:
        return true;
    case YK_PART_FLOP:
        return part->flop > 0 && isfinite(part->flop);
    case YK_PART_COST:
        return part->cost;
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
        info->has_cpu_version |= part->kind == YK_PART_CPU;
        if (part->kind == YK_PART_CHECKED)
            info->checked = part->function;
        if (part->kind == YK_PART_OPENCL || part->kind == YK_PART_OPENCL_FILE)
            info->opencl = part;
        if (part->kind == YK_PART_CUDA && part->function)
            info->cuda = part;
        if (part->kind == YK_PART_CUDA_PREPARE)
            info->cuda_prepare = part->function;
        if (part->kind == YK_PART_FLOP)
            info->flop = part->flop;
        if (part->kind == YK_PART_COST)
            info->cost = part->cost;
        info->declares_cost |= part->kind == YK_PART_FLOP || part->kind == YK_PART_COST;
    }
    if (!info->cpu && !info->body && !info->opencl && !info->cuda)
        return YK_FAIL(YK_ERROR_ARGUMENT, "it has neither a body nor a hand-written version");
    for (int index = 0; yk_kernel_is_from_file(info) && index < info->source.param_count; index++)
        if (info->source.params[index].kind > YK_PARAM_VALUE)
            return YK_FAIL(YK_ERROR_ARGUMENT, "a kernel from a file takes arrays and values only");
    return YK_OK;
}

const char *yk_kernel_type_text(const yk_kernel *kernel, int param)
{
    for (const yk_part *part = kernel->parts; part < kernel->parts + kernel->part_count; part++)
        if (part->kind == YK_PART_TYPES) {
            const char *text = part->text;
            while (param-- > 0)
                text += strlen(text) + 1;
            return text;
        }
    return NULL;
}

bool yk_kernel_mentions(const yk_kernel *kernel, const char *words)
{
    for (const yk_part *part = kernel->parts; part < kernel->parts + kernel->part_count; part++)
        for (const char *at = yk_part_is_source(part) ? part->text : ""; *at;
             at += yk_token_length(at))
            if (*at != ' ' && yk_list_has(words, at, yk_token_length(at)))
                return true;
    return false;
}

static bool has_imaginary_constant(const yk_kernel *kernel)
{
    for (const yk_part *part = kernel->parts; part < kernel->parts + kernel->part_count; part++)
        for (const char *at = yk_part_is_source(part) ? part->text : ""; *at;
             at += yk_token_length(at))
            if (yk_literal_length(at) && yk_literal_type_of(at) == YK_LITERAL_IMAGINARY)
                return true;
    return false;
}

static yk_status note_types(yk_kernel_info *info)
{
    const yk_kernel *kernel = &info->source;
    int identity_words = 0;
    info->uses_complex = has_imaginary_constant(kernel) ||
                         yk_kernel_mentions(kernel, "_Complex __complex__ __builtin_complex");
    for (int index = 0; index < kernel->param_count; index++) {
        const yk_param *param = &kernel->params[index];
        if (info->body && yk_type_is_struct(param->type) && !yk_kernel_type_text(kernel, index))
            return YK_FAIL(YK_ERROR_ARGUMENT, "no YK_PART_TYPES names the struct of parameter '%s'",
                           param->name);
        info->uses_complex |= yk_type_is_complex(param->type);
        info->has_long_counter |= yk_param_is_counter(param) && yk_type_size(param->type) == 8;
        info->value_words += param->kind == YK_PARAM_VALUE ? yk_type_words(param->type) : 0;
        identity_words += yk_param_reduces(param) ? yk_type_words(param->type) : 0;
    }
    if (info->value_words + identity_words > YK_MOST_VALUE_WORDS)
        return YK_FAIL(
            YK_ERROR_ARGUMENT,
            "its values and reductions take over %zu bytes; pass a large struct in an array",
            YK_MOST_VALUE_WORDS * sizeof(yk_value));
    return YK_OK;
}

yk_status yk_kernel_describe(const yk_kernel *kernel, yk_kernel_info *info)
{
    YK_ASSERT_ENDS_WITH(yk_kernel, parts); /* NOLINT(bugprone-sizeof-expression) */
    YK_TRY(yk_check_size("yk_kernel", kernel->size, sizeof *kernel, "set it to sizeof(yk_kernel)"));
    if (!kernel->name)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the kernel's description has no name");
    *info = (yk_kernel_info){.source = *kernel, .flop = 1, .usage.name = kernel->name};
    if (check_signature(kernel) != YK_OK || pick_versions(info) != YK_OK ||
        note_types(info) != YK_OK)
        return YK_FAIL(YK_ERROR_ARGUMENT, "kernel '%s': %s", kernel->name, yk_error_message());
    info->uses_doubles = info->body && yk_kernel_uses_doubles(kernel);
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

bool yk_kernel_runs_on(const yk_kernel_info *info, const yk_device *device)
{
    if (device->info.kind == YK_CPU)
        return info->cpu != NULL;
    return yk_kernel_version(info, device->info.kind) ||
           (info->body && !(info->uses_doubles && device->lacks_doubles) &&
            !(info->has_long_counter && device->lacks_long_atomics));
}

uint64_t yk_kernel_fingerprint(const yk_kernel_info *info)
{
    const yk_kernel *kernel = &info->source;
    uint64_t hash = yk_hash_text(YK_HASH_START, kernel->name);
    for (int index = 0; index < kernel->param_count; index++)
        hash = yk_hash_integer(yk_hash_text(hash, kernel->params[index].name),
                               kernel->params[index].type);
    for (const yk_part *part = kernel->parts; part < kernel->parts + kernel->part_count; part++)
        if (part->kind != YK_PART_ORIGIN)
            hash = yk_hash_text(yk_hash_integer(hash, part->kind), part->text);
    return hash;
}
