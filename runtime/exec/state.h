/* What the engine's files share. */
#ifndef YOKE_EXEC_STATE_H
#define YOKE_EXEC_STATE_H

#include "backend/backend.h"
#include "base/status.h"
#include "exec/executor.h"

#include <stdatomic.h>

struct yk_engine {
    const yk_machine *machine;
    yk_store *store; /* or NULL */
    int starpu_workers[YK_MAX_WORKERS];
    int devices_of_workers[YK_MAX_WORKERS]; /* the other way round */
    yk_context *contexts[YK_MAX_MEMORIES];
    double
        last_ends[YK_MAX_MEMORIES]; /* each worker's own: when its last background kernel ended */
    bool needs_polling[YK_MAX_MEMORIES]; /* likewise: whether it may have work in the background */
    YK_VECTOR(void *) codelets;
    void *peer_codelets[YK_MAX_MEMORIES]; /* those among them that copy from each memory */
    bool prefetch;
    bool starpu_places; /* one of StarPU's own policies places late work */
    bool has_crew;

    atomic_bool cancelled; /* for good, by a failure on some rank */
    atomic_bool lost_data; /* a copy failed, so the maps are no longer true */
    atomic_bool failed;    /* whoever sets it writes the two below */
    yk_status failure;
    char message[YK_MESSAGE_SIZE];
};

static inline const yk_backend *yk_engine_backend(const yk_engine *engine, int device)
{
    return yk_backend_for(engine->machine->devices[device].info.kind);
}

/* For an accelerator's worker, before it starts what may go on in the background. */
static inline yk_context *yk_engine_begin_errand(yk_engine *engine, int memory, yk_errand errand)
{
    yk_context *context = engine->contexts[memory];
    context->errand = errand;
    engine->needs_polling[memory] = context->backend->poll != NULL;
    return context;
}

/* For any worker. Returns whether some of its background work has ended. */
bool yk_engine_poll(yk_engine *engine, int device);

/* Keep this thread's message as the engine's failure, unless it has one, and return the status. */
yk_status yk_engine_fail(yk_engine *engine, yk_status status);
yk_status yk_engine_fail_copy(yk_engine *engine, yk_status status, const yk_box *box, int device);
yk_status yk_engine_fail_run(yk_engine *engine, yk_status status, const yk_command *command);

#endif
