/* CoreTSAR's static schedule (Scogland et al., section 3.2): the same split on every pass. */
#include "builtin.h"

static yk_status split(void *state, const yk_loop_info *loop, yk_round *round)
{
    (void)state;
    const yk_span slices = round->remaining.axis[round->axis];
    double shares[YK_MAX_WORKERS];
    int64_t counts[YK_MAX_WORKERS];
    yk_shares_initial(loop, shares);
    yk_shares_round(loop->worker_count, shares, slices.end - slices.begin, counts);
    return yk_round_add_slabs(round, loop->worker_count, counts, NULL);
}

const yk_scheduler yk_sched_static = {
    .size = sizeof(yk_scheduler),
    .name = "static",
    .summary = "a fixed split: your ratio, or one from the hardware",
    .split = split,
};
