#include "codegen/complex.h"

#include "model/literal.h"

#include <string.h>

/* A product is the schoolbook one and a quotient is Smith's, as gcc has them on cores. */
static const char arithmetic[] =
    "#define YK_ARITHMETIC(C, T, f) \\\n"
    "static inline YK_CONSTEXPR C yk_product##f(T a, T b, T c, T d) { \\\n"
    "    return yk_make##f(a * c - b * d, a * d + b * c); } \\\n"
    "static inline YK_CONSTEXPR C yk_quotient##f(T a, T b, T c, T d) { \\\n"
    "    if ((c < 0 ? -c : c) < (d < 0 ? -d : d)) { \\\n"
    "        const T ratio = c / d, divisor = c * ratio + d; \\\n"
    "        return yk_make##f((a * ratio + b) / divisor, (b * ratio - a) / divisor); } \\\n"
    "    const T ratio = d / c, divisor = d * ratio + c; \\\n"
    "    return yk_make##f((b * ratio + a) / divisor, (b - a * ratio) / divisor); }\n";

/* OpenCL's compilers are built on clang, which has the types, and calls these four functions of its
 * run-time library. */
static const char in_c[] =
    "#define YK_CONSTEXPR\n"
    "#define yk_re(z) (__real__ (z))\n#define yk_im(z) (__imag__ (z))\n"
    "#define YK_COMPLEX(C, T, f, multiply, divide) typedef T _Complex C; \\\n"
    "static inline C yk_make##f(T re, T im) { C z; yk_re(z) = re; yk_im(z) = im; return z; } \\\n"
    "YK_ARITHMETIC(C, T, f) \\\n"
    "C multiply(T a, T b, T c, T d) { return yk_product##f(a, b, c, d); } \\\n"
    "C divide(T a, T b, T c, T d) { return yk_quotient##f(a, b, c, d); }\n"
    "YK_COMPLEX(yk_c32, float, f, __mulsc3, __divsc3)\n"
    "#ifdef YK_DOUBLES\nYK_COMPLEX(yk_c64, double, , __muldc3, __divdc3)\n"
    "#define yk_of_parts(x, y) __builtin_choose_expr(sizeof(x) == 4, yk_makef(x, y), yk_make(x, "
    "y))\n"
    "#else\n#define yk_of_parts yk_makef\n#endif\n";

/* As in C, a real operand is not made complex first, unless it is divided. */
static const char in_cpp[] =
    "#define YK_CONSTEXPR constexpr\n"
    "#define yk_re(z) (z).re\n#define yk_im(z) (z).im\n"
    "template <class T> struct yk_complex;\n"
    "template <class T> struct yk_real { typedef T type; };\n"
    "template <class T> struct yk_real<yk_complex<T> > {};\n"
    "template <class T> struct yk_complex { T re, im;\n"
    "    yk_complex() = default;\n"
    "    constexpr yk_complex(T x, T y) : re(x), im(y) {}\n"
    "    template <class U, class = decltype((T)(typename yk_real<U>::type)0)>\n"
    "    constexpr yk_complex(U x) : re((T)x), im(0) {}\n"
    "    template <class U> constexpr yk_complex(yk_complex<U> z) : re((T)z.re), im((T)z.im) {}\n"
    "    template <class U, class = typename yk_real<U>::type>\n"
    "    explicit constexpr operator U() const { return (U)re; }\n"
    "    explicit constexpr operator bool() const { return re != 0 || im != 0; }\n"
    "    constexpr yk_complex operator+() const { return *this; }\n"
    "    constexpr yk_complex operator-() const { return yk_complex(-re, -im); }\n"
    "    constexpr yk_complex operator~() const { return yk_complex(re, -im); } };\n"
    "typedef yk_complex<float> yk_c32; typedef yk_complex<double> yk_c64;\n"
    "#define yk_makef yk_c32\n#define yk_make yk_c64\n"
    "template <class T> static inline constexpr yk_complex<T> yk_of_parts(T x, T y) { return {x, "
    "y}; }\n"
    "YK_ARITHMETIC(yk_c32, float, f) YK_ARITHMETIC(yk_c64, double, )\n"
    "static inline constexpr yk_c32 yk_times(yk_c32 a, yk_c32 b) {\n"
    "    return yk_productf(a.re, a.im, b.re, b.im); }\n"
    "static inline constexpr yk_c64 yk_times(yk_c64 a, yk_c64 b) {\n"
    "    return yk_product(a.re, a.im, b.re, b.im); }\n"
    "static inline constexpr yk_c32 yk_over(yk_c32 a, yk_c32 b) {\n"
    "    return yk_quotientf(a.re, a.im, b.re, b.im); }\n"
    "static inline constexpr yk_c64 yk_over(yk_c64 a, yk_c64 b) {\n"
    "    return yk_quotient(a.re, a.im, b.re, b.im); }\n"
    "#define YK_MIXED template <class T, class U, \\\n"
    "    class C = yk_complex<decltype(T() + typename yk_real<U>::type())> > static inline "
    "constexpr\n"
    "#define YK_OPERATOR(op, assign, both, real_second, real_first) \\\n"
    "YK_MIXED C operator op(yk_complex<T> a, yk_complex<U> b) { return both; } \\\n"
    "YK_MIXED C operator op(yk_complex<T> a, U b) { return real_second; } \\\n"
    "YK_MIXED C operator op(U a, yk_complex<T> b) { return real_first; } \\\n"
    "template <class T, class U> static inline yk_complex<T> &operator assign(yk_complex<T> &a, U "
    "b) \\\n"
    "{ return a = a op b; }\n"
    "YK_OPERATOR(+, +=, C(a.re + b.re, a.im + b.im), C(a.re + b, a.im), C(a + b.re, b.im))\n"
    "YK_OPERATOR(-, -=, C(a.re - b.re, a.im - b.im), C(a.re - b, a.im), C(a - b.re, -b.im))\n"
    "YK_OPERATOR(*, *=, yk_times(C(a), C(b)), C(a.re * b, a.im * b), C(a * b.re, a * b.im))\n"
    "YK_OPERATOR(/, /=, yk_over(C(a), C(b)), C(a.re / b, a.im / b), yk_over(C(a), C(b)))\n"
    "#define YK_COMPARISON(op, result) \\\n"
    "YK_MIXED bool operator op(yk_complex<T> a, yk_complex<U> b) { \\\n"
    "    return (a.re == b.re && a.im == b.im) == result; } \\\n"
    "YK_MIXED bool operator op(yk_complex<T> a, U b) { return a op C(b); } \\\n"
    "YK_MIXED bool operator op(U a, yk_complex<T> b) { return C(a) op b; }\n"
    "YK_COMPARISON(==, true) YK_COMPARISON(!=, false)\n";

static const char functions[] =
    "#define YK_FUNCTIONS(C, T, f) \\\n"
    "static inline T yk_creal##f(C z) { return yk_re(z); } \\\n"
    "static inline T yk_cimag##f(C z) { return yk_im(z); } \\\n"
    "static inline C yk_conj##f(C z) { return yk_make##f(yk_re(z), -yk_im(z)); } \\\n"
    "static inline T yk_cabs##f(C z) { return hypot(yk_re(z), yk_im(z)); } \\\n"
    "static inline T yk_carg##f(C z) { return atan2(yk_im(z), yk_re(z)); } \\\n"
    "static inline C yk_cexp##f(C z) { const T x = exp(yk_re(z)), y = yk_im(z); \\\n"
    "    return y == 0 ? yk_make##f(x, y) : yk_make##f(x * cos(y), x * sin(y)); } \\\n"
    "static inline C yk_clog##f(C z) { return yk_make##f(log(yk_cabs##f(z)), yk_carg##f(z)); } \\\n"
    "static inline C yk_cpow##f(C z, C w) { \\\n"
    "    return z == 0 ? yk_make##f(w == 0, 0) : yk_cexp##f(w * yk_clog##f(z)); } \\\n"
    "static inline C yk_csin##f(C z) { const T x = yk_re(z), y = yk_im(z); \\\n"
    "    return yk_make##f(sin(x) * cosh(y), cos(x) * sinh(y)); } \\\n"
    "static inline C yk_ccos##f(C z) { const T x = yk_re(z), y = yk_im(z); \\\n"
    "    return yk_make##f(cos(x) * cosh(y), -sin(x) * sinh(y)); } \\\n"
    "static inline C yk_csqrt##f(C z) { \\\n"
    "    const T y = yk_im(z), large = sqrt(fabs(yk_re(z)) / 2 + yk_cabs##f(z) / 2); \\\n"
    "    const T small = large == 0 ? large : fabs(y) / (2 * large); \\\n"
    "    return yk_re(z) < 0 ? yk_make##f(small, copysign(large, y)) \\\n"
    "                        : yk_make##f(large, copysign(small, y)); }\n"
    "YK_FUNCTIONS(yk_c32, float, f)\n"
    "#ifdef YK_DOUBLES\nYK_FUNCTIONS(yk_c64, double, )\n#endif\n";

void yk_complex_write(FILE *out, const yk_language *language)
{
    fputs(arithmetic, out);
    fputs(language->is_cpp ? in_cpp : in_c, out);
    fputs(functions, out);
}

/* Only `const` may stand between them. */
static bool is_beside(const yk_token *word, const char *words)
{
    return yk_is(word - 1 - yk_is(word - 1, "const"), words) ||
           yk_is(word + 1 + yk_is(word + 1, "const"), words);
}

bool yk_complex_write_in_cpp(FILE *out, const yk_token *token)
{
    if (yk_is(token, "float double") && is_beside(token, "_Complex")) {
        fputs(yk_is(token, "float") ? "yk_c32" : "yk_c64", out);
        return true;
    }
    if (token->kind != YK_TOKEN_NUMBER || yk_literal_type_of(token->start) != YK_LITERAL_IMAGINARY)
        return yk_is(token, "_Complex") && is_beside(token, "float double");
    fputs(yk_literal_is_imaginary_float(token->start) ? "yk_makef(0, " : "yk_make(0, ", out);
    for (const char *at = token->start; at < token->start + token->length; at++)
        if (!strchr("iIjJ", *at))
            fputc(*at, out);
    fputc(')', out);
    return true;
}
