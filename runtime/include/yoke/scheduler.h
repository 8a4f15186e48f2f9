/* For authors of schedulers. The built-in ones use this header and nothing else.
 *
 * A scheduler keeps one state per loop, where a loop is a kernel with its devices and a range of
 * about the same size. One submission is a pass. A pass is handed out in one or more rounds, and
 * each round's timings come back later. All calls are made on the submitting thread.
 *
 * Boxes here number the iterations from 0 on each axis, whatever the range's start and step. */
#ifndef YOKE_SCHEDULER_H
#define YOKE_SCHEDULER_H

#include <yoke/types.h>

YK_BEGIN_DECLS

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

typedef struct yk_chunk {
    yk_box box;
    int worker;   /* an index into the loop's workers */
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
} yk_scheduler;

/* Makes a scheduler known to this process by its name, before or after yk_init. It must stay valid
 * from then on. A name that is taken is refused. Not to be called while another thread is in Yoke.
 */
YK_API yk_status yk_scheduler_register(const yk_scheduler *scheduler);

/* Adds a chunk to the round. An empty one is dropped. */
YK_API yk_status yk_round_add(yk_round *round, yk_chunk chunk);

/* ---- Tools for schedulers that give each worker one slab ---- */

enum {
    YK_MAX_WORKERS = 512
};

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
