#include "device/prelude.h"

static const char opencl_basics[] =
    "#pragma OPENCL FP_CONTRACT OFF\n"
    "#ifdef __clang__\n#pragma clang diagnostic ignored \"-Wpass-failed\"\n"
    "#pragma clang diagnostic ignored \"-Wtautological-compare\"\n#endif\n"
    "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n"
    "#define YK_ENTRY __kernel __attribute__((reqd_work_group_size(YK_GROUP, 1, 1)))\n"
    "#define YK_GLOBAL __global\n"
    "#define YK_CONSTANT __constant\n"
    "#define yk_local_id() (YK_GROUP == 1 ? 0 : (long)get_local_id(0))\n"
    "#define yk_group_id() ((long)get_group_id(0))\n"
    "#define yk_group_count() ((long)get_num_groups(0))\n"
    "#define yk_barrier() barrier(CLK_GLOBAL_MEM_FENCE)\n"
    "#define int8_t char\n#define int16_t short\n#define int32_t int\n#define int64_t long\n"
    "#define uint8_t uchar\n#define uint16_t ushort\n#define uint32_t uint\n#define uint64_t "
    "ulong\n"
    /* What the host's <math.h> has turned its macros into. */
    "#define __builtin_inff() INFINITY\n"
    "#define __builtin_huge_valf() INFINITY\n"
    "#define __builtin_huge_val() ((double)INFINITY)\n"
    "#define __builtin_nanf(payload) as_float(0x7fc00000)\n"
    "#define __builtin_isnan(x) isnan(x)\n"
    "#define __builtin_isfinite(x) isfinite(x)\n"
    "#define __builtin_isinf_sign(x) isinf(x)\n"
    "#define __builtin_signbit(x) signbit(x)\n"
    /* OpenCL's abs gives an unsigned result, so that abs(x) - 5 would never be negative. */
    "static inline int yk_abs(int x) { return x < 0 ? -x : x; }\n"
    "static inline long labs(long x) { return x < 0 ? -x : x; }\n"
    "#define llabs labs\n#undef abs\n#define abs yk_abs\n"
    /* Words that are C's to use, but OpenCL's own. */
    "#define global yk_word_global\n#define local yk_word_local\n#define constant "
    "yk_word_constant\n"
    "#define private yk_word_private\n#define half yk_word_half\n#define pipe yk_word_pipe\n"
    "#undef kernel\n#define kernel yk_word_kernel\n";

static const char *const unary[] = {
    "acos", "acosh", "asin", "asinh", "atan", "atanh", "cbrt",   "ceil",   "cos",   "cosh",  "erf",
    "erfc", "exp",   "exp2", "expm1", "fabs", "floor", "lgamma", "log",    "log10", "log1p", "log2",
    "rint", "round", "sin",  "sinh",  "sqrt", "tan",   "tanh",   "tgamma", "trunc", NULL};
static const char *const binary[] = {"atan2", "copysign",  "fdim", "fmax",      "fmin", "fmod",
                                     "hypot", "nextafter", "pow",  "remainder", NULL};
static const char *const ternary[] = {"fma", NULL};

/* OpenCL overloads these by type. C has sqrt for double and sqrtf for float, and converts
 * arguments. */
static void write_math(FILE *out, const char *const *names, const char *parameters,
                       const char *arguments)
{
    fprintf(
        out,
        "#undef YK_MATH\n#define YK_MATH(T, name, f) static inline T name(%s) { return f(%s); }\n",
        parameters, arguments);
    for (const char *name = *names; name; name = *++names)
        fprintf(
            out,
            "YK_MATH(float, %sf, %s)\n"
            "#ifdef cl_khr_fp64\nYK_MATH(double, yk_%s, %s)\n#undef %s\n#define %s yk_%s\n#endif\n",
            name, name, name, name, name, name, name);
}

void yk_prelude_write_opencl(FILE *out)
{
    fputs(opencl_basics, out);
    write_math(out, unary, "T x", "x");
    write_math(out, binary, "T x, T y", "x, y");
    write_math(out, ternary, "T x, T y, T z", "x, y, z");
}
