/* The workers' deques of nested host tasks, and what a worker does while its host task waits.
 *
 * A host task stays on the thread that starts it, which holds its worker's turn meanwhile. While
 * the task waits, the thread runs kernels and the task's own descendants, but no other host task,
 * as with OpenMP's tied tasks. So a stack grows only as deep as the tasks nest. */
#ifndef YOKE_EXEC_QUEUES_CHILDREN_H
#define YOKE_EXEC_QUEUES_CHILDREN_H

#include "exec/executor.h"

/* A host task's place in its tree. The root is a command, and is never in a deque. */
typedef struct yk_child {
    struct yk_child *older, *newer;
    struct yk_child *parent, *root;
} yk_child;

/* Around a host task that is a command, on its worker's own thread. */
void yk_children_enter_call(yk_executor *executor, int worker);
void yk_children_leave_call(yk_executor *executor, int worker);

/* Idle workers look for children only while some root is counted. */
void yk_children_count_roots(yk_executor *executor, int change);

/* For a child that is ready. Any thread may call it. */
void yk_children_push(yk_executor *executor, int worker, yk_child *child);

/* For an idle worker: whether there is a child that it may take. */
bool yk_children_are_ready(const yk_executor *executor, int worker);

/* For an idle worker: runs some children, if it finds any. It looks at the deque of `*victim`, and
 * moves that on if the deque is empty. */
bool yk_children_steal(yk_executor *executor, int worker, int *victim);

/* Whether the worker's host task is waiting, and has no descendant to run. */
bool yk_children_is_waiting(const yk_executor *executor, int worker);

typedef struct yk_parents_wait {
    yk_executor *executor;
    int worker;
    const yk_child *parent;
    bool (*test)(const void *context);
    const void *context;
} yk_parents_wait;

/* The newest child in the worker's own deque, if it descends from the parent and no command waits
 * for the worker. Otherwise NULL. */
yk_child *yk_children_pop(const yk_parents_wait *wait);

/* Runs kernels, spins or sleeps. Gives a descendant to run, or NULL once the test has passed. */
yk_child *yk_children_await(const yk_parents_wait *wait);

/* The test of a task that waits on that worker may pass now. */
void yk_children_notify(yk_executor *executor, int worker);
/* The same for every worker whose task sleeps. */
void yk_children_notify_all(yk_executor *executor);

#endif
