/* The functions of C99's <math.h>, section 7.12, and how a device computes each. */
#ifndef YOKE_MODEL_MATH_FUNCTIONS_H
#define YOKE_MODEL_MATH_FUNCTIONS_H

#include <yoke/types.h>

/* Those of <complex.h> that a device has. */
#define YK_DOUBLE_COMPLEX_FUNCTIONS "creal cimag conj cabs carg cexp clog csqrt cpow csin ccos"
#define YK_FLOAT_COMPLEX_FUNCTIONS \
    "crealf cimagf conjf cabsf cargf cexpf clogf csqrtf cpowf csinf ccosf"
#define YK_COMPLEX_FUNCTIONS YK_DOUBLE_COMPLEX_FUNCTIONS " " YK_FLOAT_COMPLEX_FUNCTIONS

typedef struct yk_math_function {
    const char *names; /* of the versions for double, with blanks between them */
    const char *parameters;
    int real_count; /* the first so many arguments choose among C++'s overloads */
    /* In terms of the functions that OpenCL and CUDA both overload. $N is the name, and $x, $y and
     * $z are the arguments, converted to the function's real type. */
    const char *expression;
} yk_math_function;

/* NULL if there is none of that name. `suffix` becomes 'f', 'l' or 0. */
const yk_math_function *yk_math_function_find(const char *name, size_t length, char *suffix);

/* Whether `list`, which has blanks between its words, has that word. */
bool yk_list_has(const char *list, const char *word, size_t length);

#endif
