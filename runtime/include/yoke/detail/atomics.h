/* What atomic parameters and counters become on the CPU, in each of the phases that
 * kernel_macros.h and cpu_versions.h have. Not for direct use. */
#ifndef YOKE_DETAIL_ATOMICS_H
#define YOKE_DETAIL_ATOMICS_H

#include <yoke/detail/kernel_macros.h>

/* Returns the old value. `size` is a constant. */
YK_INLINE_ uint64_t yk_fetch_add_(void *integer, size_t size, uint64_t term)
{
    switch (size) {
    case 1:
        return __atomic_fetch_add((uint8_t *)integer, (uint8_t)term, __ATOMIC_RELAXED);
    case 2:
        return __atomic_fetch_add((uint16_t *)integer, (uint16_t)term, __ATOMIC_RELAXED);
    case 4:
        return __atomic_fetch_add((uint32_t *)integer, (uint32_t)term, __ATOMIC_RELAXED);
    default:
        return __atomic_fetch_add((uint64_t *)integer, term, __ATOMIC_RELAXED);
    }
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): most of these arguments are types and declarators */

#define YK_KIND_atomic_add(T, n) ATOMIC, ARRAY_REDUCTION, T, n, YK_SUM_, 0, YK_WIDE_(T), add
#define YK_KIND_atomic_min(T, n) ATOMIC, ARRAY_REDUCTION, T, n, YK_MIN_, YK_HIGHEST_(T), T, min
#define YK_KIND_atomic_max(T, n) ATOMIC, ARRAY_REDUCTION, T, n, YK_MAX_, YK_LOWEST_(T), T, max
#define YK_KIND_fetch_add(T, n) COUNTER, INOUT, T, n, ,

/* Only a parameter of the right kind declares the name `is_shared`. */
#define YK_ATOMIC_(update, target, layout, is_shared, indices, ...) \
    update(target, YK_INDEX_(layout, YK_UNWRAP_ indices), (__VA_ARGS__), is_shared)

/* ---- Atomic parameters ---- */

#define YK_ADDS_add true
#define YK_ADDS_min false
#define YK_ADDS_max false

/* A private copy has elements of type W, as an array reduction's has. An update of the shared array
 * that would change nothing writes nothing, so the cores go on sharing the cache line. */
#define YK_FILE_SCOPE_ATOMIC(K, kind, T, n, f, identity, W, operation) \
    YK_REDUCTION_(K, T, n, f, identity, W, YK_ATOMIC_MARK) \
    static inline YK_UNUSED_ void K##_yk_update_##n(void *yk_target, int64_t yk_at, W yk_term, \
                                                    bool yk_is_shared) \
    { \
        if (!yk_is_shared) { \
            ((W *)yk_target)[yk_at] = K##_yk_add_##n(((W *)yk_target)[yk_at], yk_term); \
        } else if (YK_ADDS_##operation && !YK_IS_REAL_(T)) { \
            yk_fetch_add_((T *)yk_target + yk_at, sizeof(T), (uint64_t)yk_term); \
        } else { \
            T *const yk_element = (T *)yk_target + yk_at; \
            T yk_old, yk_new; \
            __atomic_load(yk_element, &yk_old, __ATOMIC_RELAXED); \
            do \
                yk_new = K##_yk_combine_##n(yk_old, (T)yk_term); \
            while ((YK_ADDS_##operation || !(yk_new == yk_old)) && \
                   !__atomic_compare_exchange(yk_element, &yk_old, &yk_new, true, __ATOMIC_RELAXED, \
                                              __ATOMIC_RELAXED)); \
        } \
    }

#define YK_UPDATER_(K, W, n, operation, is_shared) \
    void (*const n##_yk_atomic)(void *, int64_t, W, bool) YK_UNUSED_ = K##_yk_update_##n; \
    const bool n##_yk_is_atomic_##operation YK_UNUSED_ = is_shared;

#define YK_CHECK_TYPE_ATOMIC(K, kind, T, n, ...) \
    YK_STATIC_ASSERT_(YK_IS_NUMBER_(T), \
                      "kernel " #K ", parameter " #n ": an atomic takes an integer, float or double");
#define YK_ROW_ATOMIC YK_ROW_SCALAR
#define YK_POSITION_ATOMIC YK_POSITION_ARRAY
#define YK_PLAIN_ATOMIC(K, kind, T, n, ...) , void *const n##_yk_target YK_UNUSED_
#define YK_RESTRICT_ATOMIC(K, kind, T, n, ...) , void *__restrict n##_yk_data
#define YK_PASS_ATOMIC YK_PASS_ARRAY
#define YK_FETCH_ATOMIC(K, kind, T, n, f, identity, W, operation) \
    , yk_origin_(n##_yk_wide ? n##_yk_wide : YK_VIEW_(K, n).data, &YK_VIEW_(K, n), \
                 sizeof(T) + (n##_yk_wide ? sizeof(W) - sizeof(T) : 0))
#define YK_PASS_PLAIN_ATOMIC(K, kind, T, n, ...) , n##_yk_target
#define YK_WIDEN_ATOMIC(K, kind, T, n, ...) YK_WIDEN_IF_(!YK_IS_ATOMIC_(K), K, T, n)
#define YK_NARROW_ATOMIC YK_NARROW_BINS
#define YK_NEEDS_LANES_ATOMIC(...)
#define YK_IS_SHARED_ATOMIC(...) | 1
#define YK_SIZE_BIT_ATOMIC(...)
#define YK_LIST_IF_BINS_ATOMIC(...) ()
#define YK_BEFORE_LOOP_ATOMIC(K, kind, T, n, f, identity, W, operation) \
    YK_UPDATER_(K, W, n, operation, yk_atomically) \
    YK_BEFORE_LOOP_ARRAY(K, kind, T, n, )
#define YK_BEFORE_BLOCK_ATOMIC(...)
#define YK_BEFORE_BODY_ATOMIC(...)
#define YK_AFTER_BODY_ATOMIC(...)
#define YK_AFTER_BLOCK_ATOMIC(...)
#define YK_AFTER_LOOP_ATOMIC(...)
#define YK_BEFORE_CHECKED_ATOMIC(K, kind, T, n, f, identity, W, operation) \
    YK_UPDATER_(K, W, n, operation, true) YK_CHECKED_HEAD_(K, kind, T, n, n##_yk_target, )
#define YK_AFTER_CHECKED_ATOMIC(...)

/* Whether the launch shares its atomic parameters' elements. Other kernels get no code for that. */
#define YK_IS_ATOMIC_(K) (K##_yk_has_atomics && (yk_call->traits & YK_LAUNCH_ATOMIC))
#define YK_HAS_ATOMICS_ARRAY(...)
#define YK_HAS_ATOMICS_VALUE(...)
#define YK_HAS_ATOMICS_SCALAR(...)
#define YK_HAS_ATOMICS_BINS(...)
#define YK_HAS_ATOMICS_ATOMIC(...) | 1
#define YK_HAS_ATOMICS_COUNTER(...)

/* ---- Counters ---- */

#define YK_FILE_SCOPE_COUNTER(K, kind, T, n, ...) \
    YK_REDUCTION_(K, T, n, YK_SUM_, 0, T, YK_ATOMIC_MARK) \
    static inline YK_UNUSED_ T K##_yk_update_##n(T *yk_target, int64_t yk_at, T yk_term, \
                                                 bool yk_is_shared YK_UNUSED_) \
    { \
        if (__builtin_constant_p(yk_term) && yk_term == 0) { \
            __atomic_load(yk_target + yk_at, &yk_term, __ATOMIC_RELAXED); \
            return yk_term; \
        } \
        return (T)yk_fetch_add_(yk_target + yk_at, sizeof(T), (uint64_t)yk_term); \
    }

#define YK_COUNTER_(K, T, n) \
    T (*const n##_yk_atomic)(T *, int64_t, T, bool) YK_UNUSED_ = K##_yk_update_##n; \
    const bool n##_yk_is_fetch_add YK_UNUSED_ = true;

#define YK_CHECK_TYPE_COUNTER(K, kind, T, n, ...) \
    YK_STATIC_ASSERT_(YK_IS_NUMBER_(T) && !YK_IS_REAL_(T) && sizeof(T) >= 4, \
                      "kernel " #K ", parameter " #n ": fetch_add takes integers of 32 or 64 bits");
#define YK_ROW_COUNTER YK_ROW_SCALAR
#define YK_POSITION_COUNTER YK_POSITION_ARRAY
#define YK_PLAIN_COUNTER(K, kind, T, n, ...) , T *const n##_yk_target YK_UNUSED_
#define YK_RESTRICT_COUNTER YK_RESTRICT_ARRAY
#define YK_PASS_COUNTER YK_PASS_ARRAY
#define YK_FETCH_COUNTER YK_FETCH_ARRAY
#define YK_PASS_PLAIN_COUNTER YK_PASS_PLAIN_ATOMIC
#define YK_WIDEN_COUNTER(...)
#define YK_NARROW_COUNTER(...)
#define YK_NEEDS_LANES_COUNTER(...)
#define YK_IS_SHARED_COUNTER(...) | 1
#define YK_SIZE_BIT_COUNTER(...)
#define YK_LIST_IF_BINS_COUNTER(...) ()
#define YK_BEFORE_LOOP_COUNTER(K, kind, T, n, ...) YK_COUNTER_(K, T, n) YK_BEFORE_LOOP_ARRAY(K, kind, T, n, )
#define YK_BEFORE_BLOCK_COUNTER(...)
#define YK_BEFORE_BODY_COUNTER(...)
#define YK_AFTER_BODY_COUNTER(...)
#define YK_AFTER_BLOCK_COUNTER(...)
#define YK_AFTER_LOOP_COUNTER(...)
#define YK_BEFORE_CHECKED_COUNTER(K, kind, T, n, ...) \
    YK_COUNTER_(K, T, n) YK_CHECKED_HEAD_(K, kind, T, n, n##_yk_target, )
#define YK_AFTER_CHECKED_COUNTER(...)

/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
