/* What base/ declares of locks and time. */
#include "base/clock.h"
#include "base/lock.h"

#include <starpu.h>
#include <stdlib.h>

double yk_clock_seconds(void)
{
    return starpu_timing_now() * 1e-6;
}

struct yk_lock {
    starpu_pthread_mutex_t mutex;
    starpu_pthread_cond_t changed;
    int sleepers;
};

yk_lock *yk_lock_create(void)
{
    yk_lock *lock = calloc(1, sizeof *lock);
    if (!lock)
        return NULL;
    starpu_pthread_mutex_init(&lock->mutex, NULL);
    starpu_pthread_cond_init(&lock->changed, NULL);
    return lock;
}

void yk_lock_destroy(yk_lock *lock)
{
    if (!lock)
        return;
    starpu_pthread_mutex_destroy(&lock->mutex);
    starpu_pthread_cond_destroy(&lock->changed);
    free(lock);
}

void yk_lock_take(yk_lock *lock)
{
    starpu_pthread_mutex_lock(&lock->mutex);
}

bool yk_lock_try(yk_lock *lock)
{
    return starpu_pthread_mutex_trylock(&lock->mutex) == 0;
}

void yk_lock_give(yk_lock *lock)
{
    starpu_pthread_mutex_unlock(&lock->mutex);
}

void yk_lock_await_change(yk_lock *lock)
{
    lock->sleepers++;
    starpu_pthread_cond_wait(&lock->changed, &lock->mutex);
    lock->sleepers--;
}

void yk_lock_announce_change(yk_lock *lock)
{
    if (lock->sleepers > 0)
        starpu_pthread_cond_broadcast(&lock->changed);
}
