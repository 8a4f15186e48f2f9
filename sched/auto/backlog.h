/* Ready tasks, most urgent first: by priority, then by the longest path, then by arrival. */
#ifndef YOKE_SCHED_AUTO_BACKLOG_H
#define YOKE_SCHED_AUTO_BACKLOG_H

#include <yoke/scheduler.h>

void yk_backlog_push(yk_task_queue *queue, yk_ready_task *task);
/* Sorts the queue again, after the tasks' paths have changed. */
void yk_backlog_sort(yk_task_queue *queue);

#endif
