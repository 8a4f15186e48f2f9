/* What Yoke learns of a kernel from the text of its body. */
#ifndef YOKE_ANALYSIS_ANALYSIS_H
#define YOKE_ANALYSIS_ANALYSIS_H

#include "analysis/interpreter.h"
#include "analysis/outside.h"
#include "analysis/traits.h"
#include "plan/loop.h"

/* The last proof of what an iteration writes. */
typedef struct yk_write_proof {
    yk_write_pool pool; /* has no items before the first proof */
    const yk_write_set *written;
    uint64_t read_first;  /* a bit for each `out` whose old values the body may read */
    uint64_t assumptions; /* a bit for each parameter whose value it rests on */
    uint64_t numbers;     /* their hash */
} yk_write_proof;

/* How often one combination of accesses has come; see check/sampling.h. */
typedef struct yk_combination {
    uint64_t hash, latest, count;
    int64_t steps; /* that the interpreter has spent on it */
} yk_combination;

struct yk_analysis {
    yk_syntax syntax;
    yk_outside outside;
    yk_body_traits traits;
    uint64_t integers;   /* a bit for each `value` parameter of an integer type */
    yk_abstract *values; /* for the interpreter */
    yk_write_proof proof;
    int proof_attempts;
    YK_VECTOR(yk_combination) combinations;
};

/* Sets the kernel's `analysis` and `index_counts`, if it has a body. Errors: ARGUMENT for a mistake
 * in it; MEMORY. */
yk_status yk_analysis_create(yk_kernel_info *kernel);
/* Accepts NULL. */
void yk_analysis_destroy(yk_analysis *analysis);

/* An interpreter for the loop's body, with the numbers of the parameters in `known`. */
yk_interpreter yk_interpreter_for(const yk_loop *loop, uint64_t known);

/* Of the numbers that the loop gives for `params`, a bit for each. */
uint64_t yk_hash_numbers(const yk_loop *loop, uint64_t params);

/* Has the old values of each `out` fetched, unless the loop is sure to replace them all unread.
 * Unless they would travel, the proof rests on none of the loop's numbers, and so is made once. */
yk_status yk_keep_unwritten_values(yk_loop *loop, bool would_travel);

#endif
