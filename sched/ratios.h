/* The linear program that shares kinds of task among devices. */
#ifndef YOKE_SCHED_RATIOS_H
#define YOKE_SCHED_RATIOS_H

#include <yoke/scheduler.h>

YK_BEGIN_DECLS

/* Both tables have a row per kind and a column per device. A load is the time that the device would
 * take for all of that kind's work, or 0 if the device is to get none; each row has a positive
 * load. The ratios of a row sum to one, and minimise the time at which the last device finishes.
 * Returns false, with `ratios` undefined, if GLPK fails or runs out of memory. */
bool yk_ratios_solve(int kinds, int devices, const double *loads, double *ratios);

YK_END_DECLS

#endif
