/* A command's way from submission to its end: ready once its predecessors have ended, then
 * prepared, then queued for its worker once its copies have ended. */
#ifndef YOKE_EXEC_QUEUES_COMMANDS_H
#define YOKE_EXEC_QUEUES_COMMANDS_H

#include "exec/state.h"

/* Commands in order, linked by `state.next`. All zeros is empty. */
typedef struct yk_fifo {
    yk_command *first, *last;
} yk_fifo;

static inline void yk_fifo_push(yk_fifo *fifo, yk_command *command)
{
    command->state.next = NULL;
    *(fifo->first ? &fifo->last->state.next : &fifo->first) = command;
    fifo->last = command;
}

/* NULL if it is empty. */
static inline yk_command *yk_fifo_pop(yk_fifo *fifo)
{
    yk_command *command = fifo->first;
    if (command)
        fifo->first = command->state.next;
    return command;
}

/* Links commands to those that they follow, and sets off the ones that are ready. */
void yk_commands_start(yk_executor *executor, yk_command *const *commands, size_t count);

/* Fills in a run's `outcome.flop`, unless that is known. */
void yk_command_count_flop(yk_command *command);

/* The thread that holds a worker's turn. */
typedef enum yk_runner {
    YK_OWNER,
    YK_CALLER, /* on the worker's core */
    YK_THIEF
} yk_runner;

/* Runs a command from a worker's queues on this thread, which holds that worker's turn. Gives a
 * follower that is ready for the same worker and is in no queue, or NULL. `*now` is the time, and
 * is brought up to date. */
yk_command *yk_command_run(yk_executor *executor, yk_command *command, int worker, yk_runner runner,
                           double *now);

/* Lets a command's followers start. After YK_ENDED the command may be gone. `waker` may be -1. */
void yk_command_reach(yk_executor *executor, yk_command *command, yk_milestone milestone,
                      int waker);

/* Takes a ready task that a policy has given to `worker`. */
void yk_command_assign(yk_executor *executor, yk_command *command, int worker);

/* Takes a copy, or a command on the host, that is prepared and awaits no more copies. */
void yk_command_resume(yk_executor *executor, yk_command *command);

/* With the memories' lock: lists the copies from `first` on that can be enqueued now. */
yk_fifo yk_command_startable_copies(const yk_command *command, size_t first);

/* Without that lock. */
void yk_commands_resume(yk_executor *executor, yk_fifo commands);

/* From any thread: MPI is done with a send or a receive, whose outcome is filled in. */
void yk_command_end_message(yk_executor *executor, yk_command *command);

#endif
