#include "analysis/reduction_laws.h"

#include "base/status.h"
#include "model/kernel.h"
#include "model/type.h"

#include <math.h>

static yk_value combined(const yk_param *param, yk_value one, yk_value other)
{
    param->reduction->merge(&one, &other, 1);
    return one;
}

/* Beyond rounding. A NaN says only that the numbers do not suit the function. */
static bool differ(const yk_param *param, yk_value one, yk_value other)
{
    if (param->type < YK_F32)
        return one.u64 != other.u64;
    const double a = param->type == YK_F32 ? one.f32 : one.f64,
                 b = param->type == YK_F32 ? other.f32 : other.f64;
    return a != b && isgreater(fabs(a - b), 1e-3 * (1 + fmin(fabs(a), fabs(b))));
}

/* The function need be lawful only on its own results, as `a && b` is. */
static const char *broken_law(const yk_param *param)
{
    yk_value identity = {.u64 = 0}, x[3];
    param->reduction->fill(&identity, 1);
    for (int index = 0; index < 3; index++) {
        yk_value_convert(&(yk_arg){.kind = YK_ARG_INT, .as.integer = 2 + index * index},
                         param->type, &x[index]);
        x[index] = combined(param, identity, x[index]);
    }
    if (differ(param, combined(param, x[0], x[1]), combined(param, x[1], x[0])))
        return "its function is not commutative";
    if (differ(param, combined(param, combined(param, x[0], x[1]), x[2]),
               combined(param, x[0], combined(param, x[1], x[2]))))
        return "its function is not associative";
    if (differ(param, combined(param, x[0], identity), x[0]))
        return "its identity changes what it is combined with (yk_accumulate starts from a value)";
    return NULL;
}

yk_status yk_check_reduction_laws(const yk_kernel *kernel)
{
    for (const yk_param *param = kernel->params; param < kernel->params + kernel->param_count;
         param++) {
        const char *law =
            yk_param_reduces(param) && yk_type_is_number(param->type) ? broken_law(param) : NULL;
        if (law)
            return YK_FAIL(YK_ERROR_ARGUMENT,
                           "the reduction '%s' would depend on the split, since %s", param->name,
                           law);
    }
    return YK_OK;
}
