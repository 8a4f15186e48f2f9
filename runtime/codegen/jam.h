/* Unroll-and-jam: runs a block of a loop's iterations together, so that a body with a loop inside
 * is vectorised across its iterations. Each iteration keeps the order of its operations.
 *
 * The body's own loops and branches stay outside. The statements between them go in loops of a
 * constant length over the block's lanes, which compilers vectorise and keep in registers. */
#ifndef YOKE_CODEGEN_JAM_H
#define YOKE_CODEGEN_JAM_H

#include "model/kernel.h"

#include <stdio.h>

YK_BEGIN_DECLS

typedef struct yk_jam_shape {
    int rows, lanes; /* of a block: along the last index but one, and along the last */
    bool packs;      /* it first copies the inputs that its loops read into dense panels */
} yk_jam_shape;

enum {
    YK_MOST_JAM_SHAPES = 3
};

/* Gives the shapes that are worth timing, the likeliest first. There are none if the body has
 * nothing to gain, if it has anything that is not sure to keep its meaning, or without memory. */
int yk_jam_shapes(const yk_kernel_info *kernel, int vector_bytes,
                  yk_jam_shape shapes[YK_MOST_JAM_SHAPES]);

/* Writes a statement that runs a launch with no aliased box. It needs these names:
 *
 *   those in the body's text
 *   yk_outer, yk_middle, yk_inner   each axis's `begin`, `step` and `count`
 *   yk_views                        the launch's views
 *   X_yk_identity                   of a scalar reduction X,
 *   X_yk_total, X_yk_add            and the variable that gets its result, and how
 *   YK_DECLINE                      a statement that leaves the whole launch to other code
 *
 * Errors: MEMORY. */
yk_status yk_jam_write(FILE *out, const yk_kernel_info *kernel, yk_jam_shape shape);

YK_END_DECLS

#endif
