/* Starts and stops StarPU, with a worker for each of a machine's cores.
 *
 * StarPU aborts if a driver refuses any of its calls. So it gets workers for the accelerators only
 * where it must have them: for its own policies to choose among, and in the simulator. */
#ifndef YOKE_EXEC_STARPU_STARTUP_H
#define YOKE_EXEC_STARPU_STARTUP_H

#include "platform/discovery.h"

/* Fills in StarPU's number for each device's worker, or -1 if it has none, and cuts each
 * accelerator's memory down to the user's limit. `starpu_policy` names one of StarPU's own, or is
 * NULL for Yoke's. */
yk_status yk_starpu_start(const yk_survey *survey, yk_machine *machine, const char *starpu_policy,
                          int *starpu_workers);
/* StarPU would abort on closing a lost device, so it is then left asleep, and cannot start again.
 */
void yk_starpu_stop(bool device_lost);

#endif
