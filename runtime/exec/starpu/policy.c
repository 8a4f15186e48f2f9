#include "exec/starpu/policy.h"

#include "exec/queues/waiting.h"

/* StarPU may have chores for a worker that no task announces. */
static const double sleep_seconds = 50e-3;

typedef struct task_queue {
    yk_condition filled;
    struct starpu_task_list tasks;
} task_queue;

static task_queue queues[STARPU_NMAXWORKERS];
static atomic_bool running;

static void start(unsigned context)
{
    (void)context;
    for (task_queue *each = queues; each < queues + STARPU_NMAXWORKERS; each++) {
        yk_condition_start(&each->filled);
        starpu_task_list_init(&each->tasks);
    }
    running = true;
}

static void stop(unsigned context)
{
    (void)context;
    for (task_queue *each = queues; each < queues + STARPU_NMAXWORKERS; each++)
        yk_condition_stop(&each->filled);
}

static void wake(unsigned worker)
{
    yk_condition_signal(&queues[worker].filled);
#if !defined(STARPU_NON_BLOCKING_DRIVERS) || defined(STARPU_SIMGRID)
    starpu_wake_worker_relax_light((int)worker);
#endif
}

void yk_policy_end(void)
{
    if (!atomic_exchange(&running, false))
        return;
    for (unsigned worker = 0; worker < starpu_worker_get_count(); worker++)
        wake(worker);
}

/* Other code in the process may call starpu_init too, and then gets this StarPU. Its tasks go to
 * the first worker that can run them. */
static int push(struct starpu_task *task)
{
    unsigned worker = task->workerid;
    for (unsigned others = starpu_worker_get_count() - 1;
         others > 0 && !starpu_worker_can_execute_task_first_impl(worker, task, NULL); others--)
        worker = (worker + 1) % starpu_worker_get_count();
    starpu_push_task_end(task);
    starpu_pthread_mutex_lock(&queues[worker].filled.lock);
    starpu_task_list_push_back(&queues[worker].tasks, task);
    starpu_pthread_mutex_unlock(&queues[worker].filled.lock);
    wake(worker);
    return 0;
}

/* A simulated worker sleeps in StarPU, until it is woken. */
static struct starpu_task *pop(unsigned context)
{
    (void)context;
    task_queue *own = &queues[starpu_worker_get_id()];
    if (YK_MAY_SPIN)
        starpu_worker_relax_on();
    starpu_pthread_mutex_lock(&own->filled.lock);
    if (YK_MAY_SPIN && running && starpu_task_list_empty(&own->tasks))
        yk_condition_wait(&own->filled, sleep_seconds);
    struct starpu_task *task =
        starpu_task_list_empty(&own->tasks) ? NULL : starpu_task_list_pop_front(&own->tasks);
    starpu_pthread_mutex_unlock(&own->filled.lock);
    if (YK_MAY_SPIN)
        starpu_worker_relax_off();
    return task;
}

struct starpu_sched_policy yk_policy = {
    .init_sched = start,
    .deinit_sched = stop,
    .push_task = push,
    .pop_task = pop,
    .policy_name = "yoke",
    .policy_description = "runs each task on the worker that it names",
    .worker_type = STARPU_WORKER_LIST,
};
