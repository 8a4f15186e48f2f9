/* Spinning, locking and sleeping. No spin here calls sched_yield: beside a busy process, that would
 * give the core away for a whole time slice. */
#ifndef YOKE_EXEC_QUEUES_WAITING_H
#define YOKE_EXEC_QUEUES_WAITING_H

#include <starpu.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#ifdef YK_SIMULATED
#define YK_MAY_SPIN false /* simulated threads take turns, and time passes only in a sleep */
#else
#define YK_MAY_SPIN true
#endif

static inline void yk_pause(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* For a mutex that is mostly held for far less time than a sleep takes. */
static inline void yk_mutex_take(starpu_pthread_mutex_t *mutex)
{
    for (int turn = 0; YK_MAY_SPIN && turn < 256; turn++) {
        if (starpu_pthread_mutex_trylock(mutex) == 0)
            return;
        yk_pause();
    }
    starpu_pthread_mutex_lock(mutex);
}

static inline bool yk_spin_try(atomic_bool *lock)
{
    return !atomic_load_explicit(lock, memory_order_relaxed) && !atomic_exchange(lock, true);
}

/* For a lock that is held for a few instructions. If that takes long, its holder has lost its core,
 * perhaps to this thread. */
static inline void yk_spin_take(atomic_bool *lock)
{
    for (unsigned turn = 1; !yk_spin_try(lock); turn++) {
        yk_pause();
        if (turn % 512 == 0)
            nanosleep(&(struct timespec){0, 1000}, NULL);
    }
}

static inline void yk_spin_give(atomic_bool *lock)
{
    atomic_store_explicit(lock, false, memory_order_release);
}

/* A condition variable with its mutex. */
typedef struct yk_condition {
    starpu_pthread_mutex_t lock;
    starpu_pthread_cond_t changed;
} yk_condition;

static inline void yk_condition_start(yk_condition *condition)
{
    starpu_pthread_mutex_init(&condition->lock, NULL);
    starpu_pthread_cond_init(&condition->changed, NULL);
}

static inline void yk_condition_stop(yk_condition *condition)
{
    starpu_pthread_mutex_destroy(&condition->lock);
    starpu_pthread_cond_destroy(&condition->changed);
}

static inline void yk_condition_signal(yk_condition *condition)
{
    starpu_pthread_mutex_lock(&condition->lock);
    starpu_pthread_mutex_unlock(&condition->lock);
    starpu_pthread_cond_signal(&condition->changed);
}

static inline void yk_condition_broadcast(yk_condition *condition)
{
    starpu_pthread_mutex_lock(&condition->lock);
    starpu_pthread_mutex_unlock(&condition->lock);
    starpu_pthread_cond_broadcast(&condition->changed);
}

/* With the mutex held, for less than a second. Returns whether it slept until the end, which it
 * never does in simulation. */
static inline bool yk_condition_wait(yk_condition *condition, double seconds)
{
#ifdef YK_SIMULATED
    (void)seconds;
    return starpu_pthread_cond_wait(&condition->changed, &condition->lock) != 0;
#else
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += (long)(seconds * 1e9);
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    return pthread_cond_clockwait(&condition->changed, &condition->lock, CLOCK_MONOTONIC, &until) !=
           0;
#endif
}

#endif
