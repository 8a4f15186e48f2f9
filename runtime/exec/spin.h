/* Waiting awake, for what takes less time than a sleep and a wake-up. Not for the simulator. */
#ifndef YOKE_EXEC_SPIN_H
#define YOKE_EXEC_SPIN_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

/* One turn of a waiting loop, which counts its turns from 0. It now and then gives the core up,
 * since the thread that it waits for may need that, and returns true when it has. */
static inline bool yk_spin(unsigned *turns)
{
    if (++*turns % 128 == 0) {
        sched_yield();
        return true;
    }
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
    return false;
}

static inline bool yk_spin_try(atomic_bool *lock)
{
    return !atomic_load_explicit(lock, memory_order_relaxed) &&
           !atomic_exchange_explicit(lock, true, memory_order_acquire);
}

static inline void yk_spin_take(atomic_bool *lock)
{
    for (unsigned turns = 0; !yk_spin_try(lock);)
        yk_spin(&turns);
}

static inline void yk_spin_give(atomic_bool *lock)
{
    atomic_store_explicit(lock, false, memory_order_release);
}

#endif
