/* Bodies in C. Each has one index i, an array x of doubles that it reads at i, and an array y of
 * doubles whose row i it may write. Each list ends with a null kernel. */
#ifndef YOKE_TESTS_LANGUAGE_BODIES_H
#define YOKE_TESTS_LANGUAGE_BODIES_H

#include <yoke.h>

YK_BEGIN_DECLS

enum {
    TEST_ROW_LENGTH = 80
};

#define TEST_PARAMS ((in, double, x), (inout, double, y))
/* Appends to the row, in a body that has declared `int n = 0`. */
#define PUT(value) YK_AT(y, i, n++) = (double)(value);

typedef struct test_body {
    const yk_kernel *kernel;
    double tolerance; /* relative */
} test_body;

/* The second are compiled with -Os, which changes <math.h>'s macros. */
extern const test_body test_math_bodies[], test_small_math_bodies[], test_c_bodies[];

/* A body that a device refuses, and what it is to be told. */
typedef struct test_mistake {
    const yk_kernel *kernel;
    const char *line;  /* part of the faulty line, and of no line before it in the file */
    const char *place; /* the body or a block */
    const char *cure;
    bool opencl_only;
} test_mistake;

extern const test_mistake test_mistakes[];
extern const char test_mistakes_file[];

/* These have one float array, and say whether they compute in double. */
typedef struct test_precision {
    const yk_kernel *kernel;
    bool needs_doubles;
} test_precision;

extern const test_precision test_precisions[];

YK_END_DECLS

#endif
