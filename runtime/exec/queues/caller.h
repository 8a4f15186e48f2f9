/* What the thread that holds the runtime's lock tells the workers of its waits. */
#ifndef YOKE_EXEC_QUEUES_CALLER_H
#define YOKE_EXEC_QUEUES_CALLER_H

#include "exec/executor.h"

/* Between these two the caller only submits and waits, so the worker on its core leaves its
 * commands to the caller. They may nest. */
void yk_caller_arrive(yk_executor *executor);
void yk_caller_depart(yk_executor *executor);

typedef struct yk_caller_leave {
    int arrivals;
    bool is_caller; /* of the threads that wait without the lock, only one may run commands */
} yk_caller_leave;

/* Before a thread lets the lock go in the middle of a call, and once it has the lock again. */
yk_caller_leave yk_caller_go(yk_executor *executor, bool to_wait);
void yk_caller_come_back(yk_executor *executor, yk_caller_leave leave);

typedef struct yk_awaited {
    bool (*test)(const void *context);
    const void *context;
    const yk_command *command; /* whose end makes the test pass; NULL if any command's may */
    /* The caller may run its core's chunks of long loops, and so return later than that. */
    bool may_overrun;
} yk_awaited;

/* While all work in flight is short: runs some of it, or spins for a moment. Returns whether the
 * test has passed. That is too brief to let the lock go for. */
bool yk_caller_wait_briefly(yk_executor *executor, const yk_awaited *awaited);

/* Without the lock: blocks until the test passes. While all work in flight is
 * short, the caller runs some of it meanwhile. */
void yk_caller_wait(yk_executor *executor, yk_caller_leave leave, const yk_awaited *awaited);

#endif
