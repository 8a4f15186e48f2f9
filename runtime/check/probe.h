/* Finds by experiment what a body does through pointers, which no YK_AT announces. */
#ifndef YOKE_CHECK_PROBE_H
#define YOKE_CHECK_PROBE_H

#include "check/checked_run.h"

/* The loop has passed yk_check_accesses_of_loop, and the trap is open. */
yk_status yk_probe_loop(yk_checked_run *rehearsal);

#endif
