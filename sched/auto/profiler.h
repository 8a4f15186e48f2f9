/* A profiling pass is assigned chunk by chunk, to whichever worker has finished. The pass balances
 * with no prior knowledge, and shows how the cost is distributed along the range.
 *
 * Cores work up from the starts of their slabs and accelerators down from the ends of theirs, so a
 * core and a device meet where they balance, and each is left with one contiguous share. */
#ifndef YOKE_SCHED_AUTO_PROFILER_H
#define YOKE_SCHED_AUTO_PROFILER_H

#include "model.h"

typedef struct yk_profiler yk_profiler;

/* Starts profiling the pass that `round` begins. `expected` is the prior's split, which should
 * take `expected_seconds`; or NULL. Returns NULL if out of memory. */
yk_profiler *yk_profiler_create(yk_model *model, const yk_round *round, const yk_slab *expected,
                                double expected_seconds);
void yk_profiler_destroy(yk_profiler *profiler);

/* Adds one chunk, or none if every worker that should get one is busy. */
yk_status yk_profiler_split(yk_profiler *profiler, yk_round *round);
void yk_profiler_observe(yk_profiler *profiler, const yk_timing *timing);

/* Once the last chunk is out, sets `split` to roughly the shares that the workers have had. */
void yk_profiler_shares(const yk_profiler *profiler, yk_slab *split);
/* Gives the model its cost profile and times per iteration. */
void yk_profiler_conclude(const yk_profiler *profiler);

#endif
