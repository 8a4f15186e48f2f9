/* Finds, as the process exits, the work that points into memory which is no longer the user's:
 * main's variables once main has returned, and blocks that have been freed. The caller holds the
 * lock. */
#ifndef YOKE_API_DANGLING_H
#define YOKE_API_DANGLING_H

#include "api/runtime.h"

/* These fail if pending work uses such memory, and that work must then not go on. An array that no
 * pending work uses stops counting as wrapped, so that nothing is copied back to it.
 * `seconds` is when the exit began, and `dead` the stretch of the stack that is out of scope. */
yk_status yk_dangling_check_stack(yk_runtime *runtime, yk_address_range dead, double seconds);
yk_status yk_dangling_check_heap(yk_runtime *runtime, double seconds);

#endif
