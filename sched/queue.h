/* Keeps queues in order, and picks a worker's most urgent task from several. */
#ifndef YOKE_SCHED_QUEUE_H
#define YOKE_SCHED_QUEUE_H

#include <yoke/scheduler.h>

/* Inserts a task after all tasks that it does not go before. The search closes in from both ends,
 * so that an urgent task does not walk past a long tail of ordinary ones. */
static inline void yk_task_queue_insert(yk_task_queue *queue, yk_ready_task *task,
                                        bool (*goes_before)(const yk_ready_task *,
                                                            const yk_ready_task *))
{
    const yk_ready_task *front = queue->first;
    yk_ready_task *back = queue->last;
    for (; back && goes_before(task, back); back = back->previous, front = front->next)
        if (goes_before(task, front)) {
            back = front->previous;
            break;
        }
    task->previous = back;
    yk_ready_task **link = back ? &back->next : &queue->first;
    task->next = *link;
    *link = task;
    *(task->next ? &task->next->previous : &queue->last) = task;
    queue->length++;
}

/* Start from all zeros. */
typedef struct yk_task_pick {
    yk_task_queue *queue;
    yk_ready_task *task;
} yk_task_pick;

/* Among equal priorities, the queue that was considered first wins. */
static inline void yk_task_pick_consider(yk_task_pick *pick, yk_task_queue *queue, int worker)
{
    for (yk_ready_task *task = queue->first; task; task = task->next) {
        if (pick->task && task->priority <= pick->task->priority)
            return;
        if (yk_task_allows(task, worker)) {
            *pick = (yk_task_pick){queue, task};
            return;
        }
    }
}

/* Removes the picked task from its queue, or gives NULL. */
static inline yk_ready_task *yk_task_pick_take(const yk_task_pick *pick)
{
    if (pick->task)
        yk_task_queue_remove(pick->queue, pick->task);
    return pick->task;
}

#endif
