#include "model/math_functions.h"

#include <string.h>

/* A few of glibc's are here too. Only CUDA has the Bessel functions. */
static const yk_math_function functions[] = {
    {"acos asin atan cos sin tan acosh asinh atanh cosh sinh tanh exp exp2 exp10 expm1 log log10 "
     "log1p log2 logb cbrt fabs sqrt erf erfc lgamma tgamma ceil floor rint round trunc",
     "x", 1, "$N($x)"},
    {"atan2 hypot pow fmod remainder copysign nextafter fdim fmax fmin", "x, y", 2, "$N($x, $y)"},
    {"fma", "x, y, z", 3, "fma($x, $y, $z)"},
    {"frexp modf", "x, p", 1, "$N($x, p)"},
    {"remquo", "x, y, p", 2, "remquo($x, $y, p)"},
    {"ldexp scalbn", "x, n", 1, "ldexp($x, (int)(n))"},
    {"scalbln", "x, n", 1, "ldexp($x, yk_exponent(n))"},
    {"ilogb", "x", 1, "yk_ilogb((float)logb($x))"},
    {"nearbyint", "x", 1, "rint($x)"},
    {"lrint llrint", "x", 1, "(long)rint($x)"},
    {"lround llround", "x", 1, "(long)round($x)"},
    {"nan", "payload", 0, "($T)yk_nan()"},
    {"nexttoward", "x, y", 1,
     "($T)(sizeof($T) == 4 ? yk_toward($x, y) : nextafter((double)(x), (double)(y)))"},
    {"lgamma_r", "x, p", 0, "lgamma_r($x, p)"},
    {"j0 j1 y0 y1", "x", 0, "$N($x)"},
    {"jn yn", "n, x", 0, "$N(n, $x)"},
    {"sincos", "x, s, c", 0, "yk_sincos($x, s, c)"},
};

bool yk_list_has(const char *list, const char *word, size_t length)
{
    while (*list) {
        const size_t each = strcspn(list, " ");
        if (each == length && memcmp(list, word, length) == 0)
            return true;
        list += each + (list[each] == ' ');
    }
    return false;
}

static const yk_math_function *find(const char *name, size_t length)
{
    for (size_t index = 0; index < sizeof functions / sizeof functions[0]; index++)
        if (yk_list_has(functions[index].names, name, length))
            return &functions[index];
    return NULL;
}

const yk_math_function *yk_math_function_find(const char *name, size_t length, char *suffix)
{
    const yk_math_function *function = find(name, length);
    *suffix = '\0';
    if (function || length == 0 || (name[length - 1] != 'f' && name[length - 1] != 'l'))
        return function;
    *suffix = name[length - 1];
    return find(name, length - 1);
}
