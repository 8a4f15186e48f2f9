/* For authors of schedulers. The built-in ones use this header and nothing else.
 *
 * A scheduler keeps one state per loop, where a loop is a kernel with its devices and a range of
 * about the same size. One submission is a pass. A pass is handed out in one or more rounds, and
 * each round's timings come back later. While some have yet to come, a scheduler may leave a round
 * empty, to be asked again once any of them has. All calls are made on a submitting thread.
 *
 * For tasks, and chunks that it leaves to be placed dynamically, it keeps one state per runtime.
 * Those calls come from any thread, but one at a time, and workers wait for them: keep them short.
 *
 * A C++ exception from `split` fails the submission, and one from any other function the next wait
 * or yk_shutdown. A task policy that has thrown is not asked again.
 *
 * Boxes here number the iterations from 0 on each axis, whatever the range's start and step. A 3-D
 * loop with too few planes for its workers is flattened: a x b x c appears as ab x 1 x c. */
#ifndef YOKE_SCHEDULER_H
#define YOKE_SCHEDULER_H

#include <yoke/types.h>

YK_BEGIN_DECLS

enum {
    YK_MAX_WORKERS = 512,
    YK_MAX_ACCELERATORS = 31,
    YK_COST_PARTS = 64
};

/* Another loop, under the same scheduler and on the same workers, whose latest output this pass
 * reads slice by slice. Where the two give a slice to different memories, its bytes travel. */
typedef struct yk_supplier {
    void *state; /* that loop's, which lasts as long as this one's */
    double slice_bytes;
} yk_supplier;

/* Likewise, but the pass reads the output across that loop's slices, as a transpose or a loop over
 * a boundary does. */
typedef struct yk_cross_supplier {
    void *state;
    double bytes;
    bool is_read_whole; /* by every slice */
} yk_cross_supplier;

/* Yoke owns this, keeps it as long as the state, and may add members at the end. A slice is the
 * iterations that have one number on `axis`. */
typedef struct yk_loop_info {
    const char *kernel_name;
    int worker_count; /* the devices that may run this loop, cores first; at least one */
    const yk_device_info *const *workers;
    int cpu_lanes;     /* of one core */
    bool host_allowed; /* a chunk may have `on_host` set */
    double ratio;      /* the user's part for the CPU cores in this pass, or negative */
    int div;
    int thickness; /* from yk_config */

    /* These describe the latest pass. */
    int axis;
    int64_t slices, iterations;
    const int64_t *capacity; /* per worker: about how many slices' data fit its memory */
    double chunk_bytes;      /* the scratch and partial results that even the smallest chunk has */
    /* The data that goes wherever a slice goes. These four are 0 if all workers are cores. */
    double slice_bytes_read, slice_bytes_written;
    int supplier_count;
    const yk_supplier *suppliers;

    /* These hold during `split`. */
    const int *unfinished; /* per worker: its chunks of this loop whose timings have yet to come */
    double now;            /* seconds */
    bool cores_are_taken;  /* each has a worker of its own, so `on_host` adds no core */
    bool repeats; /* the submission has come before, so a `steady` split would cost next to nothing
                   */

    /* The rest describe the latest pass, and are 0 unless a worker is a GPU: an accelerator that
     * does not share the CPU. */
    double halo_bytes; /* what a slab reads beyond its own slices */
    int cross_supplier_count;
    const yk_cross_supplier *cross_suppliers;
    /* Of its first pass, and of that pass's first slice alone. They are 0 unless the kernel
     * declares a cost, or has a body with no loop in it but one over a sparse row. */
    yk_cost cost, slice_cost;
    /* With a cost function, the operations of a slice in each of YK_COST_PARTS equal parts of that
     * pass; else NULL. It holds during the first `split`. */
    const double *slice_flop;
} yk_loop_info;

/* Such a chunk becomes a task, and its timing goes to `done` rather than `observe`. */
enum {
    YK_PLACED_LATE = -2
};

/* Yoke cuts a chunk that is too large for its device, and may move its edges for a reproducible
 * reduction, or to give an accelerator whole planes of a flattened loop. Timings tell what really
 * ran. */
typedef struct yk_chunk {
    yk_box box;
    int worker;      /* an index into the loop's workers, or YK_PLACED_LATE */
    bool on_host;    /* an accelerator's worker runs it on its own core, not on the accelerator */
    yk_span outlook; /* slices that the device may get later and should make room for, or empty */
} yk_chunk;

/* Yoke owns this, and may add members at the end. */
typedef struct yk_round {
    /* The least box around the slices that no round of this pass has had. The chunks must exactly
     * cover a slab of those slices. */
    yk_box remaining;
    int axis;
    int64_t pass; /* of this loop, from 0 */
    int index;    /* of this round in its pass, from 0 */
    /* Set this to have the loop's next round wait for this round's timings. */
    bool await_timings;
    /* Where chunks go; see yk_round_add. */
    yk_chunk *chunks;
    int chunk_count, chunk_capacity;
    /* Set this, in a round that is a whole pass, to let Yoke give the next passes of a short loop
     * the same chunks from a cached plan. `split` and `observe` then hear of a pass every few
     * milliseconds, and `pass` skips the others. */
    bool steady;
} yk_round;

typedef struct yk_timing {
    yk_chunk chunk;
    /* The launch and the kernel, with the transfers that would recur under the same split. Kernel
     * builds, first uploads and the copies caused by a shift of the split are left out. */
    double seconds;
    /* Two parts of that: transfers that any share would need, such as halos; and suppliers'. */
    double fixed_seconds, supply_seconds;
    /* Of what was left out: the transfers of the chunk's own slices. */
    double moving_seconds, moving_bytes;
    int64_t pass, slices; /* its pass, and how many slices that had */
    double reserved[4];   /* zeros: timings come in arrays, so this struct cannot grow */
} yk_timing;

/* Tasks of one kernel and about one size. Yoke owns this, keeps it until shutdown, and may add
 * members at the end. */
typedef struct yk_task_kind {
    const char *kernel_name;
    int index;       /* counts up from 0 in a runtime, though one scheduler may not meet them all */
    int64_t pending; /* submitted and not yet done, ready or not */
    const double *seconds; /* see yk_task_seconds */
    yk_cost cost;          /* of its first task */
    bool declares_cost;    /* if not, `flop` only counts iterations */
} yk_task_kind;

/* Yoke owns this, keeps it until `done` returns, and may add members at the end. */
typedef struct yk_ready_task {
    const yk_task_kind *kind;
    const char *name;
    int priority;
    int target;   /* the yk_device_kind that the user named, if the task can run on one; else -1 */
    int producer; /* the worker whose earlier output is most of what it reads, or -1 */
    int waker;    /* the worker that made it ready, or -1 if it was ready when submitted */
    /* See yk_task_allows. There is at least one. They are the same for all of a kind, except that
     * a chunk of a scheduler without `split` may be kept in the memory that has its data. */
    const uint64_t *workers;
    /* The scheduler's own. A yk_task_queue uses the links. */
    struct yk_ready_task *next, *previous;
    double stamp;
    int mark;
    /* The estimated seconds of the longest chain of submitted tasks that starts with this one. It
     * is brought up to date now and then, for waiting tasks too; see yk_pool.revision. */
    double path;
    int followers; /* the most tasks in a chain after it, as of then; -1 until then */
    double size;   /* its declared operations over those of its kind's first task */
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
    int core_count;
    uint64_t revision;   /* changes whenever tasks' paths have */
    double pending_work; /* of all tasks that are submitted and not done, by the paths' estimates */
    /* How much of a ready task's data is not in that worker's memory now. With YK_IN, it is what
     * would have to travel first; with YK_OUT, what the task only writes. */
    double (*missing_bytes)(const yk_ready_task *task, int worker, yk_mode mode);
    /* Starts moving a waiting task's data to an accelerator, which binds the task to nothing. It
     * works once for a task, and not on a device that is nearly full. It is NULL if prefetching is
     * off. */
    void (*prefetch)(yk_ready_task *task, int worker);
} yk_pool;

/* How long such a task has lately taken on that worker, in this run or an earlier one. It is 0 if
 * that is not known, or if the worker is due another try. The cores have one figure between them.
 */
static inline double yk_task_seconds(const yk_pool *pool, const yk_ready_task *task, int worker)
{
    return task->size *
           task->kind->seconds[worker < pool->core_count ? 0 : worker - pool->core_count + 1];
}

/* How a scheduler places tasks. Every task that it is given must come out of `next` for a worker
 * that the task allows. Idle workers ask again after each `ready` and `done`. This grows only when
 * yk_scheduler does, whose size thus tells both. */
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
 * dynamically. Without `tasks`, they are placed as by `auto`. */
typedef struct yk_scheduler {
    size_t size; /* sizeof(yk_scheduler) */
    const char *name;
    const char *summary;
    /* The state is this many bytes plus `worker_state_size` for each worker, zeroed by Yoke. */
    size_t state_size, worker_state_size;
    yk_status (*split)(void *state, const yk_loop_info *loop, yk_round *round);
    /* One finished round: in the order of submission, unless a round was left empty. May be NULL.
     */
    void (*observe)(void *state, const yk_loop_info *loop, const yk_timing *timings, int count);
    /* Frees whatever the state points to. May be NULL. */
    void (*finish)(void *state);
    const yk_task_policy *tasks;
    /* What a loop has learned, for later runs on the same workers. At shutdown, `save` writes up to
     * `capacity` finite numbers and returns how many. `restore` gets them before the first `split`,
     * and must check that they make sense. Both may be NULL. */
    size_t (*save)(void *state, const yk_loop_info *loop, double *values, size_t capacity);
    void (*restore)(void *state, const yk_loop_info *loop, const double *values, size_t count);
} yk_scheduler;

/* Makes a scheduler known to this process by its name, before or after yk_init. It must stay valid
 * from then on. A name that is taken is refused. Not to be called while another thread is in Yoke.
 */
YK_API yk_status yk_scheduler_register(const yk_scheduler *scheduler);

/* For a shared object to define. This declaration exports it, in C++ too. */
YK_API extern const yk_scheduler yoke_scheduler;
/* Loads such an object, and registers its scheduler. */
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

/* Rounds shares down to whole slices, and gives the leftovers to the largest shares first. A share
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

/* A time that follows its samples. One wild sample does not move it at all, and two in a row move
 * it all the way. Start from all zeros. */
typedef struct yk_pace {
    double seconds; /* 0 without samples */
    double suspect; /* the latest sample, if it was wild and awaits another; else 0 */
    int count;
} yk_pace;

/* A time that is not positive and finite is ignored. */
YK_API void yk_pace_record(yk_pace *pace, double seconds);

YK_END_DECLS

#endif
