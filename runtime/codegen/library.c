#include "codegen/library.h"

#include "model/math_functions.h"

#include <math.h>
#include <stdint.h>

/* Those whose width or sign the host chooses are as in this library's own build. */
#define LIKE_THE_HOSTS(T)       \
    {                           \
#T, sizeof(T), (T)-1> 0 \
    }
static const struct integer_type {
    const char *names;
    size_t size;
    bool is_unsigned;
} integer_types[] = {
    {"int8_t int_least8_t int_fast8_t", 1, false},
    {"int16_t int_least16_t", 2, false},
    {"int32_t int_least32_t", 4, false},
    {"int64_t int_least64_t int_fast64_t intmax_t intptr_t ptrdiff_t ssize_t", 8, false},
    {"uint8_t uint_least8_t uint_fast8_t", 1, true},
    {"uint16_t uint_least16_t ushort", 2, true},
    {"uint32_t uint_least32_t uint", 4, true},
    {"uint64_t uint_least64_t uint_fast64_t uintmax_t uintptr_t size_t ulong", 8, true},
    LIKE_THE_HOSTS(int_fast16_t),
    LIKE_THE_HOSTS(int_fast32_t),
    LIKE_THE_HOSTS(uint_fast16_t),
    LIKE_THE_HOSTS(uint_fast32_t),
    LIKE_THE_HOSTS(wchar_t),
};

/* The names with underscores are what glibc's headers turn their macros into. $x converts an
 * argument of any type as C++ does, and leaves C's, which must be real already. */
static const yk_definition definitions[] = {
    {"float_t", "typedef float $P;"},
    {"double_t", "typedef double $P;"},
    {"abs", "#define $P(x) yk_abs(x)"},
    {"labs llabs imaxabs", "#define $P(x) yk_labs(x)"},
    {YK_COMPLEX_FUNCTIONS, "#define $P yk_$N"},
    {"__builtin_complex", "#define $P yk_of_parts"},
    {"printf", "#define $P printf"},
    {"__builtin_inff __builtin_huge_valf", "#define $P() yk_infinity()"},
    {"__builtin_inf __builtin_huge_val", "#define $P() ((double)yk_infinity())"},
    {"__builtin_nanf", "#define $P(payload) yk_nan()"},
    {"__builtin_nan", "#define $P(payload) ((double)yk_nan())"},
    {"__builtin_flt_rounds", "#define $P() 1"},
    {"isnan __builtin_isnan __isnanf", "#define $P(x) ((int)isnan($x))"},
    {"isinf __builtin_isinf", "#define $P(x) ((int)isinf($x))"},
    {"__builtin_isinf_sign __isinff", "#define $P(x) yk_by_size(yk_isinf_sign, $x)"},
    {"isfinite __builtin_isfinite __finitef", "#define $P(x) ((int)isfinite($x))"},
    {"signbit __builtin_signbit", "#define $P(x) (signbit($x) != 0)"},
    {"isnormal __builtin_isnormal", "#define $P(x) (yk_by_size(yk_classify, $x) == YK_NORMAL)"},
    {"fpclassify __fpclassifyf __fpclassify __fpclassifyl",
     "#define $P(x) yk_by_size(yk_classify, $x)"},
    {"__builtin_fpclassify", "#define $P(a, b, c, d, e, x) yk_by_size(yk_classify, $x)"},
    {"isgreater __builtin_isgreater", "#define $P(x, y) ((x) > (y))"},
    {"isgreaterequal __builtin_isgreaterequal", "#define $P(x, y) ((x) >= (y))"},
    {"isless __builtin_isless", "#define $P(x, y) ((x) < (y))"},
    {"islessequal __builtin_islessequal", "#define $P(x, y) ((x) <= (y))"},
    {"islessgreater __builtin_islessgreater",
     "#define $P(x, y) (sizeof((x) + (y)) == 4 ? yk_differf(x, y) : yk_differ(x, y))"},
    {"isunordered __builtin_isunordered", "#define $P(x, y) (!!(yk_is_nan(x) | yk_is_nan(y)))"},
    {NULL, NULL}};

/* What the definitions and the mathematical functions are made of. OpenCL's own abs gives an
 * unsigned result, so that abs(x) - 5 would never be negative. */
static const char helpers[] =
    "static inline int yk_abs(int x) { return (int)abs(x); }\n"
    "static inline long yk_labs(long x) { return (long)abs(x); }\n"
    "static inline int yk_exponent(long n) { return n < -9999 ? -9999 : n > 9999 ? 9999 : n; }\n"
    "static inline int yk_ilogb(float e) {\n"
    "    return e != e ? YK_ILOGBNAN : e < -9999 ? YK_ILOGB0 : e > 9999 ? 0x7fffffff : (int)e; }\n"
    "#define YK_FOR_REAL(T, f, least) \\\n"
    "static inline int yk_classify##f(T x) { return x != x ? YK_NAN : isinf(x) ? YK_INFINITE : \\\n"
    "    x == 0 ? YK_ZERO : fabs(x) < least ? YK_SUBNORMAL : YK_NORMAL; } \\\n"
    "static inline int yk_isinf_sign##f(T x) { return isinf(x) ? x < 0 ? -1 : 1 : 0; } \\\n"
    "static inline int yk_differ##f(T x, T y) { return x < y || x > y; }\n"
    "YK_FOR_REAL(float, f, 0x1p-126f)\n"
    "#define yk_is_nan(x) isnan((float)(x))\n"
    "#ifdef YK_DOUBLES\nYK_FOR_REAL(double, , 0x1p-1022)\n"
    "#define yk_by_size(name, x) (sizeof(x) == 4 ? name##f(x) : name(x))\n"
    "static inline float yk_toward(float x, double y) {\n"
    "    return x < y ? nextafter(x, yk_infinity()) : x > y ? nextafter(x, -yk_infinity())\n"
    "                                                       : x == y ? (float)y : yk_nan(); }\n"
    "#else\n#define yk_by_size(name, x) name##f(x)\n#define yk_differ yk_differf\n#endif\n";

static const struct integer_type *find_integer_type(const yk_token *name)
{
    for (size_t index = 0; index < sizeof integer_types / sizeof integer_types[0]; index++)
        if (yk_is(name, integer_types[index].names))
            return &integer_types[index];
    return NULL;
}

static const char *find_definition(const yk_language *language, const yk_token *name)
{
    const yk_definition *lists[] = {definitions, language->library};
    for (size_t list = 0; list < sizeof lists / sizeof lists[0]; list++)
        for (const yk_definition *each = lists[list]; each->names; each++)
            if (yk_is(name, each->names))
                return each->text;
    return NULL;
}

bool yk_library_has_type(const yk_token *name)
{
    return find_integer_type(name) || yk_is(name, "float_t double_t");
}

bool yk_library_has(const yk_language *language, const yk_token *name)
{
    char suffix = '\0';
    return find_integer_type(name) || find_definition(language, name) ||
           (yk_math_function_find(name->start, name->length, &suffix) && suffix != 'l');
}

/* `type` is NULL if the real arguments are to stay as they are. */
static void write_template(FILE *out, const char *pattern, const char *name, int length,
                           const char *type)
{
    for (const char *at = pattern; *at; at++)
        if (*at != '$')
            fputc(*at, out);
        else if (*++at == 'P' || *at == 'N')
            fprintf(out, "%s%.*s", *at == 'P' ? YK_PREFIX : "", length, name);
        else if (*at == 'T')
            fputs(type, out);
        else if (type)
            fprintf(out, "(%s)(%c)", type, *at);
        else
            fprintf(out, "(%c)", *at);
}

/* C has sqrt for double and sqrtf for float. C++'s sqrt is for double too, unless its arguments are
 * floats. Devices overload by type, and OpenCL converts no argument. */
static const char *real_type(const yk_text *text, const yk_token *name, int real_count)
{
    static const char *const promoted[] = {
        "double", "yk_typeof(yk_promoted(x))", "yk_typeof(yk_promoted(x) + yk_promoted(y))",
        "yk_typeof(yk_promoted(x) + yk_promoted(y) + yk_promoted(z))"};
    if (!text->is_cpp || yk_is(name, "exp10"))
        return "double";
    return yk_is(name, "modf") ? "yk_typeof(yk_promoted(*(p)))" : promoted[real_count];
}

static void write_definition(FILE *out, const yk_language *language, const yk_text *text,
                             const yk_token *name)
{
    const int length = (int)name->length;
    char suffix = '\0';
    const yk_math_function *function = yk_math_function_find(name->start, name->length, &suffix);
    const struct integer_type *type = find_integer_type(name);
    const char *pattern = text->is_cpp && yk_is(name, "abs") ? language->overloaded_abs
                                                             : find_definition(language, name);
    if (type) {
        fprintf(out, "typedef %sint%zu_t " YK_PREFIX "%.*s;", type->is_unsigned ? "u" : "",
                8 * type->size, length, name->start);
    } else if (function) {
        fprintf(out, "#define " YK_PREFIX "%.*s(%s) (", length, name->start, function->parameters);
        write_template(out, function->expression, name->start, length - (suffix != '\0'),
                       suffix ? "float" : real_type(text, name, function->real_count));
        fputc(')', out);
    } else if (pattern) {
        write_template(out, pattern, name->start, length,
                       text->is_cpp ? real_type(text, name, 1) : NULL);
    }
    fputc('\n', out);
}

static bool is_first_free_use(const yk_text *text, const yk_token *name)
{
    for (const yk_token *earlier = text->tokens.items; earlier < name; earlier++)
        if (!earlier->symbol && yk_same_spelling(earlier, name))
            return false;
    return !yk_file_scope_symbol(text, name);
}

void yk_library_write(FILE *out, const yk_language *language, const yk_text *text)
{
    fprintf(out,
            "enum { YK_NAN = %d, YK_INFINITE = %d, YK_ZERO = %d, YK_SUBNORMAL = %d,\n"
            "       YK_NORMAL = %d, YK_ILOGB0 = %d, YK_ILOGBNAN = %d };\n%s",
            FP_NAN, FP_INFINITE, FP_ZERO, FP_SUBNORMAL, FP_NORMAL, FP_ILOGB0, FP_ILOGBNAN, helpers);
    YK_EACH(const yk_token, name, text->tokens)
        if (name->kind == YK_TOKEN_NAME && !name->symbol && yk_library_has(language, name) &&
            is_first_free_use(text, name))
            write_definition(out, language, text, name);
}
