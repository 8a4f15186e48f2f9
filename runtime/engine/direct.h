/* Orders commands for the crew, as StarPU otherwise does. */
#ifndef YOKE_ENGINE_DIRECT_H
#define YOKE_ENGINE_DIRECT_H

#include "engine/job.h"

/* For yk_engine_submit, _wait and _release. */
yk_status yk_direct_submit(yk_engine *engine, yk_batch *batch);
void yk_direct_wait(yk_job *job);
void yk_direct_release(yk_job *job);

/* After a job has run: lets those that follow it start. The job may be gone on return. */
void yk_direct_finish(yk_job *job, int worker);

#endif
