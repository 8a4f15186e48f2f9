/* A task scheduler with one queue for all workers: by priority, then in order of arrival. */
#include <yoke/scheduler.h>

static void ready(void *queue, const yk_pool *pool, yk_ready_task *task)
{
    (void)pool;
    yk_task_queue_push(queue, task);
}

static yk_ready_task *next(void *queue, const yk_pool *pool, int worker)
{
    (void)pool;
    return yk_task_queue_take(queue, worker);
}

static const yk_task_policy tasks = {
    .state_size = sizeof(yk_task_queue),
    .ready = ready,
    .next = next,
};

const yk_scheduler yoke_scheduler = {
    .size = sizeof(yk_scheduler),
    .name = "central",
    .summary = "one queue for all workers",
    .tasks = &tasks,
};
