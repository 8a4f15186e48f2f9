/* A command as the engine has it: a StarPU task, or on the crew just a count and a list. StarPU
 * does not free the task, so later ones can still depend on it. */
#ifndef YOKE_ENGINE_JOB_H
#define YOKE_ENGINE_JOB_H

#include "exec/state.h"

#include <starpu.h>

typedef struct yk_edge yk_edge;

typedef struct yk_job {
    struct starpu_task task; /* first, so that a task leads to its job */
    starpu_pthread_mutex_t successors_lock;
    bool closed; /* to new successors, since its work is done */
    bool ended;

    yk_engine *engine;
    yk_command *command;
    yk_ready_task ready;  /* for late work */
    bool in_background;   /* its device is still at it when its function returns */
    atomic_bool executed; /* its function has returned, and written its outcome */

    /* The crew uses these in place of the first group. */
    atomic_bool finished;
    bool is_long;
    int device;
    double elements; /* in its boxes */
    atomic_size_t blockers;
    yk_edge *_Atomic followers;
    struct yk_job *next;
} yk_job;

/* Carries out a command on the calling thread. */
void yk_job_execute(yk_job *job);
/* The same, for a command on the host that has a worker but no job. */
void yk_command_carry_out(yk_engine *engine, yk_command *command);
/* Once a late job's device is done with it. A second call does nothing. */
void yk_job_end(yk_job *job);

#endif
