/* Element types, told apart so that typedefs work in C and C++. Not for direct use. */
#ifndef YOKE_DETAIL_ELEMENT_TYPES_H
#define YOKE_DETAIL_ELEMENT_TYPES_H

#include <yoke/types.h>

#ifdef __cplusplus
extern "C++" {
#include <type_traits>
}
#endif

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types */

/* A number is an integer, a float or a double. YK_NUMBER_ is T, or int in place of any other type.
 * YK_WIDE_ is what an array sum of T is kept in, and YK_TOTAL_ what a scalar's is. */
#ifdef __cplusplus
extern "C++" {
template <class yk_T> using yk_is_number_ = std::integral_constant<bool,
    (std::is_floating_point<yk_T>::value ? sizeof(yk_T) >= 4
                                      : std::is_integral<yk_T>::value || std::is_enum<yk_T>::value) &&
    sizeof(yk_T) <= 8 && !std::is_same<yk_T, bool>::value>;
template <class yk_T> using yk_number_ = std::conditional_t<yk_is_number_<yk_T>::value, yk_T, int>;
template <class yk_T> using yk_wide_ = std::conditional_t<std::is_same<yk_T, float>::value, double, yk_T>;

/* std::complex is known by its members, which spares every program its header. */
template <class yk_T, class yk_Real, class = void> struct yk_is_complex_ : std::false_type {};
template <template <class> class yk_C, class yk_Real>
struct yk_is_complex_<yk_C<yk_Real>, yk_Real,
                      decltype(yk_C<typename yk_C<yk_Real>::value_type>().imag(yk_C<yk_Real>().real()))>
    : std::integral_constant<bool, sizeof(yk_C<yk_Real>) == 2 * sizeof(yk_Real)> {};
__extension__ typedef float _Complex yk_c32_;  /* NOLINT(modernize-use-using) */
__extension__ typedef double _Complex yk_c64_; /* NOLINT(modernize-use-using) */
template <> struct yk_is_complex_<yk_c32_, float> : std::true_type {};
template <> struct yk_is_complex_<yk_c64_, double> : std::true_type {};
template <class yk_T> struct yk_total_ { using type = yk_wide_<yk_T>; };
template <> struct yk_total_<yk_c32_> { using type = yk_c64_; };
template <template <class> class yk_C> struct yk_total_<yk_C<float>> {
    using type = std::conditional_t<yk_is_complex_<yk_C<float>, float>::value, yk_C<double>, yk_C<float>>;
};
}
#define YK_STATIC_ASSERT_ static_assert
#define YK_IS_NUMBER_(T) yk_is_number_<T>::value
#define YK_IS_REAL_(T) std::is_floating_point<T>::value
#define YK_IS_BOOL_(T) std::is_same<T, bool>::value
#define YK_IS_COMPLEX_(T, real) yk_is_complex_<T, real>::value
#define YK_IS_STRUCT_(T) \
    ((std::is_class<T>::value || std::is_union<T>::value) && std::is_trivially_copyable<T>::value)
#define YK_NUMBER_(T) yk_number_<T>
#define YK_WIDE_(T) yk_wide_<T>
#define YK_TOTAL_(T) yk_total_<T>::type
#define YK_IS_CPP_ true
#else
#define YK_STATIC_ASSERT_ _Static_assert
#define YK_IS_NUMBER_(T) \
    _Generic(*(T *)0, char: 1, signed char: 1, unsigned char: 1, short: 1, unsigned short: 1, int: 1, \
             unsigned: 1, long: 1, unsigned long: 1, long long: 1, unsigned long long: 1, float: 1, \
             double: 1, default: 0)
#define YK_IS_REAL_(T) _Generic(*(T *)0, float: 1, double: 1, default: 0)
#define YK_IS_BOOL_(T) _Generic(*(T *)0, _Bool: 1, default: 0)
#define YK_IS_COMPLEX_(T, real) _Generic(*(T *)0, real _Complex: 1, default: 0)
/* gcc's and clang's classes 12 and 13 are structs and unions. */
#define YK_IS_STRUCT_(T) (__builtin_classify_type(*(T *)0) / 2 == 6)
#define YK_NUMBER_(T) __typeof__(__builtin_choose_expr(YK_IS_NUMBER_(T), *(T *)0, 0))
#define YK_WIDE_(T) __typeof__(_Generic(*(T *)0, float: 0.0, default: *(T *)0))
#define YK_TOTAL_(T) \
    __typeof__(_Generic(*(T *)0, float: 0.0, float _Complex: (double _Complex)0, default: *(T *)0))
#define YK_IS_CPP_ false
#endif

#define YK_IS_COMPOUND_(T) (YK_IS_STRUCT_(T) || YK_IS_COMPLEX_(T, float) || YK_IS_COMPLEX_(T, double))
#define YK_IS_ALLOWED_(T) (YK_IS_NUMBER_(T) || YK_IS_BOOL_(T) || YK_IS_COMPOUND_(T))

/* These are for numbers. */
#define YK_IS_SIGNED_(T) ((T)-1 < (T)1)
#define YK_WIDTH_(T) ((sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4))
#define YK_TYPE_OF_NUMBER_(T) \
    ((YK_IS_REAL_(T) ? YK_F32 - 2 : YK_IS_SIGNED_(T) ? YK_I8 + 0 : YK_U8 + 0) + YK_WIDTH_(T))
#define YK_TOP_INTEGER_(T) (UINT64_MAX >> (64 - 8 * sizeof(T) + YK_IS_SIGNED_(T)))

/* And these for bool too. */
#define YK_HIGHEST_(T) (YK_IS_REAL_(T) ? (T)yk_infinity_() : (T)YK_TOP_INTEGER_(T))
#define YK_LOWEST_(T) (YK_IS_BOOL_(T) ? (T)0 : YK_IS_REAL_(T) ? (T)-yk_infinity_() : (T)~YK_TOP_INTEGER_(T))

/* A type that is not allowed gets a yk_type that is not valid. */
#define YK_TYPE_OF_(T) \
    (yk_type)(YK_IS_NUMBER_(T) ? YK_TYPE_OF_NUMBER_(YK_NUMBER_(T)) : YK_IS_BOOL_(T) ? YK_BOOL + 0 : \
              YK_IS_COMPLEX_(T, float) ? YK_C32 + 0 : YK_IS_COMPLEX_(T, double) ? YK_C64 + 0 : \
              YK_IS_STRUCT_(T) ? YK_STRUCT(T) + 0 : YK_LAST_TYPE_ + 0)

static inline __attribute__((always_inline, unused)) double yk_infinity_(void) { return __builtin_inf(); }

/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
