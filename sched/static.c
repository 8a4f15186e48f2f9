/* The user decides. A loop has the same split on every pass (CoreTSAR, Scogland et al., section
 * 3.2), and a task runs on the kind of device that it names (OmpSs-OpenCL, section 5.1). */
#include "builtin.h"
#include "queue.h"
#include "tally.h"

/* ---- Loops ---- */

static yk_status split(void *state, const yk_loop_info *loop, yk_round *round)
{
    (void)state;
    const yk_span slices = round->remaining.axis[round->axis];
    double shares[YK_MAX_WORKERS];
    int64_t counts[YK_MAX_WORKERS];
    round->steady = true;
    yk_shares_initial(loop, shares);
    yk_shares_round(loop->worker_count, shares, slices.end - slices.begin, counts);
    return yk_round_add_slabs(round, loop->worker_count, counts, NULL);
}

/* ---- Tasks ---- */

/* The workers of a kind share a queue, which balances them whatever the tasks' lengths. */
typedef struct static_state {
    yk_task_queue targeted[YK_CUDA + 1], untargeted;
    yk_tally tally;
} static_state;

static bool may_take(const yk_pool *pool, const yk_ready_task *task, int worker)
{
    return yk_task_allows(task, worker) &&
           (task->target < 0 || task->target == (int)pool->workers[worker]->kind);
}

static void ready(void *opaque, const yk_pool *pool, yk_ready_task *task)
{
    static_state *state = opaque;
    yk_task_queue_push(task->target < 0 ? &state->untargeted : &state->targeted[task->target],
                       task);
    yk_tally_add(&state->tally, pool, task, may_take, 1);
}

static yk_ready_task *next(void *opaque, const yk_pool *pool, int worker)
{
    static_state *state = opaque;
    if (state->tally.waiting[worker] == 0)
        return NULL;
    yk_task_pick pick = {0};
    yk_task_pick_consider(&pick, &state->targeted[pool->workers[worker]->kind], worker);
    yk_task_pick_consider(&pick, &state->untargeted, worker);
    if (!pick.task || !yk_tally_can_spare(&state->tally, pool, pick.task, may_take, worker))
        return NULL;
    yk_tally_add(&state->tally, pool, pick.task, may_take, -1);
    state->tally.holding[worker]++;
    return yk_task_pick_take(&pick);
}

static void done(void *opaque, const yk_pool *pool, const yk_ready_task *task, int worker,
                 double seconds)
{
    (void)pool, (void)task, (void)seconds;
    static_state *state = opaque;
    state->tally.holding[worker]--;
}

static const yk_task_policy tasks = {
    .state_size = sizeof(static_state),
    .ready = ready,
    .next = next,
    .done = done,
};

const yk_scheduler yk_sched_static = {
    .size = sizeof(yk_scheduler),
    .name = "static",
    .summary = "a fixed split, by your ratio or the hardware; tasks run where you say",
    .split = split,
    .tasks = &tasks,
};
