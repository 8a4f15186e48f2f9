#include "plan/validate/indexed.h"

#include "base/status.h"

static yk_status check_index(const yk_operand *index)
{
    if (index->param->kind != YK_PARAM_IN)
        return YK_FAIL(YK_ERROR_ACCESS,
                       "its index '%s' must be an `in`, which the loop leaves alone",
                       index->param->name);
    if (index->param->type > YK_U64)
        return YK_FAIL(YK_ERROR_ARGUMENT, "its index '%s' holds %s, not integers",
                       index->param->name, yk_type_name(index->param->type));
    if (index->is_indexed)
        return YK_FAIL(YK_ERROR_ARGUMENT,
                       "its index '%s' is itself read through an index; join two indices in a loop "
                       "of their own first, and read an array that is its own index with yk_all",
                       index->param->name);
    return YK_OK;
}

yk_status yk_indexed_bind(const yk_loop *loop, const yk_arg *arg, yk_operand *indexed)
{
    const int count = arg->as.indices.count;
    if (count < 1 || count > YK_MAX_INDICES)
        return YK_FAIL(YK_ERROR_ARGUMENT, "it needs 1 to %d index arrays", YK_MAX_INDICES);
    if (indexed->param->kind == YK_PARAM_VALUE || indexed->param->kind == YK_PARAM_REDUCTION)
        return YK_FAIL(YK_ERROR_ARGUMENT, "it is one element, which no index can choose");
    if (arg->flags & YK_RELATIVE)
        return YK_FAIL(YK_ERROR_ARGUMENT, "an access through an index cannot be yk_relative");
    for (int number = 0; number < count; number++) {
        const yk_array *array = arg->as.indices.arrays[number];
        const uint64_t operands = array ? yk_loop_operands_on(loop, array) : 0;
        if (!operands)
            return YK_FAIL(YK_ERROR_ARGUMENT,
                           "its index array must be an argument too, for an `in` parameter");
        indexed->indices |= operands;
    }
    YK_EACH_INDEX(index, loop, indexed)
        YK_TRY(check_index(index));
    return YK_OK;
}
