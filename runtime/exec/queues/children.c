#include "exec/queues/children.h"

#include "base/clock.h"
#include "exec/queues/device.h"
#include "exec/queues/placement.h"
#include "exec/queues/worker_state.h"
#include "nested/host_task.h"

/* A waiting task spins for this long, and then looks at the other workers this often. */
static const double spin_seconds = 200e-6, look_seconds = 1e-3, poll_seconds = 20e-6;

enum {
    PAUSES_PER_LOOK = 8
};

/* With no cores, the accelerators' workers lend their own. */
static int count_hosts(const yk_executor *executor)
{
    const yk_machine *machine = executor->machine;
    return machine->core_count > 0 ? machine->core_count : machine->device_count;
}

static bool descends_from(const yk_child *child, const yk_child *ancestor)
{
    if (!ancestor || child->root == ancestor)
        return true;
    while (child && child != ancestor)
        child = child->parent;
    return child != NULL;
}

/* ---- Deques ---- */

/* -1 if there is none. */
static int find_sleeping_taker(const yk_executor *executor, const yk_child *child)
{
    const yk_workers *workers = executor->workers;
    for (int worker = 0; workers->sleepers > 0 && worker < count_hosts(executor); worker++) {
        const yk_worker *other = &workers->all[worker];
        if (other->sleep != YK_ASLEEP && other->has_task)
            continue;
        const yk_child *waiting = other->waiting;
        if (waiting ? descends_from(child, waiting) : !other->in_call)
            return worker;
    }
    return -1;
}

/* The lock keeps the child, and so its ancestors, from ending while a taker is chosen. */
void yk_children_push(yk_executor *executor, int worker, yk_child *child)
{
    yk_child_deque *deque = &executor->workers->all[worker].children;
    yk_spin_take(&deque->lock);
    child->older = deque->newest;
    child->newer = NULL;
    deque->newest = child;
    if (child->older)
        child->older->newer = child;
    else
        deque->oldest = child;
    const int taker = find_sleeping_taker(executor, child);
    yk_spin_give(&deque->lock);
    if (taker >= 0)
        yk_workers_wake(executor, taker);
}

typedef enum deque_end {
    NEWEST,
    OLDEST,
    ANYWHERE
} deque_end;

/* Any child will do if `ancestor` is NULL. */
static yk_child *take_child(yk_child_deque *deque, deque_end end, const yk_child *ancestor)
{
    if (!deque->oldest)
        return NULL;
    yk_spin_take(&deque->lock);
    yk_child *child = end == NEWEST ? deque->newest : deque->oldest;
    while (child && !descends_from(child, ancestor))
        child = end == ANYWHERE ? child->newer : NULL;
    if (child && child->older)
        child->older->newer = child->newer;
    else if (child)
        atomic_store_explicit(&deque->oldest, child->newer, memory_order_relaxed);
    if (child)
        *(child->newer ? &child->newer->older : &deque->newest) = child->older;
    yk_spin_give(&deque->lock);
    return child;
}

/* ---- Commands ---- */

typedef bool (*command_test)(const yk_command *command);

static yk_command *take_command(yk_shared_queue *queue, command_test suits)
{
    if (!queue->first)
        return NULL;
    yk_spin_take(&queue->lock);
    yk_command *before = NULL, *command = queue->first;
    for (; command && !suits(command); command = command->state.next)
        before = command;
    if (command && before)
        before->state.next = command->state.next;
    else if (command)
        queue->first = command->state.next;
    if (command && command == queue->last)
        queue->last = before;
    yk_spin_give(&queue->lock);
    return command;
}

static bool is_no_call(const yk_command *command)
{
    return !yk_command_is_call(command);
}

static bool is_childs_run(const yk_command *command)
{
    return command->kind == YK_COMMAND_RUN && command->run.loop->options.is_child;
}

/* Such a worker keeps its turn, so the lock stands in for that. */
static yk_command *take_from_worker_in_call(yk_worker *other, command_test suits)
{
    if (!other->in_call || (!yk_worker_first_bound(other) && !other->unbound.first))
        return NULL;
    yk_spin_take(&other->call_lock);
    yk_command *command = other->in_call ? other->mailbox : NULL;
    if (command && suits(command))
        other->mailbox = NULL;
    else
        command = other->in_call ? take_command(&other->bound, suits) : NULL;
    yk_spin_give(&other->call_lock);
    return command ? command : take_command(&other->unbound, suits);
}

static void run_command(yk_executor *executor, int worker, yk_command *command)
{
    double now = yk_clock_seconds();
    if (command->worker != YK_PLACED_LATE && worker < executor->machine->core_count)
        command->worker = worker;
    yk_command *follower = yk_command_run(executor, command, worker, YK_THIEF, &now);
    if (follower && follower->worker == YK_PLACED_LATE)
        yk_workers_push_unbound(executor, follower, worker);
    else if (follower)
        yk_workers_push(executor, follower);
}

/* ---- Roots ---- */

void yk_children_enter_call(yk_executor *executor, int worker)
{
    executor->workers->all[worker].in_call = true;
}

void yk_children_leave_call(yk_executor *executor, int worker)
{
    yk_worker *own = &executor->workers->all[worker];
    yk_spin_take(&own->call_lock);
    own->in_call = false;
    yk_spin_give(&own->call_lock);
}

/* The worker on the caller's core may still sleep, where no child would wake it. */
void yk_children_count_roots(yk_executor *executor, int change)
{
    yk_workers *workers = executor->workers;
    workers->roots += change;
    for (int worker = 0; change > 0 && worker < workers->count; worker++)
        if (workers->all[worker].sleep == YK_BEHIND_CALLER)
            yk_worker_signal(&workers->all[worker]);
}

/* ---- Idle workers ---- */

bool yk_children_are_ready(const yk_executor *executor, int worker)
{
    yk_workers *workers = executor->workers;
    if (worker >= count_hosts(executor))
        return false;
    for (int other = 0; workers->roots > 0 && other < count_hosts(executor); other++)
        if (workers->all[other].children.oldest)
            return true;
    return false;
}

static void run_children(yk_executor *executor, int worker, yk_child *child)
{
    yk_worker *own = &executor->workers->all[worker];
    const double start = yk_clock_seconds();
    yk_children_enter_call(executor, worker);
    for (bool is_first = true; child; is_first = false) {
        yk_host_task_run_child(child, worker, is_first);
        child = yk_worker_has_work(own) ? NULL : take_child(&own->children, NEWEST, NULL);
    }
    yk_children_leave_call(executor, worker);
    atomic_store_explicit(&own->turn_seconds, yk_clock_seconds() - start, memory_order_relaxed);
}

bool yk_children_steal(yk_executor *executor, int worker, int *victim)
{
    yk_workers *workers = executor->workers;
    if (workers->roots == 0 || worker >= count_hosts(executor))
        return false;
    yk_worker *own = &workers->all[worker];
    if (!workers->all[*victim].children.oldest)
        *victim = (*victim + 1) % count_hosts(executor);
    yk_child_deque *deque = own->children.oldest ? &own->children : &workers->all[*victim].children;
    if (!deque->oldest || !yk_spin_try(&own->turn_taken))
        return false;
    yk_child *child = take_child(deque, deque == &own->children ? NEWEST : OLDEST, NULL);
    if (child)
        run_children(executor, worker, child);
    yk_workers_end_turn(executor, worker);
    return child != NULL;
}

/* ---- Waiting parents ---- */

typedef struct found_work {
    yk_command *command;
    yk_child *child;
} found_work;

static bool is_any(found_work work)
{
    return work.command || work.child;
}

static found_work look_at(const yk_parents_wait *wait, int victim, deque_end end)
{
    yk_worker *other = &wait->executor->workers->all[victim];
    const bool is_own = victim == wait->worker;
    found_work work = {take_from_worker_in_call(other, is_own ? is_no_call : is_childs_run), NULL};
    if (!work.command && is_own)
        work.child = take_child(&other->children, NEWEST, wait->parent);
    if (!is_any(work))
        work.child = take_child(&other->children, end, wait->parent);
    return work;
}

static yk_device_queues *device_of(const yk_parents_wait *wait)
{
    return wait->executor->devices[yk_memory_of(wait->executor->machine, wait->worker)];
}

/* Whatever comes after the last look ends the sleep. */
static found_work sleep_unless_work(const yk_parents_wait *wait)
{
    yk_workers *workers = wait->executor->workers;
    yk_worker *own = &workers->all[wait->worker];
    yk_device_queues *device = device_of(wait);
    const bool polls = device && yk_device_watch(device, yk_worker_poke, own) == YK_DEVICE_POLLS;
    workers->sleepers++;
    workers->sleeping_parents++;
    own->sleep = YK_ASLEEP;
    found_work work = {0};
    for (int victim = 0; !is_any(work) && victim < workers->count; victim++)
        work = look_at(wait, victim, ANYWHERE);
    starpu_pthread_mutex_lock(&own->condition.lock);
    if (!is_any(work) && own->sleep == YK_ASLEEP && !own->poked && !wait->test(wait->context))
        yk_condition_wait(&own->condition, polls ? poll_seconds : look_seconds);
    own->sleep = YK_AWAKE;
    starpu_pthread_mutex_unlock(&own->condition.lock);
    workers->sleeping_parents--;
    workers->sleepers--;
    return work;
}

/* Returns whether it has moved on. */
static bool serve_device(const yk_parents_wait *wait)
{
    yk_worker *own = &wait->executor->workers->all[wait->worker];
    if (own->poked)
        own->poked = false;
    return device_of(wait) && yk_device_progress(device_of(wait));
}

/* Polling would take the time of a device that is really the CPU. */
static bool may_spin(const yk_parents_wait *wait, double idle_since)
{
    return yk_clock_seconds() < idle_since + spin_seconds &&
           !(wait->executor->workers->all[wait->worker].shares_drivers_core &&
             !yk_device_is_idle(device_of(wait)));
}

yk_child *yk_children_pop(const yk_parents_wait *wait)
{
    yk_worker *own = &wait->executor->workers->all[wait->worker];
    return yk_worker_has_work(own) ? NULL : take_child(&own->children, NEWEST, wait->parent);
}

yk_child *yk_children_await(const yk_parents_wait *wait)
{
    yk_executor *executor = wait->executor;
    yk_worker *own = &executor->workers->all[wait->worker];
    found_work work = {0};
    double idle_since = yk_clock_seconds();
    own->waiting = wait->parent;
    for (int victim = wait->worker; !work.child && !wait->test(wait->context);) {
        const bool has_moved = serve_device(wait);
        victim = (victim + 1) % executor->workers->count;
        work = look_at(wait, wait->worker, OLDEST);
        if (!is_any(work)) {
            yk_placement_offer_worker(executor, wait->worker);
            work = look_at(wait, victim, OLDEST);
        }
        if (!is_any(work) && !has_moved && !may_spin(wait, idle_since))
            work = sleep_unless_work(wait);
        if (work.command)
            run_command(executor, wait->worker, work.command);
        if (work.command || has_moved)
            idle_since = yk_clock_seconds();
        for (int pause = 0; !is_any(work) && pause < PAUSES_PER_LOOK; pause++)
            yk_pause();
    }
    own->waiting = NULL;
    return work.child;
}

bool yk_children_is_waiting(const yk_executor *executor, int worker)
{
    return executor->workers->all[worker].waiting != NULL;
}

void yk_children_notify(yk_executor *executor, int worker)
{
    yk_worker_signal(&executor->workers->all[worker]);
}

void yk_children_notify_all(yk_executor *executor)
{
    yk_workers *workers = executor->workers;
    for (int worker = 0; worker < workers->count; worker++)
        if (workers->all[worker].waiting)
            yk_worker_signal(&workers->all[worker]);
}
