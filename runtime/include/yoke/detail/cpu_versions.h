/* The CPU functions that YK_KERNEL makes of a body, and the choice among them. Not for direct use.
 */
#ifndef YOKE_DETAIL_CPU_VERSIONS_H
#define YOKE_DETAIL_CPU_VERSIONS_H

#include <yoke/detail/atomics.h>

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): most of these arguments are types and declarators */

/* ---- Loop nests ---- */

#define YK_INDICES_1(k) \
    const int64_t k YK_UNUSED_ = yk_inner.begin + (yk_first + yk_lane) * yk_inner_step;
#define YK_INDICES_2(j, k) \
    const int64_t j YK_UNUSED_ = yk_middle.begin + yk_row * yk_middle.step; YK_INDICES_1(k)
#define YK_INDICES_3(i, j, k) \
    const int64_t i YK_UNUSED_ = yk_outer.begin + yk_plane * yk_outer.step; YK_INDICES_2(j, k)
#define YK_INDICES_(...) YK_JOIN_(YK_INDICES_, YK_COUNT_(__VA_ARGS__))(__VA_ARGS__)

/* Compilers quote the line with the body under an error in it, so that line has the usual cure. */
#define YK_ITERATIONS_(count, condition, K, indices, params, ...) \
    for (int64_t yk_lane = 0; yk_lane < (count); yk_lane++) { \
        YK_INDICES_ indices \
        YK_EACH_PARAM_(YK_BEFORE_BODY_, K, params) \
        if (condition) do { __VA_ARGS__ } while (0); /* in a body, an array's element is YK_AT(name, indices...) */ \
        YK_EACH_PARAM_(YK_AFTER_BODY_, K, params) \
    }

/* Defines the function K_yk_`name`, whose arguments but the pointers are meant to be constants.
 * `hint` goes before the loops to vectorise. With `yk_masks`, a row ends in one more vector, of which
 * only the lanes in `yk_runs` run; gcc would turn a comparison there into a shorter, scalar loop. */
#define YK_LOOP_NEST_(name, hint, K, indices, params, ...) \
    YK_INLINE_ void K##_yk_##name(const yk_launch *yk_call, const int64_t yk_inner_step, \
                                  const int yk_lanes, const bool yk_masks, const int yk_wraps YK_UNUSED_, \
                                  const bool yk_atomically YK_UNUSED_ YK_EACH_PARAM_(YK_PLAIN_, K, params)) \
    { \
        YK_NO_CONTRACTION_ \
        YK_OWN_MATH_ \
        const yk_walk_ yk_outer = yk_walk_axis_(yk_call, YK_COUNT_ indices, 2); \
        const yk_walk_ yk_middle = yk_walk_axis_(yk_call, YK_COUNT_ indices, 1); \
        const yk_walk_ yk_inner = yk_walk_axis_(yk_call, YK_COUNT_ indices, 0); \
        const bool yk_reduces = K##_yk_reduces; \
        const bool yk_in_groups = yk_reduces || yk_lanes == 1; \
        const int64_t yk_block = yk_reduces ? YK_BLOCK_ : yk_inner.count; \
        { \
        YK_EACH_PARAM_(YK_BEFORE_LOOP_, K, params) \
        for (int64_t yk_plane = 0; yk_plane < yk_outer.count; yk_plane++) \
            for (int64_t yk_row = 0; yk_row < yk_middle.count; yk_row++) { \
                int64_t yk_first = 0; \
                do { \
                    const int64_t yk_end = yk_inner.count - yk_first < yk_block \
                                               ? yk_inner.count : yk_first + yk_block; \
                    YK_EACH_PARAM_(YK_BEFORE_BLOCK_, K, params) \
                    const int64_t yk_count = yk_in_groups ? yk_lanes : yk_masks ? yk_end & -yk_lanes : yk_end; \
                    YK_KEEP_SCALAR_ for (bool yk_more = !yk_in_groups || yk_end - yk_first >= yk_lanes; yk_more; \
                         yk_more = yk_in_groups && yk_end - yk_first >= yk_lanes) { \
                        hint YK_KEEP_ROLLED_ YK_ITERATIONS_(yk_count, 1, K, indices, params, __VA_ARGS__) \
                        yk_first += yk_count; \
                    } \
                    if ((yk_masks || yk_reduces) && yk_lanes > 1 && yk_first < yk_end) { \
                        const uint64_t yk_runs = yk_masks ? ((uint64_t)1 << (yk_end - yk_first)) - 1 : 0; \
                        const int64_t yk_rest = yk_masks ? yk_lanes : yk_end - yk_first; \
                        hint YK_KEEP_ROLLED_ \
                        YK_ITERATIONS_(yk_rest, !yk_masks || (yk_runs >> yk_lane & 1), K, indices, params, __VA_ARGS__) \
                    } \
                    yk_first = yk_end; \
                    YK_EACH_PARAM_(YK_AFTER_BLOCK_, K, params) \
                } while (yk_reduces && yk_first < yk_inner.count); \
            } \
        YK_EACH_PARAM_(YK_AFTER_LOOP_, K, params) \
        } \
    }

/* Asked to vectorise, clang would reorder a sum into one element of an array reduction. */
#define YK_PLAIN_HINT_(K, params) \
    YK_JOIN_(YK_PLAIN_HINT_, YK_IS_LIST_(YK_EACH_PARAM_(YK_LIST_IF_BINS_, K, params)))
#define YK_PLAIN_HINT_0 YK_VECTORISE_
#define YK_PLAIN_HINT_1

/* ---- Versions ---- */

/* The arguments after `nest` are the nest's first. Each version is a function of its own, since
 * compilers honour restrict on parameters alone. */
#define YK_VERSION_(K, params, name, attributes, nest, ...) \
    static attributes void K##_yk_##name(const yk_launch *yk_call \
                                         YK_EACH_PARAM_(YK_RESTRICT_, K, params)) \
    { \
        YK_KEEP_MATH_FLAGS_(yk_call->step[0]) \
        K##_yk_##nest(yk_call, __VA_ARGS__ YK_EACH_PARAM_(YK_PASS_, K, params)); \
    }
#define YK_CALL_VERSION_(K, params, name) K##_yk_##name(yk_call YK_EACH_PARAM_(YK_FETCH_, K, params))

#define YK_MAY_LOCKSTEP_(K, params) \
    (!(0 YK_EACH_PARAM_(YK_IS_SHARED_, K, params)) && yk_inner_step_(yk_call) == 1 && \
     (yk_call->traits & YK_LOCKSTEP_NEEDS_) == YK_LOCKSTEP_NEEDS_)

/* A reproducible reduction has YK_LANES_ lanes in every version. */
#define YK_LOCKSTEP_IN_(K, bytes) \
    (yk_lockstep && (YK_LANES_IN_(K, bytes) == YK_LANES_ || !K##_yk_reduces || \
                     !(yk_call->traits & YK_LAUNCH_REPRODUCIBLE)))
#define YK_LOCKSTEP_VERSION_(K, params, name, target, bytes, masks) \
    YK_VERSION_(K, params, name, YK_TUNED_ target, lockstep_nest, 1, YK_LANES_IN_(K, bytes), masks, \
                YK_WRAPS_NONE_, false)
#define YK_PLAIN_VERSION_(K, params, name, step, atomically) \
    YK_VERSION_(K, params, name, YK_TUNED_ YK_USUAL_TARGET_, nest, step, YK_LANES_, false, YK_WRAPS_NONE_, \
                atomically)

#ifdef __x86_64__
/* AVX2 masks elements of 4 and 8 bytes only. */
#define YK_TARGET_VERSIONS_(K, params) \
    YK_LOCKSTEP_VERSION_(K, params, lockstep_avx512, YK_AVX512_, 64, true) \
    YK_LOCKSTEP_VERSION_(K, params, lockstep_avx2, YK_USUAL_TARGET_, 32, K##_yk_least_size >= 4) \
    YK_LOCKSTEP_VERSION_(K, params, lockstep_sse2, , 8, false)
#define YK_CALL_TARGET_VERSIONS_(K, params) \
    else if (YK_LOCKSTEP_IN_(K, 64) && YK_HAS_AVX512_) YK_CALL_VERSION_(K, params, lockstep_avx512); \
    else if (yk_lockstep && !YK_HAS_USUAL_TARGET_) YK_CALL_VERSION_(K, params, lockstep_sse2); \
    else if (YK_LOCKSTEP_IN_(K, 32)) YK_CALL_VERSION_(K, params, lockstep_avx2);
#else
#define YK_TARGET_VERSIONS_(K, params) YK_LOCKSTEP_VERSION_(K, params, lockstep, , 16, false)
#define YK_CALL_TARGET_VERSIONS_(K, params) \
    else if (YK_LOCKSTEP_IN_(K, 16)) YK_CALL_VERSION_(K, params, lockstep);
#endif

/* The general version assumes nothing of the launch or the processor. Only a kernel with structs or
 * complex numbers gets code for the unfused one. That keeps the program's trapping math, since gcc
 * would not else inline a shared function that takes a struct. */
#define YK_CPU_VERSIONS_(K, params) \
    YK_TARGET_VERSIONS_(K, params) \
    YK_PLAIN_VERSION_(K, params, plain, 1, false) \
    YK_PLAIN_VERSION_(K, params, strided, yk_inner_step_(yk_call), false) \
    YK_PLAIN_VERSION_(K, params, atomic, yk_inner_step_(yk_call), true) \
    YK_VERSION_(K, params, unfused, YK_CAUTIOUS_ YK_UNFUSED_TARGET_, nest, 1, YK_LANES_, false, \
                YK_WRAPS_NONE_, false) \
    static YK_CAUTIOUS_ void K##_yk_general(const yk_launch *yk_call YK_EACH_PARAM_(YK_PLAIN_, K, params)) \
    { \
        K##_yk_nest(yk_call, yk_inner_step_(yk_call), YK_LANES_, false, YK_WRAPS_NONE_, YK_IS_ATOMIC_(K) \
                    YK_EACH_PARAM_(YK_PASS_PLAIN_, K, params)); \
    } \
    static yk_status K##_yk_cpu(const yk_launch *yk_call) \
    { \
        const bool yk_lockstep = YK_MAY_LOCKSTEP_(K, params); \
        YK_EACH_PARAM_(YK_WIDEN_, K, params) \
        const bool yk_avoids_fma = yk_call->traits & YK_MISCOMPILED_; \
        if (yk_call->aliased || YK_NEEDS_CAUTION_ || (!yk_lockstep && !YK_HAS_USUAL_TARGET_) || \
            (yk_avoids_fma && (!K##_yk_has_compound || YK_IS_ATOMIC_(K) || yk_inner_step_(yk_call) != 1))) \
            YK_CALL_VERSION_(K, params, general); \
        else if (K##_yk_has_compound && yk_avoids_fma) YK_CALL_VERSION_(K, params, unfused); \
        YK_CALL_TARGET_VERSIONS_(K, params) \
        else if (YK_IS_ATOMIC_(K)) YK_CALL_VERSION_(K, params, atomic); \
        else if (yk_inner_step_(yk_call) == 1) YK_CALL_VERSION_(K, params, plain); \
        else YK_CALL_VERSION_(K, params, strided); \
        YK_EACH_PARAM_(YK_NARROW_, K, params) \
        return YK_OK; \
    }

/* See YK_PART_PERIODIC. Outer indices wrap once a row, so such rows are still vectorised. */
#define YK_PERIODIC_VERSIONS_(K, indices, params) \
    YK_VERSION_(K, params, periodic_rows, YK_TUNED_ YK_USUAL_TARGET_, lockstep_nest, 1, \
                YK_LANES_IN_(K, 32), false, YK_WRAPS_OUTER_, false) \
    YK_VERSION_(K, params, periodic_points, YK_SCALAR_ YK_USUAL_TARGET_, nest, yk_inner_step_(yk_call), \
                1, false, YK_WRAPS_ALL_, YK_IS_ATOMIC_(K)) \
    static yk_status K##_yk_periodic(const yk_launch *yk_call) \
    { \
        YK_EACH_PARAM_(YK_WIDEN_, K, params) \
        if (YK_COUNT_ indices > 1 && YK_MAY_LOCKSTEP_(K, params) && !YK_NEEDS_CAUTION_) \
            YK_CALL_VERSION_(K, params, periodic_rows); \
        else \
            YK_CALL_VERSION_(K, params, periodic_points); \
        YK_EACH_PARAM_(YK_NARROW_, K, params) \
        return YK_OK; \
    }

/* ---- The checked version: one iteration, in which the checker's functions hide yk_at1 to 4 ---- */

#define YK_CHECKED_HEAD_(K, kind, T, n, pointer, qualifier) \
    enum { n##_yk_layout = K##_yk_position_##n }; \
    qualifier T *const pointer YK_UNUSED_ = (T *)YK_VIEW_(K, n).data; \
    YK_POINTER_##kind(T, n)
#define YK_BEFORE_CHECKED_ARRAY(K, kind, T, n, qualifier, ...) \
    YK_CHECKED_HEAD_(K, kind, T, n, n##_yk_base, qualifier)
#define YK_BEFORE_CHECKED_VALUE YK_BEFORE_LOOP_VALUE
#define YK_BEFORE_CHECKED_SCALAR(K, kind, T, n, ...) YK_COMBINER_(K, T, n) T n = *(T *)YK_VIEW_(K, n).data;
#define YK_BEFORE_CHECKED_BINS(K, kind, T, n, ...) \
    YK_COMBINER_(K, T, n) YK_CHECKED_HEAD_(K, kind, T, n, n##_yk_partial, )

#define YK_AFTER_CHECKED_ARRAY(...)
#define YK_AFTER_CHECKED_VALUE(...)
#define YK_AFTER_CHECKED_SCALAR(K, kind, T, n, ...) *(T *)YK_VIEW_(K, n).data = n;
#define YK_AFTER_CHECKED_BINS(...)

#define YK_CHECKED_AT_(a, b, at) \
    __typeof__(yk_call->checker->at) yk_##at YK_UNUSED_ = yk_call->checker->at;
#define YK_CHECKED_INDEX_(a, b, index) const int64_t index YK_UNUSED_ = (yk_span_at++)->begin;

#define YK_CHECKED_VERSION_(K, indices, params, ...) \
    static YK_UNTUNED_ void K##_yk_iteration(const yk_launch *yk_call) \
    { \
        YK_NO_CONTRACTION_ \
        YK_ALLOW_SHADOWS_ YK_FOR_EACH_(YK_CHECKED_AT_, , , at1, at2, at3, at4) YK_END_SHADOWS_ \
        const yk_span *yk_span_at = yk_call->range.axis; \
        YK_FOR_EACH_(YK_CHECKED_INDEX_, , , YK_UNWRAP_ indices) \
        YK_EACH_PARAM_(YK_BEFORE_CHECKED_, K, params) \
        do { __VA_ARGS__ } while (0); \
        YK_EACH_PARAM_(YK_AFTER_CHECKED_, K, params) \
    } \
    static yk_status K##_yk_checked(const yk_launch *yk_call) \
    { \
        K##_yk_iteration(yk_call); \
        return YK_OK; \
    }

/* ---- All of them ---- */

#define YK_LOWEST_BIT_(bits) ((bits) & -(bits))

/* The checked version gives the warnings about a body's own shadowed names. */
#define YK_BODY_VERSION_(K, indices, params, ...) \
    YK_EACH_PARAM_(YK_CHECK_TYPE_, K, params) \
    YK_PROBE_MATH_(K) \
    enum { YK_EACH_PARAM_(YK_POSITION_, K, params) }; \
    static const bool K##_yk_reduces = 0 YK_EACH_PARAM_(YK_NEEDS_LANES_, K, params); \
    static const bool K##_yk_has_atomics = 0 YK_EACH_PARAM_(YK_HAS_ATOMICS_, K, params); \
    static const bool K##_yk_has_compound = 0 YK_FOR_EACH_(YK_HAS_COMPOUND_, , , YK_UNWRAP_ params); \
    enum { K##_yk_least_size = YK_LOWEST_BIT_(8 YK_EACH_PARAM_(YK_SIZE_BIT_, K, params)) }; \
    YK_EACH_PARAM_(YK_FILE_SCOPE_, K, params) \
    YK_ALLOW_SHADOWS_ \
    YK_LOOP_NEST_(nest, YK_PLAIN_HINT_(K, params), K, indices, params, __VA_ARGS__) \
    YK_LOOP_NEST_(lockstep_nest, YK_LOCKSTEP_, K, indices, params, __VA_ARGS__) \
    YK_END_SHADOWS_ \
    YK_CHECKED_VERSION_(K, indices, params, __VA_ARGS__) \
    YK_CPU_VERSIONS_(K, params) \
    YK_PERIODIC_VERSIONS_(K, indices, params)

/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
