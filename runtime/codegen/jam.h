/* Unroll-and-jam: runs a block of a loop's iterations together, so that a body with a loop inside
 * is vectorised across its iterations. Each iteration keeps the order of its operations.
 *
 * The body's own loops and branches stay outside. The statements between them go in loops of a
 * constant length over the block's lanes, which compilers vectorise and keep in registers. */
#ifndef YOKE_CODEGEN_JAM_H
#define YOKE_CODEGEN_JAM_H

#include "model/kernel.h"

/* A block has lanes along the last index. */
typedef struct yk_jam {
    bool has_rows; /* several, along the index before */
    bool packs;    /* the inputs that its loops read are first copied into dense panels */
} yk_jam;

enum {
    YK_MOST_JAMS = 3
};

/* Gives those that are worth timing, the likeliest first. There are none if the body has nothing to
 * gain, if it has anything that is not sure to keep its meaning, or without memory. */
int yk_jam_find(const yk_kernel_info *kernel, yk_jam jams[YK_MOST_JAMS]);

struct yk_c_writer;

/* The loop nest for one loop with no aliased box, by its recipe's jam. Errors: MEMORY. */
yk_status yk_jam_write_nest(const struct yk_c_writer *to);

#endif
