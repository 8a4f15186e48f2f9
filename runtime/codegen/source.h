/* Writes a kernel's body as a device program.
 *
 * Each of the program's kernels takes a table of 64-bit words, then buffers. All that changes
 * between launches is in those arguments, so a program is built once for each work-group size.
 *
 * The body's kernel takes a buffer for each parameter. The range is cut into tiles, and the groups
 * stride over the tiles. A group has `width` work-items side by side along a row, and as many rows
 * as its size then allows. With a group size of one, a work-item thus runs a plain loop along a
 * row, which a CPU's compiler vectorises; with more, neighbours touch neighbouring elements.
 *
 * If the body reduces, a finishing kernel merges the groups' results. That kernel takes the
 * workspace, and then a buffer for each reduction's result. */
#ifndef YOKE_CODEGEN_SOURCE_H
#define YOKE_CODEGEN_SOURCE_H

#include "codegen/prelude.h"
#include "model/kernel.h"

#define YK_ENTRY_NAME "yk_main"
#define YK_FINISH_NAME "yk_finish"

/* The body's table starts with this. Then come each parameter's words:
 *
 *   an array            its layout: the offset, and the strides that the body uses
 *   a value             its bits if its buffer is NULL, and otherwise its position there
 *   scratch             start, elements
 *   a reduction         start, elements, the identity's bits
 *   an array reduction  the same, then its layout
 *
 * Each work-item has `elements` private elements of the workspace, from element `start` on; those
 * of a float array sum are wider than `start` counts (model/float_sum.h). When
 * the launch ends, the first work-item of each group holds the group's result, and those work-items
 * come first. */
typedef struct yk_tiles_table {
    struct {
        int64_t begin, step, count;
    } axis[YK_MAX_LOOP_AXES]; /* a shorter loop has the last ones */
    int64_t rows, width, tile_length, tiles_per_row, tiles;
} yk_tiles_table;

/* The finishing kernel's table starts with this. */
typedef struct yk_finish_table {
    int64_t terms;    /* how many partial results each element has */
    int64_t in_order; /* if zero, each scalar has one element, and a whole group merges its terms */
    int64_t of_groups; /* the terms are work-items' private elements, and not results */
} yk_finish_table;

/* Then comes one of these for each reduction. A scalar's ends before `length`. */
typedef struct yk_finish_entry {
    int64_t from; /* in bytes; term t of element e is the element t * elements + e from there */
    int64_t elements, to, identity, accumulates;
    int64_t length[YK_MAX_AXES - 1]; /* of the result's axes, from the fastest */
    int64_t stride[YK_MAX_AXES - 1]; /* from the second fastest */
} yk_finish_entry;

#define YK_WORDS(bytes) ((int)((bytes) / sizeof(int64_t)))

enum {
    YK_MOST_TABLE_WORDS = YK_WORDS(sizeof(yk_tiles_table) + YK_MAX_PARAMS * sizeof(yk_finish_entry))
};

/* As many as the most indices that the body gives the parameter. */
static inline int yk_layout_words(const yk_kernel_info *kernel, int param)
{
    int words = 0;
    while (kernel->index_counts[param] >> (words + 1))
        words++;
    return words;
}

/* How many words a parameter has in each of the two tables. */
int yk_body_words(const yk_kernel_info *kernel, int param);

static inline int yk_finish_words(const yk_param *param)
{
    return YK_WORDS(param->kind == YK_PARAM_REDUCTION ? offsetof(yk_finish_entry, length)
                                                      : sizeof(yk_finish_entry));
}

/* A table that does not fit among the arguments is passed in a buffer. */
static inline bool yk_table_fits(const yk_language *language, int words, int buffers)
{
    return words + buffers <= YK_WORDS(language->most_argument_bytes);
}

/* The caller frees `*program`. */
yk_status yk_source_generate(const yk_language *language, const yk_kernel_info *kernel,
                             unsigned variant, int group_size, char **program);

#endif
