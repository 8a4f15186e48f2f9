/* All the variants of one kernel, or of fused ones, for one way of sharing arrays.
 *
 * A launch's steps, row length, strides, integer values and outputs' planes are its words, and so
 * is the loop's range if a body tests its indices. A specialisation has some of them as constants,
 * and serves the launches that agree with it on those. Words that keep changing stop being
 * constants, so a set has few specialisations. */
#ifndef YOKE_BACKEND_CPU_VARIANT_SET_H
#define YOKE_BACKEND_CPU_VARIANT_SET_H

#include "backend/cpu/search.h"
#include "base/lock.h"
#include "plan/loop.h"

enum {
    YK_MOST_SPECIALISATIONS = 20
};

/* Where a launch has one of its words. */
typedef struct yk_word_source {
    uint8_t loop, position, operand;
    uint8_t axis; /* of a stride; or the size of a value */
} yk_word_source;

typedef struct yk_variant_set yk_variant_set;

struct yk_variant_set {
    int stride_count, value_count, planes_count;
    int span_count;   /* the axes of the loop's range, or 0 */
    bool has_sharing; /* some operand has another's pointer */
    bool can_jam;
    _Atomic int count;
    yk_specialisation *specialisations[YK_MOST_SPECIALISATIONS];
    yk_word_source sources[YK_C_MOST_OPERANDS * YK_MAX_AXES]; /* in the counts' order */
    yk_lock *lock;                                            /* for all that changes */
    yk_searcher searcher;
    yk_c_loops loops;
    yk_variant_set *next; /* among those that begin with the same kernel */
};

/* `searcher` has its settings. Gives NULL without memory. */
yk_variant_set *yk_variant_set_create(const yk_c_loops *loops, const yk_searcher *searcher);
void yk_variant_set_destroy(yk_variant_set *set);

/* Runs loops that no variant has taken. `is_best` says that none will. */
typedef yk_status (*yk_fallback)(const yk_loop *const *loops, const yk_launch *launches, int count,
                                 bool in_tile, bool is_best);

/* Any thread may call it. */
yk_status yk_variant_set_call(yk_variant_set *set, const yk_loop *const *loops,
                              const yk_launch *launches, bool in_tile, yk_fallback fallback);

/* With no call under way: visits each search. */
void yk_variant_set_visit(yk_variant_set *set,
                          void (*visit)(const yk_search_context *search, void *context),
                          void *context);

#endif
