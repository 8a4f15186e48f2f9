#include "base/clock.h"
#include "base/prefetch.h"
#include "exec/queues/commands.h"
#include "exec/queues/device.h"
#include "exec/queues/placement.h"
#include "exec/queues/worker_state.h"
#include "exec/starpu/tasks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Waking a thread takes tens of microseconds, so each first waits this long awake. */
static const double spin_seconds = 100e-6;
/* While the caller helps, more work will follow the rest of this. A thread then waits awake for as
 * long as its last work took, up to this long. */
static const double longest_spin_seconds = 2e-3;
/* After this long asleep, a worker stops serving until it is woken. */
static const double sleep_seconds = 20e-3;
/* Nobody wakes a worker that is behind the caller. It looks this often whether the caller has left
 * it work, which the caller has if it has been away for longer than the second. */
static const double look_seconds = 1e-3, away_seconds = 50e-6;
/* A look takes the core from the caller for up to tens of microseconds. So looks grow this rare
 * while the caller stays, and another worker is awake to notice such work. */
static const double seldom_look_seconds = 10e-3;
/* Between tests of a device that cannot wake its worker. */
static const double poll_seconds = 20e-6;
/* A window that has not changed for this long has been left behind. */
static const double window_patience = 30e-6;
/* A thread runs followers without a look at its queue for this long. */
static const double chain_seconds = 50e-6;

enum {
    TURNS_PER_LOOK = 64, /* about 2 microseconds */
    VICTIMS_PER_LOOK = 8,
    MARKS_PER_SIGN_OF_LIFE = 16
};

/* ---- Waking ---- */

void yk_worker_signal(yk_worker *worker)
{
    if (worker->sleep != YK_AWAKE && atomic_exchange(&worker->sleep, YK_AWAKE) != YK_AWAKE)
        yk_condition_signal(&worker->condition);
}

void yk_workers_wake(yk_executor *executor, int worker)
{
    yk_workers *workers = executor->workers;
    yk_worker *own = &workers->all[worker];
    if (own->sleep == YK_BEHIND_CALLER && !own->poked &&
        yk_caller_covers(workers, worker, away_seconds))
        return;
    yk_worker_signal(own);
    if (!own->has_task && !atomic_exchange(&own->has_task, true)) {
        workers->sleepers--;
        if (own->thread)
            yk_device_thread_wake(own->thread);
        else
            yk_starpu_start_worker(executor, worker);
    }
}

/* For work that any core can do. The worker on the caller's core comes last. */
static void wake_one(yk_executor *executor)
{
    yk_workers *workers = executor->workers;
    const int first = workers->callers_worker + 1;
    const int count =
        executor->machine->cores_are_taken ? executor->machine->core_count : workers->count;
    for (int turn = 0; workers->sleepers > 0 && turn < count; turn++) {
        const int worker = (first + turn) % count;
        if (workers->all[worker].sleep == YK_ASLEEP || !workers->all[worker].has_task) {
            yk_workers_wake(executor, worker);
            return;
        }
    }
}

void yk_workers_poke(yk_executor *executor, int worker)
{
    executor->workers->all[worker].poked = true;
    yk_workers_wake(executor, worker);
}

void yk_worker_poke(void *worker)
{
    ((yk_worker *)worker)->poked = true;
    yk_worker_signal(worker);
}

/* Whether some worker that is awake will. */
static bool will_soon_be_idle(const yk_workers *workers)
{
    return workers->long_commands == 0 &&
           workers->sleepers + (workers->callers_worker >= 0) < workers->count;
}

void yk_executor_note_window(yk_executor *executor, uint64_t mark)
{
    atomic_uint_fast64_t *shared = &executor->workers->window_mark;
    /* A caller that is filling a window has not gone away. */
    if (mark % MARKS_PER_SIGN_OF_LIFE == 1)
        atomic_store_explicit(&executor->workers->caller_seen, yk_clock_seconds(),
                              memory_order_relaxed);
    if (mark == 0 || atomic_load_explicit(shared, memory_order_relaxed) != 0) {
        atomic_store_explicit(shared, mark, memory_order_relaxed);
        return;
    }
    *shared = mark;
    if (!will_soon_be_idle(executor->workers))
        wake_one(executor);
}

/* ---- Queues ---- */

static void push(yk_shared_queue *queue, yk_command *command)
{
    command->state.next = NULL;
    yk_spin_take(&queue->lock);
    if (atomic_load_explicit(&queue->first, memory_order_relaxed))
        queue->last->state.next = command;
    else
        queue->first = command;
    queue->last = command;
    yk_spin_give(&queue->lock);
}

/* A thief takes no long command: the command might block that thread, whose own worker's commands
 * would then wait. A caller takes no host task, which another thread may submit while it helps. */
static bool may_run(const yk_command *command, yk_runner runner)
{
    return !command->state.is_long || runner == YK_OWNER ||
           (runner == YK_CALLER && !yk_command_is_call(command));
}

static yk_command *pop(yk_shared_queue *queue, yk_runner runner)
{
    if (!atomic_load_explicit(&queue->first, memory_order_relaxed))
        return NULL;
    yk_spin_take(&queue->lock);
    yk_command *command = atomic_load_explicit(&queue->first, memory_order_relaxed);
    if (command && !may_run(command, runner))
        command = NULL;
    if (command)
        atomic_store_explicit(&queue->first, command->state.next, memory_order_relaxed);
    yk_spin_give(&queue->lock);
    return command;
}

static void push_bound(yk_worker *own, yk_command *command)
{
    yk_command *none = NULL;
    yk_prefetch_to_write(&own->mailbox);
    if (own->bound.first || !atomic_compare_exchange_strong(&own->mailbox, &none, command))
        push(&own->bound, command);
}

/* With the worker's turn. */
static yk_command *pop_bound(yk_worker *own, yk_runner runner)
{
    yk_command *command = own->mailbox;
    if (!command)
        return pop(&own->bound, runner);
    if (!may_run(command, runner))
        return NULL;
    atomic_store_explicit(&own->mailbox, NULL, memory_order_relaxed);
    return command;
}

void yk_workers_push(yk_executor *executor, yk_command *command)
{
    const int worker = command->worker;
    push_bound(&executor->workers->all[worker], command);
    yk_workers_wake(executor, worker);
}

void yk_workers_push_unbound(yk_executor *executor, yk_command *command, int waker)
{
    const int worker = (int)yk_max(0, waker >= 0 ? waker : executor->workers->callers_worker);
    push(&executor->workers->all[worker].unbound, command);
    yk_workers_wake(executor, worker);
    wake_one(executor);
}

bool yk_workers_is_free(const yk_executor *executor, int worker, int waker)
{
    const yk_worker *own = &executor->workers->all[worker];
    return !yk_worker_first_bound(own) && (worker == waker || !own->turn_taken);
}

/* ---- Running ---- */

void yk_workers_end_turn(yk_executor *executor, int worker)
{
    yk_worker *own = &executor->workers->all[worker];
    own->turn_taken = false;
    if (yk_worker_first_bound(own) || own->unbound.first)
        yk_workers_wake(executor, worker);
    if (!yk_worker_first_bound(own))
        yk_placement_offer_worker(executor, worker);
}

/* Takes a worker's turn, and runs a command with the followers that it makes ready. The command is
 * from `deque`, or is bound to the worker if that is NULL. */
static bool run_from(yk_executor *executor, int worker, yk_shared_queue *deque, yk_runner runner)
{
    yk_worker *own = &executor->workers->all[worker];
    if (!(deque ? deque->first : yk_worker_first_bound(own)) || !yk_spin_try(&own->turn_taken))
        return false;
    yk_command *command = deque ? pop(deque, runner) : pop_bound(own, runner);
    const bool found = command != NULL;
    double now = found ? yk_clock_seconds() : 0;
    const double start = now;
    while (command && now < start + chain_seconds && may_run(command, runner))
        command = yk_command_run(executor, command, worker, runner, &now);
    atomic_store_explicit(&own->turn_seconds, now - start, memory_order_relaxed);
    const bool is_unbound = command && command->worker != worker;
    if (command)
        push(is_unbound ? &own->unbound : &own->bound, command);
    yk_workers_end_turn(executor, worker);
    if (is_unbound)
        wake_one(executor);
    return found;
}

bool yk_workers_run(yk_executor *executor, int worker, yk_runner runner)
{
    return run_from(executor, worker, NULL, runner) ||
           run_from(executor, worker, &executor->workers->all[worker].unbound, runner);
}

/* A task's inputs are likely on its victim's NUMA node, so the thief's own node comes first. */
static bool steal_task(yk_executor *executor, int thief, int victim)
{
    yk_worker *all = executor->workers->all;
    if (!all[victim].unbound.first)
        return false;
    const yk_span near = all[thief].numa_cores;
    const bool is_far = all[victim].numa_cores.begin != near.begin;
    for (int64_t other = near.begin; is_far && other < near.end; other++)
        if (run_from(executor, thief, &all[other].unbound, YK_THIEF))
            return true;
    return run_from(executor, thief, &all[victim].unbound, YK_THIEF);
}

/* A worker is taken to be not running if its first command has not changed between two looks. */
static bool steal(yk_executor *executor, int thief, yk_idleness *idle)
{
    yk_workers *workers = executor->workers;
    const int64_t looks = YK_MAY_SPIN ? yk_min(VICTIMS_PER_LOOK, workers->count) : workers->count;
    for (int64_t look = 0; look < looks; look++) {
        yk_worker *other = &workers->all[idle->victim];
        if (thief >= 0 && steal_task(executor, thief, idle->victim))
            return true;
        const yk_command *first = YK_MAY_SPIN ? yk_worker_first_bound(other) : NULL;
        first = first && !other->turn_taken ? first : NULL;
        const bool is_stalled = first && first == idle->sighted;
        idle->sighted = is_stalled ? NULL : first;
        if (is_stalled && other->sleep == YK_BEHIND_CALLER)
            yk_workers_wake(executor, idle->victim);
        if (is_stalled && run_from(executor, idle->victim, NULL, YK_THIEF))
            return true;
        if (idle->sighted)
            return false;
        idle->victim = (idle->victim + 1) % workers->count;
    }
    return false;
}

static bool expects_more(const yk_workers *workers, int worker, double idle_seconds)
{
    const bool is_helped = workers->callers_worker >= 0 && workers->caller_seen == INFINITY;
    return worker >= 0 && (is_helped || workers->long_commands > 0) &&
           idle_seconds < fmin(workers->all[worker].turn_seconds, longest_spin_seconds);
}

bool yk_workers_linger(yk_executor *executor, int thief, yk_idleness *idle)
{
    yk_pause();
    if (YK_MAY_SPIN && ++idle->turns % TURNS_PER_LOOK != 0)
        return true;
    if (steal(executor, thief, idle)) {
        idle->since = 0;
        return true;
    }
    /* MPI's thread has no core of its own, and is what this one is waiting for. */
    if (YK_MAY_SPIN && executor->workers->messages > 0)
        sched_yield();
    const double now = yk_clock_seconds();
    if (idle->since == 0)
        idle->since = idle->renewed = now;
    if (now - idle->renewed > spin_seconds / 2 &&
        expects_more(executor->workers, thief, now - idle->since))
        idle->renewed = now;
    return YK_MAY_SPIN && now - idle->renewed < spin_seconds;
}

/* ---- A worker's own thread ---- */

typedef struct serving {
    yk_executor *executor;
    int worker;
    yk_worker *own;
    yk_device_queues *device; /* or NULL */
    bool has_lingered;        /* since its last work */
    yk_idleness idle;
    int victim; /* see yk_children_steal */
    uint64_t window_mark;
    double window_seen, window_changed;
    double seconds_behind; /* the caller, without a break */
} serving;

static bool is_behind_caller(const serving *self)
{
    return !self->own->poked && (!self->device || yk_device_is_idle(self->device)) &&
           yk_caller_covers(self->executor->workers, self->worker,
                            yk_worker_has_work(self->own) ? away_seconds : look_seconds);
}

/* The worker that has such a task may be blocked in a host function. */
static bool has_task_to_steal(const serving *self)
{
    const yk_workers *workers = self->executor->workers;
    for (int worker = 0; worker < workers->count; worker++)
        if (workers->all[worker].unbound.first)
            return true;
    return yk_children_are_ready(self->executor, self->worker);
}

/* Whoever holds the turn wakes the worker for the commands that are left. */
static bool has_reason_to_stay(const serving *self, yk_sleep sleep)
{
    const yk_worker *own = self->own;
    if (sleep == YK_BEHIND_CALLER)
        return !is_behind_caller(self);
    return own->poked ||
           (!own->turn_taken && (yk_worker_first_bound(own) || has_task_to_steal(self)));
}

/* One that is behind the caller counts too. */
static int count_awake(const yk_workers *workers)
{
    return workers->count - workers->sleepers;
}

/* Returns whether it slept until the end. */
static bool sleep_for(const serving *self, yk_sleep sleep, double seconds)
{
    yk_workers *workers = self->executor->workers;
    yk_worker *own = self->own;
    const int covered = workers->callers_worker;
    if (sleep == YK_ASLEEP && covered >= 0 && workers->all[covered].looks_seldom &&
        count_awake(workers) <= 2)
        yk_worker_signal(&workers->all[covered]);
    starpu_pthread_mutex_lock(&own->condition.lock);
    workers->sleepers += sleep == YK_ASLEEP;
    own->sleep = sleep;
    if (sleep == YK_ASLEEP && workers->window_mark != 0 && seconds > look_seconds)
        seconds = look_seconds;
    const bool slept = !workers->dismissed && !has_reason_to_stay(self, sleep) &&
                       yk_condition_wait(&own->condition, seconds);
    own->sleep = YK_AWAKE;
    workers->sleepers -= sleep == YK_ASLEEP;
    starpu_pthread_mutex_unlock(&own->condition.lock);
    return slept;
}

static void sleep_behind_caller(serving *self)
{
    const double seconds = count_awake(self->executor->workers) > 1
                               ? fmax(look_seconds, fmin(self->seconds_behind, seldom_look_seconds))
                               : look_seconds;
    self->own->looks_seldom = seconds > look_seconds;
    if (sleep_for(self, YK_BEHIND_CALLER, seconds))
        self->seconds_behind += seconds;
    self->own->looks_seldom = false;
}

/* Returns whether the window holds submissions. */
static bool watch_window(serving *self)
{
    const yk_executor *executor = self->executor;
    const double now = yk_clock_seconds();
    if (self->window_mark != 0 && now - self->window_seen < window_patience)
        return true;
    const uint64_t mark = executor->workers->window_mark;
    if (mark != 0 && mark == self->window_mark)
        executor->window.flush(executor->window.context, now - self->window_changed);
    else
        self->window_changed = now;
    self->window_mark = mark;
    self->window_seen = now;
    return mark != 0;
}

/* Returns false if the worker has no reason to go on serving. */
static bool rest(serving *self, bool must_stay)
{
    yk_executor *executor = self->executor;
    yk_device_state device = YK_DEVICE_IDLE;
    if (self->device && !yk_device_is_idle(self->device))
        device = YK_MAY_SPIN && !self->own->shares_drivers_core && !self->has_lingered
                     ? YK_DEVICE_POLLS
                     : yk_device_watch(self->device, yk_worker_poke, self->own);
    if (device == YK_DEVICE_NOTIFIES) {
        sleep_for(self, YK_ASLEEP, sleep_seconds);
        return true;
    }
    const bool lingers = yk_workers_linger(executor, self->worker, &self->idle);
    self->has_lingered = !lingers;
    if (lingers && (self->idle.turns % TURNS_PER_LOOK != 0 || self->idle.since == 0))
        return true;
    const bool has_window = watch_window(self);
    must_stay |= has_window || device != YK_DEVICE_IDLE;
    if (!must_stay && (executor->starpu_places || !YK_MAY_SPIN))
        return false;
    if (lingers)
        return true;
    if (!YK_MAY_SPIN && has_window) {
        starpu_sleep((float)window_patience);
        return true;
    }
    const bool slept =
        sleep_for(self, YK_ASLEEP, device == YK_DEVICE_POLLS ? poll_seconds : sleep_seconds);
    if (!slept)
        self->idle.since = 0;
    return !slept || must_stay;
}

/* Returns false as `rest` does. */
static bool take_turn(serving *self, bool must_stay)
{
    if (is_behind_caller(self)) {
        sleep_behind_caller(self);
        return true;
    }
    self->seconds_behind = 0;
    if (self->own->poked)
        self->own->poked = false;
    const bool moved = self->device && yk_device_progress(self->device);
    if (!yk_workers_run(self->executor, self->worker, YK_OWNER) && !moved &&
        !yk_children_steal(self->executor, self->worker, &self->victim))
        return rest(self, must_stay);
    self->idle = (yk_idleness){.victim = self->idle.victim};
    self->has_lingered = false;
    return true;
}

static serving begin_serving(yk_executor *executor, int worker)
{
    return (serving){.executor = executor,
                     .worker = worker,
                     .own = &executor->workers->all[worker],
                     .device = executor->devices[yk_memory_of(executor->machine, worker)],
                     .idle.victim = worker};
}

void yk_workers_serve(yk_executor *executor, int worker)
{
    yk_workers *workers = executor->workers;
    serving self = begin_serving(executor, worker);
    while (!workers->dismissed) {
        if (take_turn(&self, false))
            continue;
        workers->sleepers++;
        self.own->has_task = false;
        /* Work that came just now may have found the task still there. */
        if ((!yk_worker_has_work(self.own) && !has_task_to_steal(&self) &&
             workers->window_mark == 0) ||
            atomic_exchange(&self.own->has_task, true))
            return;
        workers->sleepers--;
    }
}

void yk_workers_serve_task(yk_executor *executor, int worker)
{
    serving self = begin_serving(executor, worker);
    while (yk_placement_has_task(executor, worker))
        take_turn(&self, true);
    if (self.device && !yk_device_is_idle(self.device))
        yk_workers_poke(executor, worker);
}

/* ---- Lifetime ---- */

yk_status yk_workers_create(yk_executor *executor, const yk_survey *survey)
{
    const int count = executor->machine->device_count;
    const size_t bytes = sizeof(yk_workers) + (size_t)count * sizeof(yk_worker);
    yk_workers *workers = aligned_alloc(_Alignof(yk_workers), bytes);
    if (!workers)
        return YK_OUT_OF_MEMORY();
    memset(workers, 0, bytes);
    workers->count = count;
    workers->sleepers = count;
    for (int worker = 0; worker < count; worker++) {
        yk_condition_start(&workers->all[worker].condition);
        workers->all[worker].shares_drivers_core =
            executor->machine->devices[worker].info.shares_the_cpu &&
            survey->worker_cores[worker].end > survey->held_cores.begin;
        workers->all[worker].numa_cores = yk_machine_numa_cores(executor->machine, worker);
    }
    yk_condition_start(&workers->callers_condition);
    yk_caller_start(workers, survey);
    executor->workers = workers;
    return YK_OK;
}

yk_status yk_workers_start_threads(yk_executor *executor, const yk_survey *survey)
{
    yk_workers *workers = executor->workers;
    for (int worker = 0; worker < workers->count; worker++)
        if (executor->starpu_workers[worker] < 0)
            YK_TRY(yk_device_thread_start(executor, survey, worker, &workers->all[worker].thread));
    return YK_OK;
}

void yk_workers_dismiss(yk_executor *executor)
{
    executor->workers->dismissed = true;
    for (int worker = 0; worker < executor->workers->count; worker++)
        yk_condition_signal(&executor->workers->all[worker].condition);
    for (int worker = 0; worker < executor->workers->count; worker++)
        yk_device_thread_join(executor->workers->all[worker].thread);
}

void yk_workers_destroy(yk_executor *executor)
{
    yk_workers *workers = executor->workers;
    if (!workers)
        return;
    for (int worker = 0; worker < workers->count; worker++) {
        yk_condition_stop(&workers->all[worker].condition);
        yk_device_thread_destroy(workers->all[worker].thread);
    }
    yk_condition_stop(&workers->callers_condition);
    free(workers);
}

void yk_workers_end_long(yk_executor *executor, const yk_command *command)
{
    if (!command->state.suits_caller)
        executor->workers->unsuited_commands--;
    executor->workers->long_commands--;
}

void yk_workers_count_messages(yk_executor *executor, int change)
{
    executor->workers->messages += change;
}
