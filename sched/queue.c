/* A queue of ready tasks: by priority, then first in, first out. */
#include "queue.h"

/* The task that `task` goes after, or NULL for the front. The search closes in from both ends, so
 * that an urgent task does not walk past a long tail of ordinary ones. */
static yk_ready_task *place_of(const yk_task_queue *queue, const yk_ready_task *task)
{
    const yk_ready_task *front = queue->first;
    yk_ready_task *back = queue->last;
    for (; back && back->priority < task->priority; back = back->previous, front = front->next)
        if (front->priority < task->priority)
            return front->previous;
    return back;
}

void yk_task_queue_push(yk_task_queue *queue, yk_ready_task *task)
{
    task->previous = place_of(queue, task);
    yk_ready_task **link = task->previous ? &task->previous->next : &queue->first;
    task->next = *link;
    *link = task;
    *(task->next ? &task->next->previous : &queue->last) = task;
    queue->length++;
}

void yk_task_queue_remove(yk_task_queue *queue, yk_ready_task *task)
{
    *(task->previous ? &task->previous->next : &queue->first) = task->next;
    *(task->next ? &task->next->previous : &queue->last) = task->previous;
    task->next = task->previous = NULL;
    queue->length--;
}

yk_ready_task *yk_task_queue_take(yk_task_queue *queue, int worker)
{
    yk_task_pick pick = {0};
    yk_task_pick_consider(&pick, queue, worker);
    return yk_task_pick_take(&pick);
}
