#include "codegen/prelude.h"

/* NVRTC compiles C++, and has no standard headers. */
static const char basics[] =
    "#define YK_ENTRY extern \"C\" __global__ __launch_bounds__(YK_GROUP)\n"
    "#define YK_GLOBAL\n"
    "#define YK_CONSTANT static __device__ const\n"
    "#define YK_LOCAL __shared__\n"
    "static inline long yk_local_id() { return threadIdx.x; }\n"
    "static inline long yk_group_id() { return blockIdx.x; }\n"
    "static inline long yk_group_count() { return gridDim.x; }\n"
    "#define yk_barrier() __syncthreads()\n"
    "typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long "
    "int64_t;\n"
    "typedef unsigned char uint8_t; typedef unsigned short uint16_t;\n"
    "typedef unsigned uint32_t; typedef unsigned long uint64_t;\n"
    "#define _Bool bool\n#define _Static_assert static_assert\n#define restrict __restrict\n"
    "#define register\n"
    /* What the host's <math.h> has turned its macros into. */
    "#define __builtin_inff() (1.0f / 0.0f)\n"
    "#define __builtin_huge_valf() (1.0f / 0.0f)\n"
    "#define __builtin_huge_val() (1.0 / 0.0)\n"
    "#define __builtin_nanf(payload) (0.0f / 0.0f)\n"
    "#define __builtin_isnan(x) isnan(x)\n"
    "#define __builtin_isfinite(x) isfinite(x)\n"
    "#define __builtin_isinf_sign(x) isinf(x)\n"
    "#define __builtin_signbit(x) signbit(x)\n"
    "static inline int yk_abs(int x) { return x < 0 ? -x : x; }\n"
    "template <class T> static inline auto yk_any_abs(T x) { return abs(+x); }\n"
    "float yk_promoted(float);\ntemplate <class T> double yk_promoted(T);\n";

/* CUDA's own functions and variables. A helper called `min` would else clash with them, or lose to
 * one without a word. */
static const char *const reserved[] = {
    "blockDim", "blockIdx", "clock",   "cospi",     "dim3",     "exp10", "float2", "float3",
    "float4",   "double2",  "double3", "double4",   "gridDim",  "int2",  "int3",   "int4",
    "max",      "min",      "norm",    "normcdf",   "normf",    "rcbrt", "rsqrt",  "rsqrtf",
    "saturate", "sincos",   "sinpi",   "threadIdx", "warpSize", NULL};

static const char *const keywords[] = {
    "catch",   "class",     "concept", "requires", "delete",  "explicit",  "export", "friend",
    "mutable", "namespace", "new",     "operator", "private", "protected", "public", "template",
    "this",    "throw",     "try",     "typename", "using",   "virtual",   NULL};

/* CUDA overloads these by type. C's sqrt is for double whatever its argument, and C++'s is too,
 * unless its arguments are floats. */
static void write_function(FILE *out, const char *name, const yk_math_signature *signature,
                           bool overloaded)
{
    const char *arguments = signature->arguments;
    fprintf(out, "template <class T> static inline T yk_%s(%s) { return %s(%s); }\n", name,
            signature->parameters, name, arguments);
    fprintf(out, "#define %s(%s) yk_%s<decltype(%s)>(%s)\n", name, arguments, name,
            overloaded ? signature->promoted : "0.0", arguments);
}

const yk_language yk_cuda_language = {
    .basics = basics,
    .write_function = write_function,
    .abs = {"#define abs(x) yk_abs(x)\n", "#define abs(x) yk_any_abs(x)\n"},
    .reserved = reserved,
    .reserved_against_c = keywords,
    .most_argument_bytes = 4096,
};
