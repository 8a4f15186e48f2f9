/* Kernels that touch exactly what a table of accesses says, for random programs. */
#ifndef YOKE_TESTS_PROPERTY_KERNELS_H
#define YOKE_TESTS_PROPERTY_KERNELS_H

#include <yoke.h>

YK_BEGIN_DECLS

/* The table has a row per array parameter and axis, with these columns. A fixed or whole axis has a
 * scale of zero. */
enum {
    LOOP_AXIS,
    SCALE,
    LOW,
    HIGH,
    DIVISOR,
    BEFORE,
    AFTER,
    EXTENT,
    PERIODIC,
    CORNERS,
    COLUMNS
};
enum {
    FIRST_INPUT,
    SECOND_INPUT,
    OUTPUT,
    BINS,
    ARRAY_PARAMS
};

/* With a colour of 0 or 1, a loop writes the elements whose indices sum to that parity, and reads
 * the others. */
enum {
    NO_COLOUR = 2
};

typedef struct property_family {
    int loop_rank, array_rank;
    const yk_kernel *overwriting, *updating; /* the output is `out`, or `inout` */
} property_family;

enum {
    PROPERTY_FAMILIES = 5
};
extern const property_family property_families[PROPERTY_FAMILIES];

YK_END_DECLS

#endif
