/* What `auto` expects of a loop beside a GPU, before any timing: from the kernel's declared cost
 * and the devices' nominal speeds. */
#ifndef YOKE_SCHED_AUTO_PRIOR_H
#define YOKE_SCHED_AUTO_PRIOR_H

#include "model.h"

/* Gives the model its nominal times per iteration; and its cost profile and launch times, unless an
 * earlier run has. It changes nothing if the loop's cost is not known. */
void yk_prior_set(yk_model *model, bool is_remembered);

static inline bool yk_has_prior(const yk_model *model)
{
    return model->workers[0].nominal > 0;
}

/* An untimed worker's time per iteration: its nominal one, corrected by the timings of others. */
double yk_prior_iteration_time(const yk_model *model, int worker, bool on_host);

/* The seconds of each pass that an accelerator would spend on its halos. */
double yk_prior_exchange(const yk_loop_info *loop, int worker);

/* Into how many chunks to cut a worker's slab in a loop's first pass, which moves its data. */
int64_t yk_prior_part_count(const yk_model *model, const yk_slab *split, int worker);

#endif
