/* A device adds many terms to each copy of an array sum, and a float stops growing after
 * 2^24 of them. So such a copy has elements of twice the size. */
#ifndef YOKE_MODEL_FLOAT_SUM_H
#define YOKE_MODEL_FLOAT_SUM_H

#include "model/kernel.h"
#include "model/token.h"

static inline bool yk_param_is_sum(const yk_param *param)
{
    if (param->kind < YK_PARAM_REDUCTION)
        return false;
    const char *rest = yk_tokens_match(yk_reduction_text(param), "( yk_a + yk_b )");
    return rest && !*rest;
}

static inline bool yk_param_is_float_sum(const yk_param *param)
{
    return param->type == YK_F32 && yk_param_is_sum(param);
}

static inline bool yk_param_is_float_array_sum(const yk_param *param)
{
    return param->kind == YK_PARAM_ARRAY_REDUCTION && yk_param_is_float_sum(param);
}

/* How many times larger a copy's elements are than the parameter's own. */
static inline int yk_private_widening(const yk_param *param)
{
    return yk_param_is_float_array_sum(param) ? 2 : 1;
}

#endif
