/* Calls the schedulers' task policies, one call at a time, from any thread. */
#ifndef YOKE_EXEC_PLACEMENT_H
#define YOKE_EXEC_PLACEMENT_H

#include "engine/job.h"

void yk_placement_begin(const yk_machine *machine, const yk_config *config);
void yk_placement_end(void);

/* Before late work is submitted: describes it, starts its scheduler if need be, and counts it as
 * pending. */
yk_status yk_placement_admit(yk_job *job);

void yk_placement_ready(yk_job *job, int waker);
/* NULL if no scheduler has anything for this device. */
yk_job *yk_placement_next(int device);
/* Returns whether the schedulers still hold tasks, which idle workers should ask for again. */
bool yk_placement_done(yk_job *job);

#endif
