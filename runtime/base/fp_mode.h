/* Rounding and flushing to zero, which belong to a thread. */
#ifndef YOKE_BASE_FP_MODE_H
#define YOKE_BASE_FP_MODE_H

#include <fenv.h>
#include <stdint.h>

/* 0 rounds to nearest, and flushes nothing. */
typedef uint32_t yk_fp_mode;

#if defined(__x86_64__)

enum {
    YK_FP_ROUNDING = 0x6000,
    YK_FP_FLUSHING = 0x8040
};

static inline yk_fp_mode yk_fp_mode_get(void)
{
    return __builtin_ia32_stmxcsr() & (YK_FP_ROUNDING | YK_FP_FLUSHING);
}

/* The C library also looks at the x87's rounding, whose bits lie three places lower. */
static inline void yk_fp_mode_set(yk_fp_mode mode)
{
    if ((mode ^ yk_fp_mode_get()) & YK_FP_ROUNDING)
        fesetround((int)(mode & YK_FP_ROUNDING) >> 3);
    __builtin_ia32_ldmxcsr((__builtin_ia32_stmxcsr() ^ yk_fp_mode_get()) | mode);
}

#elif defined(__aarch64__)

enum {
    YK_FP_ROUNDING = 3 << 22,
    YK_FP_FLUSHING = 1 << 24
};

static inline uint64_t yk_fp_control(void)
{
    uint64_t control = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return control;
}

static inline yk_fp_mode yk_fp_mode_get(void)
{
    return yk_fp_control() & (YK_FP_ROUNDING | YK_FP_FLUSHING);
}

static inline void yk_fp_mode_set(yk_fp_mode mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"((yk_fp_control() ^ yk_fp_mode_get()) | mode));
}

#else

enum {
    YK_FP_ROUNDING = INT32_MAX,
    YK_FP_FLUSHING = 0
};

static inline yk_fp_mode yk_fp_mode_get(void)
{
    return (yk_fp_mode)(fegetround() ^ FE_TONEAREST);
}

static inline void yk_fp_mode_set(yk_fp_mode mode)
{
    fesetround((int)mode ^ FE_TONEAREST);
}

#endif

#endif
