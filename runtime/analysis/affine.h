/* Integers that are a constant plus multiples of some unknowns: the loop's indices, and then the
 * counters of the loops inside its body. */
#ifndef YOKE_ANALYSIS_AFFINE_H
#define YOKE_ANALYSIS_AFFINE_H

#include "base/numbers.h"

#include <yoke/types.h>

#include <string.h>

enum {
    YK_UNKNOWNS = YK_MAX_LOOP_AXES + YK_MAX_AXES + 1
};

typedef struct yk_affine_form {
    int64_t constant;
    int32_t factors[YK_UNKNOWNS];
} yk_affine_form;

static inline bool yk_form_is_constant(const yk_affine_form *value)
{
    static const int32_t zeros[YK_UNKNOWNS] = {0};
    return memcmp(value->factors, zeros, sizeof zeros) == 0;
}

/* Adds `scale` times `term`. Returns false if a number would be beyond any index. */
static inline bool yk_form_add(yk_affine_form *sum, const yk_affine_form *term, int64_t scale)
{
    int64_t product = 0;
    bool overflows = __builtin_mul_overflow(term->constant, scale, &product) ||
                     __builtin_add_overflow(sum->constant, product, &sum->constant);
    for (int unknown = 0; unknown < YK_UNKNOWNS; unknown++)
        overflows |=
            term->factors[unknown] != 0 &&
            (__builtin_mul_overflow(term->factors[unknown], scale, &product) ||
             __builtin_add_overflow(sum->factors[unknown], product, &sum->factors[unknown]));
    return !overflows && sum->constant >= -YK_INDEX_LIMIT && sum->constant <= YK_INDEX_LIMIT;
}

#endif
