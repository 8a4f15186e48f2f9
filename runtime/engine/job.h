/* A StarPU task with what it points to. StarPU does not free it, so later tasks can still depend on
 * it. */
#ifndef YOKE_ENGINE_JOB_H
#define YOKE_ENGINE_JOB_H

#include "engine/state.h"

#include <starpu.h>

typedef struct yk_job {
    struct starpu_task task; /* first, so that a task leads to its job */
    yk_engine *engine;
    yk_step *step;
    yk_ready_task ready; /* for late work */
    bool in_background;  /* its device is still at it when its function returns */
    bool ended;
} yk_job;

/* Carries out a step on the calling thread. */
void yk_job_execute(yk_job *job);
/* Once a late job's device is done with it. A second call does nothing. */
void yk_job_end(yk_job *job);

#endif
