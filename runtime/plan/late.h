/* Plans a run that may go to any core or accelerator, on roaming pieces. */
#ifndef YOKE_PLAN_LATE_H
#define YOKE_PLAN_LATE_H

#include "plan/memory/footprint.h"

YK_BEGIN_DECLS

/* The roaming pieces of one run. Operands whose boxes overlap share one, if either is written, so
 * that they see the same memory on a device as on the host. */
typedef struct yk_luggage {
    yk_footprint needs;
    yk_mode modes[YK_MAX_PARAMS];    /* per need */
    yk_piece *pieces[YK_MAX_PARAMS]; /* per need, once it is packed */
    int need_of[YK_MAX_PARAMS];      /* per operand, or -1 */
    bool overreaches; /* a shared piece would also write elements that no operand names */
} yk_luggage;

void yk_luggage_list(const yk_loop *loop, const yk_range *range, yk_luggage *luggage);

/* Finds or makes the pieces, with the commands that must come before the run. No box may pass a
 * periodic end. */
yk_status yk_luggage_pack(yk_batch *batch, yk_luggage *luggage);

/* Gives the pieces to a run command whose places are on the host so far, and orders it. */
yk_status yk_luggage_hand_over(const yk_planner *planner, const yk_luggage *luggage,
                               yk_command *command);

YK_END_DECLS

#endif
