/* What the thread that holds the runtime's lock tells the workers of its waits. */
#ifndef YOKE_EXEC_QUEUES_CALLER_H
#define YOKE_EXEC_QUEUES_CALLER_H

#include "exec/executor.h"

/* Between these two the caller only submits and waits, so the worker on its core leaves its
 * commands to the caller. They may nest. Of several threads, only the first to arrive counts. */
void yk_caller_arrive(yk_executor *executor);
void yk_caller_depart(yk_executor *executor);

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

/* After an arrival, and without the lock: blocks until the test passes. While all work in flight is
 * short, the caller runs some of it meanwhile. */
void yk_caller_wait(yk_executor *executor, const yk_awaited *awaited);

#endif
