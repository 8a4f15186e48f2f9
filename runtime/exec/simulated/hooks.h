/* Where the executor does something else in virtual time. In other builds these do nothing. */
#ifndef YOKE_EXEC_SIMULATED_HOOKS_H
#define YOKE_EXEC_SIMULATED_HOOKS_H

#include "plan/command.h"

#ifdef YK_SIMULATED

/* Gives StarPU's policies the exact time of a task, as if they had been trained on it. */
double yk_simulated_seconds(const yk_run *run, const yk_device *device, double learned);

/* Charges the submitting thread for planning and submitting a command. */
void yk_simulated_spend_on_command(void);
/* The machine's slowdowns count from now. */
void yk_simulated_start_timing(void);
#else
static inline double yk_simulated_seconds(const yk_run *run, const yk_device *device,
                                          double learned)
{
    (void)run, (void)device;
    return learned;
}

static inline void yk_simulated_spend_on_command(void)
{
}

static inline void yk_simulated_start_timing(void)
{
}
#endif

#endif
