/* Bodies with loops inside. Every array is SIDE by SIDE, every value is DEPTH, and scratch has SIDE
 * elements. Inputs are small whole numbers, except those of type double. */
#ifndef YOKE_TESTS_JAM_BODIES_H
#define YOKE_TESTS_JAM_BODIES_H

#include <yoke.h>

enum {
    SIDE = 170,
    DEPTH = 19
};

typedef struct body {
    const yk_kernel *kernel; /* NULL after the last */
    int jams;                /* how many loop nests it should get; -1 for any */
} body;

extern const body bodies[];

#endif
