/* What is kept from one pass of a loop to the next: its workers and its scheduler's state. */
#ifndef YOKE_PLAN_PARTITION_HISTORY_H
#define YOKE_PLAN_PARTITION_HISTORY_H

#include "model/store.h"
#include "plan/partition/flatten.h"

YK_BEGIN_DECLS

/* Submissions with equal keys are passes of one loop. */
typedef struct yk_history_key {
    const yk_kernel_info *kernel;
    const yk_scheduler *scheduler;
    int split_axis;    /* -1 for tasks */
    bool flattened;    /* see flatten.h; the split axis is then 0 */
    int size_class;    /* ranges within a factor of about four share one, so histories stay few */
    int submitter;     /* see yk_histories */
    yk_history *whole; /* NULL, or the history of which this is one memory's part */
    uint64_t device_bits[YK_MAX_WORKERS / 64];
} yk_history_key;

/* See one_memory.h. */
typedef struct yk_memory_choice {
    yk_pace paces[YK_MAX_MEMORIES];       /* for an iteration */
    double lost_seconds[YK_MAX_MEMORIES]; /* by not running there */
    uint32_t warm_in;                     /* a bit for each memory that has had a round */
    int latest;
    const yk_history *latest_history; /* or NULL */
    int64_t passes;                   /* of that, when it was chosen */
    bool has_moved; /* the latest pass left its data's memory, for the sake of later passes */
    int vain_moves;
} yk_memory_choice;

struct yk_history {
    yk_history_key key;
    yk_history *next;   /* in its bucket */
    uint64_t stored_as; /* its key in the store */
    yk_loop_info info;
    int *devices; /* the machine's index of each of the loop's workers */
    const yk_device_info **workers;
    int64_t *capacity;
    int *unfinished;
    yk_supplier suppliers[YK_MAX_PARAMS];
    yk_cross_supplier cross_suppliers[YK_MAX_PARAMS];
    void *state;

    yk_placement anywhere, on_cores; /* for its dynamically placed chunks */
    int turn;                        /* the last worker to get a chunk that was meant for any */

    int64_t passes;
    double pass_seconds; /* of the longest chunk of a recent pass; 0 until one has been timed */
    yk_range range;      /* the latest pass's */
    yk_assignments previous, current; /* the chunks of the pass before, and of this one so far */
    YK_VECTOR(yk_span) open;          /* the slices that this one has yet to hand out */
    uint64_t first_command;           /* this one's */
    double returned_seconds[YK_MAX_MEMORIES]; /* see observe.h */
    double written_bytes;                     /* the most that the latest pass wrote of one array */
    uint32_t launched_in;                     /* a bit for each memory */
    yk_memory_choice choice;
};

typedef struct yk_histories {
    YK_VECTOR(yk_history *) all;
    YK_VECTOR(yk_history *) buckets; /* by their keys' hashes; at least as many as histories */
    yk_store *store;                 /* or NULL */
    /* 0 for the program. A host task has a number that no other running one has, since a history
     * serves one pass at a time. */
    int submitter;
} yk_histories;

/* A box of the loop's iteration numbers, as the scheduler sees it. */
static inline yk_box yk_history_view(const yk_history *history, const yk_loop *loop, yk_box box)
{
    return history->key.flattened ? yk_flatten(loop, &box) : box;
}

/* Finds or adds a loop's history. A new one starts from what the store has. */
yk_status yk_history_find(yk_histories *histories, const yk_machine *machine, const yk_loop *loop,
                          yk_history **history);
/* Likewise, for those of a history's workers that have one memory. */
yk_status yk_history_restrict(yk_histories *histories, const yk_machine *machine,
                              const yk_loop *loop, yk_history *whole, int memory,
                              yk_history **history);
/* Puts what they have learned in the store, and frees them. */
void yk_histories_clear(yk_histories *histories);

YK_END_DECLS

#endif
