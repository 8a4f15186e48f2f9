/* What the engine's files share. */
#ifndef YOKE_ENGINE_STATE_H
#define YOKE_ENGINE_STATE_H

#include "base/status.h"
#include "device/backend.h"
#include "engine/engine.h"

#include <stdatomic.h>

struct yk_engine {
    const yk_machine *machine;
    int starpu_workers[YK_MAX_WORKERS];
    yk_context *contexts[YK_MAX_MEMORIES];

    atomic_bool lost_data; /* a copy failed, so the maps are no longer true */
    atomic_bool failed;    /* whoever sets it writes the two below */
    yk_status failure;
    char message[YK_MESSAGE_SIZE];
};

static inline const yk_backend *yk_engine_backend(const yk_engine *engine, int device)
{
    return yk_backend_for(engine->machine->devices[device].info.kind);
}

/* Carries out a step on the calling thread. */
void yk_engine_execute(yk_engine *engine, yk_step *step);

#endif
