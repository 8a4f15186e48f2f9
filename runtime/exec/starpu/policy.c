#include "exec/starpu/policy.h"

#include "base/clock.h"
#include "engine/crew.h"
#include "exec/placement.h"

#include <sched.h>
#include <time.h>
#include <unistd.h>

/* Waking a thread takes tens of microseconds, so a worker first waits this long awake. */
static const double spin_seconds = 200e-6;
/* StarPU may have chores for a worker that no task announces. */
static const long nap_nanoseconds = 50L * 1000 * 1000;
/* Between polls of a worker that nothing can wake. */
static const useconds_t poll_microseconds = 20;

typedef struct queue {
    _Alignas(64) starpu_pthread_mutex_t lock;
    starpu_pthread_cond_t filled;
    struct starpu_task_list tasks;
    atomic_int length; /* may be read without the lock */
    uint64_t heard;    /* the worker's own: the news that it has acted on */
} queue;

static queue queues[STARPU_NMAXWORKERS];
static yk_engine *_Atomic engine; /* NULL before the beginning and after the end */
static atomic_bool stopping;
static atomic_int sleepers, transfers_expected;
static atomic_uint_fast64_t
    news; /* counts the times that schedulers may have got something to give out */
static int polling_hook = -1;

static _Thread_local double idle_since; /* 0 while the worker has work */

static void start(unsigned context)
{
    (void)context;
    stopping = false;
    for (queue *each = queues; each < queues + STARPU_NMAXWORKERS; each++) {
        starpu_pthread_mutex_init(&each->lock, NULL);
        starpu_pthread_cond_init(&each->filled, NULL);
        starpu_task_list_init(&each->tasks);
        each->heard = news;
    }
}

static void stop(unsigned context)
{
    (void)context;
    for (queue *each = queues; each < queues + STARPU_NMAXWORKERS; each++) {
        starpu_pthread_mutex_destroy(&each->lock);
        starpu_pthread_cond_destroy(&each->filled);
    }
}

/* ---- Sleeping and waking ---- */

static void wake(int worker)
{
    if (sleepers > 0) {
        starpu_pthread_mutex_lock(&queues[worker].lock);
        starpu_pthread_mutex_unlock(&queues[worker].lock);
        starpu_pthread_cond_signal(&queues[worker].filled);
    }
#if !defined(STARPU_NON_BLOCKING_DRIVERS) || defined(STARPU_SIMGRID)
    starpu_wake_worker_relax_light(worker);
#endif
}

static void wake_all(void)
{
    for (int worker = 0; worker < (int)starpu_worker_get_count(); worker++)
        wake(worker);
}

static bool has_reason_to_look(const queue *own, bool accelerator)
{
    const yk_engine *running = engine;
    return own->length > 0 || own->heard != news || stopping || (running && running->has_crew) ||
           (accelerator && transfers_expected > 0);
}

static void nap(queue *own, bool accelerator)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += nap_nanoseconds;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    starpu_pthread_mutex_lock(&own->lock);
    sleepers++;
    if (!has_reason_to_look(own, accelerator))
        starpu_pthread_cond_timedwait(&own->filled, &own->lock, &until);
    sleepers--;
    starpu_pthread_mutex_unlock(&own->lock);
}

static double idle_seconds(void)
{
    const double now = yk_clock_seconds();
    if (idle_since == 0)
        idle_since = now;
    return now - idle_since;
}

static void await_work(queue *own, bool accelerator)
{
    starpu_worker_relax_on();
    while (!has_reason_to_look(own, accelerator) && idle_seconds() < spin_seconds)
        sched_yield();
    if (!has_reason_to_look(own, accelerator))
        nap(own, accelerator);
    starpu_worker_relax_off();
}

/* StarPU calls this whenever a worker polls: for a transfer, for a kernel in the background, or,
 * under one of its own policies, for a task. Beside a device on the same core, even yielding costs
 * that device dear. */
static unsigned poll_politely(void *unused)
{
    (void)unused;
    const int worker = starpu_worker_get_id();
    yk_engine *running = engine;
    if (worker < 0 || !running)
        return 1;
    const int device = running->devices_of_workers[worker];
    if (yk_engine_poll(running, device))
        yk_policy_note_activity();
    const bool crowded = running->machine->devices[device].info.shares_the_cpu;
    const double idle = idle_seconds();
    if (idle > (crowded ? spin_seconds / 10 : spin_seconds * 10))
        usleep(poll_microseconds);
    else if (idle > spin_seconds / 10)
        sched_yield();
    return 1;
}

void yk_policy_note_activity(void)
{
    idle_since = 0;
}

void yk_policy_expect_transfers(int change)
{
    if (atomic_fetch_add(&transfers_expected, change) == 0 && !engine->starpu_places)
        wake_all();
}

void yk_policy_begin(yk_engine *started)
{
    engine = started;
    transfers_expected = 0;
    if (started->has_crew)
        wake_all();
    /* Calling a hook takes StarPU sixteen locks, so cores alone go without. */
    if (!yk_is_simulated() &&
        (started->starpu_places || started->machine->device_count > started->machine->core_count))
        polling_hook = starpu_progression_hook_register(poll_politely, NULL);
}

void yk_policy_stop_polling(void)
{
    if (polling_hook >= 0)
        starpu_progression_hook_deregister(polling_hook);
    polling_hook = -1;
}

void yk_policy_end(void)
{
    engine = NULL;
    stopping = true;
    wake_all();
}

/* ---- Tasks ---- */

/* Other code in the process may call starpu_init too, and then gets this StarPU. */
static bool is_a_job(const struct starpu_task *task)
{
    return task->cl_arg == task;
}

static bool is_late(const struct starpu_task *task)
{
    return is_a_job(task) && task->cl->can_execute != NULL;
}

static int worker_for(struct starpu_task *task)
{
    unsigned worker = task->workerid;
    for (unsigned others = starpu_worker_get_count() - 1;
         !is_a_job(task) && others > 0 &&
         !starpu_worker_can_execute_task_first_impl(worker, task, NULL);
         others--)
        worker = (worker + 1) % starpu_worker_get_count();
    return (int)worker;
}

static int push(struct starpu_task *task)
{
    starpu_push_task_end(task);
    if (is_late(task)) {
        const int waker = starpu_worker_get_id();
        yk_placement_ready((yk_job *)task, waker < 0 ? -1 : engine->devices_of_workers[waker]);
        news++;
        wake_all();
        return 0;
    }
    const int worker = worker_for(task);
    queue *own = &queues[worker];
    starpu_pthread_mutex_lock(&own->lock);
    if (task->priority > 0)
        starpu_task_list_push_front(&own->tasks, task);
    else
        starpu_task_list_push_back(&own->tasks, task);
    own->length++;
    starpu_pthread_mutex_unlock(&own->lock);
    wake(worker);
    return 0;
}

static struct starpu_task *take_pinned(queue *own)
{
    starpu_pthread_mutex_lock(&own->lock);
    struct starpu_task *task = starpu_task_list_pop_front(&own->tasks);
    own->length--;
    starpu_pthread_mutex_unlock(&own->lock);
    return task;
}

/* A worker that got a task asks again next time, news or no news. */
static struct starpu_task *take_late(queue *own, int worker)
{
    const uint64_t latest = news;
    const yk_engine *running = engine;
    yk_job *job = own->heard != latest && running && !running->has_crew
                      ? yk_placement_next(running->devices_of_workers[worker])
                      : NULL;
    if (!job)
        own->heard = latest;
    return job ? &job->task : NULL;
}

static struct starpu_task *take(queue *own, int worker)
{
    return own->length > 0 ? take_pinned(own) : take_late(own, worker);
}

static struct starpu_task *pop(unsigned context)
{
    (void)context;
    const int worker = starpu_worker_get_id();
    const yk_engine *running = engine;
    queue *own = &queues[worker];
    if (running && running->has_crew && own->length == 0) {
        starpu_worker_relax_on();
        yk_crew_work(running->devices_of_workers[worker]);
        starpu_worker_relax_off();
        return NULL;
    }
    struct starpu_task *task = take(own, worker);
    /* A simulated worker sleeps in StarPU, until it is woken. */
    if (!task && !yk_is_simulated()) {
        await_work(own, starpu_worker_get_type(worker) != STARPU_CPU_WORKER);
        task = take(own, worker);
    }
    if (task)
        yk_policy_note_activity();
    return task;
}

/* StarPU calls this before it releases the task's successors. */
static void finish(struct starpu_task *task, unsigned context)
{
    (void)context;
    if (!is_late(task))
        return;
    yk_job_end((yk_job *)task);
    if (yk_placement_done((yk_job *)task)) {
        news++;
        wake_all();
    }
}

struct starpu_sched_policy yk_policy = {
    .init_sched = start,
    .deinit_sched = stop,
    .push_task = push,
    .pop_task = pop,
    .post_exec_hook = finish,
    .policy_name = "yoke",
    .policy_description = "runs each task where Yoke's planner or scheduler puts it",
    .worker_type = STARPU_WORKER_LIST,
};
