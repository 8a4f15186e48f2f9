/* Separates a loop's uneven cost from its workers' uneven speeds. */
#ifndef YOKE_SCHED_AUTO_FIT_H
#define YOKE_SCHED_AUTO_FIT_H

#include "model.h"

/* Sets the model's launch times, cost profile and times per iteration from the chunks of one
 * pass. */
void yk_fit(yk_model *model, const yk_timing *timings, int count);

#endif
