/* What can be told of the user's memory from its address. */
#ifndef YOKE_PLATFORM_ADDRESSES_H
#define YOKE_PLATFORM_ADDRESSES_H

#include <stdbool.h>
#include <stdint.h>

/* Whether the calling thread is the process's first, which runs main. */
bool yk_is_first_thread(void);
/* The same, and `frame` is on that thread's own stack. */
bool yk_is_on_first_stack(uintptr_t frame);

/* The lowest stack address of the function that has called `exit` on this thread, or 0 if the
 * thread is not inside `exit`. Whatever lay below that address has gone out of scope. */
uintptr_t yk_stack_above_exit(void);

/* True only if [begin, end) has been unmapped or freed. It can miss a block that `malloc` has given
 * out again, or keeps for another thread. One thread at a time may call this. */
bool yk_is_freed(uintptr_t begin, uintptr_t end);

/* Whether the address is in a static variable or a shared mapping, which `malloc` never reuses. */
bool yk_is_static_or_shared(uintptr_t address);

#endif
