/* What one generated C function runs: a loop, or several that are fused, with the numbers that it
 * takes as constants. */
#ifndef YOKE_CODEGEN_C_LOOPS_H
#define YOKE_CODEGEN_C_LOOPS_H

#include "codegen/c_body.h"

enum {
    YK_C_MOST_LOOPS = 8,
    YK_C_MOST_OPERANDS = 64,
    YK_C_MOST_PLANES = 32,
    YK_C_EDGE = 2 /* indices at each end of a range, which a body may treat apart */
};

/* In place of a number that is read from the launch. */
#define YK_C_VARIES INT64_MIN

typedef struct yk_c_operand {
    const yk_param *param;
    const char *struct_name; /* of its type, in the kernel's text; or NULL */
    int loop, position;      /* the parameter's, in that loop's kernel */
    int rank;                /* how many indices the body gives it; 0 if it has no element there */
    int owner; /* the first operand on the same array, whose pointer and strides it uses */
    int64_t stride[YK_MAX_AXES - 1]; /* of each axis but the last, which has 1 */
    int64_t value;                   /* of an integer value, as unsigned bits */
    int64_t planes;                  /* its box runs from 0 to this along the first axis */
} yk_c_operand;

/* The operands are numbered through all the loops. */
typedef struct yk_c_loops {
    int count, rank, operand_count;
    const yk_kernel_info *kernels[YK_C_MOST_LOOPS];
    const yk_c_body *bodies[YK_C_MOST_LOOPS];
    uint64_t dead[YK_C_MOST_LOOPS];
    int64_t step[YK_MAX_LOOP_AXES];
    int64_t row_length;              /* the iterations along the last axis */
    bool has_thin_rows;              /* of a few iterations, even if their length varies */
    yk_span whole[YK_MAX_LOOP_AXES]; /* the loop's range, if a body tests its indices; or empty */
    /* As in yk_c_body, with a bit for each owner. */
    uint64_t read, written, off_centre, across_rows, repeated;
    uint64_t stored; /* written, and its values may be needed afterwards */
    yk_c_operand operands[YK_C_MOST_OPERANDS];
} yk_c_loops;

/* Appends a loop, all of whose numbers vary. `owners` has one for each parameter, and `dead` has a
 * bit for each whose values nothing reads after the loops. There must be room. */
void yk_c_loops_add(yk_c_loops *loops, const yk_kernel_info *kernel, const yk_c_body *body,
                    const int *owners, uint64_t dead);

/* The owners that are kept in a variable, and never stored. */
static inline uint64_t yk_c_temporaries(const yk_c_loops *loops)
{
    return loops->written & ~loops->stored & ~loops->off_centre;
}

/* Whether it is an output of which an iteration has one element in each of several planes. */
bool yk_c_has_planes(const yk_c_loops *loops, const yk_c_operand *operand);

/* The owners that can be written past the cache. */
uint64_t yk_c_streamable(const yk_c_loops *loops);

/* How many loop nests there are that vectorise across the iterations of a body with a loop. */
int yk_c_jam_count(const yk_c_loops *loops);

/* Whether a body may treat the edges of the range apart. */
bool yk_c_tests_indices(const yk_c_loops *loops);

/* The indices along an axis that are not near the range's ends; empty if that is not known. */
static inline yk_span yk_c_interior(const yk_c_loops *loops, int axis)
{
    return (yk_span){loops->whole[axis].begin + YK_C_EDGE, loops->whole[axis].end - YK_C_EDGE};
}

/* Whether any operand is of a kind. */
bool yk_c_has(const yk_c_loops *loops, yk_param_kind kind);

/* Whether running an iteration twice is the same as running it once. */
bool yk_c_is_idempotent(const yk_c_loops *loops);

/* Whether a compiler that is told that iterations are independent keeps each one's meaning.
 * `traits` are the yk_launch_trait bits that this compiler needs of the bodies. */
bool yk_c_may_assert_independence(const yk_c_loops *loops, unsigned traits);

/* Whether gcc's vectoriser may fuse a multiplication into an alternating addition and subtraction,
 * which version 12 does in spite of -ffp-contract=off. */
bool yk_c_tempts_contraction(const yk_c_loops *loops);

static inline bool yk_c_is_cpp(const yk_c_loops *loops)
{
    return loops->kernels[0]->source.overloaded_math;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is a declarator */
#define YK_EACH_C_OPERAND(each, loops)                 \
    for (const yk_c_operand *each = (loops)->operands; \
         each < (loops)->operands + (loops)->operand_count; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline int yk_c_number(const yk_c_loops *loops, const yk_c_operand *operand)
{
    return (int)(operand - loops->operands);
}

static inline const char *yk_c_type_of(const yk_c_operand *operand)
{
    return operand->struct_name ? operand->struct_name : yk_type_name(operand->param->type);
}

/* Whether it has a pointer to elements that no earlier operand has. */
static inline bool yk_c_owns_elements(const yk_c_loops *loops, const yk_c_operand *operand)
{
    return operand->owner == yk_c_number(loops, operand) &&
           operand->param->kind != YK_PARAM_VALUE && operand->param->kind != YK_PARAM_REDUCTION;
}

#endif
