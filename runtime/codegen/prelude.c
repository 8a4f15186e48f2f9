#include "codegen/prelude.h"

static const char *const unary[] = {
    "acos", "acosh", "asin",  "asinh", "atan", "atanh", "cbrt",   "ceil", "cos",    "cosh",  "erf",
    "erfc", "exp",   "exp2",  "expm1", "fabs", "floor", "lgamma", "log",  "log10",  "log1p", "log2",
    "logb", "rint",  "round", "sin",   "sinh", "sqrt",  "tan",    "tanh", "tgamma", "trunc", NULL};
static const char *const binary[] = {"atan2", "copysign",  "fdim", "fmax",      "fmin", "fmod",
                                     "hypot", "nextafter", "pow",  "remainder", NULL};
static const char *const ternary[] = {"fma", NULL};

static const char *const scaling[] = {"ldexp", NULL};

static const struct family {
    const char *const *names;
    yk_math_signature signature;
} families[] = {
    {unary, {"T x", "x", "yk_promoted(x)"}},
    {binary, {"T x, T y", "x, y", "yk_promoted(x) + yk_promoted(y)"}},
    {ternary, {"T x, T y, T z", "x, y, z", "yk_promoted(x) + yk_promoted(y) + yk_promoted(z)"}},
    {scaling, {"T x, int n", "x, n", "yk_promoted(x)"}},
};

static void set_aside(FILE *out, const char *const *names)
{
    for (const char *const *name = names; name && *name; name++)
        fprintf(out, "#undef %s\n#define %s yk_word_%s\n", *name, *name, *name);
}

void yk_prelude_write(FILE *out, const yk_language *language, bool overloaded)
{
    fputs(language->basics, out);
    for (size_t family = 0; family < sizeof families / sizeof families[0]; family++)
        for (const char *const *name = families[family].names; *name; name++)
            language->write_function(out, *name, &families[family].signature, overloaded);
    fprintf(out, "#undef abs\n%s", language->abs[overloaded]);
    set_aside(out, language->reserved);
    if (!overloaded)
        set_aside(out, language->reserved_against_c);
}
