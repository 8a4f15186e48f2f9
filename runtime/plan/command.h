/* Commands, the planner's output: what to run, on which boxes, and after what.
 *
 * The planner orders commands by the boxes of arrays, whatever memory holds those. The copies that
 * a command needs are planned when the command is about to start; see memory/coherence.h. */
#ifndef YOKE_PLAN_COMMAND_H
#define YOKE_PLAN_COMMAND_H

#include "base/fp_mode.h"
#include "model/machine.h"
#include "model/range.h"
#include "model/times.h"

#include <yoke/kernel.h>

YK_BEGIN_DECLS

typedef struct yk_loop yk_loop;
typedef struct yk_allocation yk_allocation;
typedef struct yk_command yk_command;
typedef YK_VECTOR(yk_command *) yk_command_list;

typedef enum yk_command_kind {
    YK_COMMAND_RUN,     /* a task, or a chunk of a loop */
    YK_COMMAND_COMBINE, /* merges a loop's partial results into their targets */
    YK_COMMAND_COPY,    /* to, from or within an accelerator's memory */
    YK_COMMAND_SEND,    /* to another rank */
    YK_COMMAND_RECEIVE,
    YK_COMMAND_MOVE, /* between two of a rank's blocks, in host memory */
    YK_COMMAND_JOIN, /* does nothing, and only orders others or brings data to the host */
    YK_COMMAND_FREE  /* a join that owns an array, which goes when the command retires */
} yk_command_kind;

enum {
    /* The thread that makes such a command ready runs it at once. */
    YK_ANY_WORKER = -1
};

/* Which policy places a kind of task, and among which workers. */
typedef struct yk_placement {
    yk_task_kind kind;
    const yk_task_policy *policy;
    uint64_t workers[YK_MAX_WORKERS / 64];
    bool takes_any_core; /* every core is among those, and there is one */
    yk_times times;
    uint32_t warm_in; /* the executor's: a bit for each memory that has run the kind */
} yk_placement;

/* The rows at some positions of a set, the first of which is the first row of a box. */
typedef struct yk_row_list {
    struct yk_row_set *set; /* NULL if the box is meant whole */
    yk_span listed;
} yk_row_list;

/* The most rows that such a box may have, so that a device can number them in 32 bits. */
#define YK_LONGEST_LIST (INT64_C(1) << 32)

static inline int64_t yk_row_list_elements(const yk_row_list *rows, const yk_box *box)
{
    const int64_t all = yk_box_volume(box);
    return rows->set ? all / yk_span_length(box->axis[0]) * yk_span_length(rows->listed) : all;
}

/* How a chunk updates its atomic parameters. */
typedef enum yk_update_mode {
    YK_UPDATES_A_COPY,     /* a partial result */
    YK_UPDATES_ATOMICALLY, /* the array itself */
    YK_UPDATES_ALONE       /* the array itself, on a core, while the other chunks have copies */
} yk_update_mode;

/* A chunk, with the device and the memory that it runs in. */
typedef struct yk_assignment {
    yk_chunk chunk;
    int device, memory;
    yk_placement *placement; /* if the device is YK_PLACED_LATE */
    bool alone;              /* planned after the others, as if it were a round of its own */
    yk_update_mode update;
    bool continues;                      /* more of the chunk before, which had to be cut */
    size_t first_partial, partial_count; /* among its loop's */
} yk_assignment;

typedef YK_VECTOR(yk_assignment) yk_assignments;

/* Whether it is known already that a chunk will run in host memory. */
bool yk_assignment_stays_on_host(const yk_machine *machine, const yk_assignment *assigned);

/* Whether it is known already that all of them will run in the same memory. */
bool yk_round_is_in_one_memory(const yk_machine *machine, const yk_assignments *round);
/* A bit for each memory that a chunk may run in. */
uint32_t yk_assignment_memories(const yk_machine *machine, const yk_assignment *assigned);

/* A box in some memory. On a device, the view's data is the allocation's buffer. */
typedef struct yk_place {
    yk_allocation *allocation; /* NULL on the host; may dangle once the command has ended */
    int memory;
    yk_view view;
} yk_place;

/* A box that a command reads or writes. A box that is read may pass a periodic end. */
typedef struct yk_requirement {
    yk_array *array;
    yk_box box;
    bool writes;
    int operand; /* of the run itself; else -1 */
} yk_requirement;

typedef struct yk_copy {
    yk_place from, to;
    int64_t element_size;
    yk_command *owner;
    yk_array *array;
    int operand;      /* of the run that needs the box; else -1 */
    bool is_prefetch; /* so that it may fail without harm */
    yk_row_list rows;
    bool is_return; /* of rows that its owner writes, to their holder; it starts after the owner */
    yk_command_list waiters; /* commands and copies */
    /* One launch can make a row of copies that widen `inner` to `outer` by its periodic ghosts. The
     * first copy then has these boxes, and the others are covered by it. Else the ranks are 0. */
    yk_box inner, outer;
    bool is_covered;
    double hidden_seconds; /* the executor's: how long the device ran a kernel meanwhile */
} yk_copy;

/* The private result of some iterations for one reduction, in host memory. */
typedef struct yk_partial {
    int operand;
    yk_range range;
    yk_view view;
    /* In a run's own copy: all that a device need send of it, unless the set is NULL. */
    yk_row_list rows;
    yk_box box_of_rows;
    yk_command *command; /* dangling once its number is retired */
    uint64_t number;
} yk_partial;

/* Those that a device sends. */
static inline int64_t yk_partial_elements(const yk_partial *partial)
{
    return yk_row_list_elements(&partial->rows, &partial->view.box);
}

/* The sum of one worker's runs of one kernel on the host, in one launch of a cached plan. The
 * worker keeps it, so that the submitting thread need not read every command. It fills a cache
 * line. */
typedef struct yk_run_tally {
    uint64_t launches, iterations, bytes_moved;
    double seconds, flop;
    uint64_t padding;
    struct yk_kernel_info *kernel;
    int worker;
    bool of_tasks;
} yk_run_tally;

typedef struct yk_run {
    const yk_loop *loop;
    /* One for each operand. They are on the host until coherence.h has prepared the run. A value or
     * a reduction then has an allocation if the kernel is to read or finish it on the device. */
    yk_place *places;
    yk_run_tally *tally;     /* of a cached plan's run on the host; else NULL */
    size_t launch_bytes;     /* of the next member, with its views */
    const yk_launch *launch; /* of a cached plan's run that is one call on the host; else NULL */
    struct yk_trapezoid *trapezoid; /* that it is a part of, or NULL */
    yk_range range;
    yk_chunk chunk;          /* as the scheduler gave it */
    int memory;              /* a dynamically placed run gets it with its worker */
    yk_placement *placement; /* NULL unless the run is placed dynamically */
    double size;             /* see yk_ready_task */
    /* Those with the same range are adjacent, and are made by one launch. */
    yk_partial *partials;
    size_t partial_count;
    /* NULL, or for each operand NULL or a reference to the only rows of its box that need travel.
     */
    struct yk_row_set **rows;
    int row_sets; /* the length of that, as the loop may be freed first */
    uint64_t
        returned; /* a bit for each operand whose rows it writes, and returns to their holders */
    int returns_left; /* coherence.h's: copies that must end before the run does */
    int64_t pass;
    yk_box previous;     /* around the iteration numbers that this memory had in the last pass */
    bool continues;      /* see yk_assignment */
    bool crosses_period; /* it reads past a periodic end */
    bool in_tile;        /* see yk_cpu_call */
    yk_update_mode update;
    bool finishes_reductions; /* on its device, so that no combine command follows */
} yk_run;

/* A box of a message, in host memory. A send has no `to`, and a receive no `from`. */
typedef struct yk_segment {
    yk_view from, to;
    int64_t element_size;
    const yk_param *reduction; /* NULL, or how it is combined with what is there */
    yk_fp_mode fp_mode;        /* for that */
    bool is_reset;             /* a move with no `from`, which stores the reduction's identity */
    bool is_xor;               /* it flips the bits of `to` that are set in `from` */
    bool is_for_planner;       /* so even the simulator must carry its values */
    /* Unless `rows` is NULL, it has only the rows at the positions `listed` of that set, the first
     * of which is the first row of its boxes. The command holds a reference. */
    struct yk_row_set *rows;
    yk_span listed;
} yk_segment;

typedef struct yk_message {
    int peer;
    uint32_t number;      /* among those that go this way between the two ranks */
    uint64_t calls;       /* see yk_ranks */
    bool detached;        /* the command ends once the message is packed */
    bool peer_goes_first; /* in a reduction */
    yk_segment *segments;
    size_t count;
    int fragments; /* the executor's */
} yk_message;

/* The executor fills this in. */
typedef struct yk_outcome {
    bool done;         /* neither failed nor cancelled */
    double start, end; /* seconds */
    uint64_t bytes_moved;
    double flop;
    uint64_t values_version; /* that `flop` is for */
} yk_outcome;

/* A dependency. The later command owns it, and the executor puts it on a list of the earlier one.
 */
typedef struct yk_link {
    yk_command *command; /* the earlier one; dangling once its number is retired */
    uint64_t number;
    yk_command *follower;
    struct yk_link *next;
} yk_link;

/* A device runs its kernels in order, so a kernel can be enqueued once the kernels that it follows
 * on the same device are enqueued. Every other follower waits for the end. */
typedef enum yk_milestone {
    YK_ENQUEUED,
    YK_ENDED,
    YK_MILESTONES
} yk_milestone;

/* The longest chain of dynamically placed runs, by time and by count. */
typedef struct yk_path {
    double seconds;
    int runs;
} yk_path;

/* The executor's part of a command. Threads share the first three, through atomic built-ins. */
typedef struct yk_command_state {
    yk_link *followers[YK_MILESTONES];
    int blockers;
    bool finished;
    bool is_long;          /* it may take long, or block, so no other worker's thread runs it */
    bool suits_caller;     /* though long: it is a loop's work on cores */
    bool followers_stay;   /* in a cached plan, whose links stay from launch to launch */
    bool is_held;          /* at first; see yk_executor_release */
    bool is_watched;       /* the back end will wake the worker when the operation is over */
    int blocker_count;     /* in a cached plan: what `blockers` starts from; else 0 */
    yk_command *successor; /* in a cached plan: the next that its worker runs, or NULL */
    yk_command *next;      /* in a queue */
    void *operation;       /* the back end's, while the device is at it */
    yk_ready_task *task;   /* of a run that a policy places */
} yk_command_state;

/* Its predecessors' threads write the first cache line, and its own thread the second. A launch of
 * a cached plan on cores only reads the rest. */
struct __attribute__((aligned(64))) yk_command {
    yk_command_state state;
    yk_outcome outcome;
    uint64_t number;    /* in order of planning */
    yk_path path_after; /* see yk_batch_trace_paths */
    yk_command_kind kind;
    int worker;
    YK_VECTOR(yk_link) after;
    int submission; /* in a cached plan: the index in the window, or -1 */
    YK_VECTOR(yk_requirement) requirements;
    /* These three are coherence.h's. */
    yk_command_list copies; /* planned for this command, which owns them */
    int awaited_copies;
    bool is_prepared;
    union {
        yk_run run; /* a combine command uses `loop` and `places` */
        yk_copy copy;
        yk_message message;
        yk_array *array;
        struct yk_child *child; /* of a join: a nested host task that follows it, or NULL */
    };
};

static inline double yk_command_seconds(const yk_command *command)
{
    return command->outcome.end - command->outcome.start;
}

static inline void yk_run_tally_add(yk_run_tally *tally, const yk_command *run)
{
    if (!run->outcome.done)
        return;
    tally->launches++;
    tally->iterations += (uint64_t)yk_box_volume(&run->run.chunk.box);
    tally->bytes_moved += run->outcome.bytes_moved;
    tally->seconds += yk_command_seconds(run);
    tally->flop += run->outcome.flop;
}

/* Whether it goes through a device's queues. A join does if it has a worker. */
static inline bool yk_command_is_on_device(const yk_command *command)
{
    return command->kind == YK_COMMAND_RUN
               ? command->run.memory != YK_HOST
               : command->kind == YK_COMMAND_JOIN && command->worker >= 0;
}

/* What the follower waits for. */
yk_milestone yk_link_milestone(const yk_link *link);

typedef struct yk_planner {
    const yk_machine *machine;
    uint64_t planned; /* the next command's number */
    uint64_t retired; /* commands with lower numbers have finished and are gone */
    bool broken;      /* planning ran out of memory halfway, so dependencies may be missing */
    yk_array *labels; /* orders the users of yk_depend, by address; made when first needed */
} yk_planner;

/* Passes on the status of a call that changes the arrays' uses, and notes a failure. */
static inline yk_status yk_planner_guard(yk_planner *planner, yk_status status)
{
    planner->broken |= status != YK_OK;
    return status;
}

/* The commands of one planning call, in an order that respects their dependencies. */
typedef struct yk_batch {
    yk_planner *planner;
    yk_command_list commands;
} yk_batch;

/* Appends a command, which the batch owns. */
yk_status yk_batch_add(yk_batch *batch, yk_command_kind kind, int worker, yk_command **command);

/* Hands an array to a command of its own. Commands retire in order, so that one outlasts the
 * array's users. */
yk_status yk_batch_free_array(yk_batch *batch, yk_array *array);

/* Frees the commands. Batches retire in the order of planning, once they have finished. */
void yk_batch_retire(yk_batch *batch);

/* For each dynamically placed run, reports the longest chain that starts with it. Call it on all
 * batches that are not retired, newest first. */
void yk_batch_trace_paths(const yk_batch *batch, void (*report)(yk_command *command, yk_path path));

/* An empty box is left out. */
yk_status yk_command_require(yk_command *command, yk_requirement requirement);

/* Orders `command` after the command with that number, unless that one is retired. */
yk_status yk_command_follow(const yk_planner *planner, yk_command *command, yk_command *earlier,
                            uint64_t number);

/* Frees the copies that were planned for a command that has finished. */
void yk_command_free_copies(yk_command *command);

YK_END_DECLS

#endif
