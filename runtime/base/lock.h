/* A mutex with a condition variable. exec/starpu/threads.c implements it with StarPU's, which also
 * work in simulated time. */
#ifndef YOKE_BASE_LOCK_H
#define YOKE_BASE_LOCK_H

#include <stdbool.h>

typedef struct yk_lock yk_lock;

/* Creating returns NULL if out of memory. Destroying accepts NULL. */
yk_lock *yk_lock_create(void);
void yk_lock_destroy(yk_lock *lock);
void yk_lock_take(yk_lock *lock);
bool yk_lock_try(yk_lock *lock);
void yk_lock_give(yk_lock *lock);
/* Both need the lock. The first lets it go until some thread calls the second, or for no reason. */
void yk_lock_await_change(yk_lock *lock);
void yk_lock_announce_change(yk_lock *lock);

#endif
