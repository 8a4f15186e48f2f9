/* Fetching memory into the cache ahead of its use. */
#ifndef YOKE_BASE_PREFETCH_H
#define YOKE_BASE_PREFETCH_H

#include <stddef.h>

/* Unless it is inlined, gcc takes it for a function with no effect, and drops the call. */
__attribute__((always_inline)) static inline void yk_prefetch(const void *start, size_t bytes)
{
    const size_t line = 64;
    for (size_t byte = 0; byte < bytes; byte += line)
        __builtin_prefetch((const char *)start + byte);
    if (bytes > 0)
        __builtin_prefetch((const char *)start + bytes - 1);
}

/* Takes one line from other cores' caches, so that a read and then a write cost one transfer.
 * Unless told that the processor has the instruction, x86 compilers would fetch it for reading. */
__attribute__((always_inline)) static inline void yk_prefetch_to_write(const void *address)
{
#ifdef __x86_64__
    __asm__ volatile("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

#endif
