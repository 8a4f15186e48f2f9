/* What the executor's files share. */
#ifndef YOKE_EXEC_STATE_H
#define YOKE_EXEC_STATE_H

#include "backend/backend.h"
#include "backend/cpu/variants.h"
#include "base/status.h"
#include "exec/executor.h"
#include "exec/queues/waiting.h"
#include "plan/memory/coherence.h"

typedef struct yk_workers yk_workers;
typedef struct yk_device_queues yk_device_queues;
typedef struct yk_policies yk_policies;

struct yk_executor {
    const yk_machine *machine;
    yk_store *store; /* or NULL */
    yk_specialiser *specialiser;
    yk_workers *workers;
    yk_policies *policies;
    yk_context *contexts[YK_MAX_MEMORIES];
    yk_device_queues *devices[YK_MAX_MEMORIES];
    bool has_accelerators, prefetch;
    bool has_trace;
    bool starpu_places; /* one of StarPU's own policies places the tasks */
    yk_window_hook window;
    atomic_bool cancelled; /* for good, by a failure on some rank */
    atomic_bool lost_data; /* a copy failed, so the maps are no longer true */
    atomic_bool failure_lock;
    atomic_bool failed; /* set once the two below have been written */
    yk_status failure;
    char message[YK_MESSAGE_SIZE];
    int starpu_workers[YK_MAX_WORKERS];
    int devices_of_workers[YK_MAX_WORKERS]; /* the other way round */
    starpu_pthread_mutex_t memory_lock;     /* taken after the policies' lock, if at all */
    yk_memories memories;
    yk_usage copy_usage[YK_MAX_WORKERS]; /* under that lock too */
};

static inline const yk_backend *yk_executor_backend(const yk_executor *executor, int device)
{
    return yk_backend_for(executor->machine->devices[device].info.kind);
}

static inline void yk_lock_memories(yk_executor *executor)
{
    yk_mutex_take(&executor->memory_lock);
}

static inline void yk_unlock_memories(yk_executor *executor)
{
    starpu_pthread_mutex_unlock(&executor->memory_lock);
}

/* After a failure, kernels and reductions do not run. */
static inline bool yk_executor_cancels(const yk_executor *executor, const yk_command *command)
{
    return command->kind <= YK_COMMAND_COMBINE && (executor->failed || executor->cancelled);
}

/* As yk_executor_fail, for a failure after which the maps cannot be trusted. Accepts YK_OK. */
void yk_executor_lose_data(yk_executor *executor, yk_status status);

#endif
