/* Work stealing (OmpSs-OpenCL, section 5.2). The first idle worker takes a ready task, whatever its
 * target, but a task that consumes another's output stays on the device that holds it. The cores
 * share their memory, so they are one device. */
#include "builtin.h"
#include "queue.h"
#include "tally.h"

typedef struct worker_state {
    yk_task_queue tied; /* tasks that read this worker's output */
    yk_task_queue free; /* other tasks that this worker made ready */
} worker_state;

typedef struct ws_state {
    yk_task_queue shared; /* free tasks that no allowed worker made ready */
    yk_tally tally;
    worker_state workers[];
} ws_state;

static bool same_device(const yk_pool *pool, int one, int other)
{
    return one == other ||
           (pool->workers[one]->kind == YK_CPU && pool->workers[other]->kind == YK_CPU);
}

/* The worker that a task is tied to: an allowed worker on the device of the task's producer, or
 * -1. */
static int anchor_of(const yk_pool *pool, const yk_ready_task *task)
{
    if (task->producer < 0 || yk_task_allows(task, task->producer))
        return task->producer;
    for (int worker = 0; worker < pool->worker_count; worker++)
        if (same_device(pool, worker, task->producer) && yk_task_allows(task, worker))
            return worker;
    return -1;
}

/* `stamp` keeps the anchor. */
static bool may_take(const yk_pool *pool, const yk_ready_task *task, int worker)
{
    return yk_task_allows(task, worker) &&
           (task->stamp < 0 || same_device(pool, worker, (int)task->stamp));
}

static void ready(void *opaque, const yk_pool *pool, yk_ready_task *task)
{
    ws_state *state = opaque;
    const int anchor = anchor_of(pool, task);
    task->stamp = anchor;
    if (anchor >= 0)
        yk_task_queue_push(&state->workers[anchor].tied, task);
    else if (task->waker >= 0 && yk_task_allows(task, task->waker))
        yk_task_queue_push(&state->workers[task->waker].free, task);
    else
        yk_task_queue_push(&state->shared, task);
    yk_tally_add(&state->tally, pool, task, may_take, 1);
}

static yk_ready_task *hand_over(ws_state *state, const yk_pool *pool, const yk_task_pick *pick,
                                int worker)
{
    yk_tally_add(&state->tally, pool, pick->task, may_take, -1);
    state->tally.holding[worker]++;
    return yk_task_pick_take(pick);
}

/* Every queue is examined, so that the critical path runs first wherever it waits. Among equal
 * priorities a worker prefers its own tasks, and steals last. */
static yk_ready_task *next(void *opaque, const yk_pool *pool, int worker)
{
    ws_state *state = opaque;
    if (state->tally.waiting[worker] == 0)
        return NULL;
    yk_task_pick pick = {0};
    yk_task_pick_consider(&pick, &state->workers[worker].tied, worker);
    yk_task_pick_consider(&pick, &state->workers[worker].free, worker);
    yk_task_pick_consider(&pick, &state->shared, worker);
    for (int step = 1; step < pool->worker_count; step++) {
        const int victim = (worker + step) % pool->worker_count;
        if (same_device(pool, worker, victim))
            yk_task_pick_consider(&pick, &state->workers[victim].tied, worker);
        yk_task_pick_consider(&pick, &state->workers[victim].free, worker);
    }
    if (!pick.task || !yk_tally_can_spare(&state->tally, pool, pick.task, may_take, worker))
        return NULL;
    return hand_over(state, pool, &pick, worker);
}

static void done(void *opaque, const yk_pool *pool, const yk_ready_task *task, int worker,
                 double seconds)
{
    (void)pool, (void)task, (void)seconds;
    ws_state *state = opaque;
    state->tally.holding[worker]--;
}

static const yk_task_policy tasks = {
    .state_size = sizeof(ws_state),
    .worker_state_size = sizeof(worker_state),
    .ready = ready,
    .next = next,
    .done = done,
};

const yk_scheduler yk_sched_ws = {
    .size = sizeof(yk_scheduler),
    .name = "ws",
    .summary = "work stealing: the first idle worker, but a consumer stays with its data",
    .tasks = &tasks,
};
