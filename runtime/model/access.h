/* An access maps a range of iterations to boxes of one array. */
#ifndef YOKE_MODEL_ACCESS_H
#define YOKE_MODEL_ACCESS_H

#include "model/array.h"
#include "model/range.h"

#include <yoke/args.h>

YK_BEGIN_DECLS

typedef struct yk_access {
    unsigned flags;
    /* The access gives boxes in `array`, which is the part of `whole` that starts at `origin`.
     * `array` and `whole` differ only for a rank's block. */
    yk_array_info array, whole;
    int64_t origin[YK_MAX_AXES];
    /* Either `function`, which may be called only during the submission, or the axes. */
    yk_access_function function;
    void *context;
    yk_axis axis[YK_MAX_AXES];
} yk_access;

static inline bool yk_arg_is_access(const yk_arg *arg)
{
    return arg->kind <= YK_ARG_CUSTOM || arg->kind == YK_ARG_INDEXED;
}

/* Makes an access from any access argument. For CSR rows, the caller then sets `function` and
 * `context`. */
yk_status yk_access_make(const yk_arg *arg, const yk_array_info *array, int loop_rank,
                         yk_access *access);

/* What `range` writes or reduces into: the box without the halo. */
yk_box yk_access_written(const yk_access *access, const yk_range *range);
/* The least box around what `range` reads. The box may pass periodic ends. */
yk_box yk_access_hull(const yk_access *access, const yk_range *range);

/* Exactly what a range reads: the hull, or the middle and its faces when corners are not read. */
typedef struct yk_reads {
    int count;
    yk_box boxes[1 + 2 * YK_MAX_AXES];
} yk_reads;
yk_reads yk_access_reads(const yk_access *access, const yk_range *range);

/* Shrinks a box of `range`'s iteration numbers to the iterations that read past no periodic end. */
void yk_access_keep_interior(const yk_access *access, const yk_range *range, yk_box *numbers);

/* Adds its flags and axes to a hash. */
uint64_t yk_access_hash(uint64_t hash, const yk_access *access);

bool yk_access_has_halo(const yk_access *access);
yk_access yk_access_without_halo(const yk_access *access);
/* Whether the iterations touch every element of the written box, with no gap between them. */
bool yk_access_is_dense(const yk_access *access, const yk_range *range);

/* A loop axis along which two iterations' written boxes can overlap, or -1. Not for functions. */
int yk_access_clashing_axis(const yk_access *access, const yk_range *range);
/* Makes one access whose written box covers all that `a` and `b` touch. Not for functions. */
void yk_access_union(const yk_access *a, const yk_access *b, yk_access *both);

YK_END_DECLS

#endif
