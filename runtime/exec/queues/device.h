/* An accelerator's queues. Its worker prepares each run, enqueues the run and the copies on the
 * device's streams, and tests them, without ever waiting for the device. */
#ifndef YOKE_EXEC_QUEUES_DEVICE_H
#define YOKE_EXEC_QUEUES_DEVICE_H

#include "exec/state.h"

/* Free it with free. */
yk_status yk_device_queues_create(yk_executor *executor, int device, yk_device_queues **queues);

/* From any thread: takes a ready run or join, or a copy that can start, for the command's worker.
 */
void yk_device_push(yk_executor *executor, yk_command *command);

/* From any thread, for a run that is over. If it has rows to return to other memories, this starts
 * those copies and gives true. The last of them ends the run. */
bool yk_device_return_rows(yk_executor *executor, yk_command *command);

/* The rest are for the device's worker. This one returns whether anything started or ended. */
bool yk_device_progress(yk_device_queues *queues);

bool yk_device_is_idle(const yk_device_queues *queues);

typedef enum yk_device_state {
    YK_DEVICE_IDLE,     /* the worker is poked when there is more to do */
    YK_DEVICE_NOTIFIES, /* `wake` will be called */
    YK_DEVICE_POLLS
} yk_device_state;

/* Before the worker sleeps. */
yk_device_state yk_device_watch(yk_device_queues *queues, void (*wake)(void *), void *argument);

#endif
