/* What `hpiww` and `icount` share. Each worker has a short window of tasks, the paper's issue
 * queue, and a task waits outside while every window that it may enter is closed. */
#ifndef YOKE_SCHED_WINDOW_H
#define YOKE_SCHED_WINDOW_H

#include "weights.h"

typedef struct yk_window {
    yk_task_queue queue; /* the worker's tasks that it has not asked for yet */
    yk_weights weights;
} yk_window;

typedef struct yk_windows {
    yk_task_queue waiting;
    int turn; /* the worker that wins the next tie */
    yk_window workers[];
} yk_windows;

/* A window closes when it is full, or when its history is full and it weighs more than `limit`
 * seconds. An empty window is open whatever the limit, so no task waits for ever. */
bool yk_window_is_open(const yk_window *window, double limit);

/* ICOUNT's choice: the open window with the fewest tasks that `task` may enter, or -1. */
int yk_windows_emptiest(const yk_windows *windows, const yk_pool *pool, const yk_ready_task *task,
                        double limit);

/* With a `worker` of -1, the task waits. */
void yk_windows_enter(yk_windows *windows, const yk_pool *pool, yk_ready_task *task, int worker);

/* A policy's `next`. */
yk_ready_task *yk_windows_next(void *state, const yk_pool *pool, int worker);

/* Records a completed task's weight, and lets waiting tasks in. */
void yk_windows_leave(yk_windows *windows, const yk_pool *pool, const yk_ready_task *task,
                      int worker, double limit);

#endif
