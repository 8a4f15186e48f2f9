/* For authors of schedulers. The built-in ones use this header and nothing else.
 *
 * A scheduler keeps one state per loop, where a loop is a kernel with its devices and a range of
 * about the same size. One submission is a pass. A pass is handed out in one or more rounds, and
 * each round's timings come back later. All calls are made on the submitting thread.
 *
 * For tasks, and chunks that it leaves to be placed late, it keeps one state per runtime. Those
 * calls come from any thread, but one at a time, and workers wait for them: keep them short.
 *
 * Boxes here number the iterations from 0 on each axis, whatever the range's start and step. */
#ifndef YOKE_SCHEDULER_H
#define YOKE_SCHEDULER_H

#include <yoke/types.h>

YK_BEGIN_DECLS

enum {
    YK_MAX_WORKERS = 512
};

/* Yoke owns this, keeps it as long as the state, and may add members at the end. */
typedef struct yk_loop_info {
    const char *kernel_name;
    int worker_count; /* the devices that may run this loop, cores first; at least one */
    const yk_device_info *const *workers;
    int cpu_lanes;     /* of one core */
    bool host_allowed; /* a chunk may have `on_host` set */
    double ratio;      /* the user's part for the CPU cores in this pass, or negative */
    int div;
} yk_loop_info;

/* Such a chunk becomes a task, and its timing goes to `done` rather than `observe`. */
enum {
    YK_PLACED_LATE = -2
};

typedef struct yk_chunk {
    yk_box box;
    int worker;   /* an index into the loop's workers, or YK_PLACED_LATE */
    bool on_host; /* an accelerator's worker runs it on its own core, not on the accelerator */
} yk_chunk;

/* Yoke owns this, and may add members at the end. */
typedef struct yk_round {
    /* The round's chunks must exactly cover `remaining`, or a slab at its start along `axis`. */
    yk_box remaining;
    int axis;
    int64_t pass; /* of this loop, from 0 */
    int index;    /* of this round in its pass, from 0 */
    /* Set this to have the loop's next round wait for this round's timings. */
    bool await_timings;
    /* Where chunks go; see yk_round_add. */
    yk_chunk *chunks;
    int chunk_count, chunk_capacity;
} yk_round;

typedef struct yk_timing {
    yk_chunk chunk;
    /* The launch and the kernel, with the transfers that would recur under the same split. Kernel
     * builds, first uploads and the copies caused by a shift of the split are left out. */
    double seconds;
} yk_timing;

/* Tasks of one kernel and about one size. Yoke owns this, keeps it until shutdown, and may add
 * members at the end. */
typedef struct yk_task_kind {
    const char *kernel_name;
    int index;       /* counts up from 0 in a runtime, though one scheduler may not meet them all */
    int64_t pending; /* submitted and not yet done, ready or not */
} yk_task_kind;

/* Yoke owns this, keeps it until `done` returns, and may add members at the end. */
typedef struct yk_ready_task {
    const yk_task_kind *kind;
    const char *name;
    int priority;
    int target;   /* the yk_device_kind that the user named, if the task can run on one; else -1 */
    int producer; /* the worker whose earlier output is most of what it reads, or -1 */
    int waker;    /* the worker that made it ready, or -1 if it was ready when submitted */
    const uint64_t
        *workers; /* see yk_task_allows; at least one, and the same for all of its kind */
    /* The scheduler's own. A yk_task_queue uses the links. */
    struct yk_ready_task *next, *previous;
    double stamp;
} yk_ready_task;

static inline bool yk_task_allows(const yk_ready_task *task, int worker)
{
    return task->workers[worker / 64] >> (worker % 64) & 1;
}

/* All of the runtime's workers. Yoke owns this, and may add members at the end. */
typedef struct yk_pool {
    int worker_count; /* cores first */
    const yk_device_info *const *workers;
    double now;          /* seconds */
    double weight_limit; /* from yk_config */
} yk_pool;

/* How a scheduler places tasks. Every task that it is given must come out of `next` for a worker
 * that the task allows. Idle workers ask again after each `ready` and `done`. */
typedef struct yk_task_policy {
    /* The state is this many bytes plus `worker_state_size` for each worker, zeroed by Yoke. */
    size_t state_size, worker_state_size;
    /* A task's predecessors have finished. This cannot fail. */
    void (*ready)(void *state, const yk_pool *pool, yk_ready_task *task);
    /* Gives a worker its next task, or NULL. An accelerator asks one task ahead, to prefetch. */
    yk_ready_task *(*next)(void *state, const yk_pool *pool, int worker);
    /* `seconds` is the kernel's time, without transfers; 0 if it was cancelled. May be NULL. */
    void (*done)(void *state, const yk_pool *pool, const yk_ready_task *task, int worker,
                 double seconds);
    /* Frees whatever the state points to. May be NULL. */
    void (*finish)(void *state);
} yk_task_policy;

/* It needs `split` or `tasks`. Without `split`, a loop is cut into many chunks that are placed
 * late. Without `tasks`, they are placed as by `auto`. */
typedef struct yk_scheduler {
    size_t size; /* sizeof(yk_scheduler) */
    const char *name;
    const char *summary;
    /* The state is this many bytes plus `worker_state_size` for each worker, zeroed by Yoke. */
    size_t state_size, worker_state_size;
    yk_status (*split)(void *state, const yk_loop_info *loop, yk_round *round);
    /* One finished round, in the order of submission. May be NULL. */
    void (*observe)(void *state, const yk_loop_info *loop, const yk_timing *timings, int count);
    /* Frees whatever the state points to. May be NULL. */
    void (*finish)(void *state);
    const yk_task_policy *tasks;
} yk_scheduler;

/* Makes a scheduler known to this process by its name, before or after yk_init. It must stay valid
 * from then on. A name that is taken is refused. Not to be called while another thread is in Yoke.
 */
YK_API yk_status yk_scheduler_register(const yk_scheduler *scheduler);

/* Loads a shared object that defines `const yk_scheduler yoke_scheduler`, and registers that. */
YK_API yk_status yk_scheduler_load(const char *path);

/* Adds a chunk to the round. An empty one is dropped. */
YK_API yk_status yk_round_add(yk_round *round, yk_chunk chunk);

/* ---- A queue for task policies: by priority, then first in, first out. All zeros is empty. ----
 */

typedef struct yk_task_queue {
    yk_ready_task *first, *last;
    int64_t length;
} yk_task_queue;

YK_API void yk_task_queue_push(yk_task_queue *queue, yk_ready_task *task);
YK_API void yk_task_queue_remove(yk_task_queue *queue, yk_ready_task *task);
/* Removes the first task that allows `worker`, or gives NULL. */
YK_API yk_ready_task *yk_task_queue_take(yk_task_queue *queue, int worker);

/* ---- Tools for schedulers that give each worker one slab ---- */

/* Fills in each worker's share from the user's ratio, or else from the hardware. */
YK_API void yk_shares_initial(const yk_loop_info *loop, double *shares);

/* Solves CoreTSAR's linear program: the shares with which all workers finish together, given their
 * positive times per iteration. */
YK_API void yk_shares_balance(int count, const double *seconds_per_iteration, double *shares);

/* Rounds shares down to whole slices, and deals the leftovers to the largest shares first. A share
 * of 0 gets nothing. */
YK_API void yk_shares_round(int count, const double *shares, int64_t slices, int64_t *counts);

/* Adds consecutive slabs of counts[worker] slices from the start of what remains. `on_host` has a
 * flag per worker, or is NULL. */
YK_API yk_status yk_round_add_slabs(yk_round *round, int count, const int64_t *counts,
                                    const bool *on_host);

/* A worker's latest times per iteration, newest first. Start from all zeros. */
enum {
    YK_RATE_SAMPLES = 5
};
typedef struct yk_rate {
    int count;
    double samples[YK_RATE_SAMPLES];
} yk_rate;

/* Returns false, and records nothing, for a time that is not positive and finite. */
YK_API bool yk_rate_record(yk_rate *rate, double seconds_per_iteration);
/* Their average, weighted towards the newest and with outliers reined in; 0 without samples. */
YK_API double yk_rate_average(const yk_rate *rate);

YK_END_DECLS

#endif
