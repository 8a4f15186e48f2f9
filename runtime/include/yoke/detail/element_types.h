/* Element types, told apart by arithmetic so that typedefs work in C and C++. Not for direct use.
 */
#ifndef YOKE_DETAIL_ELEMENT_TYPES_H
#define YOKE_DETAIL_ELEMENT_TYPES_H

#include <yoke/detail/compiler.h>
#include <yoke/types.h>

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types */

#define YK_IS_REAL_(T) ((T)0.5 > (T)0)
#define YK_IS_SIGNED_(T) ((T)-1 < (T)1)
#define YK_WIDTH_(T) ((sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4))
#define YK_TYPE_OF_NUMBER_(T) \
    (yk_type)((YK_IS_REAL_(T) ? YK_F32 - 2 : YK_IS_SIGNED_(T) ? YK_I8 + 0 : YK_U8 + 0) + YK_WIDTH_(T))
#define YK_TYPE_OF_(T) YK_TYPE_OF_NUMBER_(YK_NUMBER_(T))
#define YK_TOP_INTEGER_(T) (UINT64_MAX >> (64 - 8 * sizeof(T) + YK_IS_SIGNED_(T)))
#define YK_HIGHEST_(T) (YK_IS_REAL_(T) ? (T)yk_infinity_() : (T)YK_TOP_INTEGER_(T))
#define YK_LOWEST_(T) (YK_IS_REAL_(T) ? (T)-yk_infinity_() : (T)~YK_TOP_INTEGER_(T))

YK_INLINE_ double yk_infinity_(void) { return __builtin_inf(); }

/* YK_NUMBER_ is T, or int in place of a type that is not allowed, so that one error follows and
 * not hundreds. YK_WIDE_ is what a long sum of T is kept in. */
#ifdef __cplusplus
extern "C++" {
template <class yk_T> using yk_is_allowed_ = std::integral_constant<bool,
    (std::is_floating_point<yk_T>::value ? sizeof(yk_T) >= 4
                                      : std::is_integral<yk_T>::value || std::is_enum<yk_T>::value) &&
    sizeof(yk_T) <= 8 && !std::is_same<yk_T, bool>::value>;
template <class yk_T> using yk_number_ = std::conditional_t<yk_is_allowed_<yk_T>::value, yk_T, int>;
template <class yk_T> using yk_wide_ = std::conditional_t<std::is_same<yk_T, float>::value, double, yk_T>;
}
#define YK_STATIC_ASSERT_ static_assert
#define YK_IS_ALLOWED_(T) yk_is_allowed_<T>::value
#define YK_NUMBER_(T) yk_number_<T>
#define YK_WIDE_(T) yk_wide_<T>
#define YK_IS_CPP_ true
#else
#define YK_STATIC_ASSERT_ _Static_assert
#define YK_IS_ALLOWED_(T) \
    _Generic(*(T *)0, char: 1, signed char: 1, unsigned char: 1, short: 1, unsigned short: 1, int: 1, \
             unsigned: 1, long: 1, unsigned long: 1, long long: 1, unsigned long long: 1, float: 1, \
             double: 1, default: 0)
#define YK_NUMBER_(T) __typeof__(__builtin_choose_expr(YK_IS_ALLOWED_(T), *(T *)0, 0))
#define YK_WIDE_(T) __typeof__(_Generic(*(T *)0, float: 0.0, default: *(T *)0))
#define YK_IS_CPP_ false
#endif

/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
