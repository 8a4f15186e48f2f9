/* One submission: a kernel, a range, and an operand for each parameter. A task is a loop of one
 * chunk. */
#ifndef YOKE_PLAN_LOOP_H
#define YOKE_PLAN_LOOP_H

#include "model/access.h"
#include "model/kernel.h"
#include "model/type.h"
#include "plan/array.h"
#include "plan/validate/options.h"

YK_BEGIN_DECLS

/* Why a chunk needs a copy. */
typedef enum yk_cause {
    YK_FOR_ANY_SHARE, /* a halo, or an array that every chunk reads */
    YK_FOR_OWN_SLICES,
    YK_FROM_SUPPLIER /* its own slices, which a yk_supplier wrote in another memory */
} yk_cause;

typedef struct yk_operand {
    const yk_param *param;
    /* NULL for a number or scratch. It may be freed while a run whose box of it is empty goes on.
     */
    yk_array *array;
    yk_array *handle; /* the program's, of which `array` may be a rank's block */
    yk_value *value; /* of a `value` parameter; after the operands, unless a cached plan keeps it */
    bool reads;      /* also an `out` with gaps, whose old values must be kept */
    yk_cause cause;  /* of copies of what a chunk's own slices read */
    yk_access access;
    yk_array *row_starts; /* for CSR rows */
    bool is_indexed;
    bool is_shared; /* chunks write it, and their boxes may overlap though their elements do not */
    uint64_t indices; /* if it is indexed: a bit for each operand that is one of its index arrays */
    yk_inspection *inspection; /* of those, or NULL; see index/inspection.h */
    int64_t scratch_count;
} yk_operand;

/* A yk_depend. */
typedef struct yk_label {
    int64_t address;
    bool writes;
} yk_label;

/* What the run of a cached plan reads comes first. */
struct yk_loop {
    yk_kernel_info *kernel;
    const uint64_t *values_version; /* in a cached plan: changes when the numbers do; else NULL */
    bool reads_scalar;   /* some value is a Yoke scalar, and is not known until it runs */
    bool writes_scalar;  /* it may write one of those, which it must still see as it was */
    bool reads_in_place; /* some access is yk_in_place */
    bool is_combined;    /* its only run finishes the reductions */
    yk_range range;
    yk_options options;
    unsigned variant;
    int split_axis;     /* once it is being planned */
    bool has_function;  /* some access is one, or will be once its indices are inspected */
    bool shares_writes; /* some operand `is_shared` */
    bool on_blocks;     /* its arrays' indices are not the kernel's; see yk_access */
    yk_box
        interior; /* the iteration numbers that wait for no message; empty if that is of no use */
    bool is_cut_for_policy; /* its scheduler has no `split` */
    YK_VECTOR(yk_label) labels;
    YK_VECTOR(yk_partial) partials;
    int operand_count;
    yk_operand *operands;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `index` is a declarator */
#define YK_EACH_INDEX(index, loop, indexed)                         \
    for (const yk_operand *index = (loop)->operands;                \
         index < (loop)->operands + (loop)->operand_count; index++) \
        if ((indexed)->indices >> (index - (loop)->operands) & 1)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Fits arguments to parameters. */
yk_status yk_loop_create(yk_kernel_info *kernel, const yk_box *range, int arg_count,
                         const yk_arg *args, const yk_options *defaults, yk_loop **loop);
/* Of a loop that has not been planned. */
yk_status yk_loop_copy(const yk_loop *loop, yk_loop **copy);
void yk_loop_destroy(yk_loop *loop);

/* Appends a run or a combine command, with a blank place for each operand. */
yk_status yk_loop_add_command(const yk_loop *loop, yk_batch *batch, yk_command_kind kind,
                              int worker, yk_command **command);

static inline bool yk_operand_is_number(const yk_operand *operand)
{
    return !operand->array && operand->param->kind == YK_PARAM_VALUE;
}

static inline bool yk_run_reads_scalars_in_place(const yk_run *run)
{
    return !run->loop->writes_scalar &&
           yk_kernel_reads_scalars_in_place(run->loop->kernel, run->memory);
}

/* Whether the run updates an atomic parameter's array itself. */
static inline bool yk_run_updates(const yk_run *run, int operand)
{
    return run->update != YK_UPDATES_A_COPY &&
           yk_param_is_atomic(run->loop->operands[operand].param);
}

/* The least box around all that `range` touches through an operand that has an array. */
yk_box yk_operand_hull(const yk_operand *operand, const yk_range *range);
/* The boxes whose values it needs. */
yk_reads yk_operand_reads(const yk_operand *operand, const yk_range *range);

/* A bit for each operand that is on the array. */
uint64_t yk_loop_operands_on(const yk_loop *loop, const yk_array *array);
/* Whether it reads or writes an array that `other` reduces into. */
bool yk_loop_uses_result_of(const yk_loop *loop, const yk_loop *other);

/* For messages: "kernel 'name'", with the task's name if it has one. Use it within one expression.
 */
typedef struct yk_title {
    char text[192];
} yk_title;
yk_title yk_loop_title(const yk_loop *loop);

/* Puts the parameter's and the array's names before this thread's message. */
yk_status yk_operand_blame(const yk_operand *operand, yk_status status);

YK_END_DECLS

#endif
