/* Writes a kernel's body as a device program.
 *
 * Each of the program's kernels takes a table of 64-bit words, then buffers. The table has the
 * shape of the work-groups too, so one program serves every shape.
 *
 * The body's kernel takes a buffer for each parameter. Its grid has an axis for each of the loop's,
 * so no index takes a division. A work-group is a box of iterations, in which neighbouring
 * work-items touch neighbouring elements. A group of one work-item runs a plain loop along a row
 * instead, which a CPU's compiler vectorises.
 *
 * If the body reduces, a finishing kernel merges the groups' results. That kernel takes the
 * workspace, and then a buffer for each reduction's result. */
#ifndef YOKE_CODEGEN_SOURCE_H
#define YOKE_CODEGEN_SOURCE_H

#include "codegen/prelude.h"
#include "model/kernel.h"

#define YK_ENTRY_NAME "yk_main"
#define YK_FINISH_NAME "yk_finish"

/* Of the parameters that are arrays; otherwise 0. The last axis has none. */
typedef struct yk_array_strides {
    int64_t of[YK_MAX_PARAMS][YK_MAX_AXES - 1];
} yk_array_strides;

/* What a program is written for. */
typedef struct yk_device_recipe {
    unsigned variant;  /* the loop's */
    int largest_group; /* in work-items */
    bool has_atomics;
    bool is_narrow; /* indices and positions are computed in 32 bits */
    int coarsening; /* iterations that a work-item takes at a time */
    /* NULL if they are in the table. Otherwise the range has no step but on its fastest axis. */
    const yk_array_strides *strides;
} yk_device_recipe;

/* Work-item n of a group is at (n >> shift) % extent along the axis. */
typedef struct yk_grid_axis {
    int64_t count, extent, shift;
} yk_grid_axis;

/* The body's table starts with this. Then come each parameter's words:
 *
 *   an array            its layout: the offset, and the strides that the body uses
 *   a value             its bits if its buffer is NULL, and otherwise its position there,
 *                       in as many words as the bits take
 *   scratch             start, elements
 *   a reduction         start, elements, the identity's bits
 *   an array reduction  the same, then its layout
 *
 * Copies of `elements` elements each lie in the workspace, from element `start` on; those of a
 * float array sum are wider than `start` counts (model/float_sum.h). Each work-item has a copy of
 * scratch, and each group one of a reduction. An atomic parameter with no elements has its array as
 * its buffer, and updates that. */
typedef struct yk_body_table {
    yk_grid_axis axis[YK_MAX_LOOP_AXES]; /* the fastest first */
    int64_t begin[YK_MAX_LOOP_AXES], step[YK_MAX_LOOP_AXES];
    int64_t terms; /* that each reduction gets; those beyond the groups are the identity */
    /* The copies of an array reduction that all groups update atomically: a power of two. If it is
     * 0, each work-item has a copy, and the first copies end with the groups' results. */
    int64_t shared_copies;
    int64_t local_copies; /* that a group updates first, in local memory: 0 or a power of two */
} yk_body_table;

/* The finishing kernel's table starts with this. */
typedef struct yk_finish_table {
    int64_t terms, array_terms; /* how many partial results each element has */
    int64_t in_order; /* if zero, each scalar has one element, and a whole group merges its terms */
    int64_t of_groups; /* the terms are the body's copies, and not results */
    int64_t clears;    /* it only sets the array reductions' terms to the identity */
} yk_finish_table;

/* Then comes one of these for each reduction, and the identity's bits after it. A scalar's ends
 * before `length`. */
typedef struct yk_finish_entry {
    int64_t from; /* in bytes; term t of element e is the element t * elements + e from there */
    int64_t elements, to, accumulates;
    int64_t length[YK_MAX_AXES - 1]; /* of the result's axes, from the fastest */
    int64_t stride[YK_MAX_AXES - 1]; /* from the second fastest */
} yk_finish_entry;

#define YK_WORDS(bytes) ((int)((bytes) / sizeof(int64_t)))

enum {
    YK_MOST_TABLE_WORDS =
        YK_WORDS(sizeof(yk_body_table) + YK_MAX_PARAMS * sizeof(yk_finish_entry)) +
        YK_MOST_VALUE_WORDS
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
                                                      : sizeof(yk_finish_entry)) +
           yk_type_words(param->type);
}

/* Of the body's kernel or the finishing one: the words of its table, and its buffers. */
typedef struct yk_argument_counts {
    int words, buffers;
} yk_argument_counts;

yk_argument_counts yk_argument_counts_of(const yk_kernel_info *kernel, bool finishing);

/* A table that does not fit among the arguments is passed in a buffer. One more argument may be
 * local memory. */
static inline bool yk_table_fits(const yk_language *language, int words, int buffers)
{
    return words + buffers < YK_WORDS(language->most_argument_bytes);
}

static inline bool yk_kernel_has(const yk_kernel *kernel, yk_param_kind kind)
{
    for (int index = 0; index < kernel->param_count; index++)
        if (kernel->params[index].kind == kind)
            return true;
    return false;
}

static inline bool yk_kernel_uses_workspace(const yk_kernel *kernel)
{
    return yk_kernel_reduces(kernel) || yk_kernel_has(kernel, YK_PARAM_SCRATCH);
}

/* Whether the groups stride over the range. Otherwise the grid must cover it. */
static inline bool yk_groups_stride(const yk_kernel *kernel, bool is_narrow)
{
    return !is_narrow || yk_kernel_uses_workspace(kernel);
}

/* A work-item takes neighbouring rows, and so loads once what a stencil's rows share. */
static inline int yk_coarsened_axis(int rank)
{
    return rank > 1 ? 1 : 0;
}

/* The caller frees `*program`. */
yk_status yk_source_generate(const yk_language *language, const yk_kernel_info *kernel,
                             const yk_device_recipe *recipe, char **program);

/* The kernel that copies a box takes this table, the source and the target. */
typedef struct yk_copier_table {
    yk_grid_axis axis[YK_MAX_AXES]; /* the fastest first; each work-item runs along the last */
    int64_t from_pitch[YK_MAX_AXES], to_pitch[YK_MAX_AXES], from, to, element_size; /* in bytes */
    int64_t unit; /* an element is copied in parts of 1, 2, 4 or 8 bytes */
    /* To fill a box's periodic ghosts instead: along each axis the ghosts below the sources, the
     * sources, and the elements that are ghosts along that axis and no slower one. */
    int64_t low[YK_MAX_AXES], period[YK_MAX_AXES], ghosts[YK_MAX_AXES], all_ghosts;
} yk_copier_table;

yk_status yk_source_of_copier(const yk_language *language, int group_size, char **program);

/* The kernel that gathers or scatters listed rows takes this table, the array's buffer, and a
 * buffer with the packed rows and their list. It moves `count` units of up to 8 bytes. A row has
 * `per_row` of them, in planes of `height` lines of `width`. */
typedef struct yk_row_table {
    int64_t count, unit, per_row, width, height, rows, scatters;
    int64_t start, row_pitch, plane_pitch, pitch, list; /* in bytes */
} yk_row_table;

yk_status yk_source_of_row_copier(const yk_language *language, int group_size, char **program);

#endif
