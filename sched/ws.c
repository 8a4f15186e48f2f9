/* Work stealing (OmpSs-OpenCL, section 5.2). The first idle worker takes a ready task, whatever its
 * target, but a task that consumes another's output stays on the device that holds it. The cores
 * share their memory, so they are one device. `auto` lets an idle worker break that rule. */
#include "builtin.h"
#include "queue.h"
#include "tally.h"

typedef struct worker_state {
    yk_task_queue tied; /* they read this worker's output */
    yk_task_queue free; /* this worker made them ready */
    int64_t allowing;   /* `auto`: the waiting tasks that allow this worker, tied or not */
    bool finishing;     /* `auto`: it has made a task ready, so it is about to ask for one */
} worker_state;

typedef struct ws_state {
    yk_task_queue homeless; /* free tasks that no allowed worker made ready */
    yk_tally tally;
    worker_state workers[];
} ws_state;

static bool same_device(const yk_pool *pool, int one, int other)
{
    return one == other ||
           (pool->workers[one]->kind == YK_CPU && pool->workers[other]->kind == YK_CPU);
}

/* The allowed worker on its producer's device that a task is tied to, or -1. */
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
        yk_task_queue_push(&state->homeless, task);
    yk_tally_add(&state->tally, pool, task, may_take, 1);
}

static yk_ready_task *hand_over(ws_state *state, const yk_pool *pool, const yk_task_pick *pick,
                                int worker)
{
    yk_tally_add(&state->tally, pool, pick->task, may_take, -1);
    state->tally.holding[worker]++;
    return yk_task_pick_take(pick);
}

/* Every queue is looked at, so that the critical path runs first wherever it waits. Among equal
 * priorities a worker prefers its own tasks, and robs others last. */
static yk_ready_task *next(void *opaque, const yk_pool *pool, int worker)
{
    ws_state *state = opaque;
    if (state->tally.waiting[worker] == 0)
        return NULL;
    yk_task_pick pick = {0};
    yk_task_pick_consider(&pick, &state->workers[worker].tied, worker);
    yk_task_pick_consider(&pick, &state->workers[worker].free, worker);
    yk_task_pick_consider(&pick, &state->homeless, worker);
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

/* ---- auto ---- */

static void count_allowed(ws_state *state, const yk_pool *pool, const yk_ready_task *task,
                          int change)
{
    for (int worker = 0; worker < pool->worker_count; worker++)
        if (yk_task_allows(task, worker))
            state->workers[worker].allowing += change;
}

/* The tasks tied to a worker, less the one that it is about to start. */
static int64_t surplus_of(const ws_state *state, int worker)
{
    const worker_state *own = &state->workers[worker];
    return own->tied.length - (state->tally.holding[worker] == 0 || own->finishing);
}

/* Only a device's surplus is taken. Otherwise a chain would hop between idle devices, and drag its
 * data along. */
static yk_ready_task *take_from_another_device(ws_state *state, const yk_pool *pool, int worker)
{
    int cores = 0;
    int64_t cores_surplus = 0;
    for (; cores < pool->worker_count && pool->workers[cores]->kind == YK_CPU; cores++)
        cores_surplus += surplus_of(state, cores);
    yk_task_pick pick = {0};
    for (int victim = 0; victim < pool->worker_count; victim++)
        if ((victim < cores ? cores_surplus : surplus_of(state, victim)) > 0)
            yk_task_pick_consider(&pick, &state->workers[victim].tied, worker);
    return pick.task ? hand_over(state, pool, &pick, worker) : NULL;
}

static void ready_auto(void *opaque, const yk_pool *pool, yk_ready_task *task)
{
    ws_state *state = opaque;
    ready(state, pool, task);
    count_allowed(state, pool, task, 1);
    if (task->waker >= 0)
        state->workers[task->waker].finishing = true;
}

static yk_ready_task *next_auto(void *opaque, const yk_pool *pool, int worker)
{
    ws_state *state = opaque;
    state->workers[worker].finishing = false;
    yk_ready_task *task = next(state, pool, worker);
    if (!task && state->tally.holding[worker] == 0 && state->workers[worker].allowing > 0)
        task = take_from_another_device(state, pool, worker);
    if (task)
        count_allowed(state, pool, task, -1);
    return task;
}

const yk_task_policy yk_tasks_auto = {
    .state_size = sizeof(ws_state),
    .worker_state_size = sizeof(worker_state),
    .ready = ready_auto,
    .next = next_auto,
    .done = done,
};
