/* Mutexes and conditions, which the linker gives StarPU in place of SimGrid's.
 *
 * Each call of SimGrid's own switches to its kernel and back, and StarPU makes hundreds for a task.
 * Actors take turns on one thread, so these need SimGrid only when one has to wait. */
#include <simgrid/actor.h>
#include <simgrid/semaphore.h>
#include <stdbool.h>
#include <stdlib.h>
#include <xbt/sysdep.h>

typedef struct waiter {
    struct waiter *next;
    sg_sem_t wake;
} waiter;

/* First come, first served. A condition is one whose `held` is unused. */
typedef struct queue {
    waiter *first, *last;
    bool held;
} queue;

static waiter *spare;

/* There must be a spare. */
static waiter *join(queue *line)
{
    waiter *own = spare;
    spare = own->next;
    own->next = NULL;
    *(line->first ? &line->last->next : &line->first) = own;
    return line->last = own;
}

static void await_turn(waiter *own)
{
    sg_sem_acquire(own->wake);
    own->next = spare;
    spare = own;
}

static bool wake_first(queue *line)
{
    const waiter *first = line->first;
    if (!first)
        return false;
    line->first = first->next;
    sg_sem_release(first->wake);
    return true;
}

/* Making a semaphore lets other actors run, so it must come before any look at a queue. */
static void have_spare(void)
{
    while (!spare) {
        waiter *made = xbt_malloc(sizeof *made);
        made->wake = sg_sem_init(0);
        made->next = spare;
        spare = made;
    }
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */

queue *__wrap_sg_mutex_init(void)
{
    return xbt_malloc0(sizeof(queue));
}

void __wrap_sg_mutex_destroy(queue *mutex)
{
    free(mutex);
}

int __wrap_sg_mutex_try_lock(queue *mutex)
{
    const bool was_free = !mutex->held;
    mutex->held = true;
    return was_free;
}

void __wrap_sg_mutex_lock(queue *mutex)
{
    have_spare();
    if (!__wrap_sg_mutex_try_lock(mutex))
        await_turn(join(mutex));
}

/* It passes straight to the first in line. */
void __wrap_sg_mutex_unlock(queue *mutex)
{
    mutex->held = mutex->first != NULL;
    wake_first(mutex);
}

queue *__wrap_sg_cond_init(void)
{
    return __wrap_sg_mutex_init();
}

void __wrap_sg_cond_destroy(queue *condition)
{
    free(condition);
}

void __wrap_sg_cond_wait(queue *condition, queue *mutex)
{
    have_spare();
    waiter *own = join(condition);
    __wrap_sg_mutex_unlock(mutex);
    await_turn(own);
    __wrap_sg_mutex_lock(mutex);
}

/* Only threads that Yoke leaves off in simulation wait with a deadline. This sleeps it out. */
int __wrap_sg_cond_wait_for(queue *condition, queue *mutex, double seconds)
{
    (void)condition;
    __wrap_sg_mutex_unlock(mutex);
    sg_actor_sleep_for(seconds);
    __wrap_sg_mutex_lock(mutex);
    return 1;
}

void __wrap_sg_cond_notify_one(queue *condition)
{
    wake_first(condition);
}

/* A woken actor may free the condition, or wait on it again. */
void __wrap_sg_cond_notify_all(queue *condition)
{
    queue woken = *condition;
    condition->first = NULL;
    while (wake_first(&woken))
        continue;
}

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
