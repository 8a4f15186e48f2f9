#include "analysis/analysis.h"

#include "analysis/mistakes.h"
#include "analysis/reduction_laws.h"
#include "base/hash.h"
#include "base/status.h"

#include <stdlib.h>

static void count_indices(const yk_syntax *syntax, unsigned *index_counts)
{
    for (const yk_node *node = syntax->nodes; node < syntax->nodes + syntax->node_count; node++)
        if (node->kind == YK_NODE_ELEMENT)
            index_counts[node->symbol->position] |= 1U << node->rank;
}

static yk_status analyse(const yk_kernel_info *info, yk_analysis *analysis)
{
    const yk_kernel *kernel = &info->source;
    YK_TRY(yk_syntax_parse(kernel, &analysis->syntax));
    YK_TRY(yk_find_mistakes(info, &analysis->syntax));
    YK_TRY(yk_outside_find(&analysis->syntax, &analysis->outside));
    analysis->traits = yk_body_traits_of(info, &analysis->syntax, &analysis->outside);
    for (int index = 0; index < kernel->param_count; index++) {
        const yk_param *param = &kernel->params[index];
        if (param->kind == YK_PARAM_VALUE && param->type < YK_F32)
            analysis->integers |= (uint64_t)1 << index;
    }
    analysis->values = calloc(analysis->syntax.symbol_count, sizeof(yk_abstract));
    return analysis->values ? YK_OK : YK_OUT_OF_MEMORY();
}

yk_status yk_analysis_create(yk_kernel_info *kernel)
{
    YK_TRY(yk_check_reduction_laws(&kernel->source));
    if (!kernel->body)
        return YK_OK;
    yk_analysis *made = calloc(1, sizeof *made);
    const yk_status status = made ? analyse(kernel, made) : YK_OUT_OF_MEMORY();
    if (status != YK_OK) {
        yk_analysis_destroy(made);
        return status;
    }
    count_indices(&made->syntax, kernel->index_counts);
    kernel->analysis = made;
    return YK_OK;
}

void yk_analysis_destroy(yk_analysis *analysis)
{
    if (!analysis)
        return;
    yk_syntax_free(&analysis->syntax);
    free(analysis->values);
    free(analysis->proof.pool.items);
    free(analysis->combinations.items);
    free(analysis);
}

static yk_abstract number_of(const yk_operand *operand)
{
    const int64_t size = yk_type_size(operand->param->type);
    const yk_value *value = operand->value;
    const uint64_t by_size[] = {
        [1] = value->u8, [2] = value->u16, [4] = value->u32, [8] = value->u64};
    const uint64_t sign = (uint64_t)(operand->param->type < YK_U8) << (8 * size - 1);
    const int64_t number = (int64_t)((by_size[size] ^ sign) - sign);
    yk_abstract made = yk_abstract_integer(number);
    made.is_unsigned = !sign && size >= 4;
    return number <= YK_INDEX_LIMIT && number >= (sign ? -YK_INDEX_LIMIT : 0) ? made
                                                                              : (yk_abstract){0};
}

uint64_t yk_hash_numbers(const yk_loop *loop, uint64_t params)
{
    uint64_t hash = YK_HASH_START;
    for (int index = 0; index < loop->operand_count; index++)
        if (params >> index & 1 && yk_operand_is_number(&loop->operands[index]))
            hash = yk_hash_word(hash + (uint64_t)index, loop->operands[index].value->u64);
    return hash;
}

yk_interpreter yk_interpreter_for(const yk_loop *loop, uint64_t known)
{
    const yk_kernel *kernel = &loop->kernel->source;
    const yk_analysis *analysis = loop->kernel->analysis;
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        yk_abstract *value = &analysis->values[kernel->rank + index];
        *value = (yk_abstract){0};
        if (operand->param->kind == YK_PARAM_SCRATCH)
            *value = (yk_abstract){.kind = YK_ABSTRACT_POINTER, .param = index, .rank = 1};
        else if ((known & analysis->integers) >> index & 1 && yk_operand_is_number(operand))
            *value = number_of(operand);
    }
    return (yk_interpreter){
        .kernel = kernel, .syntax = &analysis->syntax, .values = analysis->values};
}
