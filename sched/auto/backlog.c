#include "backlog.h"

#include "../queue.h"

static bool goes_before(const yk_ready_task *one, const yk_ready_task *other)
{
    return one->priority != other->priority ? one->priority > other->priority
                                            : one->path > other->path;
}

void yk_backlog_push(yk_task_queue *queue, yk_ready_task *task)
{
    yk_task_queue_insert(queue, task, goes_before);
}

static yk_ready_task *merge(yk_ready_task *earlier, yk_ready_task *later)
{
    yk_ready_task *first = NULL, **link = &first;
    while (earlier && later) {
        yk_ready_task **taken = goes_before(later, earlier) ? &later : &earlier;
        *link = *taken;
        link = &(*taken)->next;
        *taken = *link;
    }
    *link = earlier ? earlier : later;
    return first;
}

/* Takes `count` tasks off the front of a list, and sorts them. Only the `next` links are
 * maintained. */
static yk_ready_task *sort_front(yk_ready_task **list, int64_t count)
{
    if (count == 1) {
        yk_ready_task *task = *list;
        *list = task->next;
        task->next = NULL;
        return task;
    }
    yk_ready_task *earlier = sort_front(list, count / 2);
    return merge(earlier, sort_front(list, count - count / 2));
}

void yk_backlog_sort(yk_task_queue *queue)
{
    if (queue->length < 2)
        return;
    yk_ready_task *list = queue->first;
    queue->first = sort_front(&list, queue->length);
    queue->last = NULL;
    for (yk_ready_task *task = queue->first; task; task = task->next) {
        task->previous = queue->last;
        queue->last = task;
    }
}
