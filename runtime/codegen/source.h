/* Writes a kernel's body as a device program.
 *
 * The program's one kernel takes a table of 64-bit words, then a buffer for each parameter that is
 * not a value. All that changes between launches is in the table, so a program is built once for
 * each work-group size. The range is cut into tiles, and the groups stride over the tiles. A group
 * has `width` work-items side by side along a row, and as many rows as its size then allows. With a
 * group size of one, a work-item thus runs a plain loop along a row, which a CPU's compiler
 * vectorises; with more, neighbours touch neighbouring elements. */
#ifndef YOKE_CODEGEN_SOURCE_H
#define YOKE_CODEGEN_SOURCE_H

#include "codegen/prelude.h"
#include "model/kernel.h"

#define YK_ENTRY_NAME "yk_main"

typedef struct yk_table_param {
    int64_t offset, stride[3];
    /* Scratch and reductions: each work-item has `elements` of its own, from element `start` on.
     * When the launch ends, the first work-item of each group holds the group's result, and these
     * come first. */
    int64_t start, elements;
    int64_t bits; /* a value, or a reduction's identity */
} yk_table_param;

typedef struct yk_table {
    struct {
        int64_t begin, step, count;
    } axis[YK_MAX_LOOP_AXES]; /* a shorter loop has the last ones */
    int64_t rows, width, tile_length, tiles_per_row, tiles;
    yk_table_param params[YK_MAX_PARAMS];
} yk_table;

/* The caller frees `*text`. */
yk_status yk_source_generate(const yk_language *language, const yk_kernel_info *kernel,
                             unsigned variant, int group_size, char **text);

#endif
