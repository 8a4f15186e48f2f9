#include "platform/stacks.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Only the pages that are touched take memory. */
static const size_t usual_bytes = (size_t)8 << 20, most_bytes = (size_t)16 << 30;

enum {
    /* Beside one for each processor: the accelerators' workers, and the drivers' and MPI's. */
    OTHER_THREADS = 16,
    /* Where address space or committed memory is limited, stacks may have one part in so many. */
    PARTS = 4
};

/* Returns the previous default. A size of 0 changes nothing. */
static size_t exchange_default(size_t bytes)
{
    pthread_attr_t attributes;
    size_t previous = 0;
    if (pthread_getattr_default_np(&attributes) != 0)
        return 0;
    pthread_attr_getstacksize(&attributes, &previous);
    if (bytes != 0 && bytes != previous && pthread_attr_setstacksize(&attributes, bytes) == 0)
        pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
    return previous;
}

static bool can_map(size_t bytes, int flags)
{
    void *trial =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

/* The system refuses any one mapping that is larger than the memory. Only where it keeps strict
 * accounts does it count a mapping that asks for no reserve. */
static bool is_affordable(size_t bytes)
{
    const size_t threads = (size_t)labs(sysconf(_SC_NPROCESSORS_ONLN)) + OTHER_THREADS;
    return can_map(bytes, 0) && can_map(PARTS * threads * bytes, MAP_NORESERVE);
}

size_t yk_stacks_follow_limit(void)
{
    const size_t previous = exchange_default(0);
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) != 0)
        return previous;
    size_t bytes = limit.rlim_cur == RLIM_INFINITY ? YK_UNLIMITED_STACK_BYTES : limit.rlim_cur;
    bytes = bytes > previous ? bytes : previous;
    bytes = bytes < most_bytes ? bytes : most_bytes;
    while (bytes > usual_bytes && !is_affordable(bytes))
        bytes = bytes / 2 > usual_bytes ? bytes / 2 : usual_bytes;
    return exchange_default(bytes);
}

void yk_stacks_restore(size_t previous)
{
    exchange_default(previous);
}

bool yk_stack_is_nearly_full(void)
{
    static _Thread_local uintptr_t lowest_frame;
    pthread_attr_t attributes;
    if (!lowest_frame && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *bottom = NULL;
        size_t bytes = 0;
        pthread_attr_getstack(&attributes, &bottom, &bytes);
        pthread_attr_destroy(&attributes);
        lowest_frame = (uintptr_t)bottom + bytes / 8;
    }
    return (uintptr_t)__builtin_frame_address(0) < lowest_frame;
}
