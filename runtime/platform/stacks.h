/* The C library sizes a new thread's stack by `ulimit -s`. But it gives 2 MB if that is unlimited,
 * and starts no thread if the limit is more than can be mapped. StarPU, PoCL and MPI all take that
 * default, so Yoke changes it while they start their threads. */
#ifndef YOKE_PLATFORM_STACKS_H
#define YOKE_PLATFORM_STACKS_H

#include <stdbool.h>
#include <stddef.h>

#define YK_UNLIMITED_STACK_BYTES ((size_t)1 << 30)

/* Returns the previous default, for yk_stacks_restore. */
size_t yk_stacks_follow_limit(void);
void yk_stacks_restore(size_t previous);

/* Whether the calling thread has used all but an eighth of its stack. */
bool yk_stack_is_nearly_full(void);

#endif
