#include "codegen/prelude.h"

static const char basics[] =
    "#pragma OPENCL FP_CONTRACT OFF\n"
    "#ifdef __clang__\n#pragma clang diagnostic ignored \"-Wpass-failed\"\n"
    "#pragma clang diagnostic ignored \"-Wtautological-compare\"\n#endif\n"
    "#if YK_GROUP == 1\n#define YK_ENTRY __kernel __attribute__((reqd_work_group_size(1, 1, 1)))\n"
    "#else\n#define YK_ENTRY __kernel\n#endif\n"
    "#define YK_GLOBAL __global\n"
    "#define YK_CONSTANT __constant\n"
    "#define YK_LOCAL __local\n"
    "#define YK_IN_LOCAL __local\n"
    "#define yk_local_id() (YK_GROUP == 1 ? 0 : (int)get_local_id(0))\n"
    "#define yk_local_size() (YK_GROUP == 1 ? 1 : (int)get_local_size(0))\n"
    "#define yk_group_id(n) ((int)get_group_id(n))\n"
    "#define yk_group_count(n) ((int)get_num_groups(n))\n"
    "#define YK_WARP 1\n"
    "#ifdef cl_khr_int64_base_atomics\n"
    "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
    "#else\n#define YK_NO_LONG_ATOMICS\n#endif\n"
    "#define yk_fetch_add32(p, x) atomic_add(p, x)\n#define yk_fetch_add64(p, x) atom_add(p, x)\n"
    "#define yk_atomic32(name) atomic_##name\n#define yk_atomic64(name) atom_##name\n"
    "#define yk_atomic_swap(bits, p, old, x) yk_atomic##bits(cmpxchg)(p, old, x)\n"
    "#define yk_atomic_load(bits, p) yk_atomic_swap(bits, p, 0, 0)\n"
    "#define yk_atomic_add(bits, p, x) yk_atomic##bits(add)(p, x)\n"
    "#if YK_ATOMICS\n"
    "#define YK_LOCAL_PARAMETER , __local long *yk_local_words\n"
    "#else\n#define YK_LOCAL_PARAMETER\n#define yk_local_words 0\n#endif\n"
    "#define yk_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)\n"
    "#define int8_t char\n#define int16_t short\n#define int32_t int\n#define int64_t long\n"
    "#define uint8_t uchar\n#define uint16_t ushort\n#define uint32_t uint\n#define uint64_t "
    "ulong\n"
    "#define yk_null 0\n"
    "#define yk_infinity() INFINITY\n"
    "#define yk_nan() (0.0f / 0.0f)\n"
    "#define yk_sincos(x, s, c) (void)(*(s) = sincos(x, c))\n"
    "#define yk_typeof(x) __typeof__(x)\n"
    "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#define YK_DOUBLES\n"
    "#define yk_promoted(x) _Generic((x), float: 0.0f, default: 0.0)\n"
    "#else\nstruct yk_needs_double { char none; };\n"
    "#define yk_promoted(x) _Generic((x), float: 0.0f, default: *(struct yk_needs_double *)0)\n"
    "#endif\n";

/* The compiler's own functions take pointers into any address space. */
static const yk_definition library[] = {{"memcpy memmove memset", "#define $P __builtin_$N"},
                                        {NULL, NULL}};

const yk_language yk_opencl_language = {
    .name = "OpenCL",
    .has_address_spaces = true,
    .basics = basics,
    .library = library,
    .overloaded_abs =
        "#ifdef YK_DOUBLES\n"
        "#define $P(x) _Generic((x), float: fabs((float)(x)), double: fabs((double)(x)), \\\n"
        "    long: yk_labs(x), default: yk_abs(x))\n#else\n"
        "#define $P(x) _Generic((x), float: fabs((float)(x)), long: yk_labs(x), \\\n"
        "    default: yk_abs(x))\n#endif",
    .allow_fma = "\n#pragma OPENCL FP_CONTRACT ON\n",
    .most_argument_bytes = 1024,
    .stores_tables = true,
};
