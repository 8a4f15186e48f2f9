/* What the thread that holds the runtime's lock tells the workers of its waits. */
#ifndef YOKE_EXEC_QUEUES_CALLER_H
#define YOKE_EXEC_QUEUES_CALLER_H

#include "exec/executor.h"

/* Between these two the caller only submits and waits, so the worker on its core leaves its
 * commands to the caller. They may nest. */
void yk_caller_arrive(yk_executor *executor);
void yk_caller_depart(yk_executor *executor);

/* As yk_executor_wait, but the caller may also run its core's chunks of long loops, and so return
 * later than the command ends. */
void yk_caller_work_until(yk_executor *executor, const yk_command *command);

#endif
