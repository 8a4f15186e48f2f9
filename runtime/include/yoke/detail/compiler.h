/* What gcc and clang must be told to vectorise a kernel with no flags. Not for direct use. */
#ifndef YOKE_DETAIL_COMPILER_H
#define YOKE_DETAIL_COMPILER_H

#include <math.h>
#include <stdlib.h>
#ifdef __cplusplus
extern "C++" {
#include <type_traits>
}
#endif

#define YK_UNUSED_ __attribute__((unused))
#define YK_INLINE_ static inline __attribute__((always_inline, unused))

/* Contraction into fused multiply-adds is off here and on devices, so that a value does not depend
 * on where the split happened to put it. */
#ifdef __clang__
#define YK_TUNED_ __attribute__((noinline, flatten))
#define YK_UNTUNED_ __attribute__((noinline, cold, optnone))
#define YK_KEEP_ROLLED_
#define YK_NO_CONTRACTION_ _Pragma("clang fp contract(off)")
#define YK_SHARED_BEGIN_ _Pragma("STDC FP_CONTRACT OFF")
#define YK_SHARED_END_ _Pragma("STDC FP_CONTRACT DEFAULT")
#else
#define YK_TUNED_ __attribute__((noinline, flatten, optimize("O3", "fp-contract=off")))
/* Not O0, after which gcc 12 keeps a frame pointer in the rest of the file. */
#define YK_UNTUNED_ __attribute__((noinline, cold, optimize("Og", "fp-contract=off")))
/* gcc would unroll a short loop before it tries to vectorise it, and then fail to. */
#define YK_KEEP_ROLLED_ _Pragma("GCC unroll 1")
#define YK_NO_CONTRACTION_
#define YK_SHARED_BEGIN_
#define YK_SHARED_END_
#endif

/* x86-64's baseline has 128-bit vectors only, so the body is compiled for wider ones too. */
#ifdef __x86_64__
#define YK_EACH_TARGET_(f, kernel, params)                                                   \
    f(kernel, params, avx512, __attribute__((target("avx2,fma,avx512f,avx512dq,avx512vl"))), \
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))              \
        f(kernel, params, avx2, __attribute__((target("avx2,fma"))),                         \
          __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))                   \
            f(kernel, params, baseline, , 1)
#else
#define YK_EACH_TARGET_(f, kernel, params) f(kernel, params, baseline, , 1)
#endif

/* A square root that may set errno is a call, and stops vectorisation. So a body's sqrt and sqrtf
 * are these, which set none. The rest of the file keeps the C library's. */
#ifdef __cplusplus
extern "C" {
#endif
#if !defined(__clang__)
extern __typeof__(__builtin_sqrtf64) __builtin_sqrtf64 __attribute__((const));
extern __typeof__(__builtin_sqrtf32) __builtin_sqrtf32 __attribute__((const));
#define YK_SQRT_ __builtin_sqrtf64
#define YK_SQRTF_ __builtin_sqrtf32
#elif __has_builtin(__builtin_elementwise_sqrt)
#define YK_SQRT_ __builtin_elementwise_sqrt
#define YK_SQRTF_ __builtin_elementwise_sqrt
#else
double YK_SQRT_(double) __asm__("llvm.sqrt.f64") __attribute__((const));
float YK_SQRTF_(float) __asm__("llvm.sqrt.f32") __attribute__((const));
#endif
#ifdef __cplusplus
}
#endif

static inline YK_UNUSED_ double yk_sqrt_(double x)
{
    return YK_SQRT_(x);
}

static inline YK_UNUSED_ float yk_sqrtf_(float x)
{
    return YK_SQRTF_(x);
}

/* clang-format off */
#define YK_SHADOWING_(...) \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"") \
    __VA_ARGS__ \
    _Pragma("GCC diagnostic pop")

#ifdef __cplusplus
extern "C++" {
template <class yk_T> auto yk_sqrt_of_class_(const yk_T &x) { using std::sqrt; return sqrt(x); }
/* In a body, this stands for std too. */
namespace yk_body_ {
using namespace std;
template <class yk_T, std::enable_if_t<std::is_class<yk_T>::value, int> = 0>
auto sqrt(const yk_T &x) { return yk_sqrt_of_class_(x); }
template <class yk_T, std::enable_if_t<std::is_integral<yk_T>::value, int> = 0>
YK_INLINE_ double sqrt(yk_T x) { return yk_sqrt_(double(x)); }
YK_INLINE_ long double sqrt(long double x) { return sqrtl(x); }
YK_INLINE_ double sqrt(double x) { return yk_sqrt_(x); }
YK_INLINE_ float sqrt(float x) { return yk_sqrtf_(x); }
YK_INLINE_ float sqrtf(float x) { return yk_sqrtf_(x); }
}
}
#define YK_OWN_SQRT_ namespace std = yk_body_; using yk_body_::sqrt; using yk_body_::sqrtf;
#else
#define YK_OWN_SQRT_ \
    YK_SHADOWING_(double (*const sqrt)(double) YK_UNUSED_ = yk_sqrt_; \
                  float (*const sqrtf)(float) YK_UNUSED_ = yk_sqrtf_;)
#endif
/* clang-format on */

#endif
