/* <math.h> in the order of C99's section 7.12, and the constants of the other headers. */
#include "bodies.h"

#include <float.h>
#include <limits.h>

/* clang-format off */
/* NOLINTBEGIN: every conversion here is meant */

#define FUNCTIONS(T, f) \
    const T a = (T)YK_AT(x, i), b = (T)(i + 2) / 3, unit = a / 16; \
    T whole = 0; \
    int n = 0, exponent = 0, quotient = 0; \
    PUT(acos##f(unit)) PUT(asin##f(unit)) PUT(atan##f(a)) PUT(atan2##f(a, 2)) PUT(cos##f(a)) \
    PUT(sin##f(i)) PUT(tan##f(a)) PUT(acosh##f(b + 1)) PUT(asinh##f(a)) PUT(atanh##f(unit)) \
    PUT(cosh##f(a)) PUT(sinh##f(a)) PUT(tanh##f(a)) PUT(exp##f(a)) PUT(exp2##f(a)) PUT(expm1##f(a)) \
    PUT(frexp##f(a, &exponent)) PUT(exponent) PUT(ilogb##f(a)) PUT(ldexp##f(a, i)) PUT(log##f(b)) \
    PUT(log10##f(b)) PUT(log1p##f(b)) PUT(log2##f(b)) PUT(logb##f(a)) PUT(modf##f(a, &whole)) \
    PUT(whole) PUT(scalbn##f(a, 3)) PUT(scalbln##f(a, (i - 4) * 0x100000001L)) PUT(cbrt##f(a)) \
    PUT(fabs##f(a)) PUT(hypot##f(a, b)) PUT(pow##f(b, a)) PUT((sqrt##f)(b)) PUT(erf##f(a)) \
    PUT(erfc##f(unit)) PUT(lgamma##f(b + 3)) PUT(tgamma##f(b)) PUT(ceil##f(a)) PUT(floor##f(a)) \
    PUT(nearbyint##f(a)) PUT(rint##f(a)) PUT(round##f(a)) PUT(trunc##f(a)) PUT(fmod##f(a, 2)) \
    PUT(remainder##f(a, 2)) PUT(remquo##f(a, 2, &quotient)) PUT(copysign##f(b, a)) PUT(nan##f("")) \
    PUT(nextafter##f(b, 0) - b) PUT(nexttoward##f(b, b + 1e-12) - b) PUT(fdim##f(a, b)) \
    PUT(fmax##f(a, 1)) PUT(fmin##f(a, b)) PUT(fma##f(a, b, 1)) \
    if (fabs##f(a) < 100) { \
        PUT(quotient % 8) PUT(lrint##f(a)) PUT(llrint##f(a * 0x1p40f)) PUT(lround##f(a)) \
        PUT(llround##f(a) / 2) \
    }

#define CLASSES(a, b) \
    PUT(fpclassify(a)) PUT(!isfinite(a)) PUT(isinf(a)) PUT(!isnan(a)) PUT(!isnormal(a)) \
    PUT(!signbit(a)) PUT(isgreater(a, b)) PUT(isgreaterequal(a, b)) PUT(isless(a, b)) \
    PUT(islessequal(a, b)) PUT(islessgreater(a, b)) PUT(isunordered(a, b))

YK_KERNEL(classes, (i), TEST_PARAMS, {
    int n = 0;
    const double a = YK_AT(x, i);
    CLASSES(a, 2.5f) CLASSES((float)a, 2.5f) CLASSES(a * DBL_MIN, 0.0) CLASSES((float)(a * FLT_MIN), a)
})

#ifdef TEST_SMALL
const test_body test_small_math_bodies[] = {{&classes, 0}, {NULL, 0}};
#else
YK_KERNEL(in_double, (i), TEST_PARAMS, { FUNCTIONS(double, ) })
YK_KERNEL(in_float, (i), TEST_PARAMS, { FUNCTIONS(float, f) })

YK_KERNEL(constants, (i), TEST_PARAMS, {
    int n = 0;
    PUT(HUGE_VAL) PUT(-HUGE_VALF) PUT(INFINITY) PUT(NAN) PUT(FP_ILOGB0) PUT(FP_SUBNORMAL) PUT(M_PI)
    PUT(M_SQRT1_2) PUT(math_errhandling) PUT(FLT_ROUNDS) PUT(FLT_MAX) PUT(FLT_EPSILON) PUT(DBL_MAX)
    PUT(DBL_MIN) PUT(DBL_EPSILON) PUT(DBL_TRUE_MIN) PUT(LLONG_MIN) PUT(ULLONG_MAX) PUT(SIZE_MAX)
    PUT(INT64_C(1) << 40) PUT((float_t)0.1) PUT((double_t)0.1) PUT(sqrt((float)i))
    PUT((size_t)-1) PUT((ptrdiff_t)-1) PUT((wchar_t)-1) PUT((uintptr_t)-1) PUT((intmax_t)-1)
    PUT((uint_least16_t)-1) PUT((uint_fast16_t)-1) PUT((int_fast8_t)(i + 120)) PUT(sizeof(long long))
    PUT(sizeof(long unsigned long)) PUT(abs((int)i - 3) - 5) PUT(llabs(-i * 5000000000LL))
    struct pair { char tag; double value; };
    PUT(offsetof(struct pair, value)) PUT(true + (bool)i)
})

const test_body test_math_bodies[] = {
    {&in_double, 1e-13}, {&in_float, 1e-5}, {&classes, 0}, {&constants, 0}, {NULL, 0}};
#endif

/* NOLINTEND */
/* clang-format on */
