/* Commands, the planner's output: what to run or copy, and after what. */
#ifndef YOKE_PLAN_COMMAND_H
#define YOKE_PLAN_COMMAND_H

#include "model/machine.h"
#include "model/range.h"
#include "model/times.h"

#include <yoke/kernel.h>

YK_BEGIN_DECLS

typedef struct yk_loop yk_loop;
typedef struct yk_piece yk_piece;
typedef struct yk_command yk_command;

typedef enum yk_command_kind {
    YK_COMMAND_ALLOCATE, /* gives a device's piece its memory */
    YK_COMMAND_COPY,
    YK_COMMAND_FLUSH, /* brings a roaming piece home */
    YK_COMMAND_RUN,
    YK_COMMAND_COMBINE, /* merges a loop's partial results into their targets */
    YK_COMMAND_SEND,    /* to another rank */
    YK_COMMAND_RECEIVE,
    YK_COMMAND_MOVE,   /* between two of a rank's blocks, in host memory */
    YK_COMMAND_STRAND, /* one core's part of a replay */
    YK_COMMAND_JOIN,   /* does nothing; the caller waits for it */
    YK_COMMAND_FREE    /* owns a piece, which goes when this command retires */
} yk_command_kind;

enum {
    YK_ANY_WORKER = -1
};

/* The "memory" of what is placed late and may go to an accelerator; see roaming.h. */
enum {
    YK_ROAMING = -1
};

/* Who places a kind of late work, and among which workers. */
typedef struct yk_placement {
    yk_task_kind kind;
    const yk_task_policy *policy;
    uint64_t workers[YK_MAX_WORKERS / 64];
    yk_times times;
    uint32_t warm_in; /* the engine's: a bit for each memory that has run it */
    void *codelet;    /* the engine's */
} yk_placement;

/* A chunk, with the device and the memory that it runs in. */
typedef struct yk_assignment {
    yk_chunk chunk;
    int device, memory;
    yk_placement *placement; /* if the device is YK_PLACED_LATE */
    bool alone;              /* it is planned after the others, as if it were a round of its own */
    bool continues; /* it is more of the chunk before, which was cut so that part could start sooner
                     */
    size_t first_partial, partial_count; /* among its loop's */
} yk_assignment;

typedef YK_VECTOR(yk_assignment) yk_assignments;

/* A box in some memory. The view is complete for the host. On a device, its data is the piece's
 * buffer, which is known only while the command runs. */
typedef struct yk_place {
    yk_piece *piece; /* NULL on the host */
    yk_view view;
    yk_mode mode; /* of a roaming piece, whose view is its home on the host */
} yk_place;

/* Why a chunk needs a copy. */
typedef enum yk_cause {
    YK_FOR_ANY_SHARE, /* a halo, or an array that every chunk reads */
    YK_FOR_OWN_SLICES,
    YK_FROM_SUPPLIER /* its own slices, which a yk_supplier wrote in another memory */
} yk_cause;

typedef struct yk_copy {
    yk_place from, to;
    int64_t element_size;
    double recurring; /* the part that would move again under the same split */
    yk_cause cause;
} yk_copy;

/* The private result of some iterations for one reduction. */
typedef struct yk_partial {
    int operand;
    yk_range range;
    yk_view view;
    yk_command *command; /* dangling once its number is retired */
    uint64_t number;
} yk_partial;

typedef struct yk_run {
    const yk_loop *loop;
    yk_chunk chunk; /* as the scheduler gave it */
    yk_range range;
    int memory;
    /* For late work, whose command gets its worker and memory from the engine when it runs. */
    yk_placement *placement;
    yk_place *places; /* one per operand */
    double size;      /* of late work; see yk_ready_task */
    /* Those with the same range are together, and are made by one launch. */
    yk_partial *partials;
    size_t partial_count;
    int64_t pass;
    bool continues;      /* see yk_assignment */
    bool crosses_period; /* it reads past a periodic end */
} yk_run;

/* A box in host memory. A send has no `to`, and a receive no `from`. */
typedef struct yk_segment {
    yk_view from, to;
    int64_t element_size;
    const yk_param *reduction; /* NULL, or how it is combined with what is there */
} yk_segment;

typedef struct yk_message {
    int peer;
    uint32_t number;      /* among those that go this way between the two ranks */
    uint64_t calls;       /* see yk_ranks */
    bool detached;        /* the command ends once the message is packed */
    bool peer_goes_first; /* in a reduction */
    yk_segment *segments;
    size_t count;
    int fragments; /* the engine's */
} yk_message;

typedef struct yk_replayer yk_replayer;
typedef struct yk_cast yk_cast;

typedef struct yk_strand {
    yk_replayer *replayer;
    yk_cast *cast;
    uint64_t replay;        /* how many came before */
    double waiting_seconds; /* the engine's: for other strands */
} yk_strand;

/* The engine fills this in. */
typedef struct yk_outcome {
    bool done;         /* neither failed nor cancelled */
    double start, end; /* seconds */
    uint64_t bytes_moved;
    double flop;
} yk_outcome;

typedef struct yk_link {
    yk_command *command; /* dangling once its number is retired */
    uint64_t number;
} yk_link;

/* The longest chain of late runs, by time and by count. */
typedef struct yk_path {
    double seconds;
    int runs;
} yk_path;

struct yk_command {
    uint64_t number; /* in order of planning */
    yk_command_kind kind;
    int worker;
    YK_VECTOR(yk_link) after;
    yk_path path_after; /* see yk_batch_trace_paths */
    union {
        yk_piece *piece;
        yk_copy copy;
        yk_message message;
        yk_strand strand;
        yk_run run; /* a combine command uses `loop` and `places` */
    };
    yk_outcome outcome;
    void *task; /* the engine's */
};

static inline double yk_command_seconds(const yk_command *command)
{
    return command->outcome.end - command->outcome.start;
}

typedef struct yk_planner {
    const yk_machine *machine;
    uint64_t planned;        /* the next command's number */
    uint64_t retired;        /* commands with lower numbers have finished and are gone */
    uint64_t roaming_pieces; /* made so far */
    bool broken;             /* planning ran out of memory halfway, so the maps cannot be trusted */
    yk_piece *labels;        /* orders the users of yk_depend, by address; made when first needed */
    yk_link last_replay;
} yk_planner;

/* Passes on the status of a call that changes the maps, and notes a failure. */
static inline yk_status yk_planner_guard(yk_planner *planner, yk_status status)
{
    planner->broken |= status != YK_OK;
    return status;
}

/* The commands of one planning call, in an order that respects their dependencies. */
typedef struct yk_batch {
    yk_planner *planner;
    YK_VECTOR(yk_command *) commands;
} yk_batch;

/* Appends a command, which the batch owns. */
yk_status yk_batch_add(yk_batch *batch, yk_command_kind kind, int worker, yk_command **command);
/* Hands a piece to a command of its own. Commands retire in order, so that outlasts the piece's
 * users. */
yk_status yk_batch_free_piece(yk_batch *batch, yk_piece *piece);
/* Frees the commands. Batches retire in the order of planning, once they have finished. */
void yk_batch_retire(yk_batch *batch);

/* For each late run, reports the longest chain that starts with it. Call
 * it on all batches that are not retired, newest first. */
void yk_batch_trace_paths(const yk_batch *batch, void (*report)(yk_command *command, yk_path path));

/* Orders `command` after the command with that number, unless it is retired. */
yk_status yk_command_follow(const yk_planner *planner, yk_command *command, yk_command *earlier,
                            uint64_t number);

YK_END_DECLS

#endif
