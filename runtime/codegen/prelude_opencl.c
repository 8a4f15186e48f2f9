#include "codegen/prelude.h"

static const char basics[] =
    "#pragma OPENCL FP_CONTRACT OFF\n"
    "#ifdef __clang__\n#pragma clang diagnostic ignored \"-Wpass-failed\"\n"
    "#pragma clang diagnostic ignored \"-Wtautological-compare\"\n#endif\n"
    "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n"
    "#define YK_ENTRY __kernel __attribute__((reqd_work_group_size(YK_GROUP, 1, 1)))\n"
    "#define YK_GLOBAL __global\n"
    "#define YK_CONSTANT __constant\n"
    "#define YK_LOCAL __local\n"
    "#define yk_local_id() (YK_GROUP == 1 ? 0 : (long)get_local_id(0))\n"
    "#define yk_group_id() ((long)get_group_id(0))\n"
    "#define yk_group_count() ((long)get_num_groups(0))\n"
    "#define yk_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)\n"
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
    "#define llabs labs\n"
    "#define yk_promoted(x) _Generic((x), float: 0.0f, default: 0.0)\n";

/* Names that C leaves free, and OpenCL does not. A helper called `clamp` would else become one more
 * overload, and lose to a built-in one without a word. */
static const char *const reserved[] = {
    "global",   "local",    "constant",  "private",  "kernel", "half",    "pipe",
    "all",      "any",      "bitselect", "clamp",    "clz",    "cross",   "degrees",
    "distance", "dot",      "fract",     "hadd",     "length", "mad",     "max",
    "min",      "mix",      "normalize", "popcount", "pown",   "radians", "rootn",
    "rotate",   "rsqrt",    "select",    "shuffle",  "sign",   "sincos",  "smoothstep",
    "step",     "upsample", NULL};

/* OpenCL overloads these by type, and converts no argument. C has sqrt for double and sqrtf for
 * float. C++'s sqrt is for double too, unless its arguments are floats. */
static void write_function(FILE *out, const char *name, const yk_math_signature *signature,
                           bool overloaded)
{
    const char *arguments = signature->arguments;
    fprintf(out,
            "#undef YK_MATH\n#define YK_MATH(T, g) static inline T g(%s) { return %s(%s); }\n"
            "YK_MATH(float, %sf)\n#ifdef cl_khr_fp64\nYK_MATH(double, yk_%s)\n#undef %s\n",
            signature->parameters, name, arguments, name, name, name);
    if (overloaded)
        fprintf(out, "#define %s(%s) _Generic(%s, float: %sf(%s), default: yk_%s(%s))\n#endif\n",
                name, arguments, signature->promoted, name, arguments, name, arguments);
    else
        fprintf(out, "#define %s yk_%s\n#endif\n", name, name);
}

const yk_language yk_opencl_language = {
    .basics = basics,
    .write_function = write_function,
    .abs = {"#define abs yk_abs\n",
            "#ifdef cl_khr_fp64\n"
            "#define abs(x) _Generic((x), float: fabsf(x), double: fabs(x), long: labs(x), "
            "default: yk_abs(x))\n#else\n"
            "#define abs(x) _Generic((x), float: fabsf(x), long: labs(x), default: "
            "yk_abs(x))\n#endif\n"},
    .reserved = reserved,
    .most_argument_bytes = 1024,
};
