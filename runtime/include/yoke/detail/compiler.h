/* What gcc and clang must be told to vectorise a kernel with no flags. Not for direct use. */
#ifndef YOKE_DETAIL_COMPILER_H
#define YOKE_DETAIL_COMPILER_H

#include <yoke/detail/preprocessor.h>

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
 * on where the split happened to put it. YK_TUNED_ also lets both sides of a condition be computed,
 * which changes no value but may raise a floating-point exception. */
#ifdef __clang__
#define YK_FAMILY_ "clang"
#define YK_TUNED_ __attribute__((noinline, flatten))
#define YK_CAUTIOUS_ YK_TUNED_
#define YK_SCALAR_ YK_TUNED_
#define YK_UNTUNED_ __attribute__((noinline, cold, optnone))
#define YK_KEEP_MATH_FLAGS_(integer)
/* Compilers would unroll a short loop before they try to vectorise it, and then fail to. */
#define YK_KEEP_ROLLED_ _Pragma("clang loop unroll(disable)")
#define YK_NO_CONTRACTION_ _Pragma("clang fp contract(off)")
#define YK_SHARED_BEGIN_ _Pragma("STDC FP_CONTRACT OFF")
#define YK_SHARED_END_ _Pragma("STDC FP_CONTRACT DEFAULT")
/* Asking lifts the limit of 8 run-time overlap checks to 128. An interleaved loop would leave up to
 * four vectors' worth of each row to scalar code. */
#define YK_VECTORISE_ _Pragma("clang loop vectorize(enable) interleave_count(1)")
#define YK_KEEP_SCALAR_ _Pragma("clang loop vectorize(disable) unroll(disable)")
/* The promise covers local variables in memory too, of which all lanes would share one copy. */
#define YK_LOCKSTEP_ _Pragma("clang loop vectorize(assume_safety) interleave_count(1)")
#define YK_LOCKSTEP_NEEDS_ (YK_LAUNCH_LOCKSTEP | YK_LAUNCH_IN_REGISTERS)
/* Not every body can be vectorised. The optimiser's warning has no place that a macro can mark. */
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define YK_FAMILY_ "gcc"
/* A complex product is not checked for NaNs, which would take a call and stop vectorisation. */
#define YK_ARITHMETIC_ "fp-contract=off", "cx-fortran-rules"
/* A function with other flags is inlined only by `flatten`, which passes over gcc's clones. */
#define YK_TUNED_                                                                                \
    __attribute__((noinline, flatten,                                                            \
                   optimize("O3", YK_ARITHMETIC_, "no-trapping-math", "no-ipa-cp", "no-ipa-sra", \
                            "no-version-loops-for-strides")))
#define YK_CAUTIOUS_ __attribute__((noinline, flatten, optimize("O3", YK_ARITHMETIC_)))
#define YK_SCALAR_ \
    __attribute__((noinline, flatten, optimize("O2", YK_ARITHMETIC_, "no-tree-vectorize")))
/* Not O0, after which gcc 12 keeps a frame pointer in the rest of the file. */
#define YK_UNTUNED_ __attribute__((noinline, cold, optimize("Og", YK_ARITHMETIC_)))
/* A function with no floating-point operation takes its flags from what is inlined into it. */
#define YK_KEEP_MATH_FLAGS_(integer) const double yk_operation YK_UNUSED_ = (double)(integer);
#define YK_KEEP_ROLLED_ _Pragma("GCC unroll 1")
#define YK_NO_CONTRACTION_
#define YK_SHARED_BEGIN_
#define YK_SHARED_END_
#define YK_VECTORISE_
#define YK_KEEP_SCALAR_
/* Without it, gcc gives up on a loop that needs over 10 run-time overlap checks. */
#define YK_LOCKSTEP_ _Pragma("GCC ivdep")
#define YK_LOCKSTEP_NEEDS_ YK_LAUNCH_LOCKSTEP
#endif

/* These releases of gcc fuse the products of interleaved complex numbers even so, wherever the
 * target has the instruction. */
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ == 12 && __GNUC_MINOR__ < 3
#define YK_MISCOMPILED_ YK_LAUNCH_INTERLEAVED
#define YK_UNFUSED_TARGET_ __attribute__((target("avx2")))
#else
#define YK_UNFUSED_TARGET_
#define YK_MISCOMPILED_ 0
#endif

/* The settings that code compiled at run time must share with the body, to give its bits. */
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    defined(__NO_SIGNED_ZEROS__) || __FINITE_MATH_ONLY__ > 0 || __FLT_EVAL_METHOD__ == 1 ||    \
    __FLT_EVAL_METHOD__ == 2
#define YK_MATH_MODE_ " fast-math"
#else
#define YK_MATH_MODE_ ""
#endif
#ifdef __CHAR_UNSIGNED__
#define YK_COMPILED_AS_ YK_FAMILY_ YK_MATH_MODE_ " unsigned-char"
#else
#define YK_COMPILED_AS_ YK_FAMILY_ YK_MATH_MODE_ " signed-char"
#endif

/* A namespace's own function hides those of <math.h>, which the body's text does not show. Unlike
 * them, it is unlikely to have a form for float and one for long double. */
#define YK_PROBED_MATH_ "abs fabs ceil floor trunc round rint fmod remainder copysign fdim fma"
#ifdef __cplusplus
/* clang-format off */
#define YK_PROBE_MATH_(K) \
    extern "C++" { \
    template <class yk_T> constexpr auto K##_yk_keeps(yk_T x, int) \
        -> std::is_same<void(yk_T, yk_T, yk_T, yk_T, yk_T, yk_T, yk_T, yk_T, yk_T, yk_T, yk_T, yk_T), \
                        void(decltype((abs)(x)), decltype((fabs)(x)), decltype((ceil)(x)), \
                             decltype((floor)(x)), decltype((trunc)(x)), decltype((round)(x)), \
                             decltype((rint)(x)), decltype((fmod)(x, x)), decltype((remainder)(x, x)), \
                             decltype((copysign)(x, x)), decltype((fdim)(x, x)), decltype((fma)(x, x, x)))> \
    { return {}; } \
    template <class yk_T> constexpr bool K##_yk_keeps(yk_T, ...) { return false; } \
    }
/* clang-format on */
#define YK_BUILT_AS_(K)                                               \
    (K##_yk_keeps(0.0F, 0) && K##_yk_keeps(0.0L, 0) ? YK_COMPILED_AS_ \
                                                    : YK_COMPILED_AS_ " hides-math")
#else
#define YK_PROBE_MATH_(K)
#define YK_BUILT_AS_(K) YK_COMPILED_AS_
#endif

/* x86-64's baseline has 128-bit vectors only, so the body is compiled for wider ones too. */
#ifdef __x86_64__
#define YK_USUAL_TARGET_ __attribute__((target("avx2,fma")))
#define YK_HAS_USUAL_TARGET_ (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#define YK_AVX512_ __attribute__((target("avx2,fma,avx512f,avx512bw,avx512dq,avx512vl")))
#define YK_HAS_AVX512_                                                           \
    (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && \
     __builtin_cpu_supports("avx512vl"))
/* Whether this thread has an invalid operation, a division by zero or an overflow raise a signal,
 * or does not round to nearest, on which gcc's inlined `round` counts. */
#define YK_NEEDS_CAUTION_ ((__builtin_ia32_stmxcsr() & 0x6680) != 0x680)
#else
#define YK_USUAL_TARGET_
#define YK_HAS_USUAL_TARGET_ true
#define YK_NEEDS_CAUTION_ false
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

/* On x86-64, gcc calls the C library for fmin and fmax. A body's are these, which give the other
 * operand for a NaN, and the second of two equal ones. */
#if defined(__x86_64__) && !defined(__clang__)
#define YK_DEFINE_EXTREME_(T, name, is_beyond)            \
    static inline YK_UNUSED_ T yk_##name##_(T x, T y)     \
    {                                                     \
        const T extreme = x is_beyond y ? x : y;          \
        return __builtin_isunordered(y, y) ? x : extreme; \
    }
#else
#define YK_DEFINE_EXTREME_(T, name, is_beyond)        \
    static inline YK_UNUSED_ T yk_##name##_(T x, T y) \
    {                                                 \
        return __builtin_##name(x, y);                \
    }
#endif
YK_DEFINE_EXTREME_(double, fmin, <)
YK_DEFINE_EXTREME_(double, fmax, >)
YK_DEFINE_EXTREME_(float, fminf, <)
YK_DEFINE_EXTREME_(float, fmaxf, >)

/* clang-format off */
#define YK_ALLOW_SHADOWS_ _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"")
#define YK_END_SHADOWS_ _Pragma("GCC diagnostic pop")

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
#define YK_OVERLOAD_EXTREME_(name) \
    template <class yk_T, class yk_U> \
    YK_INLINE_ auto name(const yk_T &x, const yk_U &y) -> decltype(std::name(x, y)) { \
        using yk_R = decltype(std::name(x, y)); \
        return sizeof(yk_R) == sizeof(float) ? yk_R(yk_##name##f_(float(x), float(y))) \
             : sizeof(yk_R) == sizeof(double) ? yk_R(yk_##name##_(double(x), double(y))) : std::name(x, y); \
    } \
    YK_INLINE_ float name##f(float x, float y) { return yk_##name##f_(x, y); }
YK_OVERLOAD_EXTREME_(fmin)
YK_OVERLOAD_EXTREME_(fmax)
}
}
#define YK_OWN_NAMESPACE_ namespace std = yk_body_;
#define YK_OWN_1(name, own) using yk_body_::name;
#else
#define YK_OWN_NAMESPACE_
#define YK_OWN_1(name, own) __typeof__(own) *const name YK_UNUSED_ = own;
#endif

/* A name that is the program's macro, as in `#define fmax fmaxf`, is left to that. */
#define YK_OWN_0(name, own)
#define YK_KEPT_sqrt_sqrt ()
#define YK_KEPT_sqrtf_sqrtf ()
#define YK_KEPT_fmin_fmin ()
#define YK_KEPT_fminf_fminf ()
#define YK_KEPT_fmax_fmax ()
#define YK_KEPT_fmaxf_fmaxf ()
#define YK_OWN_(name) \
    YK_JOIN_(YK_OWN_, YK_IS_LIST_(YK_JOIN_(YK_KEPT_##name##_, name)))(name, yk_##name##_)
#define YK_OWN_MATH_ \
    YK_OWN_NAMESPACE_ \
    YK_OWN_(sqrt) YK_OWN_(sqrtf) YK_OWN_(fmin) YK_OWN_(fminf) YK_OWN_(fmax) YK_OWN_(fmaxf)
/* clang-format on */

#endif
