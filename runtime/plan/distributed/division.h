/* Which iterations of a loop each rank runs.
 *
 * An iteration goes to the owner of the first operand that it writes, or else of the first that it
 * reads; that operand is the anchor. An access through an index is never one. Where one iteration's
 * access spans several ranks' blocks along an axis, those ranks divide another axis of the loop
 * instead, and fetching the boxes that they lack amounts to a transpose. */
#ifndef YOKE_PLAN_DISTRIBUTED_DIVISION_H
#define YOKE_PLAN_DISTRIBUTED_DIVISION_H

#include "plan/distributed/distributed_array.h"
#include "plan/loop.h"

YK_BEGIN_DECLS

typedef enum yk_cut_kind {
    YK_UNCUT,
    YK_BY_OWNER, /* along `loop_axis`, where the owner of the anchor's indices changes */
    YK_TO_ONE,   /* only `place` runs anything */
    YK_EVENLY    /* along `loop_axis` */
} yk_cut_kind;

/* What the ranks along one axis of the anchor's grid do. */
typedef struct yk_cut {
    yk_cut_kind kind;
    int loop_axis;
    int64_t place;
} yk_cut;

typedef struct yk_division {
    const yk_loop *loop;
    int rank_count;
    int runner;               /* the rank that runs a task; else -1 */
    const yk_operand *anchor; /* NULL if the only cut is `cuts[0]`, an even one over all ranks */
    yk_cut cuts[YK_MAX_AXES];
} yk_division;

/* The loop's operands are distributed arrays, and must outlive the result. */
yk_division yk_divide(const yk_loop *loop, int rank_count);
/* Equal only if every rank has the same iterations. */
uint64_t yk_division_hash(const yk_division *division);
/* The iteration numbers that `rank` runs; perhaps none. */
yk_box yk_division_part(const yk_division *division, int rank);

YK_END_DECLS

#endif
