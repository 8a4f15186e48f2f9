#include "codegen/prelude.h"

/* NVRTC compiles C++, and has no standard headers. */
static const char basics[] =
    "#define YK_ENTRY extern \"C\" __global__ __launch_bounds__(YK_GROUP)\n"
    "#define YK_GLOBAL\n"
    "#define YK_CONSTANT static __device__ const\n"
    "#define YK_LOCAL __shared__\n"
    "#define YK_DOUBLES\n"
    "#define YK_IN_LOCAL\n#define YK_LOCAL_PARAMETER\n"
    "extern __shared__ long yk_local_words[];\n"
    "#define yk_local_id() ((int)threadIdx.x)\n"
    "#define yk_local_size() ((int)blockDim.x)\n"
    "#define yk_along(n, v) ((int)(n == 0 ? v.x : n == 1 ? v.y : v.z))\n"
    "#define yk_group_id(n) yk_along(n, blockIdx)\n"
    "#define yk_group_count(n) yk_along(n, gridDim)\n"
    "#define YK_WARP 32\n"
    "#define yk_shuffle(own, distance) \\\n"
    "    __shfl_xor_sync(blockDim.x < 32 ? (1u << blockDim.x) - 1 : ~0u, +(own), distance)\n"
    "template <class T> static inline T yk_shuffle_words(T own, int distance) {\n"
    "    unsigned words[(sizeof(T) + 3) / 4] = {};\n"
    "    memcpy(words, &own, sizeof own);\n"
    "    for (unsigned &word : words) word = yk_shuffle(word, distance);\n"
    "    memcpy(&own, words, sizeof own);\n    return own; }\n"
    "typedef unsigned yk_word32; typedef unsigned long long yk_word64;\n"
    "#define yk_atomic_load(bits, p) (*(volatile yk_word##bits *)(p))\n"
    "#define yk_atomic_swap(bits, p, old, x) \\\n"
    "    atomicCAS((yk_word##bits *)(p), (yk_word##bits)(old), (yk_word##bits)(x))\n"
    "#define yk_atomic_add(bits, p, x) atomicAdd((yk_word##bits *)(p), (yk_word##bits)(x))\n"
    "#define yk_fetch_add32(p, x) yk_atomic_add(32, p, x)\n"
    "#define yk_fetch_add64(p, x) yk_atomic_add(64, p, x)\n"
    "#if __CUDA_ARCH__ >= 600\n#define yk_atomic_add_double atomicAdd\n#endif\n"
    "#define yk_barrier() __syncthreads()\n"
    "typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long "
    "int64_t;\n"
    "typedef unsigned char uint8_t; typedef unsigned short uint16_t;\n"
    "typedef unsigned uint32_t; typedef unsigned long uint64_t;\n"
    "#define _Bool bool\n#define _Static_assert static_assert\n#define restrict __restrict\n"
    "#define _Alignas alignas\n#define _Alignof alignof\n"
    "#define yk_null nullptr\n"
    "#define yk_infinity() (1.0f / 0.0f)\n"
    "#define yk_nan() (0.0f / 0.0f)\n"
    "#define yk_sincos(x, s, c) sincos(x, s, c)\n"
    "#define yk_typeof(x) decltype(x)\n"
    "float yk_promoted(float);\ntemplate <class T> double yk_promoted(T);\n"
    /* For C's compound literals, its void pointers, and its steps of a _Bool. */
    "template <class T> using yk_type = T;\n"
    "struct yk_converted { const void *p;\n"
    "    template <class T> operator T *() const { return (T *)p; } };\n"
    "struct yk_stepped { bool &b;\n"
    "    bool operator++() { return b = true; } bool operator--() { return b = !b; }\n"
    "    bool operator++(int) { bool old = b; b = true; return old; }\n"
    "    bool operator--(int) { return !(b = !b); } };\n";

static const yk_definition library[] = {
    {"memcpy memset", "#define $P $N"},
    {"memmove", "static inline void *$P(void *to, const void *from, unsigned long count) {\n"
                "    for (unsigned long n = 0; n < count; n++) {\n"
                "        const unsigned long at = to < from ? n : count - 1 - n;\n"
                "        ((char *)to)[at] = ((const char *)from)[at];\n"
                "    }\n    return to;\n}"},
    {"__builtin_clzl __builtin_clzll", "#define $P(x) __clzll((long long)(x))"},
    {"__builtin_clz", "#define $P(x) (__clzll((long long)(unsigned)(x)) - 32)"},
    {"__builtin_ctz __builtin_ctzl __builtin_ctzll",
     "static inline int $P(unsigned long x) { return __popcll(~x & (x - 1)); }"},
    {"__builtin_popcount", "#define $P(x) __popcll((unsigned)(x))"},
    {"__builtin_popcountl __builtin_popcountll", "#define $P(x) __popcll(x)"},
    {"__builtin_offsetof", "#define $P(T, member) ((unsigned long)&((T *)0)->member)"},
    {NULL, NULL}};

const yk_language yk_cuda_language = {
    .name = "CUDA",
    .is_cpp = true,
    .basics = basics,
    .library = library,
    .overloaded_abs = "template <class T> static inline auto $P(T x) { return abs(+x); }",
    .most_argument_bytes = 4096,
};
