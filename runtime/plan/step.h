/* Steps, the planner's output: what to run or copy, and after what. */
#ifndef YOKE_PLAN_STEP_H
#define YOKE_PLAN_STEP_H

#include "model/machine.h"
#include "model/range.h"

YK_BEGIN_DECLS

typedef struct yk_loop yk_loop;
typedef struct yk_piece yk_piece;
typedef struct yk_step yk_step;

typedef enum yk_step_kind {
    YK_STEP_ALLOCATE, /* gives a device's piece its memory */
    YK_STEP_COPY,
    YK_STEP_FLUSH, /* brings a roaming piece home */
    YK_STEP_RUN,
    YK_STEP_COMBINE, /* merges a loop's partial results into their targets */
    YK_STEP_JOIN,    /* does nothing; the caller waits for it */
    YK_STEP_FREE     /* owns a piece, which goes when this step retires */
} yk_step_kind;

enum {
    YK_ANY_WORKER = -1
};

/* The "memory" of what is placed late and may go to an accelerator; see roaming.h. */
enum {
    YK_ROAMING = -1
};

/* Who places a kind of late work, and among which workers. */
typedef struct yk_placing {
    yk_task_kind kind;
    const yk_task_policy *policy;
    uint64_t workers[YK_MAX_WORKERS / 64];
    void *codelet; /* the engine's */
} yk_placing;

/* A chunk, with the device and the memory that it runs in. */
typedef struct yk_assignment {
    yk_chunk chunk;
    int device, memory;
    yk_placing *placing; /* if the device is YK_PLACED_LATE */
} yk_assignment;

typedef YK_VECTOR(yk_assignment) yk_assignments;

/* A box in some memory. The view is complete for the host. On a device, its data is the piece's
 * buffer, which is known only while the step runs. */
typedef struct yk_place {
    yk_piece *piece; /* NULL on the host */
    yk_view view;
    yk_mode mode; /* of a roaming piece, whose view is its home on the host */
} yk_place;

typedef struct yk_copy {
    yk_place from, to;
    int64_t element_size;
    double recurring; /* the part that would move again under the same split */
} yk_copy;

typedef struct yk_run {
    const yk_loop *loop;
    yk_chunk chunk; /* as the scheduler gave it */
    yk_range range;
    int memory;
    /* For late work, whose step gets its worker and memory from the engine when it runs. */
    yk_placing *placing;
    yk_place *places; /* one per operand */
} yk_run;

/* The engine fills this in. */
typedef struct yk_outcome {
    bool done;         /* neither failed nor cancelled */
    double start, end; /* seconds */
    uint64_t bytes_moved;
} yk_outcome;

struct yk_step {
    uint64_t number; /* in order of planning */
    yk_step_kind kind;
    int worker;
    YK_VECTOR(yk_step *) after; /* valid until any step is retired */
    union {
        yk_piece *piece;
        yk_copy copy;
        yk_run run; /* a combine step uses `loop` and `places` */
    };
    yk_outcome outcome;
    void *task; /* the engine's */
};

static inline double yk_step_seconds(const yk_step *step)
{
    return step->outcome.end - step->outcome.start;
}

typedef struct yk_planner {
    const yk_machine *machine;
    uint64_t planned; /* the next step's number */
    uint64_t retired; /* steps with lower numbers have finished and are gone */
    bool broken;      /* planning ran out of memory halfway, so the maps cannot be trusted */
    yk_piece *labels; /* orders the users of yk_depend, by address; made when first needed */
} yk_planner;

/* Passes on the status of a call that changes the maps, and notes a failure. */
static inline yk_status yk_planner_guard(yk_planner *planner, yk_status status)
{
    planner->broken |= status != YK_OK;
    return status;
}

/* The steps of one planning call, in an order that respects their dependencies. */
typedef struct yk_batch {
    yk_planner *planner;
    YK_VECTOR(yk_step *) steps;
} yk_batch;

/* Appends a step, which the batch owns. */
yk_status yk_batch_add(yk_batch *batch, yk_step_kind kind, int worker, yk_step **step);
/* Hands a piece to a step of its own. Steps retire in order, so that outlasts the piece's users. */
yk_status yk_batch_free_piece(yk_batch *batch, yk_piece *piece);
/* Frees the steps. Batches retire in the order of planning, once they have finished. */
void yk_batch_retire(yk_batch *batch);

/* Orders `step` after the step with that number, unless it is retired. */
yk_status yk_step_follow(const yk_planner *planner, yk_step *step, yk_step *earlier,
                         uint64_t number);

YK_END_DECLS

#endif
