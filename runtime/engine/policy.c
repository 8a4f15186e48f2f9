#include "engine/policy.h"

#include "base/clock.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

/* Waking a thread takes tens of microseconds, so a worker first waits this long awake. */
static const double spin_seconds = 200e-6;
/* StarPU may have chores for a worker that no task announces. */
static const long nap_nanoseconds = 50L * 1000 * 1000;

typedef struct queue {
    _Alignas(64) starpu_pthread_mutex_t lock;
    starpu_pthread_cond_t filled;
    struct starpu_task_list tasks;
    atomic_int length; /* may be read without the lock */
    double idle_since; /* the worker's own; 0 while it has work */
} queue;

static queue queues[STARPU_NMAXWORKERS];
static atomic_bool stopping;

static void start(unsigned context)
{
    (void)context;
    stopping = false;
    for (queue *each = queues; each < queues + STARPU_NMAXWORKERS; each++) {
        starpu_pthread_mutex_init(&each->lock, NULL);
        starpu_pthread_cond_init(&each->filled, NULL);
        starpu_task_list_init(&each->tasks);
        each->idle_since = 0;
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

void yk_policy_stop_sleeping(void)
{
    stopping = true;
    for (queue *each = queues; each < queues + STARPU_NMAXWORKERS; each++) {
        starpu_pthread_mutex_lock(&each->lock);
        starpu_pthread_cond_signal(&each->filled);
        starpu_pthread_mutex_unlock(&each->lock);
    }
}

static int push(struct starpu_task *task)
{
    const int worker = (int)task->workerid;
    queue *own = &queues[worker];
    starpu_pthread_mutex_lock(&own->lock);
    if (task->priority > 0)
        starpu_task_list_push_front(&own->tasks, task);
    else
        starpu_task_list_push_back(&own->tasks, task);
    starpu_push_task_end(task);
    own->length++;
    starpu_pthread_mutex_unlock(&own->lock);
    starpu_pthread_cond_signal(&own->filled);
#ifndef STARPU_NON_BLOCKING_DRIVERS
    starpu_wake_worker_relax_light(worker);
#endif
    return 0;
}

static void nap(queue *own)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += nap_nanoseconds;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    starpu_pthread_mutex_lock(&own->lock);
    if (own->length == 0 && !stopping)
        starpu_pthread_cond_timedwait(&own->filled, &own->lock, &until);
    starpu_pthread_mutex_unlock(&own->lock);
}

static void await_work(queue *own)
{
    if (own->idle_since == 0)
        own->idle_since = yk_clock_seconds();
    starpu_worker_relax_on();
    while (own->length == 0 && yk_clock_seconds() - own->idle_since < spin_seconds)
        sched_yield();
    if (own->length == 0)
        nap(own);
    starpu_worker_relax_off();
}

static struct starpu_task *pop(unsigned context)
{
    (void)context;
    queue *own = &queues[starpu_worker_get_id()];
    if (own->length == 0)
        await_work(own);
    if (own->length == 0)
        return NULL;
    starpu_pthread_mutex_lock(&own->lock);
    struct starpu_task *task = starpu_task_list_pop_front(&own->tasks);
    own->length--;
    starpu_pthread_mutex_unlock(&own->lock);
    own->idle_since = 0;
    return task;
}

struct starpu_sched_policy yk_policy = {
    .init_sched = start,
    .deinit_sched = stop,
    .push_task = push,
    .pop_task = pop,
    .policy_name = "yoke",
    .policy_description = "runs each task where Yoke's planner put it",
    .worker_type = STARPU_WORKER_LIST,
};
