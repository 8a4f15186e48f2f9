/* Where the engine does something else in virtual time. In other builds these do nothing. */
#ifndef YOKE_EXEC_SIMULATED_HOOKS_H
#define YOKE_EXEC_SIMULATED_HOOKS_H

#include <stddef.h>

struct starpu_perfmodel;

#ifdef YK_SIMULATED
/* Gives StarPU's policies the exact times of late work, as if they had been trained on it. */
struct starpu_perfmodel *yk_simulated_model(void);
/* Charges the submitting thread for planning and submitting a command. */
void yk_simulated_spend_on_command(void);
/* The machine's slowdowns count from now. */
void yk_simulated_start_timing(void);
#else
static inline struct starpu_perfmodel *yk_simulated_model(void)
{
    return NULL;
}

static inline void yk_simulated_spend_on_command(void)
{
}

static inline void yk_simulated_start_timing(void)
{
}
#endif

#endif
