/* Finds by experiment what a body does through pointers, which no YK_AT reports. */
#ifndef YOKE_CHECK_PROBE_H
#define YOKE_CHECK_PROBE_H

#include "check/checked_run.h"

/* The loop must have passed yk_check_accesses_of_loop, and the trap must be open. */
yk_status yk_probe_loop(yk_checked_run *run);

#endif
