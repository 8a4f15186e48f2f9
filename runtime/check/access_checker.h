/* Runs a checked body, and judges each use of YK_AT as it happens. */
#ifndef YOKE_CHECK_ACCESS_CHECKER_H
#define YOKE_CHECK_ACCESS_CHECKER_H

#include "check/checked_run.h"

/* Runs every iteration once, in order. The trap is open. */
yk_status yk_check_accesses_of_loop(yk_checked_run *rehearsal);

/* Runs one turn, and only keeps it within its accesses. */
yk_status yk_check_bounds(yk_checked_run *rehearsal, int64_t turn);

#endif
