/* Runs the instrumented version of a kernel body, and checks each use of YK_AT as it happens. */
#ifndef YOKE_CHECK_ACCESS_CHECKER_H
#define YOKE_CHECK_ACCESS_CHECKER_H

#include "check/checked_run.h"

/* Runs every iteration once, in order. The trap must be open. */
yk_status yk_check_accesses_of_loop(yk_checked_run *run);

/* Runs one iteration group, and checks only that the group stays within its accesses. */
yk_status yk_check_bounds(yk_checked_run *run, int64_t group);

#endif
