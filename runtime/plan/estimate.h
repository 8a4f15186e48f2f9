/* How long work takes on a core, by its kernel's latest launches, and what follows from that. */
#ifndef YOKE_PLAN_ESTIMATE_H
#define YOKE_PLAN_ESTIMATE_H

#include "plan/loop.h"

YK_BEGIN_DECLS

/* Beside a command of this length, waking a thread or planning the command costs little. */
#define YK_SHORT_SECONDS 200e-6

/* Below this length, a task gains less from a good place than choosing one costs. */
#define YK_TINY_SECONDS 50e-6

/* Infinite if it is not known, and for a host function, which may block until the caller goes on.
 */
double yk_estimate_on_host(const yk_run *run);

/* From a run that has finished on the host. */
void yk_estimate_learn(const yk_command *command);

/* A launch may have been interrupted, so an estimate follows a longer time only step by step. */
static inline double yk_estimate_follow(double estimate, double seconds)
{
    return estimate > 0 && seconds > 4 * estimate ? 4 * estimate : seconds;
}

/* Whether a task of that length is left to the cores, with no word from its policy. Only `auto`
 * allows that. */
bool yk_task_is_tiny(const yk_placement *placement, const yk_loop *task, double seconds);

YK_END_DECLS

#endif
