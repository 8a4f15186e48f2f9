/* Counts for policies whose workers take tasks from common queues. The counts tell a worker at once
 * that no task is available to it, however many tasks wait for other workers. */
#ifndef YOKE_SCHED_TALLY_H
#define YOKE_SCHED_TALLY_H

#include <yoke/scheduler.h>

/* The answer must not change while the task waits. */
typedef bool (*yk_may_take)(const yk_pool *pool, const yk_ready_task *task, int worker);

typedef struct yk_tally {
    int64_t waiting[YK_MAX_WORKERS]; /* tasks that the worker may take */
    int holding[YK_MAX_WORKERS];     /* tasks that the worker took and has not finished */
} yk_tally;

static inline void yk_tally_add(yk_tally *tally, const yk_pool *pool, const yk_ready_task *task,
                                yk_may_take may_take, int change)
{
    for (int worker = 0; worker < pool->worker_count; worker++)
        if (may_take(pool, task, worker))
            tally->waiting[worker] += change;
}

/* A busy accelerator asks for its next task in advance, and must not take a task that an idle
 * worker is about to start. */
static inline bool yk_tally_can_spare(const yk_tally *tally, const yk_pool *pool,
                                      const yk_ready_task *task, yk_may_take may_take, int asker)
{
    if (tally->holding[asker] == 0)
        return true;
    int idle = 0;
    for (int worker = 0; worker < pool->worker_count; worker++)
        idle += tally->holding[worker] == 0 && may_take(pool, task, worker);
    return tally->waiting[asker] > idle;
}

#endif
