/* What the parameters and indices of a YK_KERNEL become on the CPU. Not for direct use.
 *
 * The body's text is kept after macro expansion, so the user's own macros work on devices. YK_AT
 * and YK_REDUCE therefore expand to names that the device code generator declares too. */
#ifndef YOKE_DETAIL_KERNEL_MACROS_H
#define YOKE_DETAIL_KERNEL_MACROS_H

#include <yoke/detail/compiler.h>
#include <yoke/detail/element_types.h>
#include <yoke/detail/preprocessor.h>
#include <yoke/types.h>

/* ---- Indexing ---- */

/* Which of an element's indices wrap; see YK_PART_PERIODIC. */
enum {
    YK_WRAPS_NONE_,
    YK_WRAPS_OUTER_,
    YK_WRAPS_ALL_
};

/* Scalars only, which compilers keep in registers more readily than an array's elements. */
typedef struct yk_layout_ {
    int64_t stride0, stride1, stride2;
    int wraps;
    int64_t period0, period1, period2, period3;
} yk_layout_;

/* Where the element whose indices are all 0 would be, which may be outside the memory. */
YK_INLINE_ void *yk_origin_(void *data, const yk_view *view, size_t element_size)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (void *)((uintptr_t)data + (uintptr_t)view->offset * element_size);
}

YK_INLINE_ int64_t yk_wrap_(bool wraps, int64_t period, int64_t index)
{
    const uint64_t raised = (uint64_t)(index + (period & index >> 63));
    const uint64_t lowered = raised - (uint64_t)period;
    return wraps ? (int64_t)(lowered < raised ? lowered : raised) : index;
}

YK_INLINE_ int64_t yk_at1(int site YK_UNUSED_, yk_layout_ at, int64_t i)
{
    return yk_wrap_(at.wraps == YK_WRAPS_ALL_, at.period0, i);
}

YK_INLINE_ int64_t yk_at2(int site YK_UNUSED_, yk_layout_ at, int64_t i, int64_t j)
{
    return yk_wrap_(at.wraps, at.period0, i) * at.stride0 +
           yk_wrap_(at.wraps == YK_WRAPS_ALL_, at.period1, j);
}

YK_INLINE_ int64_t yk_at3(int site YK_UNUSED_, yk_layout_ at, int64_t i, int64_t j, int64_t k)
{
    return yk_wrap_(at.wraps, at.period0, i) * at.stride0 +
           yk_wrap_(at.wraps, at.period1, j) * at.stride1 +
           yk_wrap_(at.wraps == YK_WRAPS_ALL_, at.period2, k);
}

YK_INLINE_ int64_t yk_at4(int site YK_UNUSED_, yk_layout_ at, int64_t i, int64_t j, int64_t k,
                          int64_t l)
{
    return yk_wrap_(at.wraps, at.period0, i) * at.stride0 +
           yk_wrap_(at.wraps, at.period1, j) * at.stride1 +
           yk_wrap_(at.wraps, at.period2, k) * at.stride2 +
           yk_wrap_(at.wraps == YK_WRAPS_ALL_, at.period3, l);
}

/* A launch's axes, counted from the fastest. A loop with fewer than three has one iteration on each
 * of the others. */
typedef struct yk_walk_ {
    int64_t begin, step, count;
} yk_walk_;

YK_INLINE_ yk_walk_ yk_walk_axis_(const yk_launch *launch, int rank, int from_last)
{
    const int axis = rank - 1 - from_last;
    yk_walk_ walk = {0, 1, 1};
    if (axis >= 0) {
        walk.begin = launch->range.axis[axis].begin;
        walk.step = launch->step[axis];
        walk.count = (launch->range.axis[axis].end - walk.begin - 1) / walk.step + 1;
    }
    return walk;
}

YK_INLINE_ int64_t yk_inner_step_(const yk_launch *launch)
{
    return launch->step[launch->range.rank - 1];
}

/* ---- Float array sums ---- */

/* The position after a view's last element. */
YK_INLINE_ int64_t yk_view_end_(const yk_view *view)
{
    int64_t end = view->offset + 1;
    for (int axis = 0; axis < view->box.rank; axis++) {
        if (view->box.axis[axis].end <= view->box.axis[axis].begin)
            return 0;
        end += (view->box.axis[axis].end - 1) * view->stride[axis];
    }
    return end;
}

YK_INLINE_ void yk_add_wide_(const yk_view *floats, const void *doubles)
{
    float *sums = (float *)floats->data;
    for (int64_t at = doubles ? yk_view_end_(floats) : 0; at-- > 0;)
        sums[at] = (float)((double)sums[at] + ((const double *)doubles)[at]);
}

static inline YK_UNUSED_ void yk_free_wide_(void **doubles)
{
    free(*doubles);
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): most of these arguments are types and declarators */

/* A body is expanded once, so a use has the same number in the code and in the text. That is how
 * the checker knows whether it reads, writes or takes an address. */
#define YK_INDEX_(layout, ...) YK_JOIN_(yk_at, YK_COUNT_(__VA_ARGS__))(__COUNTER__, layout, __VA_ARGS__)

/* ---- Reductions ---- */

#define YK_SUM_(a, b) (a + b)
#define YK_MIN_(a, b) (((b < a) | (b != b)) ? b : a)
#define YK_MAX_(a, b) (((b > a) | (b != b)) ? b : a)

/* ---- Parameters. Each becomes: class, kind, type, name, and three words that its class reads ---- */

#define YK_KIND_in(T, n) ARRAY, IN, T, n, const,
#define YK_KIND_out(T, n) ARRAY, OUT, T, n, ,
#define YK_KIND_inout(T, n) ARRAY, INOUT, T, n, ,
#define YK_KIND_scratch(T, n) ARRAY, SCRATCH, T, n, ,
#define YK_KIND_value(T, n) VALUE, VALUE, T, n, ,
#define YK_KIND_reduce(T, n, f, ...) SCALAR, REDUCTION, T, n, f, (__VA_ARGS__), T
#define YK_KIND_sum(T, n) SCALAR, REDUCTION, T, n, YK_SUM_, 0, YK_TOTAL_(T)
#define YK_KIND_min(T, n) YK_KIND_reduce(T, n, YK_MIN_, YK_HIGHEST_(T))
#define YK_KIND_max(T, n) YK_KIND_reduce(T, n, YK_MAX_, YK_LOWEST_(T))
#define YK_KIND_array_reduce(T, n, f, ...) BINS, ARRAY_REDUCTION, T, n, f, (__VA_ARGS__), T
#define YK_KIND_array_sum(T, n) BINS, ARRAY_REDUCTION, T, n, YK_SUM_, 0, YK_WIDE_(T)
#define YK_KIND_array_min(T, n) YK_KIND_array_reduce(T, n, YK_MIN_, YK_HIGHEST_(T))
#define YK_KIND_array_max(T, n) YK_KIND_array_reduce(T, n, YK_MAX_, YK_LOWEST_(T))

/* For each parameter of kernel K, the macro named by `phase` and the parameter's class. */
#define YK_EACH_PARAM_(phase, K, params) YK_FOR_EACH_(YK_PARAM_, phase, K, YK_UNWRAP_ params)
#define YK_PARAM_(phase, K, param) YK_FORWARD_(phase, K, YK_CLASSIFY_ param)
#define YK_CLASSIFY_(kind, ...) YK_KIND_##kind(__VA_ARGS__)
#define YK_FORWARD_(...) YK_DISPATCH_(__VA_ARGS__)
#define YK_DISPATCH_(phase, K, class_, ...) phase##class_(K, __VA_ARGS__)

#define YK_CHECK_TYPE_ARRAY(K, kind, T, n, ...) \
    YK_STATIC_ASSERT_(YK_IS_ALLOWED_(T), \
                      "kernel " #K ", parameter " #n ": its type must be an integer, float, double, " \
                      "a complex float or double, bool, or a struct that can be copied as bytes");
#define YK_CHECK_TYPE_VALUE YK_CHECK_TYPE_ARRAY
#define YK_CHECK_TYPE_SCALAR YK_CHECK_TYPE_ARRAY
#define YK_CHECK_TYPE_BINS YK_CHECK_TYPE_ARRAY

/* C has no cast to a struct, even from the same one. */
#define YK_AS_(T, ...) (__extension__ (T)(__VA_ARGS__))
/* A value or a message may hold a struct that is aligned to 8 bytes only. */
#define YK_UNALIGNED_(T, name) typedef T name __attribute__((aligned(__alignof__(T) < 8 ? __alignof__(T) : 8)));

/* At file scope: how a reduction combines, in its own type and in that of its totals. */
#define YK_FILE_SCOPE_ARRAY(...)
#define YK_FILE_SCOPE_VALUE YK_FILE_SCOPE_ARRAY
#define YK_FILE_SCOPE_BINS YK_FILE_SCOPE_SCALAR
#define YK_FILE_SCOPE_SCALAR(K, kind, T, n, f, identity, W) YK_REDUCTION_(K, T, n, f, identity, W, "")
#define YK_REDUCTION_(K, T, n, f, identity, W, mark) \
    typedef W K##_yk_total_##n; \
    static inline YK_UNUSED_ W K##_yk_add_##n(W yk_a, W yk_b) { return YK_AS_(W, f(yk_a, yk_b)); } \
    static inline T K##_yk_combine_##n(T yk_a, T yk_b) { return YK_AS_(T, f(yk_a, yk_b)); } \
    static void K##_yk_fill_##n(void *yk_elements, int64_t yk_count) \
    { \
        for (int64_t yk_n = 0; yk_n < yk_count; yk_n++) \
            ((T *)yk_elements)[yk_n] = YK_AS_(T, identity); \
    } \
    static void K##_yk_merge_##n(void *yk_into, const void *yk_from, int64_t yk_count) \
    { \
        YK_UNALIGNED_(T, yk_element) \
        for (int64_t yk_n = 0; yk_n < yk_count; yk_n++) \
            ((yk_element *)yk_into)[yk_n] = \
                K##_yk_combine_##n(((yk_element *)yk_into)[yk_n], ((const yk_element *)yk_from)[yk_n]); \
    } \
    static const yk_reduction K##_yk_reduction_##n = { \
        K##_yk_fill_##n, K##_yk_merge_##n, mark YK_TEXT_(f(yk_a, yk_b))};

/* Its row in the description, and its position. */
#define YK_ROW_ARRAY(K, kind, T, n, ...) {#n, YK_PARAM_##kind, YK_TYPE_OF_(T), NULL},
#define YK_ROW_VALUE YK_ROW_ARRAY
#define YK_ROW_SCALAR(K, kind, T, n, ...) {#n, YK_PARAM_##kind, YK_TYPE_OF_(T), &K##_yk_reduction_##n},
#define YK_ROW_BINS YK_ROW_SCALAR
#define YK_POSITION_ARRAY(K, kind, T, n, ...) K##_yk_position_##n,
#define YK_POSITION_VALUE YK_POSITION_ARRAY
#define YK_POSITION_SCALAR YK_POSITION_ARRAY
#define YK_POSITION_BINS YK_POSITION_ARRAY
#define YK_TYPE_NAME_(a, b, param) YK_TEXT_(YK_SECOND_OF_(YK_UNWRAP_ param, )) "\0"
#define YK_HAS_COMPOUND_(a, b, param) | YK_IS_COMPOUND_(YK_SECOND_OF_(YK_UNWRAP_ param, ))
#define YK_VIEW_(K, n) yk_call->views[K##_yk_position_##n]

/* Pointers travel as function parameters, the one place where compilers honour restrict. Unlike
 * `ivdep` or `omp simd`, restrict stays right when a body has local arrays or repeats an index. */
#define YK_PLAIN_ARRAY(K, kind, T, n, qualifier, ...) , qualifier T *const n##_yk_base YK_UNUSED_
#define YK_PLAIN_VALUE(...)
#define YK_PLAIN_SCALAR(...)
#define YK_PLAIN_BINS(K, kind, T, n, ...) , K##_yk_total_##n *const n##_yk_partial YK_UNUSED_
#define YK_RESTRICT_ARRAY(K, kind, T, n, qualifier, ...) , qualifier T *__restrict n##_yk_data
#define YK_RESTRICT_VALUE(...)
#define YK_RESTRICT_SCALAR(...)
#define YK_RESTRICT_BINS(K, kind, T, n, ...) , K##_yk_total_##n *__restrict n##_yk_data
#define YK_PASS_ARRAY(K, kind, T, n, ...) , n##_yk_data
#define YK_PASS_VALUE(...)
#define YK_PASS_SCALAR(...)
#define YK_PASS_BINS YK_PASS_ARRAY
#define YK_FETCH_ARRAY(K, kind, T, n, ...) , (T *)yk_origin_(YK_VIEW_(K, n).data, &YK_VIEW_(K, n), sizeof(T))
#define YK_FETCH_VALUE(...)
#define YK_FETCH_SCALAR(...)
#define YK_FETCH_BINS(K, kind, T, n, ...) \
    , (K##_yk_total_##n *)yk_origin_(n##_yk_wide ? n##_yk_wide : YK_VIEW_(K, n).data, &YK_VIEW_(K, n), \
                                     sizeof(K##_yk_total_##n))
#define YK_PASS_PLAIN_ARRAY(K, kind, T, n, ...) , n##_yk_base
#define YK_PASS_PLAIN_VALUE(...)
#define YK_PASS_PLAIN_SCALAR(...)
#define YK_PASS_PLAIN_BINS(K, kind, T, n, ...) , n##_yk_partial

/* A float array sum is made in doubles, which are added to the partial result at the end. */
#define YK_WIDEN_ARRAY(...)
#define YK_WIDEN_VALUE(...)
#define YK_WIDEN_SCALAR(...)
#define YK_WIDEN_BINS(K, kind, T, n, ...) YK_WIDEN_IF_(true, K, T, n)
#define YK_WIDEN_IF_(is_private, K, T, n) \
    __attribute__((cleanup(yk_free_wide_))) void *n##_yk_wide = NULL; \
    if (sizeof(K##_yk_total_##n) > sizeof(T) && (is_private)) { \
        n##_yk_wide = calloc((size_t)yk_view_end_(&YK_VIEW_(K, n)) + 1, sizeof(double)); \
        if (!n##_yk_wide) \
            return yk_fail(YK_ERROR_MEMORY, "out of host memory"); \
    }
#define YK_NARROW_ARRAY(...)
#define YK_NARROW_VALUE(...)
#define YK_NARROW_SCALAR(...)
#define YK_NARROW_BINS(K, kind, T, n, ...) yk_add_wide_(&YK_VIEW_(K, n), n##_yk_wide);

/* A compiler may not reorder a floating-point sum. So neighbouring iterations reduce into separate
 * lanes, which is element-wise work that it does vectorise, and the lanes are combined at the end.
 * The lanes are few enough to stay in registers. They are emptied into totals after each block of
 * iterations, and a float sum's totals are doubles, which keeps it accurate. */
#define YK_LANES_ 8
#define YK_BLOCK_ 256
/* The kernel's smallest elements fill a vector of `bytes`, or gcc would take a narrower one. */
#define YK_LANES_IN_(K, bytes) \
    ((bytes) / K##_yk_least_size > YK_LANES_ ? (bytes) / K##_yk_least_size : YK_LANES_)
#define YK_NEEDS_LANES_ARRAY(...)
#define YK_NEEDS_LANES_VALUE(...)
#define YK_NEEDS_LANES_SCALAR(...) | 1
#define YK_NEEDS_LANES_BINS(...)

#define YK_MAY_WRAP_IN 1
#define YK_MAY_WRAP_INOUT 1
#define YK_MAY_WRAP_OUT 0
#define YK_MAY_WRAP_SCRATCH 0
#define YK_MAY_WRAP_ARRAY_REDUCTION 0

/* Whether iterations may meet in a parameter's memory, its elements' size, and whether it is an
 * array reduction. */
#define YK_IS_SHARED_ARRAY(K, kind, ...) | (YK_PARAM_##kind == YK_PARAM_SCRATCH)
#define YK_IS_SHARED_VALUE(...)
#define YK_IS_SHARED_SCALAR(...)
#define YK_IS_SHARED_BINS(...) | 1
#define YK_SIZE_BIT_ARRAY(K, kind, T, ...) | (int)sizeof(T)
#define YK_SIZE_BIT_VALUE(...)
#define YK_SIZE_BIT_SCALAR(...)
#define YK_SIZE_BIT_BINS(...)
#define YK_LIST_IF_BINS_ARRAY(...)
#define YK_LIST_IF_BINS_VALUE(...)
#define YK_LIST_IF_BINS_SCALAR(...)
#define YK_LIST_IF_BINS_BINS(...) ()

#define YK_NEW_LANES_(K, T, lanes, identity) \
    T lanes[YK_LANES_IN_(K, 64)]; \
    for (int yk_lane = 0; yk_lane < yk_lanes; yk_lane++) \
        lanes[yk_lane] = YK_AS_(T, identity);

#define YK_COMBINER_(K, T, n) T (*const n##_yk_combine)(T, T) YK_UNUSED_ = K##_yk_combine_##n;

/* Only scratch has a pointer of its own name. An array's x[i] would be right on the host alone. */
#define YK_POINTER_IN(T, n)
#define YK_POINTER_OUT(T, n)
#define YK_POINTER_INOUT(T, n)
#define YK_POINTER_ARRAY_REDUCTION(T, n)
#define YK_POINTER_SCRATCH(T, n) T *const n YK_UNUSED_ = n##_yk_base;

#define YK_BEFORE_LOOP_ARRAY(K, kind, T, n, ...) \
    YK_POINTER_##kind(T, n) \
    const yk_layout_ n##_yk_layout YK_UNUSED_ = { \
        YK_VIEW_(K, n).stride[0], YK_VIEW_(K, n).stride[1], \
        YK_VIEW_(K, n).stride[2], YK_MAY_WRAP_##kind ? yk_wraps : YK_WRAPS_NONE_, \
        YK_VIEW_(K, n).box.axis[0].end, YK_VIEW_(K, n).box.axis[1].end, \
        YK_VIEW_(K, n).box.axis[2].end, YK_VIEW_(K, n).box.axis[3].end};
#define YK_BEFORE_LOOP_VALUE(K, kind, T, n, ...) \
    YK_UNALIGNED_(T, n##_yk_given) \
    const T n YK_UNUSED_ = *(const n##_yk_given *)YK_VIEW_(K, n).data;
#define YK_BEFORE_LOOP_SCALAR(K, kind, T, n, f, identity, W) \
    YK_COMBINER_(K, T, n) \
    YK_NEW_LANES_(K, W, n##_yk_totals, identity)
#define YK_BEFORE_LOOP_BINS(K, kind, T, n, f, identity, W) \
    W (*const n##_yk_combine)(W, W) YK_UNUSED_ = K##_yk_add_##n; \
    YK_BEFORE_LOOP_ARRAY(K, kind, T, n, )

#define YK_BEFORE_BLOCK_ARRAY(...)
#define YK_BEFORE_BLOCK_VALUE(...)
#define YK_BEFORE_BLOCK_SCALAR(K, kind, T, n, f, identity, W) YK_NEW_LANES_(K, T, n##_yk_lanes, identity)
#define YK_BEFORE_BLOCK_BINS(...)

#define YK_BEFORE_BODY_ARRAY(...)
#define YK_BEFORE_BODY_VALUE(...)
#define YK_BEFORE_BODY_SCALAR(K, kind, T, n, ...) T n = n##_yk_lanes[yk_lane];
#define YK_BEFORE_BODY_BINS(...)

#define YK_AFTER_BODY_ARRAY(...)
#define YK_AFTER_BODY_VALUE(...)
#define YK_AFTER_BODY_SCALAR(K, kind, T, n, ...) n##_yk_lanes[yk_lane] = n;
#define YK_AFTER_BODY_BINS(...)

#define YK_AFTER_BLOCK_ARRAY(...)
#define YK_AFTER_BLOCK_VALUE(...)
#define YK_AFTER_BLOCK_SCALAR(K, kind, T, n, f, identity, W) \
    for (int yk_lane = 0; yk_lane < yk_lanes; yk_lane++) \
        n##_yk_totals[yk_lane] = K##_yk_add_##n(n##_yk_totals[yk_lane], YK_AS_(W, n##_yk_lanes[yk_lane]));
#define YK_AFTER_BLOCK_BINS(...)

#define YK_AFTER_LOOP_ARRAY(...)
#define YK_AFTER_LOOP_VALUE(...)
#define YK_AFTER_LOOP_SCALAR(K, kind, T, n, ...) \
    for (int yk_lane = 0; yk_lane < yk_lanes; yk_lane++) { \
        const T yk_total = YK_AS_(T, n##_yk_totals[yk_lane]); \
        K##_yk_merge_##n((T *)YK_VIEW_(K, n).data + YK_VIEW_(K, n).offset + \
                             YK_VIEW_(K, n).box.axis[0].begin, \
                         &yk_total, 1); \
    }
#define YK_AFTER_LOOP_BINS(...)

/* ---- Lists that are too long ---- */

/* Gives `define`, or else a macro that makes one error. With over 64 parameters, their count comes
 * out as the 65th. */
#define YK_IF_COUNTS_FIT_(define, indices, params) \
    YK_JOIN_(YK_JOIN_(YK_COUNTS_, YK_IS_LIST_(YK_COUNT_ params)), YK_UP_TO_THREE_ indices)(define)
#define YK_UP_TO_THREE_(...) YK_IS_LIST_(YK_JOIN_(YK_UP_TO_THREE_, YK_COUNT_(__VA_ARGS__)))
#define YK_UP_TO_THREE_1 ()
#define YK_UP_TO_THREE_2 ()
#define YK_UP_TO_THREE_3 ()
#define YK_COUNTS_01(define) define
#define YK_COUNTS_00(define) YK_TOO_MANY_INDICES_
#define YK_COUNTS_10(define) YK_TOO_MANY_PARAMETERS_
#define YK_COUNTS_11(define) YK_TOO_MANY_PARAMETERS_
#define YK_TOO_MANY_INDICES_(K, ...) \
    YK_STATIC_ASSERT_(0, "kernel " #K " has over 3 indices; loop over the others in its body"); \
    extern const yk_kernel K;
#define YK_TOO_MANY_PARAMETERS_(K, ...) \
    YK_STATIC_ASSERT_(0, "kernel " #K " has over 64 parameters; join arrays of one shape along a " \
                         "further axis, or split the kernel"); \
    extern const yk_kernel K;

/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
